// The files that a bundle's code loads while it runs, such as a package's `.wasm`. They travel in the bundle, and a
// fork hands them out: see www/fork/files.js.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { HOME, isDeep, isUsersOwn, nearest, placeOf, publicName } from "./paths.mjs";

const MOST_BYTES = 64 << 20;
/** Emscripten keeps a package's own files in one that ends in `.data`. */
const NAMED_FILE = /["'`]([\w@./ +-]{1,200}\.(?:wasm|data))["'`]/g;

/**
 * Compilers write the paths of their sources into a module. Its data must stay where it is, so slashes fill the gap.
 * @param {Buffer} module
 * @returns {Buffer}
 */
function withoutHome(module) {
  // Under /root, only folders such as .cargo are surely paths.
  const [home, sought] = [Buffer.from(HOME), `${HOME}${sep}${isDeep(HOME) ? "" : "."}`];
  for (let at = module.indexOf(sought); at >= 0 && home.length > 1; at = module.indexOf(sought, at + 1)) {
    module.write("~".padEnd(home.length, "/"), at);
  }
  return module;
}

/** @type {(path: string | undefined) => path is string} */
const isFile = (path) => Boolean(path && existsSync(path) && statSync(path).isFile());

/**
 * A package's script may be written for another folder than its own, so it may mean any one file of that name.
 * @param {string} script
 * @param {string} name
 * @returns {string | undefined}
 */
function fileMeantBy(script, name) {
  const beside = resolve(dirname(script), name);
  if (isUsersOwn(script)) return name.endsWith(".wasm") ? [beside, nearest(dirname(script), [join("node_modules", name)])].find(isFile) : undefined;
  const [root] = script.match(/^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/) ?? [];
  if (!root) return;
  if (isFile(beside) && beside.startsWith(root + sep)) return beside;
  const alike = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((path) => basename(path) === basename(name));
  return alike.length === 1 ? [join(root, alike[0])].find(isFile) : undefined;
}

export class FetchedFiles {
  /** Each one's path, by the name that a fork knows it under.
   * @type {Map<string, string>} */
  paths = new Map();

  /**
   * @param {BundleRequest} request
   * @param {"browser" | "node"} platform
   */
  constructor(request, platform) {
    this.request = request;
    this.platform = platform;
  }

  /**
   * @param {string} path
   * @returns {string} Code for its name, for a file that is imported.
   */
  nameOfImported(path) {
    const name = publicName(path, this.request.dir);
    this.paths.set(name, path);
    return JSON.stringify(name);
  }

  /**
   * Keeps the files that a string in the finished bundle or in the snippet names.
   * @param {string} code
   * @param {import("./carried.mjs").Sources} sources
   * @returns {void}
   */
  findIn(code, sources) {
    const { dir, namedFiles = [] } = this.request;
    const found = namedFiles.map((name) => fileMeantBy(join(dir, "setup"), name));
    for (const { path, bytes } of sources.values()) {
      if (bytes === 0 || !/\.[cm]?[jt]sx?$/i.test(path)) continue;
      // What is imported has its own place in the bundle.
      const text = readFileSync(path, "utf8").replace(/\b(from|import)\s*["'][^"']*["']/g, "");
      const names = new Set([...text.matchAll(NAMED_FILE)].map(([, name]) => name));
      found.push(...[...names].filter((name) => code.includes(name)).map((name) => fileMeantBy(path, name)));
    }
    for (const path of found.filter(isFile)) this.paths.set(placeOf(this.platform)(path, dir), path);
    for (const [name, path] of this.paths) if (!found.includes(path) && !code.includes(name)) this.paths.delete(name);
  }

  /** @returns {string} The bundle's line that holds them. */
  line() {
    const bytes = [...this.paths.values()].reduce((sum, path) => sum + statSync(path).size, 0);
    if (bytes > MOST_BYTES) throw new Error(`a bundle carries at most ${MOST_BYTES >> 20} MiB of files, and this names ${[...this.paths.keys()].join(", ")}`);
    const contents = [...this.paths].map(([name, path]) => [name, withoutHome(readFileSync(path)).toString("base64")]);
    return contents.length > 0 ? `//# tickbench-files=${JSON.stringify(Object.fromEntries(contents))}\n` : "";
  }
}
