//! Any mix of result files and links, as one report.

use crate::formats::{self, Kind};
use crate::import::{criterion, jmh_csv, jmh_json};
use crate::link::{Link, links_in};
use crate::read_error::ReadError;
use crate::{room_record, shared, text};
use std::collections::BTreeSet;
use tickbench_model::plan::bearing_on_times;
use tickbench_model::record::{Environment, Record, Set};
use tickbench_report::figures::tell_apart;
use tickbench_report::results::Results;
use tickbench_report::summary::Report;

/// Begins a comment in a snippet file that holds a line of the editor's params, as it was typed.
pub const TYPED_PARAMS_MARK: &str = "#| ";

/// Files that were opened together on the page.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct OpenedFiles {
    pub opened: Opened,
    /// A sentence for each file or link that added nothing.
    pub left_out: Vec<String>,
    /// The files and variables in the links and records.
    pub carried: Vec<String>,
}

/// What files that were dropped on the page turned out to hold.
#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Opened {
    Snippet {
        snippet: Box<tickbench_model::snippet::Snippet>,
        /// The lines that the editor saved after [`TYPED_PARAMS_MARK`].
        typed_params: String,
    },
    /// Text with one link or more.
    Links(String),
    Results {
        report: Box<Report>,
        timeline: Option<tickbench_report::document::Plot>,
        record_json: Option<String>,
        link: Option<String>,
    },
}

pub fn open(named_files: &[(String, Vec<u8>)]) -> Result<Opened, ReadError> {
    if let [(name, bytes)] = named_files {
        let text = text::decode(bytes).map_err(|error| error.in_file(name))?;
        match formats::kind_of(name, &text) {
            Ok(Kind::Snippet) => {
                let snippet = formats::read_snippet(bytes).map_err(|error| error.in_file(name))?;
                let typed: Vec<&str> =
                    text.lines().map_while(|line| line.strip_prefix(TYPED_PARAMS_MARK)).collect();
                return Ok(Opened::Snippet { snippet: Box::new(snippet), typed_params: typed.join("\n") });
            }
            Ok(Kind::Link) => return Ok(Opened::Links(text.into_owned())),
            _ => {}
        }
    }
    let mut inputs = Inputs::default();
    named_files.iter().try_for_each(|(name, bytes)| inputs.add_file(name, bytes))?;
    let (report, record) = inputs.into_report()?;
    Ok(Opened::Results {
        report: Box::new(report),
        timeline: record.as_ref().and_then(tickbench_report::results::plots::timeline),
        link: record.as_ref().and_then(|record| Link::of_record(record).ok()?.encode().ok()),
        record_json: record.as_ref().map(formats::write_record),
    })
}

#[derive(Default)]
pub struct Inputs {
    records: Vec<Record>,
    /// Records of runs over commits.
    histories: Vec<Record>,
    links: Vec<Link>,
    rooms: Vec<Report>,
    /// Each with the name of its file.
    imports: Vec<(String, Report)>,
    criterion_files: Vec<(String, Vec<u8>)>,
}

impl Inputs {
    /// An error begins with the file's name.
    pub fn add_file(&mut self, name: &str, bytes: &[u8]) -> Result<(), ReadError> {
        self.add(name, bytes).map_err(|error| error.in_file(name))
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), ReadError> {
        if formats::is_wasm(bytes) {
            return Err(ReadError::IsCode);
        }
        let text = text::decode(bytes)?;
        // Our own files may have any name, criterion's names too.
        if criterion::is_result_file(name)
            && !["\"primaryMetric\"", "\"tickbench-record\""].iter().any(|mark| text.contains(mark))
        {
            self.criterion_files.push((name.to_owned(), bytes.to_vec()));
            return Ok(());
        }
        match formats::kind_of(name, &text)? {
            Kind::Record => self.add_record(formats::bare_record(&text))?,
            Kind::JmhJson => self.imports.push((name.into(), jmh_json::read(&text)?)),
            Kind::JmhCsv => self.imports.push((name.into(), jmh_csv::read(&text)?)),
            Kind::Link => {
                for link in links_in(&text) {
                    self.add_link(link?);
                }
            }
            Kind::Snippet => return Err(ReadError::IsCode),
        }
        Ok(())
    }

    fn add_record(&mut self, text: &str) -> Result<(), ReadError> {
        let record = formats::read_record(text)?;
        if record.history.is_some() {
            self.add_history(record);
            return Ok(());
        }
        match if record.targets.is_empty() { room_record::read(text)? } else { None } {
            Some(tallies) => self.rooms.push(room_record::report(&record, &tallies)),
            None => match self.records.iter_mut().find(|known| is_same_run(known, &record)) {
                Some(known) if known.rounds.len() < record.rounds.len() => *known = record,
                Some(_) => {}
                None => self.records.push(record),
            },
        }
        Ok(())
    }

    pub fn add_history(&mut self, record: Record) {
        self.histories.push(record);
    }

    /// Links to the same code share a table of devices. Others stay apart.
    pub fn add_link(&mut self, link: Link) {
        match self.links.iter_mut().find(|known| known.has_same_code(&link)) {
            Some(known) => known.add_runs(link.runs),
            None => self.links.push(link),
        }
    }

    /// The report, and its record if it comes from nothing else.
    pub fn into_report(mut self) -> Result<(Report, Option<Record>), ReadError> {
        if !self.criterion_files.is_empty() {
            self.imports.push(("criterion".into(), criterion::read(&self.criterion_files)?));
        }
        let mut records = join_records(self.records);
        let of_records = records.iter_mut().flat_map(|record| &mut record.targets).map(|own| &mut own.target);
        let of_links = self.links.iter_mut().flat_map(|link| &mut link.runs).map(|run| &mut run.target);
        tell_apart(of_records.chain(of_links));
        let mut reports: Vec<Report> = records.iter().map(|record| Results::of(record).report()).collect();
        reports.extend(self.links.iter().map(report_of_link));
        reports.extend(self.rooms);
        if !self.histories.is_empty() {
            reports.push(tickbench_report::history::report(&self.histories));
        }
        let are_several = self.imports.len() > 1;
        for (file, report) in self.imports {
            reports.push(if are_several { named_after(&file, report) } else { report });
        }
        Ok(if reports.len() == 1 {
            (reports.remove(0), records.pop())
        } else {
            (join_reports(reports), None)
        })
    }
}

/// One may have been stopped, and the other be its continuation.
fn is_same_run(a: &Record, b: &Record) -> bool {
    (a.started_unix_ms, a.seed, &a.title) == (b.started_unix_ms, b.seed, &b.title)
        && a.targets.iter().map(|target| &target.target).eq(b.targets.iter().map(|target| &target.target))
        && a.rounds.first().map(|round| round.duration_us) == b.rounds.first().map(|round| round.duration_us)
}

fn report_of_link(link: &Link) -> Report {
    let mut report = shared::report(link.title(), &link.runs, &[]);
    if !link.not_understood.is_empty() {
        let note = tickbench_report::wording::not_understood(link.not_understood.iter().map(String::as_str));
        report.document.context.push(note.clone());
        report.summary.notes.push(note);
    }
    report
}

/// Two files of one tool may hold the same benchmarks.
fn named_after(file: &str, mut report: Report) -> Report {
    for section in &mut report.document.sections {
        section.heading += &format!(" · {file}");
    }
    for line in &mut report.summary.results {
        line.part = Some(file.into());
    }
    report
}

/// Several records as one, each target of each a target of its own, so that they share a table.
/// Only records with the same cases, sets and settings can be joined.
fn join_records(records: Vec<Record>) -> Vec<Record> {
    let shape = |record: &Record| {
        let set_shape = |set: &Set| (set.cases.clone(), set.empty_loop, bearing_on_times(set.plan.text()));
        // The sizes that a run added differ from one run to the next.
        let laid_out = || record.sets.iter().filter(|set| set.added_for.is_none());
        let sets: Vec<_> = laid_out().map(set_shape).collect();
        let cases = laid_out()
            .flat_map(|set| set.cases.iter().chain(&set.empty_loop))
            .map(|&case| &record.cases[case]);
        let cases: Vec<_> = cases.map(|case| (case.label(), case.key.params.clone())).collect();
        (record.title.clone(), cases, sets)
    };
    let mut joined: Vec<Record> = Vec::new();
    for mut record in records {
        let Some(into) =
            joined.iter_mut().find(|into| shape(into) == shape(&record) && is_same_code(into, &record))
        else {
            joined.push(record);
            continue;
        };
        let offset = into.targets.len();
        (into.targets, record.targets) = (with_occasions(into), with_occasions(&record));
        for (set, other) in into.sets.iter_mut().zip(&record.sets).filter(|(set, _)| set.added_for.is_none())
        {
            set.extensions = set.extensions.max(other.extensions);
        }
        into.complete &= record.complete;
        // A finding belongs to a target by its position, so all have one or none.
        match into.findings.len() == offset && !record.findings.is_empty() {
            true => into.findings.append(&mut record.findings),
            false => into.findings.clear(),
        }
        into.targets.append(&mut record.targets);
        into.add_rounds_of(record, &Vec::from_iter(offset..into.targets.len()));
        tell_apart(into.targets.iter_mut().map(|target| &mut target.target));
    }
    joined
}

fn with_occasions(record: &Record) -> Vec<Environment> {
    let targets = record.targets.iter().enumerate();
    targets
        .map(|(index, target)| Environment { occasion: Some(record.occasion(index)), ..target.clone() })
        .collect()
}

fn is_same_code(a: &Record, b: &Record) -> bool {
    let link = |record: &Record| Link::decode(record.link.as_ref()?).ok();
    link(a).zip(link(b)).is_none_or(|(a, b)| a.has_same_code(&b))
}

fn joined_title(reports: &[Report]) -> String {
    let mut titles: BTreeSet<&str> = reports.iter().map(|report| report.document.title.trim()).collect();
    let untitled = (titles.remove("") && !titles.is_empty()).then_some("untitled");
    titles.into_iter().chain(untitled).collect::<Vec<_>>().join(", ")
}

/// Several reports, one after the other.
fn join_reports(reports: Vec<Report>) -> Report {
    let mut joined = Report::default();
    joined.document.title = joined_title(&reports);
    joined.summary.title = joined.document.title.clone();
    for Report { mut document, summary } in reports {
        if let Some(first) = document.sections.first_mut() {
            first.leads.splice(..0, document.headline);
        }
        joined.document.warnings.extend(document.warnings);
        // Its device, date and commit stay beside its own figures.
        let notes = document.sections.last_mut().map_or(&mut joined.document.context, |last| &mut last.notes);
        notes.extend(document.builds.into_iter().chain(document.context));
        joined.document.sections.extend(document.sections);
        let all = &mut joined.summary;
        all.environments.extend(summary.environments);
        all.results.extend(summary.results);
        all.comparisons.extend(summary.comparisons);
        all.added.extend(summary.added);
        all.removed.extend(summary.removed);
        all.empty_loops.extend(summary.empty_loops);
        all.target_ratios.extend(summary.target_ratios);
        all.builds.extend(summary.builds);
        all.findings.extend(summary.findings);
        all.tuning = all.tuning.take().or(summary.tuning);
        all.sweeps.extend(summary.sweeps);
        all.crossovers.extend(summary.crossovers);
        all.history.extend(summary.history);
        all.changes.extend(summary.changes);
        all.outcomes.extend(summary.outcomes);
        all.skipped.extend(summary.skipped);
        all.notes.extend(summary.notes);
    }
    joined
}
