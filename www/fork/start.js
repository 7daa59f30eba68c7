// What the worker crate calls on, and the function that a worker, frame or runtime starts a fork with.

const BENCH_FILE = "./bench-file.js";
/** What an error's words point to. */
const HINTS = /** @type {[RegExp, string][]} */ ([
  [/^ReferenceError: .*\b(document|window|DOMParser|Node|Element|HTML\w*Element|Image|getComputedStyle)\b/, "The DOM needs dom = true, and a browser"],
  [/^ReferenceError: .*\binput\b/, "A case has an input only if the snippet has an each"],
]);

class Scripts {
  output = new Output();
  /** A promise that was rejected with nobody waiting for it.
   * @type {{reason: unknown} | undefined} */
  rejection = undefined;

  /**
   * @param {Code} code
   * @param {Runtime} [runtime]
   */
  constructor(code, runtime) {
    this.code = code;
    this.runtime = runtime;
    this.modules = new Modules(code, runtime);
    this.snippet = new Snippet(code, this.modules);
    this.isBenchFile = this.modules.has(BENCH_FILE);
    /** @type {(reason: any) => void} */
    const note = (reason) => {
      if (!reason?.isTickbenchStop) this.rejection ??= { reason };
    };
    if (runtime) runtime.onRejection(note);
    else {
      addEventListener("unhandledrejection", (event) => {
        event.preventDefault();
        note(event.reason);
      });
    }
    // Bundles call this for each file that asks where it is.
    const metaOf = runtime?.metaOf ?? ((/** @type {string} */ path) => ({ url: new URL(path, "file:///").href, env: {} }));
    Object.defineProperty(globalThis, "__tickbenchMetaOf", { value: metaOf });
  }

  /** @returns {Promise<object>} A bench file's manifest. */
  async describe() {
    return { title: "", groups: await (await this.modules.load(BENCH_FILE)).list() };
  }

  /**
   * @param {CaseKey[]} keys
   * @param {number} slot
   * @returns {Promise<Loop>}
   */
  async open(keys, slot) {
    const opened = await withSeededRandom(this.code.seed + this.code.thread, () => this.setUp(keys, slot));
    this.output.listenTo(null);
    return new Loop(opened, this.code, this.output, slot);
  }

  /**
   * @param {CaseKey[]} keys
   * @param {number} slot
   * @returns {Promise<Case>}
   */
  async setUp(keys, slot) {
    const key = keys[slot];
    if (key.language === "wat") return openWat(this.code, key);
    if (this.isBenchFile && key.name) return (await this.modules.load(BENCH_FILE)).open(key);
    this.output.listenTo("setup");
    return this.snippet.open(keys, slot);
  }

  /**
   * @param {CaseKey} key
   * @returns {object}
   */
  factsOf(key) {
    /** @type {(param?: string) => number | undefined} */
    const declared = (param) => (param && Number.isFinite(Number(key.params?.[param])) ? Number(key.params?.[param]) : undefined);
    // A module that is set up afresh is also compiled afresh, which would pass for changing state.
    const reopens = key.language === "js" && !this.isBenchFile && !this.code.setupUsesWasm;
    return { reopens, bytes: declared(this.code.bytesParam), elements: declared(this.code.elementsParam) };
  }

  /** @returns {Promise<SuiteInstance>} */
  async instantiateSuite() {
    const instance = new SuiteInstance();
    await instance.instantiate(this.code, this.modules);
    return instance;
  }

  /**
   * @param {Loop} loop
   * @param {number} ops
   * @returns {Promise<number | undefined>}
   */
  async allocatedBytes(loop, ops) {
    return this.runtime?.usedHeapBytes && loop.allocatedBytes(ops, this.runtime.usedHeapBytes);
  }

  /**
   * @param {Loop} loop
   * @returns {Promise<object>}
   */
  async close(loop) {
    const facts = await loop.close();
    // A rejection is reported in a task of its own.
    await new Promise((resolve) => setTimeout(resolve));
    return facts;
  }

  /** @returns {string | undefined} */
  unhandledRejection() {
    return this.rejection && `${this.explain(this.rejection.reason)} (in a promise that nothing waits for)`;
  }

  /**
   * A thrown value as a message that begins with the user's line, where the engine tells it.
   * @param {any} error
   * @returns {string}
   */
  explain(error) {
    try {
      const [text, stack] = [String(error), String(error?.stack)];
      const [inSnippet, inModule] = [this.snippet.placeIn(stack, error?.line), this.modules.placeIn(stack)];
      const hint = HINTS.find(([pattern]) => pattern.test(text))?.[1];
      const places = [inSnippet, inModule].filter(Boolean);
      return `${[...places, text].join(": ")}${hint ? `. ${hint}` : ""}`;
    } catch {
      return "a value that cannot be printed";
    }
  }
}

/**
 * @param {WebAssembly.Module | Uint8Array} harness
 * @param {Partial<Code>} given A Rust suite comes with little but its module.
 * @param {Runtime} [runtime]
 * @returns {(request: unknown) => Promise<unknown>}
 */
function startFork(harness, given, runtime) {
  const code = /** @type {Code} */ ({ modules: [], cases: [], variables: [], textParams: [], ...given });
  wasm_bindgen.initSync({ module: harness });
  const fork = new wasm_bindgen.Fork(code, new Scripts(code, runtime));
  return (request) => fork.serve(request);
}
