// The page's C compiler: fetches its files, keeps them, and runs it in a worker.

/** crates/command/builder/src/clang.rs has the same list. */
const PARTS = ["bundle.js", "llvm.core.wasm", "llvm.core2.wasm", "llvm.core3.wasm", "llvm.core4.wasm", "llvm-resources.tar"];
const CACHE = `clang for tickbench at ${new URL(".", location.href)}`;
const TIME_LIMIT_S = 60;

/** @type {(part: string) => string} */
const urlOf = (part) => `${document.documentElement.dataset.compiler}${part}.bin`;
/** Some browsers have none outside HTTPS, or in a private window.
 * @type {() => Promise<Cache | undefined>} */
const openCache = async () => globalThis.caches?.open(CACHE).catch(() => undefined);

/** @type {Map<string, Blob>} */
const files = new Map();
let download = new AbortController();
/** @type {Worker | undefined} */
let worker;
/** Ends the compile that is under way.
 * @type {((cause: string) => void) | undefined} */
let giveUp;

/** @returns {Promise<boolean>} Whether an earlier visit has left all of it here. */
export async function find() {
  const cache = await openCache();
  for (const part of PARTS) {
    const kept = await cache?.match(urlOf(part));
    if (kept) files.set(part, await kept.blob());
  }
  return files.size === PARTS.length;
}

/**
 * @param {(bytes: number) => void} tell Is given the bytes so far.
 * @returns {Promise<boolean>} Whether it could also be kept.
 */
export async function fetchAll(tell) {
  download = new AbortController();
  let bytes = 0;
  for (const part of PARTS.filter((part) => !files.has(part))) {
    const response = await fetch(urlOf(part), { signal: download.signal });
    if (!response.ok) throw new Error(`${response.status} ${(await response.text()).slice(0, 200)}`);
    const counter = new TransformStream({
      transform(chunk, next) {
        bytes += chunk.length;
        tell(bytes);
        next.enqueue(chunk);
      },
    });
    const file = await new Response(response.body?.pipeThrough(counter)).blob();
    // A host may answer for a missing file with a page.
    const start = new Uint8Array(await file.slice(0, 2).arrayBuffer());
    if (start[0] !== 0x1f || start[1] !== 0x8b) throw new Error(`${urlOf(part)} is not the compiler's file`);
    files.set(part, file);
  }
  return keep().catch(() => false);
}

/** @returns {Promise<boolean>} */
async function keep() {
  await caches.delete(CACHE);
  const cache = await caches.open(CACHE);
  for (const [part, file] of files) await cache.put(urlOf(part), new Response(file));
  return true;
}

/** @returns {void} */
export function cancelFetch() {
  download.abort();
}

/**
 * One at a time.
 * @param {string} jobJson
 * @returns {Promise<import("./clang.mjs").Compiled>}
 */
export function compile(jobJson) {
  const own = worker ?? new Worker("compiler-worker.js", { type: "module" });
  worker = own;
  const timer = setTimeout(() => giveUp?.(`the compiler was stopped after ${TIME_LIMIT_S} s`), TIME_LIMIT_S * 1000);
  return new Promise((resolve, reject) => {
    giveUp = (cause) => {
      own.terminate();
      worker = undefined;
      reject(cause);
    };
    own.onmessage = ({ data }) => ("error" in data ? giveUp?.(data.error) : resolve(data));
    own.onerror = () => giveUp?.("the compiler could not be started: check the connection");
    own.postMessage({ files, job: JSON.parse(jobJson) });
  }).finally(() => {
    clearTimeout(timer);
    giveUp = undefined;
  });
}

/** @returns {void} */
export function stopCompiling() {
  giveUp?.("the compiler was stopped");
}
