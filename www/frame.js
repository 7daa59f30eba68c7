// Runs in the sandbox frame, and starts and ends workers and frames for the page. It never runs a benchmark itself.

const SHARED_PAGES = 16;
/** What ends each thread of each fork.
 * @type {Map<number, (() => void)[]>} */
const forks = new Map();

/**
 * Runs in the new worker or frame, from its text.
 * @param {(harness: unknown, code: unknown) => (request: unknown) => Promise<unknown>} startFork
 * @param {MessageEvent} event
 * @returns {void}
 */
function forkMain(startFork, { data, ports: [port] }) {
  self.onmessage = null;
  const reply = port.postMessage.bind(port);
  // The page must not keep a case's own workers on one core, whoever starts them.
  if (self.Worker) {
    self.Worker = new Proxy(Worker, {
      construct(...parts) {
        reply("StartsWorker");
        return Reflect.construct(...parts);
      },
    });
  }
  try {
    const serve = startFork(data.harness, data.code);
    port.onmessage = async (request) => reply(await serve(request.data));
    reply("Done");
  } catch (error) {
    reply({ Failed: String(error) });
  }
}

/**
 * A frame of its own origin, inside this one, whose policy keeps it from going to any address.
 * @param {object} message
 * @param {MessagePort} port
 * @returns {() => void}
 */
function startFrame(message, port) {
  const frame = document.createElement("iframe");
  const boot = `self.onmessage = (event) => event.source === parent && (${forkMain})((0, eval)(event.data.source), event)`;
  frame.sandbox.add("allow-scripts");
  frame.allow = "cross-origin-isolated *";
  frame.srcdoc = `<!doctype html><script>${boot}<${"/"}script>`;
  Object.assign(frame.style, { position: "fixed", left: 0, top: 0, width: "800px", height: "600px", border: 0 });
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(message, "*", [port]), { once: true });
  document.documentElement.append(frame);
  return () => frame.remove();
}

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
  const url = await workerUrl(`self.onmessage = (${forkMain}).bind(null, ${source});`);
  // Our own loop is compiled once for all forks. A data: worker cannot be sent a compiled module.
  const harness = url.startsWith("blob:") ? await WebAssembly.compile(harnessBytes) : harnessBytes;
  control.onmessage = ({ data: { id, salt, seed, code }, ports }) => {
    for (const end of forks.get(id) ?? []) end();
    forks.delete(id);
    if (!code) return;
    // A module that runs its own threads has one worker, and its second port is for their failures.
    const [workerPorts, failurePorts] = code.runsOwnThreads ? [ports.slice(0, 1), ports.slice(1)] : [ports, []];
    const hasWorkerForEachThread = workerPorts.length > 1;
    const shared = hasWorkerForEachThread || code.mayShare ? sharedState() : {};
    const own = { ...code, salt, seed, hasWorkerForEachThread };
    const start = (port, thread) => {
      if (typeof code.html === "string") return startFrame({ source, harness: harnessBytes, code: { ...own, thread } }, port);
      const worker = new Worker(url);
      worker.postMessage({ harness, code: { ...own, ...shared, thread, failurePort: failurePorts[0] } }, [port, ...failurePorts]);
      return () => worker.terminate();
    };
    forks.set(id, workerPorts.map(start));
  };
  control.postMessage("ready");
};
