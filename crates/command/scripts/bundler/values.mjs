// Writes values into a bundle. A folder of this machine that one names is found again when the bundle runs.

/** A folder, and the way to it from the bundle's own.
 * @typedef {{path: string, way: string}} Folder */

/** These two would end a line.
 * @type {(value: unknown) => string} */
export const jsonOnOneLine = (value) => JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");

/**
 * @param {string} text
 * @param {Folder[]} folders The longest first.
 * @returns {(string | Folder)[]} The text, cut at each of them.
 */
function pieces(text, folders) {
  for (const folder of folders) {
    for (let start = text.indexOf(folder.path); start >= 0; start = text.indexOf(folder.path, start + 1)) {
      const [before, after] = [text.slice(0, start), text.slice(start + folder.path.length)];
      const isWholePath = !/[\w.-]$/.test(before) && !/^[\w-]/.test(after);
      if (isWholePath) return [...pieces(before, folders), folder, ...pieces(after, folders)];
    }
  }
  return [text];
}

/**
 * @param {unknown} value
 * @param {Folder[]} folders
 * @returns {string} As a reader is told of it.
 */
export function listed(value, folders) {
  /** @type {(text: string) => string} */
  const hidden = (text) => pieces(text, folders).map((piece) => (typeof piece === "string" ? piece : piece.way)).join("");
  return Object(value) === value ? JSON.stringify(value, (_, part) => (typeof part === "string" ? hidden(part) : part)) : hidden(String(value));
}

/**
 * @param {any} value
 * @param {Folder[]} folders
 * @returns {string} Code for it, on one line.
 */
export function literal(value, folders) {
  /** @type {(folder: Folder) => string} */
  const finding = ({ way }) => `(__tickbenchMetaOf(${jsonOnOneLine(way)}).filename ?? ${jsonOnOneLine(way)})`;
  if (typeof value === "string") return pieces(value, folders).map((piece) => (typeof piece === "string" ? jsonOnOneLine(piece) : finding(piece))).join(" + ");
  if (Array.isArray(value)) return `[${value.map((item) => literal(item, folders))}]`;
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);
  /** @type {(name: string) => string} */
  const key = (name) => (name === "__proto__" || pieces(name, folders).length > 1 ? `[${literal(name, folders)}]` : jsonOnOneLine(name));
  return `{${Object.entries(value).map(([name, part]) => `${key(name)}:${literal(part, folders)}`)}}`;
}
