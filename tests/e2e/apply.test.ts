// What `apply` does with untidy projects and untidy agents.
import assert from "node:assert/strict";
import { join } from "node:path";
import { statOf } from "../../src/os/files.ts";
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
      "git checkout -qb feat main",
      "git reset -q --hard",
      "git stash -qu",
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
    warns: /only its changes since then count/,
  },
  "a reset, and then an edit of the user's uncommitted lines": {
    before: "sed -i 1s/.*/user/ a.txt",
    agent: `git reset -q --hard; ${FIRST}`,
    refused: /replaced your own work in these: a\.txt/,
  },
  "a commit that the agent switched away from": {
    agent: `git checkout -q --detach; echo x > lost.txt; ${COMMIT}; git checkout -q --detach main`,
    refused: /left these commits behind/,
  },
  "commits that the agent squashed and reset to": {
    agent: `echo x > new; ${COMMIT}; git reset --soft $(git commit-tree HEAD^{tree} -p HEAD~1 -m squashed)`,
    changes: { new: "644 x\n" },
  },
  "a rebase on a commit that the user then reverts": {
    agent: `echo x > new; ${COMMIT}; (cd "$PROJECT"; ${LAST}; ${COMMIT}); git rebase -q main`,
    meanwhile: "git revert --no-edit HEAD",
    changes: { new: "644 x\n" },
  },
  "a conflict that the agent settles by a merge": {
    agent: `${FIRST}; ${COMMIT}; (cd "$PROJECT"; sed -i 1s/.*/user/ a.txt; ${COMMIT})
      git merge -q -s ours main; sed -i 1s/.*/both/ a.txt`,
    changes: { "a.txt": lines("both") },
  },
  "an edit of the user's uncommitted work, after a stash and its pop": {
    before: "sed -i 1s/.*/user/ a.txt; echo u > untracked",
    agent: `git stash -qu; git stash pop -q; ${FIRST}`,
    changes: { "a.txt": lines("agent") },
  },
  "line ends that git converts in a stash and its pop": {
    before: `echo '*.txt text eol=crlf' > .gitattributes; ${LAST}; echo u > u.txt; printf 'm\\r\\nn\\n' > mixed.txt`,
    agent: "git stash -qu; git stash pop -q; sed -i 1s/1/agent/ a.txt",
    changes: { "a.txt": lines("agent", "user") },
    warns: /converted line ends in the worktree; yours stay in: mixed\.txt, u\.txt\n/,
  },
  "line ends that git converts in a binary file, while the attribute is in the stash": {
    before: `printf '\\0a\\r\\n' > b.txt; ${COMMIT}; echo '*.txt text eol=crlf' > .gitattributes`,
    agent: "git stash -qu; git stash pop -q; printf '\\0a\\n' | cmp - b.txt; echo x > new",
    changes: { new: "644 x\n" },
  },
  "line ends that git converts when it restores the user's file": {
    before: `echo '*.txt text eol=crlf' > .gitattributes; ${LAST}`,
    agent: "echo oops >> a.txt; git restore a.txt; echo x > new",
    changes: { new: "644 x\n" },
  },
  "line ends that the agent converts, after a stash and its pop": {
    before: "echo '* text=auto' > .gitattributes; echo u > u.txt",
    agent: "git stash -qu; git stash pop -q; printf 'u\\r\\n' > u.txt",
    changes: { "u.txt": "644 u\r\n" },
  },
  ...Object.fromEntries(["ln -s ../a.txt src/x", "echo agent >> src/x; git status"].map((make) => [
    `a file that the agent hides by a sparse checkout, and then ${make}`,
    {
      before: `mkdir src docs; echo x > src/x; echo d > docs/d; ${COMMIT}`,
      agent: `git sparse-checkout set docs; mkdir src; ${make}; echo new > docs/d`,
      refused: /made other files in their place: src\/x\n/,
    },
  ])),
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
  "line ends that the agent mends and commits on a branch": {
    before: `printf 'a\\r\\nb\\r\\n' > run.sh; ${COMMIT}`,
    agent: `git checkout -qb fix; echo '*.sh text eol=lf' > .gitattributes; printf 'a\\nb\\n' > run.sh; ${COMMIT}`,
    changes: { "run.sh": "644 a\nb\n", ".gitattributes": "644 *.sh text eol=lf\n" },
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
  "line ends that git converts when it restores a committed file": {
    before: `echo '*.txt text eol=crlf' > .gitattributes; ${COMMIT}`,
    agent: "echo oops >> a.txt; git restore a.txt; echo x > new",
    changes: { new: "644 x\n" },
  },
  "edits that the agent made before its sparse checkout": {
    before: `mkdir src docs; echo 1.0 > src/VERSION; printf 'a\\0b' > src/bin; echo d > docs/d; ${COMMIT}`,
    agent: "echo 1.1 > src/VERSION; printf c >> src/bin; touch -d yesterday src/*; git sparse-checkout set docs",
    changes: { "src/VERSION": "644 1.1\n", "src/bin": "644 a\0bc" },
  },
  "commits that the agent's sparse checkout hides": {
    before: `mkdir src docs; echo x > src/x; echo d > docs/d; ${COMMIT}`,
    agent: `echo agent >> src/x; echo n > src/new; ${COMMIT}; git sparse-checkout set docs; echo new > docs/d`,
    refused: /hides the agent.s work in these.*: src\/new, src\/x\n/,
  },
  "a hidden file that shares only punctuation with the agent's": {
    before: `mkdir src docs; printf '{\\n"a":1\\n}\\n' > src/c.json; echo d > docs/d; ${COMMIT}`,
    agent: `git sparse-checkout set docs; mkdir src; printf '{\\n"z":2\\n}\\n' > src/c.json`,
    refused: /made other files/,
  },
  "a sparse checkout that the user widens meanwhile": {
    before: `mkdir in out more; echo i > in/i; echo o > out/o; echo m > more/m; ${COMMIT}
      git sparse-checkout set in; mkdir out; echo 1 > out/note`,
    agent: "echo 2 > out/note",
    meanwhile: "git sparse-checkout add more",
    changes: { "out/note": "644 2\n" },
  },
  "a file that the agent hides and replaces in a submodule": {
    before: `${SUBMODULE}; (cd lib; mkdir s d; echo x > s/x; echo d > d/d; ${COMMIT}); ${COMMIT}`,
    agent: "cd lib; git sparse-checkout set d; mkdir s; echo z > s/x",
    refused: /made other files in their place: lib\/s\/x/,
  },
  "the user's staged work, which the agent's sparse checkout hides": {
    before: `mkdir src docs; echo x > src/x; echo d > docs/d; ${COMMIT}; echo user >> src/x; git add src`,
    agent: "git sparse-checkout set docs; echo new > docs/d",
    changes: { "docs/d": "644 new\n" },
  },
  "a stash and its pop, after a reset": {
    before: LAST,
    agent: `git reset -q --hard; ${FIRST}; git stash -q; git stash pop -q`,
    changes: { "a.txt": lines("agent", "user") },
  },
  "a file that the agent moves to an ignored name": {
    before: `echo '*.local' > .gitignore; ${COMMIT}`,
    agent: "mv a.txt a.local",
    changes: { "a.txt": null },
    warns: /not carried: a\.local\n/,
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
  "a mode that the agent widens": {
    before: "chmod 600 a.txt",
    agent: "chmod 644 a.txt",
    changes: { "a.txt": lines() },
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
  "a deletion of the user's untracked file": {
    before: "echo u > untracked",
    agent: "rm untracked",
    changes: { untracked: null },
    warns: /held your uncommitted work: untracked\n/,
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
  "a new repository with none": {
    agent: "git init -q app; echo x > app/x",
    changes: { app: "folder", "app/x": "644 x\n" },
    afterwards: "test -d app/.git",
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
    answerOf(result);
    const expected = Object.entries({ ...original, ...changes }).filter(([, entry]) => entry !== null);
    assert.deepEqual([...state(), statOf(cwd)], [Object.fromEntries(expected), index, undefined]);
    if (warns) assert.match(result.stderr, warns);
    if (afterwards) shell(box, afterwards);

    answerOf(await box.summon(["apply", run, "--undo"]));
    assert.deepEqual(state(), [original, index]);
    // As an agent's `git status` would, this makes the index agree with the work that the undo gave back.
    if (statOf(cwd)) shell(box, "git update-index -q --refresh || true", cwd);
    answerOf(await box.summon(["apply", run]));
    assert.deepEqual(pictureOf(box.project), Object.fromEntries(expected));
  });
}
