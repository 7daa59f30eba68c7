//! How deep JavaScript may nest. Parsers recurse, so code past these limits is refused before one sees it.

pub const MAX_BRACKETS: usize = 1_000;
/// Without a comma or semicolon between them, tokens nest as `1 + 1 + …` does.
pub const MAX_CHAINED_TOKENS: usize = 50_000;

/// An open bracket or template, and the length of the chain that it is part of.
struct Open {
    mark: u8,
    chained_before: usize,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || !byte.is_ascii()
}

/// What follows a string, which ends with its line at the latest.
fn after_string(mut rest: &[u8], quote: u8) -> &[u8] {
    loop {
        rest = match rest {
            [b'\\', _, rest @ ..] => rest,
            [byte, rest @ ..] if *byte != quote && *byte != b'\n' => rest,
            [_, rest @ ..] | rest => return rest,
        }
    }
}

fn after<'a>(rest: &'a [u8], end: &[u8]) -> &'a [u8] {
    rest.windows(end.len()).position(|bytes| bytes == end).map_or(&[], |at| &rest[at + end.len()..])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "line {line}: code may nest at most {MAX_BRACKETS} brackets deep, and chain at most {MAX_CHAINED_TOKENS} \
     tokens without a comma or semicolon"
)]
pub struct TooDeep {
    pub line: usize,
}

pub fn check(code: &str) -> Result<(), TooDeep> {
    let (mut rest, mut open, mut chained) = (code.as_bytes(), Vec::<Open>::new(), 0);
    while let [byte, tail @ ..] = rest {
        rest = tail;
        let is_in_template = open.last().is_some_and(|open| open.mark == b'`');
        match (byte, tail) {
            (b'\\', [_, tail @ ..]) => rest = tail,
            (b'`', _) if is_in_template => chained = open.pop().map_or(0, |open| open.chained_before),
            (b'$', [b'{', tail @ ..]) if is_in_template => {
                open.push(Open { mark: b'{', chained_before: chained });
                rest = tail;
            }
            _ if is_in_template || byte.is_ascii_whitespace() => {}
            (b'/', [b'/', ..]) => rest = after(tail, b"\n"),
            (b'/', [b'*', ..]) => rest = after(tail, b"*/"),
            (b'"' | b'\'', _) => rest = after_string(tail, *byte),
            (b'(' | b'[' | b'{' | b'`', _) => {
                chained += 1;
                open.push(Open { mark: *byte, chained_before: chained });
            }
            (b')' | b']' | b'}', _) => chained = open.pop().map_or(0, |open| open.chained_before),
            (b',' | b';', _) if !tail.trim_ascii_start().starts_with(b"else") => {
                chained = open.last().map_or(0, |open| open.chained_before);
            }
            (_, [next, ..]) if is_word(*byte) && is_word(*next) => {}
            _ => chained += 1,
        }
        if open.len() > MAX_BRACKETS || chained > MAX_CHAINED_TOKENS {
            let line = 1 + code.bytes().take(code.len() - rest.len()).filter(|&byte| byte == b'\n').count();
            return Err(TooDeep { line });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn deep_code_is_refused_and_long_code_is_not() {
        for piece in ["(", "1+", "!", "a.", "`${", "x=>", "if(a);else "] {
            assert_eq!(check(&format!("\n{}", piece.repeat(60_000))).unwrap_err().line, 2, "{piece}");
        }
        for piece in ["1,", "f(a);", "'((';", "// (\n", "/* ( */", "`(${a}(`;", "/\\(/;"] {
            assert_eq!(check(&piece.repeat(60_000)), Ok(()), "{piece}");
        }
    }
}
