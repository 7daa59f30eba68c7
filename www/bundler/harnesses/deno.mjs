// Stands in for `Deno.bench`, in any runtime or browser. The benchmarks of a group are compared.

import { handOver, stopwatch, whenLoaded } from "./registry.mjs";

/** @typedef {{name: string, fn: (context?: object) => unknown, group?: string, baseline?: boolean, only?: boolean, ignore?: boolean}} Definition */

/** @type {Definition[]} */
const definitions = [];

/** @type {(definition: Definition) => Case} */
function open({ name, fn }) {
  if (fn.length === 0) return { body: fn };
  const { start, end, takeOwnTimeMs } = stopwatch();
  const context = { name, start, end };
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
function bench(...given) {
  const [name, options, fn] = ["string", "object", "function"].map((type) => given.find((value) => typeof value === type));
  definitions.push({ ...options, name: name ?? options?.name ?? fn.name, fn: fn ?? options.fn });
}

whenLoaded(() => {
  const isNarrowed = definitions.some(({ only }) => only);
  const chosen = definitions.filter(({ only, ignore }) => !ignore && (only || !isNarrowed));
  handOver(chosen.map((each) => ({ group: each.group ?? each.name, name: each.name, isBaseline: each.baseline, open: () => open(each) })));
});

export { bench as "Deno.bench" };
