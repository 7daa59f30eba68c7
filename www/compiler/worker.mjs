// Compiles for the page. It lives on, since loading the compiler takes longer than a compile.

import { loadClang } from "./clang.mjs";

/** Enough for every source of a program, and a few precompiled headers. */
const MOST_KEPT_BYTES = 128 << 20;

/** The one that was used last comes last.
 * @type {Map<string | null, import("./clang.mjs").Outputs>} */
const byKey = new Map();

/** @type {import("./clang.mjs").Kept} */
const kept = {
  get(step) {
    const outputs = byKey.get(step.key);
    if (outputs) kept.set(step, outputs);
    return outputs;
  },
  set({ key }, outputs) {
    byKey.delete(key);
    byKey.set(key, outputs);
    let bytes = 0;
    for (const [older, files] of [...byKey].reverse()) {
      for (const file of Object.values(files)) bytes += file.length;
      if (bytes > MOST_KEPT_BYTES) byKey.delete(older);
    }
  },
};

/** @type {ReturnType<typeof loadClang> | undefined} */
let loading;

self.onmessage = async ({ data: { files, job } }) => {
  try {
    loading ??= loadClang(files, kept);
    postMessage(await (await loading)(job));
  } catch (error) {
    postMessage({ error: `the compiler could not be started (${error})` });
  }
};
