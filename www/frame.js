// Runs in the sandbox frame, and starts and ends workers for the page. It never runs a benchmark itself.

const SHARED_PAGES = 16;
/** @type {Map<number, Worker[]>} */
const forks = new Map();

/**
 * A blob: worker keeps the frame's isolation in Chromium and Firefox. WebKit starts only a data: one.
 * @param {string} source
 * @returns {Promise<string>}
 */
async function workerUrl(source) {
  const blobUrl = (text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const blobsWork = await new Promise((resolve) => {
    const probe = new Worker(blobUrl("postMessage(true); close();"));
    probe.onmessage = () => resolve(true);
    probe.onerror = () => resolve(false);
  }).catch(() => false);
  return blobsWork ? blobUrl(source) : `data:text/javascript,${encodeURIComponent(source)}`;
}

/**
 * Made here, because shared memory cannot be sent into a frame of another origin.
 * @returns {{memory?: WebAssembly.Memory, gate?: Int32Array}}
 */
function sharedState() {
  if (typeof SharedArrayBuffer === "undefined") return {};
  const memory = new WebAssembly.Memory({ initial: SHARED_PAGES, maximum: SHARED_PAGES, shared: true });
  return { memory, gate: new Int32Array(new SharedArrayBuffer(4)) };
}

/** @param {MessageEvent<{source: string, harness: Uint8Array}>} event */
globalThis.onmessage = async ({ source: sender, data: { source, harness: harnessBytes }, ports: [control] }) => {
  if (sender !== parent) return;
  const url = await workerUrl(source);
  // Our own loop is compiled once for all forks. A data: worker cannot be sent a compiled module.
  const harness = url.startsWith("blob:") ? await WebAssembly.compile(harnessBytes) : harnessBytes;
  control.onmessage = ({ data: { id, salt, code }, ports }) => {
    for (const worker of forks.get(id) ?? []) worker.terminate();
    forks.delete(id);
    if (!code) return;
    const shared = ports.length > 1 || code.may_share ? sharedState() : {};
    const start = (port, thread) => {
      const worker = new Worker(url);
      worker.postMessage({ harness, code: { ...code, ...shared, salt, thread } }, [port]);
      return worker;
    };
    forks.set(id, ports.map(start));
  };
  control.postMessage("ready");
};
