// Installs the service worker, and starts the tools worker on demand.

/**
 * Calls an export of the tools module in a worker that ends afterwards, which frees its memory.
 * @param {string} name
 * @param {unknown[]} args
 * @returns {Promise<unknown>}
 */
globalThis.callTool = (name, args) => {
  const worker = new Worker("tools-loader.js", { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => ("error" in data ? reject(data.error) : resolve(data.value));
    worker.onerror = () => reject("part of the page could not be loaded: check the connection");
    worker.postMessage({ name, args });
  }).finally(() => worker.terminate());
};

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
  const registration = await navigator.serviceWorker.register("service-worker.js");
  const takeOver = () => isTouched || registration.waiting?.postMessage("take-over");
  const watchUpdate = () => registration.installing?.addEventListener("statechange", takeOver);
  registration.addEventListener("updatefound", watchUpdate);
  watchUpdate();
  takeOver();
  const { active } = await navigator.serviceWorker.ready;
  await registration.update();
  // An old worker must not fill its cache again while a new one is on its way.
  setTimeout(() => registration.installing || registration.waiting || active?.postMessage("cache-the-rest"), 1500);
}

if (document.documentElement.dataset.offline === "true") {
  // Without a service worker, or without a network to update it, the page works as it is.
  installServiceWorker().catch(() => {});
}
