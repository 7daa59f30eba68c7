//! The measurement: the cases take turns, one batch each.

use super::{Failure, Runner};
use crate::batching::{self, LONG_BATCH_NS, dithered};
use crate::host::Host;
use tickbench_abi::protocol::BatchRequest;
use tickbench_model::plan::Mode;
use tickbench_model::record::Readings;

/// Forks vary in length by this share. Otherwise a few could meet a recurring cost equally often, and agree on a wrong time.
const FORK_DITHER_SHARE: f64 = 0.35;
/// This many turns in each fork are enough for a typical ratio.
const WANTED_TURNS: f64 = 6.0;
/// To get that many, a fork of slow calls lasts longer by up to this factor.
pub(crate) const SLOW_CALLS_FACTOR: f64 = 3.0;
/// In sample mode, a turn is longer, since a reading takes three reads of the clock.
const SAMPLE_TURN_NS: f64 = 4e6;

impl<H: Host> Runner<'_, H> {
    pub(super) async fn take_turns(
        &mut self,
        positions: &[usize],
        with_neighbours: bool,
    ) -> Result<(), Failure> {
        let rivals = self.rivals_among(positions);
        let batch_ns = self.batch_ns(&rivals);
        let turns = self.turns(&rivals, batch_ns);
        if with_neighbours {
            self.set_neighbours_spinning(f64::from(turns) * batch_ns * positions.len() as f64);
        }
        // The empty loop has no rival to match, and an interruption stands out more in a short batch.
        let short_ns =
            batching::batch_ns(self.spec.pace.batch_ns / 3.0, self.step_ns(), self.plan.forks.threads);
        let empty_loop_ns = self.plan.forks.batch_ns.unwrap_or(short_ns);
        for _ in 0..turns {
            for position in self.shuffled(positions) {
                self.take_turn(position, if rivals.contains(&position) { batch_ns } else { empty_loop_ns })
                    .await?;
            }
        }
        if with_neighbours {
            self.wait_for_neighbours().await?;
        }
        Ok(())
    }

    /// Rivals' batches are equally long, so that interruptions hit them equally often.
    fn batch_ns(&self, rivals: &[usize]) -> f64 {
        let calls = rivals.iter().map(|&position| self.cases[position].batcher.call);
        let needed_ns = calls.map(|call| call.timed_ns.min(LONG_BATCH_NS).max(call.shortest_batch_ns()));
        let for_clock_ns = match self.plan.inference.mode {
            Mode::SampleTime => SAMPLE_TURN_NS,
            _ => self.usual_batch_ns(),
        };
        self.plan.forks.batch_ns.unwrap_or(needed_ns.fold(for_clock_ns, f64::max))
    }

    fn turns(&mut self, rivals: &[usize], batch_ns: f64) -> u32 {
        if self.plan.shape.is_cold() {
            return self.plan.forks.turns.filter(|_| !self.plan.inference.is_smoke_test()).unwrap_or(1);
        }
        let cost_ns = |&position: &usize| {
            let batcher = &self.cases[position].batcher;
            batch_ns.max(batcher.calls_for(batch_ns) * batcher.call.wall_ns) + batcher.call.restart_ns
        };
        let mean_cost_ns = rivals.iter().map(cost_ns).sum::<f64>() / rivals.len().max(1) as f64;
        let usual_ns = self.spec.pace.fork_ns;
        let fork_ns = (WANTED_TURNS * mean_cost_ns).clamp(usual_ns, SLOW_CALLS_FACTOR * usual_ns);
        let fitting = dithered(fork_ns / mean_cost_ns, FORK_DITHER_SHARE, &mut self.random);
        self.plan.forks.turns.unwrap_or(fitting)
    }

    async fn take_turn(&mut self, position: usize, batch_ns: f64) -> Result<(), Failure> {
        let is_sampled = self.plan.inference.mode == Mode::SampleTime && !self.plan.inference.is_smoke_test();
        let batcher = &self.cases[position].batcher;
        let request = if is_sampled {
            batcher.sampled_turn(batch_ns)
        } else {
            batcher.turn(batch_ns, &mut self.random)
        };
        let counts_events = self.plan.checks.counts_events;
        let (batch, timed) = self.time(position, BatchRequest { counts_events, ..request }).await?;
        let case = &mut self.cases[position];
        case.fork.batches.push(batch);
        for (name, &count) in timed.events.iter() {
            let event = case.events.entry(name.clone()).or_default();
            event.total += count as f64;
            event.calls += batch.calls();
        }
        if let Some(waited_ns) = timed.waited_ns {
            case.fork.waited_ns = Some(case.fork.waited_ns.unwrap_or(0).saturating_add(waited_ns));
        }
        if is_sampled {
            let empty = Readings { calls_per_reading: request.ops, histogram: Vec::new() };
            let histogram = &mut case.fork.readings.get_or_insert(empty).histogram;
            histogram.extend(timed.histogram.iter().map(|&(ns, count)| (ns, u64::from(count))));
        } else if case.batcher.terms.fixed_calls.is_none() {
            case.batcher.observe(request.ops, &timed, batch_ns);
            *case.fork.stretches.get_or_insert(0) += u64::from(timed.stretches);
            case.fork.making_ns += timed.wall_ns.saturating_sub(timed.ns);
        }
        Ok(())
    }
}
