// Takes over the timing of the project's own tinybench, 2 to 6. The tasks of a Bench are compared.
// tinybench calls a Bench's `setup` just before it times a task, so that is where we come in. All that it
// then times itself is a function that does nothing.

import { declare, refuseUnknown, run, stopwatch, unnamedGroup, visit } from "./registry.mjs";

/** @typedef {Record<string, any>} Options */

/**
 * A task as the file gave it.
 * @typedef {object} Given
 * @property {any} bench
 * @property {(this: unknown) => any} fn
 * @property {Options} options
 * @property {import("./registry.mjs").Ticket} [ticket]
 * @property {number} [figureMs]
 * @property {boolean} [isSynchronous]
 */

const HOOKS = ["beforeAll", "beforeEach", "afterEach", "afterAll"];
/** These only steer tinybench's own timing. */
const STEERING = ["async", "iterations", "retainSamples", "signal", "throws", "time", "warmup", "warmupIterations", "warmupTime"];
const FEWEST_CALLS = { time: 0, iterations: 2, warmupTime: 0, warmupIterations: 1 };

/** @type {WeakMap<object, Given>} */
const tasks = new WeakMap();
/** @type {WeakMap<object, {setup?: Function, teardown?: Function, group?: string}>} */
const benches = new WeakMap();
/** @type {WeakSet<object>} */
const adopted = new WeakSet();
/** The clocks that tinybench itself offers, which all tell the same time as ours.
 * @type {Set<unknown>} */
const usualClocks = new Set([performance.now]);
/** vitest knows the group of the task that is running, and gives every Bench a clock. It is told when calls begin and end.
 * @type {{groupOf?: (taskName: string) => string | undefined, onCalls?: (areBeginning: boolean) => void}} */
export const vitest = {};

/** tinybench 3 to 5 keep a Bench's options in an object of their own.
 * @type {(bench: any) => Options} */
const optionsOf = (bench) => ("time" in bench ? bench : bench.opts);

/** @type {(given: Given) => () => object} */
const doingNothing = (given) => () => ({ overriddenDuration: given.figureMs });

/** @type {(result: any) => number | undefined} */
const markedMs = (result) => (typeof result?.overriddenDuration === "number" ? result.overriddenDuration : undefined);

/**
 * Reads the time of each call as tinybench does: from what it returns, or else from the Bench's clock.
 * @param {() => any} body
 * @param {() => number} clockMs
 * @param {number} [spentMs]
 * @returns {Pick<Case, "body" | "takeOwnTimeMs">}
 */
function timingEachCall(body, clockMs, spentMs) {
  const { add, takeOwnTimeMs } = stopwatch();
  if (spentMs !== undefined) add(spentMs);
  return {
    takeOwnTimeMs,
    body() {
      const startedMs = clockMs();
      const note = (/** @type {unknown} */ result) => add(markedMs(result) ?? clockMs() - startedMs);
      const result = body();
      return typeof result?.then === "function" ? result.then(note) : note(result);
    },
  };
}

/** @type {(bench: any) => (() => number) | undefined} */
function ownClock(bench) {
  const { now, timestampProvider } = optionsOf(bench);
  const clock = timestampProvider?.fn ?? now;
  const isUsual = !clock || usualClocks.has(clock) || clock === /** @type {any} */ (globalThis).Bun?.nanoseconds;
  return isUsual || (vitest.groupOf && timestampProvider) ? undefined : now;
}

/** Where a task keeps its hooks. From tinybench 6 on, that is private.
 * @type {(task: object) => string} */
const hooksField = (task) => ("opts" in task ? "opts" : "fnOpts");

/**
 * A Bench's `setup` may give its task hooks, which is the only way to have them in vitest's `bench`. So it sees the
 * task's own, while tinybench goes on seeing none.
 * @type {(task: any, given: Given, mode: string) => Steps<void>}
 */
function* setUp(task, given, mode) {
  const field = hooksField(task);
  const withoutHooks = task[field];
  task[field] = given.options;
  try {
    yield benches.get(given.bench)?.setup?.call(given.bench, task, mode);
  } finally {
    [given.options, task[field]] = [task[field], withoutHooks];
  }
}

/** @type {(task: any, given: Given, mode: string) => Steps<Case>} */
function* open(task, given, mode) {
  const { bench, fn } = given;
  const { teardown } = benches.get(bench) ?? {};
  if (bench.concurrency) throw `tinybench's concurrency "${bench.concurrency}" runs calls at once, and tickbench times one at a time`;
  yield* setUp(task, given, mode);
  const { options } = given;
  refuseUnknown(options, [...HOOKS, ...STEERING], "a tinybench task");
  // tinybench 2 tells a task's hooks nothing.
  const [beforeAll, beforeEach, afterEach, afterAll] = HOOKS.map((name) => options[name]?.bind(task, ...(task.loop ? [] : [mode])));
  yield beforeAll?.();
  vitest.onCalls?.(true);
  /** @type {(hook: () => unknown) => Steps<void>} */
  function* betweenCalls(hook) {
    vitest.onCalls?.(false);
    yield hook();
    vitest.onCalls?.(true);
  }
  const [each, after] = [beforeEach, afterEach].map((hook) => (hook && vitest.onCalls ? () => run(betweenCalls(hook)) : hook));

  // The result of `beforeEach` is no input, and the function may have a parameter with a default.
  const body = beforeEach ? () => fn.call(task) : fn.bind(task);
  const clockMs = ownClock(bench);
  /** @type {Case["withOwnTime"]} */
  const withOwnTime = (result, calls) => {
    const ms = markedMs(result);
    return ms === undefined ? undefined : timingEachCall(body, () => performance.now(), ms * calls);
  };
  /** @type {() => Steps<void>} */
  function* close() {
    const signal = [options.signal, optionsOf(bench).signal].find((signal) => signal?.aborted);
    vitest.onCalls?.(false);
    yield afterAll?.();
    yield teardown?.call(bench, task, mode);
    if (signal) throw `it was aborted while it was measured: ${signal.reason?.message ?? signal.reason}`;
  }
  const timing = clockMs ? timingEachCall(body, clockMs) : { body, withOwnTime };
  return { ...timing, each, afterEach: after, alternates: Boolean(beforeEach), close: () => run(close()) };
}

/** @type {(task: any, given: Given) => import("./registry.mjs").Ticket} */
function ticketFor(task, given) {
  const known = benches.get(given.bench) ?? {};
  const ofVitest = vitest.groupOf?.(task.name);
  if (ofVitest === undefined) known.group ??= given.bench.name ?? unnamedGroup();
  return declare({ group: ofVitest ?? known.group ?? "", name: task.name, open: () => open(task, given, "run") });
}

/** @type {(task: any, mode: string) => Steps<void>} */
function* inPlaceOfSetup(task, mode) {
  const given = /** @type {Given} */ (tasks.get(task));
  given.ticket ??= ticketFor(task, given);
  const { ticket } = given;
  if (mode !== "warmup") {
    // After a `reset`, the same task is another benchmark.
    given.ticket = undefined;
    given.figureMs = yield visit(ticket, given.isSynchronous);
  } else if (ticket.role !== "skip") {
    // The calls that warm it up come later, but its hooks may count on this round of them.
    try {
      yield (yield* open(task, given, mode)).close?.();
    } catch {
      // The same fault comes again when it is run.
    }
  }
}

/** @type {(task: any, mode?: string) => unknown} */
const ourSetup = (task, mode = "run") => run(inPlaceOfSetup(task, mode));
const ourTeardown = () => {};

/** @type {(task: any, isSynchronous: boolean) => void} */
function takeOver(task, isSynchronous) {
  if (!tasks.has(task)) {
    if (typeof task.fn !== "function") throw new Error("tickbench cannot reach a Task that was made with `new`: use `bench.add`");
    const given = { bench: task.bench, fn: task.fn, options: task.opts ?? task.fnOpts ?? {} };
    tasks.set(task, given);
    Object.assign(task, { fn: doingNothing(given), [hooksField(task)]: {} });
  }
  const given = Object.assign(/** @type {Given} */ (tasks.get(task)), { isSynchronous });
  const [options, known] = [optionsOf(given.bench), benches.get(given.bench) ?? {}];
  benches.set(given.bench, known);
  if (options.setup !== ourSetup) known.setup = options.setup;
  if (options.teardown !== ourTeardown) known.teardown = options.teardown;
  Object.assign(options, FEWEST_CALLS, { setup: ourSetup, teardown: ourTeardown });
}

/**
 * @param {any} tinybench What the package exports.
 * @returns {void}
 */
export function adopt(tinybench) {
  const { Bench, Task } = tinybench;
  if (adopted.has(Bench)) return;
  adopted.add(Bench);
  for (const clock of Object.values(tinybench)) usualClocks.add(clock?.fn ?? clock);

  const { add } = Bench.prototype;
  /** @this {any} @type {(name: string, fn: () => unknown, options?: Options) => unknown} */
  Bench.prototype.add = function (name, fn, options = {}) {
    const given = { bench: this, fn, options };
    add.call(this, name, doingNothing(given), { signal: options.signal });
    tasks.set(this.getTask(name), given);
    return this;
  };
  for (const name of ["run", "runSync", "warmup", "warmupSync"].filter((name) => name in Task.prototype)) {
    const own = Task.prototype[name];
    Task.prototype[name] = function () {
      takeOver(this, name.endsWith("Sync"));
      return own.call(this);
    };
  }
}
