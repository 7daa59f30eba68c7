// One JavaScript or WAT case in this fork: its loop, and the untimed work around that.

/** A heap cannot be watched from here, so inputs are bounded by their number and by the time that making them takes. */
const MOST_INPUTS = 16_384;
const LONGEST_MAKING_MS = 250;
/** Enough turns of the microtask queue for a short chain of promises to end. */
const DRAINING_TURNS = 8;
/** A batch has left work behind if that takes this share of its time. Batches under a millisecond do not count. */
const LEFTOVER_SHARE = 0.25;
/** Taken before any snippet runs, so that a setup that replaces `performance` does not replace ours. */
const nowMs = performance.now.bind(performance);

/**
 * The source of one case's loop, which is compiled for it alone so that its call has one target.
 * A number goes to a typed array, so that consuming it allocates nothing. The first promise hands
 * the rest of the batch to a loop that awaits.
 * @param {Case} opened
 * @param {boolean} forcesLayout
 * @returns {string}
 */
function loopSource(opened, forcesLayout) {
  const call = opened.each ? "body(inputs[done])" : "body()";
  const layOut = forcesLayout ? "number[0] = document.documentElement.offsetHeight;" : "";
  const awaiting = `else if (typeof result === 'object' && result !== null && typeof result.then === 'function')
    return awaitEach(result, done + 1, ops, inputs);`;
  return `(function (body, kept) {
    const number = new Float64Array(1);
    async function awaitEach(pending, done, ops, inputs) {
      kept.value = await pending; ${layOut}
      for (; done < ops; done++) { kept.value = await ${call}; ${layOut} }
    }
    return function tickbenchLoop(ops, inputs) {
      for (let done = 0; done < ops; done++) {
        const result = ${call};
        if (typeof result === 'number') number[0] = result;
        ${opened.isImplicit ? "" : awaiting}
        else kept.value = result;
        ${layOut}
      }
    };
  })`;
}

class Loop {
  /** @type {unknown[]} */
  inputs = [];
  kept = { value: null };
  calls = 0;
  lastOps = 0;
  /** The host's limit on the inputs to make at once in this batch, or 0. */
  askedInputs = 0;
  making = { ms: 0, inputs: 0 };
  batches = { startedMs: 0, counted: 0, withLeftovers: 0 };

  /**
   * @param {Case} opened
   * @param {Code} code
   * @param {Output} output
   * @param {number} slot
   * @param {boolean} isBlocking Whether its harness is waiting inside a synchronous call, so that no promise can settle.
   */
  constructor(opened, code, output, slot, isBlocking) {
    this.opened = opened;
    this.output = output;
    this.isBlocking = isBlocking;
    this.seed = code.seed;
    /** @type {() => (ops: number, inputs: unknown[]) => unknown} */
    this.compile = () => globalEval(`${loopSource(this.opened, code.forcesLayout)} // ${code.salt} ${slot}`)(this.opened.body, this.kept);
    /** @type {(ops: number, inputs: unknown[]) => unknown} */
    this.repeat = opened.repeat ?? this.compile();
    this.firstState = snapshot(opened.variables?.() ?? {});
    // Engines compile a function at its first call, and that is no cost of the case's.
    if (!opened.repeat) this.repeat(0, this.inputs);
  }

  /**
   * @param {number} ops
   * @returns {unknown} How many of them can run next.
   */
  prepare(ops) {
    return runSteps(this.preparing(ops));
  }

  /**
   * @param {number} ops
   * @returns {Steps<number>}
   */
  *preparing(ops) {
    const { each, afterEach, alternates } = this.opened;
    this.output.listenTo("call");
    let count = afterEach || alternates ? 1 : (this.opened.mostOps?.(ops) ?? ops);
    if (each) {
      // The count comes from the mean time so far. Stopping by the clock would start every reading just after a tick.
      const { ms, inputs } = this.making;
      const fitting = Math.min(MOST_INPUTS, inputs, (LONGEST_MAKING_MS * inputs) / (ms || Number.MIN_VALUE));
      count = Math.max(1, Math.floor(Math.min(count, fitting, this.askedInputs || count)));
      const startedMs = nowMs();
      this.inputs = [];
      while (this.inputs.length < count) {
        const input = each();
        this.inputs.push(isThenable(input) ? yield input : input);
      }
      this.making = { ms: ms + nowMs() - startedMs, inputs: inputs + count };
    }
    this.batches.startedMs = nowMs();
    return count;
  }

  /**
   * @param {number} ops
   * @returns {unknown} A promise, if they are not yet over.
   */
  run(ops) {
    this.calls += ops;
    this.lastOps = ops;
    return this.repeat(ops, this.inputs);
  }

  /**
   * @param {number} ops How many of the inputs have been used.
   * @returns {unknown}
   */
  finish(ops) {
    this.inputs.splice(0, ops);
    return runSteps(this.finishing());
  }

  /** @returns {Steps<void>} */
  *finishing() {
    this.output.listenTo(null);
    if (this.opened.afterEach) yield this.opened.afterEach();
    if (this.opened.each || this.opened.afterEach || this.isBlocking) return;
    // What the batch has left in the queue runs now, so that it counts towards the batch's size.
    const endedMs = nowMs();
    for (let turn = 0; turn < DRAINING_TURNS; turn++) yield Promise.resolve();
    const [leftoverMs, wholeMs] = [nowMs() - endedMs, nowMs() - this.batches.startedMs];
    if (wholeMs < 1) return;
    this.batches.counted += 1;
    if (leftoverMs > LEFTOVER_SHARE * wholeMs) this.batches.withLeftovers += 1;
  }

  /** @returns {bigint | undefined} */
  instructions() {
    return this.opened.instructions?.value;
  }

  /** @returns {number | undefined} */
  takeOwnTimeMs() {
    const timingItself = this.opened.withOwnTime?.(this.kept.value, this.lastOps);
    if (timingItself) {
      this.opened = { ...this.opened, ...timingItself, withOwnTime: undefined };
      this.repeat = this.compile();
    }
    return this.opened.takeOwnTimeMs?.();
  }

  /** @returns {Float64Array | undefined} */
  breaks() {
    return this.opened.breaks?.();
  }

  /**
   * @param {number} ops
   * @returns {object | undefined}
   */
  heapCounts(ops) {
    return this.opened.heapCounts?.(ops);
  }

  /**
   * @param {number} ops
   * @returns {Steps<void>}
   */
  *runUntimed(ops) {
    for (let left = ops; left > 0; ) {
      const count = yield* this.preparing(left);
      yield this.run(count);
      yield* this.finishing();
      left -= count;
    }
    this.takeOwnTimeMs();
  }

  /** @returns {Promise<string | undefined> | undefined} What one call returns, as text that can be compared. */
  answer() {
    return this.opened.hasAnswer ? this.callForAnswer() : undefined;
  }

  /** @returns {Promise<string | undefined>} */
  async callForAnswer() {
    const { body, repeat, each } = this.opened;
    // Rivals' answers can be compared only on one input, so this one is drawn from the round's seed.
    const unseed = each && seedRandom(~this.seed);
    try {
      await this.prepare(1);
    } finally {
      unseed?.();
    }
    this.calls += 1;
    try {
      return comparableText(await (each ? body(this.inputs[0]) : body()));
    } catch (error) {
      // A vector cannot be handed to JavaScript. Any real fault shows again in the first batch.
      if (!(repeat && error instanceof TypeError)) throw error;
    } finally {
      await this.finish(1);
    }
  }

  /**
   * The heap's growth over some calls. It is the median of several samples, since one with a collection in it is an outlier.
   * @param {number} ops
   * @param {() => number} usedHeapBytes
   * @returns {Steps<number>} Per call.
   */
  *allocatedBytes(ops, usedHeapBytes) {
    const SAMPLES = 15;
    const perCall = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const [ofReading] = yield* this.heapGrowth(0, usedHeapBytes);
      const [bytes, count] = yield* this.heapGrowth(Math.ceil(ops / SAMPLES), usedHeapBytes);
      perCall.push((bytes - ofReading) / count);
    }
    return Math.max(0, perCall.sort((a, b) => a - b)[SAMPLES >> 1]);
  }

  /**
   * @param {number} wanted
   * @param {() => number} usedHeapBytes
   * @returns {Steps<number[]>} The bytes, and the calls that were made.
   */
  *heapGrowth(wanted, usedHeapBytes) {
    const count = wanted && (yield* this.preparing(wanted));
    const before = usedHeapBytes();
    const pending = this.run(count);
    if (pending) yield pending;
    const bytes = usedHeapBytes() - before;
    yield* this.finishing();
    return [bytes, count];
  }

  /** @returns {Steps<string | undefined>} */
  *stateChange() {
    const now = () => snapshot(this.opened.variables?.() ?? {});
    const [late, calls] = [now(), this.calls];
    const changed = [...this.firstState].filter(([path, first]) => !haveSameOrder(first, late.get(path) ?? first));
    if (changed.length === 0) return;
    yield* this.runUntimed(1);
    const last = now();
    for (const [path, first] of changed) {
      const change = changeBetween(first, late.get(path) ?? first, last.get(path) ?? first, calls);
      if (change) return `${path.slice(0, 100)} ${change}.`;
    }
  }

  /** @returns {Steps<object>} What has been learnt of the case, as fields of its facts. */
  *close() {
    const { counted, withLeftovers } = this.batches;
    const dropsPromises = (this.opened.isImplicit && isThenable(this.kept.value)) || 2 * withLeftovers > counted + 1;
    const facts = { drops_promises: dropsPromises, state_change: yield* this.stateChange(), ...this.output.facts(), ...this.opened.lastFacts?.() };
    yield this.opened.close?.();
    return facts;
  }
}

/**
 * @param {any} value
 * @returns {string | undefined}
 */
function comparableText(value) {
  if (value === undefined || typeof value === "function") return;
  if (ArrayBuffer.isView(value)) return `[${value}]`;
  try {
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    // A Map, a Set or a Promise stringifies to nothing, which says nothing about its content.
    return text === "{}" ? undefined : text;
  } catch {
    // It has a cycle.
  }
}
