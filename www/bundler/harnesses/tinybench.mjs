// Stands in for tinybench. The tasks of a Bench are compared.

import { runAsync, runSync, unnamedGroup } from "./registry.mjs";

/** @typedef {Record<string, any>} Options */

/** What a file prints its results from. They are reported by the command, so here none is a number. */
function noResult() {
  const names = "mean min max p50 p75 p99 p995 p999 rme moe sd sem variance mad aad df critical samplesCount hz period totalTime";
  const figures = { ...Object.fromEntries(names.split(" ").map((name) => [name, Number.NaN])), samples: [] };
  return { ...figures, state: "completed", latency: figures, throughput: figures };
}

/**
 * One task as a case. vitest's benchmarks are tasks too.
 * @param {{name: string, fn: () => unknown, opts: Options}} task
 * @param {Options} benchOptions
 * @returns {Promise<Case>}
 */
export async function openTask(task, benchOptions) {
  const { beforeAll, beforeEach, afterEach, afterAll } = task.opts;
  await benchOptions.setup?.(task, "run");
  await beforeAll?.call(task, "run");
  return {
    // It takes no input, and may have a parameter with a default.
    body: beforeEach ? () => task.fn() : task.fn,
    each: beforeEach?.bind(task, "run"),
    afterEach: afterEach?.bind(task, "run"),
    alternates: Boolean(beforeEach),
    async close() {
      await afterAll?.call(task, "run");
      await benchOptions.teardown?.(task, "run");
    },
  };
}

export class Task extends EventTarget {
  runs = 0;
  result = noResult();

  /**
   * @param {Bench} bench
   * @param {string} name
   * @param {() => unknown} fn
   * @param {Options} [opts]
   */
  constructor(bench, name, fn, opts = {}) {
    super();
    this.bench = bench;
    this.name = name;
    this.fn = fn;
    this.opts = opts;
  }

  declared() {
    this.bench.group ??= this.bench.name ?? unnamedGroup();
    return { group: this.bench.group, name: this.name, open: () => openTask(this, this.bench.opts) };
  }

  run = () => runAsync([this.declared()], this);
  runSync = () => runSync([this.declared()], this);
  warmup = async () => {};
  warmupSync = () => {};
  reset = () => {};
}

export class Bench extends EventTarget {
  /** @type {Task[]} */
  tasks = [];
  /** @type {string | undefined} */
  group = undefined;

  /** @param {Options} [opts] */
  constructor(opts = {}) {
    super();
    this.opts = opts;
    /** @type {string | undefined} */
    this.name = opts.name;
  }

  /** @type {(name: string, fn: () => unknown, opts?: Options) => Bench} */
  add = (name, fn, opts) => {
    this.remove(name).tasks.push(new Task(this, name, fn, opts));
    return this;
  };

  /** @type {(name: string) => Bench} */
  remove = (name) => {
    this.tasks = this.tasks.filter((task) => task.name !== name);
    return this;
  };

  get results() {
    return this.tasks.map((task) => task.result);
  }

  getTask = (/** @type {string} */ name) => this.tasks.find((task) => task.name === name);
  run = () => runAsync(this.tasks.map((task) => task.declared()), this.tasks);
  runSync = () => runSync(this.tasks.map((task) => task.declared()), this.tasks);
  runConcurrently = this.run;
  table = () => [];
  todo = () => this;
  warmup = async () => {};
  reset = () => {};
}

export const now = () => performance.now();
export const hrtimeNow = now;
export const nToMs = (/** @type {number} */ ns) => ns / 1e6;
export const mToNs = (/** @type {number} */ ms) => ms * 1e6;
export const formatNumber = String;
export default Bench;
