//! The extra calls that diagnoses and profilers need. They follow the measurement, so as not to disturb it.

use super::{Failure, Runner};
use crate::count::{allocations, wasm_instructions};
use crate::error::ForkError;
use crate::host::Host;
use tickbench_abi::protocol::{Language, Profile, Query, Reply, Request, WASM_INSTRUCTIONS};

const MOST_PROFILED_CALLS: u32 = 10_000;
/// The check for changing state needs at least three fresh setups, and runs only if those fit in this time. A quick
/// setup runs up to seven times.
const STATE_CHECK_NS: f64 = 450e6;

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
            if let Some(count) = count {
                self.cases[position].fork.events.insert(WASM_INSTRUCTIONS.to_owned(), count);
            }
        }
        let case = &self.cases[position];
        let calls = case.fork.batches.last().map_or(1, |batch| batch.calls() as u32);
        let is_state_checked = self.plan.checks.repeats_setup
            && case.fork.facts.reopens
            && 3.0 * (case.fork.setup_us as f64 * 1e3 + 3.0 * case.batcher.call.wall_ns) < STATE_CHECK_NS;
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
        // Batches of a quarter of the size show whether time follows the number of calls.
        let short_batches = if calls >= 16 { 3 } else { 0 };
        for _ in 0..short_batches {
            let (batch, _) = self.time(position, self.cases[position].batcher.of_calls(calls / 4)).await?;
            self.cases[position].fork.short_batches.push(batch);
        }
        if is_state_checked {
            self.time_fresh_calls(position).await?;
        }
        Ok(())
    }

    async fn profile(&mut self, position: usize, ops: u32) -> Result<Profile, Failure> {
        let query = Query::Profile { slot: self.slot(position), ops };
        let Reply::Profile(own) = self.ask(position, Request::Ask(query)).await? else {
            return Err(Failure::unexpected_reply(position));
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
        for setups in 0..7 {
            if setups >= 3 && self.host.now_ns() - started_ns > STATE_CHECK_NS / 30.0 {
                break;
            }
            let is_script = self.spec.cases[position].1.key.language == Language::Js;
            match self.set_up(&[position]).await {
                // A library may refuse to be set up twice. That is no fault of the case, whose fork lives on.
                Err(Failure::Case(_, ForkError::Failed(_))) if is_script => break,
                outcome => outcome?,
            };
            let mut calls_ns = [0; 3];
            for call_ns in &mut calls_ns {
                *call_ns = self.time(position, self.cases[position].batcher.of_calls(1)).await?.1.ns;
            }
            self.cases[position].fork.fresh_calls_ns.push((calls_ns[0], calls_ns[2]));
        }
        Ok(())
    }
}
