// The first of vitest's setup files. vitest rewrites its imports, and the fork's own code must be Node's to load.

import { createRequire } from "node:module";
import * as vitest from "vitest";

const { becomeFork } = await createRequire(import.meta.url)("./vitest-worker.cjs");
await becomeFork(vitest, vitest.TestRunner?.getCurrentSuite ?? (await import(/* @vite-ignore */ "vitest".concat("/suite"))).getCurrentSuite);
