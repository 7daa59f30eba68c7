// Opens a C or C++ case. crates/prepare/src/c/exports.h has the other side.

const PAGE_BYTES = 65536;

/**
 * By the kinds in prelude.h.
 * @type {((bits: bigint) => unknown)[]}
 */
const ANSWER_READERS = [
  () => undefined,
  (bits) => bits,
  (bits) => BigInt.asUintN(64, bits),
  (bits) => new Float64Array(BigInt64Array.of(bits).buffer)[0],
  (bits) => bits !== 0n,
];

/**
 * @param {Code} code
 * @param {CaseKey} key
 * @returns {Case}
 */
function openC(code, key) {
  if (code.hasWorkerForEachThread) throw "C and C++ cases run on one thread";
  const module = compileSalted(code.suite ?? new Uint8Array(), code.salt);
  const system = systemCalls({ module, seed: code.seed, cores: 1, originMs: performance.timeOrigin }, 0, seededWords);
  const variables = new Map(Object.entries(key.params ?? {}).map(([name, text]) => [`TICKBENCH_PARAM_${name}`, text]));
  /** @type {(start: number) => string} */
  const textAt = (start) => {
    const bytes = new Uint8Array(exports.memory.buffer);
    return new TextDecoder().decode(bytes.subarray(start, bytes.indexOf(0, start)));
  };
  /** As `getenv`. The text gets pages of its own, so that the module needs no allocator.
   * @type {(nameAt: number) => number} */
  const variable = (nameAt) => {
    const text = variables.get(textAt(nameAt));
    if (text === undefined) return 0;
    const bytes = new TextEncoder().encode(`${text}\0`);
    const start = PAGE_BYTES * exports.memory.grow(Math.ceil(bytes.length / PAGE_BYTES));
    new Uint8Array(exports.memory.buffer).set(bytes, start);
    return start;
  };
  const instance = new WebAssembly.Instance(module, allImports(module, { [WASI_MODULE]: system.imports, tickbench: { variable } }));
  /** @type {Namespace} */
  const exports = instance.exports;
  system.attach(instance);

  let index = 0;
  while (textAt(exports.tickbench_name(index)) !== key.name) {
    if (!exports.tickbench_name(++index)) throw `this build has no case "${key.name}"`;
  }
  // The empty loop has no params for the user's constructors.
  if (key.name) {
    exports._initialize();
    const faultAt = exports.tickbench_set_up();
    if (faultAt) throw textAt(faultAt);
  }
  const [bytes, elements] = [exports.tickbench_bytes(), exports.tickbench_elements()].map((count) => (key.name && count >= 0 ? count : undefined));
  return {
    body: () => ANSWER_READERS[exports.tickbench_answer(index)](exports.tickbench_answer_bits()),
    repeat: (ops) => exports.tickbench_run(index, ops),
    hasAnswer: true,
    instructions: exports.tickbench_instructions,
    facts: { bytes, elements, loop_table_index: exports.tickbench_loop(index) },
  };
}
