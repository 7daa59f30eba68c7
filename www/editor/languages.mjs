// What the editor knows of each language. Each is fetched when it is first shown.

/**
 * @typedef {object} LanguageInfo
 * @property {import("@codemirror/language").LanguageSupport} support
 * @property {[string, string]} [around] What makes a whole file of a piece, if the parser can be trusted to find its errors.
 * @property {string} [words] To complete, besides those that the parser finds.
 */

const C_WORDS = "black_box bool break case const continue double else float for if int int32_t int64_t long return size_t sizeof static struct switch uint32_t uint64_t uint8_t unsigned void while";
const RUST_WORDS = "black_box break collect const continue else enumerate filter fold for impl iter iter_mut len let loop map match mut return String struct usize Vec while with_capacity";
const WAT_WORDS = "block br br_if call export f64.add f64.const func global i32.add i32.const i32.load i32.lt_u i32.mul i32.store local local.get local.set local.tee loop memory module param result";
const GLOBALS = { Array, BigInt, Float64Array, Int32Array, JSON, Map, Math, Number, Object, Promise, Set, String, Uint8Array, Uint32Array };

/** @type {(typescript: boolean) => Promise<LanguageInfo>} */
async function script(typescript) {
  const { javascript, scopeCompletionSource } = await import("@codemirror/lang-javascript");
  const support = javascript({ typescript });
  const globals = support.language.data.of({ autocomplete: scopeCompletionSource(GLOBALS) });
  return { support: Object.assign(support, { extension: [support.extension, globals] }), around: ["", ""] };
}

/** C's grammar depends on its macros and types, so only the compiler marks its errors.
 * @type {() => Promise<LanguageInfo>} */
const c = async () => ({ support: (await import("@codemirror/lang-cpp")).cpp(), words: C_WORDS });

/** @type {Record<string, () => Promise<LanguageInfo>>} */
export const LANGUAGES = {
  js: () => script(false),
  ts: () => script(true),
  c,
  cpp: c,
  rust: async () => ({ support: (await import("@codemirror/lang-rust")).rust(), around: ["fn body() {", "\n}"], words: RUST_WORDS }),
  wat: async () => ({ support: (await import("@codemirror/lang-wast")).wast(), around: ["", ""], words: WAT_WORDS }),
};
