/** Runs inside a program that was built the offline way: imports a module whose data URL lies in the executable. */
export function importAppended(offset: number, length: number): Promise<Record<string, unknown>> {
  const file = Deno.openSync(Deno.execPath());
  const bytes = new Uint8Array(length);
  file.seekSync(offset, Deno.SeekMode.Start);
  for (let read = 0; read < length;) read += file.readSync(bytes.subarray(read))!;
  file.close();
  return import(new TextDecoder().decode(bytes));
}
