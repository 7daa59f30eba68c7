//! A host and its forks, which spend fake time as the models say.

use super::models::{Arrival, Body, EMPTY_LOOP_NS, Machine};
use std::cell::RefCell;
use std::rc::Rc;
use tickbench_abi::protocol::{Answer, Facts, Query, Reply, Request};
use tickbench_abi::timing;
use tickbench_abi::timing::{Clock, Step, Subject};
use tickbench_engine::drive::{Ended, Halt, Observer, Targets, drive};
use tickbench_engine::error::{ForkError, SpawnError};
use tickbench_engine::host::{ForkHandle, Host};
use tickbench_engine::round::{RoundOutcome, RoundSpec, run_round};
use tickbench_engine::schedule::Schedule;
use tickbench_model::record::Record;

/// On a busy machine, compiling waits this many times its own length on average.
const BUSY_COMPILE_FACTOR: f64 = 10.0;

/// As measured on a real core: after so long in a setup, calls are so much slower for 2 ms.
const LONG_SETUP_NS: f64 = 3e6;
const AFTER_SETUP_FACTOR: f64 = 1.4;

#[derive(Default)]
pub struct Simulated {
    pub record: Record,
    /// By how much drift and neighbours slowed all the work of this run.
    pub slowdown: f64,
    pub most_live_forks: usize,
    /// What stopped the run early.
    pub host_error: Option<String>,
    /// How long the run said that it would take, if its budget could not be met.
    pub overrun_ns: Option<f64>,
}

struct World {
    machine: Machine,
    bodies: Vec<Body>,
    random: fastrand::Rng,
    now_ns: f64,
    forks_of: Vec<u32>,
    live_forks: usize,
    started_forks: u32,
    most_live_forks: usize,
    work_ns: f64,
    spent_ns: f64,
    /// Until then, the core is slow from a long setup.
    slow_until_ns: f64,
    /// What this round's input does to every call.
    input_factor: f64,
    /// How many forks were last asked to work side by side.
    lanes: usize,
}

impl World {
    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.random.f64()).ln()).sqrt() * (std::f64::consts::TAU * self.random.f64()).cos()
    }

    /// Time is cut into spells of this length, and a random half of them are on.
    fn is_in_spell(&self, length_ns: f64) -> bool {
        fastrand::Rng::with_seed((self.now_ns / length_ns) as u64).bool()
    }

    /// The rare costs of so many calls, which follow `calls_before` others.
    fn rare_ns(&mut self, body: &Body, calls_before: u64, calls: u64) -> f64 {
        let Some((period, ns)) = body.rare_cost else { return 0.0 };
        if body.arrival == Arrival::Regular {
            return ((calls_before + calls) / period - calls_before / period) as f64 * ns;
        }
        let (mut periods_left, mut total_ns) = (calls as f64 / period as f64, 0.0);
        loop {
            periods_left += (1.0 - self.random.f64()).ln();
            if periods_left < 0.0 {
                return total_ns;
            }
            let pareto = 0.6 * (1.0 - self.random.f64()).powf(-0.4);
            total_ns += if body.arrival == Arrival::HeavyTailed { pareto * ns } else { ns };
        }
    }

    /// A compiler's thread has no claim on a core, so a neighbour delays it far more than it delays a fork.
    fn compile_delay_ns(&mut self, compile_ns: f64) -> f64 {
        let is_crowded = self.lanes > 1 && self.machine.crowding > 0.0;
        if self.machine.burst_rate == 0.0 && !is_crowded || compile_ns == 0.0 {
            return compile_ns;
        }
        compile_ns * (1.0 - BUSY_COMPILE_FACTOR * (1.0 - self.random.f64()).ln())
    }

    fn work(&mut self, work_ns: f64) {
        let spell = if self.is_in_spell(4e6) { self.machine.slow_spells } else { 0.0 };
        let mut spent_ns = work_ns * (1.0 + spell) * (1.0 + self.machine.drift * (self.now_ns / 1e9).sin());
        let is_busy = self.machine.burst_rate > 0.0 && self.is_in_spell(400e6);
        let mut left_ns = if is_busy { work_ns } else { 0.0 };
        while left_ns > 0.0 {
            left_ns += (1.0 - self.random.f64()).ln() * 1e6 / self.machine.burst_rate;
            spent_ns += if left_ns > 0.0 { 3e6 } else { 0.0 };
        }
        (self.now_ns, self.work_ns, self.spent_ns) =
            (self.now_ns + spent_ns, self.work_ns + work_ns, self.spent_ns + spent_ns);
    }
}

#[derive(Clone)]
struct Shared(Rc<RefCell<World>>);

impl Clock for Shared {
    fn now_ns(&self) -> f64 {
        let mut world = self.0.borrow_mut();
        world.now_ns += world.machine.clock.read_ns;
        world.machine.clock.reading(world.now_ns)
    }

    fn time_of_day_ns(&self) -> f64 {
        Clock::now_ns(self)
    }
}

struct FakeFork {
    world: Shared,
    pending: Option<Request>,
    /// When it was asked, if that was to work beside others.
    began_ns: Option<f64>,
    body: Body,
    number: u32,
    speed: f64,
    calls: u64,
    batches: u64,
    ran_ns: f64,
    is_fresh: bool,
    asked_inputs: u32,
    /// When its last tier is ready. It is known once the fork has made the calls that trigger that tier.
    compiled_at_ns: Option<f64>,
}

impl Host for Shared {
    type Fork = FakeFork;

    fn forks_at_once(&self) -> usize {
        2
    }

    fn begin_round(&mut self, _: u32, seed: u32) {
        let mut world = self.0.borrow_mut();
        world.input_factor =
            world.machine.input_factor.powf(2.0 * fastrand::Rng::with_seed(seed.into()).f64() - 1.0);
    }

    async fn spawn(&mut self, _: usize, threads: u32, _: u32) -> Result<FakeFork, SpawnError> {
        let mut world = self.0.borrow_mut();
        world.started_forks += 1;
        if world.started_forks > world.machine.fork_limit {
            return Err(SpawnError::Host("out of processes".into()));
        }
        (world.now_ns, world.live_forks) = (world.now_ns + 14e6, world.live_forks + 1);
        world.most_live_forks = world.most_live_forks.max(world.live_forks);
        let bad_luck = if world.random.u32(..7) == 0 { world.machine.rare_slow_fork } else { 0.0 };
        // The machine has two cores.
        let crowding = f64::from(threads.div_ceil(2));
        let speed = crowding * (1.0 + bad_luck + world.machine.fork_spread * world.normal());
        Ok(FakeFork {
            world: self.clone(),
            pending: None,
            began_ns: None,
            body: Body::of(EMPTY_LOOP_NS),
            number: 0,
            speed,
            calls: 0,
            batches: 0,
            ran_ns: 0.0,
            is_fresh: true,
            asked_inputs: 0,
            compiled_at_ns: None,
        })
    }

    fn now_ns(&self) -> f64 {
        self.0.borrow().now_ns
    }
}

impl Drop for FakeFork {
    fn drop(&mut self) {
        self.world.0.borrow_mut().live_forks -= 1;
    }
}

impl ForkHandle for FakeFork {
    fn send(&mut self, request: &Request) {
        self.pending = Some(request.clone());
        let mut world = self.world.0.borrow_mut();
        (world.now_ns, world.lanes) = (world.now_ns + 50e3 + 100e3 * world.random.f64(), 1);
    }

    fn send_in_lane(&mut self, request: &Request, lane: usize) {
        self.send(request);
        let mut world = self.world.0.borrow_mut();
        (self.began_ns, world.lanes) = (Some(world.now_ns), lane + 1);
    }

    async fn receive(&mut self, _: f64) -> Result<Reply, ForkError> {
        let clock = self.world.clone();
        // Work side by side is done one after the other, each from the time at which it began.
        let others_ended_ns = Host::now_ns(&clock);
        clock.0.borrow_mut().now_ns = self.began_ns.take().unwrap_or(others_ended_ns);
        let reply = timing::serve(self.pending.take().expect("a request was sent"), self, &clock).await;
        let ended_ns = others_ended_ns.max(Host::now_ns(&clock));
        clock.0.borrow_mut().now_ns = ended_ns;
        Ok(reply)
    }
}

impl Subject for FakeFork {
    type Error = ForkError;

    async fn ask(&mut self, query: Query) -> Result<Reply, ForkError> {
        Ok(match query {
            Query::Open { cases, slot, .. } => {
                let mut world = self.world.0.borrow_mut();
                if let Some(index) =
                    cases[slot].locator.map(|index| index as usize).filter(|_| self.number == 0)
                {
                    world.forks_of[index] += 1;
                    (self.body, self.number) = (world.bodies[index], world.forks_of[index]);
                    if self.body.lucky_forks > 0.0 && world.random.f64() < self.body.lucky_forks {
                        self.body.slow_calls /= 25;
                    }
                    let (earlier_ns, without_them) = self.body.earlier_benchmarks;
                    match cases[slot].skips_others {
                        true => self.speed += without_them,
                        false => world.now_ns += earlier_ns,
                    }
                    if self.body.rare_slow_fork > 0.0 && world.random.u32(..self.body.slow_fork_odds) == 0 {
                        self.speed += self.body.rare_slow_fork;
                    }
                }
                self.is_fresh = true;
                Reply::Opened(Facts { reopens: true, debug_build: self.body.is_debug, ..Facts::default() })
            }
            Query::Answer { .. } => Reply::Answer(Some(Answer {
                preview: self.body.answer.to_string(),
                digest: self.body.answer,
            })),
            Query::Profile { ops, .. } => {
                Reply::Profile(tickbench_abi::protocol::Profile { ops, ..Default::default() })
            }
            _ => Reply::Done,
        })
    }

    async fn step(&mut self, _: usize, step: Step, ops: u32) -> Result<u32, ForkError> {
        self.batches += u64::from(step == Step::BeginIteration);
        if step == Step::BeginIteration {
            self.asked_inputs = if ops > 0 { ops } else { u32::MAX };
        }
        let Some((input_ns, most_at_once)) = self.body.inputs.filter(|_| step == Step::Prepare) else {
            return Ok(ops);
        };
        let at_once = self.asked_inputs.min(most_at_once);
        let (mut world, making_ns) = (self.world.0.borrow_mut(), input_ns * f64::from(ops.min(at_once)));
        world.now_ns += making_ns;
        world.slow_until_ns = if making_ns > LONG_SETUP_NS { world.now_ns + 2e6 } else { 0.0 };
        Ok(ops.min(at_once))
    }

    async fn run(&mut self, _: usize, ops: u32) -> Result<(), ForkError> {
        let (body, mut world) = (self.body, self.world.0.borrow_mut());
        if ops == 0 {
            return Ok(());
        }
        if body.fails_from_fork.is_some_and(|first| self.number >= first) {
            return Err(ForkError::Failed("it broke".into()));
        }
        let coldness = if body.warm_up_ns > 0.0 { 2.0 * (-self.ran_ns / body.warm_up_ns).exp() } else { 0.0 };
        if self.compiled_at_ns.is_none() && self.calls >= body.slow_calls {
            self.compiled_at_ns = Some(world.now_ns + world.compile_delay_ns(body.compile_ns));
        }
        let is_compiled = self.compiled_at_ns.is_some_and(|at_ns| world.now_ns >= at_ns);
        let coldness = coldness + if is_compiled { 0.0 } else { body.tier_factor - 1.0 };
        let second_speed = body.odd_forks * f64::from(self.number % 2)
            + body.odd_batches * (self.batches % 2) as f64
            + if world.is_in_spell(60e6) { body.in_spells } else { 0.0 };
        let factor = (1.0 + coldness + second_speed + body.leak_per_ms * self.ran_ns / 1e6)
            * (1.0 + world.machine.batch_spread * world.normal());
        let calls_after = self.calls + u64::from(ops);
        let odd_ns = (calls_after / 2 - self.calls / 2) as f64 * body.odd_calls_ns;
        let rare_ns = odd_ns + world.rare_ns(&body, self.calls, ops.into());
        let first_ns = if std::mem::take(&mut self.is_fresh) { body.first_call_ns } else { 0.0 };
        let after_setup = if world.now_ns < world.slow_until_ns { AFTER_SETUP_FACTOR } else { 1.0 };
        let crowding = if world.lanes > 1 { 1.0 + world.machine.crowding } else { 1.0 };
        let work_ns = self.speed
            * world.input_factor
            * crowding
            * after_setup
            * (body.call_ns * factor * if body.is_folded { 1.0 } else { f64::from(ops) }
                + rare_ns
                + first_ns);
        (self.calls, self.ran_ns) = (calls_after, self.ran_ns + work_ns);
        world.work(work_ns);
        Ok(())
    }
}

pub(super) fn run(machine: Machine, bodies: &[Body], schedule: Schedule) -> Simulated {
    let (seed, rounds) = (schedule.record().seed, schedule.record().rounds.len() as u64);
    let mut random = fastrand::Rng::with_seed(u64::from(seed) << 32 | (rounds + 1));
    let (now_ns, forks_of) = (random.f64() * 1e12, vec![0; bodies.len()]);
    let world = World {
        machine,
        bodies: bodies.to_vec(),
        random,
        now_ns,
        forks_of,
        live_forks: 0,
        started_forks: 0,
        most_live_forks: 0,
        work_ns: 0.0,
        spent_ns: 0.0,
        slow_until_ns: 0.0,
        input_factor: 1.0,
        lanes: 1,
    };
    let mut host = Shared(Rc::new(RefCell::new(world)));
    let mut overrun = Overrun(None);
    let Ended { record, halt, .. } = pollster::block_on(drive(schedule, &mut host, &mut overrun));
    let world = host.0.borrow();
    Simulated {
        record,
        slowdown: world.spent_ns / world.work_ns,
        most_live_forks: world.most_live_forks,
        host_error: halt.map(|halt| halt.to_string()),
        overrun_ns: overrun.0,
    }
}

impl Targets for Shared {
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt> {
        run_round(self, &spec).await.map_err(|error| Halt::Host(error.to_string()))
    }
}

struct Overrun(Option<f64>);

impl Observer for Overrun {
    async fn before_round(&mut self, _: &Schedule, _: &RoundSpec) {}

    fn will_overrun(&mut self, least_ns: f64) {
        self.0 = Some(least_ns);
    }
}
