// Bundles a bench file, or what a snippet imports, with esbuild: once for browsers and once for runtimes.
// It also says which runtimes can do without. The command writes a request to its input.

import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import process from "node:process";
import * as esbuild from "esbuild";
import { carriesLine, sourcesOf, withPublicNames } from "./carried.mjs";
import { Data } from "./data.mjs";
import { denoImports, mappedImports } from "./deno-project.mjs";
import { withQuickExports } from "./exports.mjs";
import { harnessImports } from "./harness-imports.mjs";
import { origins } from "./origins.mjs";
import { HARNESSES_DIR, HOME, publicName, SCRIPTS_DIR } from "./paths.mjs";
import { entryOfExports, snippetOfExports } from "./plain-module.mjs";
import { programOf } from "./program.mjs";
import { lateRequires, scripts, wasmModules } from "./sources.mjs";
import { configurationFor, configuredSettings, findVitest, usualSettings } from "./vitest-project.mjs";

/** @typedef {{Ok: string} | {Err: string}} Bundled */

/** @type {BundleRequest} */
const request = JSON.parse(readFileSync(0, "utf8"));
const deno = denoImports(request.dir);
/** @type {Findings} */
const findings = { inputs: new Set(), harnesses: [], usesDenoBench: false, needsBundler: false };

/** An error is kept in records.
 * @type {(text: string) => Bundled} */
const failed = (text) => ({ Err: text.replaceAll(request.dir + sep, "").replaceAll(HOME + sep, "~/") });

/**
 * @param {esbuild.Message} message
 * @returns {string}
 */
function explain({ text, location, notes }) {
  const file = location && publicName(resolve(request.dir, location.file), request.dir);
  const place = location && (file === "setup" ? `setup line ${location.line}: ` : `${file}:${location.line}: `);
  const isBuiltIn = text.includes('"node:') || notes.some((note) => note.text.includes("built into node"));
  return `${place ?? ""}${text}${isBuiltIn ? ". It is built into Node, so run this with --on node" : ""}`;
}

/** @type {(config: any) => string} */
function entryOfFile(config) {
  const globals = config?.globals ? `Object.assign(globalThis, await import("vitest"));` : "";
  const imports = [...(config?.setupFiles ?? []), request.file].map((path) => `await import(${JSON.stringify(path)});`);
  return `import { benchFileOf } from ${JSON.stringify(join(HARNESSES_DIR, "registry.mjs"))};
    export const { list, callUpTo, open } = benchFileOf(async () => { ${globals} ${imports.join(" ")} });`;
}

/**
 * @param {"browser" | "node"} platform
 * @param {VitestSettings} [vitest]
 * @returns {Promise<Bundled>}
 */
async function bundle(platform, vitest) {
  const data = new Data(request, platform, vitest);
  try {
    const { outputFiles, metafile } = await esbuild.build({
      stdin: { contents: request.entry ?? entryOfFile(vitest?.config), sourcefile: "setup", resolveDir: request.dir },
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
      define: data.define(),
      external: platform === "node" ? ["bun", "bun:*", "jsr:*", "npm:*"] : [],
      inject: request.file ? [join(HARNESSES_DIR, "deno.mjs")] : [],
      plugins: [
        ...(request.file ? [harnessImports(findings)] : []),
        ...(vitest?.plugin ? [vitest.plugin] : []),
        mappedImports(deno),
        lateRequires,
        wasmModules(findings),
        data.plugin(),
        scripts(request, findings, Boolean(vitest)),
      ],
    });
    for (const path of Object.keys(metafile.inputs)) findings.inputs.add(join(request.dir, path));
    const [map, { text }] = outputFiles;
    const sources = sourcesOf(metafile, request.dir);
    const code = withQuickExports(withPublicNames(data.fillIn(text, sources), sources));
    return { Ok: code + origins(text, map.text, request.dir) + carriesLine(sources, data) };
  } catch (failure) {
    const { errors, message } = /** @type {esbuild.BuildFailure} */ (failure);
    return failed(errors?.length ? errors.slice(0, 3).map(explain).join("\n") : message);
  }
}

/**
 * @param {string} file
 * @param {VitestProject | undefined} installed
 * @returns {Promise<Bundled[]>} For browsers, and for runtimes.
 */
async function bundlesForVitest(file, installed) {
  const configuration = configurationFor(request.dir, installed ? undefined : ["vitest"]);
  let vitest = usualSettings(file);
  try {
    if (configuration && !installed) {
      throw new Error("only vitest 3 or later can read this. Install it with `npm install --save-dev vitest`");
    }
    if (installed && (configuration || vitest.unreadFile)) vitest = await configuredSettings(installed, file, dirname(request.resultPath));
    return await Promise.all([bundle("browser", vitest), bundle("node", vitest)]);
  } catch (error) {
    const failure = failed(`${publicName(configuration ?? file, request.dir)}: ${/** @type {Error} */ (error).message}`);
    return [failure, failure];
  } finally {
    await vitest.close?.();
  }
}

if (request.file && request.seeksRivals) {
  request.entry = entryOfExports(request.file);
  const found = snippetOfExports(request.file, await bundle("node"), findings);
  writeFileSync(request.resultPath, JSON.stringify(found));
  process.exit(0);
}

let [browser, runtime] = await Promise.all([bundle("browser"), bundle("node")]);
let program;
if (request.file) {
  const installed = findVitest(request.file);
  // Under vitest's `globals`, a file imports no harness at all.
  const hasNoHarness = findings.harnesses.length === 0 && !findings.usesDenoBench;
  const isForVitest = findings.harnesses.some(({ name }) => name === "vitest") || (hasNoHarness && Boolean(installed));
  if (isForVitest) [browser, runtime] = await bundlesForVitest(request.file, installed);
  program = programOf(request.file, findings, deno, isForVitest ? installed : undefined);
  if (program) Object.assign(program, { scriptsDir: SCRIPTS_DIR, bundlersError: "Err" in runtime ? runtime.Err : undefined });
}
// A configuration may print, and may leave something running.
writeFileSync(request.resultPath, JSON.stringify({ browser, runtime, program, inputs: [...findings.inputs] }));
process.exit(0);
