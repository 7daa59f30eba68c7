// What a module that was built for WASI calls, apart from files. A module that reads files carries a script for those.

const WASI_MODULE = "wasi_snapshot_preview1";

/**
 * Each thread has its own. This function is sent to other workers as text, so it names nothing outside itself.
 * @param {WasiWorld} world
 * @param {number} worker 0 for the main thread.
 * @param {(seed: number) => () => number} seededWords
 * @param {Runtime["require"]} [require]
 * @returns {{imports: Namespace, hasFiles: boolean, attach(instance: WebAssembly.Instance): void}}
 */
function systemCalls({ module, seed, cores, originMs, content, disk }, worker, seededWords, require) {
  const [SUCCESS, NOT_SUPPORTED, TIME_OF_DAY, CLOCK_EVENT, IS_ABSOLUTE] = [0, 58, 0, 0, 1];
  /** @type {WebAssembly.Memory} */
  let memory;
  let view = new DataView(new ArrayBuffer(0));
  /** Asking a memory for its buffer is slow, so the view is kept until the memory has grown.
   * @type {(end: number) => DataView} */
  const viewUpTo = (end) => {
    if (end > view.buffer.byteLength) view = new DataView(/** @type {ArrayBuffer} */ (memory.buffer));
    return view;
  };
  const section = (/** @type {string} */ name) => WebAssembly.Module.customSections(module, name)[0];
  const textOf = (/** @type {string} */ name) => section(name) && new TextDecoder().decode(section(name));

  const script = textOf("tickbench-file-system");
  const carried = script ? JSON.parse(textOf("tickbench-carried")) : { variables: [] };
  const files = script && new Function(`${script}; return fileSystem;`)().open(carried, content, worker, disk && { ...disk, require });

  /** @type {(texts: string[]) => ((first: number, second: number) => number)[]} The call for their sizes, and that for them. */
  const listCalls = (texts) => {
    const items = texts.map((text) => new TextEncoder().encode(`${text}\0`));
    return [
      (countAt, sizeAt) => {
        viewUpTo(Number.POSITIVE_INFINITY).setUint32(countAt, items.length, true);
        view.setUint32(sizeAt, items.reduce((sum, item) => sum + item.length, 0), true);
        return SUCCESS;
      },
      (pointersAt, textsAt) => {
        let at = textsAt;
        for (const [index, item] of items.entries()) {
          viewUpTo(Number.POSITIVE_INFINITY).setUint32(pointersAt + 4 * index, at, true);
          new Uint8Array(view.buffer).set(item, at);
          at += item.length;
        }
        return SUCCESS;
      },
    ];
  };
  const [args_sizes_get, args_get] = listCalls(["suite", "--bench"]);
  // Rust cannot ask WASI for the number of cores.
  const variables = [...carried.variables, ["RAYON_NUM_THREADS", cores]];
  const [environ_sizes_get, environ_get] = listCalls(variables.map((pair) => pair.join("=")));

  const readClock = performance.now.bind(performance);
  // Each worker's clock begins with the worker, but an `Instant` may go from one thread to another.
  const aheadMs = performance.timeOrigin - originMs;
  /** @type {(clock: number) => number} */
  const nowMs = (clock) => readClock() + aheadMs + (clock === TIME_OF_DAY ? originMs : 0);
  const neverNotified = typeof SharedArrayBuffer === "undefined" ? undefined : new Int32Array(new SharedArrayBuffer(4));
  const nextWord = seededWords(seed + worker);

  /** @type {Record<string, (...values: any[]) => number>} */
  const own = {
    args_sizes_get,
    args_get,
    environ_sizes_get,
    environ_get,
    clock_time_get(clock, _precision, timeAt) {
      viewUpTo(timeAt + 8).setBigUint64(timeAt, BigInt(Math.round(nowMs(clock) * 1e6)), true);
      return SUCCESS;
    },
    random_get(start, length) {
      for (let at = start; at < start + length; at++) viewUpTo(at + 1).setUint8(at, nextWord());
      return SUCCESS;
    },
    poll_oneoff(askedAt, eventAt, count, countAt) {
      const fields = viewUpTo(Number.POSITIVE_INFINITY);
      if (count !== 1 || fields.getUint8(askedAt + 8) !== CLOCK_EVENT) return NOT_SUPPORTED;
      const [clock, timeMs] = [fields.getUint32(askedAt + 16, true), Number(fields.getBigUint64(askedAt + 24, true)) / 1e6];
      const untilMs = timeMs + (fields.getUint16(askedAt + 40, true) & IS_ABSOLUTE ? 0 : nowMs(clock));
      while (nowMs(clock) < untilMs) if (neverNotified) Atomics.wait(neverNotified, 0, 0, untilMs - nowMs(clock));
      fields.setBigUint64(eventAt, fields.getBigUint64(askedAt, true), true);
      fields.setUint32(eventAt + 8, 0, true);
      fields.setUint32(countAt, 1, true);
      return SUCCESS;
    },
    sched_yield: () => SUCCESS,
    proc_exit(status) {
      throw Object.assign(new Error(`it called exit(${status})`), { status });
    },
    // What a case prints is dropped, as it is natively.
    fd_write(descriptor, piecesAt, pieces, writtenAt) {
      if (files && descriptor > 2) return files.imports.fd_write(descriptor, piecesAt, pieces, writtenAt);
      let bytes = 0;
      for (let at = piecesAt; at < piecesAt + 8 * pieces; at += 8) bytes += viewUpTo(at + 8).getUint32(at + 4, true);
      viewUpTo(writtenAt + 4).setUint32(writtenAt, bytes, true);
      return SUCCESS;
    },
  };
  // Only `is_terminal` asks this of a module without files.
  const withoutFiles = { fd_fdstat_get: () => NOT_SUPPORTED };
  return {
    imports: { ...(files?.imports ?? withoutFiles), ...own },
    hasFiles: Boolean(files),
    attach(instance) {
      memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
      files?.attach(instance);
    },
  };
}

/**
 * @param {WebAssembly.Module} module
 * @param {boolean} isShared
 * @returns {ArrayBufferLike | undefined}
 */
function carriedContent(module, isShared) {
  const [content] = WebAssembly.Module.customSections(module, "tickbench-content");
  if (!content || !isShared) return content;
  const shared = new SharedArrayBuffer(content.byteLength);
  new Uint8Array(shared).set(new Uint8Array(content));
  return shared;
}

/**
 * An import that nothing supplies fails only the cases that call it.
 * @param {WebAssembly.Module} module
 * @param {Record<string, Namespace>} supplied
 * @returns {Record<string, Namespace>}
 */
function allImports(module, supplied) {
  /** @type {Record<string, Namespace>} */
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    const missing = () => {
      throw new Error(`it calls the import ${from}.${name}, which tickbench does not supply`);
    };
    imports[from] ??= {};
    imports[from][name] = supplied[from]?.[name] ?? missing;
  }
  return imports;
}
