// What the worker crate calls on, and the function that a worker, frame or runtime starts a fork with.

const BENCH_FILE = "./bench-file.js";
/** Words in an error, and their likely cause. */
const HINTS = /** @type {[RegExp, string][]} */ ([
  [/^ReferenceError: .*\b(document|window|DOMParser|Node|Element|HTML\w*Element|Image|getComputedStyle)\b/, "The DOM needs dom = true, and a browser"],
  [/^ReferenceError: .*\binput\b/, "A case has an input only if the snippet has an each"],
  [/^ReferenceError: .*\brequire\b/, "Use import, in the setup"],
  [/^RuntimeError: .*unreachable/i, "That is how a panic in Rust or an abort in C ends. Its message stays inside the module"],
  [/^Error: Dynamic require of/, "That is built into Node, so run this with --on node"],
  [/Failed to fetch|NetworkError|Load failed|fetching of the wasm failed/, "A fork has no network. A .wasm file comes with the code if a string in it names the file"],
]);

class Scripts {
  output = new Output();
  /** A promise that was rejected with nobody waiting for it.
   * @type {{reason: unknown} | undefined} */
  rejection = undefined;
  /** @type {(reason: unknown) => void} */
  onCrash = () => {};
  /** What a file does after its case is closed is no fault of that case. */
  isClosed = false;
  /** A case whose harness is waiting inside a synchronous call.
   * @type {Loop | undefined} */
  blockingLoop = undefined;
  /** @type {string[]} */
  writtenFiles = [];
  /** Undo what is in place only while a case is set up.
   * @type {(() => void)[]} */
  cleanUps = [];
  caseName = "";

  /**
   * @param {Code} code
   * @param {Runtime} [runtime]
   */
  constructor(code, runtime) {
    this.code = code;
    this.runtime = runtime;
    this.files = new CarriedFiles(code, runtime);
    this.modules = new Modules(code, runtime);
    this.snippet = new Snippet(code, this.modules);
    this.isBenchFile = Boolean(runtime?.benchFile) || this.modules.has(BENCH_FILE);
    // A program's printing may be the work that it times, and in a runtime that floods nobody.
    if (!runtime || !this.isBenchFile) this.output.capture();
    /** @type {(reason: any) => void} */
    const note = (reason) => {
      if (reason?.isTickbenchStop) return;
      this.onCrash(reason);
      if (!this.isClosed) this.rejection ??= { reason };
    };
    if (runtime) runtime.onUncaught(note);
    else {
      for (const type of this.isBenchFile ? ["unhandledrejection", "error"] : ["unhandledrejection"]) {
        addEventListener(type, (/** @type {any} */ event) => {
          event.preventDefault();
          note(type === "error" ? event.error : event.reason);
        });
      }
    }
    // Bundles call this for each file that asks where it is.
    const metaOf = runtime?.metaOf ?? ((/** @type {string} */ path) => ({ url: new URL(path, "file:///").href, env: {} }));
    Object.defineProperty(globalThis, "__tickbenchMetaOf", { value: metaOf, configurable: true });
  }

  /** @returns {Promise<BenchFile>} */
  async benchFile() {
    return this.runtime?.benchFile ?? /** @type {any} */ (await this.modules.load(BENCH_FILE));
  }

  /** @returns {Life} What the fork offers a bench file. */
  services() {
    const { runtime } = this;
    const watched = runtime ? { ...runtime.watchRepeaters(), idle: runtime.idle } : new PendingWork();
    this.cleanUps.push(() => watched.stop());
    return {
      runSteps,
      idle: () => watched.idle(),
      letGoOfRepeaters: () => watched.letGo(),
      crashed: () => new Promise((_, reject) => {
        this.onCrash = reject;
      }),
      serveInPlace: runtime && ((opened) => {
        this.blockingLoop = this.endSetup(opened, 0, true);
        // The first `Fork` is still waiting for the case to open.
        const second = new wasm_bindgen.Fork(this.code, this);
        runtime.serveInPlace((request) => second.serveNow(request));
      }),
    };
  }

  /**
   * @param {boolean} needsFigures
   * @returns {Promise<object | undefined>} A bench file's manifest, unless it must be asked again with figures.
   */
  async describe(needsFigures) {
    const groups = await (await this.benchFile()).list(this.services(), needsFigures);
    return groups && { title: "", groups };
  }

  /** @returns {object | undefined} */
  describeC() {
    return this.code.suite && describeC(this.code);
  }

  /**
   * @param {CaseKey} last
   * @returns {Promise<[CaseKey, number][]>}
   */
  async callUpTo(last) {
    return (await this.benchFile()).callUpTo(last, this.services());
  }

  /**
   * @param {CaseKey[]} keys
   * @param {number} slot
   * @returns {Loop | Promise<Loop | undefined>}
   */
  open(keys, slot) {
    if (this.blockingLoop) return this.blockingLoop;
    this.cleanUps.push(seedRandom(this.code.seed + this.code.thread, this.runtime));
    const stopWatching = this.runtime?.watchWrites();
    this.cleanUps.push(() => {
      this.writtenFiles = stopWatching?.() ?? [];
    });
    return this.setUp(keys, slot).then((opened) => this.blockingLoop ?? this.endSetup(/** @type {Case} */ (opened), slot, false));
  }

  /**
   * @param {Case} opened
   * @param {number} slot
   * @param {boolean} isBlocking
   * @returns {Loop}
   */
  endSetup(opened, slot, isBlocking) {
    for (const undo of this.cleanUps.splice(0)) undo();
    this.output.listenTo(null);
    return new Loop(opened, this.code, this.output, slot, isBlocking);
  }

  /**
   * @param {CaseKey[]} keys
   * @param {number} slot
   * @returns {Promise<Case | undefined>} Nothing, if it has been served in place.
   */
  async setUp(keys, slot) {
    const key = keys[slot];
    this.caseName = key.name;
    if (key.language === "wat") return openWat(this.code, key);
    if (key.language === "c" || key.language === "cpp") return openC(this.code, key);
    if (this.isBenchFile && key.name) return (await this.benchFile()).open(key, this.services());
    this.output.listenTo("setup");
    return this.snippet.open(keys, slot);
  }

  /**
   * @param {CaseKey} key
   * @param {Loop} loop
   * @returns {object}
   */
  factsOf(key, loop) {
    /** @type {(param?: string) => number | undefined} */
    const declared = (param) => (param && Number.isFinite(Number(key.params?.[param])) ? Number(key.params?.[param]) : undefined);
    // A module that is set up afresh is also compiled afresh, which would pass for changing state.
    const reopens = key.language === "js" && !this.isBenchFile && !this.code.setupUsesWasm;
    const sizes = { bytes: declared(this.code.bytesParam), elements: declared(this.code.elementsParam) };
    return { reopens, ...sizes, written_files: this.writtenFiles, ...loop.opened.facts };
  }

  /** @returns {void} */
  becomeCold() {
    saltEveryModule(this.code.salt);
  }

  /** @returns {number | undefined} If the case is a snippet's script. */
  setupMs() {
    return this.snippet.setupMs;
  }

  /** @returns {Promise<object>} The size of all that this fork has loaded. */
  weigh() {
    const { suite, literals = [] } = this.code;
    const assembled = [...literals, ...(this.code.watCases ?? []).filter(([name]) => name === this.caseName)];
    const files = [...this.modules.loadedCode(), ...this.files.used, ...assembled.map(([, { bytes }]) => Uint8Array.from(bytes ?? []))];
    return weightOf([...files.map((file) => [file]), ...(suite ? [withoutCustomSections(suite)] : [])], this.runtime);
  }

  /** @returns {Promise<SuiteInstance>} */
  instantiateSuite() {
    return new SuiteInstance().instantiate(this.code, this.modules);
  }

  /**
   * @param {Loop} loop
   * @param {number} ops
   * @returns {unknown}
   */
  allocatedBytes(loop, ops) {
    // What wasm allocates is not on that heap.
    if (loop.opened.repeat) return;
    return this.runtime?.usedHeapBytes && runSteps(loop.allocatedBytes(ops, this.runtime.usedHeapBytes));
  }

  /**
   * @param {Loop} loop
   * @returns {unknown} Its facts.
   */
  close(loop) {
    return runSteps(this.closing(loop));
  }

  /**
   * @param {Loop} loop
   * @returns {Steps<object>}
   */
  *closing(loop) {
    try {
      return yield* loop.close();
    } finally {
      // A rejection is reported in a task of its own.
      if (!loop.isBlocking) yield new Promise((resolve) => startTimer(resolve));
      this.isClosed = true;
      yield loop.opened.finishFile?.();
    }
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
      const inSnippet = error?.stack ? this.snippet.placeIn(stack, error.line) : this.snippet.placeOfThrow(text);
      const inModule = this.modules.placeIn(stack) ?? this.runtime?.placeIn(stack);
      if (error?.name === "SyntaxError" && !inModule && this.runtime?.bundlersError) return this.runtime.bundlersError;
      const hint = !this.isBenchFile && HINTS.find(([pattern]) => pattern.test(text))?.[1];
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
  const code = /** @type {Code} */ ({ modules: [], files: {}, cases: [], variables: [], textParams: [], ...given });
  wasm_bindgen.initSync({ module: harness });
  const fork = new wasm_bindgen.Fork(code, new Scripts(code, runtime));
  return (request) => fork.serve(request);
}
