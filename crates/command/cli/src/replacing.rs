//! Which files may be written over: only those whose content shows that they are what we would put there.

use std::path::Path;
use tickbench_exchange::import::{jmh_csv, jmh_json};
use tickbench_exchange::{formats, text};
use tickbench_installer::CRC_32;
use tickbench_os::files;
use tickbench_report::render::Format;

/// The heading of JMH's table in its `text` format, without the columns that it may lack.
const JMH_TEXT_COLUMNS: [&str; 4] = ["Benchmark", "Mode", "Score", "Units"];

#[derive(Clone, Copy)]
pub enum Content {
    Record,
    /// What `--result-file` or JMH's `-rff` writes.
    Results,
}

pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

pub fn may_replace(path: &Path, with: Content) -> bool {
    let is_alike = |text: &str| match with {
        Content::Record => formats::read_record(text).is_ok(),
        Content::Results => is_signed(text) || is_jmhs(text),
    };
    !has_content(path)
        || files::read(path).is_ok_and(|bytes| text::decode(&bytes).is_ok_and(|text| is_alike(&text)))
}

fn is_jmhs(text: &str) -> bool {
    let heading: Vec<&str> = text.lines().next().unwrap_or_default().split_whitespace().collect();
    jmh_json::read(text).is_ok()
        || jmh_csv::header_of(text).is_some_and(|(start, _)| start == 0) && jmh_csv::read(text).is_ok()
        || JMH_TEXT_COLUMNS.iter().all(|column| heading.contains(column)) && heading[0] == JMH_TEXT_COLUMNS[0]
}

fn signature(report: &str) -> String {
    format!("tickbench {:08x}", CRC_32.checksum(report.replace("\r\n", "\n").as_bytes()))
}

/// Ends a text report with a checksum of itself. Without it, we could not tell our report from a document that quotes
/// one.
pub fn signed(format: Format, report: String) -> String {
    match format {
        Format::Text | Format::Details => format!("{report}({})\n", signature(&report)),
        Format::Markdown | Format::Html | Format::Svg => {
            let report = report + "\n";
            format!("{report}<!-- {} -->\n", signature(&report))
        }
        Format::Csv | Format::Json | Format::Jmh | Format::JmhCsv => report,
    }
}

fn is_signed(text: &str) -> bool {
    let (report, last_line) = text.split_at(text.trim_end().rfind('\n').map_or(0, |end| end + 1));
    last_line.contains(&signature(report))
}
