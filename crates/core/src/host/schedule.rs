//! Which round comes next, and when there have been enough. A pure state machine.
//!
//! A set stops when its intervals are narrow, never because a difference has become significant:
//! looking until it is would inflate false alarms.

use super::plan::{Mode, Plan};
use super::round::{RoundOutcome, RoundSpec};
use super::sizing;
use crate::analysis::Lane;
use crate::record::{Dropped, Record};

/// With fewer rounds there is no usable interval, so these run whatever the budget.
const FEWEST_ROUNDS: u32 = 3;
const MOST_ROUNDS: u32 = 10_000;
const SINGLE_SHOT_ROUNDS: u32 = 10;

/// A run in progress.
pub struct Schedule {
    record: Record,
    plans: Vec<Plan>,
    /// One for each set on each target, targets varying fastest.
    lanes: Vec<LaneState>,
    /// Rounds that each empty loop has had, by case and then target.
    floor_rounds: Vec<u32>,
    cases_in_sets: usize,
    cursor: usize,
    random: fastrand::Rng,
}

#[derive(Clone, Default)]
struct LaneState {
    rounds: Vec<usize>,
    counted: u32,
    warmed: u32,
    spent_ns: f64,
    failed: Vec<usize>,
    near_floor: bool,
    has_rare_cost: bool,
    has_late_tier: bool,
    /// The width of the widest interval as a multiple of the width wanted.
    shortfall: f64,
}

impl Schedule {
    /// Starts on a record from [`lay_out`](super::layout::lay_out). A seed in its settings wins.
    pub fn new(mut record: Record, seed: u32, unix_ms: u64) -> Result<Schedule, String> {
        let plans: Vec<Plan> =
            record.sets.iter().map(|set| Plan::parse(&set.settings)).collect::<Result<_, _>>()?;
        record.seed = plans.iter().find_map(|plan| plan.seed).unwrap_or(seed);
        record.started_unix_ms = unix_ms;
        Ok(Schedule {
            lanes: vec![LaneState::default(); record.sets.len() * record.targets.len()],
            floor_rounds: vec![0; record.cases.len() * record.targets.len()],
            cases_in_sets: record.sets.iter().map(|set| set.cases.len()).sum(),
            cursor: 0,
            random: fastrand::Rng::with_seed(record.seed.into()),
            plans,
            record,
        })
    }

    /// What has been measured so far.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The record, whether or not the run is complete.
    pub fn into_record(self) -> Record {
        self.record
    }

    /// The next round. Sets and targets take turns, so that drift favours none of them.
    pub fn next_round(&mut self) -> Option<RoundSpec> {
        let mut in_turn = (0..self.lanes.len()).map(|offset| (self.cursor + offset) % self.lanes.len());
        let Some(index) = in_turn.find(|&index| self.wants_round(index)) else {
            self.record.complete = true;
            return None;
        };
        self.cursor = index + 1;
        let (set_index, target) = (index / self.record.targets.len(), index % self.record.targets.len());
        let (set, lane) = (&self.record.sets[set_index], &self.lanes[index]);
        let floor = set
            .floor
            .filter(|&floor| lane.near_floor || self.floor_rounds[self.lane_index(floor, target)] < 2);
        let cases = set.cases.iter().copied().chain(floor).filter(|case| !lane.failed.contains(case));
        Some(RoundSpec {
            set: set_index,
            target,
            cases: cases.map(|case| (case, self.record.cases[case].clone())).collect(),
            settings: set.settings.clone(),
            seed: self.random.u32(..),
            ordinal: lane.counted,
            has_rare_cost: lane.has_rare_cost,
            has_late_tier: lane.has_late_tier,
            clock: self.record.targets[target].clock.clone(),
        })
    }

    /// Takes in the outcome of the round last handed out.
    pub fn accept(&mut self, outcome: RoundOutcome) -> Result<(), String> {
        let RoundOutcome { mut round, clock, stuck_in_baseline, has_late_tier, unbudgeted_us } = outcome;
        self.record.validate_round(&round).map_err(|cause| format!("a round {cause}"))?;
        let environment = &mut self.record.targets[round.target];
        environment.clock = environment.clock.take().or(clock.filter(|clock| clock.is_plausible()));
        environment.stuck_in_baseline |= stuck_in_baseline;

        let (index, plan) = (self.lane_index(round.set, round.target), &self.plans[round.set]);
        let floor = self.record.sets[round.set]
            .floor
            .filter(|&floor| round.forks.iter().any(|fork| fork.case == floor));
        let floor_index = floor.map(|floor| self.lane_index(floor, round.target));
        let lane = &mut self.lanes[index];
        match round.dropped {
            Some(Dropped::Failed { case, .. }) => lane.failed.push(case),
            Some(_) => {}
            None if lane.warmed < plan.warmup_forks && !plan.test => {
                lane.warmed += 1;
                round.dropped = Some(Dropped::WarmUp);
            }
            None => {
                lane.counted += 1;
                lane.spent_ns += round.duration_us.saturating_sub(unbudgeted_us) as f64 * 1e3;
                lane.has_late_tier |= has_late_tier;
                floor_index.into_iter().for_each(|index| self.floor_rounds[index] += 1);
            }
        }
        let set = &self.record.sets[round.set];
        lane.rounds.push(self.record.rounds.len());
        self.record.rounds.push(round);
        let half_budget_ns = self.budget_ns(index) / 2.0;
        let lane = &mut self.lanes[index];
        if plan.forks.is_none() || lane.counted == 1 {
            let measured = Lane::new(set, plan, lane.rounds.iter().map(|&round| &self.record.rounds[round]));
            lane.shortfall = measured.shortfall(lane.spent_ns < half_budget_ns);
            lane.has_rare_cost = measured.has_rare_cost();
            lane.near_floor = measured.fastest_call_ns().is_some_and(|ns| ns < sizing::NEAR_FLOOR_NS);
        }
        Ok(())
    }

    /// A guess from 0 to 1 of how much of the run is done.
    pub fn progress(&self) -> f64 {
        let of_lane = |index: usize| {
            let (lane, plan) = (&self.lanes[index], &self.plans[index / self.record.targets.len()]);
            if !self.wants_round(index) {
                return 1.0;
            }
            let counted = f64::from(lane.counted);
            let needed = match fixed_rounds(plan) {
                Some(rounds) => return counted / f64::from(rounds),
                None => (counted * lane.shortfall.powi(2)).max(f64::from(plan.min_rounds)),
            };
            (counted / needed).max(lane.spent_ns / self.budget_ns(index)).min(counted / (counted + 1.0))
        };
        (0..self.lanes.len()).map(of_lane).sum::<f64>() / self.lanes.len().max(1) as f64
    }

    fn lane_index(&self, set_or_case: usize, target: usize) -> usize {
        set_or_case * self.record.targets.len() + target
    }

    fn wants_round(&self, index: usize) -> bool {
        let targets = self.record.targets.len();
        let (lane, plan) = (&self.lanes[index], &self.plans[index / targets]);
        if !self.has_cases(index) {
            return false;
        }
        let within_budget = lane.counted < FEWEST_ROUNDS || lane.spent_ns < self.budget_ns(index);
        if let Some(rounds) = fixed_rounds(plan) {
            return lane.counted < rounds && (within_budget || plan.budget_ns.is_none());
        }
        // A set goes on everywhere while it goes on anywhere, so that its targets stay interleaved.
        let mut on_each_target = (0..targets).map(|target| self.lane_index(index / targets, target));
        let unresolved = |index: usize| {
            let lane = &self.lanes[index];
            let can_improve = lane.shortfall > 1.0 && lane.spent_ns < self.budget_ns(index);
            self.has_cases(index) && (lane.counted < plan.min_rounds || can_improve)
        };
        within_budget && lane.counted < MOST_ROUNDS && on_each_target.any(unresolved)
    }

    fn has_cases(&self, index: usize) -> bool {
        let (set, target) = (index / self.record.targets.len(), index % self.record.targets.len());
        self.record.runs_on(set, &self.plans[set], target)
            && self.record.sets[set].cases.iter().any(|case| !self.lanes[index].failed.contains(case))
    }

    fn budget_ns(&self, index: usize) -> f64 {
        let targets = self.record.targets.len();
        let (plan, cases) =
            (&self.plans[index / targets], self.record.sets[index / targets].cases.len() as f64);
        match plan.budget_ns {
            Some(whole_run_ns) => whole_run_ns * cases / (self.cases_in_sets * targets) as f64,
            None => {
                let step_ns =
                    self.lanes[index].rounds.last().map_or(0.0, |&round| self.record.rounds[round].step_ns);
                // A coarse clock needs long batches, and so more time for the same number of rounds.
                let coarseness = (sizing::batch_ns(step_ns, plan.threads) / 1e6).sqrt().min(2.8);
                plan.budget_per_case_ns * cases * coarseness
            }
        }
    }
}

fn fixed_rounds(plan: &Plan) -> Option<u32> {
    match plan.forks {
        _ if plan.test => Some(1),
        None if plan.mode() == Mode::SingleShot => Some(SINGLE_SHOT_ROUNDS),
        forks => forks,
    }
}
