//! What can be simulated: clocks, machines and bodies.

use tickbench_abi::protocol::ClockProfile;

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

    pub fn calibrate(&self) -> Result<ClockProfile, tickbench_abi::calibrate::StuckClock> {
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
    /// A setup's random input makes all cases of a round up to this many times slower or faster.
    pub input_factor: f64,
    /// Forks that work side by side are slower by this fraction, and leave no core for a compiler.
    pub crowding: f64,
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
            input_factor: 1.0,
            crowding: 0.0,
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
    /// Making one input takes this long, and at most so many are made at once.
    pub inputs: Option<(f64, u32)>,
    /// Every second call takes this much longer.
    pub odd_calls_ns: f64,
    /// It starts three times as slow, and the excess decays with this time constant.
    pub warm_up_ns: f64,
    /// It is `tier_factor` times as slow until it has made this many calls.
    pub slow_calls: u64,
    pub tier_factor: f64,
    /// This share of its forks needs only a twenty-fifth of those calls.
    pub lucky_forks: f64,
    /// And then until another thread has compiled it, which takes this long on an idle machine.
    pub compile_ns: f64,
    /// The fraction by which it slows in each millisecond that it runs.
    pub leak_per_ms: f64,
    /// Odd forks, or odd batches, take this much longer as a fraction.
    pub odd_forks: f64,
    pub odd_batches: f64,
    /// It takes this much longer while another tenant shares its caches, in spells of 60 ms.
    pub in_spells: f64,
    /// One fork in `slow_fork_odds` of this body alone is slower by this fraction.
    pub rare_slow_fork: f64,
    pub slow_fork_odds: u32,
    /// The benchmarks before it take this long to run, and without them it is slower by this fraction.
    pub earlier_benchmarks: (f64, f64),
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
            tier_factor: 20.0,
            lucky_forks: 0.0,
            compile_ns: 0.0,
            leak_per_ms: 0.0,
            odd_forks: 0.0,
            odd_batches: 0.0,
            in_spells: 0.0,
            rare_slow_fork: 0.0,
            slow_fork_odds: 7,
            earlier_benchmarks: (0.0, 0.0),
            first_call_ns: 0.0,
            is_folded: false,
            is_debug: false,
            answer: 0,
            fails_from_fork: None,
        }
    }

    pub fn true_ns(&self) -> f64 {
        self.call_ns * (1.0 + self.rare_slow_fork / f64::from(self.slow_fork_odds))
            + self.odd_calls_ns / 2.0
            + self.rare_cost.map_or(0.0, |(calls, ns)| ns / calls as f64)
    }
}

pub const EMPTY_LOOP_NS: f64 = 0.3;
pub const FINE: Machine = Machine::quiet(CHROMIUM_ISOLATED);
pub const PLAIN: Body = Body::of(300.0);
