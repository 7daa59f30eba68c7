// Has the project's own vitest run one file, once for each fork that the command asks for. The fork is vitest's
// worker, which vitest-worker.mjs connects.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { startVitest } from "../bundler/vitest-project.mjs";

/** A timer cannot be set for longer. A fork waits for its turns inside a test, for as long as they take. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

const jobPath = process.env.TICKBENCH_JOB ?? "";
/** @type {Required<Program>} */
const program = JSON.parse(readFileSync(jobPath, "utf8")).program;

/**
 * Node's flags are meant for the fork, which is vitest's worker. Each run must get a new one.
 * @param {any} config
 * @returns {void}
 */
function passOnFlags(config) {
  const withFlags = (/** @type {any} */ options) => ({ isolate: true, singleFork: false, execArgv: [...(options?.execArgv ?? []), ...process.execArgv] });
  const forks = config.poolOptions?.forks;
  if (program.vitest.major > 3) Object.assign(config, withFlags(config));
  else config.poolOptions = { ...config.poolOptions, forks: { ...forks, ...withFlags(forks) } };
}

/** @returns {Promise<any>} What kept the file from running, if anything did. */
async function runFile() {
  const { vitest, project } = await startVitest(program.vitest, program.file, dirname(jobPath));
  const { config } = project;
  Object.assign(config, { pool: "forks", maxConcurrency: 1, testTimeout: NO_TIMEOUT_MS, hookTimeout: NO_TIMEOUT_MS, allowOnly: true, bail: 0 });
  config.setupFiles.unshift(fileURLToPath(new URL("./vitest-setup.mjs", import.meta.url)));
  for (const each of new Set([config, vitest.config])) {
    passOnFlags(each);
    each.sequence.setupFiles = "list";
    each.snapshotOptions.updateSnapshot = "none";
    if (each.benchmark) Object.assign(each.benchmark, { provider: undefined, outputJson: undefined });
  }
  // The figures that vitest sees are not measurements, and must not replace stored ones.
  if (project.benchmark) project.benchmark.writeResult = async () => {};
  // What a global setup has taken, such as a port, must be free for the forks of other files.
  const hasLauncher = [config, vitest.config].every((each) => [each.globalSetup ?? []].flat().length === 0);
  const [invitationPath, laterForks] = [`${jobPath}.${process.pid}`, createInterface({ input: process.stdin })[Symbol.asyncIterator]()];
  try {
    for (let invitation = {}; ; ) {
      writeFileSync(invitationPath, JSON.stringify({ ...invitation, hasLauncher }));
      const { testModules, unhandledErrors } = await vitest.runTestSpecifications([project.createSpecification(program.file, undefined, "forks")]);
      const next = hasLauncher && !existsSync(invitationPath) && (await laterForks.next()).value;
      if (!next) return testModules[0]?.errors()[0] ?? unhandledErrors[0];
      invitation = JSON.parse(next);
    }
  } finally {
    await vitest.close();
  }
}

const error = await runFile().catch((/** @type {unknown} */ error) => error);
// If the worker has ended without a reply, the command shows this line.
const cause = /SyntaxError|Parse|PARSE|Transform/.test(`${error?.name} ${error?.message}`) ? program.bundlersError : undefined;
const text = cause ?? error?.message ?? "it runs no benchmark";
process.stderr.write(`\n${stripVTControlCharacters(text).replace(/\s+/g, " ").slice(0, 500)}\n`, () => process.exit(1));
