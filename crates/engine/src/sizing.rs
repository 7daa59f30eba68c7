//! How long a batch should be, and how many calls that takes.

use std::collections::VecDeque;
use tickbench_abi::protocol::{MAX_BATCH_OPS, Timed};
use tickbench_analysis::shortest_stretch_ns;
use tickbench_analysis::stats::median;

/// Short, so that neighbouring turns meet the same machine, and so that most escape interruption.
const SHORT_BATCH_NS: f64 = 1e6;
/// With threads, a batch must be much longer than it takes to start them together. On a busy machine that can be a
/// time slice for each, and a shorter batch would time only the wait.
const BATCH_NS_PER_THREAD: f64 = 5e6;
/// Beyond this, a batch is interrupted anyway and only costs turns.
pub const LONG_BATCH_NS: f64 = 20e6;
/// A batch lasts this many clock steps, unless that makes it too long. It never lasts fewer than `FEWEST_STEPS`.
const WANTED_STEPS: f64 = 50.0;
const FEWEST_STEPS: f64 = 8.0;
/// A batch may spend this many times its timed length on making inputs.
const MAX_WALL_FACTOR: f64 = 20.0;
/// It may spend up to this long on them, if a shorter batch would mostly time the clock.
const LONGEST_MAKING_NS: f64 = 250e6;
/// Inputs are made for about this long at a time, so that they are still in cache when they are used.
const USUAL_MAKING_NS: f64 = 100e3;
/// Inputs are judged only after this many batches. In the first ones, our own cold code would look like a slow setup.
const BATCHES_TO_JUDGE_INPUTS: usize = 3;
/// A reading of 0 says little, so a batch grows by no more than this factor at a time.
const MAX_GROWTH: f64 = 16.0;
/// Sizes follow the median of this many batches, so that an interruption does not shrink the next.
const RECENT_BATCHES: usize = 15;
/// A case this fast may be no slower than the empty loop, which therefore joins all its rounds.
pub const NEAR_EMPTY_NS: f64 = 5.0;

/// The length of a batch on a clock of this step.
pub fn batch_ns(step_ns: f64, threads: u32) -> f64 {
    let longest_ns = LONG_BATCH_NS.max(FEWEST_STEPS * step_ns);
    let shortest_ns = if threads > 1 { f64::from(threads) * BATCH_NS_PER_THREAD } else { SHORT_BATCH_NS };
    (WANTED_STEPS * step_ns).min(longest_ns).max(shortest_ns)
}

/// What a fork's clock can resolve, and what reading it costs.
#[derive(Clone, Copy, Default)]
pub struct ClockLimits {
    pub step_ns: f64,
    pub read_ns: f64,
}

/// The time of one call, without and with the making of its input.
#[derive(Clone, Copy, Default)]
struct CallTime {
    timed_ns: f64,
    wall_ns: f64,
}

/// Follows one fork's speed, and sizes its batches.
#[derive(Default)]
pub struct Sizer {
    recent: VecDeque<CallTime>,
    usual: CallTime,
    last_calls: u32,
    clock: ClockLimits,
    has_expensive_inputs: bool,
}

impl Sizer {
    /// Takes in a batch that was meant to last `wanted_ns`, and says whether it was long enough to trust.
    pub fn observe(&mut self, calls: u32, timed: &Timed, clock: ClockLimits, wanted_ns: f64) -> bool {
        self.clock = clock;
        let call = CallTime {
            timed_ns: (timed.ns as f64).max(clock.step_ns / 2.0) / f64::from(calls),
            wall_ns: timed.wall_ns as f64 / f64::from(calls),
        };
        let filling = self.calls_to_fill(wanted_ns, call);
        let is_full = filling <= 2.0 * f64::from(calls);
        // If this batch was far too short, forget the earlier ones: they timed colder code, or mostly the clock.
        let kept = if filling > 4.0 * f64::from(calls) { 0 } else { RECENT_BATCHES - 1 };
        self.recent.truncate(kept);
        self.recent.push_front(call);
        self.usual = CallTime {
            timed_ns: median(self.recent.iter().map(|call| call.timed_ns)),
            wall_ns: median(self.recent.iter().map(|call| call.wall_ns)),
        };
        self.last_calls = calls;
        let making_ns = (self.usual.wall_ns - self.usual.timed_ns) * f64::from(calls);
        self.has_expensive_inputs |= self.recent.len() >= BATCHES_TO_JUDGE_INPUTS
            && making_ns > USUAL_MAKING_NS
            && self.usual.wall_ns > 2.0 * self.usual.timed_ns;
        is_full
    }

    /// The time of a call now.
    pub fn call_ns(&self) -> f64 {
        self.usual.timed_ns
    }

    /// The same with the making of its input.
    pub fn call_wall_ns(&self) -> f64 {
        self.usual.wall_ns
    }

    /// The calls that fill `length_ns`, from 1 up and not rounded.
    pub fn calls_for(&self, length_ns: f64) -> f64 {
        self.calls_to_fill(length_ns, self.usual).min(MAX_GROWTH * f64::from(self.last_calls)).max(1.0)
    }

    /// How many inputs a case that takes inputs should make at once; 0 before its first batch.
    pub fn inputs_at_once(&self) -> u32 {
        if self.recent.is_empty() {
            return 0;
        }
        let making_ns = (self.usual.wall_ns - self.usual.timed_ns).max(1.0);
        // The factor of two keeps a batch of the shortest length, whose size varies, from being cut in two.
        let wanted = (USUAL_MAKING_NS / making_ns).max(2.0 * self.calls_to_dwarf_clock(self.usual));
        (wanted as u32).max(1)
    }

    /// Whether making inputs has been seen to take longer than using them.
    pub fn has_expensive_inputs(&self) -> bool {
        self.has_expensive_inputs
    }

    fn calls_to_fill(&self, length_ns: f64, call: CallTime) -> f64 {
        let by_length = length_ns / call.timed_ns.max(call.wall_ns / MAX_WALL_FACTOR);
        by_length
            .max(self.calls_to_dwarf_clock(call).min(length_ns / call.timed_ns))
            .min(f64::from(MAX_BATCH_OPS))
    }

    /// How many calls in a row make the clock's cost negligible, however expensive the inputs are.
    fn calls_to_dwarf_clock(&self, call: CallTime) -> f64 {
        (shortest_stretch_ns(self.clock.read_ns, self.has_expensive_inputs) / call.timed_ns)
            .min(LONGEST_MAKING_NS / call.wall_ns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(sizer: &mut Sizer, call_ns: u64, setup_ns: u64) -> u32 {
        let calls = sizer.calls_for(1e6).round() as u32;
        let (ns, wall_ns) = (u64::from(calls) * call_ns, u64::from(calls) * (call_ns + setup_ns));
        sizer.observe(
            calls,
            &Timed { ns, wall_ns, ..Timed::default() },
            ClockLimits { step_ns: 1.0, read_ns: 50.0 },
            1e6,
        );
        calls
    }

    #[test]
    fn a_batch_is_short_but_many_steps_long() {
        let lengths_ms = [1.0, 100e3, 1e6, 16e6].map(|step_ns| batch_ns(step_ns, 1) / 1e6);
        assert_eq!((lengths_ms, batch_ns(1.0, 2)), ([1.0, 5.0, 20.0, 128.0], 10e6));
        assert_eq!(batch_ns(1.0, 16), 80e6);
    }

    #[test]
    fn batches_grow_to_their_length_ignore_an_interruption_and_follow_a_new_tier() {
        let mut sizer = Sizer::default();
        assert_eq!([0; 6].map(|_| run(&mut sizer, 1_000, 0)), [1, 16, 256, 1_000, 1_000, 1_000]);
        assert_eq!([9_000, 1_000, 100, 100].map(|ns| run(&mut sizer, ns, 0)), [1_000, 1_000, 1_000, 10_000]);
    }

    #[test]
    fn a_cold_first_batch_is_not_taken_for_expensive_inputs() {
        let is_expensive = |setups_ns: [u64; 8]| {
            let mut sizer = Sizer::default();
            let _calls = setups_ns.map(|setup_ns| run(&mut sizer, 10, setup_ns));
            sizer.has_expensive_inputs()
        };
        assert_eq!(
            [is_expensive([900_000, 20_000, 0, 0, 0, 0, 0, 0]), is_expensive([20_000; 8])],
            [false, true]
        );
    }

    #[test]
    fn expensive_inputs_shorten_a_batch_but_not_until_it_times_the_clock() {
        let sizes = |call_ns, setup_ns| {
            let mut sizer = Sizer::default();
            ([0; 5].map(|_| run(&mut sizer, call_ns, setup_ns))[4], sizer.inputs_at_once())
        };
        assert_eq!(sizes(1_000, 99_000), (200, 63));
        assert_eq!(sizes(10, 99_990), (2_500, 5_000));
        assert_eq!(sizes(10, 9_999_990), (25, 50));
    }
}
