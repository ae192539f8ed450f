import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/server";
import { isObject, parseJson, valueAt } from "../base/json.ts";
import { LineSplitter } from "../os/lines.ts";
import { writeWhole } from "../os/text.ts";
import type { RunResult } from "../service/result.ts";

/** How many delivered results are held, in case their call turns out to have been cancelled. */
const HELD_RESULTS = 16;

/**
 * MCP on this process's stdin and stdout. It knows when a response has really been written, which is when its runs
 * count as delivered, and puts them back if a cancellation crossed that response.
 */
export class StdioChannel implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  #ended = Promise.withResolvers<void>();
  #writing: Promise<unknown> = Promise.resolve();
  #due = new Map<unknown, RunResult[]>();
  #held = new Map<unknown, RunResult[]>();

  /** Settles when the client has gone. */
  get ended(): Promise<unknown> {
    return this.#ended.promise.then(() => this.#writing);
  }

  deliverWith(request: unknown, results: RunResult[]): void {
    this.#due.set(request, results);
  }

  start(): Promise<void> {
    this.#listen().finally(() => this.close());
    return Promise.resolve();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const id = "method" in message ? undefined : message.id;
    const written = this.#writing.then(() => writeWhole(Deno.stdout, `${JSON.stringify(message)}\n`));
    this.#writing = written.catch(() => this.close());
    await written;
    const results = this.#due.get(id);
    if (!results) return;
    this.#due.delete(id);
    for (const result of results) result.delivered();
    this.#held.set(id, results);
    if (this.#held.size > HELD_RESULTS) this.#held.delete(this.#held.keys().next().value);
  }

  close(): Promise<void> {
    this.#ended.resolve();
    this.onclose?.();
    return Promise.resolve();
  }

  async #listen(): Promise<void> {
    const lines = new LineSplitter();
    for await (const chunk of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
      for (const message of lines.push(chunk).map((line) => parseJson(line)).filter(isObject)) {
        if (message.method === "notifications/cancelled") this.#putBack(valueAt(message, "params", "requestId"));
        this.onmessage?.(message as JSONRPCMessage);
      }
    }
  }

  #putBack(request: unknown): void {
    this.#due.delete(request);
    for (const result of this.#held.get(request) ?? []) result.undelivered();
    this.#held.delete(request);
  }
}
