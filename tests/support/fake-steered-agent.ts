// A stand-in for `claude -p` that takes steers. Each turn has a session of its own, and runs a tool until a gate opens.
// What its model would have read goes to $FAKE_FOLDER/journal. It runs without deno.json, so it imports no library.
const folder = Deno.env.get("FAKE_FOLDER");
const session_id = crypto.randomUUID();
const resumed = Deno.args.find((word) => word.startsWith("--resume="))?.slice(9);
const note = (entry) =>
  Deno.writeTextFileSync(`${folder}/journal`, `${JSON.stringify({ session_id, pid: Deno.pid, ...entry })}\n`, {
    append: true,
  });
const say = (row) => console.log(JSON.stringify({ session_id, ...row }));
const wordIn = (row) => /word-\d+/.exec(JSON.stringify(row.message))[0];

const unread = [];
const first = Promise.withResolvers();
(async () => {
  let rest = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    unread.push(...lines.map((line) => JSON.parse(line)).filter(({ type }) => type === "user"));
    if (unread.length > 0) first.resolve();
  }
  isClosed = true;
})();
let isClosed = false;
const pause = () => new Promise((resolve) => setTimeout(resolve, 20));

await first.promise;
note({ type: "start", resumed });
say({ type: "system", subtype: "init" });
const heard = [];
const covered = [];
const read = () => {
  for (const row of unread.splice(0)) {
    heard.push(wordIn(row));
    covered.push(row.uuid);
    note({ type: "heard", word: wordIn(row) });
    say({ type: "command_lifecycle", state: "started", command_uuid: row.uuid });
  }
};
read();
say({ type: "assistant", message: { id: "1", content: [{ type: "tool_use", id: "1", name: "Bash", input: {} }] } });
while (!await Deno.stat(`${folder}/gate-${heard[0]}`).catch(() => false)) await pause();
do {
  read();
  const text = heard.join(" ");
  say({ type: "assistant", message: { id: text, content: [{ type: "text", text }] } });
  say({ type: "result", subtype: "success", result: text, user_message_uuids: covered.filter(Boolean) });
  while (unread.length === 0 && !isClosed) await pause();
} while (unread.length > 0);
note({ type: "end" });
while (await Deno.stat(`${folder}/linger-${heard[0]}`).catch(() => false)) await pause();
Deno.exit(0);
