use super::run::apply_gate;
use crate::args::{Compare, Report as ReportArgs};
use crate::{Outcome, output, suite};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use tickbench_core::record::Record;
use tickbench_report::files;
use tickbench_report::import::criterion;
use tickbench_report::link::Link;
use tickbench_report::pile::Pile;
use tickbench_report::results;

pub fn report(args: ReportArgs) -> Result<Outcome> {
    let mut pile = Pile::default();
    for input in &args.inputs {
        let path = Path::new(input);
        if suite::is_link(input) {
            pile.add_link(Link::decode(input)?);
        } else if path.is_dir() {
            add_folder(&mut pile, path)?;
        } else {
            pile.add_file(input, &output::read(path)?).map_err(anyhow::Error::msg)?;
        }
    }
    let (report, record) = pile.into_report().map_err(anyhow::Error::msg)?;
    output::print_report(args.printing.format, &report, record.as_ref())?;
    Ok(Outcome::Success)
}

fn add_folder(pile: &mut Pile, folder: &Path) -> Result<()> {
    let mut found = 0;
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.to_string_lossy().replace('\\', "/");
        if criterion::is_result_file(&name) {
            pile.add_file(&name, &output::read(&path)?).map_err(anyhow::Error::msg)?;
            found += 1;
        }
    }
    ensure!(found > 0, "{} holds no results of criterion's. Name other files one by one", folder.display());
    Ok(())
}

pub fn read_record(path: &Path) -> Result<Record> {
    let bytes = output::read(path)?;
    files::text(&bytes)
        .and_then(|text| files::read_record(&text))
        .map_err(anyhow::Error::msg)
        .with_context(|| path.display().to_string())
}

pub fn compare(args: Compare) -> Result<Outcome> {
    let report =
        results::compare(&read_record(&args.old)?, &read_record(&args.new)?).map_err(anyhow::Error::msg)?;
    output::print_report(args.printing.format, &report, None)?;
    Ok(apply_gate(&args.gate, &report.summary))
}
