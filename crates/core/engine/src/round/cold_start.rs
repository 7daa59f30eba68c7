//! A cold start: a fork loads its case, calls it once, and goes on calling with no warm-up.

use super::{Failure, Runner};
use crate::host::Host;
use tickbench_abi::protocol::{BatchRequest, MAX_BATCH_OPS, Query, Reply, Request};
use tickbench_model::record::Batch;

/// A fork is followed for this many times the slowest rival's start, so that it is seen to be overtaken.
const FOLLOWED_STARTS: f64 = 8.0;
/// Long enough for a JIT's last tier, and no longer than anybody waits for one fork.
const FOLLOWED_NS: (f64, f64) = (60e6, 2e9);
/// Batches grow by this share of the calls so far. An engine changes wasm's tier only between calls of it.
const GROWTH_SHARE: f64 = 0.5;

impl<H: Host> Runner<'_, H> {
    pub(super) async fn start_cold(&mut self, position: usize) -> Result<(), Failure> {
        let key = self.spec.cases[position].1.key.as_declared();
        let Reply::Opened(facts) = self.ask(position, Request::Ask(Query::OpenCold(key))).await? else {
            return Err(Failure::unexpected_reply(position));
        };
        let load_ns = facts.load_ns.ok_or(Failure::unexpected_reply(position))?;
        let (first, _) = self.time(position, BatchRequest { ops: 1, ..BatchRequest::default() }).await?;
        let start = Batch(first.at_us(), 1, (load_ns + first.ns()) as u64);
        let fork = &mut self.cases[position].fork;
        (fork.facts, fork.batches) = (facts, vec![start]);

        let slowest_start_ns = self.spec.known.slowest_cold_start_ns.max(start.ns());
        let followed_ns = (FOLLOWED_STARTS * slowest_start_ns).clamp(FOLLOWED_NS.0, FOLLOWED_NS.1);
        let (mut calls, mut spent_ns) = (1, 0.0);
        while spent_ns < followed_ns && calls < MAX_BATCH_OPS {
            let ops = (GROWTH_SHARE * f64::from(calls)).ceil() as u32;
            let (batch, timed) = self.time(position, BatchRequest { ops, ..BatchRequest::default() }).await?;
            self.cases[position].fork.later_batches.push(batch);
            (calls, spent_ns) = (calls + ops, spent_ns + timed.wall_ns as f64);
        }
        if self.spec.ordinal == 0
            && let Reply::Opened(weighed) = self.ask(position, Request::Ask(Query::Weigh)).await?
        {
            self.cases[position].fork.facts.weight = weighed.weight;
        }
        Ok(())
    }
}
