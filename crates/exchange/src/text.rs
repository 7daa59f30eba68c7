//! From a file's bytes to text, and why text was not the JSON that it should be.

use std::borrow::Cow;

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        _ => Err("this is not UTF-8 text: save it as UTF-8".into()),
    }
}

/// Why JSON did not parse as `what`.
pub(crate) fn json_error(what: &str, error: &serde_json::Error) -> String {
    match error.classify() {
        serde_json::error::Category::Eof => format!("the file is cut short at line {}", error.line()),
        serde_json::error::Category::Data => format!("this is not {what}: {error}"),
        _ => format!("this is not valid JSON: {error}"),
    }
}
