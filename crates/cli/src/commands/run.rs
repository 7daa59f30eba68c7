use crate::baseline::Baseline;
use crate::build::{Build, OpenedSuite, Origin, SuiteRequest, Variant};
use crate::outcome::Outcome;
use crate::output;
use crate::progress::Progress;
use crate::targets::{self, Started, Target, TargetOptions};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tickbench_abi::settings::Settings;
use tickbench_engine::drive::{Ended, drive};
use tickbench_engine::layout::lay_out;
use tickbench_engine::schedule::Schedule;
use tickbench_exchange::files;
use tickbench_model::plan::Plan;
use tickbench_model::record::Record;
use tickbench_model::target::TargetKind;
use tickbench_report::render::{Format, printable, render};
use tickbench_report::results::Results;
use tickbench_report::summary::Report;

pub struct RunOptions {
    pub suite: SuiteRequest,
    pub lesson: Option<String>,
    pub targets: TargetOptions,
    pub settings: Settings,
    /// Builds to compare with the usual one.
    pub variants: Vec<Variant>,
    pub baseline: Option<String>,
    pub save_baseline: Option<String>,
    /// The gate's limit, as a fraction.
    pub allowed_slowdown: Option<f64>,
    pub format: Format,
    pub record_path: Option<PathBuf>,
    pub result_format: Option<Format>,
    pub result_path: Option<PathBuf>,
    /// Whole runs to do first in the same browser, for experiments.
    pub rehearsals: u32,
}

pub fn run(options: &RunOptions) -> Result<Outcome> {
    let mut suite = OpenedSuite::open(&options.suite, options.lesson.as_deref())?;
    let settings = suite.settings.overridden_by(&options.settings);
    Plan::parse(&settings)?;
    let result_path = result_file(options).map(|(_, path)| path);
    options.record_path.iter().chain(&result_path).try_for_each(|path| output::check_writable(path))?;
    let baseline =
        |name: &Option<String>| name.as_ref().map(|name| Baseline::named(&suite, name)).transpose();
    let (to_save, to_meet) = (baseline(&options.save_baseline)?, baseline(&options.baseline)?);

    let kinds = options.targets.choose(suite.prefers_browser())?;
    ensure!(
        kinds != [TargetKind::Native] || suite.runs_natively(),
        "this cannot run natively: leave out --on, or name a browser"
    );
    let needs = targets::needs(&kinds);
    suite.build(needs, &options.variants)?;
    if matches!(suite.origin, Origin::Course) && (to_save.is_some() || to_meet.is_some()) {
        // A baseline of the course holds its Rust suite only.
        suite.builds.truncate(1);
    }
    let present = suite.builds.clone();
    if let Some(baseline) = &to_meet {
        let label = if options.baseline.as_deref() == Some("now") { "present" } else { "now" };
        let labelled = present.iter().map(|build| Build { label: Some(label.into()), ..build.clone() });
        suite.builds = baseline.load(&suite, needs.wasm)?.into_iter().chain(labelled).collect();
    }

    let Ended { record, halt } = measure(&suite, &kinds, settings, options)?;
    let report = report_of(&record, &suite);
    write_results(&record, &report, options)?;
    if let Some(cause) = halt {
        eprintln!("The run stopped early: {}", printable(&cause.to_string()));
        return Ok(Outcome::Failure);
    }
    let outcome = judge(&report, options);
    match to_save {
        Some(_) if to_meet.is_some() && outcome == Outcome::Failure => {
            eprintln!("The baseline was not saved, because the comparison failed.")
        }
        Some(baseline) => {
            eprintln!("Saved the baseline. Its record is {}", baseline.save(&present, &record)?.display())
        }
        None => {}
    }
    Ok(outcome)
}

/// Starts the targets, has one list the cases, and runs them on all.
fn measure(
    suite: &OpenedSuite,
    kinds: &[TargetKind],
    settings: Settings,
    options: &RunOptions,
) -> Result<Ended> {
    let start = |&kind: &TargetKind| Target::start(kind, &options.targets, &suite.builds);
    let mut targets = Started(kinds.iter().map(start).collect::<Result<_>>()?);
    // Natively where possible: listing runs setups, which may need what only a process has.
    let lister = kinds.iter().position(|kind| kind.is_native() == suite.runs_natively()).unwrap_or(0);
    let (title, parts) = suite.parts(|source| targets.0[lister].describe(source))?;
    let environments = targets.0.iter().map(|target| target.environment.clone()).collect();
    let mut record = lay_out(&title, &parts, &settings, environments).map_err(anyhow::Error::msg)?;
    if let Some(path) = &options.record_path {
        record.link = suite.link(&title, settings).and_then(|link| link.encode().ok());
        for number in 1..=options.rehearsals {
            let rehearsal = run_once(record.clone(), &mut targets)?;
            write_record(format!("{}.{number}", path.display()).as_ref(), &rehearsal.record)?;
        }
    }
    run_once(record, &mut targets)
}

fn run_once(record: Record, targets: &mut Started) -> Result<Ended> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?;
    let schedule = Schedule::new(record, now.subsec_nanos() % 1_000_000, now.as_millis() as u64);
    Ok(pollster::block_on(drive(schedule, targets, &mut Progress::new())))
}

fn write_record(path: &Path, record: &Record) -> Result<()> {
    output::write_atomically(path, files::write_record(record).as_bytes())
}

/// The record first, so that nothing that fails later loses it. The report is printed even if that fails.
fn write_results(record: &Record, report: &Report, options: &RunOptions) -> Result<()> {
    let saved = options.record_path.as_ref().map_or(Ok(()), |path| write_record(path, record));
    output::print_report(options.format, report, Some(record))?;
    saved?;
    let Some((format, path)) = result_file(options) else { return Ok(()) };
    let text = render(format, report, Some(record)).map_err(anyhow::Error::msg)?;
    output::write_atomically(&path, text.as_bytes())
}

fn judge(report: &Report, options: &RunOptions) -> Outcome {
    if options.allowed_slowdown.is_some() && options.baseline.is_none() && options.variants.is_empty() {
        eprintln!("Without --baseline, --fail-if-slower holds each case against the first of its group.");
    }
    let has_failed = report.summary.results.iter().any(|line| line.error.is_some());
    if has_failed { Outcome::Failure } else { Outcome::of_gate(options.allowed_slowdown, &report.summary) }
}

/// JMH's way to ask for a file, where `json` is JMH's JSON.
fn result_file(options: &RunOptions) -> Option<(Format, PathBuf)> {
    let path = options.result_path.as_ref();
    let by_ending = || Format::parse(path?.extension()?.to_str()?).ok();
    let format = options.result_format.or_else(by_ending).or(path.map(|_| Format::Json))?;
    let default_path = || format!("jmh-result.{}", format.ending().trim_start_matches("jmh.")).into();
    Some((
        if format == Format::Json { Format::Jmh } else { format },
        path.cloned().unwrap_or_else(default_path),
    ))
}

fn report_of(record: &Record, suite: &OpenedSuite) -> Report {
    let results = Results::of(record);
    let mut report = results.report();
    if let Origin::Lesson(lesson, _) = &suite.origin {
        for (index, target) in record.targets.iter().enumerate() {
            let finding = lesson.finding(&results, index);
            report.document.context.push(format!("On {}: {}", target.target, finding.conclusion));
            report.summary.findings.insert(target.target.clone(), finding);
        }
    }
    report
}
