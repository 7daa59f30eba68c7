// What a runtime is started with. For a bench file that is the program, this is loaded before that, and
// holds it back until the command has said what it wants.

import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { builtIn } from "../bundler/built-in.mjs";
import { serveCommand, takeJob } from "./fork.mjs";

const process = builtIn("node:process");
const exit = process.exit.bind(process);
const job = takeJob();

/**
 * Leads the program's imports of a harness to ours, and takes over the timing of those that are its own.
 * @param {Job} job
 * @param {Program} program
 * @returns {Promise<void>}
 */
async function swapHarnesses(job, { file, start, harnesses, redirects }) {
  const { Bun, Deno } = /** @type {any} */ (globalThis);
  const require = createRequire(file);
  if (Bun) {
    const redirect = (/** @type {any} */ build) => {
      for (const [name, path] of Object.entries(redirects)) {
        build.module(name, () => {
          const exports = require(path);
          return { loader: "object", exports: typeof exports === "function" ? { ...exports, default: exports, __esModule: true } : { ...exports } };
        });
      }
    };
    Bun.plugin({ name: "tickbench", setup: redirect });
  } else if (!Deno) {
    (await import("./node-loading.mjs")).hookIntoNode(job);
  }
  if (start === "import") Object.defineProperty(Deno, "bench", { value: (await import("../bundler/harnesses/deno.mjs")).bench });
  for (const { name, specifier, path, isRequired, isFromDeno } of harnesses) {
    const loaded = isRequired ? require(path) : await import(Deno && isFromDeno ? specifier : pathToFileURL(path).href);
    const { adopt } = await import(`../bundler/harnesses/${name}.mjs`);
    adopt(name === "benchmark" ? (loaded.default ?? loaded) : loaded);
  }
}

if (job?.program) {
  const { program } = job;
  const { benchFileOf } = await import("../bundler/harnesses/registry.mjs");
  // The program's own children must not be held back.
  const preloadAt = process.execArgv.findIndex((flag) => flag === "--import" || flag === "--preload");
  if (preloadAt >= 0) process.execArgv.splice(preloadAt, 2);
  await new Promise((letProgramStart) => {
    const load = async () => {
      await swapHarnesses(job, program);
      letProgramStart(null);
      if (program.start === "import") await import(pathToFileURL(program.file).href);
    };
    serveCommand(job, benchFileOf(load)).then(() => exit(0));
  });
} else if (job) {
  serveCommand(job).then(() => exit(0));
}
