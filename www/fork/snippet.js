// Compiles a snippet afresh in this fork, and runs its setup.

const SNIPPET_URL = "tickbench-snippet.js";
/** @type {Piece} */
const EMPTY_BODY = { text: "return 0;", awaits: false, returns: true };

/**
 * @param {string} text
 * @param {boolean} isAsync
 * @returns {unknown} The syntax error in it as a function's body, if there is one.
 */
function syntaxErrorIn(text, isAsync) {
  try {
    globalEval(`(${isAsync ? "async " : ""}function () {\n${text}\n})`);
  } catch (error) {
    return error;
  }
}

/**
 * Throws a syntax error in the engine's words, on the parser's line.
 * @param {string} label
 * @param {Piece} piece
 * @returns {boolean} Whether it must be async.
 */
function checkSyntax(label, piece) {
  const isAsync = piece.awaits ?? Boolean(syntaxErrorIn(piece.text, false));
  const error = syntaxErrorIn(piece.text, isAsync);
  if (!error) return isAsync;
  const lastLine = piece.text.trimEnd().split("\n").length;
  if (/^\s*import\s[^(]/m.test(piece.text)) throw `${label}SyntaxError: an import belongs in the setup`;
  // If closing a bracket fixes it, the engine's message is about our wrapper function, and would mislead.
  const isUnfinished = ["}", ")", "]", "})", "}}", "0"].some((rest) => !syntaxErrorIn(`${piece.text}\n${rest}`, isAsync));
  if (isUnfinished) throw `${label}line ${lastLine}: SyntaxError: the code ends unfinished, or its brackets do not match`;
  throw `${label}line ${Math.min(piece.faultyLine ?? firstLineWith(String(error), piece.text, isAsync), lastLine)}: ${error}`;
}

/**
 * For an error that only the engine finds, such as a second `let`: the fewest lines that give that error.
 * @param {string} message
 * @param {string} text
 * @param {boolean} isAsync
 * @returns {number}
 */
function firstLineWith(message, text, isAsync) {
  const lines = text.split("\n");
  let [tooFew, enough] = [0, lines.length];
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (String(syntaxErrorIn(lines.slice(0, middle).join("\n"), isAsync)) === message) enough = middle;
    else tooFew = middle;
  }
  return enough;
}

class Snippet {
  /**
   * @param {Code} code
   * @param {Modules} modules
   */
  constructor(code, modules) {
    this.code = code;
    this.modules = modules;
    /** @type {{label: string, text: string, firstLine: number, lastLine: number}[]} */
    this.pieces = [];
    /** Takes the params and runs the setup. Kept, so that fresh state meets warm code.
     * @type {((...params: unknown[]) => Promise<Case[]>) | undefined} */
    this.setUp = undefined;
    /** By slot: a case that the last setup made and that nobody has taken yet.
     * @type {(Case | undefined)[]} */
    this.cases = [];
    /** How long the last setup took, with its imports.
     * @type {number | undefined} */
    this.setupMs = undefined;
  }

  /**
   * @param {CaseKey[]} keys
   * @param {number} slot
   * @returns {Promise<Case>}
   */
  async open(keys, slot) {
    // Cases that share a fork share one run of the setup, and so the profiles of its functions.
    if (!this.cases[slot]) {
      this.setUp ??= this.compile(keys);
      if (typeof this.code.html === "string") document.body.innerHTML = this.code.html;
      const params = Object.entries(keys[0].params ?? {}).map(([name, text]) => paramValue(this.code, name, text));
      const startedMs = nowMs();
      const made = await this.setUp(...params);
      this.setupMs = nowMs() - startedMs;
      this.cases = Array.isArray(made) ? made : [];
    }
    const opened = this.cases[slot];
    if (typeof opened?.body !== "function") throw "the setup must not `return`";
    this.cases[slot] = undefined;
    return opened;
  }

  /**
   * @param {CaseKey[]} keys
   * @returns {(...params: unknown[]) => Promise<Case[]>}
   */
  compile(keys) {
    const { code } = this;
    const isEmptyLoop = keys.every((key) => !key.name);
    const params = Object.keys(keys[0].params ?? {}).join(", ");
    let text = `(function (thread, shared, wat, __tickbenchImport, __tickbenchMeta) { return (${params}) => (async function () { // ${code.salt}\n`;
    /** @type {(label: string, piece: Piece, head: string | null) => void} */
    const add = (label, piece, head) => {
      const isAsync = checkSyntax(label, head === null ? { ...piece, awaits: true } : piece);
      if (head !== null) text += `${isAsync ? "async " : ""}${head} {\n`;
      const firstLine = text.split("\n").length;
      this.pieces.push({ label, text: piece.text, firstLine, lastLine: firstLine + piece.text.split("\n").length - 1 });
      text += `${piece.text}\n${head === null ? "" : "},\n"}`;
    };
    this.pieces = [];
    if (!isEmptyLoop) add("setup ", code.setup, null);
    text += ";return [\n";
    for (const key of keys) {
      const { body = EMPTY_BODY, each } = new Map(code.cases).get(key.name) ?? {};
      const variables = isEmptyLoop ? "" : code.variables.join(", ");
      text += `{ hasAnswer: ${body.returns}, isImplicit: ${!body.returns && body.awaits === false}, variables: () => ({ ${variables} }),\n`;
      if (each) add("each ", each, "each()");
      add("", body, each ? "body(input)" : "body()");
      text += "},\n";
    }
    const outer = globalEval(`${text}]; })(); })\n//# sourceURL=${SNIPPET_URL}`);
    const load = (/** @type {string} */ name) => this.modules.loadForSnippet(name);
    return outer(code.thread, () => sharedBuffer(code), (/** @type {TemplateStringsArray} */ literal) => watModule(code, literal), load, { url: "file:///" });
  }

  /**
   * What is not an Error has no stack, so it is traced to the one `throw` that spells its beginning.
   * @param {string} thrown
   * @returns {string | undefined}
   */
  placeOfThrow(thrown) {
    const spells = (/** @type {string} */ line) =>
      [...line.matchAll(/\bthrow\s*["'`]?([^"'`$\\;}]+)/g)].some(([, start]) => thrown.startsWith(start.trim()));
    const places = this.pieces.flatMap(({ label, text }) => text.split("\n").flatMap((line, index) => (spells(line) ? [`${label}line ${index + 1}`] : [])));
    return places.length === 1 ? places[0] : undefined;
  }

  /**
   * The innermost frame of the user's code, as `setup line 3` or `line 1`.
   * @param {string} stack
   * @param {unknown} ownLine JavaScriptCore leaves evaluated code out of the stack, but gives the line itself.
   * @returns {string | undefined}
   */
  placeIn(stack, ownLine) {
    const lines = stack.split(SNIPPET_URL).slice(1).map((rest) => Number(rest.split(":")[1]));
    for (const line of [...lines, Number(ownLine)]) {
      const piece = this.pieces.find(({ firstLine, lastLine }) => firstLine <= line && line <= lastLine);
      if (piece) return `${piece.label}line ${line - piece.firstLine + 1}`;
    }
  }
}

/**
 * @param {Code} code
 * @param {string} name
 * @param {string} text
 * @returns {unknown}
 */
function paramValue(code, name, text) {
  if (code.textParams.includes(name)) return text;
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) return Number(text);
  return text === "true" || text === "false" ? text === "true" : text;
}

/**
 * @param {Code} code
 * @returns {ArrayBufferLike}
 */
function sharedBuffer(code) {
  if (!code.memory) throw new Error("this page has no SharedArrayBuffer, so threads cannot share memory");
  return code.memory.buffer;
}

/**
 * @param {Code} code
 * @param {TemplateStringsArray} literal
 * @returns {Uint8Array}
 */
function watModule(code, literal) {
  const { bytes, error } = new Map(code.literals).get(literal.raw[0]) ?? {};
  if (bytes) return Uint8Array.from(bytes);
  throw new Error(error ? `in the wat literal, ${error}` : "a wat literal must be plain text in the setup");
}
