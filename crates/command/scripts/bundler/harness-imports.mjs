// What an import of a harness becomes in a bundle. It also notes which harnesses a file uses, and where they are.

import { existsSync, readFileSync } from "node:fs";
import { builtinModules, createRequire } from "node:module";
import { dirname, join } from "node:path";
import { HARNESSES_DIR, nearest } from "./paths.mjs";

const ours = (/** @type {string} */ name) => JSON.stringify(join(HARNESSES_DIR, `${name}.mjs`));
/** What vitest offers that works without its runner. */
const OF_VITEST = ["assert", "assertType", "chai", "createExpect", "expect", "expectTypeOf", "should", "vi", "vitest"];
const IS_ASKED_AGAIN = "is asked again";

/** The module that hands the package at a path to us, and then to the file.
 * @type {Record<string, (path: string) => string>} */
const WRAPPERS = {
  tinybench: (path) => `import * as real from ${JSON.stringify(path)}; import { adopt } from ${ours("tinybench")};
    adopt(real); export * from ${JSON.stringify(path)}; export default real.Bench;`,
  // It loads its dependencies in a way that no bundler sees.
  benchmark(path) {
    const [lodash, platform] = ["lodash", "platform"].map((name) => createRequire(path).resolve(name));
    const smallLodash = [join(dirname(lodash), "lodash.min.js"), lodash].find(existsSync);
    return `const context = { _: require(${JSON.stringify(smallLodash)}), platform: require(${JSON.stringify(platform)}) };
      module.exports = require(${ours("benchmark")}).adopt(require(${JSON.stringify(path)}).runInContext(context));
      module.exports.Benchmark = module.exports;`;
  },
  // Its assertions ask a worker's state for the running test, and there is none.
  vitest: (path) => `import "data:text/javascript,globalThis.__vitest_worker__ = { config: { expect: {} }, environment: {}, ctx: {} };";
    import { expect } from ${JSON.stringify(path)}; import { testContext } from ${ours("vitest")}; testContext.expect = expect;
    export * from ${ours("vitest")}; export { ${OF_VITEST} } from ${JSON.stringify(path)};`,
};

/**
 * @param {Findings} findings
 * @returns {import("esbuild").Plugin}
 */
export const harnessImports = (findings) => ({
  name: "harnesses",
  setup(build) {
    build.onResolve({ filter: /^(npm:)?(vitest|tinybench|mitata|benchmark)(@[^/]*)?$/ }, async ({ path: specifier, kind, importer, resolveDir, pluginData }) => {
      if (pluginData === IS_ASKED_AGAIN) return;
      const name = specifier.replace("npm:", "").split("@")[0];
      const find = async (/** @type {string} */ resolveDir, as = kind) => (await build.resolve(name, { kind: as, resolveDir, pluginData: IS_ASKED_AGAIN })).path;
      const installed = await find(resolveDir);
      const isStoodInFor = name === "mitata" || name === "vitest";
      const path = isStoodInFor ? join(HARNESSES_DIR, `${name}.mjs`) : installed || (await find(HARNESSES_DIR));
      if (!importer.startsWith(HARNESSES_DIR)) {
        findings.harnesses.push({ name, specifier, path, isInstalled: Boolean(installed), isRequired: kind === "require-call" });
        // An import in TypeScript or JSX may be compiled to `require`, for which a package may have another build.
        const required = installed && !isStoodInFor && /\.(c?ts|[jt]sx)$/.test(importer) && (await find(resolveDir, "require-call"));
        if (required && required !== path) findings.harnesses.push({ name, specifier, path: required, isInstalled: true, isRequired: true });
      }
      if (name === "vitest" && installed && existsSync(importer) && new RegExp(`\\b(${OF_VITEST.slice(0, -1).join("|")})\\b`).test(readFileSync(importer, "utf8"))) {
        return { path: name, namespace: "harness", pluginData: installed };
      }
      return isStoodInFor ? { path } : { path: `${name}-${versionOf(path)}`, namespace: "harness", pluginData: path };
    });
    build.onLoad({ filter: /^/, namespace: "harness" }, ({ path, pluginData }) => ({
      contents: WRAPPERS[path.split("-")[0]](pluginData),
      resolveDir: HARNESSES_DIR,
    }));

    // Benchmark.js looks for the global object under Node's name, and for lodash there before it asks for it.
    build.onLoad({ filter: /node_modules[\\/]benchmark[\\/]benchmark\.js$/ }, ({ path }) => ({
      contents: `var global = globalThis; ${readFileSync(path, "utf8")}`,
    }));

    // vitest's runner comes in one file with its assertions, and is never started here.
    build.onResolve({ filter: /^[a-z]/ }, ({ path, importer }) => {
      const isOfRunner = builtinModules.includes(path.replace("node:", "")) || path.startsWith("vite/");
      const isOfVitest = isOfRunner && /node_modules[\\/]@?vitest[\\/]/.test(importer);
      if (isOfVitest && (build.initialOptions.platform === "browser" || path.startsWith("vite/"))) return { path, namespace: "unused" };
    });
    build.onLoad({ filter: /^/, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
});

/** @type {(path: string) => string} */
const versionOf = (path) => JSON.parse(readFileSync(nearest(dirname(path), ["package.json"]) ?? "", "utf8")).version;
