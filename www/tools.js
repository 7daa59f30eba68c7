// Loads the page's other parts on demand.

import { moduleOfTool } from "./tool-modules.js";

/**
 * Calls an export of one in a worker that ends afterwards, which frees its memory.
 * @param {string} name
 * @param {unknown[]} args
 * @returns {Promise<unknown>}
 */
function callTool(name, args) {
  const worker = new Worker("tools-loader.js", { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => ("error" in data ? reject(data.error) : resolve(data.value));
    worker.onerror = () => reject("part of the page could not be loaded: check the connection");
    worker.postMessage({ module: moduleOfTool(name), name, args });
  }).finally(() => worker.terminate());
}

/**
 * Calls an export of one of the site's scripts.
 * @type {(file: string, name: string, args: unknown[]) => Promise<unknown>}
 */
const callScript = async (file, name, args) => (await import(new URL(file, location.href).href))[name](...args);

Object.assign(globalThis, { callTool, callScript });
