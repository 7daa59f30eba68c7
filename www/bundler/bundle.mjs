// Bundles a bench file, or what a snippet imports, with esbuild: once for browsers and once for runtimes.
// The command writes a request to its input, and reads the result from its output.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { basename, dirname, extname, join, relative, resolve, sep } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

/** @type {{dir: string, file?: string, entry?: string}} */
const request = JSON.parse(readFileSync(0, "utf8"));
const harnesses = join(dirname(fileURLToPath(import.meta.url)), "harnesses");
const STAND_INS = new Map([
  ["vitest", "vitest.mjs"],
  ["tinybench", "tinybench.mjs"],
  ["mitata", "mitata.mjs"],
  ["benchmark", "benchmark.cjs"],
]);
const META = "__tickbench_meta";

/** @type {(path: string) => string} */
const shown = (path) => relative(request.dir, path).replaceAll(sep, "/");

/** @type {esbuild.Plugin} */
const standIns = {
  name: "stand-ins",
  setup(build) {
    build.onResolve({ filter: /^(npm:)?(vitest|tinybench|mitata|benchmark)(@[^/]*)?$/ }, ({ path }) => ({
      path: join(harnesses, STAND_INS.get(path.replace("npm:", "").split("@")[0]) ?? ""),
    }));
  },
};

/** A `require` of a file that is not there fails only if it is reached, as in `coverage ? require("./cov") : …`.
 * @type {esbuild.Plugin} */
const lateRequires = {
  name: "late-requires",
  setup(build) {
    build.onResolve({ filter: /^\./ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (kind !== "require-call" || pluginData) return;
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: "is asked again" });
      if (found.errors.length > 0) return { path, namespace: "absent" };
    });
    build.onLoad({ filter: /^/, namespace: "absent" }, ({ path }) => ({
      contents: `throw new Error(${JSON.stringify(`Cannot find module "${path}"`)});`,
    }));
  },
};

/**
 * Deno resolves these itself, with its configuration's import map.
 * @returns {string[]}
 */
function denoImports() {
  for (let dir = request.dir; dir !== dirname(dir); dir = dirname(dir)) {
    const config = ["deno.json", "deno.jsonc"].map((name) => join(dir, name)).find(existsSync);
    if (!config) continue;
    const { code } = esbuild.transformSync(`(${readFileSync(config, "utf8")})`);
    return Object.keys(new Function(`return ${code}`)().imports ?? {});
  }
  return [];
}

/** A `.wasm` file as a module, which is how wasm-pack's default target imports it.
 * @type {esbuild.Plugin} */
const wasmModules = {
  name: "wasm",
  setup(build) {
    build.onLoad({ filter: /\.wasm$/ }, ({ path, suffix }) => {
      const bytes = readFileSync(path);
      if (suffix === "?bytes") return { contents: bytes, loader: "binary" };
      const module = new WebAssembly.Module(bytes);
      const sources = [...new Set(WebAssembly.Module.imports(module).map((each) => each.module))].map((name) => JSON.stringify(name));
      const names = WebAssembly.Module.exports(module).map((each) => JSON.stringify(each.name));
      const contents = `import bytes from ${JSON.stringify(`./${basename(path)}?bytes`)};
        ${sources.map((name, index) => `import * as imports${index} from ${name};`).join(" ")}
        const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { ${sources.map((name, index) => `${name}: imports${index}`)} });
        ${names.map((name, index) => `const export${index} = exports[${name}]; export { export${index} as ${name} };`).join(" ")}`;
      return { contents, resolveDir: dirname(path) };
    });
  },
};

/**
 * wasm-pack's web target fetches its module, and a fork can fetch nothing. So that file gets a `fetch` of its own.
 * @param {string} path
 * @param {string} source
 * @returns {string}
 */
function ownFetch(path, source) {
  const isGlue = source.includes("__wbg_") && source.includes("import.meta.url");
  const name = isGlue && readdirSync(dirname(path)).find((file) => file.endsWith(".wasm") && source.includes(file));
  if (!name) return "";
  const response = `new Response(__tickbench_bytes, { headers: { "content-type": "application/wasm" } })`;
  return `import __tickbench_bytes from ${JSON.stringify(`./${name}?bytes`)}; const fetch = async () => ${response};`;
}

/** Keeps each file's idea of where it is, and leaves native addons where they are.
 * @type {esbuild.Plugin} */
const places = {
  name: "places",
  setup(build) {
    const metaOf = (/** @type {string} */ path) => `__tickbenchMetaOf(${JSON.stringify(shown(path))})`;
    build.onLoad({ filter: /\.node$/ }, ({ path }) =>
      build.initialOptions.platform === "node"
        ? { contents: `const meta = ${metaOf(path)}; module.exports = meta.require(meta.filename);` }
        : { errors: [{ text: "a native addon cannot run in a browser" }] },
    );
    build.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const source = readFileSync(path, "utf8").replace(/^#!.*/, "");
      if (!/import\.meta|__dirname|__filename/.test(source)) return;
      const { code } = await esbuild.transform(source, {
        loader: extname(path).endsWith("ts") ? "ts" : "js",
        sourcefile: path,
        sourcemap: "inline",
        define: { "import.meta": META, __dirname: `${META}.dirname`, __filename: `${META}.filename` },
        banner: `${/^['"]use strict/m.test(source) ? '"use strict";' : ""}var ${META} = ${metaOf(path)}; ${ownFetch(path, source)}`,
      });
      return { contents: code };
    });
  },
};

/**
 * The table that www/fork/modules.js reads: for each stretch of lines, its first, and the file and line of that.
 * @param {string} code
 * @param {string} mapJson
 * @returns {string}
 */
function origins(code, mapJson) {
  const map = new SourceMap(JSON.parse(mapJson));
  /** @type {Map<string, number>} */
  const files = new Map();
  /** @type {[number, number, number][]} */
  const stretches = [];
  code.split("\n").forEach((text, index) => {
    const entry = map.findEntry(index, text.length - text.trimStart().length);
    if (!("originalSource" in entry) || entry.generatedLine !== index) return;
    const path = resolve(request.dir, decodeURIComponent(entry.originalSource));
    const isTheirs = !path.startsWith(harnesses) && existsSync(path);
    if (isTheirs && !files.has(path)) files.set(path, files.size);
    const [line, file, origin] = [index + 1, files.get(path) ?? -1, entry.originalLine + 1];
    const last = stretches.at(-1);
    if (last?.[1] !== file || (isTheirs && last[2] + line - last[0] !== origin)) stretches.push([line, file, origin]);
  });
  return `//# origins=${JSON.stringify({ files: [...files.keys()].map(shown), stretches })}\n`;
}

/**
 * @param {esbuild.Message} message
 * @returns {string}
 */
function explain({ text, location, notes }) {
  const place = location && (location.file === "setup" ? `setup line ${location.line}: ` : `${location.file}:${location.line}: `);
  const isBuiltIn = text.includes('"node:') || notes.some((note) => note.text.includes("built into node"));
  return `${place ?? ""}${text}${isBuiltIn ? ". It is built into Node, so run this with --on node" : ""}`;
}

/** The files that went into either bundle.
 * @type {Set<string>} */
const inputs = new Set();

/**
 * @param {"browser" | "node"} platform
 * @returns {Promise<{Ok: string} | {Err: string}>}
 */
async function bundle(platform) {
  const ofFile = `import { walk } from ${JSON.stringify(join(harnesses, "registry.mjs"))};
    export const { list, open } = walk(() => import(${JSON.stringify(request.file)}));`;
  try {
    const { outputFiles, metafile } = await esbuild.build({
      stdin: { contents: request.entry ?? ofFile, sourcefile: "setup", resolveDir: request.dir },
      absWorkingDir: request.dir,
      outfile: "bundle.js",
      platform,
      format: "esm",
      target: "es2022",
      bundle: true,
      write: false,
      metafile: true,
      sourcemap: "external",
      sourcesContent: false,
      logLevel: "silent",
      external: platform === "node" ? ["bun", "bun:*", "jsr:*", "npm:*", ...denoImports()] : [],
      inject: request.file ? [join(harnesses, "deno.mjs")] : [],
      plugins: [standIns, lateRequires, wasmModules, places],
    });
    for (const path of Object.keys(metafile.inputs)) inputs.add(resolve(request.dir, path.replace("?bytes", "")));
    const [map, { text }] = outputFiles;
    // Bundles travel in links, and esbuild names each file by its path in comments and keys.
    const code = text.replaceAll(`${shown(harnesses)}/`, "tickbench/");
    return { Ok: code + origins(code, map.text) };
  } catch (failure) {
    const { errors } = /** @type {esbuild.BuildFailure} */ (failure);
    return { Err: errors?.length ? errors.slice(0, 3).map(explain).join("\n") : String(failure) };
  }
}

const [browser, runtime] = await Promise.all([bundle("browser"), bundle("node")]);
process.stdout.write(JSON.stringify({ browser, runtime, inputs: [...inputs] }));
