// Stands in for `Deno.bench`, which does nothing outside `deno bench`. The benchmarks of a group are compared.

import { declare, refuseUnknown, stopwatch, visit, whenLoaded } from "./registry.mjs";

/** @typedef {{name: string, fn: (context?: object) => unknown, group?: string, baseline?: boolean, only?: boolean, ignore?: boolean}} Definition */

const IMPLEMENTED = ["name", "fn", "group", "baseline", "only", "ignore"];
/** These only steer Deno's own timing and checks. */
const STEERING = ["n", "warmup", "permissions", "sanitizeExit"];

/** @type {Definition[]} */
const definitions = [];

/** @type {(definition: Definition) => Steps<Case>} */
function* open(definition) {
  refuseUnknown(definition, [...IMPLEMENTED, ...STEERING], "Deno.bench");
  const { name, fn } = definition;
  if (fn.length === 0) return { body: fn };
  const { start, end, takeOwnTimeMs } = stopwatch();
  const context = { name, origin: "file:///", start, end };
  const body = () => {
    start();
    const result = fn(context);
    if (result instanceof Promise) return result.finally(end);
    end();
    return result;
  };
  return { body, takeOwnTimeMs };
}

/** @type {(...given: any[]) => void} */
export function bench(...given) {
  const [name, options, fn] = ["string", "object", "function"].map((type) => given.find((value) => typeof value === type));
  definitions.push({ ...options, name: name ?? options?.name ?? fn.name, fn: fn ?? options.fn });
}

whenLoaded(async () => {
  const isNarrowed = definitions.some(({ only }) => only);
  const chosen = definitions.filter(({ only, ignore }) => !ignore && (only || !isNarrowed));
  // Deno runs those without a group first, and then group by group.
  for (const group of new Set([undefined, ...chosen.map((each) => each.group)])) {
    for (const each of chosen.filter((each) => each.group === group)) {
      await visit(declare({ group: group ?? each.name, name: each.name, isBaseline: each.baseline, open: () => open(each) }));
    }
  }
  return definitions.length > 0;
});

export { bench as "Deno.bench" };
