import { isObject } from "../base/json.ts";

/** `later` over `earlier`: objects merge by key, and anything else replaces. */
export function mergeLayers<T>(earlier: T, later: unknown): T {
  if (!isObject(earlier) || !isObject(later)) return later as T;
  const merged = Object.entries(later).map(([key, value]) => [key, mergeLayers(entryOf(earlier, key), value)]);
  return { ...earlier, ...Object.fromEntries(merged) };
}

/** An entry by a name that a person typed, which must not find `constructor` and its like. */
export function entryOf<T>(table: Record<string, T> | undefined, name: string): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}
