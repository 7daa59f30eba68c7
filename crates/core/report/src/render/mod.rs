//! Reports in each output format, one to a file. Users' text stays text in all of them.

mod badge;
pub mod code;
mod csv;
pub mod html;
mod jmh;
mod jmh_csv;
pub mod markdown;
pub mod plot;
mod printable;
mod saved_chart;
mod scale;
mod scatter;
pub mod svg;
pub mod text;
mod warnings;

pub use badge::{Badge, Badges};
pub use printable::{printable, printable_lines};
pub use scale::Scale;

use crate::summary::Report;
use strum::{IntoStaticStr, VariantArray};
use tickbench_model::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Text,
    /// Text with every column.
    Details,
    Markdown,
    Csv,
    Json,
    Jmh,
    #[strum(serialize = "jmh-csv")]
    JmhCsv,
    Html,
    Svg,
}

impl Format {
    pub const ALL: &[Format] = Format::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The ending of its files.
    pub fn ending(self) -> &'static str {
        match self {
            Format::Text => "txt",
            Format::Details => "details.txt",
            Format::JmhCsv => "jmh.csv",
            Format::Markdown => "md",
            Format::Jmh => "jmh.json",
            Format::Csv | Format::Json | Format::Html | Format::Svg => self.name(),
        }
    }

    /// Whether it holds raw batches, which only a record has.
    pub fn needs_record(self) -> bool {
        matches!(self, Format::Jmh | Format::JmhCsv)
    }

    /// By its name or its ending.
    pub fn parse(text: &str) -> Result<Format, FormatError> {
        let is_meant = |format: &&Format| {
            [format.name(), format.ending()].iter().any(|word| word.eq_ignore_ascii_case(text))
        };
        Format::ALL.iter().find(is_meant).copied().ok_or(FormatError::Unknown)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("the formats are {}", Format::ALL.iter().map(|format| format.name()).collect::<Vec<_>>().join(", "))]
    Unknown,
    #[error("JMH's formats need the raw batches of a tickbench record")]
    NeedsRecord,
}

/// Renders a report. JMH's format holds raw samples, so it needs the record.
pub fn render(format: Format, report: &Report, record: Option<&Record>) -> Result<String, FormatError> {
    let entries = || record.map(jmh::entries).ok_or(FormatError::NeedsRecord);
    Ok(match format {
        Format::Text => text::render(&report.document, false),
        Format::Details => text::render(&report.document, true),
        Format::Markdown => markdown::render(&report.document),
        Format::Csv => csv::render(&report.summary),
        Format::Json => {
            serde_json::to_string_pretty(&report.summary).expect("a summary is plain data") + "\n"
        }
        Format::Jmh => format!("{:#}\n", serde_json::Value::Array(entries()?)),
        Format::JmhCsv => jmh_csv::render(&entries()?),
        Format::Html => {
            html::standalone(&report.document, record.and_then(crate::results::plots::timeline)).into_string()
        }
        Format::Svg => saved_chart::render(&report.document).into_string(),
    })
}
