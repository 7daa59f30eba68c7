// Starts the page inside a file that travels. crates/core/exchange/src/one_file.rs writes such a file.

import { moduleOfTool } from "./tool-modules.js";
import { fetchModule, unpack } from "./unpack.js";

const lines = document.getElementById("tickbench-parts")?.textContent?.trim().split(/\s*\n\s*/) ?? [];
const parts = new Map(lines.map((line) => /** @type {[string, string]} */ (line.split(" "))));

/** The file is the whole site. */
globalThis.fetch = async (/** @type {RequestInfo | URL} */ name) => {
  const text = parts.get(String(name));
  if (!text) throw new Error("that is not in this file");
  const stream = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]).stream();
  return new Response(await new Response(String(name).endsWith(".xz") ? stream : stream.pipeThrough(new DecompressionStream("deflate"))).blob());
};

/**
 * @param {string} name
 * @returns {Promise<Record<string, any>>}
 */
async function started(name) {
  if (!parts.has(`tickbench-${name}.js`)) throw "this file has only what its own run takes: open it on a tickbench site for that";
  const glue = await import(`data:text/javascript,${encodeURIComponent(await (await fetch(`tickbench-${name}.js`)).text())}`);
  await glue.default({ module_or_path: fetchModule(`tickbench-${name}_bg.wasm.xz`) });
  return glue;
}

/** @type {Map<string, Promise<Record<string, any>>>} */
const tools = new Map();

/**
 * A page from the disk cannot start a worker from a module, so these run in the page.
 * @param {string} name
 * @param {unknown[]} args
 * @returns {Promise<unknown>}
 */
async function callTool(name, args) {
  const module = moduleOfTool(name);
  tools.set(module, tools.get(module) ?? started(module));
  return (await tools.get(module))?.[name](...args);
}

/** @type {(cause: string) => void} */
function tell(cause) {
  const status = document.querySelector(".toolbar .status");
  if (status) Object.assign(status, { className: "warning", textContent: `${cause}, so it cannot be run. Ask for it again.` });
}

/**
 * Of the site's scripts, a run calls only this one.
 * @type {(file: "unpack.js", name: "unpack", args: [Uint8Array<ArrayBuffer>]) => Promise<Uint8Array>}
 */
const callScript = (_file, _name, [packed]) => unpack(packed);

Object.assign(globalThis, { callTool, callScript });
if (!parts.has("end")) tell("This file is cut short");
else started("web").catch(() => tell("This file is damaged, or this browser is too old for it"));
