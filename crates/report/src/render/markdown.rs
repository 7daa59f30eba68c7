//! For an issue or a pull request.

use super::printable;
use super::text::warning_lines;
use crate::document::{Document, Table};

pub fn render(document: &Document) -> String {
    let list = |items: &[String]| {
        items.iter().map(|item| format!("- {}", escaped(item))).collect::<Vec<_>>().join("\n")
    };
    let mut paragraphs = vec![format!("# {}", escaped(&document.title)), list(&document.context)];
    for section in &document.sections {
        paragraphs.extend((!section.heading.is_empty()).then(|| format!("## {}", escaped(&section.heading))));
        paragraphs.push(list(&section.leads));
        paragraphs
            .extend((!section.is_detail && !section.table.rows.is_empty()).then(|| table(&section.table)));
        paragraphs.push(list(&[warning_lines(section), section.notes.clone()].concat()));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

fn table(table: &Table) -> String {
    let line =
        |cells: Vec<&str>| format!("| {} |", cells.into_iter().map(escaped).collect::<Vec<_>>().join(" | "));
    let rule = format!("|---|{}", "--:|".repeat(table.columns.len() - 1));
    [line(table.columns.iter().map(String::as_str).collect()), rule]
        .into_iter()
        .chain(table.cells().map(line))
        .collect::<Vec<_>>()
        .join("\n")
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for (index, character) in printable(text).chars().enumerate() {
        match character {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '|' | '#' | '~' | '$' | '@' => {
                out.extend(['\\', character])
            }
            '-' | '+' if index == 0 => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}
