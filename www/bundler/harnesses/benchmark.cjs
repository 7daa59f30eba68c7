// Stands in for Benchmark.js, which may be called without `new`. The benchmarks of a Suite are compared.

const { handOver, runSync, unnamedGroup } = require("./registry.mjs");

/** @type {(values: any[], type: string) => any} */
const ofType = (values, type) => values.find((value) => typeof value === type);

/** Only a suite's `complete` is ever sent, since files start their next suite from it. */
const listening = {
  /** @this {any} @type {(types: string, listener: Function) => unknown} */
  on(types, listener) {
    if (types.split(" ").includes("complete")) this.onCompletion = [...(this.onCompletion ?? []), listener];
    return this;
  },
  /** @this {any} */
  off() {
    return this;
  },
};

/**
 * @param {any} benchmark
 * @returns {Case}
 */
function open(benchmark) {
  const compiled = (/** @type {any} */ code) => (typeof code === "string" ? new Function(code) : code);
  const [setup, body, teardown] = [benchmark.setup, benchmark.fn, benchmark.teardown].map(compiled);
  benchmark.onStart?.({ target: benchmark });
  setup?.call(benchmark);
  const deferred = () => new Promise((resolve) => body.call(benchmark, { resolve, benchmark }));
  return { body: benchmark.defer ? deferred : body.bind(benchmark), close: () => teardown?.call(benchmark) };
}

/** @type {(benchmarks: import("./registry.mjs").Declared[], owner: any, options?: {async?: boolean}) => unknown} */
function run(benchmarks, owner, options) {
  const complete = () => {
    try {
      for (const listener of [owner.onComplete, ...(owner.onCompletion ?? [])]) listener?.call(owner, { target: owner, currentTarget: owner });
    } catch (error) {
      // It may have stumbled over results that are no numbers.
      if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
    }
  };
  if (!(options?.async ?? owner.async)) runSync(benchmarks, null) ?? complete();
  else if (!handOver(benchmarks)) Promise.resolve().then(complete);
  return owner;
}

/** @type {any} */
const Benchmark = function (/** @type {any[]} */ ...given) {
  const [name, code] = given.filter((value) => typeof value === "string");
  const stats = { mean: Number.NaN, rme: Number.NaN, moe: Number.NaN, deviation: Number.NaN, sample: [] };
  const benchmark = Object.assign(Object.create(new.target?.prototype ?? Benchmark.prototype), { name, hz: Number.NaN, stats, times: {} });
  return Object.assign(benchmark, Benchmark.options, { fn: ofType(given, "function") ?? code }, ofType(given, "object"));
};

Object.assign(Benchmark.prototype, listening, {
  /** @this {any} @param {{async?: boolean}} [options] */
  run(options) {
    return run([{ group: this.name ?? "", name: this.name ?? "", open: () => open(this) }], this, options);
  },
  /** @this {any} */
  toString() {
    return this.name;
  },
});

/** @type {any} */
const Suite = function (/** @type {any[]} */ ...given) {
  const suite = Object.create(new.target?.prototype ?? Suite.prototype);
  return Object.assign(suite, { name: ofType(given, "string"), length: 0 }, ofType(given, "object"));
};

Suite.prototype = Object.assign(Object.create(Array.prototype), listening, {
  /** @this {any} @param {any[]} given */
  add(...given) {
    this.push(Benchmark(...given));
    return this;
  },
  /** @this {any} @param {any} test */
  filter(test) {
    const kept = Suite(this.name);
    kept.push(...Array.from(this).filter(typeof test === "function" ? test : () => true));
    return kept;
  },
  /** @this {any} @param {any} field */
  map(field) {
    return Array.from(this, typeof field === "function" ? field : (/** @type {any} */ benchmark) => benchmark[field]);
  },
  /** @this {any} @param {{async?: boolean}} [options] */
  run(options) {
    const group = this.name ?? unnamedGroup();
    const declared = (/** @type {any} */ benchmark) => ({ group, name: benchmark.name ?? "", open: () => open(benchmark) });
    return run(Array.from(this, declared), this, options);
  },
});
Object.assign(Suite.prototype, { pluck: Suite.prototype.map, each: Array.prototype.forEach });

module.exports = Object.assign(Benchmark, { Benchmark, Suite, options: {}, platform: {}, support: {}, formatNumber: String });
