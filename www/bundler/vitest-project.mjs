// The project's own vitest: how it is started, and what of its configuration a bundle can keep.

import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { isUsersOwn, nearest } from "./paths.mjs";

/** Older ones have no API with which to run one file. */
const OLDEST_MAJOR = 3;
const ENDINGS = ["ts", "mts", "cts", "js", "mjs", "cjs"];

/** @type {(dir: string, tools?: string[]) => string | undefined} */
export const configurationFor = (dir, tools = ["vitest", "vite"]) =>
  nearest(dir, tools.flatMap((tool) => ENDINGS.map((ending) => `${tool}.config.${ending}`)));

/**
 * @param {string} file
 * @returns {VitestProject | undefined}
 */
export function findVitest(file) {
  const manifest = nearest(dirname(file), [join("node_modules", "vitest", "package.json")]);
  if (!manifest) return;
  const require = createRequire(manifest);
  const major = Number.parseInt(require(manifest).version, 10);
  const root = dirname(configurationFor(dirname(file)) ?? nearest(dirname(file), ["package.json"]) ?? file);
  return major < OLDEST_MAJOR ? undefined : { major, root, api: require.resolve("vitest/node") };
}

/**
 * Starts vitest as `vitest bench` does, but so that it prints and stores nothing.
 * @param {VitestProject} installed
 * @param {string} file
 * @returns {Promise<{vitest: any, project: any}>} The project is the first in Node that has the file.
 */
export async function startVitest({ major, root, api }, file) {
  process.chdir(root);
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const { createVitest } = await import(pathToFileURL(api).href);
  const quiet = { watch: false, cache: false, api: false, coverage: { enabled: false }, reporters: [{}] };
  const vitest = await (major >= 5
    ? createVitest({ ...quiet, benchmarkOnly: true })
    : createVitest("benchmark", { ...quiet, benchmark: { reporters: [{}] } }));
  const inNode = vitest.projects.filter((/** @type {any} */ project) => !project.config.browser?.enabled);
  const project = inNode.find((/** @type {any} */ project) => project.matchesTestGlob(file)) ?? inNode[0];
  if (!project) throw new Error("every vitest project here is for a browser: run this with --on chromium");
  return { vitest, project };
}

/**
 * @param {VitestProject} installed
 * @param {string} file
 * @returns {Promise<{plugin: import("esbuild").Plugin, config: any, defines: object, close(): Promise<void>}>}
 */
export async function configurationOfBundle(installed, file) {
  const { vitest, project } = await startVitest(installed, file);
  const { config, vite } = project;
  /** @type {import("esbuild").Plugin} */
  const plugin = {
    name: "vitest-configuration",
    setup(build) {
      build.onStart(() => {
        const needsNode = config.environment !== "node" ? "environment" : [config.globalSetup].flat().some(Boolean) && "globalSetup";
        if (needsNode) return { errors: [{ text: `vitest's "${needsNode}" cannot be bundled: run the file itself, with --on node` }] };
      });
      // A package's own files are left to esbuild, which knows whether they are for a browser.
      build.onResolve({ filter: /^[^.]/, namespace: "file" }, async ({ path, importer, pluginData }) => {
        if (pluginData || !isUsersOwn(importer)) return;
        const id = (await vite.pluginContainer.resolveId(path, importer, { ssr: true }).catch(() => null))?.id;
        if (id && isAbsolute(id) && isUsersOwn(join(id))) return { path: join(id) };
      });
    },
  };
  const ofVitest = Object.entries(config.defines ?? {}).map(([name, value]) => [name, JSON.stringify(value)]);
  const ofVite = Object.entries(vite.config.define ?? {}).filter(([name]) => !name.startsWith("process.env"));
  return { plugin, config, defines: Object.fromEntries([...ofVite, ...ofVitest]), close: () => vitest.close() };
}
