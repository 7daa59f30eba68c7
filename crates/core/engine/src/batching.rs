//! How long a batch is, how many calls that takes, and how they are cut into stretches between the making of inputs.
//!
//! A fork decides none of this: it only makes fewer inputs if they would not fit in memory, or its author says so.
//! Built suites are stored in links and baselines, so the less they decide, the longer they stay comparable.

use std::collections::VecDeque;
use tickbench_abi::protocol::{BatchRequest, MAX_BATCH_OPS, MAX_READINGS, Timed};
use tickbench_analysis::stats::median;
use tickbench_analysis::stretches::shortest_stretch_ns;

/// A longer batch, counting the making of its inputs, is interrupted anyway and leaves time for fewer turns.
pub const LONG_BATCH_NS: f64 = 20e6;
/// A batch of a case that is set up again for each one lasts as long as that setup, up to this.
const LONGEST_AFTER_RESTART_NS: f64 = 100e6;
/// A batch must be much longer than it takes to start its threads together, which can be a time slice for each.
const BATCH_NS_PER_THREAD: f64 = 5e6;
/// A batch lasts this many clock steps, unless that makes it long. It never lasts fewer than `FEWEST_STEPS`.
const WANTED_STEPS: f64 = 50.0;
const FEWEST_STEPS: f64 = 8.0;
/// Inputs are made for about this long at a time, so that they are still in cache when they are used.
const USUAL_MAKING_NS: f64 = 100e3;
/// A reading of 0 says little, so a batch grows by no more than this factor at a time.
const MAX_GROWTH: f64 = 16.0;
/// Sizes follow the median of this many batches, so that an interruption does not shrink the next.
const RECENT_BATCHES: usize = 15;
/// A turn's size, and the untimed calls that lead into it, vary by up to this share, so that nothing locks onto the clock.
const DITHER_SHARE: f64 = 0.1;

/// The length of a batch on a clock of this step.
pub fn batch_ns(shortest_ns: f64, step_ns: f64, threads: u32) -> f64 {
    let longest_ns = LONG_BATCH_NS.max(FEWEST_STEPS * step_ns);
    let shortest_ns = if threads > 1 { f64::from(threads) * BATCH_NS_PER_THREAD } else { shortest_ns };
    (WANTED_STEPS * step_ns).min(longest_ns).max(shortest_ns)
}

/// A whole number from 1 up, within about `share` of `count` and on average equal to it.
pub fn dithered(count: f64, share: f64, random: &mut fastrand::Rng) -> u32 {
    let factor = 1.0 + share * (2.0 * random.f64() - 1.0);
    ((count * factor + random.f64()) as u32).clamp(1, MAX_BATCH_OPS)
}

/// The time of one call, without and with the making of its input.
#[derive(Clone, Copy, Default)]
pub struct CallTime {
    pub timed_ns: f64,
    pub wall_ns: f64,
    /// What each batch costs besides its calls.
    pub restart_ns: f64,
}

impl CallTime {
    /// Right after a long setup the caches are cold, and a short batch would be mostly waiting.
    pub fn shortest_batch_ns(&self) -> f64 {
        self.restart_ns.min(LONGEST_AFTER_RESTART_NS)
    }
}

/// What a round's batches have in common.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub step_ns: f64,
    pub read_ns: f64,
    /// The calls in every batch, if the timings do not decide that.
    pub fixed_calls: Option<u32>,
    /// Threads start together once for each stretch, and a cold fork must make no call that is not timed.
    pub may_lead_into_stretches: bool,
}

/// Follows one fork's speed, and makes its requests.
#[derive(Default)]
pub struct Batcher {
    pub terms: Terms,
    /// The median over the recent batches.
    pub call: CallTime,
    recent: VecDeque<CallTime>,
    last_calls: u32,
}

impl Batcher {
    /// Takes in a batch that was meant to last `length_ns`, and says whether it had its full size.
    pub fn observe(&mut self, calls: u32, timed: &Timed, length_ns: f64) -> bool {
        let call = CallTime {
            timed_ns: (timed.ns as f64).max(self.terms.step_ns / 2.0) / f64::from(calls),
            wall_ns: timed.wall_ns as f64 / f64::from(calls),
            restart_ns: timed.restart_ns as f64,
        };
        let shortfall = calls_to_fill(length_ns, call) / f64::from(calls);
        // If this batch was far too short, forget the earlier ones: they timed colder code, or mostly the clock.
        self.recent.truncate(if shortfall > 4.0 { 0 } else { RECENT_BATCHES - 1 });
        self.recent.push_front(call);
        self.call = CallTime {
            timed_ns: median(self.recent.iter().map(|call| call.timed_ns)),
            wall_ns: median(self.recent.iter().map(|call| call.wall_ns)),
            restart_ns: median(self.recent.iter().map(|call| call.restart_ns)),
        };
        self.last_calls = calls;
        shortfall <= 2.0 || self.terms.fixed_calls.is_some()
    }

    /// The calls of a batch of this length, from 1 up and not rounded.
    pub fn calls_for(&self, length_ns: f64) -> f64 {
        // Calls that take no longer than the restart are worth the risk of a wrong guess.
        let free = if self.call.restart_ns > 0.0 { calls_to_fill(0.0, self.call) } else { 0.0 };
        let fitting =
            calls_to_fill(length_ns, self.call).min(free.max(MAX_GROWTH * f64::from(self.last_calls)));
        self.terms.fixed_calls.map_or(fitting.max(1.0), f64::from)
    }

    /// A batch of exactly so many calls.
    pub fn of_calls(&self, ops: u32) -> BatchRequest {
        if self.recent.is_empty() {
            return BatchRequest { ops, ..BatchRequest::default() };
        }
        let making_ns = (self.call.wall_ns - self.call.timed_ns).max(0.0);
        let to_hide_clock = shortest_stretch_ns(self.terms.read_ns) / self.call.timed_ns;
        // The factor of two keeps a batch of the shortest length, whose size varies, from being cut in two.
        let inputs_at_once = (USUAL_MAKING_NS / making_ns).max(2.0 * to_hide_clock).max(1.0) as u32;
        let leads_into_stretches = self.terms.may_lead_into_stretches
            && self.call.restart_ns == 0.0
            && making_ns * f64::from(ops) > USUAL_MAKING_NS;
        BatchRequest { ops, inputs_at_once, leads_into_stretches, ..BatchRequest::default() }
    }

    pub fn warm_up(&self, length_ns: f64) -> BatchRequest {
        self.of_calls(self.calls_for(length_ns).round() as u32)
    }

    /// A timed batch. A few untimed calls come first, to refill caches and predictors after the wait.
    pub fn turn(&self, length_ns: f64, random: &mut fastrand::Rng) -> BatchRequest {
        if let Some(ops) = self.terms.fixed_calls {
            return self.of_calls(ops);
        }
        let calls = self.calls_for(length_ns);
        let lead_in_share = if self.call.restart_ns < DITHER_SHARE * length_ns { DITHER_SHARE } else { 0.0 };
        let lead_in_ops = (random.f64() * lead_in_share * calls) as u32;
        BatchRequest { lead_in_ops, ..self.of_calls(dithered(calls, DITHER_SHARE, random)) }
    }

    /// In sample mode, a turn is many readings of at least four steps or reads of the clock.
    pub fn sampled_turn(&self, length_ns: f64) -> BatchRequest {
        let Terms { step_ns, read_ns, fixed_calls, .. } = self.terms;
        let needed = 4.0 * step_ns.max(read_ns) / self.call.timed_ns;
        // Powers of four, so that forks of about the same speed choose the same.
        let ops = fixed_calls.unwrap_or(4_u32.pow(needed.log(4.0).ceil().clamp(0.0, 14.0) as u32));
        let reading_ns = f64::from(ops) * self.call.wall_ns + self.call.restart_ns + 3.0 * read_ns;
        let readings = ((length_ns / reading_ns) as u32).clamp(1, MAX_READINGS.min(MAX_BATCH_OPS / ops));
        BatchRequest { readings: Some(readings), ..self.of_calls(ops) }
    }
}

fn calls_to_fill(length_ns: f64, call: CallTime) -> f64 {
    let length_ns = length_ns.max(call.shortest_batch_ns());
    let longest_wall_ns = LONG_BATCH_NS.max(4.0 * length_ns);
    (length_ns / call.timed_ns).min(longest_wall_ns / call.wall_ns).min(f64::from(MAX_BATCH_OPS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batcher() -> Batcher {
        let terms = Terms { step_ns: 1.0, read_ns: 50.0, fixed_calls: None, may_lead_into_stretches: true };
        Batcher { terms, ..Batcher::default() }
    }

    fn run(batcher: &mut Batcher, call_ns: u64, setup_ns: u64) -> BatchRequest {
        let batch = batcher.warm_up(1e6);
        let (ns, wall_ns) = (u64::from(batch.ops) * call_ns, u64::from(batch.ops) * (call_ns + setup_ns));
        batcher.observe(batch.ops, &Timed { ns, wall_ns, ..Timed::default() }, 1e6);
        batch
    }

    #[test]
    fn a_batch_is_short_but_many_steps_long() {
        let lengths_ms = [1.0, 100e3, 1e6, 16e6].map(|step_ns| batch_ns(1e6, step_ns, 1) / 1e6);
        assert_eq!((lengths_ms, batch_ns(1e6, 1.0, 16)), ([1.0, 5.0, 20.0, 128.0], 80e6));
    }

    #[test]
    fn batches_grow_to_their_length_ignore_an_interruption_and_follow_a_new_tier() {
        let mut batcher = batcher();
        let mut calls = |call_ns| run(&mut batcher, call_ns, 0).ops;
        assert_eq!([1_000; 6].map(&mut calls), [1, 16, 256, 1_000, 1_000, 1_000]);
        assert_eq!([9_000, 1_000, 100, 100].map(calls), [1_000, 1_000, 1_000, 10_000]);
    }

    #[test]
    fn a_case_that_restarts_for_each_batch_soon_gets_batches_as_long_as_that() {
        let mut batcher = batcher();
        let sizes = [0; 3].map(|_| {
            let ops = batcher.warm_up(1e6).ops;
            let ns = 90 + 10 * u64::from(ops);
            batcher.observe(ops, &Timed { ns, wall_ns: ns, restart_ns: 50_000_000, ..Timed::default() }, 1e6);
            ops / 100_000
        });
        assert_eq!(sizes, [0, 5, 49]);
        assert_eq!(batcher.turn(1e6, &mut fastrand::Rng::with_seed(1)).lead_in_ops, 0);
    }

    #[test]
    fn only_the_making_of_inputs_cuts_a_batch_and_never_until_it_times_the_clock() {
        let sizes = |(call_ns, setup_ns)| {
            let mut batcher = batcher();
            let batch = [0; 5].map(|_| run(&mut batcher, call_ns, setup_ns))[4];
            (batch.ops, batch.inputs_at_once.min(batch.ops), batch.leads_into_stretches)
        };
        assert_eq!(
            [(1_000, 0), (1_000, 1_000), (1_000, 99_000), (10, 999_990)].map(sizes),
            [(1_000, 1_000, false), (1_000, 100, true), (200, 18, true), (20, 20, true)]
        );
    }
}
