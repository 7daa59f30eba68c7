// Stands in for vitest. The benchmarks of a `describe` are compared, and so are those of a `bench.compare`.

import { runAsync, whenLoaded } from "./registry.mjs";
import { openTask } from "./tinybench.mjs";

/**
 * A `describe`, `test` or `bench`, with its arguments after the name.
 * @typedef {{kind: string, name: string, isOnly: boolean, rest: any[], children: Item[]}} Item
 */

/** @type {Item} */
const root = { kind: "describe", name: "", isOnly: false, rest: [], children: [] };
let current = root;

const nameOf = (/** @type {any} */ name) => String(typeof name === "function" ? name.name : name);
const functionIn = (/** @type {any[]} */ values) => values.find((value) => typeof value === "function");
const optionsIn = (/** @type {any[]} */ values) => values.find((value) => typeof value === "object") ?? {};

/** Fills in `%s` and `$name`, as `each` does.
 * @type {(template: string, values: any[]) => string} */
function titled(template, values) {
  const queue = [...values];
  const text = (/** @type {unknown} */ value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  return template.replace(/%[sdifjo]/g, () => text(queue.shift())).replace(/\$(\w+)/g, (whole, name) => text(values[0]?.[name] ?? whole));
}

/**
 * A function that declares one kind of item, with `skip`, `only`, `each` and the like on it.
 * @param {string} kind
 * @param {{isSkipped?: boolean, isOnly?: boolean}} [marks]
 * @returns {any}
 */
function declarer(kind, marks = {}) {
  /** @type {(name: unknown, ...rest: any[]) => void} */
  const declare = (name, ...rest) => {
    if (!marks.isSkipped && functionIn(rest)) current.children.push({ kind, name: nameOf(name), isOnly: Boolean(marks.isOnly), rest, children: [] });
  };
  /** @type {(spreads: boolean) => (rows: unknown[]) => (name: string, ...rest: any[]) => void} */
  const forRows = (spreads) => (rows) => (name, ...rest) => {
    for (const row of rows) {
      const values = Array.isArray(row) ? row : [row];
      declare(titled(name, values), (/** @type {unknown} */ context) => functionIn(rest)(...(spreads ? values : [row, context])), optionsIn(rest));
    }
  };
  const marked = (/** @type {object} */ more) => declarer(kind, { ...marks, ...more });
  Object.assign(declare, {
    each: forRows(true),
    for: forRows(false),
    skipIf: (/** @type {unknown} */ condition) => marked({ isSkipped: marks.isSkipped || Boolean(condition) }),
    runIf: (/** @type {unknown} */ condition) => marked({ isSkipped: marks.isSkipped || !condition }),
  });
  const modifiers = { skip: { isSkipped: true }, todo: { isSkipped: true }, only: { isOnly: true }, concurrent: {}, sequential: {}, shuffle: {} };
  for (const [name, more] of Object.entries(modifiers)) Object.defineProperty(declare, name, { get: () => marked(more) });
  return declare;
}

/** @type {(group: string, name: string, rest: any[]) => import("./registry.mjs").Declared} */
const declared = (group, name, rest) => ({ group, name, open: () => openTask({ name, fn: functionIn(rest), opts: optionsIn(rest) }, optionsIn(rest)) });

/** Since vitest 5, a test is handed `bench`.
 * @type {(group: string) => object} */
function contextOf(group) {
  /** @type {(name: unknown, ...rest: any[]) => object} */
  const bench = (name, ...rest) => {
    const own = declared(group, nameOf(name), rest);
    return { name: own.name, own, run: () => runAsync([own], {}) };
  };
  const compare = (/** @type {any[]} */ ...rivals) => runAsync(rivals.flatMap((rival) => rival.own ?? []), { get: () => ({}) });
  return { bench: Object.assign(bench, { compare, from: () => ({}) }), expect };
}

/** @type {(suite: Item) => Promise<void>} */
async function collect(suite) {
  current = suite;
  await functionIn(suite.rest)?.();
  for (const child of suite.children) if (child.kind === "describe") await collect(child);
}

/** @type {(item: Item) => boolean} */
const hasOnly = (item) => item.isOnly || item.children.some(hasOnly);

/** @type {(suite: Item, path: string[]) => Promise<void>} */
async function visit(suite, path) {
  const isNarrowed = suite.children.some(hasOnly);
  const chosen = (/** @type {string[]} */ ...kinds) =>
    suite.children.filter((item) => kinds.includes(item.kind) && (!isNarrowed || item.kind === "hook" || hasOnly(item)));
  for (const hook of chosen("hook")) await hook.rest[0]();
  await runAsync(chosen("bench").map(({ name, rest }) => declared(path.join(" > "), name, rest)), null);
  for (const child of chosen("test", "describe")) {
    const inner = [...path, child.name];
    await (child.kind === "test" ? functionIn(child.rest)(contextOf(inner.join(" > "))) : visit(child, inner));
  }
}

whenLoaded(async () => {
  await collect(root);
  await visit(root, []);
});

export const describe = declarer("describe");
export const suite = describe;
export const bench = declarer("bench");
export const test = declarer("test");
export const it = test;
export const beforeAll = (/** @type {() => unknown} */ hook) => declarer("hook")("", hook);
export const beforeEach = beforeAll;
/** A fork ends with its benchmark, so there is nothing left to tidy. */
export const afterAll = () => {};
export const afterEach = afterAll;

/** Assertions are vitest's to check. Here every matcher is accepted, and does nothing.
 * @type {any} */
export const expect = new Proxy(() => {}, { get: (_, name) => (name === "then" ? undefined : expect), apply: () => expect });
