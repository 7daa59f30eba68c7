//! For a terminal.

use super::printable;
use crate::document::{Document, Section, Table};
use std::collections::BTreeMap;
use unicode_width::UnicodeWidthStr;

/// One long name must not pad every other row to its length.
const MAX_PADDED_WIDTH: usize = 80;

pub fn render(document: &Document) -> String {
    let mut lines: Vec<String> = [&document.title]
        .into_iter()
        .chain(&document.context)
        .filter(|line| !line.is_empty())
        .map(|line| printable(line))
        .collect();
    for section in &document.sections {
        let warnings = warning_lines(section);
        if section.is_detail && section.leads.is_empty() && warnings.is_empty() {
            continue;
        }
        lines.push(String::new());
        lines.extend((!section.heading.is_empty()).then(|| printable(&section.heading)));
        let table = if section.is_detail { Vec::new() } else { table_lines(&section.table) };
        let after_table = warnings.into_iter().chain(section.notes.iter().cloned());
        let body = section
            .leads
            .iter()
            .map(|lead| printable(lead))
            .chain(table)
            .chain(after_table.map(|line| printable(&line)));
        lines.extend(body.map(|line| format!("  {line}").trim_end().to_owned()));
    }
    lines.join("\n") + "\n"
}

/// Each warning once, with the rows that it spoils.
pub(super) fn warning_lines(section: &Section) -> Vec<String> {
    let mut rows_by_warning: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for bar in &section.bars {
        for warning in &bar.warnings {
            rows_by_warning
                .entry((&warning.code, &warning.text, &warning.lesson))
                .or_default()
                .push(&bar.label);
        }
    }
    let line = |((code, text, lesson), rows): ((_, _, &Option<String>), Vec<&str>)| {
        let lesson = lesson.as_ref().map(|slug| format!(" (lesson: {slug})")).unwrap_or_default();
        format!("! {code}: {}: {text}{lesson}", rows.join(", "))
    };
    rows_by_warning.into_iter().map(line).collect()
}

fn table_lines(table: &Table) -> Vec<String> {
    if table.rows.is_empty() {
        return Vec::new();
    }
    let header = table.columns.iter().map(String::as_str).collect();
    let rows: Vec<Vec<String>> = [header]
        .into_iter()
        .chain(table.cells())
        .map(|row: Vec<&str>| row.into_iter().map(printable).collect())
        .collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(MAX_PADDED_WIDTH);
    let widths: Vec<usize> = (0..table.columns.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |(column, text): (usize, &String)| {
            let padding = " ".repeat(widths[column].saturating_sub(text.width()));
            if column == 0 { format!("{text}{padding}") } else { format!("{padding}{text}") }
        };
        row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ")
    };
    [String::new()].into_iter().chain(rows.iter().map(line)).collect()
}
