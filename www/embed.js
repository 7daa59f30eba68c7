// A figure in somebody else's page. Its address holds it already drawn, and the page's module loads only at Run.
// crates/core/exchange/src/embed.rs has the other side.

import "./tools.js";

/** Anyone can write an address, so only what a figure is drawn with is taken from it. */
const ELEMENTS = new Set("h1 h3 h4 p div span section ol ul li code strong pre figure figcaption details summary table thead tbody tr th td svg g line circle rect path text".split(" "));
const ATTRIBUTES = /^(class|role|scope|aria-\w+|[xy][12]?|c[xy]|d[xy]?|r|width|height|text-anchor|viewBox|preserveAspectRatio|overflow)$/;
const MOST_FIGURE_CHARS = 2e6;
/** Marks the figure that is running. */
const TURN = "data-has-turn";
const POLL_MS = 100;

const [drawn, link = ""] = location.hash.slice(1).split("~");
/** @type {(selector: string) => HTMLElement} */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

/**
 * @param {Node} from In a document that is never shown.
 * @param {Element} into
 * @returns {void}
 */
function copyPlainParts(from, into) {
  for (const node of from.childNodes) {
    if (node instanceof Text) into.append(node.data);
    if (!(node instanceof Element) || !ELEMENTS.has(node.localName)) continue;
    const copy = into.appendChild(document.createElementNS(node.namespaceURI, node.localName));
    for (const { name, value } of node.attributes) if (ATTRIBUTES.test(name)) copy.setAttribute(name, value);
    copyPlainParts(node, copy);
  }
}

/** @returns {Promise<void>} */
async function showFigure() {
  const bytes = Uint8Array.from(atob(drawn.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(new TextDecoderStream()).getReader();
  let html = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    html += piece.value;
    if (html.length > MOST_FIGURE_CHARS) throw new Error("too big");
  }
  copyPlainParts(new DOMParser().parseFromString(html, "text/html").body, find("#figure"));
}

/** @returns {Promise<void>} */
async function loadPage() {
  const [glue, { fetchModule }] = await Promise.all(["tickbench-web.js", "unpack.js"].map((name) => import(new URL(name, location.href).href)));
  const first = find("#run");
  await glue.default({ module_or_path: fetchModule("tickbench-web_bg.wasm.xz") });
  while (first.isConnected && !first.dataset.do) await pause();
}

/**
 * Figures of one site share an origin, and so can see each other. A lock would be refused where third-party cookies are.
 * @returns {boolean}
 */
function isAnothersTurn() {
  return Array.from({ length: parent.length }, (_, index) => parent[index]).some((frame) => {
    try {
      return frame.document.documentElement.hasAttribute(TURN);
    } catch {
      return false; // It is another site's frame.
    }
  });
}

/** @returns {Promise<void>} Settles when the run is over. */
async function takeTurn() {
  document.documentElement.toggleAttribute(TURN, true);
  try {
    find(".status").textContent = "Loading…";
    if (!find("#run").dataset.do) await loadPage();
    find("#run")?.click();
    do await pause();
    while (find("#run")?.dataset.running === "true");
  } catch {
    find(".status").textContent = "It could not be loaded: check the connection.";
  } finally {
    document.documentElement.toggleAttribute(TURN, false);
  }
}

let isWaiting = false;

/**
 * Figures would slow each other, so each waits until no other is running.
 * @param {Event} event
 * @returns {Promise<void>}
 */
async function onClick(event) {
  if (document.documentElement.hasAttribute(TURN) || !(event.target instanceof Element) || event.target.id !== "run") return;
  event.stopImmediatePropagation();
  if (isWaiting) return;
  isWaiting = true;
  find(".status").textContent = "Waiting for another figure…";
  while (isAnothersTurn()) await pause();
  await takeTurn();
  isWaiting = false;
}

addEventListener("click", onClick, { capture: true });
new ResizeObserver(() => parent.postMessage(Math.ceil(find("#app").getBoundingClientRect().height), "*")).observe(find("#app"));
find(".row > a").setAttribute("href", `./#${link}`);
showFigure().catch(() => {
  find("#figure").textContent = "This figure's address is damaged or cut short, so it cannot be drawn.";
});
