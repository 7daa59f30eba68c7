//! As much of C's syntax as it takes to find a case's `return`, its brackets and a `setup` function.

use tickbench_abi::protocol::Language;

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
}

pub fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, literals and marks, without comments and preprocessor lines.
fn tokens(code: &str) -> Vec<Token<'_>> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(first) = code[start..].chars().next() {
        let rest = &code[start..];
        let is_in_word = |c: char| is_in_name(c) || c == '\'' && first.is_ascii_digit();
        let (length, is_kept) = if rest.starts_with("//") || first == '#' {
            (length_up_to(rest, '\n'), false)
        } else if let Some(inside) = rest.strip_prefix("/*") {
            (inside.find("*/").map_or(rest.len(), |end| end + "/**/".len()), false)
        } else if first == '"' || first == '\'' {
            (length_up_to(rest, first), true)
        } else if is_in_word(first) {
            (rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()), true)
        } else {
            (first.len_utf8(), !first.is_whitespace())
        };
        if is_kept {
            found.push(Token { text: &rest[..length], start });
        }
        start += length;
    }
    found
}

/// The length up to and including `last`. The text's first character, and any after a backslash, are skipped.
fn length_up_to(text: &str, last: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        if character == last {
            return index + 1;
        } else if character == '\\' {
            characters.next();
        }
    }
    text.len()
}

fn depth_change(token: &Token) -> i32 {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The positions of the case's own `return`s that have a value. In C++, a lambda or a class has others.
fn own_returns(tokens: &[Token], language: Language) -> Vec<usize> {
    let text_before = |index: usize| index.checked_sub(1).map_or(";", |before| tokens[before].text);
    let starts_statement = |index: usize| [";", "{", "}", ":", "else", "do"].contains(&text_before(index));
    // For each bracket that is open: its position, and whether it holds the case's own statements.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let (mut last_closed, mut returns) = (0, Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let is_own = open.last().is_none_or(|&(_, is_own)| is_own);
        if depth_change(token) > 0 {
            // A word and its brackets are `if`, a loop, or a macro for one. A lambda has `]` before its brackets.
            let follows_head = text_before(index) == ")"
                && text_before(last_closed).starts_with(is_in_name)
                && !["noexcept", "decltype"].contains(&text_before(last_closed));
            let is_block = token.text == "{" && (starts_statement(index) || follows_head);
            open.push((index, language == Language::C || is_own && is_block));
        } else if depth_change(token) < 0 {
            last_closed = open.pop().map_or(0, |(position, _)| position);
        } else if token.text == "return"
            && is_own
            && tokens.get(index + 1).is_some_and(|next| next.text != ";")
        {
            returns.push(index);
        }
    }
    returns
}

/// With each `return VALUE;` as `_GIVE( VALUE);`. C++ needs that only to join several.
pub fn giving_results(code: &str, language: Language) -> String {
    let tokens = tokens(code);
    let returns = own_returns(&tokens, language);
    if language == Language::Cpp && returns.len() < 2 {
        return code.to_owned();
    }
    let (mut text, mut copied, mut depth) = (String::new(), 0, 0);
    let mut depths_of_returns = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).map(|next| next.text);
        let end = token.start + token.text.len();
        depth += depth_change(token);
        if returns.binary_search(&index).is_ok() {
            text.extend([&code[copied..token.start], "_GIVE("]);
            copied = end;
            depths_of_returns.push(depth);
        } else if matches!(next, Some(";" | "}") | None)
            && depths_of_returns.pop_if(|at| *at == depth).is_some()
        {
            text.extend([&code[copied..end], ")"]);
            copied = end;
        }
    }
    text + &code[copied..]
}

/// A function's body from a line as it is typed, where an expression at the end, with no semicolon, is the result.
pub fn returning_last(code: &str) -> String {
    const STATEMENT_WORDS: [&str; 7] = ["return", "for", "while", "do", "if", "else", "switch"];
    let (tokens, mut depth, mut start) = (tokens(code), 0, 0);
    let is_word = |index: usize| tokens.get(index).is_some_and(|token| token.text.starts_with(is_in_name));
    for (index, token) in tokens.iter().enumerate() {
        depth += depth_change(token);
        if depth == 0 && (token.text == ";" || token.text == "}" && is_word(index + 1)) {
            start = index + 1;
        }
    }
    let (Some(first), Some(last)) = (tokens.get(start), tokens.last()) else { return code.to_owned() };
    let declares = is_word(start) && is_word(start + 1) && !["new", "sizeof"].contains(&first.text);
    let keyword =
        if declares || first.text == "{" || STATEMENT_WORDS.contains(&first.text) { "" } else { "return " };
    let end = last.start + last.text.len();
    [&code[..first.start], keyword, &code[first.start..end], ";", &code[end..]].concat()
}

/// The offset of the last place where the code has this name.
pub fn last_use(code: &str, name: &str) -> Option<usize> {
    tokens(code).iter().rfind(|token| token.text == name).map(|token| token.start)
}

pub fn declares_setup(code: &str) -> bool {
    let mut depth = 0;
    tokens(code).windows(2).any(|pair| {
        depth += depth_change(&pair[0]);
        depth == 0 && pair[0].text == "setup" && pair[1].text == "("
    })
}

/// The offset of the first bracket that has no partner.
pub fn stray_bracket(code: &str) -> Option<usize> {
    let mut open: Vec<Token> = Vec::new();
    for token in tokens(code) {
        if depth_change(&token) > 0 {
            open.push(token);
        } else if depth_change(&token) < 0 {
            let partner = open.pop().map(|partner| (partner.text, token.text));
            if !matches!(partner, Some(("(", ")") | ("[", "]") | ("{", "}"))) {
                return Some(token.start);
            }
        }
    }
    open.pop().map(|token| token.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_line_returns_its_last_expression() {
        for (line, body) in [
            ("strchr(s, ';') // why", "return strchr(s, ';'); // why"),
            ("int s = 0; for (;;) { s++; } s", "int s = 0; for (;;) { s++; } return s;"),
            ("std::vector<int>{1, 2}.size()", "return std::vector<int>{1, 2}.size();"),
            ("return a", "return a;"),
            ("for (;;) f()", "for (;;) f();"),
            ("int a = f()", "int a = f();"),
            ("f();", "f();"),
        ] {
            assert_eq!(returning_last(line), body);
        }
    }

    #[test]
    fn only_a_return_with_a_value_is_replaced() {
        let pairs = [
            (
                "if (a) return; return (P){1, 2}; // return 1;",
                "if (a) return; _GIVE( (P){1, 2}); // return 1;",
            ),
            (
                "f(\"return \\\";\", ';'); return ';' /* ; */;",
                "f(\"return \\\";\", ';'); _GIVE( ';') /* ; */;",
            ),
            ("#define X \\\n return 1;\nreturned = 1'0;", "#define X \\\n return 1;\nreturned = 1'0;"),
            ("return ({ if (é) return 1; 2; });", "_GIVE( ({ if (é) _GIVE( 1); 2; }));"),
            ("{ return x }\nreturn y", "{ _GIVE( x) }\n_GIVE( y)"),
        ];
        for (code, expected) in pairs {
            assert_eq!(giving_results(code, Language::C), expected);
        }
    }

    #[test]
    fn in_cpp_only_the_cases_own_returns_are_replaced_and_only_if_there_are_several() {
        let replaced = |code: &str| -> String {
            let text = giving_results(code, Language::Cpp);
            text.split("_GIVE( ").skip(1).map(|rest| &rest[..1]).collect()
        };
        assert_eq!(replaced("auto f = [](int x) { if (x) { return a; } return b; }; return c;"), "");
        assert_eq!(replaced("if (x) { return a; } else { EACH(i) { return b; } } return c;"), "abc");
        assert_eq!(
            replaced("struct S { int f() { return a; } }; switch (x) { case 1: { return b; } } return c;"),
            "bc"
        );
        assert_eq!(
            replaced("auto f = [&]() noexcept { return a; }; if (x) return b; return c([] { return d; });"),
            "bc"
        );
    }

    #[test]
    fn a_setup_is_a_function_at_file_scope() {
        assert!(declares_setup("int a[2] = {1, 2};\nstatic void setup (void) {}"));
        assert!(!declares_setup("// void setup(void)\nint setup; void f(void) { x.setup(); }"));
    }
}
