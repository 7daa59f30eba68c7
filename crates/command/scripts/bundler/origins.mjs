// The table with which an error in a bundle is traced to the user's own file and line.

import { existsSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, resolve } from "node:path";
import { publicName, SCRIPTS_DIR } from "./paths.mjs";

/**
 * What www/fork/modules.js reads: for each range of lines, its first, and the file and line of that.
 * Stored bundles have these under the key `stretches`.
 * @param {string} code
 * @param {string} mapJson
 * @param {string} dir
 * @returns {string}
 */
export function origins(code, mapJson, dir) {
  const map = new SourceMap(JSON.parse(mapJson));
  /** @type {Map<string, number>} */
  const files = new Map();
  /** @type {[number, number, number][]} */
  const ranges = [];
  code.split("\n").forEach((text, index) => {
    const entry = map.findEntry(index, text.length - text.trimStart().length);
    if (!("originalSource" in entry) || entry.generatedLine !== index) return;
    const path = resolve(dir, decodeURIComponent(entry.originalSource));
    const isTheirs = !path.startsWith(dirname(SCRIPTS_DIR)) && existsSync(path);
    if (isTheirs && !files.has(path)) files.set(path, files.size);
    const [line, file, origin] = [index + 1, files.get(path) ?? -1, entry.originalLine + 1];
    const last = ranges.at(-1);
    if (last?.[1] !== file || (isTheirs && last[2] + line - last[0] !== origin)) ranges.push([line, file, origin]);
  });
  return `//# origins=${JSON.stringify({ files: [...files.keys()].map((path) => publicName(path, dir)), stretches: ranges })}\n`;
}
