//! Kinds of noise that everyday code meets, each with a true difference of 5%, and how the method fares on them.

use crate::simulation::{Arrival, Body, FINE, Machine, NATIVE, PLAIN, javascript_part, part, simulate_parts};
use std::ops::Range;
use tickbench_analysis::{FORKS_FOR_SAME, Verdict, analyse};

#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    pub machine: Machine,
    pub baseline: Body,
    pub candidate: Body,
}

/// A call of 300 ns that once in `period` calls pauses for long enough to add `share` to its mean.
const fn pausing(period: u64, share: f64, arrival: Arrival) -> Body {
    Body { rare_cost: Some((period, share * PLAIN.call_ns * period as f64)), arrival, ..PLAIN }
}

const QUIET: Machine = Machine::quiet(NATIVE);

const fn of_bodies(name: &'static str, baseline: Body, candidate: Body) -> Scenario {
    Scenario { name, machine: QUIET, baseline, candidate }
}

const fn of_machine(name: &'static str, machine: Machine) -> Scenario {
    Scenario { name, machine, baseline: PLAIN, candidate: Body::of(315.0) }
}

const fn under_jit(name: &'static str, machine: Machine, candidate: Body) -> Scenario {
    Scenario { name, machine, baseline: Body::of(600.0), candidate }
}

/// A tier that V8 asks for after 26,000 calls, and compiles on another thread.
const fn with_late_tier(call_ns: f64) -> Body {
    Body { slow_calls: 26_000, compile_ns: 4e6, ..Body::of(call_ns) }
}

pub const SCENARIOS: [Scenario; 18] = [
    of_bodies("Small pauses", PLAIN, pausing(20_000, 0.05, Arrival::Regular)),
    of_bodies(
        "Pauses on both sides",
        pausing(80_000, 0.05, Arrival::Poisson),
        pausing(40_000, 0.1025, Arrival::Poisson),
    ),
    of_bodies("Poisson pauses", PLAIN, pausing(40_000, 0.05, Arrival::Poisson)),
    of_bodies(
        "Heavy tails",
        pausing(10_000, 0.1, Arrival::HeavyTailed),
        pausing(10_000, 0.155, Arrival::HeavyTailed),
    ),
    of_machine("Two-speed cores", Machine { slow_spells: 1.0, ..QUIET }),
    of_machine("Forks that differ", Machine { fork_spread: 0.03, ..QUIET }),
    under_jit("A late tier", FINE, with_late_tier(630.0)),
    under_jit(
        "A tier of 4× after 3,000 calls",
        FINE,
        Body { slow_calls: 3_000, tier_factor: 4.0, ..with_late_tier(630.0) },
    ),
    under_jit(
        "A tier of 1.6× after 100,000 calls",
        FINE,
        Body { slow_calls: 100_000, tier_factor: 1.6, ..with_late_tier(630.0) },
    ),
    under_jit("A tier of 20× after 60,000 calls", FINE, Body { slow_calls: 60_000, ..with_late_tier(630.0) }),
    under_jit(
        "A late tier, and warm-ups that crowd each other",
        Machine { crowding: 0.7, ..FINE },
        with_late_tier(630.0),
    ),
    under_jit(
        "A late tier, and inputs that vary by round",
        Machine { input_factor: 4.0, ..FINE },
        with_late_tier(630.0),
    ),
    under_jit(
        "A late tier that one fork in five meets early",
        FINE,
        Body { lucky_forks: 0.2, ..with_late_tier(630.0) },
    ),
    of_machine("Inputs that vary by round", Machine { input_factor: 10.0, ..QUIET }),
    of_bodies(
        "One fork in 3 is 15% slower",
        PLAIN,
        Body { rare_slow_fork: 0.15, slow_fork_odds: 3, ..PLAIN },
    ),
    of_bodies(
        "One fork in 20 is twice as slow",
        PLAIN,
        Body { rare_slow_fork: 1.0, slow_fork_odds: 20, ..PLAIN },
    ),
    of_machine("A rare slow fork, on both sides", Machine { rare_slow_fork: 0.35, ..QUIET }),
    of_bodies("A rare slow fork, on one side", PLAIN, Body { rare_slow_fork: 0.35, ..PLAIN }),
];

/// Shares of all comparisons.
#[derive(Debug)]
pub struct Rates {
    pub covered: f64,
    pub called_same: f64,
}

impl Scenario {
    /// The same beside a neighbour that takes the core in bursts, while the machine drifts.
    pub fn busy(self) -> Scenario {
        Scenario { machine: Machine { drift: 0.1, burst_rate: 0.15, ..self.machine }, ..self }
    }

    /// The chance that the forks which `same` takes are all fast, although some are slow. Such a run cannot know of them.
    pub fn chance_of_no_slow_fork(&self) -> f64 {
        let Body { rare_slow_fork, slow_fork_odds, .. } = self.candidate;
        if rare_slow_fork > 0.0 {
            (1.0 - 1.0 / f64::from(slow_fork_odds)).powi(FORKS_FOR_SAME as i32)
        } else {
            0.0
        }
    }

    /// One run for each seed, of the baseline and `cases - 1` copies of the candidate.
    pub fn rates(&self, cases: usize, preset: &str, seeds: Range<u32>) -> Rates {
        let mut bodies = vec![self.candidate; cases];
        bodies[0] = self.baseline;
        let truth = self.candidate.true_ns() / self.baseline.true_ns();
        let parts = [if self.candidate.slow_calls > 0 { javascript_part(cases) } else { part(cases) }];
        let comparisons: Vec<_> = seeds
            .flat_map(|seed| {
                analyse(&simulate_parts(self.machine, &bodies, &parts, &[("preset", preset)], seed).record)
                    .set_results
            })
            .flat_map(|result| result.comparisons)
            .collect();
        let bounds = comparisons.iter().filter_map(|comparison| comparison.ratio?.bounds);
        let covered = bounds.filter(|(low, high)| (*low..=*high).contains(&truth)).count();
        let called_same = comparisons.iter().filter(|comparison| comparison.verdict == Verdict::Same).count();
        let share = |count: usize| count as f64 / comparisons.len() as f64;
        Rates { covered: share(covered), called_same: share(called_same) }
    }
}
