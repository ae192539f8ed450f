import { findNodeAtLocation, getNodeValue, type Node, parseTree } from "jsonc-parser";
import { isObject, valueAt } from "../../base/json.ts";
import { parseJsonc, withoutNode } from "../../config/jsonc.ts";
import { lineEndOf } from "../../os/text.ts";
import type { Addition } from "./caller.ts";

/** What a file that Summon makes starts as. No program writes this, so such a file is known when it is empty again. */
const NEW_FILE = "{\n\n}\n";

function nodeAt(text: string, path: string[]): Node | undefined {
  if (!isObject(parseJsonc(text))) throw new Error("it holds no JSON object");
  return findNodeAtLocation(parseTree(text)!, path);
}

/** The one line that puts `value` at `path`, inside the container that is `depth` keys down. */
function lineFor(text: string, path: string[], depth: number, value: unknown): string {
  const [key, ...inner] = path.slice(depth);
  const json = JSON.stringify(inner.reduceRight((nested, key) => ({ [key]: nested }), value));
  return `${lineEndOf(text)}${"  ".repeat(depth + 1)}${key === undefined ? json.slice(1, -1) : `"${key}": ${json}`}`;
}

/** Puts it first in the deepest container that is there, so that no other byte changes. */
function insert(text: string, path: string[], value: unknown): string {
  let depth = path.length;
  while (!nodeAt(text, path.slice(0, depth))) depth--;
  const { type, offset, children } = nodeAt(text, path.slice(0, depth))!;
  if (type !== (depth === path.length ? "array" : "object")) {
    throw new Error(`${path.slice(0, depth).join(".")} has an unexpected type`);
  }
  return text.slice(0, offset + 1) + lineFor(text, path, depth, value) + (children!.length > 0 ? "," : "") +
    text.slice(offset + 1);
}

/** Takes out the line that `insert` wrote or, if the file has been laid out anew, each node that `find` finds. */
function takeOut(
  text: string,
  path: string[],
  value: unknown,
  find: (text: string) => Node | undefined,
): string | undefined {
  for (let depth = 0; depth <= path.length && find(text); depth++) {
    const line = lineFor(text, path, depth, value);
    const start = nodeAt(text, path.slice(0, depth))!.offset + 1;
    if (text.startsWith(line, start)) text = text.slice(0, start) + text.slice(start + line.length).replace(/^,/, "");
  }
  while (find(text)) text = withoutNode(text, find(text));
  return text === NEW_FILE ? undefined : text;
}

/** Summon's MCP server, under `mcpServers`. An entry of that name that the user wrote is neither replaced nor removed. */
export function jsonServer(file: string, server: object): Addition {
  const path = ["mcpServers", "summon"];
  const find = (text: string): Node | undefined => {
    const node = nodeAt(text, path);
    return node && /summon(\.exe)?$/.test(String(valueAt(getNodeValue(node), "command"))) ? node : undefined;
  };
  const remove = (text?: string): string | undefined =>
    text && find(text) ? takeOut(text, path, getNodeValue(find(text)!), find) : text;
  return {
    file,
    remove,
    add(text = NEW_FILE) {
      if (!find(text) && nodeAt(text, path)) throw new Error('it has another server named "summon"');
      const current = find(text) && JSON.stringify(getNodeValue(find(text)!)) === JSON.stringify(server);
      return current ? text : insert(remove(text) ?? NEW_FILE, path, server);
    },
  };
}

/** Items of the list at `path`. */
export function jsonItems(file: string, path: string[], items: string[]): Addition {
  const present = (text: string): Node[] =>
    nodeAt(text, path)?.children?.filter(({ value }) => items.includes(value)) ?? [];
  return {
    file,
    add(text = NEW_FILE) {
      const missing = items.filter((item) => !present(text).some(({ value }) => value === item));
      return missing.length > 0 ? insert(text, path, missing) : text;
    },
    remove: (text) => text && takeOut(text, path, items, (text) => present(text)[0]),
  };
}
