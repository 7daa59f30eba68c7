//! What newcomers type before they have read the manual, and the line that they meant.

use std::path::Path;
use tickbench_os::say;
use tickbench_report::render::printable;

/// Commands of ours that are tried on code.
const TAKE_FILES: [&str; 3] = ["run", "compare", "profile"];
/// What other tools call it.
const NOT_OURS: [&str; 5] = ["bench", "benchmark", "measure", "time", "exec"];
/// As in `node -e` and `python -c`.
const BEFORE_CODE: [&str; 3] = ["-e", "--eval", "-c"];
const FILE_ENDINGS: [&str; 17] = [
    "toml", "json", "wasm", "link", "txt", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "rs", "c",
    "cc", "cpp",
];

/// For after an error. It says nothing unless the command line is a likely wrong guess.
pub fn say_right_line() {
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some((purpose, line)) = right_line(&words.iter().map(String::as_str).collect::<Vec<_>>()) {
        say!("\n{purpose}:\n    tickbench {}", printable(&line));
    }
}

/// Whether a pattern was probably meant as code. The course's cases have no name that it could match.
pub fn is_code_not_pattern(text: &str) -> bool {
    let calls = |(at, _): (usize, &str)| text[..at].ends_with(char::is_alphanumeric);
    text.contains(';') || text.contains(" = ") || text.match_indices('(').any(calls)
}

pub fn is_file(word: &str) -> bool {
    has_file_ending(word) && Path::new(word).is_file()
}

/// What the line is for, and its words after `tickbench`.
fn right_line(words: &[&str]) -> Option<(&'static str, String)> {
    // A URL may hold a key.
    if words.iter().any(|word| word.contains("://")) {
        return None;
    }
    let (&first, after_first) = words.split_first()?;
    let is_verb = first == "eval" || TAKE_FILES.contains(&first) || NOT_OURS.contains(&first);
    let rest = if is_verb { after_first } else { words };
    let has_flag_for_code = rest.first().is_some_and(|word| BEFORE_CODE.contains(word))
        && (!is_verb || rest.get(1).is_some_and(|word| is_code_not_pattern(word)));
    let rest: Vec<&str> =
        rest.iter().copied().filter(|word| !has_flag_for_code || !BEFORE_CODE.contains(word)).collect();
    let operands = &rest[..rest.iter().position(|word| word.starts_with('-')).unwrap_or(rest.len())];
    let line = |command: &str| Some(format!("{command} {}", shlex::try_join(rest.iter().copied()).ok()?));
    let &operand = operands.first()?;

    if first == "eval" {
        return is_file(operand).then_some("To run a file").zip(line("run"));
    }
    if !TAKE_FILES.contains(&first) && (is_verb || has_file_ending(operand)) && Path::new(operand).exists() {
        return Some("To run it").zip(line("run"));
    }
    // Without a verb, a plain word may be another command of ours, or a slip of one.
    let is_other_command = !is_verb && !has_flag_for_code && !has_code_marks(operand);
    let is_code = operands.iter().all(|word| !may_be_path(word))
        && (has_flag_for_code
            || operands.iter().any(|word| has_code_marks(word))
            || first == "run" && operands.len() > 1);
    (is_code && !is_other_command).then_some("To time code").zip(line("eval"))
}

fn has_code_marks(word: &str) -> bool {
    word.contains(|c: char| !c.is_alphanumeric() && !"./\\_-~:@#".contains(c))
}

pub fn has_file_ending(word: &str) -> bool {
    Path::new(word)
        .extension()
        .is_some_and(|ending| FILE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn may_be_path(word: &str) -> bool {
    Path::new(word).exists() || has_file_ending(word) || tickbench_builder::is_link(word)
}

#[cfg(test)]
mod tests {
    use super::right_line;

    #[test]
    fn a_likely_wrong_guess_gets_the_right_line() {
        for (words, meant) in [
            (&["f(1)", "g(1)"][..], "eval 'f(1)' 'g(1)'"),
            (&["run", "a", "b", "--setup", "let a, b"], "eval a b --setup 'let a, b'"),
            (&["compare", "a + b", "a * b"], "eval 'a + b' 'a * b'"),
            (&["bench", "f()"], "eval 'f()'"),
            (&["-e", "a", "-e", "b"], "eval a b"),
            (&["run", "-e", "f()"], "eval 'f()'"),
            (&["Cargo.toml", "--on", "node"], "run Cargo.toml --on node"),
            (&["bench", "src"], "run src"),
            (&["eval", "Cargo.toml"], "run Cargo.toml"),
        ] {
            assert_eq!(right_line(words).map(|(_, line)| line).as_deref(), Some(meant));
        }
    }

    #[test]
    fn other_mistakes_get_none() {
        for words in [
            &["run", "my sums.toml"][..],
            &["run", "missing"],
            &["run", "src", "f()"],
            &["run", "-e", "^(a|b)"],
            &["compare", "old", "new"],
            &["reprot", "f()"],
            &["eval", "f("],
            &["run", "f()", "--on", "https://name:key@example.org"],
        ] {
            assert_eq!(right_line(words), None, "{words:?}");
        }
    }
}
