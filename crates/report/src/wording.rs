//! The one wording of each verdict, diagnosis and environment.

use crate::numbers;
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Basis, Comparison, Diagnosis, Verdict};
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
            text: "Its first call is far slower than later ones even when warm: it changes its own input. Make a fresh input for each call.",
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
            text: "So little is timed between the untimed setups that reading the clock is part of its time. Only a difference larger than that gets a verdict. Make more inputs at once, or do more in each call.",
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

/// A comparison as a sentence. `round_ns` is how long one of its rounds took.
pub fn verdict(
    comparison: &Comparison,
    baseline: &str,
    candidate: &str,
    threshold: f64,
    round_ns: Option<f64>,
) -> String {
    let (Some(mean), Some(deciding)) = (comparison.ratio, comparison.deciding_ratio()) else {
        return format!("Can't tell {candidate} from {baseline}: one of them took too little time to read.");
    };
    let is_faster = comparison.verdict == Verdict::Faster;
    let oriented = |ratio: Interval| ratio.dividing(1.0).filter(|_| is_faster).unwrap_or(ratio);
    let (times, bounds) = numbers::interval(oriented(deciding));
    let bounds = bounds.map(|bounds| format!(" ({bounds})")).unwrap_or_default();
    let with_pauses = numbers::interval(oriented(mean)).1.unwrap_or_default();
    match (comparison.verdict, comparison.basis) {
        (Verdict::Slower, Basis::Mean) => {
            format!("{candidate} takes {times}× as long as {baseline}{bounds}.")
        }
        (Verdict::Faster, Basis::Mean) => format!("{candidate} is {times}× as fast as {baseline}{bounds}."),
        (Verdict::Slower, Basis::Typical) => format!(
            "In typical calls, {candidate} takes {times}× as long as {baseline}{bounds}. With pauses, it could be {with_pauses}."
        ),
        (Verdict::Faster, Basis::Typical) => format!(
            "In typical calls, {candidate} is {times}× as fast as {baseline}{bounds}. With pauses, it could be {with_pauses}."
        ),
        (Verdict::Same, _) => {
            // A fork in many can be slow, and a few forks may not have met it.
            let forks = Some(comparison.evidence.rounds).filter(|&rounds| rounds > 0);
            let forks = forks.map(|forks| format!(", in {forks} forks of each")).unwrap_or_default();
            format!(
                "{candidate} takes the same time as {baseline}, within {}{bounds}{forks}.",
                numbers::percent(threshold)
            )
        }
        (Verdict::Unsure, _) => format!(
            "Can't tell {candidate} from {baseline}: {}.{}",
            what_is_known(comparison, mean, threshold),
            remedy(comparison, round_ns)
        ),
    }
}

fn what_is_known(comparison: &Comparison, mean: Interval, threshold: f64) -> String {
    /// Beyond this, "within" says too little, and the interval itself is given.
    const FAR: f64 = 0.25;
    let reach = |ratio: Interval| ratio.bounds.map(|(low, high)| high.max(1.0 / low) - 1.0);
    let percent = |fraction: f64| format!("{}%", numbers::significant(100.0 * fraction, 2));
    let is_clean = comparison.evidence.baseline_overhead + comparison.evidence.candidate_overhead == 0.0;
    match (reach(mean), comparison.typical.and_then(reach)) {
        _ if !is_clean => "the cost of timing them is too large a part of their times".into(),
        (Some(mean), Some(typical)) if typical <= threshold && mean > 2.0 * typical => format!(
            "typical calls are within {}, but pauses of up to {} could not be told from the machine's",
            percent(typical),
            percent(mean)
        ),
        (Some(reach), _) if reach < FAR => format!(
            "they are within {} of each other, at {}",
            percent(reach),
            numbers::with_bounds(mean, "×")
        ),
        _ => format!("it took {} as long", numbers::with_bounds(mean, "×")),
    }
}

fn remedy(comparison: &Comparison, round_ns: Option<f64>) -> String {
    /// Nobody waits for more.
    const WORTHWHILE_NS: f64 = 120e9;
    match comparison.rounds_to_resolve.zip(round_ns) {
        _ if comparison.ratio.is_some_and(|ratio| ratio.bounds.is_none()) => {
            " It takes at least two forks to tell.".into()
        }
        Some((rounds, round_ns)) if rounds as f64 * round_ns < WORTHWHILE_NS => {
            let seconds = (rounds as f64 * round_ns / 1e9).ceil();
            format!(
                " About {} forks each ({seconds} s) should decide it.",
                numbers::significant(rounds.max(10) as f64, 2)
            )
        }
        _ => String::new(),
    }
}

/// A ratio and its verdict, short enough for a row.
pub fn relation(comparison: &Comparison) -> String {
    let basis = if comparison.basis == Basis::Typical { ", typically" } else { "" };
    let ratio = comparison.deciding_ratio().map(|ratio| numbers::with_bounds(ratio, "×") + " ");
    format!("{}{}{basis}", ratio.unwrap_or_default(), comparison.verdict.code())
}

/// For a run whose fewest rounds take `least_ns`, far more than its budget.
pub fn overrun(least_ns: f64) -> String {
    format!(
        "The budget cannot be met: even {FEWEST_ROUNDS} forks of each case will take about {} s. Filter the cases, or stop to keep what is measured.",
        numbers::significant(least_ns / 1e9, 2)
    )
}

/// A mode in a heading. The usual one goes without saying.
pub fn mode(mode: Mode) -> &'static str {
    match mode {
        Mode::AverageTime => "",
        Mode::Throughput => "throughput",
        Mode::SampleTime => "sample time",
        Mode::SingleShot => "single shot",
    }
}

/// What stands beside the numbers.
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
