// Runs the modules that came with a source, and finds the user's own file and line in an error.

/** Evaluates in the global scope. Under a direct `eval`, engines look every global up by name. */
// biome-ignore lint/security/noGlobalEval: running the user's code is what a fork is for
const globalEval = globalThis.eval;

let compiledGetters = 0;

/** Getters keep a module's exports live. With these, an optimising engine reduces one to the variable itself.
 * Bundles call them too, and are stored: methods may only be added. */
const EXPORTS = {
  /** V8 makes a hash table of an object with getters, and then never inlines them. It does not do that to a prototype.
   * @type {<Module extends object>(module: Module) => Module} */
  keepQuick(module) {
    // A prototype counts as one once it has been searched.
    for (const _ in Object.create(module)) break;
    return module;
  },
  /** Each is compiled by itself, so that it only ever meets one property of one object.
   * @type {(from: object, name: string) => () => unknown} */
  getterOf: (from, name) => globalEval(`(from) => () => from[${JSON.stringify(name)}] // ${compiledGetters++}`)(from),
};

class Modules {
  /**
   * @param {Code} code
   * @param {Runtime} [runtime]
   */
  constructor(code, runtime) {
    this.runtime = runtime;
    this.salt = code.salt;
    this.sources = code.modules.map(([name, text]) => ({ name, url: Modules.resolve(name), text }));
    /** @type {Map<string, Namespace>} */
    this.loaded = new Map();
    /** A case may ask in every call.
     * @type {Map<string, Promise<Namespace>>} */
    this.ofSnippet = new Map();
    Object.defineProperty(globalThis, "__tickbenchExports", { value: EXPORTS, configurable: true });
  }

  /**
   * @param {string} name
   * @param {string} [base]
   * @returns {string}
   */
  static resolve(name, base = "file:///") {
    return /^[./]/.test(name) ? new URL(name, base).href : name;
  }

  /**
   * The URL of an import, which may leave out its file's ending.
   * @param {string} name
   * @param {string} [base]
   * @returns {string}
   */
  find(name, base) {
    const spellings = ["", ".js", ".mjs", ".cjs", ".ts", ".mts"].map((ending) => Modules.resolve(name, base) + ending);
    return spellings.find((url) => this.sources.some((source) => source.url === url)) ?? spellings[0];
  }

  /**
   * @param {string} name
   * @returns {boolean}
   */
  has(name) {
    return this.sources.some((source) => source.url === Modules.resolve(name));
  }

  /**
   * @param {string} name
   * @param {string} [base]
   * @returns {Promise<Namespace>}
   */
  async load(name, base) {
    const url = this.find(name, base);
    if (!this.loaded.has(url)) {
      const index = this.sources.findIndex((source) => source.url === url);
      if (index >= 0) await this.run(index);
      else if (this.runtime) this.loaded.set(url, await this.runtime.load(name));
      else throw new Error(`"${name}" did not come with this code. Drop the library on the page, fetch its URL, or run the file with tickbench`);
    }
    return this.loaded.get(url) ?? {};
  }

  /**
   * @param {number} index
   * @returns {Promise<void>}
   */
  async run(index) {
    const { url, text } = this.sources[index];
    /** @type {Namespace} */
    const namespace = Object.create(null);
    // Before it runs, so that a cycle ends here.
    this.loaded.set(url, namespace);
    /** @type {(name: string, get: () => unknown) => void} */
    const define = (name, get) => void Object.defineProperty(namespace, name, { get, enumerable: true, configurable: true });
    /** @type {(from: Namespace) => void} */
    const passOn = (from) => {
      for (const name of Object.keys(from)) if (name !== "default" && !(name in namespace)) define(name, EXPORTS.getterOf(from, name));
    };
    /** @type {Map<string, Namespace>} */
    const imported = new Map();
    const commonJs = await globalEval(`${text} // ${this.salt}\n//# sourceURL=tickbench-module-${index}.js`)({
      __tickbenchExport: define,
      __tickbenchPassOn: passOn,
      __tickbenchImport: async (/** @type {string} */ name) => imported.set(name, await this.load(name, url)).get(name),
      __tickbenchLoaded: (/** @type {string} */ name) => imported.get(name),
      __tickbenchMeta: { url },
      require: this.runtime?.require,
    });
    if (commonJs) {
      define("default", () => commonJs.exports);
      for (const name of Object.keys(commonJs.exports ?? {})) define(name, EXPORTS.getterOf(commonJs.exports, name));
    }
    EXPORTS.keepQuick(namespace);
  }

  /**
   * What a snippet imports. Its bundle has a table of that by name, and another of what `import()` loads.
   * @param {string} name
   * @returns {Promise<Namespace>}
   */
  loadForSnippet(name) {
    const loading = this.ofSnippet.get(name) ?? this.loadFromBundle(name);
    this.ofSnippet.set(name, loading);
    return loading;
  }

  /**
   * @param {string} name
   * @returns {Promise<Namespace>}
   */
  async loadFromBundle(name) {
    const { default: bundled = {}, lazy = {} } = this.has("./bundle.js") ? await this.load("./bundle.js") : {};
    if (Object.hasOwn(lazy, name)) return lazy[name]();
    return Object.hasOwn(bundled, name) ? bundled[name] : this.load(name);
  }

  /** @returns {string[]} The code of those that have run, without the tables that follow it. */
  loadedCode() {
    return this.sources.filter(({ url }) => this.loaded.has(url)).map(({ text }) => text.replace(/^\/\/# .*/gm, ""));
  }

  /**
   * The innermost frame in a module, as `lib.ts:3`. A bundle ends with a table of where its lines came
   * from: for each range of lines, its first line in the bundle, and the original file and line.
   * @param {string} stack
   * @returns {string | undefined}
   */
  placeIn(stack) {
    for (const [, index, lineText] of stack.matchAll(/tickbench-module-(\d+)\.js:(\d+)/g)) {
      const [{ name, text }, line] = [this.sources[Number(index)], Number(lineText)];
      const table = text.match(/^\/\/# origins=(.*)$/m);
      if (!table) return `${name}:${line}`;
      /** @type {{files: string[], stretches: [number, number, number][]}} */
      const { files, stretches: ranges } = JSON.parse(table[1]);
      const [start, file, firstLine] = ranges.findLast((range) => range[0] <= line) ?? [0, -1, 0];
      if (files[file]) return `${files[file]}:${firstLine + line - start}`;
    }
  }
}
