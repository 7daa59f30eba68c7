// A module that declares no benchmark, as a snippet with a case for each function that it exports.
// Only running it shows which exports those are, as in `export const quick = memoize(slow)`.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { keyOf, Syntax } from "./syntax.mjs";
import { findVitest } from "./vitest-project.mjs";

/** @typedef {import("./list-exports.mjs").Rival} Rival */

/** As long as a setup may take. */
const LOAD_LIMIT_MS = 45_000;
const FUNCTION = /^(Arrow)?Function/;
const OTHER_VALUE = /^(Array|Binary|Class|Literal|New|Object|TemplateLiteral|Unary)/;
const LISTER = fileURLToPath(new URL("list-exports.mjs", import.meta.url));

/** @type {(file: string) => string} */
export const entryOfExports = (file) => `import * as all from ${JSON.stringify(file)}; export default all;`;

/**
 * @param {string} file
 * @param {{Ok: string} | {Err: string}} bundled What `entryOfExports` became.
 * @param {Findings} findings
 * @returns {{Ok: object | null} | {Err: string}} Null, if it is to be run as a bench file.
 */
export function snippetOfExports(file, bundled, findings) {
  const usesVitestGlobals = findVitest(file) && /^\s*(bench|describe|test)[.(]/m.test(readFileSync(file, "utf8"));
  if (findings.harnesses.length > 0 || findings.usesDenoBench || usesVitestGlobals || "Err" in bundled) return { Ok: null };
  const loaded = listed(bundled.Ok, file);
  const rivals = typeof loaded === "string" ? (declared(bundled.Ok) ?? loaded) : loaded;
  if (typeof rivals === "string") return { Err: rivals };
  if (rivals.length === 0) return { Ok: null };

  const from = JSON.stringify(`./${basename(file)}`);
  const refusal = refusalOf(rivals);
  if (refusal) return { Err: refusal };
  const imports = new Set(rivals.map(({ specifier }) => specifier));
  const cases = rivals.map(({ name, callee }) => ({ name, code: `return ${callee}();` }));
  return { Ok: { setup: `import { ${[...imports].join(", ")} } from ${from};`, case: cases } };
}

/** @type {(rivals: Rival[]) => string | undefined} */
function refusalOf(rivals) {
  const named = (/** @type {Rival[]} */ some) => some.map(({ name }) => `"${name}"`).join(", ");
  const [needy, generators] = [rivals.filter((rival) => rival.needsArguments), rivals.filter((rival) => rival.isGenerator)];
  if (needy.length > 0) {
    return `${named(needy)} ${needy.length > 1 ? "need" : "needs"} arguments, but each exported function is called with none. \
Give the parameters defaults, export only functions that take none, or write the calls yourself with tickbench eval --setup`;
  }
  if (generators.length > 0) return `calling a generator does none of its work. In place of ${named(generators)}, export a function that runs it`;
}

/**
 * Loads a bundle in a process of its own, since it may print, exit or never end.
 * @param {string} bundle
 * @param {string} file
 * @returns {Rival[] | string} Or why it did not load.
 */
function listed(bundle, file) {
  const dir = mkdtempSync(join(tmpdir(), "tickbench-"));
  try {
    const [bundlePath, replyPath] = [join(dir, "bundle.mjs"), join(dir, "reply.json")];
    writeFileSync(bundlePath, bundle);
    const { error } = spawnSync(process.execPath, [LISTER, bundlePath, dirname(file), replyPath], { stdio: "ignore", timeout: LOAD_LIMIT_MS, killSignal: "SIGKILL" });
    if (existsSync(replyPath)) return JSON.parse(readFileSync(replyPath, "utf8"));
    return error ? `it had not loaded after ${LOAD_LIMIT_MS / 1000} s` : "it ended the program while it was loaded";
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/**
 * For a module that Node cannot load, such as one that is meant for browsers: the functions that its text shows.
 * @param {string} bundle
 * @returns {Rival[] | undefined} Nothing, if that leaves an export in doubt.
 */
function declared(bundle) {
  const syntax = new Syntax(bundle, "module");
  // esbuild writes `__export(module, { name: () => variable })`, and the module that the entry imports comes last.
  const tables = syntax.find((node) => node.type === "ExpressionStatement" && node.expression.callee?.name === "__export");
  /** @type {{name: string | undefined, value: import("./syntax.mjs").Node}[]} */
  const exports = (tables.at(-1)?.expression.arguments[1].properties ?? []).map((/** @type {any} */ getter) => {
    const declaration = syntax.variables.get(getter.value.body)?.defs[0]?.node;
    return { name: keyOf(getter), value: declaration?.init ?? declaration };
  });
  const functions = exports.filter(({ value }) => !OTHER_VALUE.test(value?.type));
  if (functions.length === 0 || functions.some(({ name, value }) => name === "default" || !FUNCTION.test(value?.type))) return;
  return functions.sort((a, b) => a.value.start - b.value.start).map(({ name = "", value }) => ({
    name,
    specifier: name,
    callee: name,
    needsArguments: value.params.length > 0 && !["AssignmentPattern", "RestElement"].includes(value.params[0].type),
    isGenerator: value.generator,
  }));
}
