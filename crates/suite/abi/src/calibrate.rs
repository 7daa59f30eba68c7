//! Finds a clock's step, jitter and cost by reading it in a tight loop.

use crate::protocol::ClockProfile;

/// Enough to see a 100 ms step at 25 ns a reading.
const MAX_READS_PER_TICK: u32 = 5_000_000;
const KEPT_TICKS: usize = 200;
const MIN_TICKS: usize = 6;
/// Long enough for a JIT to optimise the loop before the ticks that are kept.
const FINE_CLOCK_NS: f64 = 3e6;
const COARSE_CLOCK_NS: f64 = 20e6;

/// A clock that did not advance, however often it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StuckClock;

impl std::fmt::Display for StuckClock {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the clock is stuck: it did not advance in {MAX_READS_PER_TICK} readings")
    }
}

/// Measures the clock behind `read_ns`. A clock that does not advance is an error.
#[inline(never)]
pub fn calibrate(read_ns: impl Fn() -> f64) -> Result<ClockProfile, StuckClock> {
    let mut ring = [(0_u32, 0_u64); KEPT_TICKS];
    let (mut seen, mut backward_steps, mut elapsed_ns) = (0, 0, 0.0);
    // The first tick is partial: the loop started somewhere inside it.
    let (_, mut previous_ns) = next_tick(&read_ns, read_ns(), &mut backward_steps)?;
    while !(seen >= KEPT_TICKS && elapsed_ns >= FINE_CLOCK_NS
        || seen >= MIN_TICKS && elapsed_ns >= COARSE_CLOCK_NS)
    {
        let (reads, now_ns) = next_tick(&read_ns, previous_ns, &mut backward_steps)?;
        let moved_ns = (now_ns - previous_ns).round().max(1.0);
        ring[seen % KEPT_TICKS] = (reads, moved_ns as u64);
        (seen, elapsed_ns, previous_ns) = (seen + 1, elapsed_ns + moved_ns, now_ns);
    }
    let ticks = (seen.saturating_sub(KEPT_TICKS)..seen).map(|index| ring[index % KEPT_TICKS]).collect();
    Ok(summarise(ticks, backward_steps))
}

fn next_tick(
    read_ns: &impl Fn() -> f64,
    previous_ns: f64,
    backward_steps: &mut u32,
) -> Result<(u32, f64), StuckClock> {
    let mut last_ns = previous_ns;
    for reads in 1..=MAX_READS_PER_TICK {
        let now_ns = read_ns();
        if now_ns > previous_ns {
            return Ok((reads, now_ns));
        }
        *backward_steps += u32::from(now_ns < last_ns);
        last_ns = now_ns;
    }
    Err(StuckClock)
}

fn summarise(ticks: Vec<(u32, u64)>, backward_steps: u32) -> ClockProfile {
    // Longer moves are several steps at once: the thread was interrupted, or a step was skipped.
    let smallest_ns = ticks.iter().map(|tick| tick.1).min().unwrap_or(1);
    let single: Vec<(u32, u64)> =
        ticks.iter().copied().filter(|tick| tick.1 * 2 <= smallest_ns * 3).collect();
    let step_ns = middle(single.iter().map(|tick| tick.1).collect());
    let total_reads: f64 = single.iter().map(|tick| f64::from(tick.0)).sum();
    let read_ns = single.iter().map(|tick| tick.1 as f64).sum::<f64>() / total_reads;
    // Against the tick before, so that a change in the processor's speed does not count as jitter.
    let wobble = single.windows(2).map(|pair| u64::from(pair[0].0.abs_diff(pair[1].0))).collect();
    let jitter_ns = (middle(wobble) * read_ns / 2.0).min(step_ns);
    ClockProfile { step_ns, jitter_ns, read_ns, backward_steps, ticks }
}

fn middle(mut values: Vec<u64>) -> f64 {
    values.sort_unstable();
    values.get(values.len() / 2).map_or(0.0, |&value| value as f64)
}
