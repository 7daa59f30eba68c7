//! For a terminal.

use super::printable;
use crate::document::{Document, Section, Table, Warning};
use crate::sentence::{list, name};
use std::collections::BTreeMap;
use unicode_width::UnicodeWidthStr;

/// One long name must not pad every other row to its length.
const MAX_PADDED_WIDTH: usize = 80;

pub fn render(document: &Document, with_details: bool) -> String {
    let mut paragraphs = vec![
        Vec::from_iter(Some(document.title.clone()).filter(|title| !title.is_empty())),
        document.headline.iter().map(ToString::to_string).collect(),
    ];
    for section in &document.sections {
        let has_table = with_details || !section.is_summed_up;
        let leads: Vec<String> = section.leads.iter().map(ToString::to_string).collect();
        let remarks = [warning_lines(section), section.notes.clone()].concat();
        let details = if with_details { table_lines(&section.details) } else { Vec::new() };
        let table = if has_table { table_lines(&section.table) } else { Vec::new() };
        let plots = section.plots.iter().flat_map(super::scatter::lines).collect();
        let listings = section.listings.iter().flat_map(listing_lines).collect();
        let body: Vec<Vec<String>> = [leads, table, details, plots, listings, remarks]
            .into_iter()
            .filter(|lines| !lines.is_empty())
            .collect();
        let heading = Some(section.heading.clone()).filter(|heading| !heading.is_empty() && !body.is_empty());
        let indented = body.join(&String::new()).into_iter().map(|line| format!("  {line}"));
        paragraphs.push(heading.into_iter().chain(indented).collect());
    }
    let warnings = document.warnings.iter().map(|warning| warning_line(warning, None));
    paragraphs.push(warnings.chain(next_step(document)).collect());
    paragraphs.push([&document.builds[..], &document.context].concat());
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.join(&String::new()).iter().map(|line| printable(line).trim_end().to_owned() + "\n").collect()
}

fn listing_lines((place, code): &(String, String)) -> Vec<String> {
    [format!("{place}:")].into_iter().chain(code.lines().map(|line| format!("    {line}"))).collect()
}

pub(super) fn next_step(document: &Document) -> Option<String> {
    document.more_forks.map(|forks| format!("To narrow what is unsure, run again with --forks {forks}."))
}

pub(super) fn warning_line(warning: &Warning, rows: Option<String>) -> String {
    let lesson = warning.lesson.as_ref().map(|slug| format!(" See: tickbench run --lesson {slug}"));
    let rows = rows.map(|rows| format!(" in {rows}")).unwrap_or_default();
    format!("! {}{rows}: {}{}", warning.code, warning.text, lesson.unwrap_or_default())
}

/// Each warning once, with the rows that have it.
pub(super) fn warning_lines(section: &Section) -> Vec<String> {
    let mut rows_by_warning: BTreeMap<_, (&Warning, Vec<_>)> = BTreeMap::new();
    for bar in &section.bars {
        for warning in &bar.warnings {
            let (_, rows) =
                rows_by_warning.entry((&warning.code, &warning.text)).or_insert((warning, Vec::new()));
            rows.push(name(&bar.label));
        }
    }
    rows_by_warning
        .into_values()
        .map(|(warning, rows)| warning_line(warning, Some(list(rows).to_string())))
        .collect()
}

fn table_lines(table: &Table) -> Vec<String> {
    if table.columns.len() < 2 {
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
            format!("{text}{padding}")
        };
        row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(line).collect()
}
