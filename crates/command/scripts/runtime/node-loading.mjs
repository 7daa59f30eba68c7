// Lets Node load TypeScript and JSX, find imports as a bundler would, and reach our harnesses.
// This file is also the hooks of Node's module loader, which runs them on another thread.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import Module, { createRequire, register } from "node:module";
import { dirname, resolve as resolvePath } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import { withQuickExports } from "../bundler/exports.mjs";
import { nearest } from "../bundler/paths.mjs";

const COMPILED = [".ts", ".mts", ".cts", ".tsx", ".jsx"];

/** @type {Job} */
let job;

/**
 * Runs esbuild, unless an earlier fork of this run has had the same done.
 * @template Result
 * @param {import("esbuild").BuildOptions} options
 * @param {(built: any) => Result} pick
 * @returns {{value?: Result, error?: string}}
 */
function built(options, pick) {
  const path = `${job.stem}-${createHash("sha1").update(JSON.stringify(options)).digest("hex")}.json`;
  if (!existsSync(path)) {
    let outcome;
    try {
      const always = { platform: "node", absWorkingDir: job.suiteDir, write: false, metafile: true, logLevel: "silent" };
      outcome = { value: pick(createRequire(import.meta.url)("esbuild").buildSync({ ...always, ...options })) };
    } catch (failure) {
      const { location, text } = /** @type {any} */ (failure).errors?.[0] ?? { text: String(failure) };
      outcome = { error: location ? `${location.file}:${location.line}: ${text}` : text };
    }
    writeFileSync(`${path}.${process.pid}`, JSON.stringify(outcome));
    renameSync(`${path}.${process.pid}`, path);
  }
  return JSON.parse(readFileSync(path, "utf8"));
}

/**
 * For an import without its ending, of a `.js` that is a `.ts`, or by one of tsconfig's paths.
 * @param {string} specifier
 * @param {string} importer
 * @returns {string | undefined}
 */
function resolveAsBundler(specifier, importer) {
  const loader = Object.fromEntries([...COMPILED, ".js", ".mjs", ".cjs"].map((ending) => [ending, /** @type {const} */ ("empty")]));
  const stdin = { contents: `import ${JSON.stringify(specifier)};`, resolveDir: dirname(importer) };
  const found = built({ stdin, bundle: true, ignoreAnnotations: true, loader }, ({ metafile }) => metafile.inputs["<stdin>"].imports[0].path);
  return found.value && resolvePath(job.suiteDir, found.value);
}

/**
 * @param {string} path
 * @param {"esm" | "cjs"} format
 * @returns {{value?: {text: string, isCommonJs: boolean}, error?: string}}
 */
function compiled(path, format) {
  // TypeScript is written for either kind of module, so each kind is given what the other has.
  const [filename, folder, url] = [path, dirname(path), pathToFileURL(path).href].map((text) => JSON.stringify(text));
  const main = String(path === job.program?.file);
  const defines = format === "esm"
    ? { __filename: filename, __dirname: folder, require: "__tickbench_require", "import.meta.main": main }
    : { "import.meta.url": url, "import.meta.filename": filename, "import.meta.dirname": folder, "import.meta.main": main };
  const js = format === "esm" ? `import { createRequire as __tickbench_create } from "node:module"; const __tickbench_require = __tickbench_create(${url});` : "";
  const options = { entryPoints: [path], outfile: `${path}.js`, format, target: `node${process.versions.node}`, banner: { js } };
  return built({ ...options, define: /** @type {any} */ (defines), sourcemap: "inline", sourcesContent: false }, ({ outputFiles, metafile }) => ({
    text: withQuickExports(outputFiles[0].text),
    isCommonJs: Object.values(metafile.inputs).some((input) => input.format === "cjs"),
  }));
}

/** @type {(path: string, format: "esm" | "cjs") => {text: string, isCommonJs: boolean}} */
function compiledOrThrown(path, format) {
  const { value, error } = compiled(path, format);
  if (!value) throw error;
  return value;
}

/** As with tsx, a program outside a package of modules is CommonJS, unless it awaits at its top.
 * @type {(path: string) => boolean} */
function startsAsCommonJs(path) {
  if (path !== job.program?.file || path.endsWith(".mts")) return false;
  const manifest = nearest(dirname(path), ["package.json"]);
  const isAmongModules = manifest && createRequire(path)(manifest).type === "module";
  return !isAmongModules && Boolean(compiled(path, "cjs").value);
}

/** @type {(given: Job) => void} */
export function initialize(given) {
  job = given;
}

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  const at = (/** @type {string} */ path) => ({ url: pathToFileURL(path).href, shortCircuit: true });
  const redirects = job.program?.redirects ?? {};
  if (Object.hasOwn(redirects, specifier)) return at(redirects[specifier]);
  try {
    return await next(specifier, context);
  } catch (error) {
    const path = context.parentURL?.startsWith("file:") && resolveAsBundler(specifier, fileURLToPath(context.parentURL));
    if (!path) throw error;
    return at(path);
  }
}

/** @type {import("node:module").LoadHook} */
export function load(url, context, next) {
  const path = url.startsWith("file:") ? fileURLToPath(url) : "";
  const isBareJson = path.endsWith(".json") && !context.importAttributes?.type;
  if (!isBareJson && !COMPILED.some((ending) => path.endsWith(ending))) return next(url, context);
  const module = path.endsWith(".cts") || startsAsCommonJs(path) ? undefined : compiledOrThrown(path, "esm");
  // Without a source, Node leaves it to `require`.
  return !module || (module.isCommonJs && !isBareJson)
    ? { format: "commonjs", shortCircuit: true }
    : { format: "module", source: module.text, shortCircuit: true };
}

/**
 * @param {Job} given
 * @returns {void}
 */
export function hookIntoNode(given) {
  initialize(given);
  process.setSourceMapsEnabled(true);
  register(import.meta.url, { data: given });

  // Those hooks do not see `require`.
  /** @type {any} */
  const commonJs = Module;
  const [resolveFilename, redirects] = [commonJs._resolveFilename, given.program?.redirects ?? {}];
  commonJs._resolveFilename = (/** @type {string} */ specifier, /** @type {any} */ parent, /** @type {unknown[]} */ ...rest) => {
    if (Object.hasOwn(redirects, specifier)) return redirects[specifier];
    try {
      return resolveFilename.call(commonJs, specifier, parent, ...rest);
    } catch (error) {
      // Plain JavaScript may try for a module that it can do without, and that must stay cheap.
      const path = COMPILED.some((ending) => parent?.filename?.endsWith(ending)) && resolveAsBundler(specifier, parent.filename);
      if (!path) throw error;
      return path;
    }
  };
  for (const ending of COMPILED) {
    commonJs._extensions[ending] = (/** @type {any} */ module, /** @type {string} */ path) => module._compile(compiledOrThrown(path, "cjs").text, path);
  }
}
