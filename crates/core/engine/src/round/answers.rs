//! Rivals whose answers differ may do different work, or their answers may be random. Fresh forks tell which.
//! They start once the round's own have ended, and are never timed: they repeat its seed, and timed rounds that
//! shared a seed would not be independent.

use super::{RoundSpec, SEARCH_TIMEOUT_FACTOR};
use crate::host::{ForkHandle, Host, open_alone, start_fork};
use std::collections::BTreeSet;
use tickbench_abi::protocol::{Answer, Query, Reply, Request};
use tickbench_analysis::answers::disagree;
use tickbench_model::record::{Case, Repeatability, Round};

/// A case that answers at random with one of two values repeats this many answers only once in 65,000 times.
const MOST_CALLS: usize = 16;
/// Slow calls are made fewer times, but at least twice.
const MOST_CALLING_NS: f64 = 100e6;
const FEWEST_CALLS: usize = 2;

/// Finds the repeatability of each case whose answer differs from the baseline's, and of the baseline.
pub(super) async fn repeat_differing(host: &mut impl Host, spec: &RoundSpec, round: &mut Round) {
    // In a shared fork, a case's input also depends on the setups before its own.
    if round.dropped.is_some() || spec.plan.demo.shares_a_fork {
        return;
    }
    let differing = differing_cases(spec, round);
    for (index, case) in &spec.cases {
        let is_in_doubt = differing.contains(index) && !spec.known.of(*index).has_repeatability;
        if is_in_doubt
            && let Some(fork) = round.forks.iter_mut().find(|fork| fork.case == *index)
            && let Some(answer) = &fork.answer
        {
            let started_ns = host.now_ns();
            fork.repeatability = repeatability(host, spec, case, answer).await;
            round.duration_us += ((host.now_ns() - started_ns) / 1e3) as u64;
        }
    }
}

fn differing_cases(spec: &RoundSpec, round: &Round) -> BTreeSet<usize> {
    let answer =
        |(index, case): &(usize, Case)| Some((case.key.language, round.fork_of(*index)?.answer.as_ref()?));
    let Some((baseline, rivals)) = spec.cases.split_first() else { return BTreeSet::new() };
    let differs =
        |rival: &&(usize, Case)| answer(baseline).zip(answer(rival)).is_some_and(|(a, b)| disagree(a, b));
    rivals.iter().filter(differs).flat_map(|rival| [baseline.0, rival.0]).collect()
}

/// `None` if a fork fails. The case's answers are then compared only if they are the same in every round.
async fn repeatability(
    host: &mut impl Host,
    spec: &RoundSpec,
    case: &Case,
    answer: &Answer,
) -> Option<Repeatability> {
    let first = answers_of_fresh_fork(host, spec, case, spec.seed).await?;
    if first[0] != *answer {
        return Some(Repeatability::Random);
    }
    // Answers that change from call to call may come from a generator that the setup seeded. Another seed shows that.
    let is_steady = first.iter().all(|later| later == answer);
    let second =
        answers_of_fresh_fork(host, spec, case, if is_steady { spec.seed } else { !spec.seed }).await?;
    let do_agree = first.iter().zip(&second).all(|(a, b)| a == b);
    Some(match (do_agree, is_steady) {
        (false, _) => Repeatability::Random,
        (true, true) => Repeatability::EveryCall,
        (true, false) => Repeatability::EveryFork,
    })
}

async fn answers_of_fresh_fork(
    host: &mut impl Host,
    spec: &RoundSpec,
    case: &Case,
    seed: u32,
) -> Option<Vec<Answer>> {
    host.begin_round(spec.ordinal, seed);
    let (threads, timeout_ns) = (spec.plan.forks.threads, SEARCH_TIMEOUT_FACTOR * spec.plan.forks.timeout_ns);
    let mut fork = start_fork(host, case.source, threads).await.ok()?;
    fork.ask(&open_alone(&case.key, threads), timeout_ns).await.ok()?;
    let (started_ns, mut answers) = (host.now_ns(), Vec::new());
    while answers.len() < FEWEST_CALLS
        || answers.len() < MOST_CALLS && host.now_ns() - started_ns < MOST_CALLING_NS
    {
        let reply = fork.ask(&Request::Ask(Query::Answer { slot: 0 }), timeout_ns).await;
        let Ok(Reply::Answer(answer)) = reply else { return None };
        answers.push(answer.unwrap_or_default());
    }
    fork.ask(&Request::Ask(Query::Close), timeout_ns).await.ok()?;
    Some(answers)
}
