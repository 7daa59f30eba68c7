// The project's own vitest: how it is started, and what of its configuration a bundle can keep.

import { existsSync } from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { isUsersOwn, nearest } from "./paths.mjs";

/** Older ones have no API with which to run one file. */
const OLDEST_MAJOR = 3;
const ENDINGS = ["ts", "mts", "cts", "js", "mjs", "cjs"];
/** Vite takes the variables that begin with `VITE_` from these. */
const VARIABLE_FILES = [".env", ".env.local", ".env.test", ".env.test.local"];
/** Taken before a configuration can add to it. */
const SHELL = { ...process.env };
const SET_BY_VITE = ["MODE", "DEV", "PROD", "SSR"];
const SET_BY_VITEST = { TEST: "true", VITEST: "true", NODE_ENV: SHELL.NODE_ENV ?? "test" };

/** @type {(dir: string, tools?: string[]) => string | undefined} */
export const configurationFor = (dir, tools = ["vitest", "vite"]) =>
  nearest(dir, tools.flatMap((tool) => ENDINGS.map((ending) => `${tool}.config.${ending}`)));

/** @type {(file: string) => string} */
const rootOf = (file) => dirname(configurationFor(dirname(file)) ?? nearest(dirname(file), ["package.json"]) ?? file);

/**
 * @param {string} file
 * @returns {VitestProject | undefined}
 */
export function findVitest(file) {
  const manifest = nearest(dirname(file), [join("node_modules", "vitest", "package.json")]);
  if (!manifest) return;
  const require = createRequire(manifest);
  const major = Number.parseInt(require(manifest).version, 10);
  return major < OLDEST_MAJOR ? undefined : { major, root: rootOf(file), api: require.resolve("vitest/node") };
}

/**
 * Starts vitest as `vitest bench` does, but so that it prints and stores nothing.
 * @param {VitestProject} installed
 * @param {string} file
 * @param {string} scratchDir A folder that the command removes, however it ends.
 * @returns {Promise<{vitest: any, project: any}>} The project is the first in Node that has the file.
 */
export async function startVitest({ major, root, api }, file, scratchDir) {
  process.chdir(root);
  // vitest keeps transformed files in the temporary folder, with every variable in them, and leaves them if it is stopped.
  os.tmpdir = () => scratchDir;
  syncBuiltinESMExports();
  Object.assign(process.env, SET_BY_VITEST);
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
 * What vitest would give a file in a project that has no configuration.
 * @param {string} file
 * @returns {VitestSettings}
 */
export function usualSettings(file) {
  const root = rootOf(file);
  return {
    root,
    shell: SHELL,
    ownVariables: { ...SET_BY_VITEST, MODE: "test", DEV: true, PROD: false, BASE_URL: "/" },
    variables: Object.fromEntries(Object.entries(SHELL).filter(([name]) => name.startsWith("VITE_"))),
    unreadFile: VARIABLE_FILES.find((name) => existsSync(join(root, name))),
    defines: {},
  };
}

/**
 * @param {VitestProject} installed
 * @param {string} file
 * @param {string} scratchDir
 * @returns {Promise<VitestSettings>}
 */
export async function configuredSettings(installed, file, scratchDir) {
  const { vitest, project } = await startVitest(installed, file, scratchDir);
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
  const usual = usualSettings(file);
  const ofVitest = Object.entries(config.defines ?? {}).map(([name, value]) => [name, JSON.stringify(value)]);
  const ofVite = Object.entries(vite.config.define ?? {})
    .filter(([name]) => !/^(process\.env|import\.meta)/.test(name))
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  // vitest moves a `define` of a variable into its own environment, which its workers inherit.
  const added = Object.entries(process.env).filter(([name, value]) => value !== SHELL[name] && !name.startsWith("VITEST_"));
  const variables = Object.entries({ ...Object.fromEntries(added), ...vite.config.env, ...config.env });
  return {
    ...usual,
    ownVariables: { ...usual.ownVariables, MODE: config.mode ?? "test" },
    variables: Object.fromEntries(variables.filter(([name]) => !SET_BY_VITE.includes(name) || name in (config.env ?? {}))),
    unreadFile: undefined,
    defines: Object.fromEntries([...ofVite, ...ofVitest]),
    plugin,
    config,
    close: () => vitest.close(),
  };
}
