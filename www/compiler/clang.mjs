// Runs clang, built for wasm, from its packed files. The page's worker and the command both use this.

/**
 * `Job` in crates/core/snippets/src/c.
 * @typedef {{fileName: string, source: string, flags: string[]}} CompileJob
 * @typedef {{module: Uint8Array} | {said: string}} Compiled The module, or the compiler's words.
 */

const MOST_SAID_CHARS = 100_000;
/** The compiler asks for its other files beside itself. No request for them leaves this script. */
const FOLDER_URL = "https://clang.invalid/";

/**
 * It replaces `fetch`, so it needs a worker or a process to itself.
 * @param {Map<string, Blob>} files Gzipped, by their names in the compiler's package.
 * @returns {Promise<(job: CompileJob) => Promise<Compiled>>}
 */
export async function loadClang(files) {
  /** @type {(name: string) => Response} */
  const unpacked = (name) =>
    new Response(files.get(name)?.stream().pipeThrough(new DecompressionStream("gzip")), { headers: { "content-type": "application/wasm" } });
  globalThis.fetch = async (url) => unpacked(String(url).slice(FOLDER_URL.length));
  const script = (await unpacked("bundle.js").text()).replaceAll("import.meta.url", JSON.stringify(FOLDER_URL));
  const { runClang } = await import(`data:text/javascript,${encodeURIComponent(script)}`);
  const quietly = { fetchProgress() {}, stdout() {} };
  // Without arguments it only loads itself.
  await runClang(null, {}, quietly);

  return async ({ fileName, source, flags }) => {
    let said = "";
    /** @type {(bytes: Uint8Array | null) => void} */
    const stderr = (bytes) => {
      if (bytes && said.length < MOST_SAID_CHARS) said += new TextDecoder().decode(bytes);
    };
    const words = [fileName.endsWith(".cpp") ? "clang++" : "clang", ...flags, fileName, "-o", "snippet.wasm"];
    try {
      return { module: (await runClang(words, { [fileName]: source }, { ...quietly, stderr, decodeASCII: false }))["snippet.wasm"] };
    } catch (error) {
      const hasExited = /** @type {{code?: number}} */ (error).code !== undefined;
      return { said: hasExited ? said : `the compiler ran out of memory or stack, and was stopped (${error})` };
    }
  };
}
