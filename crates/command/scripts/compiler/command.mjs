// Compiles for the command. Its argument is a folder that holds job.json, and that gets snippet.wasm.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadClang } from "./clang.mjs";

const folder = process.argv[2];
/** @type {{job: import("./clang.mjs").CompileJob, paths: Record<string, string>}} */
const { job, paths } = JSON.parse(readFileSync(join(folder, "job.json"), "utf8"));
const compile = await loadClang(new Map(Object.entries(paths).map(([name, path]) => [name, new Blob([readFileSync(path)])])));
const compiled = await compile(job);
if ("module" in compiled) writeFileSync(join(folder, "snippet.wasm"), compiled.module);
else process.stderr.write(compiled.said);
process.exitCode = "module" in compiled ? 0 : 1;
