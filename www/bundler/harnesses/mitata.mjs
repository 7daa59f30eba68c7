// Stands in for mitata. The benchmarks of the outermost `group`, `summary` or plot are compared.

import { runAsync, stopwatch, unnamedGroup } from "./registry.mjs";

/** @typedef {{name?: string}} Scope */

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
  for (let value = start; value < end; value = Math.max(next(value), value + 1)) values.push(value);
  return [...values, end];
}

/**
 * A body whose arguments are made by its numbered methods, for each call.
 * @param {any} yielded
 * @returns {Case}
 */
function computed(yielded) {
  const makers = Object.keys(yielded).filter((key) => /^\d+$/.test(key)).map((key) => yielded[key]);
  const body = yielded.bench;
  if (makers.length <= 1) return { body, each: makers[0] };
  return { body: (inputs) => body(.../** @type {unknown[]} */ (inputs)), each: () => Promise.all(makers.map((make) => make())) };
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
    let left = ops;
    const step = { done: false, value: undefined };
    const next = () => {
      if (left === ops) clock.start();
      step.done = left-- === 0;
      if (step.done) clock.end();
      return step;
    };
    const ended = run({ ...state, [Symbol.iterator]: () => ({ next }), [Symbol.asyncIterator]: () => ({ next }) });
    return ended instanceof Promise ? ended : undefined;
  };
  return { body: () => repeat(1), repeat, takeOwnTimeMs: clock.takeOwnTimeMs };
}

export class B {
  /** @type {Record<string, unknown[]>} */
  values = {};
  isBaseline = false;
  scope = scope ?? outside;

  /**
   * @param {string} title
   * @param {(state?: any) => any} run
   */
  constructor(title, run) {
    this.title = title;
    this.run = run;
  }

  /** @type {(name: any, values?: unknown[]) => B} */
  args = (name, values) => {
    Object.assign(this.values, typeof name === "string" ? { [name]: values } : Array.isArray(name) ? { n: name } : name);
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

  /**
   * @param {Record<string, unknown>} args
   * @returns {Promise<Case>}
   */
  async open(args) {
    const state = { get: (/** @type {string} */ name) => args[name] };
    if (!this.run.constructor.name.includes("Generator")) return this.run.length ? iterated(this.run, state) : { body: this.run };
    const generator = this.run(state);
    const { value } = await generator.next();
    return { ...(typeof value === "function" ? { body: value } : computed(value)), close: () => generator.next() };
  }

  /** @returns {import("./registry.mjs").Declared[]} */
  declared() {
    /** @type {Record<string, unknown>[]} */
    let combinations = [{}];
    for (const [name, values] of Object.entries(this.values)) {
      combinations = combinations.flatMap((known) => values.map((value) => ({ ...known, [name]: value })));
    }
    this.scope.name ??= unnamedGroup();
    return combinations.map((args) => ({
      group: this.scope.name ?? "",
      name: this.title,
      params: Object.fromEntries(Object.entries(args).map(([name, value]) => [name, String(value)])),
      isBaseline: this.isBaseline,
      open: () => this.open(args),
    }));
  }
}

/** @type {(name: any, run?: any) => B} */
export function bench(name, run) {
  const benchmark = run ? new B(String(name), run) : new B(name.name || "anonymous", name);
  waiting.push(benchmark);
  return benchmark;
}

/** @type {(name: any, run?: any) => B} */
export const baseline = (name, run) => bench(name, run).baseline();

/** @type {(name: any, declare?: any) => unknown} */
export function group(name, declare) {
  const [title, outer] = [declare ? (name.name ?? name) : undefined, scope];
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

/** @type {(value: unknown) => void} */
export function do_not_optimize(value) {
  if (typeof value === "number") sink.number[0] = value;
  else sink.value = value;
}

/** @type {(options?: {filter?: RegExp}) => Promise<object>} */
export function run(options) {
  const chosen = waiting.filter((benchmark) => options?.filter?.test(benchmark.title) ?? true);
  [waiting, outside] = [[], {}];
  return runAsync(chosen.flatMap((benchmark) => benchmark.declared()), { context: { cpu: {} }, benchmarks: [] });
}
