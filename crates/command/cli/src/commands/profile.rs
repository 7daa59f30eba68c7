use crate::args;
use crate::destinations::{Destinations, save_record};
use crate::output;
use crate::status::Status;
use anyhow::{Result, ensure};
use std::path::Path;
use tickbench_abi::settings::Settings;
use tickbench_builder::{OpenedSuite, SuiteRequest, door};
use tickbench_compare::{ComparedWith, Comparison, Conditions, Question, Sides};
use tickbench_model::record::{Record, Role};
use tickbench_os::files;
use tickbench_profiler as profiler;
use tickbench_report::profile;
use tickbench_report::render::Format;
use tickbench_targets::TargetOptions;

pub fn profile(mut args: args::Profile) -> Result<Status> {
    let compared_with = args.compared_with.with_modules_of(&mut args.suite)?.into();
    let request = SuiteRequest::from(args.suite);
    let stored = request
        .name
        .as_deref()
        .map(Path::new)
        .filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
    Destinations::new(Format::Text, args.out.clone(), None, None).check(request.name.as_deref())?;
    let record = door::record(match stored {
        Some(path) => output::read_record(path)?,
        None => sampled(&request, &args.targets.into(), &compared_with, &args.settings.0)?,
    });
    ensure!(
        !record.profiles.is_empty(),
        if stored.is_some() { "this record holds no profile" } else { "no case ran" }
    );
    args.out.iter().try_for_each(|path| save_record(path, &record))?;
    files::print(&profile::render(&args.format, &record.profiles))?;
    let has_failed = record
        .rounds
        .iter()
        .any(|round| round.forks.iter().any(|fork| round.failure_of(fork.case).is_some()));
    Ok(if has_failed { Status::Failure } else { Status::Success })
}

fn sampled(
    request: &SuiteRequest,
    options: &TargetOptions,
    compared_with: &ComparedWith,
    given: &Settings,
) -> Result<Record> {
    let mut suite = OpenedSuite::open(&SuiteRequest { is_for_profile: true, ..request.clone() }, None)?;
    let settings = suite
        .settings
        .overridden_by(&[("preset", "quick"), ("mode", "avgt")].into_iter().collect())
        .overridden_by(given);
    let mut conditions = Conditions::new(&suite, options, settings)?;
    profiler::check_samplers(&conditions.kinds)?;
    let comparison = Comparison::start(Sides::WorkingTree(&mut suite, compared_with), &conditions)?;
    let cases = comparison.record.cases.iter().filter(|case| case.role == Role::Case).count();
    ensure!(
        cases <= profiler::MOST_CASES,
        "at most {} cases are profiled at once, and this has {cases}: choose with --filter",
        profiler::MOST_CASES
    );
    let mut ended = comparison.ask(&Question::default())?;
    ended.halt.map_or(Ok(()), Err)?;
    conditions.options.may_sample = true;
    let mut targets = conditions.start_targets(&suite)?;
    ended.record.profiles = profiler::profiles(&mut targets, &ended.record, &suite.builds)?;
    Ok(ended.record)
}
