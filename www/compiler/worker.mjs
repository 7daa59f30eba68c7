// Compiles for the page. It lives on, since loading the compiler takes longer than a compile.

import { loadClang } from "./clang.mjs";

/** @type {ReturnType<typeof loadClang> | undefined} */
let loading;

self.onmessage = async ({ data: { files, job } }) => {
  try {
    loading ??= loadClang(files);
    postMessage(await (await loading)(job));
  } catch (error) {
    postMessage({ error: `the compiler could not be started (${error})` });
  }
};
