//! `results-differ` where inputs or answers are random, on forks that do nothing but answer.

use tickbench_abi::protocol::{Answer, ClockProfile, Facts, Language, Query, Reply, Request, Timed};
use tickbench_analysis::{Diagnosis, analyse};
use tickbench_engine::error::{ForkError, SpawnError};
use tickbench_engine::host::{ForkHandle, Host};
use tickbench_engine::layout::lay_out;
use tickbench_engine::round::run_round;
use tickbench_engine::schedule::Schedule;
use tickbench_model::record::Environment;
use tickbench_tests::simulation::part;

/// What an answer may depend on.
#[derive(Default)]
struct Call {
    /// The setup's, which the round's seed decides.
    input: u32,
    /// The setup's, which no seed decides.
    unseeded_input: u32,
    calls_before: u32,
    chance: u32,
}

type Body = fn(&Call) -> u32;

struct Answering {
    bodies: [Body; 2],
    seed: u32,
    random: fastrand::Rng,
    started_forks: usize,
}

struct Fork {
    bodies: [Body; 2],
    case: usize,
    call: Call,
    random: fastrand::Rng,
    reply: Reply,
}

impl Host for Answering {
    type Fork = Fork;

    fn forks_at_once(&self) -> usize {
        1
    }

    fn begin_round(&mut self, _: u32, seed: u32) {
        self.seed = seed;
    }

    async fn spawn(&mut self, _: usize, _: u32, _: u32) -> Result<Fork, SpawnError> {
        self.started_forks += 1;
        let call = Call { input: self.seed, unseeded_input: self.random.u32(..), ..Call::default() };
        Ok(Fork { bodies: self.bodies, case: 0, call, random: self.random.fork(), reply: Reply::Done })
    }

    fn now_ns(&self) -> f64 {
        0.0
    }
}

impl ForkHandle for Fork {
    fn send(&mut self, request: &Request) {
        self.reply = match request {
            Request::Ask(Query::Open { cases, .. }) => {
                self.case = cases[0].locator.unwrap() as usize;
                Reply::Opened(Facts::default())
            }
            Request::Ask(Query::Answer { .. }) => {
                self.call.chance = self.random.u32(..);
                let value = self.bodies[self.case](&self.call);
                self.call.calls_before += 1;
                Reply::Answer(Some(Answer { preview: value.to_string(), digest: value }))
            }
            Request::Batch(_) => Reply::Timed(Timed { ns: 1_000_000, ..Timed::default() }),
            _ => Reply::Done,
        };
    }

    async fn receive(&mut self, _: f64) -> Result<Reply, ForkError> {
        Ok(std::mem::replace(&mut self.reply, Reply::Done))
    }
}

/// Whether the second case gets the warning in a run of three rounds, and how many forks that took.
fn run(bodies: [Body; 2], language: Language, seed: u32) -> (bool, usize) {
    let mut part = part(2);
    part.manifest.groups[0].cases[1].language = language;
    let settings = [("forks", "3"), ("iterations", "1"), ("warmup-iterations", "0"), ("batch-size", "1")];
    let clock = Some(ClockProfile { step_ns: 1.0, ..ClockProfile::default() });
    let target = Environment { target: "chromium".into(), clock, ..Environment::default() };
    let record = lay_out("", &[part], &settings.into_iter().collect(), vec![target]).unwrap();
    let mut schedule = Schedule::new(record, seed, 0);
    let mut host =
        Answering { bodies, seed: 0, random: fastrand::Rng::with_seed((!seed).into()), started_forks: 0 };
    while let Some(spec) = schedule.next_round() {
        schedule.accept(pollster::block_on(run_round(&mut host, &spec)).unwrap()).unwrap();
    }
    let row = analyse(schedule.record()).set_results.remove(0).rows.remove(1);
    assert_eq!(row.error, None);
    (row.diagnoses.contains(&Diagnosis::ResultsDiffer), host.started_forks)
}

fn warned_in_100(bodies: [Body; 2]) -> usize {
    (0..100).filter(|&seed| run(bodies, Language::Rust, seed).0).count()
}

#[test]
fn rivals_that_differ_on_one_random_input_are_found_at_the_cost_of_two_forks_each() {
    assert_eq!(warned_in_100([|call| call.input, |call| call.input / 2]), 100);
    assert_eq!(warned_in_100([|call| call.input, |_| 0]), 100);
    assert_eq!(warned_in_100([|call| call.calls_before, |call| call.calls_before + 1]), 100);
    assert_eq!(run([|call| call.input, |call| call.input / 2], Language::Rust, 1), (true, 10));
    assert_eq!(run([|call| call.input; 2], Language::Rust, 1), (false, 6));
}

#[test]
fn answers_that_are_random_by_nature_are_not_compared() {
    assert_eq!(warned_in_100([|call| call.chance; 2]), 0);
    assert_eq!(warned_in_100([|call| call.chance % 2; 2]), 0);
    assert_eq!(warned_in_100([|_| 0, |call| call.chance % 2]), 0);
    assert_eq!(warned_in_100([|call| call.unseeded_input; 2]), 0);
    // Two generators that the setup seeded.
    assert_eq!(
        warned_in_100([
            |call| (call.input >> call.calls_before) % 2,
            |call| (!call.input >> call.calls_before) % 2
        ]),
        0
    );
    assert_eq!(
        warned_in_100([|call| call.input ^ call.calls_before, |call| !call.input ^ call.calls_before]),
        0
    );
}

#[test]
fn across_languages_only_answers_that_no_seed_changes_are_compared() {
    assert!(!run([|call| call.input, |call| call.input / 2], Language::Js, 1).0);
    assert!(run([|_| 1, |_| 2], Language::Js, 1).0);
}
