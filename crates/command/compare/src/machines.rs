//! Runs a record on its targets. Those that share a machine take turns; different machines measure at once,
//! each on a schedule of its own. Whole rounds are sent to a target, so two on one machine never measure at once.

use crate::progress::Progress;
use crate::smoke::PassedCalls;
use std::time::{Instant, SystemTime};
use tickbench_engine::drive::{Ended, Halt, Targets, drive};
use tickbench_engine::job::Job;
use tickbench_engine::round::{RoundOutcome, RoundSpec};
use tickbench_engine::schedule::Schedule;
use tickbench_model::record::Record;
use tickbench_targets::Target;

/// Its targets, each with its position among the run's.
struct Machine<'a>(Vec<(usize, &'a mut Target)>);

/// A machine while it runs.
struct Running<'a> {
    /// Each with the calls that `--test` has made on it beforehand.
    targets: Vec<(&'a mut Target, PassedCalls)>,
    deadline: Option<Instant>,
}

impl Targets for Running<'_> {
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(Halt::Stopped);
        }
        let (target, passed) = &mut self.targets[spec.target];
        if let Some(outcome) = passed.as_round(&spec) {
            return Ok(outcome);
        }
        target.perform(Job::Round(spec.into()))?.into_round().map_err(|error| Halt::Host(error.to_string()))
    }
}

/// One machine's part of a run.
struct Share {
    positions: Vec<usize>,
    ended: Ended,
}

impl Machine<'_> {
    fn run(self, whole: &Record, deadline: Option<Instant>, mut progress: Progress) -> Share {
        let positions: Vec<usize> = self.0.iter().map(|(position, _)| *position).collect();
        let targets = positions.iter().map(|&position| whole.targets[position].clone()).collect();
        let schedule = Schedule::new(Record { targets, ..whole.clone() }, whole.seed, whole.started_unix_ms);
        let mut running = Running { targets: Vec::new(), deadline };
        for (_, target) in self.0 {
            let passed = PassedCalls::on(target, whole);
            running.targets.push((target, passed));
        }
        Share { positions, ended: pollster::block_on(drive(schedule, &mut running, &mut progress)) }
    }
}

pub(crate) fn now_unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// No round begins after the deadline.
pub fn run(record: Record, targets: &mut [Target], deadline: Option<Instant>) -> Ended {
    let record = Record { seed: fastrand::u32(..1_000_000), started_unix_ms: now_unix_ms(), ..record };
    let (elsewhere, here): (Vec<_>, Vec<_>) =
        targets.iter_mut().enumerate().partition(|(_, target)| target.has_own_machine());
    let mut machines: Vec<Machine> = elsewhere.into_iter().map(|target| Machine(vec![target])).collect();
    let watched = if here.is_empty() { machines.remove(0) } else { Machine(here) };
    let shares: Vec<Share> = std::thread::scope(|scope| {
        let others: Vec<_> = machines
            .into_iter()
            .map(|machine| scope.spawn(|| machine.run(&record, deadline, Progress::hidden())))
            .collect();
        let first = watched.run(&record, deadline, Progress::new());
        [first]
            .into_iter()
            .chain(others.into_iter().map(|thread| thread.join().expect("a run does not panic")))
            .collect()
    });
    join(record, shares)
}

fn join(mut record: Record, shares: Vec<Share>) -> Ended {
    let (mut halts, mut finished_targets) = (Vec::new(), Vec::new());
    record.complete = true;
    for Share { positions, ended } in shares {
        (record.seed, record.complete) = (ended.record.seed, record.complete && ended.record.complete);
        for (&position, target) in positions.iter().zip(&ended.record.targets) {
            record.targets[position] = target.clone();
        }
        record.add_rounds_of(ended.record, &positions);
        halts.extend(ended.halt);
        finished_targets.extend(ended.finished_targets.iter().map(|&target| positions[target]));
    }
    let halt = halts.into_iter().reduce(|first, next| match (&first, &next) {
        (Halt::Stopped, _) | (_, Halt::Stopped) => Halt::Stopped,
        _ => Halt::Host(format!("{first}; {next}")),
    });
    Ended { record, halt, finished_targets }
}
