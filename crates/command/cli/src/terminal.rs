//! A document as standard output can show it.

use anyhow::Result;
use console::Term;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use tickbench_os::files;
use tickbench_report::document::Document;
use tickbench_report::render::text::{self, Line, Screen};

/// A narrower terminal has to wrap for itself.
const FEWEST_COLUMNS: usize = 30;

pub fn print(document: &Document, with_details: bool) -> Result<()> {
    let screen = Screen { columns: columns(), has_colour: console::colors_enabled() };
    let lines = text::lines(document, with_details, screen);
    files::print(&lines.iter().map(|line| wrapped(line, screen) + "\n").collect::<String>())
}

/// A pipe has no width unless `COLUMNS` gives one, so each sentence stays on one line for grep.
fn columns() -> Option<usize> {
    let asked = std::env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
    let stdout = Term::stdout();
    let own = stdout.is_term().then(|| usize::from(stdout.size().1));
    asked.or(own).map(|columns| columns.max(FEWEST_COLUMNS))
}

fn wrapped(line: &Line, screen: Screen) -> String {
    let (Some(columns), Some(spaces)) = (screen.columns, line.hanging_indent) else {
        return line.text.clone();
    };
    let indent = " ".repeat(spaces);
    // Only at spaces, since flags and code must stay fit to copy.
    let options = Options::new(columns)
        .subsequent_indent(&indent)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    textwrap::fill(&line.text, options)
}
