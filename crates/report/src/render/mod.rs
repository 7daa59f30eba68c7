//! Reports in each output format, one to a file. Users' text stays text in all of them.

mod csv;
pub mod html;
mod jmh;
mod markdown;
mod scale;
pub mod svg;
pub mod text;

use crate::summary::Report;
use tickbench_core::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Markdown,
    Csv,
    Json,
    Jmh,
    Html,
    Svg,
}

/// Each format, with its name and the ending of its files.
pub const FORMATS: [(Format, &str, &str); 7] = [
    (Format::Text, "text", "txt"),
    (Format::Markdown, "markdown", "md"),
    (Format::Csv, "csv", "csv"),
    (Format::Json, "json", "json"),
    (Format::Jmh, "jmh", "jmh.json"),
    (Format::Html, "html", "html"),
    (Format::Svg, "svg", "svg"),
];

impl Format {
    pub fn parse(text: &str) -> Result<Format, String> {
        let found = FORMATS
            .into_iter()
            .find(|(_, name, ending)| name.eq_ignore_ascii_case(text) || ending.eq_ignore_ascii_case(text));
        found
            .map(|format| format.0)
            .ok_or_else(|| format!("the formats are {}", FORMATS.map(|format| format.1).join(", ")))
    }
}

/// Renders a report. JMH's format holds raw samples, so it needs the record.
pub fn render(format: Format, report: &Report, record: Option<&Record>) -> Result<String, String> {
    Ok(match format {
        Format::Text => text::render(&report.document),
        Format::Markdown => markdown::render(&report.document),
        Format::Csv => csv::render(&report.summary),
        Format::Json => {
            serde_json::to_string_pretty(&report.summary).map_err(|cause| cause.to_string())? + "\n"
        }
        Format::Jmh => {
            jmh::render(record.ok_or("the jmh format needs the raw samples of a tickbench record")?)
        }
        Format::Html => {
            html::standalone(&report.document, record.and_then(crate::results::plots::timeline)).into_string()
        }
        Format::Svg => svg::standalone(&report.document).into_string(),
    })
}

/// Spells out control characters, which could drive a terminal or reorder what is shown.
pub fn printable(text: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
    };
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|c| if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) });
    shown
}

/// As [`printable`], for text whose line breaks and tabs are wanted.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n")
}
