// Compiles for the command. Its argument is a folder that holds job.json, and that gets the modules and rules.json.

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { loadClang } from "./clang.mjs";

const folder = process.argv[2];
/** @type {{job: import("./clang.mjs").CompileJob, paths: Record<string, string>, cacheDir: string}} */
const { job, paths, cacheDir } = JSON.parse(readFileSync(join(folder, "job.json"), "utf8"));

/** Only our own objects, which are few, stay in the cache.
 * @type {import("./clang.mjs").Kept} */
const kept = {
  get({ key }) {
    const path = join(cacheDir, `${key}.objects`);
    return existsSync(path) ? deserialize(readFileSync(path)) : undefined;
  },
  set({ key, isOurs }, outputs) {
    if (!isOurs) return;
    const unfinished = join(cacheDir, `${key}.${process.pid}`);
    writeFileSync(unfinished, serialize(outputs));
    renameSync(unfinished, join(cacheDir, `${key}.objects`));
  },
};

const compile = await loadClang(new Map(Object.entries(paths).map(([name, path]) => [name, new Blob([readFileSync(path)])])), kept);
const compiled = await compile(job);
if ("module" in compiled) {
  writeFileSync(join(folder, "timed.wasm"), compiled.module);
  writeFileSync(join(folder, "counting.wasm"), compiled.countingModule);
  writeFileSync(join(folder, "rules.json"), JSON.stringify(compiled.rules));
} else {
  process.stderr.write(compiled.said);
  process.exitCode = 1;
}
