// Notices when a case's calls drain, grow or sort what its setup made.

const WATCHED_DEPTH = 3;
const MOST_WATCHED_VALUES = 200;
const MOST_COMPARED_ITEMS = 10000;

/** @typedef {{size: number, items: unknown[]}} Contents */

/**
 * @param {unknown} value
 * @returns {Contents | undefined}
 */
function contentsOf(value) {
  if (typeof value === "string") return { size: value.length, items: [] };
  if (value instanceof Map || value instanceof Set) return { size: value.size, items: [] };
  if (!Array.isArray(value) && !(ArrayBuffer.isView(value) && "length" in value)) return;
  const list = /** @type {unknown[]} */ (value);
  return { size: list.length, items: list.slice(0, MOST_COMPARED_ITEMS) };
}

/**
 * Every collection that the variables reach through plain fields, by its path.
 * @param {Record<string, unknown>} variables
 * @returns {Map<string, Contents>}
 */
function snapshot(variables) {
  const found = new Map();
  const queue = Object.entries(variables).map(([path, value]) => ({ path, value, depth: 1 }));
  for (let next = 0; next < Math.min(queue.length, MOST_WATCHED_VALUES); next++) {
    const { path, value, depth } = queue[next];
    const contents = contentsOf(value);
    if (contents) found.set(path, contents);
    else if (value && typeof value === "object" && depth < WATCHED_DEPTH) {
      for (const name of Object.keys(value).slice(0, MOST_WATCHED_VALUES)) {
        queue.push({ path: `${path}.${name}`, value: Object.getOwnPropertyDescriptor(value, name)?.value, depth: depth + 1 });
      }
    }
  }
  return found;
}

/** @type {(first: Contents, second: Contents) => boolean} */
const haveSameOrder = (first, second) =>
  first.size === second.size && first.items.every((item, index) => Object.is(item, second.items[index]));

/** @type {(first: Contents, second: Contents) => boolean} */
function haveSameItems(first, second) {
  const surplus = new Map();
  for (const item of first.items) surplus.set(item, (surplus.get(item) ?? 0) + 1);
  for (const item of second.items) surplus.set(item, (surplus.get(item) ?? 0) - 1);
  return [...surplus.values()].every((count) => count === 0);
}

/**
 * A change counts only if the calls do not undo it, so a buffer that is refilled or rotated is sound.
 * @param {Contents} first After the setup.
 * @param {Contents} late After `calls` calls.
 * @param {Contents} last After one more.
 * @param {number} calls
 * @returns {string | undefined}
 */
function changeBetween(first, late, last, calls) {
  const gained = late.size - first.size;
  if (first.size > 0 && late.size === 0 && last.size === 0) return "ran empty";
  if (-gained >= calls / 2 && last.size < late.size) return "shrinks with every call";
  if (gained >= calls / 2 && last.size > late.size) return "grows with every call";
  if (!haveSameOrder(first, late) && haveSameItems(first, late) && haveSameOrder(late, last)) {
    return "is put in order by the first call, and stays so";
  }
}
