// Printing would flood the page and be timed with the case. So the first lines are kept, and the rest dropped.

const PRINTERS = "count debug dir dirxml error group groupCollapsed groupEnd info log table timeEnd timeLog trace warn".split(" ");
const MOST_LINES = 5;
const MOST_LINE_CHARS = 100;
const MOST_MESSAGES = 1000;

class Output {
  /** @type {{setup: string[], call: string[]}} */
  lines = { setup: [], call: [] };
  /** @type {string[] | null} */
  listening = null;
  heard = new Set();

  /**
   * Takes over the console's ways to print, and leaves the rest, such as `createTask`.
   * @returns {void}
   */
  capture() {
    /** @type {(...values: unknown[]) => void} */
    const print = (...values) => {
      if (this.listening === null || this.listening.length >= MOST_LINES) return;
      const words = values.map((value) => comparableText(value) ?? typeof value);
      this.listening.push(`“${[...words.join(" ").slice(0, 2 * MOST_LINE_CHARS)].slice(0, MOST_LINE_CHARS - 10).join("")}”`);
    };
    for (const name of PRINTERS) Object.assign(console, { [name]: print });
    console.assert = (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => void (holds || print("Assertion failed", ...values));
    let messages = 0;
    const postMessage = () => {
      if (++messages > MOST_MESSAGES) throw new Error(`it printed more than ${MOST_MESSAGES} times with postMessage: take that out`);
    };
    if ("WorkerGlobalScope" in globalThis) for (const owner of [self, Object.getPrototypeOf(self)]) owner.postMessage = postMessage;
  }

  /**
   * Only the first setup and the first call are heard.
   * @param {"setup" | "call" | null} part
   * @returns {void}
   */
  listenTo(part) {
    this.listening = part === null || this.heard.has(part) ? null : this.lines[part];
    this.heard.add(part);
  }

  /** @returns {{setup_output?: string, call_output?: string}} */
  facts() {
    return { setup_output: this.lines.setup.join(", ") || undefined, call_output: this.lines.call.join(", ") || undefined };
  }
}
