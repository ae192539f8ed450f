// This runs inside an executable that has an appendix, and loads the program's chunks from it. appendix.ts writes them.

/** Where each chunk lies in the executable, in bytes. */
export type Places = Record<string, [offset: number, length: number]>;

type Require = (name: string) => object;

/** A `require` for the chunks at these places, and for the Node modules that they import. */
export function requireFromAppendix(places: Places, nodeModules: Record<string, object>): Require {
  // This is the file that was started, even after an upgrade has put another one at its path.
  const executable = Deno.openSync("/proc/self/exe");
  const loaded = { ...nodeModules };
  const load = (name: string): object => {
    const [offset, length] = places[name];
    const bytes = new Uint8Array(length);
    executable.seekSync(offset, Deno.SeekMode.Start);
    for (let read = 0; read < length;) {
      const size = executable.readSync(bytes.subarray(read));
      if (!size) throw new Error(`the executable ends within ${name}`);
      read += size;
    }
    const exports = Object.create(null);
    globalThis.eval(new TextDecoder().decode(bytes))(require, exports);
    return exports;
  };
  const require: Require = (name) => loaded[name] ??= load(name);
  return require;
}
