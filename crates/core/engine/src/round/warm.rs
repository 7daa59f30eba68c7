//! The batches before the turns: as many as the rule says, or as were asked for.
//!
//! The host asks for each batch. A suite that decided for itself would be warmed by the rule of the release that
//! built it, and baselines are kept for years. The messages take 0.3 ms a batch, and a warm-up has about ten.

use super::{Failure, Runner, Running};
use crate::batching::LONG_BATCH_NS;
use crate::host::Host;
use crate::warm_up::{Rule, State};
use tickbench_abi::protocol::{Reply, Request};
use tickbench_model::record::Batch;

impl<H: Host> Runner<'_, H> {
    /// Warms the forks side by side until all are warm.
    pub(super) async fn warm_up(&mut self, positions: &[usize]) -> Result<(), Failure> {
        let (pace, stopping) = (self.spec.pace, &self.plan.stopping);
        let rule = Rule {
            pace,
            step_ns: self.step_ns(),
            limit_ns: stopping.preset.pilot_limit_ns.max(2.0 * pace.pilot_ns),
            affordable_ns: stopping.budget_ns.unwrap_or(f64::MAX) / f64::from(stopping.preset.first_rounds),
        };
        loop {
            let running = self.still_warming(positions, &rule);
            if running.is_empty() {
                break;
            }
            // Batches lengthen, which keeps the record short. But an engine changes wasm's tier only between them.
            let usual_ns = self.plan.forks.warmup_batch_ns.unwrap_or(self.usual_batch_ns());
            let grown_ns = |case: &Running| (case.warmed.spent_ns / 10.0).min(LONG_BATCH_NS / 2.0);
            self.warm_each(&running, |case| usual_ns.max(grown_ns(case))).await?;
        }
        // Add a random number of calls. Otherwise a cost that comes every so many calls would fall on the same
        // batches in every fork, and all forks would agree on a wrong time.
        let random_ns = self.random.f64() * pace.fork_ns / 2.0;
        let mut starting_late = self.rivals_among(positions);
        starting_late.retain(|&position| {
            let call = self.cases[position].batcher.call;
            call.wall_ns + call.restart_ns < random_ns
        });
        self.warm_each(&starting_late, |_| random_ns).await
    }

    /// The forks that are not yet warm, and their rivals that have run for less time. Without the latter, one pilot's
    /// luck would favour every fork of its case. A rival that has run as long as a pilot has nothing more to gain.
    fn still_warming(&mut self, positions: &[usize], rule: &Rule) -> Vec<usize> {
        let mut rivals = self.rivals_among(positions);
        let least_lag = rivals.iter().map(|&at| self.cases[at].warmed.lag()).fold(f64::MAX, f64::min);
        let (mut running, mut longest_ns) = (Vec::new(), 0.0_f64);
        for &position in positions {
            let Running { fork, batcher, warmed, .. } = &mut self.cases[position];
            let state = rule.state(warmed, batcher.call, &fork.warmup, least_lag);
            (fork.unsettled, fork.is_cold) = (state == State::Unsettled, state == State::Cold);
            if state == State::Warming {
                running.push(position);
                longest_ns = longest_ns.max(warmed.spent_ns + batcher.call.wall_ns.max(rule.pace.batch_ns));
            }
        }
        rivals.retain(|position| {
            let case = &self.cases[*position];
            !running.contains(position)
                && case.warmed.spent_ns + case.batcher.call.wall_ns < longest_ns.min(rule.pace.pilot_ns)
        });
        [running, rivals].concat()
    }

    /// Runs exactly `batches` batches of full size. Unless that size is fixed, it takes at least one to find it.
    pub(super) async fn warm_up_as_asked(
        &mut self,
        positions: &[usize],
        batches: u32,
    ) -> Result<(), Failure> {
        let batches = if self.fixed_calls().is_some() { batches } else { batches.max(1) };
        let length_ns = self.plan.forks.warmup_batch_ns.unwrap_or(self.usual_batch_ns());
        let mut running = positions.to_vec();
        while !running.is_empty() {
            running.retain(|&position| self.cases[position].warmed.full_batches < batches);
            self.warm_each(&running, |_| length_ns).await?;
        }
        Ok(())
    }

    /// One batch each.
    async fn warm_each(
        &mut self,
        positions: &[usize],
        length_ns: impl Fn(&Running) -> f64,
    ) -> Result<(), Failure> {
        let (mut requests, mut sizes) = (Vec::new(), Vec::new());
        for &position in positions {
            let length_ns = length_ns(&self.cases[position]);
            let batch = self.cases[position].batcher.warm_up(length_ns);
            requests.push((position, Request::Batch(self.addressed(position, batch))));
            sizes.push((batch.ops, length_ns));
        }
        let replies = self.ask_side_by_side(requests, self.host.forks_at_once()).await?;
        for ((position, reply), (calls, length_ns)) in replies.into_iter().zip(sizes) {
            let Reply::Timed(timed) = reply else { return Err(Failure::unexpected_reply(position)) };
            let batch = Batch(self.elapsed_us(), calls, timed.ns);
            let case = &mut self.cases[position];
            case.warmed.full_batches += u32::from(case.batcher.observe(calls, &timed, length_ns));
            case.warmed.add(batch, &timed, length_ns, case.batcher.terms.step_ns);
            case.fork.warmup.push(batch);
        }
        Ok(())
    }
}
