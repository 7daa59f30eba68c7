// Times one everyday body under one peer, as 20 units, 20 again and 21, and reports by requesting a path.

import { workOf } from "./everyday.js";

const [tool, body] = location.search.slice(1).split(",");
const work = workOf(body);
// Read from memory, so that no case is compiled with a constant count.
const counts = Int32Array.of(20, 20, 21);
const cases = { first: () => work(counts[0]), again: () => work(counts[1]), longer: () => work(counts[2]) };

/** @returns {Promise<number[]>} the means, and then their margins of error */
async function withTinybench() {
  const { Bench } = await import("./node_modules/tinybench/dist/index.js");
  const bench = new Bench();
  for (const [name, call] of Object.entries(cases)) bench.add(name, call);
  const latencies = (await bench.run()).map((task) => task.result.latency);
  return [...latencies.map(({ mean }) => mean), ...latencies.map(({ moe }) => moe)];
}

/** @returns {Promise<number[]>} the means */
async function withMitata() {
  const { bench, run } = await import("./node_modules/mitata/src/main.mjs");
  for (const [name, call] of Object.entries(cases)) bench(name, call);
  return (await run()).benchmarks.map((trial) => trial.runs[0].stats.avg);
}

// The browser's own start-up is over by then.
await new Promise((resolve) => setTimeout(resolve, 1000));
const started = performance.now();
const figures = await (tool === "tinybench" ? withTinybench() : withMitata());
await fetch(`result/${[(performance.now() - started) / 1000, ...figures].join("/")}`);
