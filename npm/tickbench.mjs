#!/usr/bin/env node
// Starts the command. Each system's build is a package of its own, and npm installs the one that fits.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const system = `${process.platform}-${process.arch}`;
const systemPackage = `@tickbench/${system}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function findCommand() {
  if (!(systemPackage in require("./package.json").optionalDependencies)) {
    fail(`tickbench has no build for ${system}. Install it with cargo instead.`);
  }
  try {
    return require.resolve(`${systemPackage}/tickbench${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(
      `${systemPackage} is not installed, and it holds the command. Install it beside tickbench, without --omit=optional.\n` +
        "On Linux it needs glibc. With musl, as on Alpine, install tickbench with cargo instead.",
    );
  }
}

const path = findCommand();
const command = spawn(path, process.argv.slice(2), { stdio: "inherit" });
command.on("error", (error) => fail(`cannot start ${path}: ${error.message}`));

// After Ctrl-C the command still prints its results, so this process must outlast it.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => {
    // Windows tells the command itself, and `kill` would end it at once.
    if (process.platform !== "win32") command.kill(signal);
  });
}

command.on("exit", (status, signal) => {
  // A failure, unless the signal below ends this process as it ended the command.
  process.exitCode = status ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
