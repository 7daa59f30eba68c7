// A fork in Node, Deno or Bun. It speaks to the command as a native suite does.
// Its arguments are the source's files without their ending, and the suite's folder.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [stem, suiteDir] = process.argv.slice(2);
const [port, token] = (process.env.TICKBENCH_FORK ?? "").split(" ");
const exit = process.exit.bind(process);
const require = createRequire(join(suiteDir, "suite.js"));
// Bench files look at their arguments, and may start programs.
process.argv.length = 2;
delete process.env.TICKBENCH_FORK;

/** @type {Runtime} */
const runtime = {
  load: (name) => import(name),
  require,
  metaOf(path) {
    const filename = resolve(suiteDir, path);
    return { url: pathToFileURL(filename).href, filename, dirname: dirname(filename), require: createRequire(filename), main: true, env: process.env };
  },
  // Bun's figure is that of the last collection.
  usedHeapBytes: "Bun" in globalThis ? undefined : () => process.memoryUsage().heapUsed,
  onRejection: (note) => void process.on("unhandledRejection", note),
};

const beside = (/** @type {string} */ name) => readFileSync(join(dirname(stem), name));
const code = { ...JSON.parse(readFileSync(`${stem}.json`, "utf8")), version: process.env.TICKBENCH_VERSION, salt: process.pid, thread: 0 };
if (existsSync(`${stem}.wasm`)) code.suite = readFileSync(`${stem}.wasm`);
if (code.mayShare) code.memory = new WebAssembly.Memory({ initial: 16, maximum: 16, shared: true });
const serve = new Function(`return ${beside("fork.js")}`)()(beside("tickbench-worker_bg.wasm"), code, runtime);

const host = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
host.on("close", () => exit(0));
host.write(`${token} 1\n`);
createInterface({ input: host }).on("line", async (line) => host.write(`${JSON.stringify(await serve(JSON.parse(line)))}\n`));
