// A program that loads a bundle, and writes down the functions that its module exports.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { endOf } from "./paths.mjs";

/**
 * @typedef {object} Rival
 * @property {string} name
 * @property {string} specifier What stands for it between the braces of an import.
 * @property {string} callee
 * @property {boolean} needsArguments
 * @property {boolean} isGenerator
 */

const [bundlePath, suiteDir, replyPath] = process.argv.splice(2);
const exit = process.exit.bind(process);

/** @type {(name: string) => boolean} */
function canNameVariable(name) {
  try {
    return /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name) && Boolean(new Function(`"use strict"; async () => { let ${name}; }`));
  } catch {
    return false;
  }
}

/** Classes are left out. They come in the order of the source, so that its first function is the baseline.
 * @type {(object: object) => [string, Function][]} */
function functionsIn(object) {
  const source = readFileSync(bundlePath, "utf8");
  const position = (/** @type {Function} */ value) => source.indexOf(String(value)) >>> 0;
  const functions = Object.entries(object).filter(([, value]) => typeof value === "function" && !/^class\b/.test(String(value)));
  return functions.sort(([, a], [, b]) => position(a) - position(b));
}

/** @type {(name: string, value: Function, specifier: string, callee: string) => Rival} */
const rival = (name, value, specifier, callee) => ({
  name,
  specifier,
  callee,
  needsArguments: value.length > 0,
  isGenerator: Object.prototype.toString.call(value).includes("Generator"),
});

/** @type {(module: Record<string, any>) => Rival[]} */
function rivalsIn(module) {
  const isAlsoNamed = Object.entries(module).some(([name, value]) => name !== "default" && value === module.default);
  const named = functionsIn(module).filter(([name]) => name !== "default" || !isAlsoNamed);
  if (named.length === 0) {
    return functionsIn(module.default ?? {}).map(([name, value]) => rival(name, value, "default as all", `all[${JSON.stringify(name)}]`));
  }
  return named.map(([name, value], index) => {
    const local = `exported${index + 1}`;
    return canNameVariable(name) ? rival(name, value, name, name) : rival(name, value, `${JSON.stringify(name)} as ${local}`, local);
  });
}

// What a bundle expects of a fork.
Object.assign(globalThis, {
  require: createRequire(join(suiteDir, "suite.js")),
  __tickbenchExports: {
    keepQuick: (/** @type {object} */ module) => module,
    getterOf: (/** @type {any} */ from, /** @type {string} */ name) => () => from[name],
  },
  __tickbenchMetaOf(/** @type {string} */ path) {
    const filename = endOf(path, suiteDir);
    return { url: pathToFileURL(filename).href, filename, dirname: dirname(filename), require: createRequire(filename), env: process.env };
  },
});
const reply = await import(pathToFileURL(bundlePath).href).then(
  (bundle) => rivalsIn(bundle.default),
  (error) => `loading it in Node failed: ${error}`,
);
writeFileSync(replyPath, JSON.stringify(reply));
exit(0);
