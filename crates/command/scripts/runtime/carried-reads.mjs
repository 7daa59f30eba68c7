// In a runtime, a package reads its `.wasm` from the disk. It gets the copy that came with its bundle, since a link's
// reader has no such file, and a baseline's may have changed.

import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { builtIn } from "../bundler/built-in.mjs";

/**
 * @param {Map<string, () => Uint8Array>} files By their full paths.
 * @returns {void}
 */
export function answerReads(files) {
  /** @type {any} */
  const fs = builtIn("node:fs");
  const { Buffer } = builtIn("node:buffer");
  /** @type {(file: unknown) => Uint8Array | undefined} */
  const carried = (file) => {
    const name = String(file);
    const bytes = files.get(name.startsWith("file:") ? fileURLToPath(name) : resolve(name))?.();
    return bytes && Buffer.from(bytes.slice().buffer);
  };
  const [{ readFile, readFileSync }, readLater] = [fs, fs.promises.readFile];
  fs.readFileSync = (/** @type {unknown[]} */ ...values) => carried(values[0]) ?? readFileSync(...values);
  fs.promises.readFile = async (/** @type {unknown[]} */ ...values) => carried(values[0]) ?? readLater(...values);
  fs.readFile = (/** @type {any[]} */ ...values) => {
    const bytes = carried(values[0]);
    return bytes ? queueMicrotask(() => values.at(-1)(null, bytes)) : readFile(...values);
  };
  syncBuiltinESMExports();
}
