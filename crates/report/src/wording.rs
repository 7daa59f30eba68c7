//! The one wording of each verdict, diagnosis and environment.

use crate::numbers;
use tickbench_core::analysis::{Comparison, Diagnosis, Verdict};
use tickbench_core::record::Environment;
use tickbench_core::stats::Interval;

/// A diagnosis's stable code, the lesson on it, and its cause and remedy.
pub fn diagnosis(diagnosis: Diagnosis) -> (&'static str, &'static str, &'static str) {
    use Diagnosis::*;
    match diagnosis {
        DeadCode => (
            "dead-code",
            "dead-code",
            "No slower than the empty loop: the work was probably optimised away. Return its result, and take its input from state.",
        ),
        NotScaling => (
            "not-scaling",
            "constant-folding",
            "More work takes no more time: the loop was folded or the size is not used. Consume each result, and check that the size reaches the code.",
        ),
        ResultsDiffer => (
            "results-differ",
            "should-you",
            "It returns something else than the baseline, so they do different work. Fix one, or turn off check-answers.",
        ),
        StateChanges => (
            "state-changes",
            "changing-state",
            "Its first call is far slower than later ones even when warm: it changes its own input. Make a fresh input for each call.",
        ),
        StillWarming => (
            "still-warming",
            "warm-up",
            "It was still getting faster while it was measured. Give it more warm-up iterations.",
        ),
        Drifting => (
            "drifting",
            "precise-and-wrong",
            "It gets slower the longer it runs: something grows. Reset the state between iterations.",
        ),
        ForksDisagree => (
            "forks-disagree",
            "forks",
            "Its speed differs from one fork to the next, by memory layout or the JIT's choices. Use more forks, and trust no single run.",
        ),
        Multimodal => (
            "multimodal",
            "long-tails",
            "It switches between two speeds, so the mean describes neither. Look at the timeline, or use sample mode.",
        ),
        NoisyMachine => (
            "noisy-machine",
            "precise-and-wrong",
            "Other work kept interrupting every case. Times are inflated, though ratios hold. Close other programs.",
        ),
        CoarseClock => (
            "coarse-clock",
            "calculate",
            "A batch lasts fewer than ten steps of the clock. Use longer batches, or an isolated page.",
        ),
        DebugBuild => {
            ("debug-build", "environment", "It was compiled with debug assertions. Build it with --release.")
        }
        TabHidden => (
            "tab-hidden",
            "environment",
            "The tab was hidden, which slows it. Those rounds were dropped and run again. Keep it in view.",
        ),
        SlowEngine => (
            "slow-engine",
            "warm-up",
            "The engine is not optimising wasm, as when DevTools is open. Close it and run again.",
        ),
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
    let Some(ratio) = comparison.ratio else {
        return format!("Can't tell {candidate} from {baseline}: one of them took too little time to read.");
    };
    let times = |ratio: Interval| {
        let (estimate, bounds) = numbers::interval(ratio);
        (estimate, bounds.map(|bounds| format!(" ({bounds})")).unwrap_or_default())
    };
    let (estimate, bounds) = times(ratio);
    match comparison.verdict {
        Verdict::Slower => format!("{candidate} takes {estimate}× as long as {baseline}{bounds}."),
        Verdict::Faster => {
            let (estimate, bounds) = times(ratio.dividing(1.0).unwrap_or(ratio));
            format!("{candidate} is {estimate}× as fast as {baseline}{bounds}.")
        }
        Verdict::Same => format!(
            "{candidate} takes the same time as {baseline}, within {}{bounds}.",
            numbers::percent(threshold)
        ),
        Verdict::Unsure => {
            let remedy = match (comparison.rounds_to_resolve, round_ns) {
                (Some(rounds), _) if rounds > 10_000 => {
                    " No affordable number of forks would decide it.".to_owned()
                }
                (Some(rounds), Some(round_ns)) => {
                    let seconds = (rounds as f64 * round_ns / 1e9).ceil();
                    format!(
                        " About {} forks each ({} s) should decide it.",
                        numbers::significant(rounds.max(10) as f64, 2),
                        numbers::count(seconds)
                    )
                }
                (Some(_), None) => " More forks may decide it.".to_owned(),
                (None, _) => " It takes at least two forks to tell.".to_owned(),
            };
            format!("Can't tell {candidate} from {baseline}: it read {estimate}× as long{bounds}.{remedy}")
        }
    }
}

/// A ratio and its verdict, short enough for a row.
pub fn relation(ratio: Option<Interval>, verdict: Verdict) -> String {
    ratio.map_or(verdict.code().to_owned(), |ratio| {
        format!("{} {}", numbers::with_bounds(ratio, "×"), verdict.code())
    })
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
