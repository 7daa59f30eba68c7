// Stands in for vitest's way to declare benchmarks, where vitest itself cannot run them: in a bundle, or in a
// project that has not installed it. As vitest does, it hands them to tinybench.

import { Bench } from "tinybench";
import { declareFailure, refuseUnknown, whenLoaded } from "./registry.mjs";
import { vitest as forTinybench } from "./tinybench.mjs";

/**
 * A `describe`, `test` or `bench`, or the file itself.
 * @typedef {object} Item
 * @property {string} kind
 * @property {string[]} path
 * @property {Record<string, any>} options
 * @property {(...values: any[]) => any} fn
 * @property {Item[]} children
 * @property {Record<string, (() => any)[]>} hooks
 */

/** These only steer how vitest schedules and prints tests. */
const STEERING = ["concurrent", "meta", "repeats", "retry", "sequential", "shuffle", "tags", "timeout"];

/** @type {(kind: string, path: string[], options?: object, fn?: any) => Item} */
const newItem = (kind, path, options = {}, fn = () => {}) => ({
  kind,
  path,
  options,
  fn,
  children: [],
  hooks: { beforeAll: [], afterAll: [], beforeEach: [], afterEach: [] },
});
const root = newItem("describe", []);
let current = root;
let runningGroup = "";
forTinybench.groupOf = () => runningGroup;

/**
 * Something of vitest's that is not timing. Any use of it fails, and says what is needed.
 * @param {string} name
 * @returns {any}
 */
function unavailable(name) {
  const refuse = () => {
    throw `${name} needs vitest itself: install it with \`npm install --save-dev vitest\`, and run this in Node`;
  };
  return new Proxy(() => {}, { apply: refuse, construct: refuse, get: refuse });
}

const nameOf = (/** @type {any} */ name) => String(typeof name === "function" ? name.name || "<anonymous>" : name);
const functionIn = (/** @type {any[]} */ values) => values.find((value) => typeof value === "function");
const optionsIn = (/** @type {any[]} */ values) => values.find((value) => typeof value === "object") ?? {};

/** Fills in `%s`, `%#` and `$name`, as `each` does.
 * @type {(template: string, values: any[], index: number) => string} */
function titled(template, values, index) {
  const queue = [...values];
  const text = (/** @type {unknown} */ value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  return template
    .replaceAll("%#", String(index))
    .replace(/%[sdifjo]/g, () => text(queue.shift()))
    .replace(/\$(\w+)/g, (whole, name) => text(values[0]?.[name] ?? whole));
}

/**
 * A function that declares one kind of item, with `skip`, `only`, `each` and the like on it.
 * @param {string} kind
 * @param {object} [marks]
 * @returns {any}
 */
function declarer(kind, marks = {}) {
  /** @type {(name: unknown, ...rest: any[]) => void} */
  const declare = (name, ...rest) => {
    const options = { skip: !functionIn(rest), ...marks, ...optionsIn(rest) };
    current.children.push(newItem(kind, [...current.path, nameOf(name)], options, functionIn(rest)));
  };
  /** @type {(spreads: boolean) => (rows: unknown[]) => (name: string, ...rest: any[]) => void} */
  const forRows = (spreads) => (rows) => (name, ...rest) => {
    if ("raw" in rows) unavailable("A table in a template")();
    for (const [index, row] of rows.entries()) {
      const values = Array.isArray(row) ? row : [row];
      const fn = (/** @type {unknown} */ context) => functionIn(rest)(...(spreads ? values : [row, context]));
      declare(titled(name, values, index), fn, optionsIn(rest));
    }
  };
  const marked = (/** @type {object} */ more) => declarer(kind, { ...marks, ...more });
  Object.assign(declare, {
    each: forRows(true),
    for: forRows(false),
    skipIf: (/** @type {unknown} */ condition) => marked(condition ? { skip: true } : {}),
    runIf: (/** @type {unknown} */ condition) => marked(condition ? {} : { skip: true }),
    extend: unavailable("test.extend"),
    fails: unavailable("test.fails"),
  });
  for (const name of ["skip", "todo", "only", "concurrent", "sequential", "shuffle"]) {
    Object.defineProperty(declare, name, { get: () => marked({ [name]: true }) });
  }
  return declare;
}

/** @type {(rivals: {name: string, fn: () => unknown, options?: object}[], options?: object) => Promise<Map<string, object>>} */
async function compare(rivals, options) {
  const tinybench = new Bench(options);
  for (const rival of rivals) tinybench.add(rival.name, rival.fn, rival.options);
  // Up to vitest 4, a task is one of tinybench 2, whose hooks are in this field.
  for (const task of tinybench.tasks) task.opts ??= {};
  await tinybench.run();
  return new Map(tinybench.tasks.map((/** @type {any} */ task) => [task.name, { ...task.result, name: task.name }]));
}

/** Since vitest 5, a test is handed this.
 * @type {(name: unknown, ...rest: any[]) => object} */
function benchOfTest(name, ...rest) {
  const { writeResult: _file, perProject: _table, ...options } = optionsIn(rest);
  const rival = { name: nameOf(name), fn: functionIn(rest), options };
  return { ...rival, run: async (/** @type {object} */ options) => (await compare([rival], options)).get(rival.name) };
}
benchOfTest.compare = (/** @type {any[]} */ ...given) => compare(given.filter((each) => each.fn), given.find((each) => !each.fn));
benchOfTest.from = unavailable("bench.from");

/** @type {(suite: Item) => Promise<void>} */
async function collect(suite) {
  current = suite;
  await suite.fn();
  for (const child of suite.children) if (child.kind === "describe") await collect(child);
}

/** @type {(item: Item) => boolean} */
const hasOnly = (item) => item.options.only || item.children.some(hasOnly);
/** @type {(item: Item) => boolean} */
const hasTests = (item) => item.kind === "test" || item.children.some(hasTests);

/**
 * Runs something between hooks. What a hook before it returns is run after it. A failure is listed as a case.
 * @param {Item} item
 * @param {(() => any)[]} before
 * @param {(() => any)[]} after
 * @param {() => Promise<unknown>} work
 * @returns {Promise<void>}
 */
async function between(item, before, after, work) {
  const cleanUps = [];
  try {
    try {
      refuseUnknown(item.options, ["skip", "todo", "only", ...STEERING], `vitest's ${item.kind}`);
      for (const hook of before) cleanUps.push(await hook());
      await work();
    } finally {
      for (const hook of [...after.toReversed(), ...cleanUps.toReversed()]) if (typeof hook === "function") await hook();
    }
  } catch (error) {
    declareFailure(`(the rest of ${item.path.join(" > ") || "the file"})`, error);
  }
}

/** @type {(suite: Item, outer: Item[]) => Promise<void>} */
async function runSuite(suite, outer) {
  const [suites, isNarrowed] = [[...outer, suite], suite.children.some(hasOnly)];
  const chosen = suite.children.filter((item) => !item.options.skip && !item.options.todo && (!isNarrowed || hasOnly(item)));
  const hooks = (/** @type {string} */ name) => suites.flatMap((each) => each.hooks[name]);
  const runChildren = async () => {
    for (const child of chosen) {
      runningGroup = child.path.join(" > ");
      if (child.kind === "describe") await runSuite(child, suites);
      if (child.kind === "test") await between(child, hooks("beforeEach"), hooks("afterEach"), () => child.fn(testContext));
    }
    runningGroup = suite.path.join(" > ");
    for (const { kind, path, fn, options } of chosen) if (kind === "bench") await compare([{ name: path.at(-1) ?? "", fn }], options);
  };
  // Up to vitest 4, benchmarks are not tests, and only the file's own hooks run around them.
  const { beforeAll, afterAll } = suite === root || hasTests(suite) ? suite.hooks : { beforeAll: [], afterAll: [] };
  await between(suite, beforeAll, afterAll, runChildren);
}

whenLoaded(async () => {
  await collect(root);
  await runSuite(root, []);
  return true;
});

/** @type {(name: string) => (hook: () => unknown) => void} */
const hook = (name) => (fn) => void current.hooks[name].push(fn);

export const describe = declarer("describe");
export const suite = describe;
export const bench = declarer("bench");
export const test = declarer("test");
export const it = test;
export const [beforeAll, afterAll, beforeEach, afterEach] = ["beforeAll", "afterAll", "beforeEach", "afterEach"].map(hook);
export const expect = unavailable("expect");
export const testContext = { bench: benchOfTest, expect, skip: unavailable("skip"), onTestFinished: unavailable("onTestFinished") };
export const assert = unavailable("assert");
export const assertType = unavailable("assertType");
export const aroundAll = unavailable("aroundAll");
export const aroundEach = unavailable("aroundEach");
export const BenchmarkRunner = unavailable("BenchmarkRunner");
export const chai = unavailable("chai");
export const createExpect = unavailable("createExpect");
export const EvaluatedModules = unavailable("EvaluatedModules");
export const expectTypeOf = unavailable("expectTypeOf");
export const inject = unavailable("inject");
export const onTestFailed = unavailable("onTestFailed");
export const onTestFinished = unavailable("onTestFinished");
export const recordArtifact = unavailable("recordArtifact");
export const should = unavailable("should");
export const Snapshots = unavailable("Snapshots");
export const TestRunner = unavailable("TestRunner");
export const vi = unavailable("vi");
export const vitest = vi;
