use crate::destinations::Destinations;
use crate::history_folder;
use crate::status::Status;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use tickbench_abi::settings::Settings;
use tickbench_builder::{OpenedSuite, Origin, SuiteRequest, door};
use tickbench_compare::baseline::Baseline;
use tickbench_compare::history::{self, Span};
use tickbench_compare::{ComparedWith, Conditions, Question, Sides, compare};
use tickbench_engine::drive::Ended;
use tickbench_exchange::link::Link;
use tickbench_model::plan::Plan;
use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_report::results::Results;
use tickbench_targets::TargetOptions;

pub struct RunOptions {
    pub suite: SuiteRequest,
    pub lesson: Option<String>,
    pub targets: TargetOptions,
    pub settings: Settings,
    pub compared_with: ComparedWith,
    pub save_baseline: Option<String>,
    pub history_dir: Option<PathBuf>,
    pub destinations: Destinations,
}

pub fn run(options: &RunOptions) -> Result<Status> {
    let mut suite = OpenedSuite::open(&options.suite, options.lesson.as_deref())?;
    let settings = suite.settings_with(&options.settings);
    let plan = Plan::parse(&settings)?;
    suite.request.counts_allocations = plan.checks.counts_allocations;
    // A build that is kept may be timed later.
    let is_kept = options.save_baseline.is_some() || options.destinations.record_path.is_some();
    suite.request.keeps_assertions = plan.inference.is_smoke_test() && !is_kept;
    options.destinations.check(options.suite.name.as_deref())?;
    let range = options.compared_with.against.as_deref().map(Span::of_range).transpose()?.flatten();
    if range.is_some() || options.history_dir.is_some() {
        return over_commits(suite, range, settings, options);
    }
    let to_save = options.save_baseline.as_ref().map(|name| Baseline::named(&suite, name)).transpose()?;
    // A baseline is built as it will be compared.
    (suite.request.pins_codegen_units, suite.request.varies_layouts) = (to_save.is_some(), to_save.is_some());
    let conditions = Conditions::new(&suite, &options.targets, settings)?;
    let sides = Sides::WorkingTree(&mut suite, &options.compared_with);
    let Ended { mut record, halt, finished_targets } = compare(sides, &conditions, &Question::default())?;
    if options.destinations.record_path.is_some() {
        record.link = suite.link(&record.title, conditions.settings).and_then(for_record);
    }
    if let Origin::Lesson(lesson, _) = &suite.origin {
        record.findings = lesson.findings(&record, &finished_targets);
    }
    let record = door::record(record);
    let report = Results::of(&record).report();
    options.destinations.write(&record, &report)?;
    if let Some(cause) = halt {
        say!("The run did not finish: {}", printable(&cause.to_string()));
        return Ok(Status::Failure);
    }
    if report.summary.gate.is_some() && options.compared_with.is_empty() {
        say!(
            "Without --baseline or --against, --fail-if-slower holds each case against the first of its group."
        );
    }
    let status = Status::of_run(&record, &report.summary);
    match to_save {
        Some(_) if !options.compared_with.is_empty() && status != Status::Success => {
            say!("The baseline was not saved, because the comparison did not pass.")
        }
        Some(_) if !record.has_figures() => say!("The baseline was not saved, because every case failed."),
        Some(baseline) => {
            say!("Saved the baseline. Its record is {}", baseline.save(&suite, &record)?.display())
        }
        None => {}
    }
    Ok(status)
}

/// A record goes without code that is too big for a link, or that may not leave the machine.
fn for_record(link: Link) -> Option<String> {
    link.encode().ok()?;
    let cleared = door::link(link).inspect_err(|cause| say!("The record goes without its code: {cause}."));
    cleared.ok()?.encode().ok()
}

fn over_commits(
    suite: OpenedSuite,
    range: Option<Span>,
    settings: Settings,
    options: &RunOptions,
) -> Result<Status> {
    ensure!(options.save_baseline.is_none(), "--save-baseline keeps one build, and a range has many");
    ensure!(
        !options.destinations.needs_batches(),
        "JMH's formats need raw batches, which a run over commits does not keep"
    );
    let dir = options.history_dir.as_deref();
    dir.map_or(Ok(()), history_folder::check_writable)?;
    let kept = dir.map(history_folder::Folder::read).unwrap_or_default();
    let span = range.unwrap_or(Span::SinceRecords {
        earlier: kept.records.iter().filter_map(|record| record.history.as_ref()).collect(),
        pinned: options.compared_with.against.as_deref(),
    });
    let record = door::record(history::run(suite, &span, &options.targets, settings)?);
    let added = dir.map_or(Ok(()), |dir| history_folder::add(dir, &record));
    let report = tickbench_report::history::report(std::slice::from_ref(&*record));
    options.destinations.write(&record, &report)?;
    added.map(|()| Status::of_run(&record, &report.summary))
}
