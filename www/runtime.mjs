// A fork in Node, Deno or Bun. It speaks to the command as a native suite does.
// Its arguments are the source's files without their ending, and the suite's folder. The old side of a
// comparison also gets the working tree, which it must not load from, and its own tree.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { dirname, join, resolve, sep } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [stem, suiteDir, workingTree, ownTree] = process.argv.slice(2);
const [port, token] = (process.env.TICKBENCH_FORK ?? "").split(" ");
const exit = process.exit.bind(process);
const require = createRequire(join(suiteDir, "suite.js"));
// Bench files look at their arguments, and may start programs.
process.argv.length = 2;
delete process.env.TICKBENCH_FORK;

/** @type {Runtime} */
const runtime = {
  load: (name) =>
    /^(jsr|npm):/.test(name) && !("Deno" in globalThis)
      ? Promise.reject(new Error(`only Deno can load "${name}": run this with --on deno`))
      : import(name),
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
const code = { ...JSON.parse(readFileSync(`${stem}.json`, "utf8")), version: process.env.TICKBENCH_VERSION, salt: process.pid, seed: Number(process.env.TICKBENCH_SEED), thread: 0 };
if (existsSync(`${stem}.wasm`)) code.suite = readFileSync(`${stem}.wasm`);
if (code.mayShare) code.memory = new WebAssembly.Memory({ initial: 16, maximum: 16, shared: true });
const serve = new Function(`return ${beside("fork.js")}`)()(beside("tickbench-worker_bg.wasm"), code, runtime);

const host = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
host.on("close", () => exit(0));
host.write(`${token} 1\n`);
createInterface({ input: host }).on("line", async (line) => {
  const request = JSON.parse(line);
  const reply = await (request.sampler ? sample(request) : serve(request));
  const leak = request.Ask && loadedFromWorkingTree();
  host.write(`${JSON.stringify(leak ? { Failed: `the old side loaded ${leak} from the working tree. Load it by a relative path` } : reply)}\n`);
});

/** @returns {string | undefined} */
function loadedFromWorkingTree() {
  if (!workingTree) return;
  return Object.keys(require.cache).find((path) => path.startsWith(workingTree + sep) && !path.startsWith(ownTree + sep));
}

/** @type {import("node:inspector").Session} */
let inspector;

/**
 * Starts V8's sampler, or stops it and gives its profile.
 * @param {{sampler: "start" | "stop", periodUs?: number}} request
 * @returns {Promise<unknown>}
 */
async function sample({ sampler, periodUs }) {
  /** @type {(method: string, params?: object) => Promise<any>} */
  const post = (method, params = {}) =>
    new Promise((resolve, reject) => inspector.post(method, params, (error, result) => (error ? reject(error) : resolve(result))));
  if (sampler === "stop") return (await post("Profiler.stop")).profile;
  inspector = new (await import("node:inspector")).Session();
  inspector.connect();
  await post("Profiler.enable");
  await post("Profiler.setSamplingInterval", { interval: periodUs });
  await post("Profiler.start");
  return null;
}
