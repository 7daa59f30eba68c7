use crate::args;
use crate::destinations::Destinations;
use crate::status::Status;
use crate::{guesses, history_folder};
use anyhow::{Result, bail, ensure};
use std::path::Path;
use tickbench_abi::settings::Settings;
use tickbench_builder::door::{self, ClearedRecord};
use tickbench_builder::{OpenedSuite, Origin};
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

pub fn run(args::Run { mut suite, lesson, mut measuring }: args::Run) -> Result<Status> {
    measuring.compared_with = measuring.compared_with.with_modules_of(&mut suite)?;
    let suite = OpenedSuite::open(&suite.into(), lesson.as_deref())?;
    if suite.request.name.is_none() && lesson.is_none() && measuring.settings.0.get("filter").is_none() {
        let is_code = measuring.settings.0.get("exclude").is_some_and(guesses::is_code_not_pattern);
        ensure!(!is_code, "-e leaves cases out, as in JMH");
        say!("With no suite, this runs every case of the course. For your own code, see tickbench -h.");
    }
    measure(suite, measuring)
}

pub fn measure(mut suite: OpenedSuite, args: args::Measuring) -> Result<Status> {
    let (targets, compared_with) =
        (TargetOptions::from(args.targets), ComparedWith::from(args.compared_with));
    let destinations =
        Destinations::new(args.printing.format, args.out, args.result_format, args.result_file);
    let is_kept_alone = args.save_baseline.is_some() || args.history.is_some();
    ensure!(
        !is_kept_alone || compared_with.variants.is_empty(),
        "other .wasm files cannot be used with --save-baseline or --history"
    );
    let settings = suite.settings_with(&args.settings.0);
    let plan = Plan::parse(&settings)?;
    suite.request.counts_allocations = plan.checks.counts_allocations;
    // A build that is kept may be timed later.
    let is_kept = args.save_baseline.is_some() || destinations.record_path.is_some();
    suite.request.keeps_assertions = plan.inference.is_smoke_test() && !is_kept;
    destinations.check(suite.request.name.as_deref())?;
    let range = compared_with.against.as_deref().map(Span::of_range).transpose()?.flatten();
    if range.is_some() || args.history.is_some() {
        ensure!(args.save_baseline.is_none(), "--save-baseline keeps one build, and a range has many");
        let (pinned, dir) = (compared_with.against.as_deref(), args.history.as_deref());
        return over_commits(suite, range, pinned, dir, &targets, settings, &destinations);
    }
    let to_save = args.save_baseline.as_ref().map(|name| Baseline::named(&suite, name)).transpose()?;
    // A baseline is built as it will be compared.
    (suite.request.pins_codegen_units, suite.request.varies_layouts) = (to_save.is_some(), to_save.is_some());
    let conditions = Conditions::new(&suite, &targets, settings)?;
    let Ended { mut record, halt, .. } = compare_and_conclude(&mut suite, &compared_with, &conditions)?;
    if destinations.record_path.is_some() {
        record.link = suite.link(&record.title, conditions.settings).and_then(for_record);
    }
    let record = door::record(record);
    let report = Results::of(&record).report();
    destinations.write(&record, &report)?;
    if let Some(cause) = halt {
        say!("The run did not finish: {}", printable(&cause.to_string()));
        return Ok(Status::Failure);
    }
    if report.summary.gate.is_some() && compared_with.is_empty() {
        say!(
            "Without --baseline or --against, --fail-if-slower holds each case against the first of its group."
        );
    }
    let status = Status::of_run(&record, &report.summary);
    match to_save {
        Some(_) if !compared_with.is_empty() && status != Status::Success => {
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

/// If the suite is a lesson, the record gets its findings.
fn compare_and_conclude(
    suite: &mut OpenedSuite,
    compared_with: &ComparedWith,
    conditions: &Conditions,
) -> Result<Ended> {
    let mut ended = compare(Sides::WorkingTree(suite, compared_with), conditions, &Question::default())?;
    if let Origin::Lesson(lesson, _) = &suite.origin {
        ended.record.findings = lesson.findings(&ended.record, &ended.finished_targets);
    }
    Ok(ended)
}

/// As `run` would without any flag. A run that does not finish is an error.
pub fn measure_as_declared(suite: &mut OpenedSuite) -> Result<ClearedRecord> {
    let (settings, targets) = (suite.settings_with(&Settings::default()), TargetOptions::default());
    suite.request.counts_allocations = Plan::parse(&settings)?.checks.counts_allocations;
    let conditions = Conditions::new(suite, &targets, settings)?;
    let ended = compare_and_conclude(suite, &ComparedWith::default(), &conditions)?;
    if let Some(cause) = ended.halt {
        bail!("the run did not finish: {cause}");
    }
    Ok(door::record(ended.record))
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
    pinned: Option<&str>,
    dir: Option<&Path>,
    targets: &TargetOptions,
    settings: Settings,
    destinations: &Destinations,
) -> Result<Status> {
    ensure!(
        !destinations.needs_batches(),
        "JMH's formats need raw batches, which a run over commits does not keep"
    );
    dir.map_or(Ok(()), history_folder::check_writable)?;
    let kept = dir.map(history_folder::Folder::read).unwrap_or_default();
    let span = range.unwrap_or(Span::SinceRecords {
        earlier: kept.records.iter().filter_map(|record| record.history.as_ref()).collect(),
        pinned,
    });
    let record = door::record(history::run(suite, &span, targets, settings)?);
    let added = dir.map_or(Ok(()), |dir| history_folder::add(dir, &record));
    let report = tickbench_report::history::report(std::slice::from_ref(&*record));
    destinations.write(&record, &report)?;
    added.map(|()| Status::of_run(&record, &report.summary))
}
