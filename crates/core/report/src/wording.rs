//! The one wording of each diagnosis and environment.

use crate::numbers;
use tickbench_analysis::{Comparison, Diagnosis};
use tickbench_model::plan::{FEWEST_ROUNDS, Mode};
use tickbench_model::record::Environment;

/// What a reader is told of a diagnosis.
pub struct Advice {
    /// The slug of the lesson on it.
    pub lesson: &'static str,
    /// Its cause and remedy.
    pub text: &'static str,
}

pub fn advice(diagnosis: Diagnosis) -> Advice {
    match diagnosis {
        Diagnosis::DeadCode => Advice {
            lesson: "dead-code",
            text: "No slower than the empty loop: the work was probably optimised away. Return its result, and take its input from state.",
        },
        Diagnosis::NotScaling => Advice {
            lesson: "constant-folding",
            text: "More work takes no more time: the loop was folded or the size is not used. Consume each result, and check that the size reaches the code.",
        },
        Diagnosis::ResultsDiffer => Advice {
            lesson: "should-you",
            text: "It returns something else than the baseline, so they do different work. Fix one, or turn off check-answers.",
        },
        Diagnosis::StateChanges => Advice {
            lesson: "changing-state",
            text: "It changes its own input, so later calls do other work than the first. Make a fresh input for each call: with ‘each’ in a snippet, --each in eval, or iter_batched in Rust.",
        },
        Diagnosis::UnfinishedWork => Advice {
            lesson: "dead-code",
            text: "It starts a promise and does not wait for it, so the rest of that work is not timed. Await it, or return it.",
        },
        Diagnosis::StillWarming => Advice {
            lesson: "warm-up",
            text: "It was still getting faster while it was measured. Give it more warm-up iterations.",
        },
        Diagnosis::EarlyTier => Advice {
            lesson: "warm-up",
            text: "It is too slow to have made the calls that an engine may need to compile it fully, which can make code many times faster. Try a smaller input, or warm it up for longer.",
        },
        Diagnosis::Drifting => Advice {
            lesson: "precise-and-wrong",
            text: "Its forks were slower at their end than at their start. If its state grows, reset that between iterations.",
        },
        Diagnosis::ForksDisagree => Advice {
            lesson: "forks",
            text: "Its speed differs from one fork to the next, by memory layout or the JIT's choices. Use more forks, and trust no single run.",
        },
        Diagnosis::Multimodal => Advice {
            lesson: "long-tails",
            text: "It switches between two speeds, so the mean describes neither. Look at the timeline, or use sample mode.",
        },
        Diagnosis::NoisyMachine => Advice {
            lesson: "precise-and-wrong",
            text: "Other programs kept taking the core, which inflates every time and widens the intervals. Close them.",
        },
        Diagnosis::CoarseClock => Advice {
            lesson: "calculate",
            text: "A batch lasts fewer than ten steps of the clock. Use longer batches, or an isolated page.",
        },
        Diagnosis::ShortStretches => Advice {
            lesson: "calculate",
            text: "It is too short to time well between such setups, which leave the processor and the JIT cold. Its interval and its verdict allow for that. Do more work for each input, or make inputs more cheaply.",
        },
        Diagnosis::DebugBuild => Advice {
            lesson: "environment",
            text: "It was compiled with debug assertions. Build it with --release.",
        },
        Diagnosis::TabHidden => Advice {
            lesson: "environment",
            text: "The tab was hidden, which slows it. Those rounds were dropped and run again. Keep it in view.",
        },
        Diagnosis::SlowEngine => Advice {
            lesson: "warm-up",
            text: "The engine is not optimising wasm, as when DevTools is open. Close it and run again.",
        },
    }
}

/// Why code from a link that uses the DOM needs consent.
pub const FRAME_RISK: &str = "It cannot reach this site's data, but no browser keeps a frame off the network altogether, and an endless loop can freeze the tab. Read it first.";

/// For a run whose fewest rounds take `least_ns`, far more than its budget.
pub fn overrun(least_ns: f64) -> String {
    format!(
        "The budget cannot be met: even {FEWEST_ROUNDS} forks of each case will take about {} s. Filter the cases, or stop to keep what is measured.",
        numbers::significant(least_ns / 1e9, 2)
    )
}

/// If some of these comparisons would have differed, had they been the only one.
pub fn may_be_chance<'a>(mut comparisons: impl Iterator<Item = &'a Comparison>) -> Option<String> {
    comparisons.any(|comparison| comparison.may_be_chance).then(|| {
        "Among this many comparisons, chance could explain a weak difference, so it is judged by an interval at a higher level. Run those cases alone to check them.".into()
    })
}

/// For settings and keys that a later release wrote.
pub fn not_understood<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!(
        "Left out, since only a later release of tickbench knows them: {}.",
        Vec::from_iter(names).join(", ")
    )
}

/// A mode in a heading. The usual one goes without saying.
pub fn mode(mode: Mode) -> &'static str {
    match mode {
        Mode::AverageTime => "",
        Mode::Throughput => "throughput",
        Mode::SampleTime => "sample time",
        Mode::SingleShot => "single shot",
        Mode::Cold => "cold start",
    }
}

/// What stands beside the numbers.
/// Labels figures that came with a site or a room.
pub fn recorded(unix_ms: u64) -> String {
    format!("Recorded on {}, on the machine that this site came from.", numbers::date(unix_ms))
}

pub fn environment(environment: &Environment) -> String {
    let isolation =
        environment.isolated.map(|isolated| if isolated { "isolated" } else { "not isolated" }.to_owned());
    let clock =
        environment.clock.as_ref().map(|clock| format!("clock step {}", numbers::time(clock.step_ns)));
    let cores = (environment.cores > 0).then(|| numbers::counted(environment.cores as usize, "core"));
    let facts =
        [Some(environment.engine.clone()), Some(environment.platform.clone()), cores, clock, isolation];
    facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(", ")
}
