// What the stand-ins for other harnesses share. A bench file is run once to list its benchmarks, and
// once more in each fork, up to the point where its harness would have run the wanted one.

/**
 * @typedef {object} Declared
 * @property {string} group Benchmarks of one group and the same params are compared.
 * @property {string} name
 * @property {Record<string, string>} [params]
 * @property {boolean} [isBaseline]
 * @property {() => Case | Promise<Case>} open
 */

/** Thrown through a harness's synchronous `run`, so that the code after it leaves the state alone. */
const STOP = Object.assign(new Error("the benchmark is about to be measured"), { isTickbenchStop: true });
/** A file may declare benchmarks from a `main` that it does not await. It gets this long for the first, and for each next. */
const FIRST_PATIENCE_MS = 5000;
const NEXT_PATIENCE_MS = 100;
const REST_OF_FILE = "(the rest of the file)";

/** @type {{key: CaseKey, declared: Declared}[]} */
const entries = [];
/** @type {Map<string, number>} */
const namesakes = new Map();
/** @type {(() => unknown)[]} */
const afterLoading = [];
/** @type {CaseKey | undefined} */
let wanted;
let unnamedGroups = 0;
let onFound = () => {};

/** @type {(key: CaseKey) => string} */
const identity = ({ name, params }) => JSON.stringify([name, Object.entries(params ?? {}).sort()]);
const found = () => entries.find(({ key }) => wanted && key.locator === wanted.locator && identity(key) === identity(wanted));

/** @returns {string} */
export function unnamedGroup() {
  unnamedGroups += 1;
  return unnamedGroups === 1 ? "" : `group ${unnamedGroups}`;
}

/**
 * Hands over benchmarks that their harness would run now.
 * @param {Declared[]} benchmarks
 * @returns {boolean} Whether the wanted one is among them, so that the file must go no further.
 */
export function handOver(benchmarks) {
  for (const declared of benchmarks) {
    const { group, name, params = {} } = declared;
    const key = { name: (group && group !== name ? `${group}/${name}` : name) || "(unnamed)", language: "js", params, locator: 0 };
    key.locator = namesakes.get(identity(key)) ?? 0;
    namesakes.set(identity(key), key.locator + 1);
    entries.push({ key, declared });
  }
  if (found()) onFound();
  return Boolean(found());
}

/** @type {<Result>(benchmarks: Declared[], result: Result) => Promise<Result>} */
export const runAsync = (benchmarks, result) => (handOver(benchmarks) ? new Promise(() => {}) : Promise.resolve(result));

/** @type {<Result>(benchmarks: Declared[], result: Result) => Result} */
export function runSync(benchmarks, result) {
  if (handOver(benchmarks)) throw STOP;
  return result;
}

/** For harnesses that run once the file has loaded.
 * @type {(collect: () => unknown) => void} */
export const whenLoaded = (collect) => void afterLoading.push(collect);

/** A clock for a benchmark that marks the part to time.
 * @returns {{start(): void, end(): void, takeOwnTimeMs(): number | undefined}} */
export function stopwatch() {
  /** @type {number | undefined} */
  let startedMs;
  /** @type {number | undefined} */
  let totalMs;
  return {
    start() {
      startedMs = performance.now();
    },
    end() {
      if (startedMs !== undefined) totalMs = (totalMs ?? 0) + performance.now() - startedMs;
      startedMs = undefined;
    },
    takeOwnTimeMs() {
      const taken = totalMs;
      totalMs = undefined;
      return taken;
    },
  };
}

/**
 * @param {() => Promise<unknown>} load
 * @returns {Promise<void>}
 */
async function runFile(load) {
  const { process } = /** @type {any} */ (globalThis);
  if (process) {
    process.exit = (/** @type {number} */ status) => {
      throw status && !found() ? new Error(`it called process.exit(${status})`) : STOP;
    };
  }
  try {
    await load();
    for (const collect of afterLoading) if (!found()) await collect();
  } catch (error) {
    if (error !== STOP) throw error;
  }
  for (let [known, quietMs] = [entries.length, 0]; !found() && quietMs < (wanted || !known ? FIRST_PATIENCE_MS : NEXT_PATIENCE_MS); ) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    [known, quietMs] = [entries.length, known === entries.length ? quietMs + 10 : 0];
  }
}

/** @returns {object[]} */
function groups() {
  const byGroup = new Map();
  for (const { key, declared } of entries) {
    const { params = {}, ...listed } = key;
    const place = identity({ ...key, name: declared.group });
    const values = Object.entries(params).map(([name, value]) => [name, [value]]);
    if (!byGroup.has(place)) byGroup.set(place, { name: declared.group, params: values, settings: {}, cases: [] });
    byGroup.get(place).cases[declared.isBaseline ? "unshift" : "push"](listed);
  }
  return [...byGroup.values()];
}

/**
 * What a bundled bench file exports to a fork.
 * @param {() => Promise<unknown>} load
 * @returns {{list(): Promise<object[]>, open(key: CaseKey): Promise<Case>}}
 */
export function walk(load) {
  return {
    async list() {
      await runFile(load).catch((error) => {
        if (entries.length === 0) throw error;
        // As a case, it fails alone and says why.
        handOver([{ group: REST_OF_FILE, name: REST_OF_FILE, open: () => Promise.reject(error) }]);
      });
      if (entries.length === 0) throw "it runs no benchmark of vitest, tinybench, mitata, Benchmark.js or Deno.bench";
      return groups();
    },
    async open(key) {
      if (wanted) throw "a benchmark of another harness needs a fork to itself";
      wanted = key;
      await Promise.race([new Promise((resolve) => { onFound = () => resolve(null); }), runFile(load)]);
      const entry = found();
      if (!entry) throw `this file has no benchmark "${key.name}" here`;
      return entry.declared.open();
    },
  };
}
