// Makes vitest's worker a fork. The benchmarks of a `describe` are compared, and since vitest 5 those of a test.

import { readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { benchFileOf, declareFailure, whenLoaded } from "../bundler/harnesses/registry.mjs";
import { adopt, vitest as forTinybench } from "../bundler/harnesses/tinybench.mjs";
import { serveCommand, takeJob } from "./fork.mjs";
import { copyEnvironment, makeImportsQuick } from "./vitest-modules.mjs";

/** @type {(task: any) => any[]} */
const tasksIn = (task) => [task, ...(task.tasks ?? []).flatMap(tasksIn)];

/** @type {(task: any) => string[]} */
const pathOf = (task) => (task && task !== task.file ? [...pathOf(task.suite), task.name] : []);

/**
 * Up to vitest 4, the benchmarks of the suite whose turn it is are all marked as running until each is done.
 * @type {(file: any, name: string) => string | undefined}
 */
function runningGroup(file, name) {
  const running = tasksIn(file).filter((task) => task.type !== "suite" && task.result?.state === "run");
  const task = running.find((task) => !task.meta?.benchmark || task.name === name);
  return task && pathOf(task.meta?.benchmark ? task.suite : task).join(" > ");
}

/** @type {(file: any) => void} */
function declareFailures(file) {
  for (const task of tasksIn(file).filter((task) => task.result?.errors?.length > 0)) {
    const { name, message, stack } = task.result.errors[0];
    declareFailure(`(the rest of ${pathOf(task).join(" > ") || "the file"})`, Object.assign(new Error(message), { name, stack }));
  }
}

/**
 * Returns when the command wants the file to run.
 * @param {any} vitest
 * @param {() => any} currentSuite
 * @returns {Promise<void>}
 */
export async function becomeFork(vitest, currentSuite) {
  // vitest-main.mjs leaves this for each worker, and sees from its removal that the worker got this far.
  const invitationPath = `${process.env.TICKBENCH_JOB}.${process.ppid}`;
  /** @type {Job} */
  const job = { ...takeJob(), ...JSON.parse(readFileSync(invitationPath, "utf8")) };
  rmSync(invitationPath);
  let { file } = currentSuite();
  // vitest 3 tells only its hooks.
  if (!file) vitest.beforeAll((/** @type {unknown} */ given) => { file = given; });
  // The copy that vitest imports, and not the one that it would get by `require`.
  const required = createRequire(job.program?.vitest?.api ?? "").resolve("tinybench");
  adopt(await import(pathToFileURL(join(dirname(required), "index.js")).href));
  forTinybench.groupOf = (name) => runningGroup(file, name);
  whenLoaded(() => true);
  makeImportsQuick();
  forTinybench.onCalls = copyEnvironment;
  for (const name of ["stubEnv", "unstubAllEnvs"]) {
    const change = vitest.vi[name];
    vitest.vi[name] = (/** @type {unknown[]} */ ...values) => {
      copyEnvironment(false);
      return change(...values);
    };
  }

  return new Promise((letFileRun, refuseFile) => {
    const load = () =>
      new Promise((onEnded) => {
        // Hooks after all run in reverse, so this is the last.
        vitest.afterAll(() => {
          declareFailures(file);
          onEnded(null);
          return served;
        });
        letFileRun();
      });
    const served = serveCommand(job, benchFileOf(load));
    served.then(() => refuseFile(new Error("the file was not needed")));
  });
}
