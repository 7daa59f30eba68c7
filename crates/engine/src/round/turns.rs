//! The measurement: the cases take turns, one batch each.

use super::{Failure, Runner};
use crate::host::Host;
use crate::sizing;
use crate::sizing::NEAR_EMPTY_NS;
use tickbench_abi::protocol::{BatchRequest, MAX_BATCH_OPS, MAX_READINGS};
use tickbench_model::plan::Mode;
use tickbench_model::record::Readings;

/// Batches vary in length by up to this share, so that they do not lock onto the clock's step.
const BATCH_DITHER_SHARE: f64 = 0.125;
/// Forks vary more. Otherwise a few could meet a recurring cost equally often, and agree on a wrong time.
const FORK_DITHER_SHARE: f64 = 0.35;
/// The untimed lead-in refills caches and predictors after the wait. It is random, up to this share of a batch.
const LEAD_IN_SHARE: f64 = 0.1;
const LONGEST_LEAD_IN_NS: f64 = 300e3;
/// Making inputs may stretch a fork's life by this factor, and beyond that costs it turns.
const MAX_WALL_FACTOR: f64 = 4.0;
/// Enough for a typical ratio.
const WANTED_TURNS: f64 = 6.0;
/// To have those, a fork of slow calls lasts longer by up to this factor.
const SLOW_CALLS_FACTOR: f64 = 3.0;
/// Far below the cases, the empty loop takes one turn in this many.
const EMPTY_LOOP_STRIDE: u32 = 2;
/// In sample mode, one reading lasts at least this many steps or reads of the clock.
const STEPS_PER_READING: f64 = 4.0;
/// In sample mode, a turn is longer, since a reading takes three reads of the clock.
const SAMPLE_TURN_NS: f64 = 4e6;

impl<H: Host> Runner<'_, H> {
    pub(super) async fn take_turns(
        &mut self,
        positions: &[usize],
        with_neighbours: bool,
    ) -> Result<(), Failure> {
        let rivals: Vec<usize> =
            positions.iter().copied().filter(|&position| !self.is_empty_loop(position)).collect();
        let batch_ns = self.batch_ns(&rivals);
        let turns = self.turns(&rivals, batch_ns);
        let is_far_above_empty =
            rivals.iter().all(|&position| self.cases[position].sizer.call_ns() > NEAR_EMPTY_NS);

        if with_neighbours {
            self.set_neighbours_spinning(f64::from(turns) * batch_ns * positions.len() as f64);
        }
        for turn in 0..turns {
            for position in self.shuffled(positions) {
                let rests =
                    self.is_empty_loop(position) && is_far_above_empty && turn % EMPTY_LOOP_STRIDE > 0;
                if !rests {
                    self.take_turn(position, batch_ns).await?;
                }
            }
        }
        if with_neighbours {
            self.wait_for_neighbours().await?;
        }
        Ok(())
    }

    /// Rivals' batches are equally long, so that interruptions hit them equally often.
    fn batch_ns(&self, rivals: &[usize]) -> f64 {
        let slowest_call_ns =
            rivals.iter().map(|&position| self.cases[position].sizer.call_ns()).fold(0.0, f64::max);
        let for_clock_ns = match self.plan.inference.mode {
            Mode::SampleTime => SAMPLE_TURN_NS,
            _ => self.usual_batch_ns(),
        };
        self.plan.forks.batch_ns.unwrap_or(for_clock_ns.max(slowest_call_ns.min(sizing::LONG_BATCH_NS)))
    }

    fn turns(&mut self, rivals: &[usize], batch_ns: f64) -> u32 {
        if self.plan.shape.is_cold() {
            return self.plan.forks.turns.filter(|_| !self.plan.inference.is_smoke_test()).unwrap_or(1);
        }
        let cost_ns = |&position: &usize| {
            let sizer = &self.cases[position].sizer;
            let calls = self.fixed_calls().map_or(sizer.calls_for(batch_ns), f64::from);
            batch_ns.max(calls * sizer.call_ns()).max(calls * sizer.call_wall_ns() / MAX_WALL_FACTOR)
        };
        let mean_cost_ns = rivals.iter().map(cost_ns).sum::<f64>() / rivals.len().max(1) as f64;
        let fork_ns =
            (WANTED_TURNS * mean_cost_ns).clamp(self.spec.fork_ns, SLOW_CALLS_FACTOR * self.spec.fork_ns);
        let fitting = self.dithered(fork_ns / mean_cost_ns, FORK_DITHER_SHARE);
        self.plan.forks.turns.unwrap_or(fitting)
    }

    /// A whole number from 1 up, near `count` and on average equal to it.
    fn dithered(&mut self, count: f64, share: f64) -> u32 {
        let factor = 1.0 + share * (2.0 * self.random.f64() - 1.0);
        ((count * factor + self.random.f64()) as u32).clamp(1, MAX_BATCH_OPS)
    }

    async fn take_turn(&mut self, position: usize, batch_ns: f64) -> Result<(), Failure> {
        let is_sampled = self.plan.inference.mode == Mode::SampleTime && !self.plan.inference.is_smoke_test();
        let request = match self.fixed_calls() {
            _ if is_sampled => self.sampled_batch(position, batch_ns),
            Some(ops) => BatchRequest { ops, ..BatchRequest::default() },
            None => self.sized_batch(position, batch_ns),
        };
        let (batch, timed) = self
            .time(position, BatchRequest { counts_events: self.plan.checks.counts_events, ..request })
            .await?;
        let (clock, is_sized) = (self.clock_limits(), self.fixed_calls().is_none() && !is_sampled);
        let case = &mut self.cases[position];
        case.fork.batches.push(batch);
        for (name, &count) in timed.events.iter() {
            let event = case.events.entry(name.clone()).or_default();
            (event.total, event.calls) = (event.total + count as f64, event.calls + batch.calls());
        }
        if let Some(waited_ns) = timed.waited_ns {
            case.fork.waited_ns = Some(case.fork.waited_ns.unwrap_or(0).saturating_add(waited_ns));
        }
        if is_sized {
            case.sizer.observe(request.ops, &timed, clock, batch_ns);
            *case.fork.stretches.get_or_insert(0) += u64::from(timed.stretches);
        }
        if is_sampled {
            let empty = Readings { calls_per_reading: request.ops, histogram: Vec::new() };
            let histogram = &mut case.fork.readings.get_or_insert(empty).histogram;
            histogram.extend(timed.histogram.iter().map(|&(ns, count)| (ns, u64::from(count))));
        }
        Ok(())
    }

    fn sized_batch(&mut self, position: usize, batch_ns: f64) -> BatchRequest {
        let sizer = &self.cases[position].sizer;
        let calls = sizer.calls_for(batch_ns);
        let most_lead_in = (LEAD_IN_SHARE * calls).min(LONGEST_LEAD_IN_NS / sizer.call_ns());
        BatchRequest {
            ops: self.dithered(calls, BATCH_DITHER_SHARE),
            lead_in_ops: (self.random.f64() * most_lead_in) as u32,
            ..BatchRequest::default()
        }
    }

    fn sampled_batch(&self, position: usize, batch_ns: f64) -> BatchRequest {
        let call_ns = self.cases[position].sizer.call_ns();
        let needed = STEPS_PER_READING * self.step_ns().max(self.clock.read_ns) / call_ns;
        // Powers of four, so that forks of about the same speed choose the same.
        let ops =
            self.plan.forks.batch_calls.unwrap_or(4_u32.pow(needed.log(4.0).ceil().clamp(0.0, 14.0) as u32));
        let reading_ns = f64::from(ops) * call_ns + 3.0 * self.clock.read_ns;
        let readings = ((batch_ns / reading_ns) as u32).clamp(1, MAX_READINGS.min(MAX_BATCH_OPS / ops));
        BatchRequest { ops, readings: Some(readings), ..BatchRequest::default() }
    }
}
