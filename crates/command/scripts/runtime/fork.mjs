// A fork in Node, Deno or Bun. It answers the same requests as a native suite.

import { createRequire } from "node:module";
import { dirname, isAbsolute, join, sep } from "node:path";
import timers from "node:timers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { builtIn } from "../bundler/built-in.mjs";
import { endOf, isUsersOwn, publicName, SCRIPTS_DIR } from "../bundler/paths.mjs";
import { answerReads } from "./carried-reads.mjs";
import { sample } from "./inspector.mjs";
import { Line } from "./line.mjs";
import { watchWrites } from "./written-files.mjs";

const { existsSync, readFileSync } = builtIn("node:fs");
const process = builtIn("node:process");
const CLOSE = { Ask: "Close" };
/** Taken before a benchmark can fake it. */
const { setImmediate } = timers;

/** @returns {Job | undefined} Nothing in a process or thread that a benchmark has started. */
export function takeJob() {
  const { TICKBENCH_FORK, TICKBENCH_JOB, TICKBENCH_SEED } = process.env;
  if (!TICKBENCH_FORK || !TICKBENCH_JOB) return;
  delete process.env.TICKBENCH_FORK;
  return { ...JSON.parse(readFileSync(TICKBENCH_JOB, "utf8")), pipes: TICKBENCH_FORK, seed: Number(TICKBENCH_SEED) };
}

/**
 * The innermost frame that is in a file of the user's, as `lib.ts:3`.
 * @param {string} stack
 * @param {Job} job
 * @returns {string | undefined}
 */
function placeIn(stack, job) {
  for (const [, name, line] of stack.matchAll(/^\s*at (?:.*? \(|async )?(.+?):(\d+):\d+\)?$/gm)) {
    const path = name.startsWith("file:") ? fileURLToPath(name) : name;
    if (isAbsolute(path) && isUsersOwn(path)) return `${publicName(path, job.suiteDir)}:${line}`;
  }
}

/** @type {Runtime["watchRepeaters"]} */
function watchRepeaters() {
  /** @type {any[]} */
  let repeaters = [];
  // A library may have kept our `setInterval`.
  let isWatching = true;
  const { Server } = builtIn("node:net");
  const [{ listen }, { setInterval }] = [Server.prototype, globalThis];
  /** @this {import("node:net").Server} @param {any} values */
  Server.prototype.listen = function (...values) {
    repeaters.push(this);
    return listen.apply(this, values);
  };
  /** @type {any} */
  const noting = (/** @type {any} */ ...values) => {
    const timer = setInterval.apply(globalThis, values);
    if (isWatching) repeaters.push(timer);
    return timer;
  };
  globalThis.setInterval = noting;
  return {
    letGo() {
      for (const repeater of repeaters) repeater.unref?.();
      repeaters = [];
    },
    stop() {
      isWatching = false;
      Server.prototype.listen = listen;
      if (globalThis.setInterval === noting) globalThis.setInterval = setInterval;
    },
  };
}

/**
 * Serves the command until it hangs up. A case that is open then is closed, so that its teardown runs.
 * @param {Job} job
 * @param {BenchFile} [benchFile] If the runtime loads it itself.
 * @returns {Promise<void>}
 */
export async function serveCommand(job, benchFile) {
  const line = new Line(job);
  const require = createRequire(join(job.suiteDir, "suite.js"));
  /** @type {any} */
  let request;
  /** @type {unknown} */
  let replyToClose;
  /** @type {(() => void) | undefined} */
  let onIdle;

  /** @type {(reply: any) => void} */
  const send = (reply) => {
    const isLeaked = (/** @type {string} */ path) => path.startsWith(job.workingTree + sep) && ![job.ownTree, benchFile ? dirname(SCRIPTS_DIR) : SCRIPTS_DIR].some((dir) => path.startsWith(dir + sep));
    const leak = request.Ask && job.workingTree && Object.keys(require.cache).find(isLeaked);
    line.send(leak ? { Failed: `the old side loaded ${leak} from the working tree. Load it by a relative path` } : reply);
  };
  /** @type {Runtime} */
  const runtime = {
    benchFile,
    require,
    watchRepeaters,
    bundlersError: job.program?.bundlersError,
    load: (name) =>
      /^(jsr|npm):/.test(name) && !("Deno" in globalThis)
        ? Promise.reject(new Error(`only Deno can load "${name}": run this with --on deno`))
        : import(name),
    metaOf(path) {
      const filename = endOf(path, job.suiteDir);
      return { url: pathToFileURL(filename).href, filename, dirname: dirname(filename), require: createRequire(filename), main: true, env: process.env };
    },
    placeIn: (stack) => benchFile && placeIn(stack, job),
    // Bun's figure is that of the last collection.
    usedHeapBytes: "Bun" in globalThis ? undefined : () => process.memoryUsage().heapUsed,
    gzip: (bytes) => require("node:zlib").gzipSync(bytes),
    answerReads: (names, take) => answerReads(new Map(names.map((name) => [endOf(name, job.suiteDir), () => take(name)]))),
    onUncaught: (note) => void process.on("unhandledRejection", note).on("uncaughtException", note),
    idle: () => new Promise((resolve) => {
      onIdle = resolve;
    }),
    watchWrites: () => watchWrites(dirname(job.stem)),
    serveInPlace(serveNow) {
      for (; request.Ask !== CLOSE.Ask; request = line.take() ?? CLOSE) send(request.sampler ? sample(request) : serveNow(request));
      replyToClose = serveNow(request);
    },
  };
  process.on("beforeExit", () => {
    if (onIdle) setImmediate(onIdle);
    else if (!line.isOver) line.send({ Failed: "it waits for a promise that nothing is left to settle" });
    onIdle = undefined;
  });

  const beside = (/** @type {string} */ name) => readFileSync(join(dirname(job.stem), name));
  const code = { ...JSON.parse(readFileSync(`${job.stem}.json`, "utf8")), version: job.version, salt: process.pid, seed: job.seed, thread: 0, cores: job.cores };
  if (existsSync(`${job.stem}.wasm`)) code.suite = readFileSync(`${job.stem}.wasm`);
  if (code.mayShare) code.memory = new WebAssembly.Memory({ initial: 16, maximum: 16, shared: true });
  const serve = new Function(`return ${beside("fork.js")}`)()(beside("tickbench-worker_bg.wasm"), code, runtime);

  while (request?.Ask !== CLOSE.Ask) {
    request = line.take() ?? CLOSE;
    const reply = request.sampler ? sample(request) : await serve(request);
    // A case that was served in place is over by the time that its opening returns.
    send(replyToClose ?? reply);
    await new Promise((resolve) => setImmediate(resolve));
  }
}
