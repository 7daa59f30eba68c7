//! Thousands of seeded experiments with a known truth, under the default stopping rule.

use tickbench_analysis::gate::Judgement;
use tickbench_analysis::stats::{Estimate, Interval, median};
use tickbench_analysis::warm_up::TOP_TIER_CALLS;
use tickbench_analysis::{Verdict, analyse};
use tickbench_engine::layout::Part;
use tickbench_model::side::BuildLabel;
use tickbench_report::results::Results;
use tickbench_tests::scenarios::{SCENARIOS, Scenario};
use tickbench_tests::simulation::*;

const EXPERIMENTS: u32 = 1_000;

#[derive(Debug, Default)]
struct Rates {
    time_covered: f64,
    ratio_covered: f64,
    pooled_covered: f64,
    /// The median half-width of the ratio's interval over the median error of its estimate.
    /// A calibrated 95% interval has about 3 if it rests on many forks, and 7 on three.
    width_over_error: f64,
    mean_forks: f64,
    verdicts: [f64; 4],
}

fn rates(machine: Machine, a: Body, b: Body) -> Rates {
    let (truth, share) = (b.true_ns() / a.true_ns(), 1.0 / f64::from(EXPERIMENTS));
    let covers = |interval: Interval, truth: f64| {
        interval.bounds.filter(|(low, high)| (*low..=*high).contains(&truth)).map_or(0.0, |_| share)
    };
    let (mut rates, mut widths, mut errors) = (Rates::default(), vec![], vec![]);
    for seed in 0..EXPERIMENTS {
        let run = simulate(machine, &[a, b], &[], seed);
        let result = analyse(&run.record).set_results.remove(0);
        let ratio = result.comparisons[0].ratio.unwrap();
        rates.time_covered += covers(result.rows[1].time_ns.unwrap(), b.true_ns() * run.slowdown);
        rates.ratio_covered += covers(ratio, truth);
        rates.verdicts[result.comparisons[0].verdict as usize] += share;
        rates.mean_forks += result.rounds as f64 * share;
        widths.push(ratio.relative_half_width().unwrap());
        errors.push((ratio.estimate / truth).ln().abs());

        let batches = |row: usize| -> Vec<f64> {
            let forks = run
                .record
                .rounds
                .iter()
                .flat_map(|round| &round.forks)
                .filter(|fork| fork.case == result.rows[row].case);
            forks.flat_map(|fork| &fork.batches).map(|batch| batch.ns_per_call()).collect()
        };
        rates.pooled_covered +=
            covers(Estimate::of_unpaired_ratio(&batches(0), &batches(1)).unwrap().interval(0.95), truth);
    }
    rates.width_over_error = median(widths) / median(errors);
    println!("{rates:.3?}");
    rates
}

#[track_caller]
fn assert_honest(rates: &Rates) {
    assert!(rates.time_covered >= 0.93 && rates.ratio_covered >= 0.93, "{rates:?}");
    assert_not_needlessly_wide(rates);
}

/// An interval allows for its run's looks, which costs most where the first look ends it.
#[track_caller]
fn assert_not_needlessly_wide(rates: &Rates) {
    let most = if rates.mean_forks < 8.0 { 12.0 } else { 5.5 };
    assert!(rates.width_over_error < most, "needlessly wide: {rates:?}");
}

fn false_alarms(rates: &Rates) -> f64 {
    rates.verdicts[Verdict::Faster as usize] + rates.verdicts[Verdict::Slower as usize]
}

const HOSTILE: Machine = Machine { drift: 0.1, burst_rate: 0.15, ..FINE };

/// `cargo xtask bench simulated` has every preset, and five cases too.
#[test]
fn everyday_noise_is_covered_and_five_percent_is_not_called_the_same() {
    // On a busy machine, a pilot ends before a tier that takes more calls than V8's do. The manual says so.
    let is_within_reach = |scenario: &Scenario| scenario.candidate.slow_calls as f64 <= TOP_TIER_CALLS;
    for scenario in
        SCENARIOS.into_iter().chain(SCENARIOS.into_iter().filter(is_within_reach).map(Scenario::busy))
    {
        let (rates, blind) =
            (scenario.rates(2, "default", 0..EXPERIMENTS / 2), scenario.chance_of_no_slow_fork());
        let (least_covered, most_same) = (0.93 - 1.1 * blind, 0.01 + 1.2 * blind);
        assert!(
            rates.covered >= least_covered && rates.called_same <= most_same,
            "{}: {rates:?}",
            scenario.name
        );
    }
}

#[test]
fn every_browsers_clock_gives_honest_intervals() {
    for clock in [CHROMIUM_ISOLATED, CHROMIUM, FIREFOX_ISOLATED, FIREFOX, WEBKIT, RESIST_FINGERPRINTING] {
        assert_honest(&rates(Machine::quiet(clock), PLAIN, Body::of(315.0)));
    }
}

#[test]
fn forks_that_differ_are_covered_and_pooling_their_batches_is_not() {
    let rates = rates(Machine { fork_spread: 0.02, ..FINE }, PLAIN, PLAIN);
    assert_honest(&rates);
    assert!(rates.pooled_covered < 0.6, "{rates:?}");
}

#[test]
fn bursts_do_not_hide_forks_that_differ() {
    assert_honest(&rates(Machine { fork_spread: 0.02, ..HOSTILE }, PLAIN, PLAIN));
}

#[test]
fn drift_and_bursts_raise_few_false_alarms() {
    let rates = rates(HOSTILE, PLAIN, PLAIN);
    assert_honest(&rates);
    assert!(false_alarms(&rates) <= 0.02, "{rates:?}");
}

/// With no threshold, nothing but the level guards identical code, through all the looks.
#[test]
fn all_looks_together_keep_to_the_level() {
    let (machine, settings) =
        (Machine { fork_spread: 0.02, ..Machine::quiet(NATIVE) }, [("threshold", "0"), FEW_TURNS]);
    let is_alarm = |&seed: &u32| {
        let record = simulate(machine, &[PLAIN; 2], &settings, seed).record;
        Verdict::of(analyse(&record).set_results[0].comparisons[0].ratio, 0.0).is_different()
    };
    let alarms = (0..EXPERIMENTS).filter(is_alarm).count();
    assert!(alarms <= 50, "{alarms} of {EXPERIMENTS}");
}

#[test]
fn identical_code_is_seldom_left_unsure_with_budget_to_spare() {
    let rates = rates(FINE, PLAIN, PLAIN);
    assert_honest(&rates);
    assert!(rates.verdicts[Verdict::Same as usize] >= 0.95, "{rates:?}");
}

#[test]
fn a_difference_right_on_the_threshold_is_covered() {
    assert_honest(&rates(Machine { fork_spread: 0.007, ..FINE }, PLAIN, Body::of(303.0)));
}

#[test]
fn two_percent_is_found_through_drift_and_bursts() {
    let rates = rates(HOSTILE, PLAIN, Body::of(306.0));
    assert_honest(&rates);
    assert!(rates.verdicts[Verdict::Slower as usize] >= 0.9, "{rates:?}");
}

#[test]
fn five_percent_is_found_on_a_busy_machine_with_a_millisecond_clock() {
    let rates = rates(Machine { clock: FIREFOX, ..HOSTILE }, PLAIN, Body::of(315.0));
    assert_honest(&rates);
    assert!(rates.verdicts[Verdict::Slower as usize] >= 0.9, "{rates:?}");
}

#[test]
fn slow_warm_up_does_not_bias_the_result() {
    assert_honest(&rates(FINE, PLAIN, Body { warm_up_ns: 8e6, ..PLAIN }));
}

#[test]
fn a_rare_cost_is_counted_and_never_called_the_same() {
    for (machine, call_ns) in [(FINE, 300.0), (FINE, 5e3), (HOSTILE, 300.0)] {
        let rates = rates(
            machine,
            Body::of(call_ns),
            Body { rare_cost: Some((5_000, 2_500.0 * call_ns)), ..Body::of(call_ns) },
        );
        // A fork meets a whole number of these costs, which Student's t fits less well.
        assert!(rates.time_covered.min(rates.ratio_covered) >= 0.92, "{rates:?}");
        assert_not_needlessly_wide(&rates);
        assert_eq!(rates.verdicts[Verdict::Same as usize], 0.0);
    }
}

#[test]
fn code_that_is_faster_until_it_pauses_is_seldom_crowned() {
    // Its usual call is 20% shorter, and its mean 30% longer. A fork meets about two pauses.
    let pausing = Body { rare_cost: Some((75_000, 11.25e6)), arrival: Arrival::Poisson, ..Body::of(240.0) };
    let rates = rates(FINE, PLAIN, pausing);
    assert!(rates.verdicts[Verdict::Faster as usize] <= 0.05, "{rates:?}");
}

/// So many cases in an old and a new build. In the new one, the first has the second body.
fn before_and_after(cases: usize) -> [Part; 2] {
    let mut parts = [(0, BuildLabel::old("main")), (1, BuildLabel::new_against("main"))]
        .map(|(source, label)| Part { source, build: Some(label), ..part(cases) });
    parts
        .iter_mut()
        .flat_map(|part| &mut part.manifest.groups[0].cases)
        .for_each(|key| key.locator = Some(0));
    parts[1].manifest.groups[0].cases[0].locator = Some(1);
    parts
}

/// Forks differ by 3%, as code layouts make them.
const LAYOUTS: Machine = Machine { fork_spread: 0.03, ..Machine::quiet(NATIVE) };
const FEW_TURNS: (&str, &str) = ("iterations", "4");

#[test]
fn two_hundred_unchanged_cases_seldom_show_any_change() {
    // With no threshold, nothing but the level guards identical code.
    let settings = [FEW_TURNS, ("warmup-iterations", "1"), ("threshold", "0")];
    let has_change = |&seed: &u32| {
        let record = simulate_parts(LAYOUTS, &[PLAIN; 2], &before_and_after(200), &settings, seed).record;
        analyse(&record).set_results.iter().any(|result| result.comparisons[0].verdict.is_different())
    };
    let with_change = (0..60).filter(has_change).count();
    assert!(with_change <= 3, "{with_change} of 60");
}

#[test]
fn the_gate_finds_one_slower_case_in_twenty_passes_the_rest_and_spends_rounds_only_on_the_undecided() {
    let judged = |changed_ns: f64, seed: u32| {
        let settings = [FEW_TURNS, ("fail-if-slower", "2")];
        let run =
            simulate_parts(LAYOUTS, &[PLAIN, Body::of(changed_ns)], &before_and_after(20), &settings, seed);
        Results::of(&run.record).report().summary.comparisons
    };
    for seed in 0..20 {
        let lines = judged(315.0, seed);
        assert_eq!(lines[0].gate, Some(Judgement::Slower), "seed {seed}");
        assert!(lines[1..].iter().all(|line| line.gate == Some(Judgement::NotSlower)), "seed {seed}");
    }
    // One run in 20 may pass a case that is right on the limit.
    let on_the_limit = (0..2)
        .map(|seed| judged(306.0, seed))
        .find(|lines| lines[0].gate != Some(Judgement::NotSlower))
        .unwrap();
    assert_eq!((on_the_limit[0].gate, on_the_limit[0].forks), (Some(Judgement::CouldNotTell), Some(352)));
    assert!(median(on_the_limit[1..].iter().map(|line| line.forks.unwrap() as f64)) <= 44.0);
}

#[test]
fn the_gate_judges_calls_between_expensive_setups_unless_the_setups_differ() {
    let fed = |call_ns, input_ns| Body { inputs: Some((input_ns, 1)), ..Body::of(call_ns) };
    let judged = |new: Body| {
        let (bodies, settings) = ([fed(10.0, 30e3), new], [("fail-if-slower", "10")]);
        let run = simulate_parts(Machine::quiet(NATIVE), &bodies, &before_and_after(1), &settings, 1);
        Results::of(&run.record).report().summary.comparisons[0].gate.unwrap()
    };
    assert_eq!(
        [fed(10.0, 30e3), fed(40.0, 30e3), fed(10.0, 4e6)].map(judged),
        [Judgement::NotSlower, Judgement::Slower, Judgement::CouldNotTell]
    );
}

#[test]
fn going_on_until_there_is_a_verdict_keeps_the_error_rates() {
    const RUNS: u32 = 400;
    // With no threshold, nothing but the level guards identical code.
    let (machine, settings) =
        (Machine { fork_spread: 0.03, ..Machine::quiet(NATIVE) }, [("preset", "quick"), ("iterations", "4")]);
    let last_looks = |candidate_ns: f64, threshold: &str| -> Vec<tickbench_analysis::Comparison> {
        let bodies = [PLAIN, Body::of(candidate_ns)];
        let last_look = |seed| {
            let mut record =
                simulate(machine, &bodies, &[settings[0], settings[1], ("threshold", threshold)], seed)
                    .record;
            for _ in 0..2 {
                if analyse(&record).set_results[0].comparisons[0].verdict == Verdict::Unsure {
                    record = keep_measuring(machine, &bodies, record);
                }
            }
            analyse(&record).set_results.remove(0).comparisons.remove(0)
        };
        (0..RUNS).map(last_look).collect()
    };
    let share = |count: usize| count as f64 / f64::from(RUNS);
    let alarms = |threshold| {
        share(last_looks(300.0, threshold).iter().filter(|look| look.verdict.is_different()).count())
    };
    let slower = last_looks(315.0, "1");
    let found = share(slower.iter().filter(|look| look.verdict == Verdict::Slower).count());
    let covered = share(
        slower
            .iter()
            .filter_map(|look| look.ratio?.bounds)
            .filter(|(low, high)| (*low..=*high).contains(&1.05))
            .count(),
    );
    let (usual, unguarded) = (alarms("1"), alarms("0"));
    println!("false alarms {usual}, or {unguarded} with no threshold; 5% found {found}, covered {covered}");
    assert!(usual <= 0.03 && unguarded <= 0.08 && found >= 0.98 && covered >= 0.93);
}

#[test]
fn a_stopped_run_goes_on_to_where_it_would_have_ended() {
    let stopped = simulate(
        Machine { fork_limit: 12, ..FINE },
        &[PLAIN; 2],
        &[("forks", "9"), ("warmup-forks", "1")],
        1,
    )
    .record;
    let whole = keep_measuring(FINE, &[PLAIN; 2], stopped.clone());
    assert!(!stopped.complete && whole.complete && whole.rounds.starts_with(&stopped.rounds));
    assert_eq!(analyse(&whole).set_results[0].rounds, 9);
}

/// The editor's first example: `reduce` is 15 times slower than the loop until its last tier, and then faster.
/// Some forks meet that tier early, and the pilot may be one.
#[test]
fn a_tier_that_load_delays_never_reverses_a_verdict() {
    let bodies =
        [Body::of(800.0), Body { slow_calls: 26_000, compile_ns: 4e6, lucky_forks: 0.1, ..Body::of(600.0) }];
    let verdict = |seed| {
        let record = simulate_parts(HOSTILE, &bodies, &[javascript_part(2)], &[], seed).record;
        analyse(&record).set_results[0].comparisons[0].verdict
    };
    let verdicts: Vec<Verdict> = (0..300).map(verdict).collect();
    let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    assert_eq!([Verdict::Faster, Verdict::Slower].map(count), [300, 0]);
}
