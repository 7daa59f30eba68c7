// The marks and the completions in a piece of code.

/** @typedef {import("@codemirror/lint").Diagnostic} Diagnostic */

const WORD = /[A-Za-z_$][\w$]*/g;
/** Parsing more at each pause would make typing lag. */
const MOST_CHECKED_CHARS = 200_000;

/**
 * Only the first, since a parser that has lost its way finds many.
 * @param {string} text
 * @param {import("./languages.mjs").LanguageInfo | undefined} languageInfo
 * @returns {Diagnostic[]}
 */
export function syntaxErrors(text, languageInfo) {
  if (!languageInfo?.around || text.length > MOST_CHECKED_CHARS) return [];
  const [before, after] = languageInfo.around;
  const cursor = languageInfo.support.language.parser.parse(before + text + after).cursor();
  while (!cursor.type.isError) if (!cursor.next()) return [];
  const [from, to] = [cursor.from, cursor.to].map((at) => Math.max(0, Math.min(at - before.length, text.length)));
  return [{ from, to, severity: "error", message: from < to ? "This does not fit here." : "Something is missing here." }];
}

/**
 * What a compiler or a run has found.
 * @param {import("@codemirror/state").Text} text
 * @param {[number, string][]} faults Each a line and a message.
 * @returns {Diagnostic[]}
 */
export function faultyLines(text, faults) {
  return faults.map(([number, message]) => {
    const { from, to } = text.line(Math.max(1, Math.min(number, text.lines)));
    return { from, to, severity: "error", message };
  });
}

/**
 * @param {() => string} known Text whose words are offered, with those of the piece itself.
 * @returns {import("@codemirror/autocomplete").CompletionSource}
 */
export function wordsFrom(known) {
  return (context) => {
    const typed = context.matchBefore(/[A-Za-z_$][\w$]*/);
    if (!typed && !context.explicit) return null;
    const words = new Set(`${known()} ${context.state.sliceDoc(0, MOST_CHECKED_CHARS)}`.match(WORD));
    words.delete(typed?.text ?? "");
    return { from: typed?.from ?? context.pos, options: [...words].map((label) => ({ label })) };
  };
}
