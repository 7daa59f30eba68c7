//! A machine whose truth is known. The real schedule, round and timing loop run on it; only the
//! clock and the code under test are fake.

use std::cell::RefCell;
use std::rc::Rc;
use tickbench_abi::protocol::{Answer, CaseKey, ClockProfile, Facts, Group, Manifest, Query, Reply, Request};
use tickbench_abi::timing;
use tickbench_abi::timing::{Clock, Step, Subject};
use tickbench_analysis::{SetResult, analyse};
use tickbench_engine::drive::{Ended, Halt, Observer, Targets, drive};
use tickbench_engine::extend::extended;
use tickbench_engine::host::{ForkHandle, Host, SpawnError};
use tickbench_engine::layout::{Part, lay_out};
use tickbench_engine::round::{RoundOutcome, RoundSpec, run_round};
use tickbench_engine::schedule::Schedule;
use tickbench_model::record::{Environment, Record};

#[derive(Clone, Copy, Debug)]
pub struct ClockModel {
    pub step_ns: f64,
    pub read_ns: f64,
    /// Each step ticks at its own hashed threshold, as in Chromium and Firefox.
    pub is_jittered: bool,
}

pub const NATIVE: ClockModel = ClockModel { step_ns: 1.0, read_ns: 25.0, is_jittered: false };
pub const CHROMIUM_ISOLATED: ClockModel = ClockModel { step_ns: 5e3, read_ns: 300.0, is_jittered: true };
pub const CHROMIUM: ClockModel = ClockModel { step_ns: 100e3, ..CHROMIUM_ISOLATED };
pub const FIREFOX_ISOLATED: ClockModel = ClockModel { step_ns: 20e3, read_ns: 100.0, is_jittered: false };
pub const FIREFOX: ClockModel = ClockModel { step_ns: 1e6, read_ns: 100.0, is_jittered: true };
pub const WEBKIT: ClockModel = ClockModel { step_ns: 1e6, read_ns: 75.0, is_jittered: false };
pub const RESIST_FINGERPRINTING: ClockModel = ClockModel { step_ns: 16.667e6, ..FIREFOX };

impl ClockModel {
    pub fn reading(&self, true_ns: f64) -> f64 {
        let steps = true_ns / self.step_ns;
        let has_ticked = self.is_jittered && steps.fract() >= fastrand::Rng::with_seed(steps as u64).f64();
        (steps.floor() + f64::from(u8::from(has_ticked))) * self.step_ns
    }

    pub fn calibrate(&self) -> Result<ClockProfile, String> {
        let now_ns = std::cell::Cell::new(12_345.0);
        tickbench_abi::calibrate::calibrate(|| self.reading(now_ns.replace(now_ns.get() + self.read_ns)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub clock: ClockModel,
    /// The standard deviation of a fork's speed, as a fraction.
    pub fork_spread: f64,
    pub batch_spread: f64,
    /// The amplitude of a slow swing in speed.
    pub drift: f64,
    /// While a neighbour is busy, the chance in each millisecond of losing the core for three.
    pub burst_rate: f64,
    /// Half the time, in spells of 4 ms, the core is slower by this fraction.
    pub slow_spells: f64,
    /// One fork in seven, at random, is slower by this fraction.
    pub rare_slow_fork: f64,
    /// The host cannot start a fork once it has started this many.
    pub fork_limit: u32,
}

impl Machine {
    pub const fn quiet(clock: ClockModel) -> Machine {
        Machine {
            clock,
            fork_spread: 0.005,
            batch_spread: 0.01,
            drift: 0.0,
            burst_rate: 0.0,
            slow_spells: 0.0,
            rare_slow_fork: 0.0,
            fork_limit: u32::MAX,
        }
    }
}

/// When a body's rare cost comes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrival {
    /// After exactly so many calls.
    Regular,
    /// With the same chance in every call.
    Poisson,
    /// The same, and its length follows Pareto's law with an exponent of 2.5.
    HeavyTailed,
}

#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub call_ns: f64,
    /// Once in so many calls, this many nanoseconds more.
    pub rare_cost: Option<(u64, f64)>,
    pub arrival: Arrival,
    /// Making one input takes this long, and so many are made at once.
    pub inputs: Option<(f64, u32)>,
    /// Every second call takes this much longer.
    pub odd_calls_ns: f64,
    /// It starts three times as slow, and the excess decays with this time constant.
    pub warm_up_ns: f64,
    /// It is 20 times as slow until it has made this many calls.
    pub slow_calls: u64,
    /// The fraction by which it slows in each millisecond that it runs.
    pub leak_per_ms: f64,
    /// Odd forks, or odd batches, take this much longer as a fraction.
    pub odd_forks: f64,
    pub odd_batches: f64,
    /// It takes this much longer while another tenant shares its caches, in spells of 60 ms.
    pub in_spells: f64,
    /// One fork in seven of this body alone is slower by this fraction.
    pub rare_slow_fork: f64,
    /// The first call after each setup takes this much longer.
    pub first_call_ns: f64,
    /// A batch takes one call's time, whatever its size.
    pub is_folded: bool,
    pub is_debug: bool,
    pub answer: u32,
    /// Its batches fail from this fork on, counting from 1.
    pub fails_from_fork: Option<u32>,
}

impl Body {
    pub const fn of(call_ns: f64) -> Body {
        Body {
            call_ns,
            rare_cost: None,
            arrival: Arrival::Regular,
            inputs: None,
            odd_calls_ns: 0.0,
            warm_up_ns: 0.0,
            slow_calls: 0,
            leak_per_ms: 0.0,
            odd_forks: 0.0,
            odd_batches: 0.0,
            in_spells: 0.0,
            rare_slow_fork: 0.0,
            first_call_ns: 0.0,
            is_folded: false,
            is_debug: false,
            answer: 0,
            fails_from_fork: None,
        }
    }

    pub fn true_ns(&self) -> f64 {
        self.call_ns * (1.0 + self.rare_slow_fork / 7.0)
            + self.odd_calls_ns / 2.0
            + self.rare_cost.map_or(0.0, |(calls, ns)| ns / calls as f64)
    }
}

pub const EMPTY_LOOP_NS: f64 = 0.3;
pub const FINE: Machine = Machine::quiet(CHROMIUM_ISOLATED);
pub const PLAIN: Body = Body::of(300.0);

struct World {
    machine: Machine,
    bodies: Vec<Body>,
    random: fastrand::Rng,
    now_ns: f64,
    forks_of: Vec<u32>,
    live_forks: usize,
    started_forks: u32,
    outcome: Simulated,
    work_ns: f64,
    spent_ns: f64,
}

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
    body: Body,
    number: u32,
    speed: f64,
    calls: u64,
    batches: u64,
    ran_ns: f64,
    is_fresh: bool,
}

impl Host for Shared {
    type Fork = FakeFork;

    fn min_warmup_ns(&self) -> f64 {
        10e6
    }

    async fn spawn(&mut self, _: usize, threads: u32, _: u32) -> Result<FakeFork, SpawnError> {
        let mut world = self.0.borrow_mut();
        world.started_forks += 1;
        if world.started_forks > world.machine.fork_limit {
            return Err(SpawnError::Host("out of processes".into()));
        }
        (world.now_ns, world.live_forks) = (world.now_ns + 14e6, world.live_forks + 1);
        world.outcome.most_live_forks = world.outcome.most_live_forks.max(world.live_forks);
        let bad_luck = if world.random.u32(..7) == 0 { world.machine.rare_slow_fork } else { 0.0 };
        // The machine has two cores.
        let crowding = f64::from(threads.div_ceil(2));
        let speed = crowding * (1.0 + bad_luck + world.machine.fork_spread * world.normal());
        Ok(FakeFork {
            world: self.clone(),
            pending: None,
            body: Body::of(EMPTY_LOOP_NS),
            number: 0,
            speed,
            calls: 0,
            batches: 0,
            ran_ns: 0.0,
            is_fresh: true,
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
        world.now_ns += 50e3 + 100e3 * world.random.f64();
    }

    async fn receive(&mut self, _: f64) -> Result<Reply, String> {
        let clock = self.world.clone();
        Ok(timing::serve(self.pending.take().ok_or("nothing was asked")?, self, &clock).await)
    }
}

impl Subject for FakeFork {
    async fn ask(&mut self, query: Query) -> Result<Reply, String> {
        Ok(match query {
            Query::Open { cases, slot, .. } => {
                let mut world = self.world.0.borrow_mut();
                if let Some(index) =
                    cases[slot].locator.map(|index| index as usize).filter(|_| self.number == 0)
                {
                    world.forks_of[index] += 1;
                    (self.body, self.number) = (world.bodies[index], world.forks_of[index]);
                    if self.body.rare_slow_fork > 0.0 && world.random.u32(..7) == 0 {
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

    async fn step(&mut self, _: usize, step: Step, ops: u32) -> Result<u32, String> {
        self.batches += u64::from(step == Step::BeginIteration);
        let Some((input_ns, at_once)) = self.body.inputs.filter(|_| step == Step::Prepare) else {
            return Ok(ops);
        };
        self.world.0.borrow_mut().now_ns += input_ns * f64::from(ops.min(at_once));
        Ok(ops.min(at_once))
    }

    async fn run(&mut self, _: usize, ops: u32) -> Result<(), String> {
        let (body, mut world) = (self.body, self.world.0.borrow_mut());
        if body.fails_from_fork.is_some_and(|first| self.number >= first) {
            return Err("it broke".into());
        }
        let coldness = if body.warm_up_ns > 0.0 { 2.0 * (-self.ran_ns / body.warm_up_ns).exp() } else { 0.0 };
        let coldness = coldness + if self.calls < body.slow_calls { 19.0 } else { 0.0 };
        let second_speed = body.odd_forks * f64::from(self.number % 2)
            + body.odd_batches * (self.batches % 2) as f64
            + if world.is_in_spell(60e6) { body.in_spells } else { 0.0 };
        let factor = (1.0 + coldness + second_speed + body.leak_per_ms * self.ran_ns / 1e6)
            * (1.0 + world.machine.batch_spread * world.normal());
        let calls_after = self.calls + u64::from(ops);
        let odd_ns = (calls_after / 2 - self.calls / 2) as f64 * body.odd_calls_ns;
        let rare_ns = odd_ns + world.rare_ns(&body, self.calls, ops.into());
        let first_ns = if std::mem::take(&mut self.is_fresh) { body.first_call_ns } else { 0.0 };
        let work_ns = self.speed
            * (body.call_ns * factor * if body.is_folded { 1.0 } else { f64::from(ops) }
                + rare_ns
                + first_ns);
        (self.calls, self.ran_ns) = (calls_after, self.ran_ns + work_ns);
        world.work(work_ns);
        Ok(())
    }
}

/// Cases named a, b, c and so on, as one group.
pub fn part(count: usize) -> Part {
    let name = |index: usize| {
        if index < 26 { char::from(b'a' + index as u8).to_string() } else { format!("case {index}") }
    };
    let cases = (0..count)
        .map(|index| CaseKey { name: name(index), locator: Some(index as u32), ..CaseKey::default() })
        .collect();
    Part {
        manifest: Manifest { title: String::new(), groups: vec![Group { cases, ..Group::default() }] },
        ..Part::default()
    }
}

/// One whole run.
pub fn simulate(machine: Machine, bodies: &[Body], settings: &[(&str, &str)], seed: u32) -> Simulated {
    simulate_parts(machine, bodies, &[part(bodies.len())], settings, seed)
}

/// The analysis of one run.
pub fn result(machine: Machine, bodies: &[Body], settings: &[(&str, &str)]) -> SetResult {
    analyse(&simulate(machine, bodies, settings, 7).record).set_results.remove(0)
}

pub fn simulate_parts(
    machine: Machine,
    bodies: &[Body],
    parts: &[Part],
    settings: &[(&str, &str)],
    seed: u32,
) -> Simulated {
    // Calibration has tests of its own, and would be most of the work here.
    let clock = ClockProfile {
        step_ns: machine.clock.step_ns.max(machine.clock.read_ns),
        read_ns: machine.clock.read_ns,
        ..ClockProfile::default()
    };
    let target = Environment {
        target: if machine.clock.step_ns > NATIVE.step_ns { "simulated" } else { "native" }.into(),
        engine: "Model 1".into(),
        isolated: (machine.clock.step_ns > NATIVE.step_ns).then_some(true),
        clock: Some(clock),
        ..Environment::default()
    };
    let record = lay_out("Simulated", parts, &settings.iter().copied().collect(), vec![target])
        .expect("the settings are valid");
    run(machine, bodies, Schedule::new(record, seed, 1_798_000_000_000))
}

/// What "Keep measuring" makes of a run.
pub fn keep_measuring(machine: Machine, bodies: &[Body], record: Record) -> Record {
    run(machine, bodies, extended(record).and_then(Schedule::resume).expect("the record is ours")).record
}

fn run(machine: Machine, bodies: &[Body], schedule: Schedule) -> Simulated {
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
        outcome: Simulated::default(),
        work_ns: 0.0,
        spent_ns: 0.0,
    };
    let mut host = Shared(Rc::new(RefCell::new(world)));
    let mut overrun = Overrun(None);
    let Ended { record, halt, .. } = pollster::block_on(drive(schedule, &mut host, &mut overrun));
    let world = host.0.borrow();
    Simulated {
        record,
        slowdown: world.spent_ns / world.work_ns,
        most_live_forks: world.outcome.most_live_forks,
        host_error: halt.map(|halt| halt.to_string()),
        overrun_ns: overrun.0,
    }
}

impl Targets for Shared {
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt> {
        run_round(self, &spec).await.map_err(Halt::Host)
    }
}

struct Overrun(Option<f64>);

impl Observer for Overrun {
    async fn before_round(&mut self, _: &Schedule, _: &RoundSpec) {}

    fn will_overrun(&mut self, least_ns: f64) {
        self.0 = Some(least_ns);
    }
}
