//! Records in, and reports out.

use crate::terminal;
use anyhow::{Context, Result};
use std::path::Path;
use tickbench_exchange::{formats, text};
use tickbench_model::record::Record;
use tickbench_os::files;
use tickbench_report::render::{Format, render};
use tickbench_report::summary::Report;

pub fn print_report(format: Format, report: &Report, record: Option<&Record>) -> Result<()> {
    match format {
        Format::Text | Format::Details => terminal::print(&report.document, format == Format::Details),
        _ => files::print(&render(format, report, record)?),
    }
}

pub fn read_record(path: &Path) -> Result<Record> {
    let bytes = files::read(path)?;
    text::decode(&bytes)
        .and_then(|text| formats::read_record(formats::bare_record(&text)))
        .with_context(|| path.display().to_string())
}
