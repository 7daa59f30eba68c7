// Times the chain of tests/suites/chain.toml under one peer, and reports by requesting a path.

const [tool, rounds] = location.search.slice(1).split(",");
// Read from memory in both cases, so that neither is compiled with a constant length.
const lengths = Int32Array.of(100, Number(rounds));
// Through the global Math, V8's top tier adds unsteady work that is no part of the chain.
const { imul } = Math;
let state = 1;

/**
 * @param {number} length
 * @returns {number}
 */
function chain(length) {
  // Without `| 0`, SpiderMonkey boxes and unboxes x in every round.
  let x = state | 0;
  for (let round = 0; round < length; round++) {
    x = imul(x ^ (x >>> 16), 0x21f0aaad);
    x = imul(x ^ (x >>> 15), 0x735a2d97);
  }
  state = (x >>> 2) | 1;
  return state;
}

/** @returns {Promise<number[]>} the ratio, and 1 if the two intervals are apart */
async function withTinybench() {
  const { Bench } = await import("./node_modules/tinybench/dist/index.js");
  const bench = new Bench().add("a", () => chain(lengths[0])).add("b", () => chain(lengths[1]));
  const [a, b] = (await bench.run()).map((task) => task.result.latency);
  return [b.mean / a.mean, Number(Math.abs(b.mean - a.mean) > a.moe + b.moe)];
}

/** @returns {Promise<number[]>} the ratio */
async function withMitata() {
  const { bench, run } = await import("./node_modules/mitata/src/main.mjs");
  bench("a", () => chain(lengths[0]));
  bench("b", () => chain(lengths[1]));
  const [a, b] = (await run()).benchmarks.map((trial) => trial.runs[0].stats.avg);
  return [b / a];
}

// The browser's own start-up is over by then.
await new Promise((resolve) => setTimeout(resolve, 1000));
const started = performance.now();
const [ratio, ...apart] = await (tool === "tinybench" ? withTinybench() : withMitata());
await fetch(`result/${[ratio, (performance.now() - started) / 1000, ...apart].join("/")}`);
