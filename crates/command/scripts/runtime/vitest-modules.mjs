// vitest runs each module as a function, and reads every import through a getter or a proxy. Those would be timed,
// and the code ships with neither. So the functions get modules whose properties cost what a variable does.

import { types } from "node:util";
import vm from "node:vm";
import { Syntax } from "../bundler/syntax.mjs";
import { targetOf } from "./inspector.mjs";

/** @typedef {Record<string, any>} Module */

/** How vitest begins a module's function. */
const HEAD = /^'use strict';async \((.*?)\)=>\{\{/;
/** `import.meta.env.NAME`, as vitest 3 writes it and as later ones do. */
const VARIABLE = /(?:__vite_ssr_import_meta__\.env|Object\.assign\((?:\/\*[\w ]*\*\/ )?globalThis\.__vitest_worker__\?\.metaEnv \?\? __vite_ssr_import_meta__\.env\))\??\.(\w+)/g;

/** A default export with more keys than this is data, and its other keys are left to the proxy. */
const MOST_NAMES = 500;

/** @type {WeakMap<Module, Module>} */
const standIns = new WeakMap();
/** Modules read variables from `current`, which is vitest's own proxy or a copy of those that they name.
 * @type {{live?: Module, current?: Module, names: Set<string>}} */
const environment = { live: undefined, current: undefined, names: new Set() };

/** From www/fork/modules.js.
 * @type {() => {keepQuick(module: Module): Module, getterOf(from: Module, name: string): () => unknown}} */
const fork = () => /** @type {any} */ (globalThis).__tickbenchExports;

/**
 * vitest puts a proxy around a mock, and around a package or a built-in that has a default export.
 * @param {Module} module
 * @returns {Module} An object with the same properties. One that is missing is still left to the proxy.
 */
function withoutProxy(module) {
  if (!types.isProxy(module)) return module;
  const known = standIns.get(module);
  if (known) return known;
  const [target, standIn] = [targetOf(module), Object.create(module)];
  const ofDefault = "default" in module ? module.default : undefined;
  // What CommonJS exports can be imported by name, whether or not Node has found that name.
  const ofCommonJs = Object(ofDefault) === ofDefault ? Object.keys(ofDefault).slice(0, MOST_NAMES).filter((name) => name in module) : [];
  for (const name of new Set([...Object.keys(target), ...ofCommonJs])) {
    // A package's own getters are not tried out, since they may load more of it.
    const isInTarget = types.isModuleNamespaceObject(target) ? target[name] !== undefined : name in target;
    const get = fork().getterOf(isInTarget || !ofCommonJs.includes(name) ? target : ofDefault, name);
    const set = (/** @type {unknown} */ value) => Reflect.set(module, name, value);
    Object.defineProperty(standIn, name, { get, set, enumerable: Object.hasOwn(target, name), configurable: true });
  }
  if (ofDefault !== target.default) Object.defineProperty(standIn, "default", { value: ofDefault, enumerable: true, configurable: true });
  standIns.set(module, standIn);
  return fork().keepQuick(standIn);
}

/**
 * The variables of a module that cannot change once it has run, since none of its functions assigns to them.
 * @param {string} code
 * @returns {Set<string>}
 */
function constantsIn(code) {
  try {
    const [, ofModule, ...inner] = new Syntax(code, "script").scopes;
    const variables = [ofModule, inner[0]].flatMap((scope) => scope.variables);
    const isLateWrite = (/** @type {any} */ use) => use.isWrite() && use.from.variableScope !== ofModule;
    return new Set(variables.filter(({ references }) => !references.some(isLateWrite)).map(({ name }) => name));
  } catch {
    // The engine knows syntax that the parser does not. Its getters stay, which is always right.
    return new Set();
  }
}

/**
 * Makes plain properties of the exports that cannot change. A re-export keeps a getter, since its source may get a spy.
 * @param {Module} exports
 * @param {string} code
 * @returns {void}
 */
function settle(exports, code) {
  /** @type {Set<string> | undefined} */
  let constants;
  for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(exports))) {
    const variable = get && String(get).match(/\breturn ([\w$]+) ?}/)?.[1];
    if (!variable || !code.includes(String(get))) continue;
    constants ??= constantsIn(code);
    if (constants.has(variable)) Object.defineProperty(exports, name, { value: exports[name], writable: true });
  }
  fork().keepQuick(exports);
}

/**
 * @param {Record<string, any>} given What vitest calls a module's function with, by name.
 * @returns {Record<string, unknown>}
 */
function quickArguments(given) {
  const exports = given.__vite_ssr_exports__;
  /** @type {(load: Function) => (...values: unknown[]) => Promise<Module>} */
  const importing = (load) => async (...values) => withoutProxy(await load(...values));
  /** @type {(name: string, get: () => unknown) => void} */
  const define = (name, get) => void Object.defineProperty(exports, name, { get, enumerable: true, configurable: true });
  return {
    ...given,
    __vite_ssr_import__: importing(given.__vite_ssr_import__),
    __vite_ssr_dynamic_import__: importing(given.__vite_ssr_dynamic_import__),
    // vitest 5 would count each getter's calls.
    __vite_ssr_exportName__: define,
    __vite_ssr_exportAll__(/** @type {Module} */ from) {
      const before = new Set(Object.keys(exports));
      given.__vite_ssr_exportAll__(from);
      for (const name of Object.keys(exports)) if (!before.has(name)) define(name, fork().getterOf(from, name));
    },
  };
}

/** From now on, for each module that vitest runs.
 * @returns {void} */
export function makeImportsQuick() {
  const { runInThisContext } = vm;
  Object.defineProperty(globalThis, "__tickbenchEnv", { value: environment });
  vm.runInThisContext = (written, options) => {
    const names = HEAD.exec(written)?.[1].split(",");
    if (!names?.includes("__vite_ssr_exports__")) return runInThisContext(written, options);
    const code = written.replace(VARIABLE, (whole, name) => {
      environment.names.add(name);
      // The source map counts columns.
      return `__tickbenchEnv.current.${name}`.padEnd(whole.length);
    });
    const compiled = runInThisContext(code, options);
    return async (/** @type {unknown[]} */ ...values) => {
      /** @type {Record<string, any>} */
      const given = Object.fromEntries(names.map((name, index) => [name, values[index]]));
      environment.live ??= /** @type {any} */ (globalThis).__vitest_worker__.metaEnv ?? given.__vite_ssr_import_meta__.env;
      environment.current ??= environment.live;
      const quick = quickArguments(given);
      await compiled(...names.map((name) => quick[name]));
      settle(given.__vite_ssr_exports__, code);
    };
  };
}

/**
 * `import.meta.env` is a proxy too, which asks the system for each variable. Calls that are timed read a copy.
 * @param {boolean} isCopied
 * @returns {void}
 */
export function copyEnvironment(isCopied) {
  const { live, names } = environment;
  if (!live) return;
  environment.current = isCopied ? Object.setPrototypeOf(Object.fromEntries([...names].map((name) => [name, live[name]])), live) : live;
}
