// Instantiates WAT cases and Rust suites.

/**
 * Adds a custom section of salt, or V8 would hand over another worker's optimised code.
 * @param {Uint8Array} bytes
 * @param {number} salt
 * @returns {Uint8Array<ArrayBuffer>}
 */
function withSalt(bytes, salt) {
  const section = [0, 9, 4, ...[..."salt"].map((letter) => letter.charCodeAt(0)), ...new Uint8Array(Uint32Array.of(salt).buffer)];
  const salted = new Uint8Array(bytes.length + section.length);
  salted.set(bytes);
  salted.set(section, bytes.length);
  return salted;
}

/**
 * @param {Uint8Array} bytes
 * @param {number} salt
 * @returns {WebAssembly.Module}
 */
function compileSalted(bytes, salt) {
  return new WebAssembly.Module(withSalt(bytes, salt));
}

/**
 * The host has already assembled it and added the loop.
 * @param {Code} code
 * @param {CaseKey} key
 * @returns {Case}
 */
function openWat(code, key) {
  const { bytes, error } = new Map(code.watCases).get(key.name) ?? {};
  if (!bytes) throw error;
  const module = compileSalted(Uint8Array.from(bytes), code.salt);
  if (WebAssembly.Module.imports(module).some(({ kind }) => kind === "memory")) sharedBuffer(code);
  const params = Object.entries(key.params ?? {}).map(([name, text]) => [name, paramValue(code, name, text)]);
  /** @type {any} */
  const imports = { params: Object.fromEntries(params), tickbench: { thread: code.thread, memory: code.memory } };
  /** @type {Namespace} */
  const { bench, tickbench_run, tickbench_instructions } = new WebAssembly.Instance(module, imports).exports;
  // Its loop tests the count only after a call.
  const repeat = (/** @type {number} */ ops) => void (ops > 0 && tickbench_run(ops));
  return { body: bench, repeat, hasAnswer: true, instructions: tickbench_instructions };
}

class SuiteInstance {
  /** @type {Namespace} */
  exports = {};
  /** Whether it can leave a future waiting. */
  hasFutures = false;
  wake = () => {};
  target = "wasm32-unknown-unknown";
  /** @type {Threads | undefined} */
  threads = undefined;

  /**
   * @param {Code} code
   * @param {Modules} modules
   * @returns {Promise<SuiteInstance>}
   */
  async instantiate(code, modules) {
    const bytes = code.suite ?? new Uint8Array();
    const require = modules.runtime?.require;
    if (require) avoidFaultyWaits(bytes, require);
    const module = compileSalted(bytes, code.salt);
    const sources = new Set(WebAssembly.Module.imports(module).map((entry) => entry.module));
    /** @type {Record<string, Namespace>} */
    const supplied = { tickbench: { wake: () => queueMicrotask(this.wake) } };
    for (const from of sources) if (modules.has(from)) supplied[from] = await modules.load(from);
    this.hasFutures = sources.has("tickbench");

    if (sources.has(WASI_MODULE) && WebAssembly.Module.imports(module).some(({ kind }) => kind === "memory")) this.threads = new Threads(bytes);
    const [cores, content] = [code.cores ?? navigator.hardwareConcurrency, carriedContent(module, Boolean(this.threads))];
    const world = { module, seed: code.seed, cores, originMs: performance.timeOrigin, content, disk: code.disk };
    const system = sources.has(WASI_MODULE) ? systemCalls(world, 0, seededWords, require) : undefined;
    if (system) [this.target, supplied[WASI_MODULE]] = ["wasm32-wasip1", system.imports];
    if (this.threads) {
      this.target = "wasm32-wasip1-threads";
      const { memory, threads } = this.threads;
      const spawn = (/** @type {number} */ argument) => threads.spawn(argument, this.exports.tickbench_walk_step?.() ?? 0);
      Object.assign(supplied, { env: { memory }, wasi: { "thread-spawn": spawn } });
      await this.threads.start(world, code.failurePort, require);
    }

    const instance = new WebAssembly.Instance(module, allImports(module, supplied));
    this.exports = instance.exports;
    system?.attach(instance);
    if (system?.hasFiles && !this.exports.tickbench_enter_folder()) throw "it cannot enter its own folder";
    for (const step of code.disk?.leftOutSteps ?? []) this.exports.tickbench_walk_leave_out(step);
    if (modules.has("./suite_bg.js")) (await modules.load("./suite_bg.js")).__wbg_set_wasm?.(this.exports);
    return this;
  }

  /** @returns {boolean} Whether there were any. */
  endLeftoverThreads() {
    return this.threads?.endLeftovers() ?? false;
  }

  /** In a module that counts them.
   * @returns {bigint | undefined} */
  instructions() {
    return this.exports.tickbench_instructions?.value;
  }

  /**
   * Runs `main`. wasm-bindgen and WASI each call it from a start function of their own, which may run only once.
   * @param {boolean} isFirstTime
   * @returns {void}
   */
  main(isFirstTime) {
    const { __wbindgen_start, _start, __main_void, main } = this.exports;
    try {
      ((isFirstTime && (__wbindgen_start ?? _start)) || (main ?? __main_void))(0, 0);
    } catch (error) {
      if (/** @type {any} */ (error)?.status !== 0) throw error;
    }
  }

  /** @returns {Promise<void> | undefined} Settles when the future that the last call left waiting is over. */
  unfinished() {
    if (!this.hasFutures || !this.exports.tickbench_resume()) return;
    return new Promise((resolve, reject) => {
      this.wake = () => {
        try {
          if (!this.exports.tickbench_resume()) resolve();
        } catch (error) {
          reject(error);
        }
      };
    });
  }
}
