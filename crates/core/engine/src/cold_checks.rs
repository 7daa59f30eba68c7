//! Refuses a cold start whose figures would not mean what they say.

use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::plan::{Mode, Plan};
use tickbench_model::record::{Case, Environment};

/// A cold start makes its own calls, on one thread.
const OTHER_MODES_SETTINGS: [&str; 5] =
    ["warmup-iterations", "warmup-time", "iterations", "time", "batch-size"];

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NotCold {
    #[error(
        "\"{0}\" and \"{1}\" load the same code, so a cold start cannot tell their imports apart. In a snippet, give each [[case]] a setup of its own, with only its own imports. Or choose one case with --filter"
    )]
    SharedImports(String, String),
    #[error(
        "a cold start needs a snippet or tickbench's own API, since a fork reaches \"{0}\" only through the rest of its file. --mode ss times its first call"
    )]
    OtherHarness(String),
    #[error("a cold start is timed in a browser or a runtime: add --on chromium, or --on node")]
    NoEngine,
    #[error("{0} has no meaning in a cold start")]
    Setting(&'static str),
    #[error("download is for the mode cold")]
    DownloadWithoutCold,
}

/// `plain_sources` load no code.
pub(crate) fn check(
    plan: &Plan,
    rivals: &[Case],
    plain_sources: &BTreeSet<usize>,
    targets: &[Environment],
) -> Result<(), NotCold> {
    if !plan.select.modes.contains(&Mode::Cold) {
        return plan.inference.download_bits_per_s.map_or(Ok(()), |_| Err(NotCold::DownloadWithoutCold));
    }
    let is_only_cold = plan.select.modes == [Mode::Cold];
    let idle_setting =
        OTHER_MODES_SETTINGS.into_iter().find(|name| is_only_cold && plan.text().get(name).is_some());
    let unfit = [(plan.forks.threads > 1, "threads"), (plan.demo.shares_a_fork, "forks = 0")];
    let uncounted =
        [(plan.checks.counts_events, "counters"), (plan.checks.counts_allocations, "allocations")];
    let mut refused = unfit.into_iter().chain(uncounted.into_iter().filter(|_| is_only_cold));
    if let Some(name) = idle_setting.or(refused.find_map(|(is_set, name)| is_set.then_some(name))) {
        return Err(NotCold::Setting(name));
    }
    if !targets.is_empty() && targets.iter().all(|target| target.kind().is_native()) {
        return Err(NotCold::NoEngine);
    }
    if let Some(case) = rivals.iter().find(|case| case.key.locator.is_some()) {
        return Err(NotCold::OtherHarness(case.key.name.clone()));
    }
    let mut by_source = BTreeMap::new();
    for case in rivals.iter().filter(|case| !plain_sources.contains(&case.source)) {
        if let Some(earlier) = by_source.insert(case.source, &case.key.name) {
            return Err(NotCold::SharedImports(earlier.clone(), case.key.name.clone()));
        }
    }
    Ok(())
}
