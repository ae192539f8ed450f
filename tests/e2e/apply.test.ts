// What `apply` does with untidy projects and untidy agents.
import assert from "node:assert/strict";
import { join } from "node:path";
import { answerOf, assertFails, boxTest } from "../support/box.ts";
import { Repo } from "../support/repository.ts";
import { pictureOf, shell, useShellAgent, workInWorktree } from "../support/worktree.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";
const lines = (first = "1", last = "8") => `644 ${first}\n2\n3\n4\n5\n6\n7\n${last}\n`;
const FIRST = "sed -i 1s/.*/agent/ a.txt";
const LAST = "sed -i 8s/.*/user/ a.txt";
const COMMIT = "git add -A; git commit -qm more";
const SUBMODULE = `git init -q ../lib; (cd ../lib; echo old > lib.txt; ${COMMIT})
  git -c protocol.file.allow=always submodule -q add ../lib lib; ${COMMIT}`;

/**
 * The user does `before`, the agent does `agent` in its worktree, and the user does `meanwhile`. Then `apply` is either
 * `refused`, or `changes` exactly those paths. A null is a deletion.
 */
const CASES = {
  "a link where the user has an ignored folder": {
    before: `echo node_modules/ > .gitignore; ${COMMIT}; mkdir node_modules; echo x > node_modules/x.js`,
    agent: 'ln -s "$PROJECT/node_modules" node_modules',
    refused: /in the way at: node_modules\n/,
  },
  "a new .gitignore, and an edit in a read-only folder": {
    before:
      `printf '.env\\ndata/\\n' > .gitignore; mkdir ro data; echo x > ro/x; ${COMMIT}; echo k > .env; echo d > data/d`,
    agent: "echo other > .gitignore; echo y > ro/x",
    meanwhile: "chmod 555 ro",
    refused: /read-only folder: ro\/x\n/,
  },
  "a new .gitignore that uncovers the user's files": {
    before: `printf '.env\\ndata/\\n' > .gitignore; ${COMMIT}; mkdir data; echo k > .env; echo d > data/d`,
    agent: "echo other > .gitignore",
    changes: { ".gitignore": "644 other\n" },
  },
  "an edit of a file that git assumes unchanged": {
    before: `git update-index --assume-unchanged a.txt; ${LAST}`,
    agent: FIRST,
    changes: { "a.txt": lines("agent", "user") },
  },
  "the same, when the user edits it meanwhile": {
    before: "git update-index --assume-unchanged a.txt",
    agent: FIRST,
    meanwhile: LAST,
    changes: { "a.txt": lines("agent", "user") },
  },
  "a file that the agent untracks and ignores": {
    before: `echo k > .env; ${COMMIT}`,
    agent: "git rm -q --cached .env; echo .env > .gitignore",
    changes: { ".gitignore": "644 .env\n" },
  },
  ...Object.fromEntries(
    [
      "git checkout -qf -b feat main; git clean -fdq",
      "git reset -q --hard",
      "git stash -qu",
      "git reset -q --hard HEAD~1",
      "git reset -q HEAD~1",
      "git commit -q --amend -m other",
    ]
      .map((rewind) => [`the user's uncommitted work, after ${rewind}`, {
        before: `${LAST}; echo s > staged; git add staged; echo u > untracked`,
        agent: `${rewind}; ${FIRST}`,
        changes: { "a.txt": lines("agent", "user") },
      }]),
  ),
  "a switch to an older branch": {
    before: `git checkout -qb topic; echo t > topic.txt; ${LAST}; ${COMMIT}`,
    agent: "git checkout -qb feat main; echo new > new.txt",
    changes: { "new.txt": "644 new\n" },
    warns: /HEAD in the copy no longer descends.*its work counts from \w+, the newest/,
  },
  "a reset to before the baseline, and then an edit of the user's uncommitted lines": {
    before: "sed -i 1s/.*/user/ a.txt",
    agent: `git reset -q --hard HEAD~1; ${FIRST}`,
    refused: /same places: a\.txt\n.*--only PATH.*--branch NAME/,
  },
  "a deletion and a rename of the user's uncommitted files, and then a reset": {
    before: "echo u > untracked; echo s > staged; git add staged",
    agent: "rm untracked; mv staged moved; git reset -q",
    meanwhile: "echo x >> a.txt; git stash -q -- a.txt",
    changes: { untracked: null, staged: null, moved: "644 s\n" },
    warns: /held your uncommitted work: staged, untracked\n/,
  },
  "a branch with no history": {
    before: "echo u > untracked",
    agent: "git switch -q --orphan pages; echo x > new",
    changes: { new: "644 x\n" },
    warns: /so it deletes nothing/,
  },
  "a git folder that the agent replaces": {
    agent: "rm -rf .git; git init -q; echo x > new; git add -A; git commit -qm anew",
    changes: { new: "644 x\n" },
  },
  "commits that the agent squashed and reset to": {
    agent: `echo x > new; ${COMMIT}; git reset --soft $(git commit-tree HEAD^{tree} -p HEAD~1 -m squashed)`,
    changes: { new: "644 x\n" },
  },
  "an edit of the user's uncommitted work, after a stash and its pop": {
    before: "sed -i 1s/.*/user/ a.txt; echo u > untracked",
    agent: `${FIRST}; git stash -qu; git stash pop -q`,
    changes: { "a.txt": lines("agent") },
  },
  "a stash and its pop, beside uncommitted files whose line ends git would convert": {
    before: `echo '*.txt text eol=crlf' > .gitattributes; echo u > u.txt; printf 'm\\r\\nn\\n' > mixed.txt`,
    agent: "echo x > new; git stash -qu; git stash pop -q",
    changes: { new: "644 x\n" },
  },
  "edits on both sides of the agent's own sparse checkout": {
    before: `mkdir src docs; echo x > src/x; echo y > src/y; echo d > docs/d; ${COMMIT}`,
    agent: "echo agent >> src/x; git sparse-checkout set docs; echo new > docs/d",
    changes: { "src/x": "644 x\nagent\n", "docs/d": "644 new\n" },
  },
  "line ends that the agent mends in an untracked file": {
    before: `echo '*.sh text eol=lf' > .gitattributes; ${COMMIT}; printf 'echo a\\r\\necho b\\r\\n' > run.sh`,
    agent: "printf 'echo a\\necho b\\n' > run.sh",
    changes: { "run.sh": "644 echo a\necho b\n" },
  },
  "line ends that the agent mends where git would do so too": {
    before: `git config core.autocrlf input; printf 'a\\r\\nb\\r\\n' > run.sh; ${COMMIT}`,
    agent: "printf 'a\\nb\\nc\\n' > run.sh",
    changes: { "run.sh": "644 a\nb\nc\n" },
  },
  "a file with a required filter": {
    before:
      `git config filter.z.clean 'gzip -n'; git config filter.z.smudge 'gzip -d'; git config filter.z.required true
      echo '*.dat filter=z' > .gitattributes; ${COMMIT}; printf 'a\\n' > s.dat`,
    agent: "printf a > s.dat",
    changes: { "s.dat": "644 a" },
  },
  "edits that the agent made before its sparse checkout": {
    before: `mkdir src docs; echo 1.0 > src/VERSION; printf 'a\\0b' > src/bin; echo d > docs/d; ${COMMIT}`,
    agent: "echo 1.1 > src/VERSION; printf c >> src/bin; touch -d yesterday src/*; git sparse-checkout set docs",
    changes: { "src/VERSION": "644 1.1\n", "src/bin": "644 a\0bc" },
  },
  "commits that the agent's sparse checkout hides": {
    before: `mkdir src docs; echo x > src/x; echo d > docs/d; ${COMMIT}`,
    agent: `echo agent >> src/x; echo n > src/new; ${COMMIT}; git sparse-checkout set docs; echo new > docs/d`,
    changes: { "src/x": "644 x\nagent\n", "src/new": "644 n\n", "docs/d": "644 new\n" },
  },
  "a file where the agent's sparse checkout hides a folder": {
    before: `mkdir src docs; echo x > src/x; echo d > docs/d; ${COMMIT}`,
    agent: "git sparse-checkout set docs; echo file > src",
    refused: /hides these, and something else is in their place: src\/x\n/,
  },
  "a sparse checkout that the user widens meanwhile": {
    before: `mkdir in out more; echo i > in/i; echo o > out/o; echo m > more/m; ${COMMIT}
      git sparse-checkout set in; mkdir out; echo 1 > out/note`,
    agent: "echo 2 > out/note",
    meanwhile: "git sparse-checkout add more",
    changes: { "out/note": "644 2\n" },
  },
  "the user's staged work, which the agent's sparse checkout hides": {
    before: `mkdir src docs; echo x > src/x; echo d > docs/d; ${COMMIT}; echo user >> src/x; git add src`,
    agent: "git sparse-checkout set docs; echo new > docs/d",
    changes: { "docs/d": "644 new\n" },
  },
  "a file that the agent moves to an ignored name": {
    before: `echo '*.local' > .gitignore; ${COMMIT}`,
    agent: "mv a.txt a.local",
    changes: { "a.txt": null },
    warns: /stay in the copy: a\.local;/,
  },
  "an ignored folder in the place of a tracked file, and the reverse": {
    before: `printf 'out/\\nd\\n' > .gitignore; echo o > out; mkdir d; echo x > d/x; git add -f d; ${COMMIT}`,
    agent: "rm -r out d; mkdir out; echo report > out/report.md; echo file > d",
    changes: { out: null, d: null, "d/x": null },
    warns: /stay in the copy: d, out\/;/,
  },
  "an ignored file of the agent's, below what the user has made a file": {
    before: `echo '*.log' > .gitignore; mkdir d; echo x > d/x; ${COMMIT}`,
    agent: `echo l > d/run.log; ${FIRST}`,
    meanwhile: "rm -r d; echo file > d",
    changes: { "a.txt": lines("agent") },
  },
  "a reset to before a move of the user's": {
    before: `git mv a.txt b.txt; ${COMMIT}`,
    agent: "git reset -q --hard HEAD~1; echo x > new",
    changes: { new: "644 x\n" },
  },
  "a stash, and a new file with the same bytes as the user's": {
    before: "touch mine",
    agent: "git stash -qu; touch new",
    changes: { new: "644 " },
  },
  "a private file that git writes anew": {
    before: "chmod 600 a.txt",
    agent: "rm a.txt; git restore a.txt; echo x > new",
    changes: { new: "644 x\n" },
    warns: /keep the project's mode, not the copy's: a\.txt\n/,
  },
  "a file that the agent only makes private": {
    agent: "chmod 600 a.txt",
    changes: { "a.txt": lines().replace("644", "600") },
  },
  "a sparse checkout that the agent widens": {
    before: `mkdir in out; echo i > in/i; echo o > out/o; ${COMMIT}; git sparse-checkout set in`,
    agent: 'test -z "$(git status --short)"; git sparse-checkout disable; cat out/o >> in/i',
    changes: { "in/i": "644 i\no\n" },
  },
  "a submodule's uncommitted work, after a reset and an update": {
    before: `${SUBMODULE}; echo mine >> lib/lib.txt`,
    agent: "git -C lib reset -q --hard; git submodule -q update; echo new >> lib/lib.txt",
    changes: { "lib/lib.txt": "644 old\nmine\nnew\n" },
  },
  "a submodule that only the agent checks out": {
    before: `${SUBMODULE}; git submodule -q deinit lib; git submodule -q init`,
    agent: "git -c protocol.file.allow=always submodule -q update --init; cp lib/lib.txt seen",
    changes: { seen: "644 old\n" },
  },
  "an edit there, once the user has checked it out too": {
    before:
      `${SUBMODULE}; (cd lib; echo x > gone; ${COMMIT}; git push -q origin HEAD:more); ${COMMIT}; git submodule -q deinit lib; git submodule -q init`,
    agent: "git -c protocol.file.allow=always submodule -q update --init; echo new >> lib/lib.txt; rm lib/gone",
    meanwhile: "git submodule -q update --init",
    changes: { "lib/lib.txt": "644 old\nnew\n", "lib/gone": null },
  },
  "a private file that the agent's editor replaces": {
    before: "chmod 600 a.txt",
    agent: "sed 1s/.*/agent/ a.txt > draft; mv draft a.txt",
    changes: { "a.txt": lines("agent").replace("644", "600") },
  },
  "an included file that is no longer ignored": {
    before: `echo .env > .gitignore; echo .env > .worktreeinclude; ${COMMIT}; echo 1 > .env`,
    agent: "echo dist > .gitignore",
    meanwhile: "echo 2 > .env",
    changes: { ".gitignore": "644 dist\n" },
  },
  "a deletion of a file whose line ends alone have changed": {
    agent: "rm a.txt",
    meanwhile: "sed -i 's/$/\\r/' a.txt",
    changes: { "a.txt": null },
  },
  "an edit in a submodule": {
    before: `${SUBMODULE}; echo mine > lib/mine.txt`,
    agent: "grep -q mine lib/mine.txt; echo new >> lib/lib.txt",
    changes: { "lib/lib.txt": "644 old\nnew\n" },
  },
  "a commit in a submodule": {
    before: SUBMODULE,
    agent: `cd lib; echo new >> lib.txt; git commit -qam 'By the agent'`,
    changes: { "lib/lib.txt": "644 old\nnew\n" },
    afterwards: "git -C lib log --all --format=%s | grep -q 'By the agent'",
  },
  "a new repository with a commit": {
    agent: "git init -q app; cd app; echo x > x; git add x; git commit -qm 'By the agent'",
    changes: { app: "folder", "app/x": "644 x\n" },
    afterwards: "git -C app log --format=%s | grep -q 'By the agent'",
  },
  "a new repository in a folder that git tracks": {
    before: `mkdir app; echo x > app/x; ${COMMIT}`,
    agent: "git init -q app",
    changes: {},
    afterwards: "test -d app/.git",
  },
  "a new repository with none": {
    agent: "git init -q app; echo x > app/x",
    changes: { app: "folder", "app/x": "644 x\n" },
    afterwards: "test -d app/.git",
  },
  "an empty .git, as Codex's sandbox can leave one": {
    before: `mkdir app old; echo x | tee app/x > old/x; ${COMMIT}; mkdir old/.git`,
    agent: "mkdir app/.git app/.codex; echo y | tee app/y >> old/x",
    changes: { "app/y": "644 y\n", "old/x": "644 x\ny\n" },
    afterwards: "test ! -e app/.git",
  },
  "a private file": {
    before: "chmod 600 a.txt",
    agent: FIRST,
    changes: { "a.txt": lines("agent").replace("644", "600") },
  },
  "a mode that the agent sets": {
    agent: "chmod +x a.txt; echo k > key; chmod 600 key",
    changes: { "a.txt": lines().replace("644", "755"), key: "600 k\n" },
  },
  "line ends that git would convert": {
    before: `git config core.autocrlf input; sed -i 's/$/\\r/' a.txt`,
    agent: "sed -i 1s/1/agent/ a.txt",
    meanwhile: "sed -i 8s/8/user/ a.txt",
    changes: { "a.txt": lines("agent", "user").replaceAll("\n", "\r\n") },
  },
  "a merge driver that would drop the agent's side": {
    before: `echo '*.txt merge=ours' > .gitattributes; git config merge.ours.driver true; ${COMMIT}`,
    agent: FIRST,
    meanwhile: LAST,
    changes: { "a.txt": lines("agent", "user") },
  },
  "a sparse checkout": {
    before: `mkdir in out; echo i > in/i; echo o > out/o; ${COMMIT}; git sparse-checkout set in`,
    agent: "echo more >> in/i",
    changes: { "in/i": "644 i\nmore\n" },
  },
  "a file that the user has renamed": {
    agent: FIRST,
    meanwhile: "mv a.txt b.txt",
    changes: { "b.txt": lines("agent") },
  },
  "a folder that the agent removes, with an ignored file of the user's": {
    before: `echo '*.log' > .gitignore; mkdir d; echo x > d/x; ${COMMIT}; echo l > d/my.log`,
    agent: "rm -r d",
    changes: { "d/x": null },
  },
  "a file and a folder that change places": {
    before: `mkdir d; echo x > d/x; ${COMMIT}`,
    agent: "rm -r d a.txt; echo file > d; mkdir a.txt; echo y > a.txt/y",
    changes: { d: "644 file\n", "d/x": null, "a.txt": "folder", "a.txt/y": "644 y\n" },
  },
  "a parent that the user has made a link": {
    agent: "mkdir d; echo x > d/x",
    meanwhile: "mkdir ../outside; ln -s ../outside d",
    refused: /in the way at: d\n/,
  },
};

for (
  const [name, { before = "", agent, meanwhile = "", refused, changes, warns, afterwards }] of Object.entries(CASES)
) {
  boxTest(`apply: ${name}`, async (box) => {
    useShellAgent(box);
    new Repo(box, { "a.txt": LINES });
    shell(box, before);
    const { run, cwd } = await workInWorktree(box, agent);
    shell(box, meanwhile);
    const state = () => [pictureOf(box.project), Deno.readFileSync(join(box.project, ".git", "index"))];
    const [[original, index], work] = [state(), pictureOf(cwd)];

    const result = await box.summon(["apply", run]);
    if (refused) {
      assertFails(result, 65, refused, /nothing was changed/);
      assert.deepEqual([...state(), pictureOf(cwd)], [original, index, work]);
      return shell(box, "chmod -R u+w .");
    }
    assert.match(answerOf(result), /kept for 7 days.*\nTo undo this: summon apply \w+ --undo\n$/);
    const expected = Object.entries({ ...original, ...changes }).filter(([, entry]) => entry !== null);
    assert.deepEqual([...state(), pictureOf(cwd)], [Object.fromEntries(expected), index, work]);
    if (warns) assert.match(result.stderr, warns);
    if (afterwards) shell(box, afterwards);

    answerOf(await box.summon(["apply", run, "--undo"]));
    assert.deepEqual(state(), [original, index]);
    answerOf(await box.summon(["apply", run]));
    assert.deepEqual(pictureOf(box.project), Object.fromEntries(expected));
  });
}
