// Where our scripts are, and how files are found and named.

import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

export const HARNESSES_DIR = join(dirname(fileURLToPath(import.meta.url)), "harnesses");
/** Beside it are the packages that the command has installed for our scripts. */
export const SCRIPTS_DIR = join(HARNESSES_DIR, "../..");

/** @type {(path: string, dir: string) => string} */
export const shown = (path, dir) => relative(dir, path).replaceAll(sep, "/");

/** @type {(path: string) => boolean} */
export const isUsersOwn = (path) => !path.startsWith(SCRIPTS_DIR + sep) && !path.includes(`${sep}node_modules${sep}`);

/**
 * The first file of one of these names, in a folder or in those above it.
 * @param {string} dir
 * @param {string[]} names
 * @returns {string | undefined}
 */
export function nearest(dir, names) {
  const found = names.map((name) => join(dir, name)).find(existsSync);
  return found ?? (dir === dirname(dir) ? undefined : nearest(dirname(dir), names));
}
