use crate::baseline::Baseline;
use crate::build::{Build, OpenedSuite, Origin, SuiteRequest, Variant};
use crate::destinations::Destinations;
use crate::outcome::Outcome;
use crate::output;
use crate::progress::Progress;
use crate::targets::{self, Started, Target, TargetOptions};
use anyhow::{Result, ensure};
use std::time::SystemTime;
use tickbench_abi::settings::Settings;
use tickbench_engine::drive::{Ended, drive};
use tickbench_engine::layout::lay_out;
use tickbench_engine::schedule::Schedule;
use tickbench_exchange::files;
use tickbench_model::plan::Plan;
use tickbench_model::record::Record;
use tickbench_model::target::TargetKind;
use tickbench_report::render::printable;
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
    /// A git revision to compare with.
    pub against: Option<String>,
    pub save_baseline: Option<String>,
    /// The gate's limit, as a fraction.
    pub allowed_slowdown: Option<f64>,
    pub destinations: Destinations,
    /// Whole runs to do first in the same browser, for experiments.
    pub rehearsals: u32,
}

pub fn run(options: &RunOptions) -> Result<Outcome> {
    let mut suite = OpenedSuite::open(&options.suite, options.lesson.as_deref())?;
    let settings = suite.settings.overridden_by(&options.settings);
    Plan::parse(&settings)?;
    options.destinations.check(options.suite.name.as_deref())?;
    let baseline =
        |name: &Option<String>| name.as_ref().map(|name| Baseline::named(&suite, name)).transpose();
    let (to_save, to_meet) = (baseline(&options.save_baseline)?, baseline(&options.baseline)?);

    let kinds = options.targets.choose(suite.usual_place())?;
    suite.confirm_targets(&kinds)?;
    ensure!(
        kinds != [TargetKind::Native] || suite.runs_natively(),
        "this cannot run natively: leave out --on, or name a browser"
    );
    let needs = targets::needs(&kinds);
    match &options.against {
        Some(revision) => suite.build_against(revision, needs)?,
        None => suite.build(needs, &options.variants)?,
    }
    if matches!(suite.origin, Origin::Course) && (to_save.is_some() || to_meet.is_some()) {
        // A baseline of the course holds its Rust suite only.
        suite.builds.truncate(1);
    }
    let is_present = |build: &&Build| options.against.is_none() || build.label != options.against;
    let present: Vec<Build> = suite.builds.iter().filter(is_present).cloned().collect();
    if let Some(baseline) = &to_meet {
        suite.meet(baseline.load(&suite, needs.wasm)?);
    }

    let Ended { mut record, halt } = measure(&suite, &kinds, settings, options)?;
    if let Origin::Lesson(lesson, _) = &suite.origin {
        record.findings = lesson.findings(&record);
    }
    let report = Results::of(&record).report();
    options.destinations.write(&record, &report)?;
    if let Some(cause) = halt {
        say!("The run stopped early: {}", printable(&cause.to_string()));
        return Ok(Outcome::Failure);
    }
    let outcome = judge(&report, options);
    match to_save {
        Some(_) if to_meet.is_some() && outcome == Outcome::Failure => {
            say!("The baseline was not saved, because the comparison failed.")
        }
        Some(_) if !record.has_figures() => say!("The baseline was not saved, because every case failed."),
        Some(baseline) => {
            say!("Saved the baseline. Its record is {}", baseline.save(&present, &record)?.display())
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
    let start = |&kind: &TargetKind| Target::start(kind, &options.targets, &suite.builds, &suite.dir());
    let mut targets = Started(kinds.iter().map(start).collect::<Result<_>>()?);
    let (title, parts) = suite.parts(|source| targets.describe(source))?;
    let environments = targets.0.iter().map(|target| target.environment.clone()).collect();
    let mut record = lay_out(&title, &parts, &settings, environments).map_err(anyhow::Error::msg)?;
    record.builds = suite.descriptions();
    if let Some(path) = &options.destinations.record_path {
        record.link = suite.link(&title, settings).and_then(|link| link.encode().ok());
        for number in 1..=options.rehearsals {
            let rehearsal = run_once(record.clone(), &mut targets)?;
            output::write_atomically(
                format!("{}.{number}", path.display()).as_ref(),
                files::write_record(&rehearsal.record).as_bytes(),
            )?;
        }
    }
    run_once(record, &mut targets)
}

fn run_once(record: Record, targets: &mut Started) -> Result<Ended> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?;
    let schedule = Schedule::new(record, now.subsec_nanos() % 1_000_000, now.as_millis() as u64);
    Ok(pollster::block_on(drive(schedule, targets, &mut Progress::new())))
}

fn judge(report: &Report, options: &RunOptions) -> Outcome {
    if options.allowed_slowdown.is_some()
        && options.baseline.is_none()
        && options.against.is_none()
        && options.variants.is_empty()
    {
        say!(
            "Without --baseline or --against, --fail-if-slower holds each case against the first of its group."
        );
    }
    let has_failed = report.summary.results.iter().any(|line| line.error.is_some());
    if has_failed { Outcome::Failure } else { Outcome::of_gate(options.allowed_slowdown, &report.summary) }
}
