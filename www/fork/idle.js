// Tells when a bench file in a browser has nothing left to wait for. A worker has no event for that, but
// in the sandbox there are few things that it can wait for.

/** Taken before any benchmark can fake it. */
const startTimer = setTimeout.bind(globalThis);

class PendingWork {
  /** Timers by their number, and promises.
   * @type {Set<unknown>} */
  pending = new Set();
  /** @type {Set<unknown>} */
  intervals = new Set();

  constructor() {
    /** @type {(original: Function, handler: Function, ...rest: unknown[]) => unknown} */
    const setTimeout = (original, handler, ...rest) => {
      const timer = original((/** @type {unknown[]} */ ...values) => {
        this.pending.delete(timer);
        handler(...values);
      }, ...rest);
      this.pending.add(timer);
      return timer;
    };
    /** @type {(original: Function, ...values: unknown[]) => unknown} */
    const setInterval = (original, ...values) => {
      const timer = original(...values);
      this.intervals.add(timer);
      return timer;
    };
    /** @type {(original: Function, timer: unknown) => void} */
    const clear = (original, timer) => {
      for (const timers of [this.pending, this.intervals]) timers.delete(timer);
      original(timer);
    };
    /** @type {(original: Function, ...values: unknown[]) => unknown} */
    const awaited = (original, ...values) => {
      const promise = original(...values);
      const forget = () => this.pending.delete(promise);
      this.pending.add(promise);
      promise.then(forget, forget);
      return promise;
    };
    const timers = Object.entries({ setTimeout, setInterval, clearTimeout: clear, clearInterval: clear });
    /** @type {[any, string[]][]} */
    const promising = [
      [WebAssembly, ["compile", "instantiate", "compileStreaming", "instantiateStreaming"]],
      [globalThis.SubtleCrypto?.prototype ?? {}, Object.keys(globalThis.SubtleCrypto?.prototype ?? {})],
      [Blob.prototype, ["arrayBuffer", "bytes", "text"]],
      [Response.prototype, ["arrayBuffer", "blob", "bytes", "json", "text"]],
      [ReadableStreamDefaultReader.prototype, ["read"]],
    ];
    this.cleanUps = [
      ...timers.map(([name, replacement]) => replaceMethod(globalThis, name, replacement)),
      ...promising.flatMap(([owner, names]) => names.filter((name) => name in owner).map((name) => replaceMethod(owner, name, awaited))),
    ];
  }

  /** @returns {void} */
  letGo() {
    this.intervals.clear();
  }

  /** @returns {void} */
  stop() {
    for (const undo of this.cleanUps) undo();
    this.pending.clear();
    this.intervals.clear();
  }

  /** @returns {Promise<void>} */
  async idle() {
    do await new Promise((resolve) => startTimer(resolve, 1));
    while (this.pending.size + this.intervals.size > 0);
  }
}
