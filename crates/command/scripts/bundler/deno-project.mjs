// The imports that a Deno project maps. Deno takes an import map in place of all of them, so ours must repeat them.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as esbuild from "esbuild";
import { isUsersOwn, nearest } from "./paths.mjs";

/** @typedef {Record<string, string>} Imports */
/** What the folder of a bench file sees, what all folders see, and what only some do, by their URL.
 * @typedef {{imports: Imports, ofRoot: Imports, scopes: Record<string, Imports>}} DenoImports */

const NAMES = ["deno.json", "deno.jsonc"];

/** It may have comments.
 * @type {(path: string) => any} */
const read = (path) => new Function(`return ${esbuild.transformSync(`(${readFileSync(path, "utf8").trim() || "{}"}\n)`).code}`)();

/** @type {(dir: string) => string} */
const urlOf = (dir) => pathToFileURL(dir + sep).href;

/**
 * @param {Imports} imports
 * @param {string} path The file that they are in.
 * @returns {Imports}
 */
function withFullTargets(imports, path) {
  const entries = Object.entries(imports).flatMap(([name, target]) => {
    const isPackage = /^(npm|jsr):/.test(target) && !name.endsWith("/");
    const url = (/** @type {string} */ text) => new URL(text, pathToFileURL(path)).href;
    if (!isPackage) return [[/^\.{0,2}\/./.test(name) ? url(name) : name, url(target)]];
    // In a configuration, a package's entry also stands for the files in it.
    return [[name, target], [`${name}/`, `${target.replace(/:\/?/, ":/")}/`]];
  });
  return Object.fromEntries(entries);
}

/** @type {(configuration: string) => {imports: Imports, scopes: Record<string, Imports>}} */
function mapOf(configuration) {
  const { importMap, imports, scopes } = read(configuration);
  const path = importMap && !imports && !scopes ? resolve(dirname(configuration), importMap) : configuration;
  const map = existsSync(path) ? read(path) : {};
  const scoped = Object.entries(map.scopes ?? {}).map(([scope, own]) => [new URL(scope, pathToFileURL(path)).href, withFullTargets(own, path)]);
  return { imports: withFullTargets(map.imports ?? {}, path), scopes: Object.fromEntries(scoped) };
}

/**
 * The folders that a pattern such as `packages/*` stands for.
 * @param {string} dir
 * @param {string[]} steps
 * @returns {string[]}
 */
function matching(dir, [step, ...rest]) {
  if (step === undefined) return [dir];
  if (!step.includes("*")) return matching(join(dir, step), rest);
  const pattern = new RegExp(`^${step.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`);
  const entries = existsSync(dir) ? readdirSync(dir, { withFileTypes: true }) : [];
  const folders = entries.filter((entry) => entry.isDirectory() && pattern.test(entry.name) && entry.name !== "node_modules");
  const below = folders.flatMap(({ name }) => matching(join(dir, name), step === "**" ? [step, ...rest] : rest));
  return step === "**" ? [...matching(dir, rest), ...below] : below;
}

/** @type {(configuration: string) => string[]} */
function membersOf(configuration) {
  const { workspace = [] } = read(configuration);
  const dirs = (workspace.members ?? [workspace].flat()).flatMap((/** @type {unknown} */ pattern) => matching(dirname(configuration), String(pattern).split("/")));
  return dirs.flatMap((/** @type {string} */ dir) => NAMES.map((name) => resolve(dir, name)).filter(existsSync));
}

/** Members import each other by name.
 * @type {(member: string) => Imports} */
function exportsOf(member) {
  const { name, exports } = read(member);
  const files = name ? Object.entries(typeof exports === "string" ? { ".": exports } : (exports ?? {})) : [];
  return withFullTargets(Object.fromEntries(files.map(([path, file]) => [name + path.slice(1), file])), member);
}

/**
 * @param {string} dir
 * @returns {DenoImports}
 */
export function denoImports(dir) {
  const own = nearest(dir, NAMES);
  if (!own) return { imports: {}, ofRoot: {}, scopes: {} };
  const outer = nearest(dirname(dirname(own)), NAMES);
  const root = outer && membersOf(outer).includes(own) ? outer : own;
  const { imports: ofRoot, scopes } = mapOf(root);
  for (const member of membersOf(root)) {
    scopes[urlOf(dirname(member))] = mapOf(member).imports;
    Object.assign(ofRoot, exportsOf(member));
  }
  return { imports: { ...ofRoot, ...mapOf(own).imports }, ofRoot, scopes };
}

/**
 * @param {DenoImports} deno
 * @param {Record<string, string>} redirects Imports that lead to a file of ours.
 * @returns {object}
 */
export function importMap({ ofRoot, scopes }, redirects) {
  const ours = Object.fromEntries(Object.entries(redirects).map(([name, file]) => [name, pathToFileURL(file).href]));
  const scoped = Object.entries(scopes).map(([scope, theirs]) => [scope, { ...theirs, ...ours }]);
  return { imports: { ...ofRoot, ...ours }, scopes: Object.fromEntries(scoped) };
}

/**
 * A bundle runs away from its project, so the map is applied beforehand. Packages and URLs are left to Deno.
 * @param {DenoImports} deno
 * @returns {esbuild.Plugin}
 */
export const mappedImports = ({ ofRoot, scopes }) => ({
  name: "deno-imports",
  setup(build) {
    /** @type {(names: object, wanted: string) => string[]} */
    const longestFirst = (names, wanted) =>
      Object.keys(names).filter((name) => name === wanted || (name.endsWith("/") && wanted.startsWith(name))).sort().reverse();
    build.onResolve({ filter: /^[^./]/ }, ({ path, resolveDir, pluginData }) => {
      if (pluginData || !isUsersOwn(resolveDir + sep)) return;
      const imports = Object.assign({}, ofRoot, ...longestFirst(scopes, urlOf(resolveDir)).reverse().map((scope) => scopes[scope]));
      const [name] = longestFirst(imports, path);
      const target = name && imports[name] + path.slice(name.length);
      if (target?.startsWith("file:")) return { path: fileURLToPath(target) };
      if (target && build.initialOptions.platform === "node") return { path: target, external: true };
    });
  },
});
