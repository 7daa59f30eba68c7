// Installs the service worker, and loads the page's other parts on demand.

/** What is not listed is in the background module. */
const MODULES_BY_TOOL = { strip_types: "typescript", prepare_snippet: "snippets-module", prepare_module: "snippets-module", imports_of: "snippets-module", c_job: "snippets-module", c_module: "snippets-module", c_errors: "snippets-module" };

/**
 * Calls an export of such a module in a worker that ends afterwards, which frees its memory.
 * @param {string} name
 * @param {unknown[]} args
 * @returns {Promise<unknown>}
 */
globalThis.callTool = (name, args) => {
  const worker = new Worker("tools-loader.js", { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => ("error" in data ? reject(data.error) : resolve(data.value));
    worker.onerror = () => reject("part of the page could not be loaded: check the connection");
    worker.postMessage({ module: MODULES_BY_TOOL[name] ?? "background", name, args });
  }).finally(() => worker.terminate());
};

/**
 * Calls an export of one of the site's scripts.
 * @type {(file: string, name: string, args: unknown[]) => Promise<unknown>}
 */
globalThis.callScript = async (file, name, args) => (await import(`./${file}`))[name](...args);

/**
 * The rest of the site must neither delay the first result nor disturb a run.
 * @returns {Promise<void>}
 */
async function untilIdle() {
  const [POLL_MS, LONGEST_WAIT_MS] = [500, 8000];
  const has = (/** @type {string} */ state) => document.querySelector(`[data-state=${state}]`);
  do await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  while (has("running") || (!has("done") && performance.now() < LONGEST_WAIT_MS));
}

/**
 * The page says so for as long as a file is missing.
 * @param {ServiceWorker | null} worker
 * @param {"check" | "cache-the-rest"} request
 * @returns {Promise<boolean>}
 */
async function isOfflineCopyWhole(worker, request) {
  const { port1, port2 } = new MessageChannel();
  worker?.postMessage(request, [port2]);
  const isWhole = worker && (await new Promise((resolve) => { port1.onmessage = ({ data }) => resolve(data); }));
  document.getElementById("offline-note")?.toggleAttribute("hidden", Boolean(isWhole));
  return Boolean(isWhole);
}

/**
 * @param {ServiceWorkerRegistration} registration
 * @returns {Promise<void>}
 */
async function completeOfflineCopy(registration) {
  const RETRY_MS = 10_000;
  // An old worker must not fill its cache again while a new one is on its way.
  if (registration.installing || registration.waiting) return;
  if (!(await isOfflineCopyWhole(registration.active, "cache-the-rest"))) setTimeout(completeOfflineCopy, RETRY_MS, registration);
}

/** @returns {Promise<void>} */
async function installServiceWorker() {
  let isTouched = false;
  for (const type of ["pointerdown", "keydown", "click"]) {
    addEventListener(type, () => { isTouched = true; }, { once: true, capture: true });
  }
  // Each fires once for a release, so they cannot loop. A page in use is left alone.
  const reload = () => isTouched || location.reload();
  navigator.serviceWorker.addEventListener("controllerchange", reload);
  // The switch is usually at once, and reloading in the middle of it would miss it.
  navigator.serviceWorker.onmessage = () => setTimeout(reload, 3000);
  isOfflineCopyWhole(navigator.serviceWorker.controller, "check");
  const registration = await navigator.serviceWorker.register("service-worker.js");
  const takeOver = () => isTouched || registration.waiting?.postMessage("take-over");
  const watchUpdate = () => registration.installing?.addEventListener("statechange", takeOver);
  registration.addEventListener("updatefound", watchUpdate);
  watchUpdate();
  takeOver();
  await navigator.serviceWorker.ready;
  await registration.update().catch(() => {});
  await untilIdle();
  completeOfflineCopy(registration);
}

if (document.documentElement.dataset.offline === "true") {
  // Without a service worker, or without a network to update it, the page works as it is.
  installServiceWorker().catch(() => {});
}
