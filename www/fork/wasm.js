// Instantiates WAT cases and Rust suites.

/**
 * Compiles with a custom section of salt, or V8 would hand over another worker's optimised code.
 * @param {Uint8Array} bytes
 * @param {number} salt
 * @returns {WebAssembly.Module}
 */
function compileSalted(bytes, salt) {
  const section = [0, 9, 4, ...new TextEncoder().encode("salt"), ...new Uint8Array(Uint32Array.of(salt).buffer)];
  const salted = new Uint8Array(bytes.length + section.length);
  salted.set(bytes);
  salted.set(section, bytes.length);
  return new WebAssembly.Module(salted);
}

/**
 * The host has already assembled it and added the loop.
 * @param {Code} code
 * @param {CaseKey} key
 * @returns {Case}
 */
function openWat(code, key) {
  const { bytes, error } = new Map(code.cases).get(key.name) ?? {};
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

  /**
   * @param {Code} code
   * @param {Modules} modules
   * @returns {Promise<void>}
   */
  async instantiate(code, modules) {
    const module = compileSalted(code.suite ?? new Uint8Array(), code.salt);
    /** @type {Record<string, Namespace>} */
    const imports = {};
    for (const { module: from, name } of WebAssembly.Module.imports(module)) {
      // An import that nothing supplies fails only the cases that call it.
      const missing = () => {
        throw new Error(`it calls the import ${from}.${name}, which tickbench does not supply`);
      };
      imports[from] ??= {};
      imports[from][name] = (modules.has(from) ? (await modules.load(from))[name] : undefined) ?? missing;
    }
    this.hasFutures = "tickbench" in imports;
    if (this.hasFutures) imports.tickbench.wake = () => queueMicrotask(this.wake);
    this.exports = new WebAssembly.Instance(module, imports).exports;
    if (modules.has("./suite_bg.js")) (await modules.load("./suite_bg.js")).__wbg_set_wasm?.(this.exports);
  }

  /** In a module that counts them.
   * @returns {bigint | undefined} */
  instructions() {
    return this.exports.tickbench_instructions?.value;
  }

  /**
   * Runs `main`. wasm-bindgen calls it from a start function of its own, which may run only once.
   * @param {boolean} isFirstTime
   * @returns {void}
   */
  main(isFirstTime) {
    if (isFirstTime && this.exports.__wbindgen_start) this.exports.__wbindgen_start();
    else this.exports.main(0, 0);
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
