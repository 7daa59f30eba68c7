//! Samples each case in a warmed fork of its own. The samples give only shares. The time comes from an ordinary run,
//! where the cases take turns and no sampler slows them.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

mod boundary;
mod code_facts;
pub mod machine_code;

use anyhow::{Context, Result, bail, ensure};
use tickbench_builder::Build;
use tickbench_engine::job::Job;
use tickbench_engine::schedule::Schedule;
use tickbench_model::params::with_params;
use tickbench_model::record::{Record, Role, Set, Stacks};
use tickbench_model::target::TargetKind;
use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_targets::sampling::Samples;
use tickbench_targets::{Started, Target};

/// Profiling one case takes a few seconds.
pub const MOST_CASES: usize = 50;
/// One second in all. A batch is long, so that the protocol around it is hardly ever sampled.
const ONE_LONG_FORK: [(&str, &str); 7] = [
    ("forks", "1"),
    ("iterations", "25"),
    ("time", "40ms"),
    ("check-state", "false"),
    ("check-answers", "false"),
    ("counters", "false"),
    ("threads", "1"),
];

pub fn check_samplers(kinds: &[TargetKind]) -> Result<()> {
    let has_sampler = |kind: &&TargetKind| {
        matches!(kind, TargetKind::Native | TargetKind::Chromium | TargetKind::Node | TargetKind::Deno)
    };
    match kinds.iter().find(|kind| !has_sampler(kind)) {
        Some(kind) => bail!(
            "{} has no sampler that tickbench can drive. Profile on native, chromium, node or deno",
            kind.name()
        ),
        None => Ok(()),
    }
}

/// `set` is the case's own in the record.
pub fn sample(target: &mut Target, record: &Record, set: &Set, case: usize) -> Result<Samples> {
    let alone =
        Set { cases: vec![case], empty_loop: None, plan: set.plan.with(&ONE_LONG_FORK)?, ..set.clone() };
    let one_case = Record {
        sets: vec![alone],
        cases: record.cases.clone(),
        targets: vec![target.environment.clone()],
        ..Record::default()
    };
    let mut schedule = Schedule::new(one_case, 0, 0);
    while let Some(spec) = schedule.next_round() {
        let (finished, samples) = target.sample(Job::Round(spec.into()))?;
        let outcome = finished.into_round()?;
        if let Some(cause) = outcome.round.failure_of(case) {
            bail!("{cause}");
        }
        if let Some(samples) = samples {
            ensure!(!samples.stacks.is_empty(), "the sampler never saw it run");
            return Ok(samples);
        }
        schedule.accept(outcome)?;
    }
    bail!("it does not run there")
}

/// Samples a case whose calls are known to take `call_ns`, and reads its code. `builds` are the record's sources.
pub fn stacks(
    target: &mut Target,
    record: &Record,
    builds: &[Build],
    (set, case): (usize, usize),
    call_ns: f64,
) -> Result<Stacks> {
    let name = with_params(&record.cases[case].label(), &record.cases[case].key.params);
    let samples =
        sample(target, record, &record.sets[set], case).with_context(|| format!("cannot profile {name}"))?;
    let build = &builds[record.cases[case].source];
    let code = match &build.native {
        Ok(program) if target.environment.kind().is_native() => {
            code_facts::of_program(&program.path, &samples)
                .inspect_err(|cause| say!("Its machine code was not read: {cause:#}"))
                .unwrap_or_default()
        }
        _ => code_facts::of_module(build.module().unwrap_or_default(), &samples),
    };
    let source =
        build.runtime.as_ref().filter(|_| target.environment.kind().is_runtime()).or(build.browser.as_ref());
    let boundary = boundary::of(&samples, &source.map(tickbench_snippets::scripts_of).unwrap_or_default());
    let target = target.environment.target.clone();
    Ok(Stacks { name, target, call_ns, samples: samples.stacks.into_iter().collect(), code, boundary })
}

/// One for each case that was timed, on each target.
pub fn profiles(targets: &mut Started, record: &Record, builds: &[Build]) -> Result<Vec<Stacks>> {
    let mut profiles = Vec::new();
    for result in tickbench_analysis::analyse(record).set_results {
        for row in result.rows.iter().filter(|row| record.cases[row.case].role == Role::Case) {
            let (case, target) = (&record.cases[row.case], &mut targets.0[result.target]);
            let name = with_params(&case.label(), &case.key.params);
            let Some(time) = row.time_ns else {
                if let Some(cause) = &row.error {
                    say!("{} failed: {}", printable(&name), printable(cause));
                }
                continue;
            };
            profiles.push(stacks(target, record, builds, (result.set, row.case), time.estimate)?);
        }
    }
    Ok(profiles)
}
