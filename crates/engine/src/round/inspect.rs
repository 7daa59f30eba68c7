//! The extra calls that diagnoses and profilers need. They follow the measurement, so as not to disturb it.

use super::{Failure, Runner};
use crate::count::{allocations, wasm_instructions};
use crate::error::ForkError;
use crate::host::Host;
use tickbench_abi::protocol::{BatchRequest, Profile, Query, Reply, Request, WASM_INSTRUCTIONS};

const MOST_PROFILED_CALLS: u32 = 10_000;
/// Batches of a quarter of the size show whether time follows the number of calls.
const SHORT_BATCHES: usize = 3;
const FEWEST_CALLS_TO_QUARTER: u32 = 16;
/// The state is made afresh up to seven times while that is quick. Three times are the fewest that
/// say anything, and get longer.
const SETUPS: [f64; 7] = [300e6, 300e6, 300e6, 20e6, 20e6, 20e6, 20e6];
/// Slower calls are not worth repeating for that.
const SLOWEST_CHECKED_CALL_NS: f64 = 50e6;

impl<H: Host> Runner<'_, H> {
    pub(super) async fn start_counters(&mut self, position: usize) {
        self.cases[position].fork.facts.uncounted =
            match self.ask(position, Request::Ask(Query::StartCounters)).await {
                Ok(Reply::Opened(facts)) => facts.uncounted,
                _ => Some("it was built by a release that has no counters".into()),
            };
    }

    pub(super) async fn inspect(&mut self, position: usize) -> Result<(), Failure> {
        if self.plan.checks.counts_events {
            let counted =
                wasm_instructions(self.host, &self.spec.cases[position].1, self.plan.forks.timeout_ns).await;
            let count = counted
                .map_err(|cause| Failure::Case(position, ForkError::CountingInstructions(cause.into())))?;
            self.cases[position].fork.events.extend(count.map(|count| (WASM_INSTRUCTIONS.to_owned(), count)));
        }
        let case = &self.cases[position];
        let calls = case.fork.batches.last().map_or(1, |batch| batch.calls() as u32);
        let is_state_checked = self.plan.checks.repeats_setup
            && case.fork.facts.reopens
            && case.sizer.call_ns() < SLOWEST_CHECKED_CALL_NS;
        if self.plan.checks.counts_allocations || case.fork.facts.has_counters {
            self.cases[position].fork.profile =
                Some(self.profile(position, calls.min(MOST_PROFILED_CALLS)).await?);
        }
        if !self.plan.inference.is_steady_state()
            || self.plan.forks.batch_calls.is_some()
            || self.plan.forks.threads > 1
        {
            return Ok(());
        }
        if calls >= FEWEST_CALLS_TO_QUARTER {
            for _ in 0..SHORT_BATCHES {
                let (batch, _) =
                    self.time(position, BatchRequest { ops: calls / 4, ..BatchRequest::default() }).await?;
                self.cases[position].fork.short_batches.push(batch);
            }
        }
        if is_state_checked {
            self.time_fresh_calls(position).await?;
        }
        Ok(())
    }

    async fn profile(&mut self, position: usize, ops: u32) -> Result<Profile, Failure> {
        let query = Query::Profile { slot: self.slot(position), ops };
        let Reply::Profile(own) = self.ask(position, Request::Ask(query)).await? else {
            return Err(self.out_of_turn(position));
        };
        if !self.plan.checks.counts_allocations {
            return Ok(own);
        }
        let (case, forks) = (&self.spec.cases[position].1, &self.plan.forks);
        let counted = allocations(self.host, case, forks.threads, ops, forks.timeout_ns)
            .await
            .map_err(|cause| Failure::Case(position, ForkError::CountingAllocations(cause.into())))?;
        Ok(match counted {
            // Memory grows over a fork's whole life, which only the timed fork has had.
            Some(counted) => Profile { memory_growth_bytes: own.memory_growth_bytes, ..counted },
            None => own,
        })
    }

    async fn time_fresh_calls(&mut self, position: usize) -> Result<(), Failure> {
        let started_ns = self.host.now_ns();
        for start_by_ns in SETUPS {
            if self.host.now_ns() - started_ns > start_by_ns {
                break;
            }
            self.open(position).await?;
            let mut calls_ns = [0; 3];
            for call_ns in &mut calls_ns {
                *call_ns =
                    self.time(position, BatchRequest { ops: 1, ..BatchRequest::default() }).await?.1.ns;
            }
            self.cases[position].fork.fresh_calls_ns.push((calls_ns[0], calls_ns[2]));
        }
        Ok(())
    }
}
