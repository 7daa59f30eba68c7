//! One round: a fresh fork for each case, warmed up, then taking turns in seeded order.

mod inspect;
mod late_tier;
mod turns;

use super::plan::{Mode, Plan};
use super::sizing;
use super::{ForkHandle, Host, OUT_OF_TURN, calibrate};
use crate::protocol::{Batch, ClockProfile, Query, Reply, Request, Timed};
use crate::record::{Case, Dropped, Fork, Role, Round, Sample};
use crate::settings::Settings;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MAX_RESTARTS: u32 = 2;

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
    pub settings: Settings,
    /// Decides order, salts and dither.
    pub seed: u32,
    /// How many rounds of this set have counted so far. The first ones also inspect the cases.
    pub ordinal: u32,
    /// Those rounds suggest that a case has slow batches of its own.
    pub has_rare_cost: bool,
    /// In the first of them, a case got much faster long after it seemed warm.
    pub has_late_tier: bool,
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
    pub stuck_in_baseline: bool,
    /// A case got much faster long after it seemed warm.
    pub has_late_tier: bool,
    /// Time spent waiting for that in vain. It should not cost the set its other rounds.
    pub unbudgeted_us: u64,
}

/// Runs a round. A case that fails ends the round and is named in it.
pub async fn run_round<H: Host>(host: &mut H, spec: &RoundSpec) -> RoundOutcome {
    let mut runner = Runner {
        started_ns: host.now_ns(),
        host,
        spec,
        plan: Plan::default(),
        random: fastrand::Rng::with_seed(spec.seed.into()),
        clock: spec.clock.clone().unwrap_or_default(),
        handles: Vec::new(),
        neighbours: Vec::new(),
        active: 0,
        forks: spec.cases.iter().map(|(case, _)| Fork { case: *case, ..Fork::default() }).collect(),
        outcome: RoundOutcome::default(),
    };
    let failure = runner.run().await.err();
    runner.finish(failure)
}

struct Runner<'a, H: Host> {
    host: &'a mut H,
    spec: &'a RoundSpec,
    plan: Plan,
    random: fastrand::Rng,
    clock: ClockProfile,
    started_ns: f64,
    handles: Vec<H::Fork>,
    neighbours: Vec<H::Fork>,
    /// The position of the case that a failure would belong to.
    active: usize,
    forks: Vec<Fork>,
    outcome: RoundOutcome,
}

/// A warmed-up case: its position in the round, and what one of its batches looks like.
#[derive(Clone, Copy)]
struct Ready {
    position: usize,
    call_ns: f64,
    calls: u32,
}

impl<H: Host> Runner<'_, H> {
    async fn run(&mut self) -> Result<(), String> {
        self.plan = Plan::parse(&self.spec.settings)?;
        let mut positions: Vec<usize> = (0..self.forks.len()).collect();
        if self.plan.reverse {
            positions.reverse();
        }
        // Forks start in random order, so that being first (a core, a place in memory) favours no case.
        let started = if self.plan.interleave { self.shuffled(&positions) } else { positions.clone() };
        self.spawn(&started).await?;
        if self.plan.interleave {
            self.measure(&started, true).await?;
        } else {
            for (index, &position) in positions.iter().enumerate() {
                self.measure(&[position], index + 1 == positions.len()).await?;
            }
        }
        if self.spec.clock.is_none() && !self.plan.test {
            let reply = self.ask(0, Request::Ask(Query::ProbeEngine)).await?;
            self.outcome.stuck_in_baseline = reply == Reply::Engine { stuck_in_baseline: true };
        }
        for position in 0..self.handles.len() {
            self.ask(position, Request::Ask(Query::Close)).await?;
        }
        Ok(())
    }

    async fn spawn(&mut self, order: &[usize]) -> Result<(), String> {
        let mut spawned = BTreeMap::new();
        for &position in order.iter().filter(|&&position| position == 0 || !self.plan.shared_fork) {
            self.active = position;
            let source = self.spec.cases[position].1.source;
            spawned.insert(position, self.host.spawn(source, self.plan.threads, self.random.u32(..)).await?);
        }
        self.handles = spawned.into_values().collect();
        for _ in 0..self.plan.neighbours {
            self.neighbours.push(self.host.spawn(self.spec.cases[0].1.source, 1, 0).await?);
        }
        for (position, fork) in self.handles.iter_mut().enumerate() {
            self.active = position;
            fork.started().await?;
        }
        for neighbour in &mut self.neighbours {
            neighbour.started().await?;
        }
        if self.spec.clock.is_none() {
            self.active = 0;
            self.clock = calibrate(&mut self.handles[0], false).await?;
            self.outcome.clock = Some(self.clock.clone());
        }
        Ok(())
    }

    /// Takes the cases at `positions` through their whole life, by turns.
    async fn measure(&mut self, positions: &[usize], with_neighbours: bool) -> Result<(), String> {
        let is_cold = self.plan.test || self.plan.mode() == Mode::SingleShot;
        for &position in positions {
            self.forks[position].facts = self.open(position).await?;
            // Two forks, to tell an answer that differs between cases from one that is just random.
            if self.plan.check_answers && !is_cold && self.spec.ordinal < 2 && !self.is_floor(position) {
                let slot = self.slot(position);
                let Reply::Answer(answer) = self.ask(position, Request::Ask(Query::Answer { slot })).await?
                else {
                    return Err(OUT_OF_TURN.into());
                };
                self.forks[position].answer = answer;
            }
        }
        let mut ready =
            if is_cold { self.warm_up_by_count(positions).await? } else { self.warm_up(positions).await? };
        if !is_cold && self.await_late_tier(&ready).await? {
            ready = self.warm_up(positions).await?;
        }
        self.take_turns(&mut ready, is_cold, with_neighbours).await?;
        // Timings can lie flat for a while before a JIT's next tier arrives. What came before it was warm-up.
        for _ in 0..if is_cold || self.plan.warmup_iterations.is_some() { 0 } else { MAX_RESTARTS } {
            if !positions
                .iter()
                .any(|&position| sizing::has_sped_up(&self.forks[position].samples, self.step_ns()))
            {
                break;
            }
            for &position in positions {
                let fork = &mut self.forks[position];
                fork.warmup.append(&mut fork.samples);
                fork.readings = None;
            }
            ready = self.warm_up(positions).await?;
            self.take_turns(&mut ready, is_cold, with_neighbours).await?;
        }
        if self.spec.ordinal == 0 && !self.plan.test {
            for case in ready {
                self.inspect(case).await?;
            }
        }
        Ok(())
    }

    async fn open(&mut self, position: usize) -> Result<crate::protocol::Facts, String> {
        let held =
            if self.plan.shared_fork { &self.spec.cases[..] } else { &self.spec.cases[position..=position] };
        let cases = held.iter().map(|(_, case)| case.key.clone()).collect();
        let query = Query::Open { cases, slot: self.slot(position), threads: self.plan.threads, thread: 0 };
        match self.ask(position, Request::Ask(query)).await? {
            Reply::Opened(facts) => Ok(facts),
            _ => Err(OUT_OF_TURN.into()),
        }
    }

    async fn time(&mut self, position: usize, batch: Batch) -> Result<(Sample, Timed), String> {
        let batch = Batch { slot: self.slot(position), clock_step_ns: self.plan.clock_step_ns, ..batch };
        let Reply::Timed(timed) = self.ask(position, Request::Batch(batch)).await? else {
            return Err(OUT_OF_TURN.into());
        };
        Ok((Sample(self.elapsed_us(), batch.ops * batch.readings.unwrap_or(1), timed.ns), timed))
    }

    async fn ask(&mut self, position: usize, request: Request) -> Result<Reply, String> {
        self.active = position;
        let asked_for_ns =
            [self.plan.iteration_time_ns, self.plan.warmup_time_ns].into_iter().flatten().sum::<f64>();
        let handle = &mut self.handles[if self.plan.shared_fork { 0 } else { position }];
        handle.ask(&request, self.plan.timeout_ns + 2.0 * asked_for_ns).await
    }

    fn slot(&self, position: usize) -> usize {
        if self.plan.shared_fork { position } else { 0 }
    }

    fn is_floor(&self, position: usize) -> bool {
        self.spec.cases[position].1.role == Role::Floor
    }

    fn step_ns(&self) -> f64 {
        self.clock.step_ns.max(self.plan.clock_step_ns.unwrap_or(0) as f64)
    }

    fn batch_ns(&self) -> f64 {
        self.plan.iteration_time_ns.unwrap_or(sizing::batch_ns(self.step_ns(), self.plan.threads))
    }

    fn elapsed_us(&self) -> u64 {
        ((self.host.now_ns() - self.started_ns) / 1e3) as u64
    }

    /// By 32-bit draws, so that a seed gives the same order in wasm and natively.
    fn shuffled<T: Copy>(&mut self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        for last in (1..items.len()).rev() {
            items.swap(last, self.random.u32(..=last as u32) as usize);
        }
        items
    }

    fn finish(mut self, failure: Option<String>) -> RoundOutcome {
        self.handles.clear();
        self.neighbours.clear();
        for readings in self.forks.iter_mut().filter_map(|fork| fork.readings.as_mut()) {
            let mut merged = BTreeMap::new();
            readings.histogram.iter().for_each(|&(ns, count)| *merged.entry(ns).or_insert(0) += count);
            readings.histogram = merged.into_iter().collect();
        }
        let round = Round {
            set: self.spec.set,
            target: self.spec.target,
            duration_us: self.elapsed_us(),
            step_ns: self.step_ns(),
            dropped: failure.map(|message| Dropped::Failed { case: self.forks[self.active].case, message }),
            forks: self.forks,
        };
        RoundOutcome { round, ..self.outcome }
    }
}
