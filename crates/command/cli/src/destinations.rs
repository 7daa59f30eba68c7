//! Where a run's results go. The paths are checked before the run, and only a file of the same kind is replaced.

use crate::output;
use crate::replacing::{Content, has_content, may_replace, signed};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use tickbench_builder::door::ClearedRecord;
use tickbench_exchange::formats;
use tickbench_model::record::Record;
use tickbench_os::files;
use tickbench_os::say;
use tickbench_os::scratch;
use tickbench_report::render::{Format, render};
use tickbench_report::summary::Report;

pub struct Destinations {
    pub format: Format,
    pub record_path: Option<PathBuf>,
    result_file: Option<(Format, PathBuf)>,
}

impl Destinations {
    /// The last two are JMH's way to ask for a file, where `json` and `csv` are JMH's own.
    pub fn new(
        format: Format,
        record_path: Option<PathBuf>,
        result_format: Option<Format>,
        result_path: Option<PathBuf>,
    ) -> Destinations {
        let asked =
            result_format.or(result_path.as_ref().map(|path| format_by_ending(path).unwrap_or(Format::Json)));
        let result_file = asked.map(|asked| {
            let path = result_path
                .unwrap_or(format!("jmh-result.{}", asked.ending().trim_start_matches("jmh.")).into());
            match asked {
                Format::Json => (Format::Jmh, path),
                Format::Csv => (Format::JmhCsv, path),
                other => (other, path),
            }
        });
        Destinations { format, record_path, result_file }
    }

    pub fn needs_batches(&self) -> bool {
        self.format.needs_record()
            || self.result_file.as_ref().is_some_and(|(format, _)| format.needs_record())
    }

    /// `suite` is the argument that names the code.
    pub fn check(&self, suite: Option<&str>) -> Result<()> {
        let result_path = self.result_file.as_ref().map(|(_, path)| path);
        for path in self.record_path.iter().chain(result_path) {
            files::check_writable(path)?;
            ensure!(
                !suite.is_some_and(|suite| is_same_file(suite.as_ref(), path)),
                "{} is the code to run, and would be overwritten",
                path.display()
            );
        }
        if let Some(path) = &self.record_path {
            ensure!(
                may_replace(path, Content::Record),
                "{} is not a record, so --out does not replace it",
                path.display()
            );
        }
        if let Some(path) = result_path {
            let is_record_path = self
                .record_path
                .as_ref()
                .is_some_and(|record| is_same_file(record, path) && !files::is_special(path));
            ensure!(!is_record_path, "--out and --result-file both name {}", path.display());
            ensure!(
                may_replace(path, Content::Results),
                "{} holds a record or other work, so --result-file does not replace it",
                path.display()
            );
        }
        Ok(())
    }

    /// Writes the record first. If one file cannot be written, the others still are.
    pub fn write(&self, record: &ClearedRecord, report: &Report) -> Result<()> {
        let saved = self.record_path.as_ref().map_or(Ok(()), |path| save_record(path, record));
        let printed = output::print_report(self.format, report, Some(record));
        let filed = self.result_file.as_ref().map_or(Ok(()), |(format, path)| {
            let text = render(*format, report, Some(record))?;
            files::write_atomically(
                &path_to_write(path, record, Content::Results),
                signed(*format, text).as_bytes(),
            )
        });
        saved.and(printed).and(filed)
    }
}

fn format_by_ending(path: &Path) -> Option<Format> {
    Format::parse(path.extension()?.to_str()?).ok()
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| {
        let in_folder =
            || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder)
    };
    resolved(a).is_some() && resolved(a) == resolved(b)
}

/// Chooses a new name where an earlier file must not be replaced: if this run was stopped or measured nothing, or if
/// a file of another kind has appeared at the path since the check.
fn path_to_write(path: &Path, record: &Record, content: Content) -> PathBuf {
    let is_finished = record.complete && record.has_figures();
    if !has_content(path) || is_finished && may_replace(path, content) {
        return path.to_owned();
    }
    let beside = |number: u32| {
        let mut name = path.as_os_str().to_owned();
        name.push(if number == 1 { ".partial".into() } else { format!(".partial.{number}") });
        PathBuf::from(name)
    };
    let free = (1..).map(beside).find(|path| may_replace(path, content)).expect("there is no end of names");
    let cause = if is_finished { "it now holds other work" } else { "this run is not whole" };
    say!("{} is kept, since {cause}. The results go to {}", path.display(), free.display());
    free
}

pub fn save_record(path: &Path, record: &ClearedRecord) -> Result<()> {
    let json = formats::write_record(record);
    let Err(error) = files::write_atomically(&path_to_write(path, record, Content::Record), json.as_bytes())
    else {
        return Ok(());
    };
    let rescue = || -> Result<PathBuf> {
        let prefix = format!("{}record-", scratch::PREFIX);
        let (_, path) = tempfile::Builder::new().prefix(&prefix).suffix(".json").tempfile()?.keep()?;
        std::fs::write(&path, &json)?;
        Ok(path)
    };
    Err(match rescue() {
        Ok(path) => error.context(format!("the record went to {} instead", path.display())),
        Err(_) => error.context("the record is lost"),
    })
}
