// Loads the module that draws the lessons' pictures, the first time that one is asked for.

import { fetchModule } from "./unpack.js";

/** @typedef {{ draw(request: string, own?: string, recorded?: string): string }} Painter */

/** @type {Promise<Painter> | undefined} */
let painter;

/**
 * @param {string} name
 * @returns {Promise<string>}
 */
async function fetchText(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name} could not be loaded: ${response.status}`);
  return response.text();
}

/** @returns {Promise<Painter>} */
async function load() {
  const hasCourse = document.documentElement.dataset.course !== "false";
  const glue = import(new URL("tickbench-pictures-module.js", location.href).href);
  const [tools, module, pictures] = await Promise.all([glue, fetchModule("tickbench-pictures-module_bg.wasm.xz"), hasCourse ? fetchText("course-pictures.json") : "{}"]);
  await tools.default({ module_or_path: module });
  return new tools.Painter(pictures);
}

/**
 * @param {string} request
 * @param {string | undefined} own The reader's record.
 * @param {string | undefined} recorded The native record that came with the site.
 * @returns {Promise<string>}
 */
export async function draw(request, own, recorded) {
  // After a failure, the next picture tries again.
  painter ??= load().catch((cause) => {
    painter = undefined;
    throw cause;
  });
  return (await painter).draw(request, own, recorded);
}
