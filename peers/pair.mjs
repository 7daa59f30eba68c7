// Times one everyday body under tinybench or mitata: `node pair.mjs TOOL BODY UNITS UNITS`.
// It prints each case's mean and margin of error as JSON.

import process from "node:process";
import { workOf } from "./everyday.mjs";

const [tool, body, ...units] = process.argv.slice(2);
const work = workOf(body);
// Read from memory, so that no case is compiled with a constant count.
const counts = Int32Array.from(units);
const cases = { a: () => work(counts[0]), b: () => work(counts[1]) };

/** @returns {Promise<[number, number][]>} */
async function withTinybench() {
  const { Bench } = await import("tinybench");
  const bench = new Bench();
  for (const [name, call] of Object.entries(cases)) bench.add(name, call);
  return (await bench.run()).map(({ result }) => [result.latency.mean, result.latency.moe]);
}

/** @returns {Promise<[number, number][]>} It gives no margins. */
async function withMitata() {
  const { bench, run } = await import("mitata");
  for (const [name, call] of Object.entries(cases)) bench(name, call);
  return (await run({ format: "quiet" })).benchmarks.map((trial) => [trial.runs[0].stats.avg, 0]);
}

console.log(JSON.stringify(await (tool === "tinybench" ? withTinybench() : withMitata())));
