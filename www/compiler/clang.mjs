// Runs clang, built for wasm, from its packed files. The page's worker and the command both use this.

/**
 * `WasmJob` in crates/core/snippets/src/c, and what comes of it: what its steps wrote, or the compiler's words.
 * @typedef {{words: string[], outputs: string[], key: string | null, isOurs: boolean}} Step
 * @typedef {{files: Record<string, string>, steps: Step[]}} CompileJob
 * @typedef {{module: Uint8Array, countingModule: Uint8Array, rules: string[]} | {said: string}} Compiled
 */

/**
 * @typedef {Record<string, Uint8Array>} Outputs
 * @typedef {{get(step: Step): Outputs | undefined, set(step: Step, outputs: Outputs): void}} Kept The outputs of earlier steps that had a key.
 * @typedef {{[name: string]: string | Uint8Array | Tree}} Tree
 */

const MOST_SAID_CHARS = 100_000;
/** The compiler asks for its other files beside itself. No request for them leaves this script. */
const FOLDER_URL = "https://clang.invalid/";

/**
 * The compiler's file system skips a `..`, and copies a whole file for each few bytes that are added to it.
 * @param {any} Directory
 * @param {any} WriteStream
 * @returns {void}
 */
function mendFileSystem(Directory, WriteStream) {
  const { traverse } = Directory.prototype;
  Directory.prototype.traverse = function (/** @type {string} */ path, /** @type {object} */ options) {
    const parts = [];
    for (const part of path.split("/")) {
      if (part === "..") parts.pop();
      else if (part !== "" && part !== ".") parts.push(part);
    }
    return traverse.call(this, parts.join("/"), options);
  };
  WriteStream.prototype.write = function (/** @type {Uint8Array} */ added) {
    const [{ file }, start] = [this, Number(this.offset)];
    const length = Math.max(file.data.length, start + added.length);
    if (!file.room || file.room !== file.data.buffer || length > file.room.byteLength) {
      file.room = new ArrayBuffer(2 * length);
      new Uint8Array(file.room).set(file.data);
    }
    file.data = new Uint8Array(file.room, 0, length);
    file.data.set(added, start);
    this.offset += BigInt(added.length);
  };
}

/**
 * @param {Record<string, string>} files By path.
 * @returns {Tree}
 */
function asTree(files) {
  /** @type {Tree} */
  const top = Object.create(null);
  for (const [path, text] of Object.entries(files)) {
    const names = path.split("/");
    let folder = top;
    for (const name of names.slice(0, -1)) {
      folder[name] ??= Object.create(null);
      folder = /** @type {Tree} */ (folder[name]);
    }
    folder[names[names.length - 1]] = new TextEncoder().encode(text);
  }
  return top;
}

/**
 * It replaces `fetch`, so it needs a worker or a process to itself.
 * @param {Map<string, Blob>} files Gzipped, by their names in the compiler's package.
 * @param {Kept} kept
 * @returns {Promise<(job: CompileJob) => Promise<Compiled>>}
 */
export async function loadClang(files, kept) {
  /** @type {(name: string) => Response} */
  const unpacked = (name) =>
    new Response(files.get(name)?.stream().pipeThrough(new DecompressionStream("gzip")), { headers: { "content-type": "application/wasm" } });
  globalThis.fetch = async (url) => unpacked(String(url).slice(FOLDER_URL.length));
  const script = (await unpacked("bundle.js").text()).replaceAll("import.meta.url", JSON.stringify(FOLDER_URL));
  const { runClang, Directory, WriteStream } = await import(`data:text/javascript,${encodeURIComponent(`${script};export { Directory, WriteStream };`)}`);
  mendFileSystem(Directory, WriteStream);
  const quietly = { fetchProgress() {}, stdout() {} };
  // Without arguments it only loads itself.
  await runClang(null, {}, quietly);

  return async (job) => {
    let said = "";
    /** @type {(bytes: Uint8Array | null) => void} */
    const stderr = (bytes) => {
      if (bytes && said.length < MOST_SAID_CHARS) said += new TextDecoder().decode(bytes);
    };
    const sources = asTree(job.files);
    /** @type {Outputs} */
    const written = {};
    try {
      for (const step of job.steps) {
        let outputs = step.key ? kept.get(step) : undefined;
        if (!outputs) {
          said = "";
          const tree = await runClang(step.words, { ...sources, ...written }, { ...quietly, stderr, decodeASCII: false });
          outputs = Object.fromEntries(step.outputs.map((name) => [name, tree[name].slice()]));
          if (step.key) kept.set(step, outputs);
        }
        Object.assign(written, outputs);
      }
      const rules = Object.keys(written).filter((name) => name.endsWith(".d")).map((name) => new TextDecoder().decode(written[name]));
      return { module: written["timed.wasm"], countingModule: written["counting.wasm"] ?? new Uint8Array(), rules };
    } catch (error) {
      const hasExited = /** @type {{code?: number}} */ (error).code !== undefined;
      return { said: hasExited ? said : `the compiler ran out of memory or stack, and was stopped (${error})` };
    }
  };
}
