// Which runtimes can load a bench file themselves, and what they must be told for that.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as esbuild from "esbuild";
import { nearest } from "./paths.mjs";

/**
 * @param {string} dir
 * @returns {{path?: string, imports: Record<string, string>}}
 */
export function denoConfiguration(dir) {
  const path = nearest(dir, ["deno.json", "deno.jsonc"]);
  if (!path) return { imports: {} };
  // It may have comments.
  const { code } = esbuild.transformSync(`(${readFileSync(path, "utf8")})`);
  return { path, imports: new Function(`return ${code}`)().imports ?? {} };
}

/**
 * The configuration's imports and ours, since Deno reads only one import map.
 * @param {{path?: string, imports: Record<string, string>}} deno
 * @param {Record<string, string>} redirects
 * @returns {object}
 */
function importMap({ path, imports }, redirects) {
  const theirs = Object.entries(imports).flatMap(([name, target]) => {
    const isPackage = /^(npm|jsr):/.test(target) && !name.endsWith("/");
    if (!isPackage) return [[name, new URL(target, pathToFileURL(path ?? "")).href]];
    // In a configuration, a package's entry also stands for the files in it.
    return [[name, target], [`${name}/`, `${target.replace(/:\/?/, ":/")}/`]];
  });
  const ours = Object.entries(redirects).map(([name, file]) => [name, pathToFileURL(file).href]);
  return { imports: Object.fromEntries([...theirs, ...ours]) };
}

/**
 * @param {string} file
 * @param {Findings} findings
 * @param {ReturnType<typeof denoConfiguration>} deno
 * @param {VitestProject | undefined} vitest
 * @returns {Program | undefined} Nothing, if it runs only from a bundle.
 */
export function programOf(file, findings, deno, vitest) {
  const { harnesses, usesDenoBench } = findings;
  if (findings.needsBundler) return;
  if (vitest) return { file, start: "vitest", runtimes: ["node"], harnesses: [], redirects: {}, vitest };
  if (harnesses.some(({ name }) => name === "vitest")) return;

  const isFromDeno = (/** @type {Harness} */ { specifier }) => specifier.startsWith("npm:") || specifier in deno.imports;
  const [standIns, adopted] = [true, false].map((isMitata) => harnesses.filter(({ name }) => (name === "mitata") === isMitata));
  const redirectsOf = (/** @type {Harness[]} */ some) => Object.fromEntries(some.map(({ specifier, path }) => [specifier, path]));
  const missing = adopted.filter((harness) => !harness.isInstalled);
  const isForDeno = usesDenoBench || harnesses.some(({ specifier }) => specifier.startsWith("npm:"));
  return {
    file,
    start: usesDenoBench ? "import" : "main",
    runtimes: [...(isForDeno ? [] : ["node", "bun"]), ...(missing.every(isFromDeno) ? ["deno"] : [])],
    harnesses: adopted.map((harness) => ({ ...harness, isFromDeno: isFromDeno(harness) })),
    redirects: redirectsOf([...standIns, ...missing]),
    denoConfiguration: deno.path,
    denoImportMap: standIns.length > 0 ? importMap(deno, redirectsOf(standIns)) : undefined,
  };
}
