use crate::destinations::{Destinations, save_record};
use crate::output;
use crate::status::Status;
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use tickbench_abi::settings::Settings;
use tickbench_builder::{OpenedSuite, SuiteRequest, door};
use tickbench_compare::{ComparedWith, Comparison, Conditions, Question, Sides};
use tickbench_model::record::{Record, Role};
use tickbench_os::files;
use tickbench_profiler as profiler;
use tickbench_report::profile;
use tickbench_report::render::Format;
use tickbench_targets::TargetOptions;

pub struct ProfileOptions {
    pub suite: SuiteRequest,
    pub targets: TargetOptions,
    pub compared_with: ComparedWith,
    pub settings: Settings,
    pub format: String,
    pub record_path: Option<PathBuf>,
}

pub fn profile(options: ProfileOptions) -> Result<Status> {
    let name = options.suite.name.clone();
    let stored = name
        .as_deref()
        .map(Path::new)
        .filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
    Destinations::new(Format::Text, options.record_path.clone(), None, None).check(name.as_deref())?;
    let record = door::record(stored.map_or_else(|| sampled(&options), output::read_record)?);
    ensure!(
        !record.profiles.is_empty(),
        if stored.is_some() { "this record holds no profile" } else { "no case ran" }
    );
    options.record_path.iter().try_for_each(|path| save_record(path, &record))?;
    files::print(&profile::render(&options.format, &record.profiles))?;
    let has_failed = record
        .rounds
        .iter()
        .any(|round| round.forks.iter().any(|fork| round.failure_of(fork.case).is_some()));
    Ok(if has_failed { Status::Failure } else { Status::Success })
}

fn sampled(options: &ProfileOptions) -> Result<Record> {
    let mut suite = OpenedSuite::open(&SuiteRequest { is_for_profile: true, ..options.suite.clone() }, None)?;
    let settings = suite
        .settings
        .overridden_by(&[("preset", "quick"), ("mode", "avgt")].into_iter().collect())
        .overridden_by(&options.settings);
    let mut conditions = Conditions::new(&suite, &options.targets, settings)?;
    profiler::check_samplers(&conditions.kinds)?;
    let comparison = Comparison::start(Sides::WorkingTree(&mut suite, &options.compared_with), &conditions)?;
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
