use crate::baseline::Baseline;
use crate::build::{OpenedSuite, Origin, SuiteRequest};
use crate::destinations::Destinations;
use crate::measuring::{self, Rivals};
use crate::outcome::Outcome;
use crate::output;
use crate::targets::TargetOptions;
use anyhow::Result;
use tickbench_abi::settings::Settings;
use tickbench_engine::drive::Ended;
use tickbench_exchange::files;
use tickbench_model::plan::Plan;
use tickbench_model::target::TargetKind;
use tickbench_report::render::printable;
use tickbench_report::results::Results;
use tickbench_report::summary::Report;

pub struct RunOptions {
    pub suite: SuiteRequest,
    pub lesson: Option<String>,
    pub targets: TargetOptions,
    pub settings: Settings,
    pub rivals: Rivals,
    pub save_baseline: Option<String>,
    /// The gate's limit, as a fraction.
    pub allowed_slowdown: Option<f64>,
    pub destinations: Destinations,
    /// Whole runs to do first in the same browser, for experiments.
    pub rehearsals: u32,
}

pub fn run(options: &RunOptions) -> Result<Outcome> {
    let mut suite = OpenedSuite::open(&options.suite, options.lesson.as_deref())?;
    let mut settings = suite.settings.overridden_by(&options.settings);
    if matches!(&suite.origin, Origin::Lesson(lesson, _) if lesson.shows_evidence)
        && settings.get("counters").is_none()
    {
        settings.set("counters", true);
    }
    let is_against_revision = options.rivals.against.is_some();
    // Layouts differ by more than a gate usually allows, and it takes many rounds to see through that.
    if is_against_revision && options.allowed_slowdown.is_some() && settings.get("preset").is_none() {
        settings.set("preset", "thorough");
    }
    let plan = Plan::parse(&settings)?;
    if is_against_revision {
        suite.vary_layouts(plan.stopping.preset.most_rounds);
    }
    options.destinations.check(options.suite.name.as_deref())?;
    let to_save = options.save_baseline.as_ref().map(|name| Baseline::named(&suite, name)).transpose()?;
    let kinds = options.targets.choose(suite.usual_place())?;
    let present = measuring::build(&mut suite, &kinds, &options.rivals, to_save.is_some())?;

    let Ended { mut record, halt, finished_targets } = measure(&suite, &kinds, settings, options)?;
    if let Origin::Lesson(lesson, _) = &suite.origin {
        record.findings = lesson.findings(&record, &finished_targets);
    }
    let report = Results::of(&record).report();
    options.destinations.write(&record, &report)?;
    if let Some(cause) = halt {
        say!("The run did not finish: {}", printable(&cause.to_string()));
        return Ok(Outcome::Failure);
    }
    let outcome = judge(&report, options);
    match to_save {
        Some(_) if !options.rivals.is_empty() && outcome == Outcome::Failure => {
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

fn measure(
    suite: &OpenedSuite,
    kinds: &[TargetKind],
    settings: Settings,
    options: &RunOptions,
) -> Result<Ended> {
    let (mut targets, mut record) = measuring::start(suite, kinds, &options.targets, &settings)?;
    if let Some(path) = &options.destinations.record_path {
        record.link = suite.link(&record.title, settings).and_then(|link| link.encode().ok());
        for number in 1..=options.rehearsals {
            let rehearsal = measuring::run(record.clone(), &mut targets)?;
            output::write_atomically(
                format!("{}.{number}", path.display()).as_ref(),
                files::write_record(&rehearsal.record).as_bytes(),
            )?;
        }
    }
    measuring::run(record, &mut targets)
}

fn judge(report: &Report, options: &RunOptions) -> Outcome {
    if options.allowed_slowdown.is_some() && options.rivals.is_empty() {
        say!(
            "Without --baseline or --against, --fail-if-slower holds each case against the first of its group."
        );
    }
    let has_failed = report.summary.results.iter().any(|line| line.error.is_some());
    if has_failed { Outcome::Failure } else { Outcome::of_gate(options.allowed_slowdown, &report.summary) }
}
