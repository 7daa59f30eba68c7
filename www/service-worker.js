// Serves one release from a cache, with the headers that isolate the page and so refine its clock.

// The build rewrites the next line.
const RELEASE = { id: "", files: [] };

const PREFIX = `tickbench ${registration.scope} `;
const CACHE = PREFIX + RELEASE.id;
// The page keeps the compiler itself, and only for those who ask for it.
const FILES = RELEASE.files.filter((name) => !name.startsWith("clang-"));
// Every visit loads these anyway.
const FIRST = FILES.filter((name) => /^(index|boot|icon|course\.json|fork|unpack|tickbench-(web|worker))/.test(name));

/**
 * Each file is kept as it arrives, so one that fails costs only itself.
 * @param {string[]} names
 * @returns {Promise<void>}
 */
async function store(names) {
  const cache = await caches.open(CACHE);
  const add = async (/** @type {string} */ name) =>
    (await cache.match(name)) ?? cache.add(new Request(name, { cache: registration.active ? "reload" : "no-cache" }));
  const outcomes = await Promise.allSettled(names.map(add));
  if (outcomes.some(({ status }) => status === "rejected")) throw new Error("a file could not be fetched");
}

/**
 * @param {MessagePort} page Is told whether every file is here.
 * @param {boolean} mayFetch
 * @returns {Promise<void>}
 */
async function tellIfWhole(page, mayFetch) {
  if (mayFetch) await store(FILES).catch(() => {});
  const kept = await Promise.all(FILES.map((name) => caches.match(name, { cacheName: CACHE })));
  page.postMessage(kept.every(Boolean));
}

/**
 * @param {Request} request
 * @param {string} name
 * @returns {Promise<Response>}
 */
async function respond(request, name) {
  const response = (await caches.match(name, { cacheName: CACHE })) ?? (await caches.match(name)) ?? (await fetch(request));
  if (response.status === 0) return response;
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  // Whole, since a stream would be cut off for good if a new worker took over meanwhile.
  return new Response(await response.blob(), { status: response.status, headers });
}

/** @returns {Promise<boolean>} Whether there were any. */
async function dropOlderReleases() {
  const older = (await caches.keys()).filter((key) => key.startsWith(PREFIX) && key !== CACHE);
  await Promise.all(older.map((key) => caches.delete(key)));
  return older.length > 0;
}

/**
 * A browser may keep the old worker for a while yet. Without its cache, that one serves this release too.
 * @param {Client} page
 * @returns {Promise<void>}
 */
async function takeOver(page) {
  if (await dropOlderReleases()) page.postMessage("released");
  await skipWaiting();
}

addEventListener("install", (event) => {
  // An update fetches everything, so that it can replace the old release whole.
  event.waitUntil(store(registration.active ? FILES : FIRST));
});
addEventListener("activate", (event) => event.waitUntil(dropOlderReleases().then(() => clients.claim())));
addEventListener("message", (event) => {
  event.waitUntil(event.data === "take-over" ? takeOver(event.source) : tellIfWhole(event.ports[0], event.data === "cache-the-rest"));
});
addEventListener("fetch", (event) => {
  const { url, method } = event.request;
  const name = url.slice(registration.scope.length).split(/[?#]/)[0] || "index.html";
  if (method === "GET" && url.startsWith(registration.scope) && FILES.includes(name)) {
    event.respondWith(respond(event.request, name));
  }
});
