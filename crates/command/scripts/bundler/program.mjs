// Which runtimes can load a bench file themselves, and what they must be told for that.

import { importMap } from "./deno-project.mjs";

/**
 * @param {string} file
 * @param {Findings} findings
 * @param {import("./deno-project.mjs").DenoImports} deno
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
    denoImportMap: standIns.length > 0 ? importMap(deno, redirectsOf(standIns)) : undefined,
  };
}
