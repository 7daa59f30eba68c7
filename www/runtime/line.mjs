// The connection to the command. A thread of its own holds the socket, so that a fork can wait for a request
// inside a harness's synchronous `run`, and so that a fork which spins still learns that the command is gone.

import process from "node:process";
import { Worker } from "node:worker_threads";

/** The longest request, which names every case of a set. */
const MOST_BYTES = 1 << 20;
/** The mailbox holds the length of a request, or one of these. */
export const EMPTY = 0;
export const HUNG_UP = -1;

export class Line {
  isOver = false;
  mailbox = new Int32Array(new SharedArrayBuffer(4));
  bytes = new Uint8Array(new SharedArrayBuffer(MOST_BYTES));

  /** @param {Job} job */
  constructor({ port, token }) {
    const workerData = { port, greeting: `${token} 1 ${process.pid}\n`, mailbox: this.mailbox, bytes: this.bytes };
    this.relay = new Worker(new URL("./relay.mjs", import.meta.url), { workerData, execArgv: [] });
    this.relay.unref();
  }

  /** @returns {any} The next request, or nothing once the command has hung up. */
  take() {
    while (Atomics.load(this.mailbox, 0) === EMPTY) Atomics.wait(this.mailbox, 0, EMPTY);
    const length = Atomics.load(this.mailbox, 0);
    this.isOver = length === HUNG_UP;
    if (this.isOver) return;
    const text = new TextDecoder().decode(this.bytes.slice(0, length));
    Atomics.compareExchange(this.mailbox, 0, length, EMPTY);
    return JSON.parse(text);
  }

  /** @param {unknown} reply */
  send(reply) {
    if (!this.isOver) this.relay.postMessage(`${JSON.stringify(reply)}\n`);
  }
}
