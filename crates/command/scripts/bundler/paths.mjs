// Where our scripts are, and how files are found and named.

import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { builtIn } from "./built-in.mjs";

const { existsSync, realpathSync } = builtIn("node:fs");

export const HARNESSES_DIR = join(dirname(fileURLToPath(import.meta.url)), "harnesses");
/** Beside it are the packages that the command has installed for our scripts. */
export const SCRIPTS_DIR = join(HARNESSES_DIR, "../..");

/** @type {(path: string, dir: string) => string} */
export const shown = (path, dir) => relative(dir, path).replaceAll(sep, "/");

export const HOME = existsSync(homedir()) ? realpathSync(homedir()) : homedir();

/** @type {(path: string, dir: string) => boolean} */
const isIn = (path, dir) => !isAbsolute(relative(dir, path)) && relative(dir, path).split(sep)[0] !== "..";

/** A folder such as /app or /root names nobody, and may well be a word in somebody's data.
 * @type {(dir: string) => boolean} */
export const isDeep = (dir) => dirname(dir) !== dirname(dirname(dir));

/** The way from a folder to a file. One that would spell out the home folder begins with `~`.
 * @type {(path: string, dir: string) => string} */
export const wayTo = (path, dir) => (isIn(path, HOME) && !isIn(dir, HOME) ? `~/${shown(path, HOME)}` : shown(path, dir));

/** The reverse.
 * @type {(way: string, dir: string) => string} */
export const endOf = (way, dir) => (/^~(\/|$)/.test(way) ? join(HOME, way.slice(1)) : resolve(dir, way));

/**
 * What a file is called in a bundle, which travels in links. Where packages are installed is nobody's business.
 * @param {string} path
 * @param {string} dir
 * @returns {string}
 */
export function publicName(path, dir) {
  if (isIn(path, SCRIPTS_DIR)) return `tickbench/${shown(path, SCRIPTS_DIR)}`;
  const way = wayTo(path, dir);
  return way.slice(Math.max(0, way.lastIndexOf("node_modules/")));
}

/** How a bundle says where a file is. In a runtime, code may go there.
 * @type {(platform?: string) => (path: string, dir: string) => string} */
export const placeOf = (platform) => (platform === "node" ? wayTo : publicName);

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
