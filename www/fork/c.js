// Opens a C or C++ case. Its module holds only the timed loops, so a link stays short and a compile quick.
// crates/core/snippets/src/c/exports.h has the other side.

const PAGE_BYTES = 65536;
const SYSTEM_PAGE_BYTES = 4096;
const STDERR = 2;
/** Enough of a C library's writes to hold its last line. */
const KEPT_WRITES = 8;
/** An instance's memory is freed late, so a case with more is not set up again. */
const MOST_REPEATED_BYTES = 128 << 20;

/** Kept, so that fresh state meets warm code.
 * @type {WebAssembly.Module | undefined} */
let keptModule;
/** By case: the exports of its first instance.
 * @type {Map<string, Namespace>} */
const firstInstances = new Map();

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

/** What a module last wrote to stderr, which is where C says why it aborts. */
class ErrorOutput {
  /** @type {Uint8Array[]} */
  writes = [];

  /**
   * @param {WebAssembly.Memory} memory
   * @param {number} piecesAt As `fd_write` is given them.
   * @param {number} pieces
   * @returns {void}
   */
  note({ buffer }, piecesAt, pieces) {
    const fields = new Uint32Array(buffer, piecesAt, 2 * pieces);
    for (let at = 0; at < fields.length; at += 2) this.writes.push(new Uint8Array(buffer, fields[at], fields[at + 1]).slice());
    this.writes = this.writes.slice(-KEPT_WRITES);
  }

  /**
   * Calls an export. Engines call an abort "unreachable", and that is put in the module's own words.
   * @param {(first?: number, second?: number) => any} exported
   * @param {number} [first]
   * @param {number} [second]
   * @returns {any}
   */
  callExport(exported, first, second) {
    try {
      return exported(first, second);
    } catch (error) {
      if (!(error instanceof WebAssembly.RuntimeError && /unreachable/i.test(error.message))) throw error;
      const line = this.writes.map((bytes) => new TextDecoder().decode(bytes)).join("").trim().split("\n").pop();
      throw line ? `${line} (it aborted)` : "it aborted, or ran into a trap";
    }
  }
}

/**
 * @param {Code} code
 * @returns {WebAssembly.Module}
 */
function compiledC(code) {
  keptModule ??= compileSalted(code.suite ?? new Uint8Array(), code.salt);
  return keptModule;
}

/** @type {(code: Code, name: string) => boolean} */
const exportsFromC = (code, name) => WebAssembly.Module.exports(compiledC(code)).some((entry) => entry.name === name);

/**
 * @param {Code} code
 * @param {CaseKey} key
 * @param {ErrorOutput} stderr
 * @param {Namespace} [ours] Further imports.
 * @returns {Namespace} The exports of a new instance.
 */
function instantiateC(code, key, stderr, ours) {
  const cModule = compiledC(code);
  const system = systemCalls({ module: cModule, seed: code.seed, cores: 1, originMs: performance.timeOrigin }, 0, seededWords);
  const variables = new Map(Object.entries(key.params ?? {}).map(([name, text]) => [`TICKBENCH_PARAM_${name}`, text]));
  if (key.name) variables.set("TICKBENCH_CASE", [key.name, ...Object.entries(key.params ?? {}).map((pair) => pair.join("="))].join("\n"));
  /** As `getenv`. The text gets pages of its own, so that the module needs no allocator.
   * @type {(nameAt: number) => number} */
  const variable = (nameAt) => {
    const text = variables.get(cText(exports.memory, nameAt));
    if (text === undefined) return 0;
    const bytes = new TextEncoder().encode(`${text}\0`);
    const start = PAGE_BYTES * exports.memory.grow(Math.ceil(bytes.length / PAGE_BYTES));
    new Uint8Array(exports.memory.buffer).set(bytes, start);
    return start;
  };
  /** @type {(descriptor: number, piecesAt: number, pieces: number, writtenAt: number) => number} */
  const fd_write = (descriptor, piecesAt, pieces, writtenAt) => {
    if (descriptor === STDERR) stderr.note(exports.memory, piecesAt, pieces);
    return system.imports.fd_write(descriptor, piecesAt, pieces, writtenAt);
  };
  const instance = new WebAssembly.Instance(cModule, allImports(cModule, { [WASI_MODULE]: { ...system.imports, fd_write }, tickbench: { variable, ...ours } }));
  /** @type {Namespace} */
  const exports = instance.exports;
  system.attach(instance);
  return exports;
}

/**
 * @param {WebAssembly.Memory} memory
 * @param {number} start
 * @returns {string}
 */
function cText(memory, start) {
  const bytes = new Uint8Array(memory.buffer);
  return new TextDecoder().decode(bytes.subarray(start >>> 0, bytes.indexOf(0, start >>> 0)));
}

/**
 * The first use of a page costs more than most calls, and would pass for changing state. So a fresh instance starts
 * with as much memory as the first one came to, all of it used once.
 * @param {Namespace} exports
 * @param {number} bytes
 * @returns {void}
 */
function touchMemory(exports, bytes) {
  exports.tickbench_grow_heap(Math.min(MOST_REPEATED_BYTES, bytes - exports.memory.buffer.byteLength));
  const all = new Uint8Array(exports.memory.buffer);
  for (let at = 0; at < all.length; at += SYSTEM_PAGE_BYTES) Atomics.store(all, at, all[at]);
}

/**
 * @param {Namespace} exports
 * @param {ErrorOutput} stderr
 * @param {number} index
 * @param {number} ops
 * @returns {object | undefined} A `Profile` of the protocol, if this is the copy that counts allocations.
 */
function heapCounts(exports, stderr, index, ops) {
  const start = exports.tickbench_count && stderr.callExport(exports.tickbench_count, index, ops);
  if (!start) return;
  const [allocations, allocated_bytes, peak_bytes] = new Float64Array(exports.memory.buffer, start >>> 0, 3).map(Math.round);
  return { ops, allocations, allocated_bytes, peak_bytes };
}

/**
 * @param {Code} code
 * @param {CaseKey} key
 * @returns {Case}
 */
function openC(code, key) {
  if (code.hasWorkerForEachThread) throw "C and C++ cases run on one thread";
  if (exportsFromC(code, "tickbench_enter")) return openRegistered(code, key);
  const stderr = new ErrorOutput();
  const exports = instantiateC(code, key, stderr);
  let index = 0;
  while (cText(exports.memory, exports.tickbench_name(index)) !== key.name) {
    if (!exports.tickbench_name(++index)) throw `this build has no case "${key.name}"`;
  }
  const earlier = firstInstances.get(key.name);
  if (earlier) touchMemory(exports, earlier.memory.buffer.byteLength);
  else firstInstances.set(key.name, exports);
  // The empty loop has no params for the user's constructors.
  if (key.name) {
    stderr.callExport(exports._initialize);
    const faultAt = stderr.callExport(exports.tickbench_set_up);
    if (faultAt) throw cText(exports.memory, faultAt);
  }
  /** @type {(ops: number) => void} */
  const repeat = (ops) => stderr.callExport(exports.tickbench_run, index, ops);
  const hasEach = Boolean(exports.tickbench_has_each?.(index));
  if (earlier) {
    exports.tickbench_start_library();
    // The setup has left the code cold. A call on the old instance warms it, and leaves the new one's state untouched.
    if (hasEach) earlier.tickbench_each(index);
    earlier.tickbench_run(index, 1);
    repeat(0);
  }
  const [bytes, elements] = [exports.tickbench_bytes(), exports.tickbench_elements()].map((count) => (key.name && count >= 0 ? count : undefined));
  const reopens = "tickbench_start_library" in exports && exports.memory.buffer.byteLength < MOST_REPEATED_BYTES;
  return {
    body: () => ANSWER_READERS[stderr.callExport(exports.tickbench_answer, index)](exports.tickbench_answer_bits()),
    repeat,
    each: hasEach ? () => stderr.callExport(exports.tickbench_each, index) : undefined,
    alternates: hasEach,
    hasAnswer: true,
    heapCounts: (ops) => heapCounts(exports, stderr, index, ops),
    instructions: exports.tickbench_instructions,
    facts: { bytes, elements, reopens, loop_table_index: exports.tickbench_loop(index) },
  };
}
