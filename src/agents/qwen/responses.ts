import { cutAnswer, filteredAnswer, type Verdict } from "../../turn/events.ts";
import { takeJsonFiles } from "../../drivers/scratch.ts";
import { qwenResponse } from "./events.ts";

/** A subagent's or a side query's responses can come between a message and the end of the turn. */
const KEPT_RESPONSES = 200;
/** Qwen drops the start of a continuation where it repeats the text before, so responses are known by their ends. */
const END_LENGTH = 80;

/** Reads the files of `--openai-logging`, which alone say why a response ended. Qwen writes them for every provider. */
export class LoggedResponses {
  #latest: { end: string; reason: string }[] = [];

  constructor(private folder?: string) {}

  /** Each file holds the whole conversation, so it is deleted as soon as it has been read. */
  poll(): void {
    for (const value of takeJsonFiles(this.folder)) {
      const [choice] = qwenResponse(value)?.response.choices ?? [];
      const end = choice?.message.content.trim().slice(-END_LENGTH);
      if (end) this.#latest = [...this.#latest.slice(-KEPT_RESPONSES), { end, reason: choice.finish_reason }];
    }
  }

  /** The verdict of a turn with these endings, which is a failure if the API stopped one of them before its end. */
  verdictOn(endings: string[]): Verdict {
    this.poll();
    for (const text of endings) {
      const reason = this.#latest.findLast(({ end }) => text.trim().endsWith(end))?.reason;
      if (reason === "content_filter") return filteredAnswer(reason);
      if (reason === "length") return cutAnswer();
    }
    return { type: "end" };
  }
}
