// Takes over the timing of the project's own Benchmark.js. The benchmarks of a Suite are compared.
// Benchmark.js takes each sample by running a clone of the benchmark, so that is where we come in.

import { declare, run, stopwatch, unnamedGroup, visit } from "./registry.mjs";

/** With these it is content with one sample of one call. */
const ONE_SAMPLE = { initCount: 1, minSamples: 1, minTime: -1, maxTime: -1 };

/** @type {WeakMap<object, string>} */
const groups = new WeakMap();
/** @type {WeakSet<object>} */
const adopted = new WeakSet();

/**
 * What Benchmark.js's compiled code takes for its clock. Whichever kind it expects, it reads that before
 * its loop and after it, and those readings start and end a stopwatch.
 * @returns {{timer: object, start(): void, end(): void, takeOwnTimeMs(): number | undefined}}
 */
function markingTimer() {
  const { start, end, takeOwnTimeMs } = stopwatch();
  const reading = Object.assign([0, 0], { getTime: () => 0 });
  let isRunning = false;
  function read() {
    isRunning = !isRunning;
    (isRunning ? start : end)();
    return reading;
  }
  return { timer: { ns: Object.assign(read, { now: read }), start }, start, end, takeOwnTimeMs };
}

/**
 * Has Benchmark.js compile `setup`, `fn` and `teardown` into one scope. It tries the code out as it does.
 * @type {(clone: any, ownRun: Function) => Steps<Function>}
 */
function* compile(clone, ownRun) {
  const trial = Object.assign(clone.clone(), { _original: clone._original, events: {} });
  const completed = clone.defer && new Promise((resolve) => trial.on("complete", resolve));
  ownRun.call(trial, { async: false });
  yield completed;
  if (trial.error) throw trial.error;
  return trial.compiled;
}

/** @type {(clone: any, ownRun: Function, defaults: any) => Steps<Case>} */
function* open(clone, ownRun, defaults) {
  const bench = clone._original;
  const hasOwnScope = typeof bench.fn !== "function" || bench.setup !== defaults.setup || bench.teardown !== defaults.teardown;
  if (!hasOwnScope && bench.defer) return { body: () => new Promise((resolve) => bench.fn({ resolve, benchmark: clone })) };
  // It does not wait for a promise that a benchmark returns.
  if (!hasOwnScope) return { body: bench.fn.bind(bench), isImplicit: true };

  const compiled = yield* compile(clone, ownRun);
  const { timer, end, takeOwnTimeMs } = markingTimer();
  /** @type {(ops: number) => void} */
  const loop = (ops) => {
    bench.count = ops;
    compiled.call(bench, globalThis, timer);
  };
  /** @type {(ops: number) => Promise<void>} */
  const deferredLoop = async (ops) => {
    /** @type {any} */
    const deferred = { benchmark: clone, cycles: 0 };
    for (; deferred.cycles < ops; deferred.cycles++) {
      await new Promise((resolve) => compiled.call(Object.assign(deferred, { resolve }), globalThis, timer));
    }
    end();
    deferred.teardown();
  };
  const repeat = (/** @type {number} */ ops) => (ops > 0 ? (bench.defer ? deferredLoop : loop)(ops) : undefined);
  return { body: () => repeat(1), repeat, takeOwnTimeMs };
}

/** @type {(clone: any, declared: import("./registry.mjs").Declared, isSynchronous: boolean) => Steps<void>} */
function* inPlaceOfSample(clone, declared, isSynchronous) {
  const ticket = declare(declared);
  // Whoever runs it without waiting expects to hear from it later.
  if (!isSynchronous) yield Promise.resolve();
  const seconds = (yield visit(ticket, isSynchronous)) / 1000;
  Object.assign(clone.times, { period: seconds, timeStamp: Date.now() });
  Object.assign(clone, { hz: 1 / seconds, running: false });
  clone.emit("cycle");
  clone.emit("complete");
}

/**
 * @param {any} Benchmark What the package exports.
 * @returns {any} The same.
 */
export function adopt(Benchmark) {
  if (adopted.has(Benchmark)) return Benchmark;
  adopted.add(Benchmark);
  const { prototype, Suite, runInContext } = Benchmark;
  const [ownRun, ownSuiteRun] = [prototype.run, Suite.prototype.run];

  /** @this {any} @type {(options?: {async?: boolean}) => unknown} */
  prototype.run = function (options) {
    const bench = this._original;
    if (!bench) {
      // A run begins by resetting a benchmark to its options.
      for (const holder of [this, this.options]) Object.assign(holder, ONE_SAMPLE);
      return ownRun.call(this, options);
    }
    const name = bench.name ?? "";
    const declared = { group: groups.get(bench) ?? name, name, open: () => open(this, ownRun, prototype) };
    run(inPlaceOfSample(this, declared, !(options?.async || this.defer)));
    return this;
  };
  /** @this {any} @type {(options?: object) => unknown} */
  Suite.prototype.run = function (options) {
    const group = this.name ?? unnamedGroup();
    for (const bench of Array.from(this)) groups.set(bench, group);
    return ownSuiteRun.call(this, options);
  };
  Benchmark.runInContext = (/** @type {unknown} */ context) => adopt(runInContext(context));
  return Benchmark;
}
