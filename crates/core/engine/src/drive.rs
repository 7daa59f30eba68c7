//! The one run loop, for the page, the command and the simulator.

use crate::round::{RoundOutcome, RoundSpec};
use crate::schedule::Schedule;
use tickbench_model::record::Record;

/// Why a run ended early. What it had measured is kept.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// By Stop or Ctrl-C.
    #[error("interrupted")]
    Stopped,
    /// A target could not run a round, and no case is to blame. A case's own failure is part of its round.
    #[error("{0}")]
    Host(String),
    /// One target has dropped out. The others go on, and the run then ends with this as its host's cause.
    #[error("{0}")]
    Lost(String),
}

/// Wherever rounds run.
#[allow(async_fn_in_trait, reason = "runs are single-threaded, so no future needs to be Send")]
pub trait Targets {
    /// Runs a round on the target that it names.
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt>;
}

/// Whoever shows a run's progress. It is called between rounds only, so it disturbs none.
#[allow(async_fn_in_trait, reason = "as for Targets")]
pub trait Observer {
    async fn before_round(&mut self, schedule: &Schedule, next: &RoundSpec);

    /// The budget cannot be met, and the run must take about this long. It is said once.
    fn will_overrun(&mut self, least_ns: f64);
}

pub struct Ended {
    pub record: Record,
    pub halt: Option<Halt>,
    /// The positions of the targets that ran all their rounds.
    pub finished_targets: Vec<usize>,
}

/// A target that dropped out.
struct Loss {
    target: usize,
    cause: String,
}

/// Runs a schedule to its end, or until something halts it.
pub async fn drive(
    mut schedule: Schedule,
    targets: &mut impl Targets,
    observer: &mut impl Observer,
) -> Ended {
    let outcome = run_rounds(&mut schedule, targets, observer).await;
    let record = schedule.into_record();
    let losses = match outcome {
        Ok(losses) => losses,
        Err(halt) => return Ended { record, halt: Some(halt), finished_targets: Vec::new() },
    };
    let has_finished = |target: &usize| losses.iter().all(|loss| loss.target != *target);
    let causes: Vec<&str> = losses.iter().map(|loss| loss.cause.as_str()).collect();
    Ended {
        finished_targets: (0..record.targets.len()).filter(has_finished).collect(),
        halt: (!causes.is_empty()).then(|| Halt::Host(causes.join("; "))),
        record,
    }
}

/// A round's forks start only once the round before is over. Starting them during its turns saved 13% of a round on
/// two cores, but doubled the scatter of the mean ratio.
async fn run_rounds(
    schedule: &mut Schedule,
    targets: &mut impl Targets,
    observer: &mut impl Observer,
) -> Result<Vec<Loss>, Halt> {
    let (mut is_overrun_told, mut losses) = (false, Vec::new());
    while let Some(spec) = schedule.next_round() {
        if !is_overrun_told && let Some(least_ns) = schedule.overrun_ns() {
            observer.will_overrun(least_ns);
            is_overrun_told = true;
        }
        observer.before_round(schedule, &spec).await;
        let target = spec.target;
        match targets.run_round(spec).await {
            Err(Halt::Lost(cause)) => {
                schedule.give_up_on(target);
                losses.push(Loss { target, cause });
            }
            outcome => schedule.accept(outcome?).map_err(|error| Halt::Host(error.to_string()))?,
        }
    }
    Ok(losses)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Part, lay_out};
    use tickbench_abi::protocol::{CaseKey, Group, Manifest};
    use tickbench_model::record::{Batch, Environment, Fork, Round};

    struct FirstDropsOutAfterTwoRounds;

    impl Targets for FirstDropsOutAfterTwoRounds {
        async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt> {
            if spec.target == 0 && spec.ordinal == 2 {
                return Err(Halt::Lost("it is gone".into()));
            }
            let fork = |(case, _): &(usize, _)| Fork {
                case: *case,
                batches: vec![Batch(0, 1, 1_000)],
                ..Fork::default()
            };
            let round = Round {
                target: spec.target,
                forks: spec.cases.iter().map(fork).collect(),
                ..Round::default()
            };
            Ok(RoundOutcome { round, ..RoundOutcome::default() })
        }
    }

    impl Observer for () {
        async fn before_round(&mut self, _: &Schedule, _: &RoundSpec) {}

        fn will_overrun(&mut self, _: f64) {}
    }

    #[test]
    fn a_target_that_drops_out_loses_only_its_own_rounds() {
        let cases = vec![CaseKey { name: "a".into(), ..CaseKey::default() }];
        let manifest = Manifest { groups: vec![Group { cases, ..Group::default() }], ..Manifest::default() };
        let settings = [("forks", "5"), ("warmup-iterations", "1")].into_iter().collect();
        let record =
            lay_out("", &[Part { manifest, ..Part::default() }], &settings, vec![Environment::default(); 2])
                .unwrap();
        let ended =
            pollster::block_on(drive(Schedule::new(record, 1, 0), &mut FirstDropsOutAfterTwoRounds, &mut ()));
        let rounds_on = |target| ended.record.rounds.iter().filter(|round| round.target == target).count();
        assert_eq!([0, 1].map(rounds_on), [2, 5]);
        assert_eq!(ended.finished_targets, [1]);
        assert_eq!((ended.record.complete, ended.halt), (false, Some(Halt::Host("it is gone".into()))));
    }
}
