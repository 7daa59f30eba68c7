// Stands in for mitata, all of which is timing and printing. The benchmarks of the outermost `group`,
// `summary` or plot are compared.

import { declare, refuseUnknown, stopwatch, unnamedGroup, visit } from "./registry.mjs";

/** @typedef {{name?: string}} Scope */
/** @typedef {Record<string, any>} Options */

/** These only steer mitata's own timing or printing. */
const STEERING = {
  run: ["colors", "format", "print", "throw"],
  yielded: ["budget", "counters", "gc", "heap"],
  measure: `batch_samples batch_threshold batch_unroll gc heap inner_gc max_samples min_cpu_time min_samples
    samples_threshold warmup_samples warmup_threshold`.split(/\s+/),
};

/** @type {B[]} */
let waiting = [];
/** @type {Scope} */
let outside = {};
/** @type {Scope | undefined} */
let scope;
const sink = { value: /** @type {unknown} */ (null), number: new Float64Array(1) };

/** @type {(start: number, end: number, next: (value: number) => number) => number[]} */
function series(start, end, next) {
  const values = [];
  for (let value = start; value < end; value = next(value)) {
    if (!(next(value) > value)) throw new RangeError(`the range from ${start} never reaches ${end}`);
    values.push(value);
  }
  return [...values, end];
}

/**
 * One operation is `concurrency` calls at once, each with arguments that `makers` have made for it.
 * @param {Function} fn
 * @param {Function[]} makers
 * @param {number} concurrency
 * @returns {Case}
 */
function calling(fn, makers, concurrency) {
  const body = /** @type {Case["body"]} */ (fn);
  if (concurrency === 1 && makers.length <= 1) return { body, each: /** @type {Case["each"]} */ (makers[0]) };
  const makeAll = async () => {
    const lists = Array.from({ length: concurrency }, () => /** @type {unknown[]} */ ([]));
    for (const make of makers) for (const list of lists) list.push(await make());
    return lists;
  };
  /** @type {(lists: any) => unknown} */
  const callAll = (lists) => {
    if (concurrency === 1) return fn(...lists[0]);
    const results = lists.map((/** @type {unknown[]} */ list) => fn(...list));
    return results[0] instanceof Promise ? Promise.all(results) : results;
  };
  const noArguments = Array.from({ length: concurrency }, () => []);
  return makers.length > 0 ? { body: callAll, each: makeAll } : { body: () => callAll(noArguments) };
}

/**
 * What a generator has yielded: a function, or an object whose numbered methods make that one's arguments.
 * @param {any} yielded
 * @param {number} [concurrency]
 * @returns {Case}
 */
function ofYielded(yielded, concurrency) {
  const fn = typeof yielded === "function" && yielded.length === 0 ? yielded : (yielded?.bench ?? yielded?.manual);
  if (typeof fn !== "function") throw new TypeError("the generator must yield a function without parameters, or { bench }");
  const numbers = Object.keys(yielded).filter((key) => /^\d+$/.test(key));
  if (fn !== yielded) refuseUnknown(yielded, ["bench", "manual", "concurrency", ...numbers, ...STEERING.yielded], "what the generator yields");
  const makers = Array.from({ length: fn.length }, (_, index) => yielded[index]);
  if (!makers.every((make) => typeof make === "function")) throw new TypeError("each parameter of `bench` needs a numbered method that makes it");
  if (!yielded.manual) return calling(fn, makers, concurrency ?? 1);

  const { add, takeOwnTimeMs } = stopwatch();
  const addNs = (/** @type {number} */ ns) => add(ns / 1e6);
  const timingItself = (/** @type {unknown[]} */ ...values) => {
    const ns = fn(...values);
    return ns instanceof Promise ? ns.then(addNs) : addNs(ns);
  };
  return { ...calling(timingItself, makers, 1), takeOwnTimeMs };
}

/**
 * A body that loops over its state, which is the part to time.
 * @param {(state: object) => unknown} run
 * @param {object} state
 * @returns {Case}
 */
function iterated(run, state) {
  const clock = stopwatch();
  const repeat = (/** @type {number} */ ops) => {
    if (ops === 0) return;
    let left = ops;
    const step = { done: false, value: undefined };
    const next = () => {
      if (left === ops) clock.start();
      step.done = left-- === 0;
      if (step.done) clock.end();
      return step;
    };
    const check = () => {
      if (left >= 0) throw new TypeError("a benchmark that takes the state must loop over it to its end");
    };
    const ended = run({ ...state, [Symbol.iterator]: () => ({ next }), [Symbol.asyncIterator]: () => ({ next }) });
    return ended instanceof Promise ? ended.then(check) : check();
  };
  return { body: () => repeat(1), repeat, takeOwnTimeMs: clock.takeOwnTimeMs };
}

/** @type {(fn: (state?: any) => any, options: Options) => Steps<Case>} */
function* open(fn, { args = {}, concurrency }) {
  const state = { get: (/** @type {string} */ name) => args[name] };
  if (!fn.constructor.name.includes("Generator")) return fn.length ? iterated(fn, state) : calling(fn, [], concurrency ?? 1);
  const generator = fn(state);
  const { value } = yield generator.next();
  return { ...ofYielded(value, concurrency ?? value?.concurrency ?? args.concurrency), close: () => generator.next() };
}

/** @type {(declared: import("./registry.mjs").Declared) => Promise<object>} */
async function statsOf(declared) {
  const ns = 1e6 * (await visit(declare(declared)));
  const figures = Object.fromEntries(["avg", "min", "max", "p25", "p50", "p75", "p99", "p999"].map((name) => [name, ns]));
  return { ...figures, kind: "fn", debug: "", samples: [ns], ticks: 1 };
}

export class B {
  /** @type {Record<string, unknown[]>} */
  values = {};
  isBaseline = false;
  scope = scope ?? outside;

  /**
   * @param {string} title
   * @param {(state?: any) => any} fn
   */
  constructor(title, fn) {
    if (typeof fn !== "function") throw new TypeError(`the benchmark "${title}" needs a function`);
    this.title = title;
    this.fn = fn;
  }

  /** A list without a name is that of `x`, and null takes a list away.
   * @type {(name: any, values?: unknown[] | null) => B} */
  args = (name, values) => {
    const lists = typeof name === "string" ? { [name]: values } : name === null || Array.isArray(name) ? { x: name } : name;
    for (const [key, list] of Object.entries(lists)) {
      if (Array.isArray(list)) this.values[key] = list;
      else if (list === null || list === undefined) delete this.values[key];
      else throw new TypeError(`the values of "${key}" must be a list`);
    }
    return this;
  };
  /** @type {(name: string, start: number, end: number, factor?: number) => B} */
  range = (name, start, end, factor = 8) => this.args(name, series(start, end, (value) => value * factor));
  /** @type {(name: string, start: number, end: number, step?: number) => B} */
  dense_range = (name, start, end, step = 1) => this.args(name, series(start, end, (value) => value + step));
  baseline = (isBaseline = true) => Object.assign(this, { isBaseline });
  name = (/** @type {string} */ title) => Object.assign(this, { title });
  gc = () => this;
  compact = () => this;
  highlight = () => this;

  /** @returns {Promise<object>} */
  async run() {
    /** @type {Record<string, unknown>[]} */
    let combinations = [{}];
    for (const [name, values] of Object.entries(this.values)) {
      combinations = values.flatMap((value) => combinations.map((known) => ({ ...known, [name]: value })));
    }
    this.scope.name ??= unnamedGroup();
    const runs = [];
    for (const args of combinations) {
      const params = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, String(value)]));
      const declared = { group: this.scope.name, name: this.title, params, isBaseline: this.isBaseline };
      const name = Object.entries(params).reduce((title, [key, value]) => title.replaceAll(`$${key}`, value), this.title);
      runs.push({ name, args, stats: await statsOf({ ...declared, open: () => open(this.fn, { args }) }) });
    }
    const kind = ["static", "args"][Object.keys(this.values).length] ?? "multi-args";
    return { runs, kind, args: this.values, alias: this.title, group: 0, baseline: this.isBaseline, style: {} };
  }
}

/** @type {(name: any, fn?: any) => B} */
export function bench(name, fn) {
  const benchmark = typeof name === "function" ? new B(name.name || "anonymous", name) : new B(String(name), fn);
  waiting.push(benchmark);
  return benchmark;
}

/** As in mitata 0.1.
 * @type {(name: any, fn?: any) => B} */
export const baseline = (name, fn) => bench(name, fn).baseline();

/** @type {(name: any, declare?: any) => unknown} */
export function group(name, declare) {
  const [title, outer] = [declare ? (name?.name ?? name) : undefined, scope];
  // A named group inside a summary or a plot is the one that counts.
  scope = typeof title === "string" ? { name: [outer?.name, title].filter(Boolean).join(" > ") } : (outer ?? {});
  const leave = () => {
    scope = outer;
  };
  const pending = (declare ?? name)();
  return pending instanceof Promise ? pending.then(leave) : leave();
}

export { group as summary, group as boxplot, group as barplot, group as lineplot };
export const compact = (/** @type {() => unknown} */ declare) => declare();
export const flags = { compact: 1, baseline: 2 };
/** What mitata draws its tables with. */
export const $ = new Proxy({}, {
  get() {
    throw "mitata's `$` prints its own results, and is not there under tickbench";
  },
});

/** @type {(value: unknown) => void} */
export function do_not_optimize(value) {
  if (typeof value === "number") sink.number[0] = value;
  else sink.value = value;
}

/** @type {(fn: (state?: any) => any, options?: Options) => Promise<object>} */
export function measure(fn, options = {}) {
  /** @type {() => Steps<Case>} */
  const openChecked = () => {
    refuseUnknown(options, ["args", "concurrency", ...STEERING.measure], "mitata's `measure`");
    return open(fn, options);
  };
  return statsOf({ group: "measure", name: fn.name || "anonymous", open: openChecked });
}

/** @type {(options?: Options) => Promise<object>} */
export async function run(options = {}) {
  const ofFirstVersion = ["avg", "collect", "json", "min_max", "percentiles", "silent", "units"];
  refuseUnknown(options, ["filter", "observe", ...STEERING.run, ...ofFirstVersion], "mitata's `run`");
  const chosen = waiting.filter((benchmark) => options.filter?.test(benchmark.title) ?? true);
  [waiting, outside] = [[], {}];
  const benchmarks = [];
  for (const benchmark of chosen) {
    const trial = await benchmark.run();
    benchmarks.push(options.observe ? options.observe(trial) : trial);
  }
  return { layout: [{ name: null, types: [] }], context: { now: Date.now(), cpu: {}, noop: {} }, benchmarks };
}
