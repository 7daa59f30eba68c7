// <code-editor>: CodeMirror as a form field. The page sets its attributes, and reads `value` on each `input` event.

import { acceptCompletion, autocompletion, completionKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyField, historyKeymap, indentWithTab } from "@codemirror/commands";
import { HighlightStyle, bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { forceLinting, lintGutter, lintKeymap, linter } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, Prec, Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { faultyLines, syntaxErrors, wordsFrom } from "./help.mjs";
import { LANGUAGES } from "./languages.mjs";

const CHECK_AFTER_MS = 500;

/** The classes of code.css, which also colour the code that is only shown. */
const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null, tags.processingInstruction, tags.standard(tags.typeName)], class: "keyword" },
  { tag: [tags.string, tags.regexp], class: "string" },
  { tag: tags.number, class: "number" },
  { tag: tags.comment, class: "comment" },
]);

const COMMON = [
  lineNumbers(),
  lintGutter(),
  highlightSpecialChars(),
  history(),
  indentOnInput(),
  bracketMatching(),
  syntaxHighlighting(COLOURS),
  search(),
  // Enter always begins a line, since a finished word may also be the start of another. Tab completes.
  autocompletion({ icons: false, defaultKeymap: false }),
  Prec.highest(keymap.of(completionKeymap.filter(({ key }) => key !== "Enter"))),
  // The page opens a dropped file. CodeMirror would also paste it.
  EditorView.domEventHandlers({ drop: ({ dataTransfer }) => dataTransfer?.types.includes("Files") ?? false }),
  EditorView.lineWrapping,
  // Ctrl and Enter is the page's, and runs.
  keymap.of([{ key: "Tab", run: acceptCompletion }, indentWithTab, ...searchKeymap, ...historyKeymap, ...lintKeymap, ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter")]),
];

/** By the `piece` attribute, so that a piece of code keeps its undo history when it moves or comes back.
 * @type {Map<string, EditorState>} */
const lastStates = new Map();

class CodeEditor extends HTMLElement {
  static observedAttributes = ["value", "piece", "label", "language", "faults"];

  /** @type {EditorView | undefined} */
  view = undefined;
  /** @type {import("./languages.mjs").LanguageInfo | undefined} */
  languageInfo = undefined;
  /** Holds all that follows from the attributes. */
  configuration = new Compartment();

  /** @type {(name: string) => string} */
  attribute = (name) => this.getAttribute(name) ?? "";

  connectedCallback() {
    const [text, last] = [this.attribute("value"), lastStates.get(this.attribute("piece"))];
    const words = [{ autocomplete: wordsFrom(() => `${this.attribute("words")} ${this.languageInfo?.words ?? ""}`) }];
    const extensions = [
      COMMON,
      this.configuration.of([]),
      Prec.lowest(EditorState.languageData.of(() => words)),
      EditorView.updateListener.of((update) => this.updated(update)),
    ];
    const fields = { history: historyField };
    const state = last ? EditorState.fromJSON(last.toJSON(fields), { extensions }, fields) : EditorState.create({ doc: text, extensions });
    this.replaceChildren();
    this.view = new EditorView({ state, parent: this });
    // What the page has changed meanwhile can be undone too.
    if (this.value !== text) this.replaceText(text, true);
    this.configure();
  }

  disconnectedCallback() {
    this.view?.destroy();
    this.view = undefined;
  }

  /** @param {string} name */
  attributeChangedCallback(name) {
    if (name !== "value") this.configure();
    else if (this.value !== this.attribute(name)) this.replaceText(this.attribute(name), true);
  }

  get value() {
    return this.view?.state.doc.toString() ?? this.attribute("value");
  }

  set value(text) {
    this.replaceText(text, false);
  }

  /** @type {(text: string, isFromPage: boolean) => void} */
  replaceText = (text, isFromPage) =>
    this.view?.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text }, annotations: Transaction.remote.of(isFromPage) });

  /** @param {import("@codemirror/view").ViewUpdate} update */
  updated({ state, docChanged, transactions }) {
    lastStates.set(this.attribute("piece"), state);
    if (docChanged && !transactions.some((change) => change.annotation(Transaction.remote))) this.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** @returns {Promise<void>} */
  async configure() {
    if (!this.view) return;
    const language = this.attribute("language");
    this.applyAttributes();
    // Without its language, as when offline, it is still an editor.
    const languageInfo = await LANGUAGES[language]?.().catch(() => undefined);
    if (language !== this.attribute("language")) return;
    this.languageInfo = languageInfo;
    this.applyAttributes();
  }

  /** @returns {void} */
  applyAttributes() {
    const faults = JSON.parse(this.attribute("faults") || "[]");
    /** @type {(view: EditorView) => import("@codemirror/lint").Diagnostic[]} */
    const marks = ({ state: { doc } }) => (faults.length > 0 ? faultyLines(doc, faults) : syntaxErrors(doc.toString(), this.languageInfo));
    const labels = EditorView.contentAttributes.of({ "aria-label": this.attribute("label"), "aria-describedby": "editor-keys" });
    this.view?.dispatch({ effects: this.configuration.reconfigure([this.languageInfo?.support ?? [], labels, linter(marks, { delay: CHECK_AFTER_MS })]) });
    if (this.view && faults.length > 0) forceLinting(this.view);
  }
}

/** @returns {void} */
export function define() {
  if (!customElements.get("code-editor")) customElements.define("code-editor", CodeEditor);
}
