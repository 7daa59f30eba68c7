// Installs the service worker, and draws a link's figures while the page's module is on its way.

import "./tools.js";

/** @returns {Promise<void>} */
async function drawLinkEarly() {
  const url = "tickbench-figure_bg.wasm.xz";
  document.head.append(Object.assign(document.createElement("link"), { rel: "preload", as: "fetch", crossOrigin: "", href: url, fetchPriority: "high" }));
  const [figure, { fetchModule }] = await Promise.all(["tickbench-figure.js", "unpack.js"].map((name) => import(new URL(name, location.href).href)));
  await figure.default({ module_or_path: fetchModule(url) });
  // That is gone once the page has drawn itself.
  const placeholder = document.querySelector("#app #placeholder");
  if (placeholder) placeholder.outerHTML = figure.first_screen(location.hash);
}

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

// The page names a damaged link's fault.
if (location.hash.startsWith("#tb")) drawLinkEarly().catch(() => {});
