// V8's sampler, for `tickbench profile`.

import { createRequire } from "node:module";

/** @type {import("node:inspector").Session} */
let inspector;

/**
 * A session with the thread's own engine answers at once.
 * @type {(method: string, params?: object) => any}
 */
function post(method, params = {}) {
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
  inspector = new (createRequire(import.meta.url)("node:inspector").Session)();
  inspector.connect();
  post("Profiler.enable");
  post("Profiler.setSamplingInterval", { interval: periodUs });
  post("Profiler.start");
  return null;
}
