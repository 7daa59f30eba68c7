// Bundles a bench file, or what a snippet imports, with esbuild: once for browsers and once for runtimes.
// It also says which runtimes can do without. The command writes a request to its input.

import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import * as esbuild from "esbuild";
import { harnessImports } from "./harness-imports.mjs";
import { origins } from "./origins.mjs";
import { HARNESSES_DIR, SCRIPTS_DIR, shown } from "./paths.mjs";
import { denoConfiguration, programOf } from "./program.mjs";
import { lateRequires, scripts, wasmModules } from "./sources.mjs";
import { configurationFor, configurationOfBundle, findVitest } from "./vitest-project.mjs";

/** @typedef {Partial<Awaited<ReturnType<typeof configurationOfBundle>>>} OfVitest */
/** @typedef {{Ok: string} | {Err: string}} Bundled */

/** @type {BundleRequest} */
const request = JSON.parse(readFileSync(0, "utf8"));
const deno = denoConfiguration(request.dir);
/** @type {Findings} */
const findings = { inputs: new Set(), harnesses: [], usesDenoBench: false, needsBundler: false };

/**
 * @param {esbuild.Message} message
 * @returns {string}
 */
function explain({ text, location, notes }) {
  const place = location && (location.file === "setup" ? `setup line ${location.line}: ` : `${location.file}:${location.line}: `);
  const isBuiltIn = text.includes('"node:') || notes.some((note) => note.text.includes("built into node"));
  return `${place ?? ""}${text}${isBuiltIn ? ". It is built into Node, so run this with --on node" : ""}`;
}

/** @type {(config: any) => string} */
function entryOfFile(config) {
  const globals = config?.globals ? `Object.assign(globalThis, await import("vitest"));` : "";
  const imports = [...(config?.setupFiles ?? []), request.file].map((path) => `await import(${JSON.stringify(path)});`);
  return `import { walk } from ${JSON.stringify(join(HARNESSES_DIR, "registry.mjs"))};
    export const { list, callUpTo, open } = walk(async () => { ${globals} ${imports.join(" ")} });`;
}

/**
 * @param {"browser" | "node"} platform
 * @param {OfVitest} [vitest]
 * @returns {Promise<Bundled>}
 */
async function bundle(platform, vitest) {
  const environment = vitest && { MODE: vitest.config?.mode ?? "test", DEV: true, PROD: false, SSR: platform === "node", BASE_URL: "/", ...vitest.config?.env };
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
      define: { ...vitest?.defines },
      external: platform === "node" ? ["bun", "bun:*", "jsr:*", "npm:*", ...Object.keys(deno.imports)] : [],
      inject: request.file ? [join(HARNESSES_DIR, "deno.mjs")] : [],
      plugins: [
        ...(request.file ? [harnessImports(findings)] : []),
        ...(vitest?.plugin ? [vitest.plugin] : []),
        lateRequires,
        wasmModules(findings),
        scripts(request, findings, environment),
      ],
    });
    for (const path of Object.keys(metafile.inputs)) findings.inputs.add(join(request.dir, path));
    const [map, { text }] = outputFiles;
    // Bundles travel in links, and esbuild names each file by its path in comments and keys.
    const code = text.replaceAll(`${shown(dirname(SCRIPTS_DIR), request.dir)}/`, "tickbench/");
    return { Ok: code + origins(code, map.text, request.dir) };
  } catch (failure) {
    const { errors } = /** @type {esbuild.BuildFailure} */ (failure);
    return { Err: errors?.length ? errors.slice(0, 3).map(explain).join("\n") : String(failure) };
  }
}

/**
 * @param {string} file
 * @param {VitestProject | undefined} installed
 * @returns {Promise<Bundled[]>} For browsers, and for runtimes.
 */
async function bundlesForVitest(file, installed) {
  const configuration = configurationFor(request.dir, installed ? undefined : ["vitest"]);
  /** @type {OfVitest} */
  let vitest = {};
  try {
    if (configuration && !installed) {
      throw new Error("only vitest 3 or later can read this. Install it with `npm install --save-dev vitest`");
    }
    if (configuration && installed) vitest = await configurationOfBundle(installed, file);
    return await Promise.all([bundle("browser", vitest), bundle("node", vitest)]);
  } catch (error) {
    const failure = { Err: `${shown(configuration ?? file, request.dir)}: ${/** @type {Error} */ (error).message}` };
    return [failure, failure];
  } finally {
    await vitest.close?.();
  }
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
