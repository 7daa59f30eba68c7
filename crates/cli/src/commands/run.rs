use crate::args::{Gate, Run};
use crate::baseline::Baseline;
use crate::suite::{Build, Origin, Suite};
use crate::targets::{self, Target, TargetName};
use crate::{Outcome, output};
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};
use tickbench_core::host::job::Job;
use tickbench_core::host::layout::lay_out;
use tickbench_core::host::plan::Plan;
use tickbench_core::host::schedule::Schedule;
use tickbench_core::record::Record;
use tickbench_report::render::{FORMATS, Format, printable, render};
use tickbench_report::results::Results;
use tickbench_report::summary::{Report, Summary};
use tickbench_report::{files, gate, wording};

pub fn run(args: Run) -> Result<Outcome> {
    let mut suite = Suite::open(&args.suite, args.lesson.as_deref())?;
    let settings = suite.settings.overridden_by(&args.settings.0);
    Plan::parse(&settings).map_err(anyhow::Error::msg)?;
    let result_file = result_file(&args);
    args.out
        .iter()
        .chain(result_file.iter().map(|file| &file.1))
        .try_for_each(|path| output::check_writable(path))?;
    let baseline =
        |name: &Option<String>| name.as_ref().map(|name| Baseline::named(&suite, name)).transpose();
    let (to_save, to_meet) = (baseline(&args.save_baseline)?, baseline(&args.baseline)?);

    let names = targets::choose(&args.targets, suite.prefers_browser())?;
    ensure!(
        names != [TargetName::Native] || suite.runs_natively(),
        "this cannot run natively: leave out --on, or name a browser"
    );
    let needs = targets::needs(&names);
    suite.build(needs, &args.build)?;
    if matches!(suite.origin, Origin::Course) && (to_save.is_some() || to_meet.is_some()) {
        // A baseline of the course holds its Rust suite only.
        suite.builds.truncate(1);
    }
    let present = suite.builds.clone();
    if let Some(baseline) = &to_meet {
        let label = if args.baseline.as_deref() == Some("now") { "present" } else { "now" };
        let labelled = present.iter().map(|build| Build { label: Some(label.into()), ..build.clone() });
        suite.builds = baseline.load(&suite, needs.wasm)?.into_iter().chain(labelled).collect();
    }

    let mut targets: Vec<Target> =
        names.iter().map(|&name| Target::start(name, &args.targets, &suite.builds)).collect::<Result<_>>()?;
    // Natively where possible: listing runs setups, which may need what only a process has.
    let lister =
        names.iter().position(|&name| (name == TargetName::Native) == suite.runs_natively()).unwrap_or(0);
    let (title, parts) = suite.parts(|source| targets[lister].describe(source))?;
    let environments = targets.iter().map(|target| target.environment.clone()).collect();
    let mut record = lay_out(&title, &parts, &settings, environments).map_err(anyhow::Error::msg)?;
    record.link = args.out.as_ref().and_then(|_| suite.link(&title, settings)?.encode().ok());
    for number in 1..=args.rehearsals {
        let path = format!("{}.{number}", args.out.clone().unwrap_or_default().display());
        output::write_atomically(
            path.as_ref(),
            files::write_record(&measure(record.clone(), &mut targets)?.0).as_bytes(),
        )?;
    }
    let (record, stopped_by) = measure(record, &mut targets)?;
    drop(targets);

    // The record first: nothing that fails later may lose it.
    let saved = args
        .out
        .as_ref()
        .map(|path| output::write_atomically(path, files::write_record(&record).as_bytes()))
        .transpose();
    let report = report_of(&record, &suite);
    output::print_report(args.printing.format, &report, Some(&record))?;
    saved?;
    if let Some((format, path)) = result_file {
        output::write_atomically(
            &path,
            render(format, &report, Some(&record)).map_err(anyhow::Error::msg)?.as_bytes(),
        )?;
    }
    if let Some(cause) = stopped_by {
        eprintln!("The run stopped early: {}", printable(&format!("{cause:#}")));
        return Ok(Outcome::Failure);
    }
    if args.gate.fail_if_slower.is_some() && to_meet.is_none() && args.build.is_empty() {
        eprintln!("Without --baseline, --fail-if-slower holds each case against the first of its group.");
    }
    let has_failed = report.summary.results.iter().any(|line| line.error.is_some());
    let outcome = if has_failed { Outcome::Failure } else { apply_gate(&args.gate, &report.summary) };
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

/// JMH's way to ask for a file, where `json` is JMH's JSON.
fn result_file(args: &Run) -> Option<(Format, PathBuf)> {
    let by_ending = || Format::parse(args.result_file.as_ref()?.extension()?.to_str()?).ok();
    let format = args.result_format.or_else(by_ending).or(args.result_file.as_ref().map(|_| Format::Json))?;
    let default_path =
        || format!("jmh-result.{}", FORMATS[format as usize].2.trim_start_matches("jmh.")).into();
    Some((
        if format == Format::Json { Format::Jmh } else { format },
        args.result_file.clone().unwrap_or_else(default_path),
    ))
}

/// Returns what was measured, and what stopped the run if it did not finish.
fn measure(record: Record, targets: &mut [Target]) -> Result<(Record, Option<anyhow::Error>)> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?;
    let mut schedule = Schedule::new(record, now.subsec_nanos() % 1_000_000, now.as_millis() as u64)
        .map_err(anyhow::Error::msg)?;
    // It is drawn between rounds only: a ticking thread would share the cores with the forks.
    let bar = ProgressBar::new(1_000)
        .with_style(ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed} {wide_msg}")?);
    let mut drawn = Instant::now();
    let (mut stopped_by, mut is_overrun_told) = (None, false);
    while let Some(spec) = schedule.next_round() {
        if let Some(least_ns) = schedule.overrun_ns().filter(|_| !is_overrun_told) {
            bar.suspend(|| eprintln!("{}", wording::overrun(least_ns)));
            is_overrun_told = true;
        }
        let target = &mut targets[spec.target];
        if !bar.is_hidden()
            && (drawn.elapsed() > Duration::from_millis(100) || schedule.record().rounds.is_empty())
        {
            bar.set_position(((1e3 * schedule.progress()) as u64).max(bar.position()));
            bar.set_message(printable(&format!(
                "{}: {}",
                target.environment.target,
                spec.cases[0].1.label()
            )));
            drawn = Instant::now();
        }
        let outcome = target.perform(Job::Round(spec));
        if let Err(cause) = outcome.and_then(|finished| {
            finished.into_round().and_then(|round| schedule.accept(round)).map_err(anyhow::Error::msg)
        }) {
            stopped_by = Some(cause);
            break;
        }
    }
    bar.finish_and_clear();
    Ok((schedule.into_record(), stopped_by))
}

fn report_of(record: &Record, suite: &Suite) -> Report {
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

pub fn apply_gate(gate: &Gate, summary: &Summary) -> Outcome {
    let Some(fraction) = gate.fail_if_slower else { return Outcome::Success };
    let objections = gate::objections(summary, fraction);
    objections.iter().for_each(|objection| eprintln!("{}", printable(objection)));
    if objections.is_empty() { Outcome::Success } else { Outcome::Failure }
}
