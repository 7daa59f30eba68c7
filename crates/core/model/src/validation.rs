//! Checks what analysis relies on, since a record may come from anywhere.

use crate::record::{Dropped, Fork, MAX_STACK_DEPTH, Readings, Record, Round, Stacks};
use tickbench_abi::protocol::{ClockProfile, is_plausible};

/// Far above what any release puts in one set. The time of an analysis grows with the square of this.
const MAX_CASES_IN_SET: usize = 200;
const MAX_READINGS_OF_ONE_TIME: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadRecord {
    #[error("a clock's figures are out of bounds")]
    Clock,
    #[error("a profile is out of bounds")]
    Profile,
    #[error("a figure of the search for a build is out of bounds")]
    Tuning,
    #[error("a commit or a figure of its history is out of bounds")]
    History,
    #[error("set {0} names a case that is not there")]
    MissingCase(usize),
    #[error("set {0} names a target that is not there")]
    MissingTarget(usize),
    #[error("set {0} holds more than {MAX_CASES_IN_SET} cases")]
    SetTooBig(usize),
    #[error("round {index}: {cause}")]
    Round { index: usize, cause: BadRound },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadRound {
    #[error("a round names a set that is not there")]
    MissingSet,
    #[error("a round names a target that is not there")]
    MissingTarget,
    #[error("a round holds a case that is not in its set")]
    ForeignCase,
    #[error("a round holds a sample that is missing or out of bounds")]
    Sample,
}

impl Record {
    pub fn validate(&self) -> Result<(), BadRecord> {
        if !self.targets.iter().flat_map(|target| &target.clock).all(ClockProfile::is_plausible) {
            return Err(BadRecord::Clock);
        }
        if !self.profiles.iter().all(are_sound_stacks) {
            return Err(BadRecord::Profile);
        }
        if self.tuning.as_ref().is_some_and(|tuning| !tuning.is_sound()) {
            return Err(BadRecord::Tuning);
        }
        if self.history.as_ref().is_some_and(|history| !history.is_sound()) {
            return Err(BadRecord::History);
        }
        for (index, set) in self.sets.iter().enumerate() {
            let lacks_case = set.cases.iter().chain(&set.empty_loop).any(|&case| case >= self.cases.len());
            if set.cases.is_empty() || lacks_case {
                return Err(BadRecord::MissingCase(index));
            } else if set.added_for.is_some_and(|target| target >= self.targets.len()) {
                return Err(BadRecord::MissingTarget(index));
            } else if set.cases.len() > MAX_CASES_IN_SET {
                return Err(BadRecord::SetTooBig(index));
            }
        }
        for (index, round) in self.rounds.iter().enumerate() {
            self.validate_round(round).map_err(|cause| BadRecord::Round { index, cause })?;
        }
        Ok(())
    }

    /// Checks one round against this record's plan.
    pub fn validate_round(&self, round: &Round) -> Result<(), BadRound> {
        let set = self.sets.get(round.set).ok_or(BadRound::MissingSet)?;
        if round.target >= self.targets.len() {
            return Err(BadRound::MissingTarget);
        }
        let failed = match round.dropped {
            Some(Dropped::Failed { case, .. }) => Some(case),
            _ => None,
        };
        let mut cases = round.forks.iter().map(|fork| fork.case).chain(failed);
        if cases.any(|case| !set.cases.contains(&case) && set.empty_loop != Some(case)) {
            return Err(BadRound::ForeignCase);
        }
        let has_batches = round.dropped.is_some() || round.forks.iter().all(|fork| !fork.batches.is_empty());
        let has_sound_times = is_plausible(round.step_ns) && is_plausible(round.duration_us as f64);
        if has_batches && has_sound_times && round.forks.iter().all(is_sound_fork) {
            Ok(())
        } else {
            Err(BadRound::Sample)
        }
    }
}

fn are_sound_stacks(stacks: &Stacks) -> bool {
    is_plausible(stacks.call_ns)
        && stacks.samples.iter().all(|(frames, _)| (1..=MAX_STACK_DEPTH).contains(&frames.len()))
}

fn is_sound_fork(fork: &Fork) -> bool {
    let mut batches =
        fork.warmup.iter().chain(&fork.batches).chain(&fork.short_batches).chain(&fork.later_batches);
    batches.all(|batch| batch.calls() > 0.0 && is_plausible(batch.ns()))
        && fork.facts.is_plausible()
        && fork.events.values().copied().all(is_plausible)
        && fork.profile.as_ref().is_none_or(|profile| profile.ops > 0)
        && fork.readings.as_ref().is_none_or(are_sound_readings)
}

fn are_sound_readings(readings: &Readings) -> bool {
    let is_sound = |&(ns, count): &(u64, u64)| is_plausible(ns as f64) && count <= MAX_READINGS_OF_ONE_TIME;
    readings.calls_per_reading > 0 && readings.histogram.iter().all(is_sound)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Case, Set};

    #[test]
    fn a_set_that_would_take_minutes_to_analyse_is_refused() {
        let with_set_of = |count: usize| Record {
            cases: vec![Case::default(); count],
            sets: vec![Set { cases: (0..count).collect(), ..Set::default() }],
            ..Record::default()
        };
        assert_eq!(with_set_of(200).validate(), Ok(()));
        assert_eq!(with_set_of(201).validate(), Err(BadRecord::SetTooBig(0)));
    }
}
