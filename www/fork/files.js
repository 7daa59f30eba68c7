// The files that came with a bundle. Its code fetches them as it would from a server, but nothing goes to the network.

/** @type {(base64: string) => Uint8Array<ArrayBuffer>} */
function decodeBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

class CarriedFiles {
  /** Those that the code has asked for.
   * @type {Set<Uint8Array<ArrayBuffer>>} */
  used = new Set();

  /**
   * @param {Code} code
   * @param {Runtime} [runtime]
   */
  constructor(code, runtime) {
    this.runtime = runtime;
    this.files = new Map(Object.entries(code.files).map(([name, base64]) => [name, decodeBase64(base64)]));
    // Bundles call this for a module that they import.
    Object.defineProperty(globalThis, "__tickbenchFile", { value: (/** @type {string} */ name) => this.take(name), configurable: true });
    if (this.files.size === 0) return;
    this.answerFetch();
    if (runtime) runtime.answerReads([...this.files.keys()], (name) => this.take(name));
    else this.answerRequests();
  }

  /** @type {(name: string) => Uint8Array<ArrayBuffer>} */
  take(name) {
    const bytes = this.files.get(name) ?? new Uint8Array();
    this.used.add(bytes);
    return bytes;
  }

  /**
   * Code guesses its own address in many ways, so the file is the one that shares most of the URL's ending.
   * @param {unknown} request
   * @returns {Uint8Array<ArrayBuffer> | undefined}
   */
  find(request) {
    const url = String(/** @type {any} */ (request)?.url ?? request);
    if (this.runtime && /^https?:/.test(url)) return;
    const wanted = url.replace(/[?#][^/]*$/, "").split("/").reverse();
    /** @type {(name: string) => number} */
    const sharedParts = (name) => [...name.split("/").reverse(), null].findIndex((part, index) => part === null || ![part, encodeURI(part)].includes(wanted[index]));
    const [best, next] = [...this.files.keys()].filter(sharedParts).sort((a, b) => sharedParts(b) - sharedParts(a));
    if (next && sharedParts(next) === sharedParts(best)) throw new Error(`${wanted[0]} may be ${best} or ${next}. Give each case a setup of its own`);
    return best ? this.take(best) : undefined;
  }

  /** @returns {void} */
  answerFetch() {
    const realFetch = globalThis.fetch;
    globalThis.fetch = async (request, options) => {
      const bytes = this.find(request);
      return bytes ? new Response(bytes, { headers: { "content-type": "application/wasm" } }) : realFetch(request, options);
    };
  }

  /** Emscripten asks in this way for a `file:` URL, and where it cannot wait.
   * @returns {void} */
  answerRequests() {
    const files = this;
    globalThis.XMLHttpRequest = class extends XMLHttpRequest {
      /** @param {[string, string | URL, boolean?]} values */
      open(...values) {
        const [method, url, isAsync = true] = values;
        const bytes = files.find(url);
        if (!bytes) return super.open(method, url, isAsync);
        const finish = () => {
          const fields = { status: 200, readyState: XMLHttpRequest.DONE, response: bytes.slice().buffer };
          for (const [name, value] of Object.entries(fields)) Object.defineProperty(this, name, { value });
          for (const type of ["readystatechange", "load", "loadend"]) this.dispatchEvent(new ProgressEvent(type));
        };
        this.send = isAsync ? () => queueMicrotask(finish) : finish;
      }
    };
  }
}
