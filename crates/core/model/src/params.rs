//! Params' values as people type them. What could mean two things is refused, since a number that is
//! taken for text gives a confident verdict on an empty input.

use crate::quantity::{self, Quantity};
use crate::range::{BadRange, Range};
use crate::snippet::Value;
use tickbench_abi::protocol::Params;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParamError {
    #[error("{0} is not a number such as 1000, 1k, 4KiB or 0x10. If it is text, put it in quotes")]
    NotANumber(String),
    #[error("a quotation mark is never closed")]
    OpenQuote,
    #[error("the [ is never closed")]
    OpenBracket,
    #[error("commas separate values, so write {0}{1} for one number, or \"{0}, {1}\" with a space for two")]
    MayBeThousands(String, String),
    #[error("{0} is not one piece of text in quotes")]
    BadQuotedText(String),
    #[error(transparent)]
    BadRange(#[from] BadRange),
}

/// As `len=10, kind=text`.
pub fn printed(values: &Params) -> String {
    values.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}

/// A case's name as it is printed.
pub fn with_params(name: &str, values: &Params) -> String {
    if values.is_empty() { name.to_owned() } else { format!("{name} ({})", printed(values)) }
}

/// Reads `10_000`, `1e6`, `0x10`, `100k` and `4KiB`. Nothing, if the text does not begin as a number does.
pub fn number(text: &str) -> Result<Option<Value>, ParamError> {
    match quantity::parse(text) {
        Some(Quantity::Whole(whole)) => Ok(Some(Value::Whole(whole))),
        Some(Quantity::Fraction(number)) => Ok(Some(Value::Number(number))),
        None if quantity::begins_as_number(text) => Err(ParamError::NotANumber(text.into())),
        None => Ok(None),
    }
}

/// A range, or a list with commas between its values, in brackets or not. A comment may follow it.
pub fn list(text: &str) -> Result<Vec<Value>, ParamError> {
    let items = split(text)?;
    if let [item] = items[..]
        && let Some(range) = Range::parse(item)
    {
        return Ok(vec![Value::Range(range?)]);
    }
    refuse_thousands(&items)?;
    items.iter().map(|item| item.trim()).filter(|item| !item.is_empty()).map(value).collect()
}

/// At the commas outside quotes. Items keep their spaces.
fn split(text: &str) -> Result<Vec<&str>, ParamError> {
    let text = text.trim();
    let inside = text.strip_prefix('[').unwrap_or(text);
    let (mut items, mut start, mut end) = (Vec::new(), 0, inside.len());
    let (mut quote, mut is_escaped) = (None, false);
    for (at, character) in inside.char_indices() {
        match (quote, character) {
            (Some(_), _) if std::mem::take(&mut is_escaped) => {}
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) => quote = (character != open).then_some(open),
            (None, '"' | '\'') if inside[start..at].trim().is_empty() => quote = Some(character),
            (None, ',') => items.push(&inside[std::mem::replace(&mut start, at + 1)..at]),
            (None, _) if is_comment(&inside[at..]) && inside[..at].ends_with([' ', '\t', ']']) => {
                end = at;
                break;
            }
            (None, _) => {}
        }
    }
    if quote.is_some() {
        return Err(ParamError::OpenQuote);
    }
    let last = inside[start..end].trim_end().trim_end_matches(';');
    items.push(if text.starts_with('[') {
        last.strip_suffix(']').ok_or(ParamError::OpenBracket)?
    } else {
        last
    });
    Ok(items)
}

pub fn is_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

/// A comma between digits, with no space and three digits after it, may as well group thousands.
fn refuse_thousands(items: &[&str]) -> Result<(), ParamError> {
    let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let may_group = |pair: &&[&str]| {
        let (before, after) = (pair[0].trim_start(), pair[1].trim_end());
        are_digits(before) && before.len() <= 3 && are_digits(after) && after.len() == 3
    };
    // In `10,100,1000` the last comma shows that they all separate.
    let separates = |item: &&str| are_digits(item) && item.len() != 3;
    match items.windows(2).find(may_group) {
        Some([before, after]) if after.starts_with('0') || !items[1..].iter().any(separates) => {
            Err(ParamError::MayBeThousands(before.trim().into(), after.trim().into()))
        }
        _ => Ok(()),
    }
}

fn value(text: &str) -> Result<Value, ParamError> {
    if text.starts_with('"') {
        return serde_json::from_slice(text.as_bytes()).map_err(|_| ParamError::BadQuotedText(text.into()));
    }
    if let Some(quoted) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return Ok(Value::Text(quoted.into()));
    }
    let flag = text.parse().ok().map(Value::Flag);
    Ok(number(text)?.or(flag).unwrap_or_else(|| Value::Text(text.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_they_are_meant() {
        let wholes = |values: &[i64]| Ok(values.iter().copied().map(Value::Whole).collect());
        assert_eq!(list("1k, 100k, 1.5M, 4KiB"), wholes(&[1_000, 100_000, 1_500_000, 4_096]));
        assert_eq!(list("[0x10, 1e6, 10_000, -3,] // sizes"), wholes(&[16, 1_000_000, 10_000, -3]));
        assert_eq!(list("10,100,1000 # sizes"), wholes(&[10, 100, 1_000]));
        assert_eq!(list("2.0, 1e-9"), Ok(vec![Value::Number(2.0), Value::Number(1e-9)]));
        let texts = ["a, b", "1k", "it's", "say \"#\""].map(|text| Value::Text(text.into()));
        assert_eq!(list(r##"'a, b', "1k", it's, "say \"#\"""##), Ok(texts.into()));
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in ["1,500, 2,500", "10,000", "1,000,000", "100,200"] {
            assert!(matches!(list(text), Err(ParamError::MayBeThousands(..))), "{text}");
        }
        for text in ["1kb", "10 000", "2**10", "1..5, 9", "10 20"] {
            assert!(matches!(list(text), Err(ParamError::NotANumber(_))), "{text}");
        }
        assert!(list("'open").is_err() && list("[1, 2").is_err());
    }
}
