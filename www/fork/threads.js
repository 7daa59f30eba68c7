// The threads of a module that was built for wasm32-wasip1-threads. Each runs in a worker, which is then kept for the next.
// A worker starts only while its parent's event loop runs, and a thread that joins another blocks. So all are started
// by one worker that does nothing else, the starter.

const MOST_THREADS = 1024;
/** A thread that has been joined takes a moment more to leave its worker. */
const LEAVING_MS = 20;
/** The bytes with which a module imports a shared memory. Its limits follow. */
const MEMORY_IMPORT = "\x03env\x06memory\x02\x03";

/**
 * Before Node 22, code from V8's baseline compiler never wakes from `thread::park`. So there a module with threads
 * starts in the optimising compiler, in which timed code ends up anyway.
 * @param {Uint8Array} bytes
 * @param {(name: string) => any} builtIn
 * @returns {void}
 */
function avoidFaultyWaits(bytes, builtIn) {
  const isFaulty = Number.parseInt(builtIn("node:process").versions.v8, 10) < 12;
  if (isFaulty && builtIn("node:buffer").Buffer.from(bytes).includes(MEMORY_IMPORT)) builtIn("node:v8").setFlagsFromString("--no-liftoff");
}

/**
 * The table in shared memory through which a thread is handed to a worker. It is sent to workers as text.
 * @param {Int32Array} table
 * @param {(slot: number) => void} askForWorker
 */
function threadTable(table, askForWorker) {
  const [NO_WORKER, IDLE, CLAIMED, BUSY] = [0, 1, 2, 3];
  // The table begins with two counts. Then each slot has its state, and its thread's number, argument and step.
  const [STARTED, RUNNING, FIRST_SLOT, SLOT_WORDS] = [0, 1, 2, 4];
  /** @type {(state: number) => number | undefined} */
  const claim = (state) => {
    for (let slot = FIRST_SLOT; slot < table.length; slot += SLOT_WORDS) {
      if (Atomics.compareExchange(table, slot, state, CLAIMED) === state) return slot;
    }
  };
  return {
    /** @type {(argument: number, step: number) => number} The thread's number, or -1. */
    spawn(argument, step) {
      const idle = claim(IDLE);
      const slot = idle ?? claim(NO_WORKER);
      if (slot === undefined) return -1;
      const number = Atomics.add(table, STARTED, 1) + 1;
      Atomics.add(table, RUNNING, 1);
      table.set([number, argument, step], slot + 1);
      Atomics.store(table, slot, BUSY);
      if (idle === undefined) askForWorker(slot);
      else Atomics.notify(table, slot);
      return number;
    },
    /** @type {(slot: number, run: (number: number, argument: number) => void) => never} */
    serve(slot, run) {
      for (;;) {
        for (let state = Atomics.load(table, slot); state !== BUSY; state = Atomics.load(table, slot)) Atomics.wait(table, slot, state);
        run(table[slot + 1], table[slot + 2]);
        Atomics.store(table, slot, IDLE);
        Atomics.sub(table, RUNNING, 1);
      }
    },
    /** @type {(slot: number) => number} From 1, since the main thread's is 0. */
    workerNumber: (slot) => (slot - FIRST_SLOT) / SLOT_WORDS + 1,
    /** @type {(slot: number) => number} The step of `main` in which its thread was started. */
    stepAtSpawn: (slot) => table[slot + 3],
    running: () => Atomics.load(table, RUNNING),
  };
}

/**
 * Starts a worker from text, in a browser or a runtime. It is sent to workers as text.
 * @param {string} source
 * @param {(message: any) => void} onMessage
 * @param {Runtime["require"]} [builtIn]
 * @returns {{postMessage(message: unknown, transfer?: any): void, unref?(): void}}
 */
function workerFrom(source, onMessage, builtIn) {
  if (builtIn) return new (/** @type {any} */ (builtIn("node:worker_threads")).Worker)(source, { eval: true, execArgv: [] }).on("message", onMessage);
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = ({ message }) => onMessage({ failure: `a worker did not start: ${message}` });
  return worker;
}

/**
 * The main function of the starter, or of a thread's worker. It is sent to them as text, with the functions that it calls.
 * @param {Runtime["require"]} [builtIn]
 * @returns {void}
 */
function workerMain(builtIn) {
  const parent = /** @type {any} */ (builtIn?.("node:worker_threads"))?.parentPort ?? self;
  /** @type {ThreadsOrder} */
  let order;

  /** The main thread may be waiting for the one that failed, so the host is told directly.
   * @type {(failure: string) => void} */
  const tellHost = (failure) => {
    if (!builtIn) return order.failurePort?.postMessage({ Failed: failure });
    const [fs, process] = /** @type {any[]} */ (["node:fs", "node:process"].map(builtIn));
    fs.writeSync(2, `${failure.replaceAll("\n", " ")}\n`);
    process.kill(process.pid, "SIGKILL");
  };
  /** @type {(message: {slot?: number, failure?: string}) => void} */
  const asStarter = ({ slot, failure }) => {
    if (slot !== undefined) workerFrom(order.source, asStarter, builtIn).postMessage({ ...order, failurePort: undefined, slot });
    else if (Atomics.load(order.isEnded, 0) === 0) tellHost(String(failure));
  };
  /** @type {(order: ThreadsOrder & {slot: number}) => void} */
  const asThread = ({ world, memory, table, slot }) => {
    const threads = threadTable(table, (slot) => parent.postMessage({ slot }));
    /** @type {Namespace | undefined} */
    let exports;
    const step = () => exports?.tickbench_walk_step?.() ?? 0;
    try {
      const system = systemCalls(world, threads.workerNumber(slot), seededWords, builtIn);
      const supplied = { wasi_snapshot_preview1: system.imports, wasi: { "thread-spawn": (/** @type {number} */ argument) => threads.spawn(argument, step()) }, env: { memory } };
      const instance = new WebAssembly.Instance(world.module, allImports(world.module, supplied));
      system.attach(instance);
      exports = instance.exports;
      threads.serve(slot, exports.wasi_thread_start);
    } catch (error) {
      let [cause, toBlame] = [String(error), threads.stepAtSpawn(slot)];
      try {
        toBlame = step() || toBlame;
        const reply = new Uint8Array(memory.buffer, exports?.tickbench_reply(), exports?.tickbench_take_reply_len());
        cause = JSON.parse(new TextDecoder().decode(reply.slice())).Failed;
      } catch {
        // It trapped without a panic.
      }
      // The host reads this, and starts a fork that leaves the step out. See `failed_step` in the protocol.
      parent.postMessage({ failure: `a thread failed${toBlame ? ` in earlier step ${toBlame}` : ""}: ${cause}` });
    }
  };
  /** @type {(message: any) => void} */
  const receive = (message) => {
    if (order) return asStarter(message);
    order = message;
    if (message.slot === undefined) parent.postMessage("ready");
    else asThread(message);
  };
  if (builtIn) parent.on("message", receive);
  else parent.onmessage = (/** @type {MessageEvent} */ { data }) => receive(data);
}

/**
 * The shared memory that a module imports, whose limits engines do not tell.
 * @param {Uint8Array} bytes
 * @returns {WebAssembly.Memory}
 */
function importedMemory(bytes) {
  const mark = new TextEncoder().encode(MEMORY_IMPORT);
  let at = bytes.findIndex((_, start) => mark.every((byte, offset) => bytes[start + offset] === byte)) + mark.length;
  /** @type {() => number} LEB128: seven bits to a byte, the last of which has no top bit. */
  const nextNumber = () => {
    const byte = bytes[at++];
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * nextNumber();
  };
  return new WebAssembly.Memory({ initial: nextNumber(), maximum: nextNumber(), shared: true });
}

class Threads {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    if (typeof SharedArrayBuffer === "undefined") {
      throw "its threads need SharedArrayBuffer. This browser has none, or gives it only to an isolated page over HTTPS or on localhost";
    }
    this.memory = importedMemory(bytes);
    this.table = new Int32Array(new SharedArrayBuffer(4 * (2 + 4 * MOST_THREADS)));
    this.isEnded = new Int32Array(new SharedArrayBuffer(4));
    this.threads = threadTable(this.table, (slot) => this.starter?.postMessage({ slot }));
  }

  /**
   * @param {WasiWorld} world
   * @param {MessagePort} [failurePort]
   * @param {Runtime["require"]} [builtIn]
   * @returns {Promise<void>}
   */
  start(world, failurePort, builtIn) {
    const helpers = [seededWords, systemCalls, allImports, threadTable, workerFrom].join("\n");
    const source = `${helpers}\n(${workerMain})(${builtIn ? "require" : ""});`;
    const { memory, table, isEnded } = this;
    return new Promise((resolve, reject) => {
      const onMessage = (/** @type {any} */ message) => {
        this.starter?.unref?.();
        if (message === "ready") resolve();
        else reject(message.failure);
      };
      this.starter = workerFrom(source, onMessage, builtIn);
      this.starter.postMessage({ source, world, memory, table, isEnded, failurePort }, failurePort ? [failurePort] : []);
    });
  }

  /**
   * Chromium lets a busy worker run for two seconds after it is terminated, into the next fork's time. With every
   * byte set, a thread finds each flag raised and each pointer out of bounds, and so ends at once.
   * @returns {boolean} Whether any thread was still running.
   */
  endLeftovers() {
    for (let waitedMs = 0; waitedMs < LEAVING_MS && this.threads.running() > 0; waitedMs++) Atomics.wait(this.isEnded, 0, 0, 1);
    if (this.threads.running() <= 0) return false;
    Atomics.store(this.isEnded, 0, 1);
    new Uint8Array(this.memory.buffer).fill(0xff);
    return true;
  }
}
