// Lists and opens the cases of a Google Benchmark file. crates/core/snippets/src/c/google/runner.cpp has the other side.

/** Thrown to leave `main` where it has reached the wanted case. */
const HELD = Symbol();

/**
 * @param {Code} code
 * @param {CaseKey} key
 * @param {ErrorOutput} stderr
 * @returns {{exports: Namespace, timedInstructions: {value: bigint}}}
 */
function instantiateRegistered(code, key, stderr) {
  const timedInstructions = { value: 0n };
  /** @type {Namespace} */
  const exports = instantiateC(code, key, stderr, {
    now_ms: nowMs,
    timing(/** @type {number} */ isOn) {
      const counter = exports.tickbench_instructions;
      if (counter) timedInstructions.value += isOn ? -counter.value : counter.value;
      return nowMs();
    },
    hold() {
      throw HELD;
    },
    fail(/** @type {number} */ causeAt) {
      throw cText(exports.memory, causeAt);
    },
  });
  return { exports, timedInstructions };
}

/**
 * @param {Code} code
 * @returns {object | undefined} A manifest, if the module is C or C++. A snippet's is empty, since its text names its cases.
 */
function describeC(code) {
  if (!exportsFromC(code, "tickbench_enter")) return exportsFromC(code, "tickbench_name") ? { title: "", groups: [] } : undefined;
  const stderr = new ErrorOutput();
  const { exports } = instantiateRegistered(code, { name: "", language: "cpp" }, stderr);
  stderr.callExport(exports._initialize);
  return JSON.parse(cText(exports.memory, stderr.callExport(exports.tickbench_enter)));
}

/**
 * @param {Code} code
 * @param {CaseKey} key
 * @returns {Case}
 */
function openRegistered(code, key) {
  const stderr = new ErrorOutput();
  const { exports, timedInstructions } = instantiateRegistered(code, key, stderr);
  const index = key.name ? 1 : 0;
  /** @type {(ops: number) => void} */
  const repeat = (ops) => stderr.callExport(exports.tickbench_run, index, ops);
  if (!key.name) return { body: () => repeat(1), repeat };
  try {
    stderr.callExport(exports._initialize);
    stderr.callExport(exports.tickbench_enter);
  } catch (error) {
    if (error !== HELD) throw error;
  }
  const times = () => new Float64Array(exports.memory.buffer, exports.tickbench_times() >>> 0, 3);
  return {
    body: () => repeat(1),
    repeat,
    mostOps: exports.tickbench_most_ops,
    takeOwnTimeMs: () => times()[0] / 1e6,
    breaks: () => times().slice(1),
    heapCounts: (ops) => heapCounts(exports, stderr, index, ops),
    instructions: exports.tickbench_instructions && timedInstructions,
    facts: { loop_table_index: exports.tickbench_loop(index) },
    lastFacts: () => JSON.parse(cText(exports.memory, exports.tickbench_facts())),
  };
}
