// Notes the files that a setup writes. Rivals that write the same one would time each other's data.

import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { builtIn } from "../bundler/built-in.mjs";

const fs = builtIn("node:fs");

/** A log that all append to harms nobody.
 * @type {(flags: unknown) => boolean} */
const overwrites = (flags) => typeof flags === "string" && /^(w|r\+)/.test(flags);

/** For each function, the file that a call writes.
 * @type {Record<string, (...values: any[]) => unknown>} */
const WRITERS = {
  writeFile: (path, _, options) => overwrites(options?.flag ?? "w") && path,
  createWriteStream: (path, options) => overwrites(options?.flags ?? "w") && path,
  open: (path, flags) => overwrites(flags) && path,
  copyFile: (_, path) => path,
  cp: (_, path) => path,
  rename: (_, path) => path,
};

/**
 * @param {string} ownDir Where we ourselves write.
 * @returns {() => string[]} Stops watching, and gives their paths.
 */
export function watchWrites(ownDir) {
  /** @type {Set<string>} */
  const written = new Set();
  /** @type {(() => void)[]} */
  const undoings = [];
  for (const [stem, fileOf] of Object.entries(WRITERS)) {
    /** @type {[any, string][]} */
    const places = [[fs, stem], [fs, `${stem}Sync`], [fs.promises, stem]];
    for (const [owner, name] of places.filter(([owner, name]) => name in owner)) {
      const original = owner[name];
      const noting = (/** @type {any[]} */ ...values) => {
        const file = undoings.length > 0 && fileOf(...values);
        if (typeof file === "string" || file instanceof URL) written.add(file instanceof URL ? fileURLToPath(file) : resolve(file));
        return original.apply(owner, values);
      };
      owner[name] = noting;
      undoings.push(() => {
        if (owner[name] === noting) owner[name] = original;
      });
    }
  }
  syncBuiltinESMExports();
  return () => {
    for (const undo of undoings.splice(0)) undo();
    syncBuiltinESMExports();
    return [...written].filter((path) => !path.startsWith(ownDir) && !path.startsWith("/dev/"));
  };
}
