// JSON files, variables and `define`s may hold secrets. So esbuild sees only a name for each, and the bundle
// then gets the parts that its code reads.

import { readFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import process from "node:process";
import { HOME, isDeep, isUsersOwn, wayTo } from "./paths.mjs";
import { ALL, merged, narrowed, Reads, under } from "./reads.mjs";
import { keyOf, Syntax } from "./syntax.mjs";
import { listed, literal } from "./values.mjs";

/** @typedef {import("./reads.mjs").Read} Read */
/** @typedef {import("./carried.mjs").Sources} Sources */
/** @typedef {import("./syntax.mjs").Node} Node */

/** What stands for `import.meta.env`. */
export const ENVIRONMENT = "__tickbench_env";
const JSON_FILE = "__tickbench_json_";
const DEFINE = "__tickbench_define_";

/**
 * Goes into a bundle that takes its environment as a whole, but could not be given all of it.
 * @param {object} variables
 * @param {string[]} unset
 * @returns {object}
 */
function refusingTheRest(variables, unset) {
  const refuse = (/** @type {string} */ what) => {
    throw new Error(`${what} is not in this bundle, which carries only the variables that its code names. Name each one, or run the file itself, with --on node`);
  };
  return new Proxy(variables, {
    get: (target, name) => (typeof name === "symbol" || name in target || unset.includes(name) ? Reflect.get(target, name) : refuse(`import.meta.env.${name}`)),
    ownKeys: () => refuse("the whole of import.meta.env"),
  });
}

/**
 * What a snippet reads of its bundle, which exports a table of all that it imports.
 * @param {string} snippet
 * @returns {Read}
 */
function readBySnippet(snippet) {
  try {
    const syntax = new Syntax(snippet, "script");
    const reads = new Reads(syntax);
    const imports = syntax.find((node) => node.callee?.name === "__tickbenchImport");
    return merged([under("default", merged(imports.map((call) => under(call.arguments[0].value, reads.of(call))))), under("lazy", ALL)]);
  } catch {
    // A case with a syntax error fails alone, and later.
    return ALL;
  }
}

/** @type {(text: string) => unknown} */
function parsedOrUndefined(text) {
  try {
    return JSON.parse(text.replace(/^\ufeff/, ""));
  } catch {
    return undefined;
  }
}

/** @returns {string | undefined} */
function userName() {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user that has no name.
    return process.env.USER;
  }
}

/** The data of one bundle. */
export class Data {
  /** @type {{path: string, value: unknown}[]} */
  jsonFiles = [];
  /** What the bundle has got of each, by its path. It has `keys` unless it is whole.
   * @type {Map<string, {bytes: number, keys?: string[]}>} */
  jsonParts = new Map();
  /** The variables and `define`s that it has got.
   * @type {Map<string, string>} */
  variables = new Map();

  /**
   * @param {BundleRequest} request
   * @param {"browser" | "node"} platform
   * @param {VitestSettings} [vitest]
   */
  constructor(request, platform, vitest) {
    this.request = request;
    this.platform = platform;
    this.vitest = vitest;
    const root = vitest?.root ?? request.dir;
    const homes = [HOME, homedir()].filter((path) => path.length > 1).map((path) => ({ path, way: "~" }));
    const project = isDeep(root) ? [{ path: root, way: wayTo(root, request.dir) || "." }] : [];
    /** Those that no value may name. */
    this.folders = [...homes, ...project].sort((a, b) => b.path.length - a.path.length);
    // esbuild puts a plain value only where it is used, and drops the branches that it rules out.
    this.defines = Object.entries(vitest?.defines ?? {}).map(([name, code], index) => {
      const value = parsedOrUndefined(code);
      const isPlain = value === undefined || (Object(value) !== value && listed(value, this.folders) === String(value));
      return { name, value, code: isPlain ? code : `${DEFINE}${index}`, isPlain };
    });
  }

  /** @returns {Record<string, string>} */
  define() {
    // For a browser, esbuild would put in a value of its own.
    /** @type {Record<string, string>} */
    const mode = this.vitest && this.platform === "browser" ? { "process.env.NODE_ENV": JSON.stringify(this.vitest.ownVariables.NODE_ENV) } : {};
    return { ...mode, ...Object.fromEntries(this.defines.map(({ name, code }) => [name, code])) };
  }

  /** @returns {import("esbuild").Plugin} */
  plugin() {
    /** @type {(file: import("esbuild").OnLoadArgs) => import("esbuild").OnLoadResult | undefined} */
    const load = ({ path, with: { type = "json" } }) => {
      const value = isUsersOwn(path) && type === "json" ? parsedOrUndefined(readFileSync(path, "utf8")) : undefined;
      if (value === undefined) return;
      return { contents: `module.exports = ${JSON_FILE}${this.jsonFiles.push({ path, value }) - 1};`, loader: "js" };
    };
    return { name: "json", setup: (build) => build.onLoad({ filter: /\.[jJ][sS][oO][nN]$/, namespace: "file" }, load) };
  }

  /**
   * Puts in what esbuild's output reads. Every line stays where it is.
   * @param {string} code
   * @param {Sources} sources
   * @returns {string}
   */
  fillIn(code, sources) {
    if (!this.vitest && this.jsonFiles.length === 0) return code;
    const syntax = new Syntax(code, "module");
    const reads = new Reads(syntax, this.request.snippet === undefined ? ALL : readBySnippet(this.request.snippet));
    const identifiers = syntax.find((node) => node.type === "Identifier" && node.name.startsWith("__tickbench_"));
    /** @type {(name: string) => Read} */
    const readOf = (name) => merged(identifiers.filter((node) => node.name === name).map((node) => reads.of(node)));

    const filled = code.replace(new RegExp(`${JSON_FILE}(\\d+)`, "g"), (name, index) => {
      const { path, value } = this.jsonFiles[index];
      const part = narrowed(value, readOf(name));
      const kept = literal(part, this.folders.filter((folder) => isDeep(folder.path)));
      const isSomeKeys = part !== value && part?.constructor === Object;
      this.jsonParts.set(path, { bytes: Buffer.byteLength(kept), keys: isSomeKeys ? Object.keys(part) : undefined });
      return kept;
    });
    if (!this.vitest) return filled;

    const named = namesInOwnCode(syntax, sources);
    const ofProcess = syntax.find((node) => /^process\d*$/.test(node.object?.name ?? node.object?.property?.name) && keyOf(node) === "env");
    const head = [
      this.platform === "node" ? this.processEnvironment(merged(ofProcess.map((node) => reads.of(node))), named) : "",
      code.includes(ENVIRONMENT) ? `var ${ENVIRONMENT} = ${this.environment(readOf(ENVIRONMENT), named)};` : "",
      ...this.defines.filter(({ code, isPlain }) => !isPlain && identifiers.some((node) => node.name === code))
        .map(({ name, value, code }) => `var ${code} = ${this.carry(name, narrowed(value, readOf(code)))};`),
    ];
    this.notePlainDefines(syntax, sources);
    return head.join("") + filled;
  }

  /**
   * @param {Syntax} syntax
   * @param {Sources} sources
   * @returns {void}
   */
  notePlainDefines(syntax, sources) {
    const literals = syntax.find((node) => ["Literal", "TemplateElement"].includes(node.type)).map((node) => String(node.value?.cooked ?? node.value));
    for (const { name, value, isPlain } of this.defines) {
      const isNamed = isPlain && value !== undefined && [...sources.values()].some(({ path }) => readFileSync(path).includes(name));
      if (isNamed && literals.some((text) => text.includes(String(value)))) this.variables.set(name, String(value));
    }
  }

  /**
   * @param {Read} read
   * @param {Set<string>} named
   * @returns {string} Code for `import.meta.env`.
   */
  environment(read, named) {
    const { variables, ownVariables, unreadFile } = /** @type {VitestSettings} */ (this.vitest);
    const ofVite = { ...ownVariables, SSR: this.platform === "node" };
    const all = { ...ofVite, ...variables };
    const wanted = new Set(read === ALL ? [...Object.keys(ofVite), ...named] : read?.keys());
    const unset = [...wanted].filter((name) => !Object.hasOwn(all, name));
    const ofFile = unreadFile && unset.find((name) => name.startsWith("VITE_"));
    if (ofFile) throw new Error(`only vitest 3 or later can read ${ofFile} from ${unreadFile}. Install it with \`npm install --save-dev vitest\``);

    const object = `{ ...globalThis.process?.env, ${this.fields(Object.entries(all).filter(([name]) => wanted.has(name)))} }`;
    if (read !== ALL || Object.keys(all).every((name) => wanted.has(name))) return object;
    const mayBeAsked = ["then", "toJSON", ...unset.filter((name) => /^[A-Z][A-Z\d_]*$/.test(name))];
    return `(${String(refusingTheRest).replace(/\s*\n\s*/g, " ")})(${object}, ${JSON.stringify(mayBeAsked)})`;
  }

  /**
   * @param {Read} read
   * @param {Set<string>} named
   * @returns {string} Code that adds to `process.env` what vitest would. A runtime has a shell of its own.
   */
  processEnvironment(read, named) {
    const { variables, ownVariables, shell } = /** @type {VitestSettings} */ (this.vitest);
    const wanted = read === ALL ? named : read;
    const texts = Object.entries({ ...ownVariables, ...variables }).filter(([, value]) => typeof value === "string");
    const added = texts.filter(([name, value]) => wanted?.has(name) && value !== shell[name]);
    return added.length > 0 ? `Object.assign(globalThis.process.env, { ${this.fields(added)} });` : "";
  }

  /** @type {(variables: [string, unknown][]) => string} */
  fields = (variables) => variables.map(([name, value]) => `${JSON.stringify(name)}: ${this.carry(name, value)}`).join(", ");

  /**
   * @param {string} name
   * @param {unknown} value
   * @returns {string} Code for the value.
   */
  carry(name, value) {
    const isUserName = /^(USER|USERNAME|LOGNAME)$/.test(name) && value === userName();
    this.variables.set(name, isUserName ? "~" : listed(value, this.folders));
    return isUserName ? `globalThis.process?.env.${name} ?? "~"` : literal(value, this.folders);
  }
}

/**
 * The properties and strings that the user's own files spell out.
 * @param {Syntax} syntax
 * @param {Sources} sources
 * @returns {Set<string>}
 */
function namesInOwnCode(syntax, sources) {
  // esbuild heads each file with its name.
  const heads = syntax.comments.filter(({ value }) => sources.has(value.slice(1)));
  const isOwn = (/** @type {Node} */ node) => {
    const source = sources.get(heads.findLast(({ start }) => start < node.start)?.value.slice(1) ?? "");
    return source && isUsersOwn(source.path);
  };
  const nameIn = (/** @type {Node} */ node) => (typeof node.value === "string" ? node.value : keyOf(node));
  return new Set(syntax.find((node) => nameIn(node) && isOwn(node)).map(nameIn));
}
