//! Warnings as sentences, for text and Markdown. Each piece of advice is given once.

use crate::document::{Document, Section, Warning};
use crate::sentence::{Sentence, list, name, sentence};
use crate::wording::advice;
use std::collections::{BTreeMap, BTreeSet};

/// A warning, with all the rows that have it.
pub struct Notice {
    pub code: String,
    pub is_failure: bool,
    /// What follows its code.
    pub text: Sentence,
}

/// The codes whose advice the reader has had.
#[derive(Default)]
pub struct Advised(BTreeSet<String>);

/// Rows past this many go without what only they have to say, such as the value that they returned.
const MOST_PARTICULARS: usize = 3;

pub fn of_run(document: &Document) -> impl Iterator<Item = Notice> {
    let notice = |warning: &Warning| notice(warning, sentence![": ", warning.text.as_str(), lesson(warning)]);
    document.warnings.iter().map(notice)
}

pub fn of_section(section: &Section, advised: &mut Advised) -> Vec<Notice> {
    let mut rows_by_warning: BTreeMap<_, Vec<(&str, &Warning)>> = BTreeMap::new();
    for bar in &section.bars {
        for warning in &bar.warnings {
            rows_by_warning.entry((&warning.code, parts(warning).0)).or_default().push((&bar.label, warning));
        }
    }
    rows_by_warning.into_values().map(|rows| of_rows(&rows, advised)).collect()
}

pub fn next_step(document: &Document) -> Option<String> {
    document.more_forks.map(|forks| format!("To narrow what is unsure, run again with --forks {forks}."))
}

fn of_rows(rows: &[(&str, &Warning)], advised: &mut Advised) -> Notice {
    let first = rows[0].1;
    let is_new = first.is_failure() || advised.0.insert(first.code.clone());
    let mut text = sentence![" in ", list(rows.iter().map(|(label, _)| name(label)))];
    text = if is_new { sentence![text, ": ", parts(first).0] } else { sentence![text, ", as above."] };
    let with_particulars = rows.iter().filter(|(_, warning)| !parts(warning).1.is_empty());
    for (label, warning) in with_particulars.take(MOST_PARTICULARS) {
        let row = if rows.len() > 1 { sentence![" ", name(label), ":"] } else { Sentence::default() };
        text = sentence![text, row, parts(warning).1];
    }
    notice(first, if is_new { sentence![text, lesson(first)] } else { text })
}

fn notice(warning: &Warning, text: Sentence) -> Notice {
    Notice { code: warning.code.clone(), is_failure: warning.is_failure(), text }
}

/// The advice that all warnings of its code share, and then what is said of this row alone.
fn parts(warning: &Warning) -> (&str, &str) {
    let shared = warning.code.parse().ok().map(|diagnosis| advice(diagnosis).text);
    let parted = shared.and_then(|shared| Some((shared, warning.text.strip_prefix(shared)?)));
    parted.unwrap_or((&warning.text, ""))
}

fn lesson(warning: &Warning) -> String {
    warning.lesson.as_ref().map(|slug| format!(" See: tickbench run --lesson {slug}")).unwrap_or_default()
}
