// The connection to the command: two named pipes. Reading blocks, so a fork can wait for a request inside a
// harness's synchronous `run`.

import { builtIn } from "../bundler/built-in.mjs";

/** Taken before a benchmark can fake them. */
const { openSync, readSync, writeSync } = builtIn("node:fs");
const { Buffer } = builtIn("node:buffer");
const { parse, stringify } = JSON;
const NEWLINE = 10;

export class Line {
  isOver = false;
  chunk = Buffer.alloc(16_384);

  /** @param {Job} job */
  constructor({ pipes, hasLauncher = false }) {
    this.requests = openSync(`${pipes}-requests`, "r");
    this.replies = openSync(`${pipes}-replies`, "r+");
    this.send([builtIn("node:process").pid, hasLauncher]);
  }

  /** @returns {any} The next request, or nothing once the command has hung up. */
  take() {
    /** @type {Uint8Array[]} */
    const parts = [];
    // The command sends one line, and then waits.
    while (!this.isOver) {
      const bytes = this.chunk.subarray(0, this.read());
      if (bytes.at(-1) === NEWLINE) return parse(Buffer.concat([...parts, bytes]).toString());
      parts.push(Buffer.from(bytes));
    }
  }

  /** @returns {number} How many bytes have come. */
  read() {
    try {
      const length = readSync(this.requests, this.chunk, 0, this.chunk.length, null);
      this.isOver = length === 0;
      return length;
    } catch (error) {
      // A signal, such as a sampler's, cuts a read short. On Windows, hanging up is an error.
      this.isOver = /** @type {any} */ (error).code !== "EINTR";
      return 0;
    }
  }

  /** @param {unknown} reply */
  send(reply) {
    const bytes = Buffer.from(`${stringify(reply)}\n`);
    for (let sent = 0; sent < bytes.length && !this.isOver; ) sent += writeSync(this.replies, bytes, sent);
  }
}
