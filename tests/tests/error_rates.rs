//! Thousands of seeded experiments with a known truth, under the default stopping rule.

use tickbench_analysis::stats::{Estimate, Interval, median};
use tickbench_analysis::{Verdict, analyse};
use tickbench_report::gate::slower_than;
use tickbench_tests::scenarios::SCENARIOS;
use tickbench_tests::simulation::*;

const EXPERIMENTS: u32 = 1_000;

#[derive(Debug, Default)]
struct Rates {
    time_covered: f64,
    ratio_covered: f64,
    pooled_covered: f64,
    /// The median half-width of the ratio's interval over the median error of its estimate.
    /// A calibrated 95% interval has about 3.
    width_over_error: f64,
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
    assert!(rates.width_over_error < 4.5, "needlessly wide: {rates:?}");
}

fn false_alarms(rates: &Rates) -> f64 {
    rates.verdicts[Verdict::Faster as usize] + rates.verdicts[Verdict::Slower as usize]
}

const HOSTILE: Machine = Machine { drift: 0.1, burst_rate: 0.15, ..FINE };

/// `cargo xtask bench simulated` has every preset, and five cases too.
#[test]
fn everyday_noise_is_covered_and_five_percent_is_not_called_the_same() {
    for scenario in SCENARIOS.into_iter().flat_map(|scenario| [scenario, scenario.busy()]) {
        let rates = scenario.rates(2, "default", 0..EXPERIMENTS);
        assert!(rates.covered >= 0.93 && rates.called_same <= 0.01, "{}: {rates:?}", scenario.name);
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
        assert_honest(&rates);
        assert_eq!(rates.verdicts[Verdict::Same as usize], 0.0);
    }
}

#[test]
fn fifty_unchanged_cases_seldom_trip_the_gate() {
    let mut parts = vec![part(2); 50];
    parts.iter_mut().enumerate().for_each(|(index, part)| part.label = Some(index.to_string()));
    let trips = |bodies: &[Body], runs: u32| {
        let summary = |seed| {
            tickbench_report::results::Results::of(&simulate_parts(HOSTILE, bodies, &parts, &[], seed).record)
                .report()
                .summary
        };
        (0..runs).filter(|&seed| !slower_than(&summary(seed), 0.0).is_empty()).count()
    };
    assert!(trips(&[PLAIN; 2], 200) <= 10);
    assert_eq!(trips(&[PLAIN, Body::of(309.0)], 2), 2);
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
