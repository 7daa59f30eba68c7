// What all harnesses share. A bench file runs from start to end once to list its benchmarks, and once more
// in each fork. Its harness runs as usual, and comes here whenever it would time a benchmark.
// Only the timing is replaced, since imitating more of a harness timed the wrong work without a warning.

/**
 * @typedef {object} Declared
 * @property {string} group Benchmarks of one group and the same params are compared.
 * @property {string} name
 * @property {Record<string, string>} [params]
 * @property {boolean} [isBaseline]
 * @property {() => Steps<Case>} open
 */

/**
 * A fork calls the benchmarks before its own, since they may leave something behind for it.
 * @typedef {{declared: Declared, role: "skip" | "call" | "time", key?: CaseKey}} Ticket
 */

/** Thrown through the file's code, where that must go no further. */
const STOP = Object.assign(new Error("tickbench has stopped the file here"), { isTickbenchStop: true });
/** The figure that a harness is given for a benchmark that was not called. */
const UNCALLED_MS = 1e-6;
/** A file that checks its own figures gets them from calls over this long. */
const BRIEF_RUN_MS = 30;
/** How long a file may run on after its last benchmark. */
const RUN_ON_LIMIT_MS = 30_000;
const REST_OF_FILE = "(the rest of the file)";
/** Taken before the file can fake them. */
const [nowMs, startTimer, stopTimer] = [performance.now.bind(performance), setTimeout.bind(globalThis), clearTimeout.bind(globalThis)];

/** @type {{key: CaseKey, declared: Declared}[]} */
const entries = [];
/** @type {Map<string, number>} */
const timesDeclared = new Map();
/** @type {(() => boolean | Promise<boolean>)[]} */
const runners = [];
const state = {
  /** @type {CaseKey | undefined} */
  wanted: undefined,
  /** @type {Life | undefined} */
  life: undefined,
  /** Whether the file needs true figures, and so every benchmark gets a brief run. */
  needsFigures: false,
  /** If the wanted benchmark is only to be called like those before it: each call that went well, in nanoseconds.
   * @type {[CaseKey, number][] | undefined} */
  calls: undefined,
  isFound: false,
  hasExited: false,
  /** The benchmark that is being called, and not timed.
   * @type {string | undefined} */
  calling: undefined,
  /** The one in whose call the file exited.
   * @type {string | undefined} */
  exitedIn: undefined,
  failures: 0,
  unnamedGroups: 0,
  /** @type {{error: unknown} | undefined} */
  setupFailure: undefined,
  /** @type {(opened: Case, resume: () => void) => void} */
  onOpened: () => {},
  onProgress: () => {},
};

/** @type {(key: CaseKey) => string} */
const identity = ({ name, params }) => JSON.stringify([name, Object.entries(params ?? {}).sort()]);

/** @type {(key: CaseKey) => boolean} */
const needsFigures = ({ locator = 0 }) => locator % 2 === 1;

/** @returns {string} */
export function unnamedGroup() {
  state.unnamedGroups += 1;
  return state.unnamedGroups === 1 ? "" : `group ${state.unnamedGroups}`;
}

/**
 * Fails a case that has an option which we would otherwise ignore.
 * @param {object} options
 * @param {string[]} known
 * @param {string} owner
 * @returns {void}
 */
export function refuseUnknown(options, known, owner) {
  const unknown = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name));
  if (unknown) throw `tickbench does not know "${unknown[0]}" of ${owner}, so it cannot tell what to time`;
}

/**
 * Takes note of a benchmark that its harness is about to run.
 * @param {Declared} declared
 * @returns {Ticket}
 */
export function declare(declared) {
  if (state.hasExited) return { declared, role: "skip" };
  const { group, name, params = {} } = declared;
  const key = { name: (group && group !== name ? `${group}/${name}` : name) || "(unnamed)", language: "js", params, locator: 0 };
  const duplicatesBefore = timesDeclared.get(identity(key)) ?? 0;
  timesDeclared.set(identity(key), duplicatesBefore + 1);
  // A key is all that a fork learns from the listing, so its lowest bit says whether the file needs figures.
  key.locator = 2 * duplicatesBefore + Number(state.needsFigures);
  entries.push({ key, declared });
  state.onProgress();

  const { wanted } = state;
  const isWanted = wanted && !state.isFound && key.locator === wanted.locator && identity(key) === identity(wanted);
  if (isWanted) state.isFound = true;
  if (isWanted && !state.calls) return { declared, role: "time" };
  const isUpToWanted = wanted && (isWanted || !(state.isFound || wanted.skips_others));
  return { declared, key, role: isUpToWanted || state.needsFigures ? "call" : "skip" };
}

/**
 * Lists what went wrong outside any benchmark as a case, which fails alone and says why.
 * @param {string} name
 * @param {unknown} error
 * @returns {void}
 */
export function declareFailure(name, error) {
  state.failures += 1;
  /** @type {() => never} */
  const open = () => {
    throw error;
  };
  if (declare({ group: name, name, open }).role === "time") state.setupFailure = { error };
}

/**
 * Skips, calls or times a benchmark, in place of its harness.
 * @param {Ticket} ticket
 * @param {boolean} [isSynchronous] Whether the harness is unable to wait.
 * @returns {number | Promise<number>} The time of a call in milliseconds, for the harness to print.
 */
export function visit({ declared, role, key }, isSynchronous = false) {
  if (role === "skip") return UNCALLED_MS;
  return run(role === "call" ? call(declared, key) : time(declared, isSynchronous));
}

/**
 * Runs steps to their end, and waits only where one of them is a promise.
 * @type {<Result>(steps: Steps<Result>) => Result | Promise<Result>}
 */
export const run = (steps) => /** @type {Life} */ (state.life).runSteps(steps);

/** @type {(declared: Declared, key?: CaseKey) => Steps<number>} */
function* call(declared, key) {
  let bestMs = Number.POSITIVE_INFINITY;
  state.calling = key?.name;
  try {
    const opened = yield* declared.open();
    try {
      const untilMs = nowMs() + (state.needsFigures ? BRIEF_RUN_MS : 0);
      do {
        const input = yield opened.each?.();
        const startedMs = nowMs();
        const result = opened.repeat ? opened.repeat(1) : opened.each ? opened.body(input) : opened.body();
        if (!opened.isImplicit) yield result;
        bestMs = Math.min(bestMs, opened.takeOwnTimeMs?.() ?? nowMs() - startedMs);
        yield opened.afterEach?.();
      } while (nowMs() < untilMs);
    } finally {
      yield opened.close?.();
    }
    if (key) state.calls?.push([key, Math.max(0, Math.round(bestMs * 1e6))]);
  } catch {
    // It fails in its own fork, and not in those of the benchmarks after it.
  }
  state.calling = undefined;
  state.onProgress();
  return Number.isFinite(bestMs) ? Math.max(bestMs, UNCALLED_MS) : UNCALLED_MS;
}

/** @type {(declared: Declared, isSynchronous: boolean) => Steps<number>} */
function* time(declared, isSynchronous) {
  let opened;
  try {
    opened = yield* declared.open();
  } catch (error) {
    state.setupFailure = { error };
    return UNCALLED_MS;
  }
  if (!isSynchronous) {
    yield new Promise((resolve) => state.onOpened(opened, () => resolve(null)));
  } else if (state.life?.serveInPlace) {
    state.life.serveInPlace(opened);
  } else {
    // A worker cannot wait for requests inside a call, and has nothing outside itself to tidy.
    state.onOpened(opened, () => {});
    throw STOP;
  }
  state.onProgress();
  return state.needsFigures ? yield* call(declared) : UNCALLED_MS;
}

/**
 * For a harness that runs its benchmarks once the file has loaded, and then ends the program.
 * @param {() => boolean | Promise<boolean>} runAll Says whether the file gave it anything to run.
 * @returns {void}
 */
export function whenLoaded(runAll) {
  runners.push(runAll);
}

/** A clock for a benchmark that marks the part to time.
 * @returns {{start(): void, end(): void, add(ms: number): void, takeOwnTimeMs(): number | undefined}} */
export function stopwatch() {
  /** @type {number | undefined} */
  let startedMs;
  /** @type {number | undefined} */
  let totalMs;
  /** @type {(ms: number) => void} */
  const add = (ms) => {
    totalMs = (totalMs ?? 0) + ms;
  };
  return {
    add,
    start() {
      startedMs = nowMs();
    },
    end() {
      if (startedMs !== undefined) add(nowMs() - startedMs);
      startedMs = undefined;
    },
    takeOwnTimeMs() {
      const taken = totalMs;
      totalMs = undefined;
      return taken;
    },
  };
}

/** @returns {Promise<void>} Settles when the file calls `process.exit`. */
function exited() {
  const { process } = /** @type {any} */ (globalThis);
  return new Promise((resolve, reject) => {
    if (!process) return;
    process.exit = (/** @type {number} */ status) => {
      state.hasExited = true;
      state.exitedIn ??= state.calling;
      if (status) reject(new Error(`it called process.exit(${status})`));
      else resolve();
      throw STOP;
    };
  });
}

/**
 * Runs the file to its end. What it throws is listed as a case.
 * @param {() => Promise<unknown>} load
 * @param {Life} life
 * @returns {Promise<void>}
 */
async function runFile(load, life) {
  const toItsEnd = async () => {
    await load();
    for (const runAll of runners) if (await runAll()) return;
    await life.idle();
  };
  try {
    await Promise.race([exited(), life.crashed(), toItsEnd()]);
  } catch (error) {
    if (error === STOP) return;
    if (entries.length === 0) throw error;
    state.hasExited = false;
    declareFailure(REST_OF_FILE, error);
  } finally {
    state.hasExited = true;
  }
}

/**
 * Refuses a file that never ends, since nothing tells it from one that has more to declare.
 * @param {Promise<void>} ended
 * @returns {Promise<void>}
 */
function withTimeLimit(ended) {
  /** @type {any} */
  let timer;
  return new Promise((resolve, reject) => {
    const cause = `it was still running ${RUN_ON_LIMIT_MS / 1000} s after its last benchmark. Close what it has opened, or end it with process.exit()`;
    state.onProgress = () => {
      state.life?.letGoOfRepeaters();
      stopTimer(timer);
      timer = startTimer(() => reject(cause), RUN_ON_LIMIT_MS);
      timer.unref?.();
    };
    ended.then(resolve, reject).finally(() => stopTimer(timer));
  });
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
 * @param {() => Promise<unknown>} load
 * @returns {BenchFile}
 */
export function benchFileOf(load) {
  return {
    async list(life, needsFigures) {
      Object.assign(state, { life, needsFigures });
      await withTimeLimit(runFile(load, life));
      if (entries.length === 0) throw "it runs no benchmark of vitest, tinybench, mitata, Benchmark.js or Deno.bench, and exports no function to time";
      // It may have failed only because its benchmarks were not called.
      const mayNeedFigures = state.failures > 0 && entries.length > state.failures;
      return mayNeedFigures && !needsFigures ? undefined : groups();
    },
    async callUpTo(wanted, life) {
      Object.assign(state, { wanted, life, needsFigures: needsFigures(wanted), calls: [] });
      await withTimeLimit(runFile(load, life));
      // A fault outside the calls may be any case's doing.
      return state.failures > 0 ? [] : (state.calls ?? []);
    },
    async open(wanted, life) {
      if (state.wanted) throw "a benchmark of another harness needs a fork to itself";
      Object.assign(state, { wanted, life, needsFigures: needsFigures(wanted), onProgress: life.letGoOfRepeaters });
      /** @type {Promise<Case>} */
      const opened = new Promise((resolve) => {
        state.onOpened = (opened, resume) => {
          const finishFile = () => {
            resume();
            return ended;
          };
          resolve({ ...opened, finishFile });
        };
      });
      const ended = runFile(load, life);
      const first = await Promise.race([opened, ended]);
      if (state.setupFailure) throw state.setupFailure.error;
      if (!state.isFound && state.exitedIn) throw `the earlier benchmark "${state.exitedIn}" called process.exit, so the file never got to this one`;
      if (!state.isFound) throw `this file has no benchmark "${wanted.name}" here`;
      return first ?? undefined;
    },
  };
}
