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
  // This fires once for each worker that takes over, so it cannot loop. A page in use is left alone.
  navigator.serviceWorker.addEventListener("controllerchange", () => isTouched || location.reload());
  const registration = await navigator.serviceWorker.register("service-worker.js");
  const takeOver = () => isTouched || registration.waiting?.postMessage("take-over");
  const watchUpdate = () => registration.installing?.addEventListener("statechange", takeOver);
  registration.addEventListener("updatefound", watchUpdate);
  watchUpdate();
  takeOver();
  const { active } = await navigator.serviceWorker.ready;
  await registration.update();
  // A message would wake the old worker, and a new one takes over only from a worker that is idle.
  setTimeout(() => registration.installing || registration.waiting || active?.postMessage("cache-the-rest"), 1500);
}

if (document.documentElement.dataset.offline === "true") {
  // Without a service worker, or without a network to update it, the page works as it is.
  installServiceWorker().catch(() => {});
}
