// Node's own modules, for code that every fork loads. `import` would also load all that they load on first use.

import { createRequire } from "node:module";

/** @type {{
 *   (name: "node:fs"): typeof import("node:fs"),
 *   (name: "node:buffer"): typeof import("node:buffer"),
 *   (name: "node:net"): typeof import("node:net"),
 *   (name: "node:process"): typeof import("node:process"),
 *   (name: "node:inspector"): typeof import("node:inspector"),
 * }} */
export const builtIn = createRequire(import.meta.url);
