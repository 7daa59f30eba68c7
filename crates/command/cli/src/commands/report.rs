use crate::history_folder::Folder;
use crate::output;
use crate::status::Status;
use anyhow::{Result, ensure};
use std::path::Path;
use tickbench_exchange::import::criterion;
use tickbench_exchange::inputs::Inputs;
use tickbench_exchange::link::Link;
use tickbench_os::files;
use tickbench_report::render::Format;
use tickbench_report::results;

pub fn report(names: &[String], format: Format) -> Result<Status> {
    let (mut inputs, mut histories) = (Inputs::default(), Vec::new());
    for input in names {
        let path = Path::new(input);
        if tickbench_builder::is_link(input) {
            inputs.add_link(Link::decode(input)?);
        } else if path.is_dir() {
            let mut folder = Folder::read(path);
            if folder.records.is_empty() {
                ensure!(
                    add_criterions(&mut inputs, path)? > 0,
                    "{input} holds no results of criterion's, and no record from --history. Name other files one by one. {}",
                    folder.first_loss()
                );
            } else {
                folder.records.drain(..).for_each(|record| inputs.add_history(record));
                histories.push(folder);
            }
        } else {
            inputs.add_file(input, &files::read(path)?)?;
        }
    }
    let (mut report, record) = inputs.into_report()?;
    histories.iter().for_each(|folder| folder.note_losses(&mut report));
    output::print_report(format, &report, record.as_ref())?;
    Ok(Status::Success)
}

/// Returns how many files it found.
fn add_criterions(inputs: &mut Inputs, folder: &Path) -> Result<usize> {
    let mut found = 0;
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.to_string_lossy().replace('\\', "/");
        if criterion::is_result_file(&name) {
            inputs.add_file(&name, &files::read(&path)?)?;
            found += 1;
        }
    }
    Ok(found)
}

pub fn compare(old: &Path, new: &Path, format: Format, allowed_slowdown: Option<f64>) -> Result<Status> {
    let (old, new) = (output::read_record(old)?, output::read_record(new)?);
    ensure!(
        old.history.is_none() && new.history.is_none(),
        "a record of a run over commits has no times to compare: use `tickbench report`"
    );
    let mut report = results::compare(&old, &new)?;
    if let Some(limit) = allowed_slowdown {
        report.apply_gate(limit);
    }
    output::print_report(format, &report, None)?;
    Ok(Status::of_gate(&report.summary))
}
