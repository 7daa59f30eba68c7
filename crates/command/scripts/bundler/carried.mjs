// What a bundle says of the files in it: no more of their paths than it must, and a list of them in its last line.

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { publicName, SCRIPTS_DIR } from "./paths.mjs";
import { jsonOnOneLine } from "./values.mjs";

/** The files that esbuild has read, by its name for each.
 * @typedef {Map<string, {path: string, name: string, bytes: number}>} Sources */

/**
 * @param {import("esbuild").Metafile} metafile
 * @param {string} dir
 * @returns {Sources}
 */
export function sourcesOf(metafile, dir) {
  const output = Object.values(metafile.outputs).find(({ entryPoint }) => entryPoint);
  /** @type {Sources} */
  const sources = new Map();
  for (const key of Object.keys(metafile.inputs)) {
    // An import may end in a query or in attributes.
    const path = [key, key.replace(/(\?| with \{).*/, "")].map((name) => resolve(dir, name)).find(existsSync);
    if (path) sources.set(key, { path, name: publicName(path, dir), bytes: output?.inputs[key]?.bytesInOutput ?? 0 });
  }
  return sources;
}

/**
 * esbuild names a file by its path in the comment above it, in the key of its wrapper, and in JSX for development.
 * @param {string} code
 * @param {Sources} sources
 * @returns {string}
 */
export function withPublicNames(code, sources) {
  /** @type {(literal: string) => string} */
  const renamed = (literal) => {
    // It has escapes that JSON has not.
    const source = sources.get(new Function(`return ${literal}`)());
    return source ? JSON.stringify(source.name) : literal;
  };
  return code
    .replace(/(?<=^\/\/ ).*/gm, (key) => sources.get(key)?.name ?? key)
    .replace(/(?<=\b__(?:esm|commonJS)\(\{\n +(?:async )?|\bfileName: )"(?:[^"\\\n]|\\.)*"/g, renamed);
}

/**
 * This is `Carried` in crates/core/model/src/wasi.rs. A package is one entry, and our own scripts are none.
 * @param {Sources} sources
 * @param {import("./data.mjs").Data} data
 * @param {string[]} fetched The paths of the files that its code loads.
 * @returns {string}
 */
export function carriesLine(sources, data, fetched) {
  /** @type {Map<string, {bytes: number, keys?: string[]}>} */
  const parts = new Map();
  for (const { path, name, bytes } of sources.values()) {
    if (bytes === 0 || path.startsWith(SCRIPTS_DIR)) continue;
    const listed = name.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? name;
    parts.set(listed, data.jsonParts.get(path) ?? { bytes: bytes + (parts.get(listed)?.bytes ?? 0) });
  }
  for (const path of fetched) parts.set(publicName(path, data.request.dir), { bytes: statSync(path).size });
  const files = [...parts.keys()].sort().map((path) => ({ path, ...parts.get(path), has_content: true }));
  const { aliases = {}, compiledIn } = data.request;
  const ofCrate = [...sources.values()].some(({ path }) => Object.values(aliases).includes(path)) ? compiledIn : undefined;
  const carried = { ...ofCrate, variables: [...data.variables].sort(), folders: [], files: [...files, ...(ofCrate?.files ?? [])] };
  return `//# tickbench-carries=${jsonOnOneLine(carried)}`;
}
