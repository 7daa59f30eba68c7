//! How long a batch should be, how many calls that takes, and when warm-up is over.

use super::plan::Plan;
use crate::protocol::{MAX_BATCH_OPS, Timed};
use crate::record::Sample;
use crate::stats::median;

/// For bodies too slow to make the calls that they owe. A long loop can lie flat for 50 ms while V8 compiles it.
const SLOW_JAVASCRIPT_WARMUP_NS: f64 = 120e6;
/// A batch may spend this many times its timed length on making inputs.
const MAX_WALL_FACTOR: f64 = 20.0;
/// A fork makes this many calls where that is cheap, so that a cost paid once in thousands is met.
const CALLS_PER_FORK: f64 = 6_000.0;
/// A case this fast may be no slower than the empty loop, which therefore takes turns with it.
pub const NEAR_FLOOR_NS: f64 = 5.0;
const USUAL_TURNS: f64 = 24.0;
const MAX_TURNS: f64 = 160.0;
/// With six, the middle half of a round's ratios held an interruption too often on a busy machine.
const COARSE_CLOCK_TURNS: f64 = 12.0;

/// Short, so that neighbouring turns share the machine's mood, but many steps of the clock.
/// Threads need longer, to dwarf the time that it takes to start them together.
pub fn batch_ns(step_ns: f64, threads: u32) -> f64 {
    (50.0 * step_ns).min((8.0 * step_ns).max(20e6)).max(if threads > 1 { 10e6 } else { 1e6 })
}

/// The turns of a round, given each fork's calls and time per batch.
pub fn turns(batches: &[(u32, f64)], step_ns: f64) -> u32 {
    let longest_ns = batches.iter().map(|batch| batch.1).fold(1.0, f64::max);
    let fewest = if longest_ns > 300e6 { 1.0 } else { 4.0 };
    let fork_ns = (COARSE_CLOCK_TURNS * batch_ns(step_ns, 1)).clamp(120e6, 240e6);
    let usual = (fork_ns / longest_ns).clamp(fewest, USUAL_TURNS);
    let for_rare_costs = batches.iter().map(|batch| CALLS_PER_FORK / f64::from(batch.0));
    let affordable = for_rare_costs.filter(|turns| turns * longest_ns <= 2.0 * MAX_TURNS * 1e6);
    affordable.fold(usual, f64::max).min(MAX_TURNS).round() as u32
}

/// Whether a fork makes so few calls that it matters where among them a recurring cost falls.
pub fn is_short_lived(calls_per_batch: u32, turns: u32) -> bool {
    f64::from(calls_per_batch) * f64::from(turns) < 5.0 * CALLS_PER_FORK
}

/// Whether a fork's first batches all took about twice as long as its last ones typically did.
pub fn has_sped_up(samples: &[Sample], step_ns: f64) -> bool {
    let late = &samples[samples.len() - samples.len() / 4..];
    let late_ns = median(late.iter().map(|sample| (sample.ns() + step_ns) / sample.calls()));
    late.len() >= 3 && samples[..4].iter().all(|sample| sample.ns_per_call() > 1.9 * late_ns)
}

/// Follows one fork through its warm-up.
pub struct WarmUp {
    target_ns: f64,
    step_ns: f64,
    min_ns: f64,
    cap_ns: f64,
    /// Calls still to be made, however flat the timings, if they fit under the cap.
    calls_owed: f64,
    fixed_batches: Option<u32>,
    fixed_calls: Option<u32>,
    calls: u32,
    spent_ns: f64,
    /// Timed and wall time per call of each batch that was long enough to trust.
    full: Vec<(f64, f64)>,
}

impl WarmUp {
    pub fn new(plan: &Plan, calls_owed: f64, step_ns: f64, min_ns: f64) -> WarmUp {
        WarmUp {
            target_ns: plan.warmup_time_ns.unwrap_or(batch_ns(step_ns, plan.threads)),
            step_ns,
            min_ns,
            cap_ns: (0.4 * plan.budget_per_case_ns).max(600e6),
            calls_owed,
            fixed_batches: plan.warmup_iterations,
            fixed_calls: plan.batch_size,
            calls: plan.batch_size.unwrap_or(1),
            spent_ns: 0.0,
            full: Vec::new(),
        }
    }

    /// The size of the next batch, unless warm-up is over.
    pub fn next_calls(&self) -> Option<u32> {
        let over = match self.fixed_batches {
            Some(0) if self.fixed_calls.is_some() => true,
            // Even without warm-up, one full batch is needed to size the others.
            Some(batches) => self.full.len() >= batches.max(1) as usize,
            None => self.is_settled() && !self.owes_calls() || self.is_capped(),
        };
        (!over).then_some(self.calls)
    }

    pub fn observe(&mut self, timed: &Timed) {
        let calls = f64::from(self.calls);
        // A reading can be 0, or nearly a step short.
        let per_call = ((timed.ns as f64).max(self.step_ns / 2.0) / calls, timed.wall_ns as f64 / calls);
        self.spent_ns += timed.wall_ns as f64;
        self.calls_owed -= calls;
        let wanted = calls_for(self.target_ns, per_call);
        if self.fixed_calls.is_some() || wanted / 2 <= self.calls {
            self.full.push(per_call);
        }
        self.calls = self.fixed_calls.unwrap_or(wanted.min(self.calls.saturating_mul(16)));
    }

    /// It grows with the warm-up, so that a slow fall shows as clearly as a quick one.
    fn window(&self) -> usize {
        let batch_ns = self.full.last().map_or(self.target_ns, |last| last.0.max(self.target_ns));
        ((4e6 / batch_ns).clamp(1.0, 3.0) as usize).max(self.full.len() / 3)
    }

    /// Minima, because an interruption only ever adds time.
    fn is_settled(&self) -> bool {
        let window = self.window();
        let Some(start) = self.full.len().checked_sub(2 * window) else { return false };
        let fastest = |batches: &[(f64, f64)]| batches.iter().map(|batch| batch.0).fold(f64::MAX, f64::min);
        let (earlier, later) = self.full[start..].split_at(window);
        let tolerance = 0.012 + (1.5 * self.step_ns / (fastest(later) * f64::from(self.calls))).min(1.0);
        // A body that takes no time would never add up to the minimum.
        let long_enough = self.spent_ns >= self.min_ns || self.full.len() >= 30;
        long_enough && fastest(later) * (1.0 + tolerance) >= fastest(earlier)
    }

    fn owes_calls(&self) -> bool {
        let is_affordable = self.spent_ns + self.calls_owed * self.size_for(1.0).0 < 1.5 * self.cap_ns;
        self.calls_owed > 0.0 && (is_affordable || self.spent_ns < SLOW_JAVASCRIPT_WARMUP_NS)
    }

    fn is_capped(&self) -> bool {
        !self.full.is_empty() && self.spent_ns >= self.cap_ns.max(4.0 * self.target_ns)
    }

    /// Whether warm-up was cut off while timings were seen to fall.
    pub fn gave_up(&self) -> bool {
        self.fixed_batches.is_none() && self.full.len() > 2 && !self.is_settled()
    }

    /// The time of a call now, and the calls that fill `target_ns`.
    pub fn size_for(&self, target_ns: f64) -> (f64, u32) {
        let recent = self.full.iter().rev().take(3).copied();
        let per_call = recent.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((target_ns, target_ns));
        (per_call.0, self.fixed_calls.unwrap_or(calls_for(target_ns, per_call)))
    }
}

/// The time of a call at most, by one batch, and the calls that would then fill `target_ns`.
pub fn size_from(timed: &Timed, calls: u32, step_ns: f64, target_ns: f64) -> (f64, u32) {
    let per_call = ((timed.ns as f64 + step_ns) / f64::from(calls), timed.wall_ns as f64 / f64::from(calls));
    (per_call.0, calls_for(target_ns, per_call))
}

fn calls_for(target_ns: f64, (timed_ns, wall_ns): (f64, f64)) -> u32 {
    (target_ns / timed_ns.max(wall_ns / MAX_WALL_FACTOR)).round().clamp(1.0, f64::from(MAX_BATCH_OPS)) as u32
}
