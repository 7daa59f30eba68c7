//! The batches before the turns: a pilot's, the warm-up that it found, or one that was asked for.

use super::{Failure, Runner};
use crate::error::ForkError;
use crate::host::Host;
use crate::warm_up::{Goal, Pilot, PilotState, patience_ns, proven_call_ns, time_until_compiled_ns};
use tickbench_abi::protocol::{BatchRequest, Language};
use tickbench_model::record::Stage;

/// Warm-up batches lengthen to this share of the time so far, which keeps a long one's record short.
const BATCH_SHARE: f64 = 1.0 / 16.0;
/// But no further, since an engine changes wasm's tier only between batches.
const LONGEST_BATCH_NS: f64 = 10e6;
/// A batch counts for at least this long, or a body that takes no time would never fill its warm-up.
const SHORTEST_BATCH_NS: f64 = 250e3;
/// A case is refused if its expensive inputs would make each fork warm up for longer than this.
const LONGEST_WARM_UP_NS: f64 = 10e9;
/// The most that warm-up goes on at random, as a share of the fork's timed length.
const RANDOM_START_SHARE: f64 = 0.7;
/// A pilot lives at least as long as a fork will, warm-up included, so that it meets the same tiers.
const PILOT_FACTOR: f64 = 1.75;
/// Under a JIT it warms up for this long at least. V8 made an everyday `filter` four times as fast after 100 ms.
const SHORTEST_JIT_PILOT_NS: f64 = 180e6;

impl<H: Host> Runner<'_, H> {
    /// Runs each case until it has settled.
    pub(super) async fn pilot(&mut self, positions: &[usize]) -> Result<(), Failure> {
        let for_jit_ns = if self.host.has_jit() { SHORTEST_JIT_PILOT_NS } else { 0.0 };
        let pilot_of = |position: usize| Pilot {
            least_ns: (PILOT_FACTOR * self.spec.fork_ns).max(for_jit_ns.min(self.affordable_warm_up_ns())),
            limit_ns: self.plan.stopping.preset.pilot_limit_ns.max(2.0 * PILOT_FACTOR * self.spec.fork_ns),
            affordable_ns: self.affordable_warm_up_ns(),
            is_javascript: self.spec.cases[position].1.key.language == Language::Js,
            step_ns: self.step_ns(),
            top_tier_asked_ns: None,
        };
        let mut pilots: Vec<Pilot> = (0..self.cases.len()).map(pilot_of).collect();
        let mut running = positions.to_vec();
        while !running.is_empty() {
            self.warm_together(&running, None).await?;
            let fastest_ns =
                positions.iter().map(|&at| self.cases[at].sizer.call_ns()).fold(f64::MAX, f64::min);
            running.retain(|&position| {
                let case = &mut self.cases[position];
                let state = pilots[position].state(&case.fork.warmup, case.warmed, &case.sizer, fastest_ns);
                case.fork.unsettled = state == PilotState::Unsettled;
                state == PilotState::Running
            });
        }
        self.warm_between_expensive_inputs(positions).await?;
        self.warm_for_random_time(positions).await
    }

    fn affordable_warm_up_ns(&self) -> f64 {
        self.plan.stopping.budget_ns.unwrap_or(f64::MAX) / f64::from(self.plan.stopping.preset.first_rounds)
    }

    /// A fork's best time so far, over the best that any fork of its case has had.
    fn lag(&self, position: usize) -> Option<f64> {
        let fork = &self.cases[position].fork;
        Some(proven_call_ns(fork, self.step_ns())? / self.spec.warm_up.goal_of(fork.case)?.best_call_ns?)
    }

    /// Goes on with each fork that is behind the speed of its case's other forks.
    async fn catch_up(&mut self, positions: &[usize], usual_ns: f64) -> Result<(), Failure> {
        let started_ns: Vec<f64> = self.cases.iter().map(|case| case.warmed.spent_ns).collect();
        loop {
            let least_lag =
                positions.iter().filter_map(|&position| self.lag(position)).fold(f64::MAX, f64::min);
            let is_behind = |&position: &usize| {
                let waited_ns = self.cases[position].warmed.spent_ns - started_ns[position];
                let patience_ns = self.lag(position).map_or(0.0, |lag| patience_ns(lag, least_lag, usual_ns));
                waited_ns < patience_ns.min(self.affordable_warm_up_ns())
            };
            let behind: Vec<usize> = positions.iter().copied().filter(is_behind).collect();
            if behind.is_empty() {
                return Ok(());
            }
            self.warm_together(&behind, None).await?;
        }
    }

    /// Goes on with each case between expensive inputs until a JIT has seen as much of it as of any other.
    async fn warm_between_expensive_inputs(&mut self, positions: &[usize]) -> Result<(), Failure> {
        for &position in positions {
            self.warm_until_compiled(position).await?;
        }
        Ok(())
    }

    async fn warm_until_compiled(&mut self, position: usize) -> Result<(), Failure> {
        while self.host.has_jit() && self.cases[position].sizer.has_expensive_inputs() {
            let case = &self.cases[position];
            let language = self.spec.cases[position].1.key.language;
            let left_ns =
                time_until_compiled_ns(&case.fork.warmup, &case.sizer, self.host.min_warmup_ns(), language);
            if left_ns == 0.0 {
                break;
            }
            if left_ns > LONGEST_WARM_UP_NS {
                return Err(Failure::Case(position, ForkError::TooSlowToWarmUp { needed_ns: left_ns }));
            }
            self.warm_together(&[position], None).await?;
        }
        Ok(())
    }

    fn is_warm_by_speed(&self, position: usize) -> bool {
        let case = &self.cases[position];
        let is_fast = |goal: Goal| goal.is_met_by_speed(&case.fork, case.warmed.calls, self.step_ns());
        case.warmed.spent_ns >= self.host.min_warmup_ns()
            && case.full_batches > 0
            && self.spec.warm_up.goal_of(case.fork.case).is_none_or(is_fast)
    }

    /// Warms the forks until all are as fast as their cases have ever been, or each has done as its pilot asks.
    pub(super) async fn warm_up(&mut self, positions: &[usize]) -> Result<(), Failure> {
        let goal_ns = self.host.min_warmup_ns().max(self.spec.warm_up.shared_ns);
        let mut running = positions.to_vec();
        while !running.is_empty() && !positions.iter().all(|&position| self.is_warm_by_speed(position)) {
            self.warm_together(&running, None).await?;
            running.retain(|&position| {
                let case = &self.cases[position];
                let has_time = case.warmed.spent_ns >= goal_ns && case.full_batches > 0;
                let calls = self.spec.warm_up.goal_of(case.fork.case).map_or(0.0, |goal| goal.calls);
                !has_time || case.warmed.calls < calls
            });
        }
        self.warm_between_expensive_inputs(positions).await?;
        self.catch_up(positions, goal_ns.max(self.spec.fork_ns)).await?;
        self.warm_for_random_time(positions).await
    }

    /// A cost that recurs by the count of calls would otherwise fall alike in every fork, and all would be wrong alike.
    async fn warm_for_random_time(&mut self, positions: &[usize]) -> Result<(), Failure> {
        let random_ns = self.random.f64() * RANDOM_START_SHARE * self.spec.fork_ns;
        let fits = |position: &usize| {
            !self.is_empty_loop(*position) && self.cases[*position].sizer.call_wall_ns() < random_ns
        };
        let starting_late: Vec<usize> = positions.iter().copied().filter(fits).collect();
        self.warm_together(&starting_late, Some(random_ns)).await
    }

    /// Exactly so many batches of full size. Even for none, one is needed unless their size is given too.
    pub(super) async fn warm_up_as_asked(
        &mut self,
        positions: &[usize],
        batches: u32,
    ) -> Result<(), Failure> {
        let batches = if self.fixed_calls().is_some() { batches } else { batches.max(1) };
        let length_ns = self.plan.forks.warmup_batch_ns.unwrap_or(self.usual_batch_ns());
        while positions.iter().any(|&position| self.cases[position].full_batches < batches) {
            for &position in positions {
                if self.cases[position].full_batches < batches {
                    let ops = self.send_warm_up(position, length_ns);
                    self.receive_warm_up(position, ops, length_ns).await?;
                }
            }
        }
        Ok(())
    }

    /// One batch each, of the given length or else of the next in line. Nothing is compared yet, so as
    /// many run at once as the host has room for.
    async fn warm_together(&mut self, positions: &[usize], wall_ns: Option<f64>) -> Result<(), Failure> {
        let is_alone = self.plan.demo.shares_a_fork || self.plan.forks.threads > 1;
        // Later forks must show their best speed, so each leaves a core free. A pilot's long wait is better shared.
        let cores_for_each = if self.spec.stage == Stage::Pilot { 1 } else { 2 };
        let at_once = if is_alone { 1 } else { (self.host.parallel_warm_ups() / cores_for_each).max(1) };
        for together in positions.chunks(at_once) {
            let mut sent = Vec::new();
            for &position in together {
                let sizer = &self.cases[position].sizer;
                let timed_ns =
                    wall_ns.map(|wall_ns| wall_ns * (sizer.call_ns() / sizer.call_wall_ns()).min(1.0));
                let length_ns = timed_ns.unwrap_or(self.warm_up_batch_ns(position));
                sent.push((position, self.send_warm_up(position, length_ns), length_ns));
            }
            for (position, ops, length_ns) in sent {
                self.receive_warm_up(position, ops, length_ns).await?;
            }
        }
        Ok(())
    }

    fn warm_up_batch_ns(&self, position: usize) -> f64 {
        let length_ns = (BATCH_SHARE * self.cases[position].warmed.spent_ns).min(LONGEST_BATCH_NS);
        self.plan.forks.warmup_batch_ns.unwrap_or(length_ns.max(self.usual_batch_ns()))
    }

    fn send_warm_up(&mut self, position: usize, length_ns: f64) -> u32 {
        let ops =
            self.fixed_calls().unwrap_or(self.cases[position].sizer.calls_for(length_ns).round() as u32);
        self.send_batch(position, BatchRequest { ops, ..BatchRequest::default() });
        ops
    }

    async fn receive_warm_up(&mut self, position: usize, ops: u32, length_ns: f64) -> Result<(), Failure> {
        let (batch, timed) = self.receive_batch(position, ops).await?;
        let (clock, is_fixed) = (self.clock_limits(), self.fixed_calls().is_some());
        let case = &mut self.cases[position];
        let is_full = case.sizer.observe(ops, &timed, clock, length_ns);
        case.full_batches += u32::from(is_full || is_fixed);
        case.warmed.calls += batch.calls();
        case.warmed.spent_ns += (timed.wall_ns as f64).max(SHORTEST_BATCH_NS);
        case.fork.warmup.push(batch);
        Ok(())
    }
}
