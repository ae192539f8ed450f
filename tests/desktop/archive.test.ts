import assert from "node:assert/strict";
import { join } from "node:path";
import { makeArchives } from "../../scripts/build/archive.ts";
import { output, required } from "../../scripts/tools/command.ts";
import { VERSION } from "../../src/base/version.ts";
import { namesIn } from "../../src/os/files.ts";
import { answerOf, boxTest } from "../support/box.ts";
import { useDesktop } from "../support/desktop.ts";
import { useAgent } from "../support/real-agents.ts";

boxTest(
  "the Linux archive holds no private file, and works elsewhere with no Node, Python or Deno on PATH",
  async (box) => {
    for (const file of ["config/config.local.json", "config/profiles/mine.env", "tests/a.test.ts"]) {
      box.write(
        join(box.skill, file),
        "{}",
      );
    }
    const copyBinaries = (scripts: string) => output(["cp", "-a", `${join(box.skill, "scripts")}/.`, scripts]);
    const sums = await makeArchives("linux-x64", box.root, copyBinaries, box.skill);
    box.write(join(box.root, "SHA256SUMS"), sums);
    await output(["sha256sum", "--check", "SHA256SUMS"], { cwd: box.root });
    const [gzip, xz] = ["gz", "xz"].map((end) => join(box.root, `summon-cli-${VERSION}-linux-x64.tar.${end}`));
    const listing = await output(["tar", "-xvf", xz], { cwd: box.home });
    assert.equal(await output(["tar", "-tzf", gzip]), listing);
    assert(Deno.statSync(xz).size <= 45e6);
    assert.match(listing, /\/LICENSE$/m);
    const notices = Deno.readTextFileSync(join(box.home, "summon-cli", "THIRD-PARTY-NOTICES.txt"));
    for (const name of ["zod", "graceful-fs", "@agentclientprotocol/sdk", "@modelcontextprotocol/server"]) {
      assert.match(notices, new RegExp(`==== ${name} .*\n\n[^=]{400}`));
    }
    assert.doesNotMatch(listing, /config\.local|\.env$|tests/m);
    assert.deepEqual(namesIn(join(box.home, "summon-cli", "scripts")), ["summon", "summon-stop-hook"]);
    for (const name of ["summon", "summon-stop-hook"]) {
      assert.equal(Deno.statSync(join(box.home, "summon-cli", "scripts", name)).mode & 0o777, 0o755);
    }

    useDesktop(box);
    useAgent(box, "claude", [{ text: "PONG" }]);
    const bin = join(box.root, "bin");
    Deno.mkdirSync(bin);
    Deno.symlinkSync((await box.spawn(["which", "claude"]).done).stdout.trim(), join(bin, "claude"));
    Deno.symlinkSync(required("xterm"), join(bin, "xterm"));
    box.env.PATH = bin;
    box.program = join(box.home, "summon-cli", "scripts", "summon");
    assert.match(answerOf(await box.summon(["setup"])), /Terminals: xterm\n/);
    assert.match(answerOf(await box.summon(["doctor"])), /ok +terminal +xterm/);
    assert.equal(answerOf(await box.run(["--task", "writing", "--skill", "content-writing"])), "PONG");
  },
);
