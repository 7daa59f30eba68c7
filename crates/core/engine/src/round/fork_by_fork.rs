//! Rivals that need the same port or file, or whose threads would run during each other's turns, cannot be alive
//! at once. Their forks run one after the other.

use super::{RoundOutcome, RoundSpec, run_together};
use crate::error::JobError;
use crate::host::Host;
use std::collections::BTreeSet;
use tickbench_model::plan::Shape;
use tickbench_model::record::{Dropped, Role, Round};

/// Runs a round with its forks alive at once if they can be, and otherwise one after the other.
pub(super) async fn run_together_or_apart<H: Host>(
    host: &mut H,
    spec: &RoundSpec,
) -> Result<RoundOutcome, JobError> {
    // A cold fork's compilers work in the background, and would go on during its rival's turns.
    if spec.known.is_fork_by_fork || spec.plan.shape == Shape::ColdStart {
        return run_fork_by_fork(host, spec, None).await;
    }
    let (mut outcome, failure) = run_together(host, spec).await?;
    let shares_files = take_shared_files(&mut outcome.round);
    // A case that hung is not tried again, which would take another time-out.
    let failed = failure.filter(|(_, error)| !error.is_timeout()).map(|(position, _)| &spec.cases[position]);
    let suspect = failed.filter(|(_, case)| case.role != Role::EmptyLoop).map(|(index, _)| *index);
    let has_rivals = spec.cases.len() > 1 && !spec.plan.demo.shares_a_fork;
    let may_conflict = host.forks_can_conflict() && (shares_files || suspect.is_some());
    let threads_run_on = !host.suspends_forks()
        && !spec.plan.inference.is_smoke_test()
        && outcome.round.forks.iter().any(|fork| fork.facts.leaves_threads);
    if has_rivals && (may_conflict || threads_run_on) {
        return run_fork_by_fork(host, spec, suspect).await;
    }
    Ok(outcome)
}

/// Whether two forks' setups wrote the same file. It takes the paths out of the round, since they are private.
pub(super) fn take_shared_files(round: &mut Round) -> bool {
    let written: Vec<String> =
        round.forks.iter_mut().flat_map(|fork| std::mem::take(&mut fork.facts.written_files)).collect();
    written.iter().collect::<BTreeSet<_>>().len() < written.len()
}

/// Runs a round in which each fork ends before the next one starts. `first` goes first, so that no time is
/// lost if it fails on its own too.
async fn run_fork_by_fork<H: Host>(
    host: &mut H,
    spec: &RoundSpec,
    first: Option<usize>,
) -> Result<RoundOutcome, JobError> {
    let mut cases: Vec<_> = spec.cases.iter().filter(|(_, case)| case.role != Role::EmptyLoop).collect();
    fastrand::Rng::with_seed(spec.seed.into()).shuffle(&mut cases);
    cases.sort_by_key(|(case, _)| Some(*case) != first);

    let mut whole = RoundOutcome::default();
    for case in cases {
        let clock = spec.clock.clone().or(whole.clock.clone());
        let (mut own, _) =
            run_together(host, &RoundSpec { cases: vec![case.clone()], clock, ..spec.clone() }).await?;
        take_shared_files(&mut own.round);
        let earlier_us = whole.round.duration_us;
        for mut fork in std::mem::take(&mut own.round.forks) {
            let batches = fork.warmup.iter_mut().chain(&mut fork.batches).chain(&mut fork.later_batches);
            batches.for_each(|batch| batch.0 += earlier_us);
            whole.round.forks.push(fork);
        }
        let duration_us = earlier_us + own.round.duration_us;
        whole = RoundOutcome {
            round: Round { forks: whole.round.forks, duration_us, ..own.round },
            clock: whole.clock.or(own.clock),
            is_unoptimised: whole.is_unoptimised || own.is_unoptimised,
        };
        if matches!(whole.round.dropped, Some(Dropped::Failed { .. })) {
            return Ok(whole);
        }
    }
    whole.round.forks.sort_by_key(|fork| fork.case);
    whole.round.is_fork_by_fork = true;
    Ok(whole)
}
