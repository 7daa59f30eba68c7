//! A fork runs the benchmarks before its own, since they may leave something behind for it. Where that is slow, the
//! second round also times a twin that skips them. If the twin is as fast, all later forks skip them.

use super::fork_by_fork::take_shared_files;
use super::{RoundOutcome, RoundSpec, run_together};
use crate::host::Host;
use tickbench_analysis::stats::median;
use tickbench_model::record::{Case, Fork};

const SLOW_SETUP_NS: f64 = 300e6;
/// Two forks of one case seldom differ by more.
const ALIKE_FACTOR: f64 = 1.1;

/// Runs the round with a twin for each slow case. `None` if none needs one, or if that round failed or shared files.
pub(super) async fn run_with_twins(host: &mut impl Host, spec: &RoundSpec) -> Option<RoundOutcome> {
    let is_slow = |(index, case): &&(usize, Case)| {
        case.key.locator.is_some() && spec.known.of(*index).setup_ns > SLOW_SETUP_NS
    };
    let mut twins: Vec<(usize, Case)> = spec.cases.iter().filter(is_slow).cloned().collect();
    let is_comparable = spec.plan.inference.took_turns && spec.plan.inference.is_steady_state();
    if spec.ordinal != 1 || twins.is_empty() || !is_comparable || spec.known.is_fork_by_fork {
        return None;
    }
    // A twin would find the files that its original's earlier benchmarks have written, and seem not to need them.
    if host.have_setups_written() {
        return None;
    }
    twins.iter_mut().for_each(|(_, twin)| twin.key.skips_others = true);
    let with_twins = RoundSpec { cases: [spec.cases.clone(), twins].concat(), ..spec.clone() };
    let (mut outcome, failure) = run_together(host, &with_twins).await.ok()?;
    if failure.is_some() || take_shared_files(&mut outcome.round) {
        return None;
    }
    for twin in outcome.round.forks.split_off(spec.cases.len()) {
        let original = outcome.round.forks.iter_mut().find(|fork| fork.case == twin.case)?;
        original.stands_alone = are_alike(original, &twin);
    }
    Some(outcome)
}

fn are_alike(original: &Fork, twin: &Fork) -> bool {
    let neighbours = original.batches.iter().zip(&twin.batches);
    let ratio = median(neighbours.map(|(original, twin)| twin.ns_per_call() / original.ns_per_call()));
    original.answer == twin.answer && (1.0 / ALIKE_FACTOR..ALIKE_FACTOR).contains(&ratio)
}
