//! One round: a fresh fork for each case, warmed up, then taking turns in seeded order.

mod answers;
mod cold_start;
mod demo;
mod fork_by_fork;
mod inspect;
mod retries;
mod skipping;
mod turns;
mod warm;

pub(crate) use retries::add_failed_step;
pub use retries::run_round;
pub(crate) use turns::SLOW_CALLS_FACTOR;

use crate::batching::{self, Batcher, Terms};
use crate::error::{ForkError, JobError, SpawnError};
use crate::host::{ForkHandle, Host, calibrate};
use crate::known::Known;
use crate::pace::Pace;
use crate::warm_up::Progress;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::{BatchRequest, ClockProfile, Facts, Language, Query, Reply, Request, Timed};
use tickbench_model::plan::{Plan, Shape};
use tickbench_model::record::{Batch, Case, Dropped, Fork, Role, Round, Stage};

/// Two rounds are asked, to tell an answer that is constant from one that follows a random input.
const ANSWERING_ROUNDS: u32 = 2;

/// To reach another harness's benchmark and to leave it, a fork runs others too, and gets this many time-outs.
const SEARCH_TIMEOUT_FACTOR: f64 = 3.0;

/// All that a host needs to run one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoundSpec {
    /// Index of the set in the record.
    pub set: usize,
    /// Index of the target in the record.
    pub target: usize,
    /// The cases, each with its index in the record.
    pub cases: Vec<(usize, Case)>,
    /// The set's settings.
    pub plan: Plan,
    /// Decides order, salts, dither and the setups' random numbers.
    pub seed: u32,
    /// What the round is for.
    pub stage: Stage,
    /// How many rounds of this set have counted so far. The first ones also inspect the cases.
    pub ordinal: u32,
    pub known: Known,
    pub pace: Pace,
    /// The target's clock, once a fork has measured it.
    pub clock: Option<ClockProfile>,
}

/// A round, and what it learnt about its target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RoundOutcome {
    /// The measurements.
    pub round: Round,
    /// The clock, if this round calibrated it.
    pub clock: Option<ClockProfile>,
    /// The engine left hot wasm unoptimised.
    pub is_unoptimised: bool,
}

/// What ends a round early.
enum Failure {
    /// The case at this position failed.
    Case(usize, ForkError),
    /// No case is to blame.
    Host(JobError),
}

impl Failure {
    fn unexpected_reply(position: usize) -> Failure {
        Failure::Case(position, ForkError::UnexpectedReply)
    }

    fn of_spawn(position: usize, error: SpawnError) -> Failure {
        match error {
            SpawnError::Source(cause) => Failure::Case(position, ForkError::Failed(cause)),
            SpawnError::Host(cause) => Failure::Host(JobError::Host(cause)),
        }
    }
}

/// Runs a round with all its forks alive at once. If a case ended it, also gives that case's position and error.
async fn run_together<H: Host>(
    host: &mut H,
    spec: &RoundSpec,
) -> Result<(RoundOutcome, Option<(usize, ForkError)>), JobError> {
    let running = |(index, case): &(usize, Case)| Running {
        fork: Fork { case: *index, ..Fork::default() },
        warmed: Progress::new(
            case.key.language,
            (spec.stage != Stage::Pilot).then(|| spec.known.of(*index).goal),
        ),
        ..Running::default()
    };
    let mut runner = Runner {
        started_ns: host.now_ns(),
        host,
        spec,
        plan: &spec.plan,
        random: fastrand::Rng::with_seed(spec.seed.into()),
        clock: spec.clock.clone().unwrap_or_default(),
        handles: Vec::new(),
        neighbours: Vec::new(),
        cases: spec.cases.iter().map(running).collect(),
        outcome: RoundOutcome::default(),
    };
    match runner.run().await {
        Ok(()) => Ok((runner.finish(None), None)),
        Err(Failure::Case(position, error)) => {
            let dropped = Dropped::Failed { case: spec.cases[position].0, message: error.to_string() };
            Ok((runner.finish(Some(dropped)), Some((position, error))))
        }
        Err(Failure::Host(error)) => Err(error),
    }
}

struct Runner<'a, H: Host> {
    host: &'a mut H,
    spec: &'a RoundSpec,
    plan: &'a Plan,
    random: fastrand::Rng,
    clock: ClockProfile,
    started_ns: f64,
    handles: Vec<H::Fork>,
    neighbours: Vec<H::Fork>,
    /// In the order of the spec. An index into this is a case's position.
    cases: Vec<Running>,
    outcome: RoundOutcome,
}

/// One case during its round.
#[derive(Default)]
struct Running {
    fork: Fork,
    batcher: Batcher,
    warmed: Progress,
    events: BTreeMap<String, EventTotal>,
}

/// The sum over those of a fork's turns in which the event could be counted.
#[derive(Default)]
struct EventTotal {
    total: f64,
    calls: f64,
}

impl<H: Host> Runner<'_, H> {
    async fn run(&mut self) -> Result<(), Failure> {
        let mut positions = self.declared_order();
        if self.plan.inference.took_turns {
            // Forks start in random order, so that being first (a core, a place in memory) favours no case.
            positions = self.shuffled(&positions);
        }
        self.spawn(&positions).await?;
        if self.spec.clock.is_none() {
            self.clock =
                calibrate(&mut self.handles[0], false).await.map_err(|cause| Failure::Case(0, cause))?;
            self.outcome.clock = Some(self.clock.clone());
        }
        let terms = Terms {
            step_ns: self.step_ns(),
            read_ns: self.clock.read_ns,
            fixed_calls: self.fixed_calls(),
            may_lead_into_stretches: self.plan.forks.threads == 1 && self.plan.inference.is_steady_state(),
        };
        self.cases.iter_mut().for_each(|case| case.batcher.terms = terms);
        if self.plan.shape == Shape::ColdStart {
            self.start_cold(positions[0]).await?;
        } else if self.plan.inference.took_turns {
            self.measure(&positions, true).await?;
        } else {
            for (index, &position) in positions.iter().enumerate() {
                self.measure(&[position], index + 1 == positions.len()).await?;
            }
        }
        let may_run_wasm = self.host.may_have_debugger()
            || self.spec.cases.iter().any(|(_, case)| case.key.language != Language::Js);
        if self.spec.clock.is_none() && may_run_wasm && !self.plan.inference.is_smoke_test() {
            let reply = self.ask(0, Request::Ask(Query::ProbeEngine)).await?;
            self.outcome.is_unoptimised = reply == Reply::Engine { is_unoptimised: true };
        }
        let closes = (0..self.handles.len()).map(|position| (position, Request::Ask(Query::Close))).collect();
        for (position, reply) in self.ask_side_by_side(closes, self.setups_at_once()).await? {
            if let Reply::Opened(later) = reply {
                let state_change = later.state_change.clone().filter(|_| self.plan.checks.repeats_setup);
                self.cases[position].fork.facts.update(Facts { state_change, ..later });
            }
        }
        Ok(())
    }

    async fn spawn(&mut self, order: &[usize]) -> Result<(), Failure> {
        self.host.begin_round(self.spec.ordinal, self.spec.seed);
        let mut spawned = BTreeMap::new();
        for &position in order {
            if self.owner_of_fork(position) != position {
                continue;
            }
            let (source, salt) = (self.spec.cases[position].1.source, self.random.u32(..));
            let fork = self.host.spawn(source, self.plan.forks.threads, salt).await;
            spawned.insert(position, fork.map_err(|error| Failure::of_spawn(position, error))?);
        }
        self.handles = spawned.into_values().collect();
        self.spawn_neighbours().await?;
        let neighbours = self.neighbours.iter_mut().map(|fork| (0, fork));
        for (position, fork) in self.handles.iter_mut().enumerate().chain(neighbours) {
            fork.started().await.map_err(|error| Failure::of_spawn(position, error))?;
        }
        Ok(())
    }

    /// Takes the cases at `positions` through their whole life.
    async fn measure(&mut self, positions: &[usize], with_neighbours: bool) -> Result<(), Failure> {
        let (is_cold, rivals) = (self.plan.shape.is_cold(), self.rivals_among(positions));
        for (position, facts) in self.set_up(positions).await? {
            self.cases[position].fork.facts = facts;
        }
        if self.plan.checks.compares_answers && !is_cold && self.spec.ordinal < ANSWERING_ROUNDS {
            let asked =
                rivals.iter().map(|&at| (at, Request::Ask(Query::Answer { slot: self.slot(at) }))).collect();
            for (position, reply) in self.ask_side_by_side(asked, self.setups_at_once()).await? {
                let Reply::Answer(answer) = reply else { return Err(Failure::unexpected_reply(position)) };
                self.cases[position].fork.answer = answer;
            }
        }
        match self.plan.shape {
            Shape::Smoke | Shape::ColdStart => {}
            Shape::SingleShot { warmup_batches } | Shape::Fixed { warmup_batches } => {
                self.warm_up_as_asked(positions, warmup_batches).await?
            }
            Shape::Auto => self.warm_up(positions).await?,
        }
        if self.plan.checks.counts_events {
            for &position in positions {
                self.start_counters(position).await;
            }
        }
        let is_alone = self.plan.forks.threads == 1 && self.neighbours.is_empty();
        self.host
            .turns_begin(&mut self.handles, self.plan.inference.took_turns && !is_cold && is_alone)
            .await;
        self.take_turns(positions, with_neighbours).await?;
        self.host.turns_end(&mut self.handles).await;
        if self.spec.ordinal == 0 && !self.plan.inference.is_smoke_test() {
            for position in rivals {
                self.inspect(position).await?;
            }
        }
        Ok(())
    }

    /// Two setups might write to one file and read each other's. The first round shows whether they write at all.
    fn setups_at_once(&self) -> usize {
        let may_write = self.spec.ordinal == 0 || self.host.have_setups_written();
        if may_write && self.host.forks_can_conflict() { 1 } else { self.host.forks_at_once() }
    }

    /// Sets the cases up. Those that are set up side by side all get the slowest one's time as their `setup_us`.
    async fn set_up(&mut self, positions: &[usize]) -> Result<Vec<(usize, Facts)>, Failure> {
        let (mut all_facts, threads) = (Vec::new(), self.plan.forks.threads);
        for together in positions.chunks(self.setups_at_once()) {
            let open = |&position: &usize| {
                let cases =
                    self.cases_in_fork(position).iter().map(|(_, case)| case.key.as_declared()).collect();
                (position, Request::Ask(Query::Open { cases, slot: self.slot(position), threads, thread: 0 }))
            };
            let (opens, started_us) = (together.iter().map(open).collect(), self.elapsed_us());
            let replies =
                self.ask_side_by_side(opens, together.len()).await.map_err(|failure| match failure {
                    // Nothing but the setup has run yet. Other failures name their own line.
                    Failure::Case(at, error) if error.is_timeout() => {
                        Failure::Case(at, ForkError::InSetup(error.into()))
                    }
                    failure => failure,
                })?;
            for (position, reply) in replies {
                let Reply::Opened(facts) = reply else { return Err(Failure::unexpected_reply(position)) };
                self.cases[position].fork.setup_us = self.elapsed_us() - started_us;
                all_facts.push((position, facts));
            }
        }
        Ok(all_facts)
    }

    fn addressed(&self, position: usize, batch: BatchRequest) -> BatchRequest {
        BatchRequest { slot: self.slot(position), clock_step_ns: self.plan.demo.clock_step_ns, ..batch }
    }

    async fn time(&mut self, position: usize, batch: BatchRequest) -> Result<(Batch, Timed), Failure> {
        let reply = self.ask(position, Request::Batch(self.addressed(position, batch))).await?;
        let Reply::Timed(timed) = reply else { return Err(Failure::unexpected_reply(position)) };
        let calls = batch.ops * batch.readings.unwrap_or(1);
        Ok((Batch(self.elapsed_us(), calls, timed.ns), timed))
    }

    async fn ask(&mut self, position: usize, request: Request) -> Result<Reply, Failure> {
        self.handle(position).send(&request);
        self.reply_to(position, &request).await
    }

    /// Sends requests whose times are not compared, `at_once` at a time. A fork with threads has the machine to itself.
    async fn ask_side_by_side(
        &mut self,
        requests: Vec<(usize, Request)>,
        at_once: usize,
    ) -> Result<Vec<(usize, Reply)>, Failure> {
        let is_alone = self.plan.demo.shares_a_fork || self.plan.forks.threads > 1;
        let mut replies = Vec::new();
        for together in requests.chunks(if is_alone { 1 } else { at_once }) {
            for (lane, (position, request)) in together.iter().enumerate() {
                self.handle(*position).send_in_lane(request, lane);
            }
            for (position, request) in together {
                replies.push((*position, self.reply_to(*position, request).await?));
            }
        }
        Ok(replies)
    }

    async fn reply_to(&mut self, position: usize, request: &Request) -> Result<Reply, Failure> {
        let (forks, searches) = (&self.plan.forks, self.spec.cases[position].1.key.locator.is_some());
        let asked_for_ns: f64 = [forks.batch_ns, forks.warmup_batch_ns].into_iter().flatten().sum();
        let timeout_ns = match request {
            Request::Ask(Query::Open { .. } | Query::Close) if searches => {
                SEARCH_TIMEOUT_FACTOR * forks.timeout_ns
            }
            Request::Batch(_) => forks.timeout_ns + 2.0 * asked_for_ns,
            _ => forks.timeout_ns,
        };
        let reply = self.handle(position).receive(timeout_ns).await;
        reply.and_then(|reply| Ok(reply.checked()?)).map_err(|cause| Failure::Case(position, cause))
    }

    fn handle(&mut self, position: usize) -> &mut H::Fork {
        let owner = self.owner_of_fork(position);
        &mut self.handles[owner]
    }

    /// All but the empty loop.
    fn rivals_among(&self, positions: &[usize]) -> Vec<usize> {
        positions.iter().copied().filter(|&at| self.spec.cases[at].1.role != Role::EmptyLoop).collect()
    }

    /// The calls in every batch, if the timings do not decide that.
    fn fixed_calls(&self) -> Option<u32> {
        if self.plan.inference.is_smoke_test() {
            Some(1)
        } else {
            self.plan.forks.batch_calls.or(self.plan.shape.is_cold().then_some(1))
        }
    }

    fn step_ns(&self) -> f64 {
        self.plan.demo.step_ns(self.clock.step_ns)
    }

    fn usual_batch_ns(&self) -> f64 {
        batching::batch_ns(self.spec.pace.batch_ns, self.step_ns(), self.plan.forks.threads)
    }

    fn elapsed_us(&self) -> u64 {
        ((self.host.now_ns() - self.started_ns) / 1e3) as u64
    }

    /// By 32-bit draws, so that a seed gives the same order in wasm and natively.
    fn shuffled(&mut self, positions: &[usize]) -> Vec<usize> {
        let mut positions = positions.to_vec();
        for last in (1..positions.len()).rev() {
            positions.swap(last, self.random.u32(..=last as u32) as usize);
        }
        positions
    }

    fn finish(mut self, dropped: Option<Dropped>) -> RoundOutcome {
        self.handles.clear();
        self.neighbours.clear();
        for Running { fork, events, .. } in &mut self.cases {
            fork.events.extend(events.iter().map(|(name, event)| (name.clone(), event.total / event.calls)));
            if let Some(readings) = &mut fork.readings {
                let mut merged = BTreeMap::new();
                readings.histogram.iter().for_each(|&(ns, count)| *merged.entry(ns).or_insert(0) += count);
                readings.histogram = merged.into_iter().collect();
            }
        }
        let round = Round {
            set: self.spec.set,
            target: self.spec.target,
            duration_us: self.elapsed_us(),
            step_ns: self.step_ns(),
            dropped,
            stage: self.spec.stage,
            is_fork_by_fork: false,
            neighbours_us: self.outcome.round.neighbours_us,
            forks: self.cases.into_iter().map(|case| case.fork).collect(),
        };
        RoundOutcome { round, ..self.outcome }
    }
}
