// The thread that holds a fork's socket. See line.mjs.

import { connect } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";
import { parentPort, workerData } from "node:worker_threads";
import { HUNG_UP } from "./line.mjs";

/** How long a fork has for its teardown once the command has hung up. A command that is alive ends it sooner. */
const GRACE_MS = 3000;
const PATIENT_GRACE_MS = 60_000;

const { port, greeting, mailbox, bytes } = workerData;
const command = connect({ host: "127.0.0.1", port, noDelay: true, allowHalfOpen: true });
let isBusy = false;

/** @type {(value: number) => void} */
function deliver(value) {
  Atomics.store(mailbox, 0, value);
  Atomics.notify(mailbox, 0);
}

function hangUp() {
  deliver(HUNG_UP);
  const kill = () => process.kill(process.pid, "SIGKILL");
  // A fork that has not come back from its batch by then is spinning.
  setTimeout(() => isBusy && kill(), GRACE_MS);
  setTimeout(kill, PATIENT_GRACE_MS);
}

command.write(greeting);
createInterface({ input: command })
  .on("line", (line) => {
    isBusy = line.startsWith('{"Batch"');
    deliver(new TextEncoder().encodeInto(line, bytes).written);
  })
  .on("error", hangUp)
  .on("close", hangUp);
parentPort?.on("message", (reply) => {
  isBusy = false;
  command.write(reply);
});
