//! The batches before the turns: as many as the rule says, or as were asked for.
//!
//! The host asks for each, since a suite that decided for itself would be warmed by the rule of the release that
//! built it, and baselines are kept for years. Its messages take 0.3 ms a batch, and a warm-up has about ten.

use super::{Failure, Runner, Running};
use crate::batching::LONG_BATCH_NS;
use crate::host::Host;
use crate::warm_up::{Rule, State, Warming, lag};
use tickbench_abi::protocol::{Reply, Request};
use tickbench_model::record::{Fork, Stage};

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
        // A cost that recurs by the count of calls would otherwise fall alike in every fork, and all would be wrong alike.
        let random_ns = self.random.f64() * pace.fork_ns / 2.0;
        let mut starting_late = self.rivals_among(positions);
        starting_late.retain(|&position| self.cases[position].batcher.call.wall_ns < random_ns);
        self.warm_each(&starting_late, |_| random_ns).await
    }

    /// Those that are not warm, and the rivals that have run for less long. Otherwise one pilot's luck would favour
    /// every fork of its case. A rival that has run as long as a pilot has nothing more to gain.
    fn still_warming(&mut self, positions: &[usize], rule: &Rule) -> Vec<usize> {
        let spec = self.spec;
        let goal_of = |fork: &Fork| (spec.stage != Stage::Pilot).then(|| spec.known.of(fork.case).goal);
        let mut in_company = self.rivals_among(positions);
        let rivals = in_company.iter().map(|&position| &self.cases[position].fork);
        let least_lag =
            rivals.map(|fork| lag(goal_of(fork), &fork.warmup, rule.step_ns)).fold(f64::MAX, f64::min);
        let (mut running, mut longest_ns) = (Vec::new(), 0.0_f64);
        for &position in positions {
            let Running { fork, batcher, warmed, .. } = &mut self.cases[position];
            let mut warming = Warming {
                language: spec.cases[position].1.key.language,
                goal: goal_of(fork),
                batches: &fork.warmup,
                call: batcher.call,
                progress: warmed,
            };
            let state = rule.state(&mut warming, least_lag);
            (fork.unsettled, fork.is_cold) = (state == State::Unsettled, state == State::Cold);
            if state == State::Warming {
                running.push(position);
                longest_ns = longest_ns.max(warmed.spent_ns + batcher.call.wall_ns.max(rule.pace.batch_ns));
            }
        }
        in_company.retain(|position| {
            let case = &self.cases[*position];
            !running.contains(position)
                && case.warmed.spent_ns + case.batcher.call.wall_ns < longest_ns.min(rule.pace.pilot_ns)
        });
        [running, in_company].concat()
    }

    /// Exactly so many batches of full size. Even for none, one is needed unless their size is given too.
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
        let batch_of = |case: &Running| case.batcher.warm_up(length_ns(case));
        let request = |&at: &usize| (at, Request::Batch(self.addressed(at, batch_of(&self.cases[at]))));
        let requests = positions.iter().map(request).collect();
        for (position, reply) in self.ask_side_by_side(requests, self.host.forks_at_once()).await? {
            let Reply::Timed(timed) = reply else { return Err(Failure::out_of_turn(position)) };
            let (calls, length_ns) = (batch_of(&self.cases[position]).ops, length_ns(&self.cases[position]));
            let (batch, case) = (self.batch_now(calls, &timed), &mut self.cases[position]);
            let is_full = case.batcher.observe(calls, &timed, length_ns);
            case.warmed.add(calls, &timed, length_ns, is_full);
            case.fork.warmup.push(batch);
        }
        Ok(())
    }
}
