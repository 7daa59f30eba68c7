//! The extra calls that diagnoses and profilers need. They follow the measurement, so as not to disturb it.

use super::{Ready, Runner};
use crate::host::{Host, OUT_OF_TURN};
use crate::protocol::{Batch, Query, Reply, Request};

impl<H: Host> Runner<'_, H> {
    pub(super) async fn inspect(&mut self, case: Ready) -> Result<(), String> {
        let (position, slot) = (case.position, self.slot(case.position));
        if self.is_floor(position) {
            return Ok(());
        }
        if self.plan.profile || self.forks[position].facts.has_counters {
            let query = Query::Profile { slot, ops: case.calls.min(10_000) };
            let Reply::Profile(profile) = self.ask(position, Request::Ask(query)).await? else {
                return Err(OUT_OF_TURN.into());
            };
            self.forks[position].profile = Some(profile);
        }
        if !self.plan.is_steady_state() || self.plan.batch_size.is_some() || self.plan.threads > 1 {
            return Ok(());
        }
        let until_ns = self.host.now_ns() + 30e6;
        while case.calls >= 16 && self.forks[position].short_samples.len() < 3 {
            let (sample, _) = self.time(position, Batch { ops: case.calls / 4, ..Batch::default() }).await?;
            self.forks[position].short_samples.push(sample);
        }
        if !self.plan.check_state || !self.forks[position].facts.reopens || case.call_ns > 50e6 {
            return Ok(());
        }
        for repeat in 0..7 {
            // Three repeats are the fewest that say anything; a slow setup is not worth even those.
            if self.host.now_ns() > until_ns + if repeat < 3 { 300e6 } else { 0.0 } {
                break;
            }
            self.open(position).await?;
            let mut calls_ns = [0; 3];
            for call_ns in &mut calls_ns {
                *call_ns = self.time(position, Batch { ops: 1, ..Batch::default() }).await?.1.ns;
            }
            self.forks[position].fresh_calls_ns.push((calls_ns[0], calls_ns[2]));
        }
        Ok(())
    }
}
