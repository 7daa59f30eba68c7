//! Colours code that is shown. It only ever adds spans: the text always comes out as it went in.

use maud::{Markup, html};
use tickbench_abi::protocol::Language;

/// Past this, the page would lag with each repaint.
const MAX_HIGHLIGHTED_BYTES: usize = 50_000;

const JS_WORDS: &str = "async await break case catch class const continue default do else false finally for function if in \
    instanceof let new null of return switch this throw true try typeof undefined var while yield";
const RUST_WORDS: &str = "as break const continue dyn else enum false fn for if impl in let loop match mod move mut pub ref \
    return self static struct trait true type unsafe use where while";
const C_WORDS: &str = "auto bool break case char class const constexpr continue default do double else enum false float for \
    if inline int long namespace return short sizeof static struct switch template true typedef unsigned using void while";
const WAT_WORDS: &str = "block br br_if call else end export func global if import local loop memory module mut param result return then";

pub fn highlight(code: &str, language: Language) -> Markup {
    if code.len() > MAX_HIGHLIGHTED_BYTES {
        return html! { (code) };
    }
    let mut rest = code;
    let tokens = std::iter::from_fn(|| {
        let (class, length) = next_token(rest, language)?;
        let token;
        (token, rest) = rest.split_at(length);
        Some((class, token))
    });
    html! { @for (class, token) in tokens { @if let Some(class) = class { span class=(class) { (token) } } @else { (token) } } }
}

fn next_token(text: &str, language: Language) -> Option<(Option<&'static str>, usize)> {
    let first = text.chars().next()?;
    let (words, line_comment, (open, close), quotes) = match language {
        Language::Js | Language::Ts => (JS_WORDS, "//", ("/*", "*/"), "\"'`"),
        Language::Rust => (RUST_WORDS, "//", ("/*", "*/"), "\""),
        Language::C | Language::Cpp => (C_WORDS, "//", ("/*", "*/"), "\"'"),
        Language::Wat => (WAT_WORDS, ";;", ("(;", ";)"), "\""),
    };
    let in_word = |c: char| {
        c.is_alphanumeric()
            || c == '_'
            || c == '$'
            || c == '.' && (language == Language::Wat || first.is_ascii_digit())
    };
    Some(if text.starts_with(line_comment) {
        (Some("comment"), text.find('\n').unwrap_or(text.len()))
    } else if let Some(inside) = text.strip_prefix(open) {
        (Some("comment"), inside.find(close).map_or(text.len(), |end| end + open.len() + close.len()))
    } else if quotes.contains(first) {
        let mut escaped = false;
        let end = text[1..].find(|c| {
            !std::mem::replace(&mut escaped, false) && {
                escaped = c == '\\';
                c == first || c == '\n' && first != '`'
            }
        });
        (Some("string"), end.map_or(text.len(), |end| end + 2))
    } else if in_word(first) {
        let length = text.find(|c| !in_word(c)).unwrap_or(text.len());
        let is_keyword = words.split(' ').any(|word| word == &text[..length]);
        (if first.is_ascii_digit() { Some("number") } else { is_keyword.then_some("keyword") }, length)
    } else {
        (None, first.len_utf8())
    })
}
