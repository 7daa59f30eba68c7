// What only V8's inspector can do: sample, for `tickbench profile`, and look inside a proxy.

import { builtIn } from "../bundler/built-in.mjs";

/** @type {import("node:inspector").Session | undefined} */
let inspector;

/**
 * A session with the thread's own engine answers at once.
 * @type {(method: string, params?: object) => any}
 */
function post(method, params = {}) {
  if (!inspector) {
    inspector = new (builtIn("node:inspector").Session)();
    inspector.connect();
  }
  let answer;
  inspector.post(method, params, (_, result) => {
    answer = result;
  });
  return answer;
}

/**
 * Starts the sampler, or stops it and gives its profile.
 * @param {{sampler: "start" | "stop", periodUs?: number}} request
 * @returns {unknown}
 */
export function sample({ sampler, periodUs }) {
  if (sampler === "stop") return post("Profiler.stop")?.profile ?? null;
  post("Profiler.enable");
  post("Profiler.setSamplingInterval", { interval: periodUs });
  post("Profiler.start");
  return null;
}

/**
 * @param {object} proxy
 * @returns {any}
 */
export function targetOf(proxy) {
  // The inspector knows objects by an id, so they change hands in a global.
  const held = { value: proxy };
  Object.defineProperty(globalThis, "__tickbenchHeld", { value: held, configurable: true });
  const { objectId } = post("Runtime.evaluate", { expression: "__tickbenchHeld.value" }).result;
  const { internalProperties } = post("Runtime.getProperties", { objectId, ownProperties: true });
  const target = internalProperties.find((/** @type {any} */ { name }) => name === "[[Target]]").value;
  post("Runtime.callFunctionOn", { objectId: target.objectId, functionDeclaration: "function () { __tickbenchHeld.value = this; }" });
  return held.value;
}
