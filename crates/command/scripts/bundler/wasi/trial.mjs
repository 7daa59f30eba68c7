// Calls each case of a Rust suite once, with the real disk behind its files, to learn which of them it reads.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

const read = (/** @type {string} */ name) => readFileSync(join(process.argv[2], name));
const { version, disk, isOwnApi, groups } = JSON.parse(String(read("trial.json")));
const startFork = new Function(`return ${read("fork.js")}`)();
const runtime = { require: createRequire(import.meta.url), onUncaught() {}, placeIn() {} };
const code = { version, disk, suite: read("suite.wasm"), salt: 0, seed: 0, thread: 0, cores: 2 };

/** @returns {(request: unknown) => Promise<any>} */
const newFork = () => startFork(read("tickbench-worker_bg.wasm"), code, runtime);

/** @type {(params: [string, string[]][]) => Record<string, string>[]} */
const combinations = (params) => params.reduce((all, [name, values]) => all.flatMap((others) => values.map((value) => ({ ...others, [name]: value }))), [{}]);

const listed = await newFork()({ Ask: "DescribeByRunning" });
// Another harness's cases have run by now. Ours are each opened in a fork of their own.
for (const { params, settings, cases } of isOwnApi ? (groups ?? listed.Manifest?.groups ?? []) : []) {
  for (const key of combinations(params).flatMap((params) => cases.map((/** @type {object} */ key) => ({ ...key, params })))) {
    const serve = newFork();
    await serve({ Ask: { Open: { cases: [key], slot: 0, threads: Number(key.params.threads ?? settings.threads ?? 1), thread: 0 } } });
    await serve({ Batch: { slot: 0, ops: 1, lead_in_ops: 0 } });
    await serve({ Ask: "Close" });
  }
}
process.exit(0);
