//! The user's pieces of code. The compiler takes each for a file of its own, and so counts its lines as the user does.

use tickbench_model::c_files::way_to;
use tickbench_model::snippet::{Snippet, SnippetCase};

/// The folder of a job that holds the user's files.
pub const USERS_FOLDER: &str = "files/";
/// Before a param's name, as the file that holds its declaration.
pub const PARAM_FILE_PREFIX: &str = "param-";

pub struct Piece<'a> {
    pub file: String,
    /// What the user knows it by.
    pub name: String,
    pub code: &'a str,
}

impl<'a> Piece<'a> {
    pub fn setup(program: &'a Snippet) -> Piece<'a> {
        Piece { file: "setup".into(), name: program.setup_name().into(), code: &program.setup }
    }

    fn each(number: usize, name: String, code: &'a str) -> Option<Piece<'a>> {
        (!code.trim().is_empty()).then(|| Piece { file: format!("each-{number}"), name, code })
    }

    pub fn shared_each(program: &'a Snippet) -> Option<Piece<'a>> {
        Piece::each(0, "each".into(), &program.each)
    }

    /// Cases are numbered from 1.
    pub fn own_each(number: usize, case: &'a SnippetCase) -> Option<Piece<'a>> {
        Piece::each(number, format!("each of {}", case.name), &case.each)
    }

    pub fn body(number: usize, case: &'a SnippetCase) -> Piece<'a> {
        Piece { file: format!("case-{number}"), name: case.name.clone(), code: &case.code }
    }

    pub fn all_of(program: &'a Snippet) -> Vec<Piece<'a>> {
        let mut pieces = vec![Piece::setup(program)];
        pieces.extend(Piece::shared_each(program));
        for (case, number) in program.cases.iter().zip(1..) {
            pieces.extend(Piece::own_each(number, case));
            pieces.push(Piece::body(number, case));
        }
        pieces
    }

    /// Its headers and further sources.
    pub fn files_of(program: &'a Snippet) -> impl Iterator<Item = Piece<'a>> {
        program.files.iter().map(|(path, code)| Piece {
            file: format!("{USERS_FOLDER}{path}"),
            name: way_to(path, &program.folder),
            code,
        })
    }

    /// `code` as this piece's lines, and then `end`. The empty line ends a last line that ends in a backslash.
    pub fn placed(&self, code: &str, end: &str) -> String {
        format!("#line 1 \"{}\"\n{code}\n\n{end}\n#line 1 \"tickbench\"\n", self.file)
    }
}
