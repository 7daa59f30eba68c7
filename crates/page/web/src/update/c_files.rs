//! C and C++ that is dropped on the page, or pasted into the editor.

use super::editor::{open, rearrange};
use super::screen::go_to;
use crate::draft::Draft;
use crate::route::Route;
use crate::state::State;
use tickbench_abi::protocol::Language;
use tickbench_model::c_files::{language_of_source, registers_benchmarks};
use tickbench_model::snippet::Snippet;

const NO_C: &str = "Headers and sources are for a draft in C or C++, and none of these files holds Google Benchmark's functions. Nothing was changed.";

/// A file for Google Benchmark opens as a new draft, with the others beside it. Otherwise they join the present one.
pub fn add(state: &mut State, mut files: Vec<(String, String)>) {
    files.sort();
    let is_main = |(path, text): &(String, String)| {
        language_of_source(path) == Some(Language::Cpp) && registers_benchmarks(text)
    };
    if let Some(position) = files.iter().position(is_main) {
        let (path, text) = files.remove(position);
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let mut draft =
            Draft::of(Snippet { folder: folder.into(), ..Snippet::of_benchmark_file(name, text) }, false);
        files.into_iter().for_each(|(path, text)| draft.add_file(path, text));
        return open(state, draft);
    }
    if !state.draft.1.snippet.has_language(Language::is_c) {
        return state.tell(NO_C);
    }
    rearrange(state, |draft| {
        files.into_iter().for_each(|(path, text)| draft.add_file(draft.snippet.file_at(&path), text))
    });
    if state.route != Route::Editor {
        go_to(state, "#/editor");
    }
}
