//! Which round comes next. A pure state machine.

use crate::known::Known;
use crate::pace::Pace;
use crate::round::{RoundOutcome, RoundSpec, SLOW_CALLS_FACTOR};
use crate::stopping::StoppingCheck;
use crate::{batching, closing_in, stopping};
use tickbench_analysis::{FORKS_FOR_SAME, SetRounds, next_look};
use tickbench_model::plan::{FEWEST_ROUNDS, Plan, Shape};
use tickbench_model::record::{Dropped, Fork, Record, Round, Set, Stage};
use tickbench_model::validation::BadRound;

/// The limit of the setting `forks`.
pub(crate) const MOST_ROUNDS: u32 = 10_000;
const SINGLE_SHOT_ROUNDS: u32 = 10;
/// Rivals are tied near where they cross, and a further size says more of that than further forks do.
const MOST_ROUNDS_IN_SWEEP: u32 = 10;
/// On a coarse clock, a fork lasts long enough for this many turns.
const FEWEST_TURNS: f64 = 8.0;
/// A case this fast may be no slower than the empty loop, which therefore joins all its rounds.
const NEAR_EMPTY_NS: f64 = 5.0;
/// Otherwise the empty loop joins this many rounds of a run, for a rough figure.
const EMPTY_LOOP_ROUNDS: u32 = 2;
/// Beside calls slower than this, it waits until the first look has passed, since the run may end there.
const FAR_ABOVE_EMPTY_NS: f64 = 100.0;

/// A run in progress.
pub struct Schedule {
    record: Record,
    /// One for each set on each target, targets varying fastest.
    states: Vec<SetState>,
    /// Rounds that each empty loop has had, by case and then target.
    empty_loop_rounds: Vec<u32>,
    cases_in_sets: usize,
    comparisons: usize,
    lost_targets: Vec<usize>,
    cursor: usize,
    random: fastrand::Rng,
}

/// How far one set has come on one target.
#[derive(Default)]
struct SetState {
    set: usize,
    target: usize,
    /// Indices into the record's rounds.
    rounds: Vec<usize>,
    counted: u32,
    warmup_rounds: u32,
    /// The time of all its rounds, counted or not.
    spent_ns: f64,
    failed: Vec<usize>,
    /// Known from its first round.
    fastest_call_ns: Option<f64>,
    known: Known,
    /// Known from the first look at its figures.
    outlook: Option<Outlook>,
}

/// Both are counts of rounds in all.
#[derive(Clone, Copy)]
struct Outlook {
    needed: u32,
    affordable: u32,
}

impl Schedule {
    /// Starts on a record from [`lay_out`](crate::layout::lay_out). A seed in its settings wins.
    pub fn new(mut record: Record, seed: u32, unix_ms: u64) -> Schedule {
        record.seed = record.sets.iter().find_map(|set| set.plan.forks.seed).unwrap_or(seed);
        record.started_unix_ms = unix_ms;
        let random = fastrand::Rng::with_seed(record.seed.into());
        let (states, empty_loop_rounds, lost_targets) = Default::default();
        let mut schedule = Schedule {
            record,
            states,
            empty_loop_rounds,
            cases_in_sets: 0,
            comparisons: 0,
            lost_targets,
            cursor: 0,
            random,
        };
        schedule.take_in_new_sets();
        schedule
    }

    fn take_in_new_sets(&mut self) {
        let (record, targets) = (&self.record, self.record.targets.len());
        for set in self.states.len() / targets.max(1)..record.sets.len() {
            let cases = &record.sets[set].cases;
            self.states.extend((0..targets).map(|target| SetState { set, target, ..SetState::default() }));
            self.cases_in_sets += cases.len();
            for target in (0..targets).filter(|&target| record.runs_on(set, target)) {
                self.comparisons +=
                    cases.iter().filter(|&&case| record.case_runs_on(case, target)).count() - 1;
            }
        }
        self.empty_loop_rounds.resize(record.cases.len() * targets, 0);
    }

    fn next_with_rounds_left(&self) -> Option<usize> {
        let mut from_cursor = (0..self.states.len()).map(|offset| (self.cursor + offset) % self.states.len());
        from_cursor.find(|&index| self.rounds_left(&self.states[index]) > 0)
    }

    /// Goes on from the rounds that a record already has.
    pub fn resume(mut record: Record) -> Result<Schedule, BadRound> {
        let (rounds, seed, unix_ms) =
            (std::mem::take(&mut record.rounds), record.seed, record.started_unix_ms);
        let mut schedule = Schedule::new(record, seed, unix_ms);
        for round in rounds {
            // Each round took one seed.
            schedule.random.u32(..);
            schedule.accept(RoundOutcome { round, ..RoundOutcome::default() })?;
        }
        Ok(schedule)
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
        if self.next_with_rounds_left().is_none() {
            closing_in::add_sizes(&mut self.record);
            self.take_in_new_sets();
        }
        let Some(index) = self.next_with_rounds_left() else {
            self.record.complete = self.lost_targets.is_empty();
            return None;
        };
        let state = &self.states[index];
        let (set, stage) = (&self.record.sets[state.set], self.stage(state));
        self.cursor = index + 1;
        let empty_loop = set.empty_loop.filter(|&case| {
            let is_below = |ns: f64| state.fastest_call_ns.is_some_and(|fastest_ns| fastest_ns < ns);
            let may_join =
                stage == Stage::First || state.counted >= FEWEST_ROUNDS || is_below(FAR_ABOVE_EMPTY_NS);
            let lacks_rounds = self.empty_loop_rounds[self.index(case, state.target)] < EMPTY_LOOP_ROUNDS;
            stage != Stage::Pilot && (is_below(NEAR_EMPTY_NS) || may_join && lacks_rounds)
        });
        let cases = set.cases.iter().copied().chain(empty_loop).filter(|&case| self.takes_part(case, state));
        Some(RoundSpec {
            set: state.set,
            target: state.target,
            cases: cases.map(|case| (case, self.record.cases[case].clone())).collect(),
            plan: set.plan.clone(),
            stage,
            ordinal: state.counted,
            known: state.known.clone(),
            pace: self.pace(state, state.known.start_ns),
            clock: self.record.targets[state.target].clock.clone(),
            seed: self.random.u32(..),
        })
    }

    /// Hands out no more rounds for a target. Those that it has had still count.
    pub fn give_up_on(&mut self, target: usize) {
        self.lost_targets.push(target);
    }

    /// Takes in the outcome of the round last handed out.
    pub fn accept(&mut self, outcome: RoundOutcome) -> Result<(), BadRound> {
        let RoundOutcome { mut round, clock, is_unoptimised } = outcome;
        self.record.validate_round(&round)?;
        let environment = &mut self.record.targets[round.target];
        environment.clock = environment.clock.take().or(clock.filter(|clock| clock.is_plausible()));
        environment.is_unoptimised |= is_unoptimised;

        let (index, plan) = (self.index(round.set, round.target), &self.record.sets[round.set].plan);
        let state = &mut self.states[index];
        state.spent_ns += round.duration_ns();
        state.known.learn_from(&round);
        state.rounds.push(self.record.rounds.len());
        match round.dropped {
            Some(Dropped::Failed { case, .. }) => state.failed.push(case),
            Some(Dropped::WarmUp) => state.warmup_rounds += u32::from(round.has_turns()),
            Some(Dropped::TabHidden) => {}
            None if state.warmup_rounds < plan.stopping.warmup_rounds && !plan.inference.is_smoke_test() => {
                state.warmup_rounds += 1;
                round.dropped = Some(Dropped::WarmUp);
            }
            None => state.counted += 1,
        }
        let counts = round.dropped.is_none();
        let empty_loop = self.record.sets[round.set].empty_loop.filter(|&case| round.fork_of(case).is_some());
        if counts && let Some(case) = empty_loop {
            let at = self.index(case, round.target);
            self.empty_loop_rounds[at] += 1;
        }
        self.record.rounds.push(round);
        if counts {
            self.review(index);
        }
        Ok(())
    }

    /// Reads a set's figures, which happens only after its first round and at each look.
    fn review(&mut self, index: usize) {
        let state = &self.states[index];
        let plan = &self.record.sets[state.set].plan;
        let is_look = fixed_rounds(plan).is_none()
            && state.counted >= plan.stopping.preset.first_rounds
            && state.counted == next_look(state.counted - 1);
        if state.counted > 1 && !is_look {
            return;
        }
        let rounds: Vec<&Round> = state.rounds.iter().map(|&round| &self.record.rounds[round]).collect();
        let read_ns = self.record.targets[state.target].read_ns();
        let measured = SetRounds::new(&self.record.sets[state.set], &self.record.cases, &rounds, read_ns);
        let fastest_call_ns = measured.fastest_call_ns();
        let outlook = is_look.then(|| {
            let look = StoppingCheck {
                questions: measured.questions(),
                round_ns: rounds[rounds.len() - 1].duration_ns(),
                plan,
                rounds: state.counted,
                comparisons: self.comparisons,
                sets: self.states.len(),
                is_in_sweep: closing_in::is_in_sweep(&self.record, &self.record.sets[state.set]),
            };
            let affordable = self.affordable_rounds(state, &rounds).min(MOST_ROUNDS);
            let needed = if look.goes_on() { next_look(state.counted).min(affordable) } else { 0 };
            Outlook { needed, affordable }
        });
        (self.states[index].fastest_call_ns, self.states[index].outlook) = (fastest_call_ns, outlook);
    }

    /// A preset's budget counts only timed batches, so that a long warm-up costs a case no forks.
    /// A budget that was asked for counts everything.
    fn affordable_rounds(&self, state: &SetState, rounds: &[&Round]) -> u32 {
        let set = &self.record.sets[state.set];
        let counted = f64::from(state.counted);
        if let Some(share_ns) = self.budget_share_ns(state) {
            return (counted * share_ns / state.spent_ns) as u32;
        }
        let forks = rounds
            .iter()
            .filter(|round| round.dropped.is_none())
            .flat_map(|round| &round.forks)
            .filter(|fork| Some(fork.case) != set.empty_loop);
        let planned_ns = counted * self.pace(state, 0.0).fork_ns * set.cases.len() as f64;
        let over_plan = forks.map(Fork::timed_ns).sum::<f64>() / planned_ns;
        let is_brief = closing_in::is_in_sweep(&self.record, set) && !set.plan.stopping.pursues_precision;
        let in_sweep = MOST_ROUNDS_IN_SWEEP.max(set.plan.stopping.preset.most_rounds);
        let most_rounds = f64::from(if is_brief { in_sweep } else { stopping::most_rounds(&set.plan) });
        ((most_rounds * (SLOW_CALLS_FACTOR / over_plan).min(1.0)).round() as u32)
            .max(stopping::most_rounds_of_slow_calls(&set.plan))
    }

    /// The share of the planned rounds that is done. A look may add to them.
    pub fn progress(&self) -> f64 {
        let done: u32 = self.states.iter().map(|state| state.counted).sum();
        let left: u32 = self.states.iter().map(|state| self.rounds_left(state)).sum();
        f64::from(done) / f64::from(done + left).max(1.0)
    }

    /// About how long the run must take, if even its fewest rounds will take over twice its budget.
    /// It is known from the first round after a pilot, whose warm-up is longer.
    pub fn overrun_ns(&self) -> Option<f64> {
        let round =
            self.record.rounds.iter().find(|round| round.dropped.is_none() && round.stage != Stage::Pilot)?;
        let fork_ns = round.duration_ns() / round.forks.len().max(1) as f64;
        let forks = self.cases_in_sets * self.record.targets.len() * FEWEST_ROUNDS as usize;
        let least_ns = fork_ns * forks as f64;
        (least_ns > 2.0 * self.record.sets[round.set].plan.stopping.budget_ns?).then_some(least_ns)
    }

    fn index(&self, set_or_case: usize, target: usize) -> usize {
        set_or_case * self.record.targets.len() + target
    }

    fn takes_part(&self, case: usize, state: &SetState) -> bool {
        !state.failed.contains(&case) && self.record.case_runs_on(case, state.target)
    }

    fn stage(&self, state: &SetState) -> Stage {
        let plan = &self.record.sets[state.set].plan;
        if !state.known.has_pilot && plan.shape == Shape::Auto {
            Stage::Pilot
        } else if fixed_rounds(plan).is_some() {
            Stage::First
        } else {
            Stage::Open
        }
    }

    fn rounds_left(&self, state: &SetState) -> u32 {
        let Set { plan, cases, .. } = &self.record.sets[state.set];
        let has_cases = cases.iter().any(|&case| self.takes_part(case, state));
        if !has_cases
            || self.lost_targets.contains(&state.target)
            || !self.record.runs_on(state.set, state.target)
        {
            return 0;
        }
        let mut planned = match state.outlook {
            None => fixed_rounds(plan).unwrap_or(plan.stopping.preset.first_rounds),
            // A set goes on everywhere while it goes on anywhere, so that its targets stay interleaved.
            Some(own) => {
                let targets = 0..self.record.targets.len();
                let outlooks =
                    targets.filter_map(|target| self.states[self.index(state.set, target)].outlook);
                outlooks.map(|outlook| outlook.needed).max().unwrap_or(0).min(own.affordable)
            }
        };
        if self.budget_share_ns(state).is_some_and(|share_ns| state.spent_ns >= share_ns) {
            planned = planned.min(FEWEST_ROUNDS);
        }
        planned.saturating_sub(state.counted)
    }

    fn budget_share_ns(&self, state: &SetState) -> Option<f64> {
        let set = &self.record.sets[state.set];
        let share = set.cases.len() as f64 / (self.cases_in_sets * self.record.targets.len()) as f64;
        Some(share * set.plan.stopping.budget_ns?)
    }

    /// The target's pace, as the preset, the budget and the clock change it. A fork's length never follows from the
    /// figures, since one pilot's scatter is too unsteady to size anything by. Only the number of forks does.
    fn pace(&self, state: &SetState, start_ns: f64) -> Pace {
        let Set { plan, cases, .. } = &self.record.sets[state.set];
        let target = &self.record.targets[state.target];
        let usual = Pace::of(target.kind());
        // Forks that are slow to start are timed for longer, so that fewer of them will do. A set that goes on
        // beyond the forks that `same` needs is a close call, which is decided soonest if half of each round is timed.
        let share_of_start = if state.counted as usize >= FORKS_FOR_SAME { 0.5 } else { 0.125 };
        let for_start_ns = (share_of_start * start_ns).min(10.0 * usual.fork_ns);
        let mut fork_ns = for_start_ns.max(usual.fork_ns * plan.stopping.preset.fork_factor);
        if let Some(share_ns) = self.budget_share_ns(state) {
            // A small budget is better spent on shorter forks than on fewer. Half of it goes on starting them.
            let forks = f64::from(plan.stopping.preset.first_rounds) * cases.len() as f64;
            fork_ns = fork_ns.min(share_ns / 2.0 / forks);
        }
        let step_ns = plan.demo.step_ns(target.clock.as_ref().map_or(0.0, |clock| clock.step_ns));
        let batch_ns = batching::batch_ns(usual.batch_ns, step_ns, plan.forks.threads);
        let fork_ns = fork_ns.max(FEWEST_TURNS * batch_ns.min(batching::LONG_BATCH_NS));
        // A pilot lives as long as a fork will, so that it meets the same tiers.
        Pace { fork_ns, pilot_ns: usual.pilot_ns.max(1.5 * fork_ns), ..usual }
    }
}

fn fixed_rounds(plan: &Plan) -> Option<u32> {
    match plan.shape {
        Shape::Smoke => Some(1),
        Shape::SingleShot { .. } | Shape::ColdStart => plan.stopping.rounds.or(Some(SINGLE_SHOT_ROUNDS)),
        Shape::Fixed { .. } | Shape::Auto => plan.stopping.rounds,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Part, lay_out};
    use tickbench_abi::protocol::{CaseKey, Group, Manifest};
    use tickbench_model::record::{Batch, Environment};

    /// Runs a pair on so many targets. `candidate_ns` gives the second case's batches, by target and round.
    fn stages(
        settings: &[(&str, &str)],
        targets: usize,
        candidate_ns: impl Fn(usize, u32) -> u64,
    ) -> Vec<(usize, Stage)> {
        let cases = ["a", "b"].map(|name| CaseKey { name: name.into(), ..CaseKey::default() }).into();
        let manifest = Manifest { groups: vec![Group { cases, ..Group::default() }], ..Manifest::default() };
        let native = Environment { target: "native".into(), ..Environment::default() };
        let parts = [Part { manifest, ..Part::default() }];
        let record = lay_out("", &parts, &settings.iter().copied().collect(), vec![native; targets]).unwrap();
        let (mut schedule, mut stages) = (Schedule::new(record, 1, 0), Vec::new());
        while let Some(spec) = schedule.next_round() {
            let fork = |(position, (case, _)): (usize, &(usize, _))| {
                let ns = [1_000_000, candidate_ns(spec.target, spec.ordinal), 1_000][position];
                let batches = vec![Batch(0, 1_000, ns); 8];
                Fork { case: *case, warmup: batches.clone(), batches, ..Fork::default() }
            };
            let round = Round {
                target: spec.target,
                stage: spec.stage,
                duration_us: 1_000_000,
                forks: spec.cases.iter().enumerate().map(fork).collect(),
                ..Round::default()
            };
            stages.push((spec.target, spec.stage));
            schedule.accept(RoundOutcome { round, ..RoundOutcome::default() }).unwrap();
        }
        assert!(schedule.record().complete && schedule.progress() == 1.0);
        stages
    }

    fn counts(stages: &[(usize, Stage)]) -> [usize; 3] {
        [Stage::Pilot, Stage::First, Stage::Open]
            .map(|wanted| stages.iter().filter(|(_, stage)| *stage == wanted).count())
    }

    fn scattered(round: u32) -> u64 {
        if round.is_multiple_of(2) { 900_000 } else { 1_100_000 }
    }

    #[test]
    fn a_clear_difference_ends_at_the_first_look_and_sameness_takes_more() {
        assert_eq!(counts(&stages(&[], 1, |_, _| 1_200_000)), [1, 0, 2]);
        assert_eq!(counts(&stages(&[], 1, |_, _| 1_000_000)), [1, 0, 21]);
        assert_eq!(counts(&stages(&[("threshold", "20")], 1, |_, _| 1_000_000)), [1, 0, 9]);
    }

    #[test]
    fn targets_take_turns_and_go_on_together() {
        let stages = stages(&[], 2, |target, round| if target == 0 { 1_200_000 } else { scattered(round) });
        assert_eq!(stages.iter().take(4).map(|(target, _)| *target).collect::<Vec<_>>(), [0, 1, 0, 1]);
        assert_eq!(counts(&stages), [2, 0, 42]);
    }

    #[test]
    fn a_given_warm_up_needs_no_pilot_and_a_spent_budget_leaves_the_fewest_rounds() {
        let noisy = |_, round| scattered(round);
        assert_eq!(counts(&stages(&[("warmup-iterations", "1"), ("forks", "2")], 1, noisy)), [0, 2, 0]);
        assert_eq!(counts(&stages(&[("budget", "1s")], 1, noisy)), [1, 0, 2]);
    }
}
