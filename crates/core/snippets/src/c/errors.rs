//! A compiler's errors, worded by the user's own lines as Rust's are.

use super::pieces::{PARAM_FILE_PREFIX, Piece};
use super::tokens::{is_in_name, last_use, stray_bracket};
use tickbench_model::c_files::tidied;
use tickbench_model::snippet::Snippet;

const MOST_ERRORS: usize = 5;
const MOST_OTHER_LINES: usize = 8;
/// What stands before a missing symbol in the words of GNU's linkers and of LLVM's.
const MISSING_SYMBOL_MARKS: [&str; 2] = ["undefined reference to ", "undefined symbol: "];
/// How gcc and clang begin to say that returns differ in type.
const MIXED_RETURNS_MARKS: [&str; 2] =
    ["inconsistent deduction for auto return type", "'auto' in return type deduced as"];
const MISSING_HEADER_MARKS: [&str; 2] = ["file not found", ": No such file or directory"];
const VOID_RESULT_MARKS: [&str; 3] =
    ["'tickbench_result' declared void", "void value not ignored", "variable has incomplete type 'void'"];

struct Place<'a> {
    piece: &'a Piece<'a>,
    line: usize,
    /// In bytes, from 1.
    column: usize,
}

impl<'a> Place<'a> {
    fn at_offset(piece: &'a Piece, offset: usize) -> Place<'a> {
        let before = &piece.code[..offset];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        Place { piece, line: before.split('\n').count(), column: offset - line_start + 1 }
    }

    /// The place that a line of the compiler's is about, if that is in the user's code.
    fn of(line: &str, pieces: &'a [Piece]) -> Option<Place<'a>> {
        let mut fields = line.splitn(4, ':');
        // A header's error comes after "In file included from setup:1:".
        let file = fields.next()?.trim_start().trim_start_matches("In file included ");
        let file = tidied(file.strip_prefix("from ").unwrap_or(file));
        Some(Place {
            piece: pieces.iter().find(|piece| piece.file == file)?,
            line: fields.next()?.trim_end_matches(',').parse().ok()?,
            column: fields.next().and_then(|column| column.parse().ok()).unwrap_or(1),
        })
    }

    /// An error just past a piece, where our own code takes over, belongs to its last line.
    fn under(&self, cause: &str) -> String {
        let Piece { name, code, .. } = self.piece;
        let line = self.line.clamp(1, code.lines().count().max(1));
        let text = code.lines().nth(line - 1).unwrap_or_default();
        let indent =
            text.char_indices().take_while(|(at, _)| line < self.line || at + 1 < self.column).count();
        format!("{cause}\n{name}, line {line}:\n    {text}\n    {}^", " ".repeat(indent))
    }
}

/// `output` is what clang or gcc printed when it failed.
pub fn explain(program: &Snippet, output: &str) -> String {
    let mut pieces = Piece::all_of(program);
    // A bracket that is left open pairs with one of ours, and the compiler would point at our code.
    if let Some(stray) = pieces.iter().find_map(explain_brackets).filter(|_| !program.registers_cases()) {
        return stray;
    }
    pieces.splice(..0, Piece::files_of(program));
    let lines: Vec<&str> = output.lines().collect();
    let with_notes: Vec<&[&str]> = lines.chunk_by(|_, next| !next.contains("error: ")).collect();
    // The other errors follow from this one.
    if let Some(taken_name) = with_notes.iter().find_map(|error| explain_param(error, &pieces)) {
        return taken_name;
    }
    let mut errors: Vec<String> =
        lines.iter().filter_map(|line| explain_missing_symbol(line, &pieces)).collect();
    if errors.is_empty() {
        errors = with_notes.iter().filter_map(|error| explain_error(error, &lines, &pieces)).collect();
    }
    errors.dedup();
    errors.truncate(MOST_ERRORS);
    if errors.is_empty() {
        format!("the build failed: {}", lines[..lines.len().min(MOST_OTHER_LINES)].join("\n"))
    } else {
        errors.join("\n\n")
    }
}

/// `error` is its line and the notes after it.
fn explain_error(error: &[&str], all_lines: &[&str], pieces: &[Piece]) -> Option<String> {
    let (_, mut cause) = error[0].split_once("error: ")?;
    let with_remedy = format!(
        "{cause}. In the page, drop the file on it. For a header in another folder, name that folder with include, or -I"
    );
    if MISSING_HEADER_MARKS.iter().any(|mark| cause.contains(mark)) {
        cause = &with_remedy;
    } else if MIXED_RETURNS_MARKS.iter().any(|mark| cause.starts_with(mark)) {
        cause = "this has another type than an earlier `return`: convert one of them";
    } else if VOID_RESULT_MARKS.iter().any(|mark| cause.contains(mark)) {
        cause = "this has no value. Make it a statement of its own, with a semicolon and no `return`";
    }
    // An error in a template or a macro comes with a note on where the user's code called for it.
    let place = error.iter().chain(all_lines).find_map(|line| Place::of(line, pieces))?;
    Some(place.under(cause))
}

/// An error in the user's own code is shown there, even if a note points to a param.
fn explain_param(error: &[&str], pieces: &[Piece]) -> Option<String> {
    if !error[0].contains("error: ") || Place::of(error[0], pieces).is_some() {
        return None;
    }
    let is_about_name = |line: &&&str| line.contains("error: ") || line.contains("note: previous");
    let line = error.iter().filter(is_about_name).find_map(|line| line.strip_prefix(PARAM_FILE_PREFIX))?;
    let (name, _) = line.split_once(':')?;
    Some(format!(
        "the param \"{name}\" needs another name: the language, or a header that the setup includes, has taken that one"
    ))
}

/// A linker knows no lines, so the error goes where the name is last used.
fn explain_missing_symbol(line: &str, pieces: &[Piece]) -> Option<String> {
    let on_macos = || Some(line.strip_suffix("\", referenced from:")?.trim_start_matches([' ', '"', '_']));
    let symbol =
        MISSING_SYMBOL_MARKS.iter().find_map(|mark| Some(line.split_once(mark)?.1)).or_else(on_macos)?;
    let symbol = symbol.trim_matches(['`', '\'']);
    let cause = format!(
        "`{symbol}` is declared, but is not defined. If another file does that, add it to the sources"
    );
    // In C++ it may be as long as `int space::name<int>(int)`.
    let name = symbol.split(['(', '<', '[']).next()?.rsplit(|c| !is_in_name(c)).next()?;
    let place =
        pieces.iter().rev().find_map(|piece| Some(Place::at_offset(piece, last_use(piece.code, name)?)));
    Some(place.map_or(cause.clone(), |place| place.under(&cause)))
}

fn explain_brackets(piece: &Piece) -> Option<String> {
    let offset = stray_bracket(piece.code)?;
    let cause = match &piece.code[offset..=offset] {
        open @ ("(" | "[" | "{") => format!("this `{open}` is never closed"),
        close => format!("this `{close}` does not match what was opened"),
    };
    Some(Place::at_offset(piece, offset).under(&cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(output: &str) -> String {
        let text = "language = 'cpp'\nsetup = '#include <string.h>'\neach = 'x = 1;'\n\
                    [[case]]\nname = 'a'\neach = 'y = 1;'\ncode = '''\nint b;\nreturn n::lost(1);'''";
        explain(&Snippet::from_toml(text).unwrap(), output)
    }

    #[test]
    fn a_missing_function_is_shown_where_it_is_called_whichever_linker_misses_it() {
        let wordings = [
            "snippet.cpp:(.text+0x1): undefined reference to `n::lost(int)'\ncollect2: error: ld returned 1 exit status",
            "wasm-ld: error: /tmp/snippet.o: undefined symbol: n::lost(int)\nclang: error: linker command failed",
            "Undefined symbols for architecture arm64:\n  \"n::lost(int)\", referenced from:",
        ];
        for output in wordings {
            let expected = "`n::lost(int)` is declared, but is not defined. If another file does that, add it to the sources\n\
                            a, line 2:\n    return n::lost(1);\n              ^";
            assert_eq!(explained(output), expected);
        }
    }

    #[test]
    fn a_param_is_blamed_only_for_its_name() {
        let in_header = "In file included from setup:1:\n/usr/include/strings.h:68:14: error: 'index' redeclared\n\
                         param-index:1:12: note: previous declaration of 'index'";
        for output in [in_header, "param-index:1:12: error: expected identifier\ncase-1:2:1: error: unknown"]
        {
            assert!(explained(output).starts_with("the param \"index\" needs another name"));
        }
        let in_case = "case-1:1:5: error: redefinition\nparam-b:1:12: note: previous definition is here";
        assert!(explained(in_case).starts_with("redefinition\na, line 1:"));
    }

    #[test]
    fn an_error_in_a_file_names_it_by_its_path_from_the_snippet() {
        let files = [("src/my util.h".to_owned(), "int a;\nint b\n".to_owned())].into();
        let program =
            Snippet { folder: "bench".into(), files, ..Snippet::of_benchmark_file("b.cc", "\nf();".into()) };
        let in_header =
            "In file included from setup:1:\nfiles/bench/../src/my util.h:2:6: error: expected ';'";
        assert!(
            explain(&program, in_header).starts_with("expected ';'\n../src/my util.h, line 2:\n    int b")
        );
        assert!(explain(&program, "setup:2:1: error: no f").starts_with("no f\nb.cc, line 2:"));
    }

    #[test]
    fn an_error_names_its_piece() {
        assert!(explained("each-0:1:1: error: no x").starts_with("no x\neach, line 1:\n    x = 1;"));
        assert!(explained("each-1:1:1: error: no y").starts_with("no y\neach of a, line 1:\n    y = 1;"));
        let in_header = "In file included from setup:1:\n/usr/include/string.h:9:1: error: broken";
        assert!(explained(in_header).starts_with("broken\nsetup, line 1:"));
    }
}
