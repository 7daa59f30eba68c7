//! Calibration, batching and the schedule, on a fake clock.

use tickbench_core::analysis::{Verdict, analyse};
use tickbench_core::fork::calibrate;
use tickbench_core::host::layout::{MAX_SET_CASES, lay_out};
use tickbench_core::record::{Dropped, Record};
use tickbench_report::render::{FORMATS, render};
use tickbench_report::results::Results;
use tickbench_tests::simulation::*;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual / expected - 1.0).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[test]
fn a_tier_that_comes_after_seconds_is_waited_for_before_calling_a_case_slower() {
    let mut part = part(2);
    part.manifest.groups[0]
        .cases
        .iter_mut()
        .for_each(|case| case.language = tickbench_core::protocol::Language::Js);
    let compare = |candidate: Body| {
        let record = simulate_parts(FINE, &[Body::of(5e3), candidate], &[part.clone()], &[], 1).record;
        let block = analyse(&record).blocks.remove(0);
        (block.comparisons[0].ratio.unwrap().estimate.round(), block.rounds, block.spent_ns)
    };
    assert_eq!(compare(Body { slow_calls: 26_000, ..Body::of(5e3) }).0, 1.0);
    assert_eq!(compare(Body { slow_calls: 150, ..Body::of(25e3) }).0, 5.0);
    // One that is really slower is waited for once, and keeps its rounds.
    let (ratio, rounds, spent_ns) = compare(Body::of(100e3));
    assert!(ratio == 20.0 && rounds >= 7 && spent_ns < 8e9, "{ratio} {rounds} {spent_ns}");
}

#[test]
fn calibration_finds_step_cost_and_jitter() {
    for model in [CHROMIUM_ISOLATED, CHROMIUM, FIREFOX_ISOLATED, FIREFOX, WEBKIT, RESIST_FINGERPRINTING] {
        let clock = model.calibrate().unwrap();
        assert_near(clock.step_ns, model.step_ns, 1e-6);
        assert_near(clock.read_ns, model.read_ns, 0.15);
        assert_eq!(
            (clock.jitter_ns > 0.08 * clock.step_ns, clock.backward_steps),
            (model.is_jittered, 0),
            "{model:?}"
        );
    }
    assert_eq!(NATIVE.calibrate().unwrap().read_ns, 25.0);
}

#[test]
fn a_stuck_clock_is_an_error_and_a_backward_one_is_counted() {
    assert!(calibrate(|| 5.0).unwrap_err().contains("stuck"));
    let reads = std::cell::Cell::new(0.0);
    let stumbling = || reads.replace(reads.get() + 1.0) * 100.0 - if reads.get() == 50.0 { 1e3 } else { 0.0 };
    assert_eq!(calibrate(stumbling).unwrap().backward_steps, 1);
}

#[test]
fn a_nanosecond_and_two_seconds_come_out_right_on_every_clock() {
    for clock in [NATIVE, CHROMIUM_ISOLATED, CHROMIUM, FIREFOX, RESIST_FINGERPRINTING] {
        for call_ns in [1.0, 2e9] {
            assert_near(
                block(Machine::quiet(clock), &[Body::of(call_ns)], &[]).rows[0].time_ns.unwrap().estimate,
                call_ns,
                0.03,
            );
        }
    }
}

fn order_of_turns(record: &Record) -> Vec<bool> {
    record
        .rounds
        .iter()
        .flat_map(|round| round.forks[0].samples.iter().zip(&round.forks[1].samples))
        .map(|(a, b)| a.at_us() < b.at_us())
        .collect()
}

#[test]
fn cases_take_turns_in_an_order_that_the_seed_decides() {
    let run = |seed| simulate(FINE, &[PLAIN; 2], &[("forks", "4")], seed).record;
    let order = order_of_turns(&run(1));
    assert_eq!(run(1), run(1));
    assert_ne!(order, order_of_turns(&run(2)));
    assert!((30..66).contains(&order.iter().filter(|&&first| first).count()), "of {}", order.len());
    let round = &run(1).rounds[0];
    assert!(
        round.forks[0]
            .samples
            .iter()
            .skip(1)
            .zip(&round.forks[1].samples)
            .all(|(next, other)| other.at_us() < next.at_us())
    );
}

#[test]
fn an_explicit_shape_is_obeyed_to_the_count() {
    let shape = [
        ("forks", "3"),
        ("warmup-forks", "2"),
        ("warmup-iterations", "4"),
        ("iterations", "5"),
        ("batch-size", "1000"),
        ("ops-per-invocation", "10"),
    ];
    let record = simulate(FINE, &[PLAIN], &shape, 1).record;
    let dropped: Vec<_> = record.rounds.iter().map(|round| round.dropped.clone()).collect();
    assert_eq!(dropped, [Some(Dropped::WarmUp), Some(Dropped::WarmUp), None, None, None]);
    let fork = &record.rounds[4].forks[0];
    assert_eq!((fork.warmup.len(), fork.samples.len(), fork.samples[0].calls()), (4, 5, 1000.0));
    assert_near(analyse(&record).blocks[0].rows[0].time_ns.unwrap().estimate, 30.0, 0.02);
}

#[test]
fn single_shots_are_cold_and_unwarmed() {
    let row = block(FINE, &[Body { warm_up_ns: 1e6, ..Body::of(1e6) }], &[("mode", "ss")]).rows.remove(0);
    assert_eq!(row.batches, 10);
    assert_near(row.time_ns.unwrap().estimate, 3e6, 0.02);
}

#[test]
fn sample_mode_prints_only_supported_percentiles_and_says_when_it_groups_calls() {
    let spiky = Body { rare_cost: Some((50, 1e6)), ..Body::of(100e3) };
    let single = block(FINE, &[spiky], &[("mode", "sample"), ("forks", "2"), ("iterations", "10")])
        .rows
        .remove(0)
        .percentiles
        .unwrap();
    assert_eq!((single.calls_per_reading, single.points.last().unwrap().0), (1, 99.0));
    assert_near(single.points[0].1, 100e3, 0.06);
    assert_near(single.points.last().unwrap().1, 1.1e6, 0.03);
    let record = simulate(FINE, &[PLAIN], &[("mode", "sample"), ("forks", "2")], 1).record;
    assert!(
        Results::of(&record).report().document.sections[0].notes[0]
            .contains("too coarse to time one call, so each reading is the mean of 256 calls")
    );
}

#[test]
fn a_spent_budget_gives_unsure_and_what_would_decide_it() {
    let short = block(Machine { fork_spread: 0.05, ..FINE }, &[PLAIN; 2], &[("budget", "600ms")]);
    assert_eq!(short.comparisons[0].verdict, Verdict::Unsure);
    assert!(short.spent_ns < 800e6 && short.comparisons[0].rounds_to_resolve.unwrap() > short.rounds);
}

#[test]
fn a_case_fails_alone_even_if_it_is_the_baseline() {
    let block = block(FINE, &[Body { fails_from_fork: Some(3), ..PLAIN }, PLAIN, Body::of(600.0)], &[]);
    assert_eq!((block.rows[0].error.as_deref(), block.rows[0].time_ns), (Some("it broke"), None));
    assert_eq!(
        (block.comparisons[0].baseline, block.comparisons[0].verdict),
        (block.rows[1].case, Verdict::Slower)
    );
}

#[test]
fn live_forks_are_bounded_and_every_case_still_meets_the_baseline() {
    let run = simulate(FINE, &[PLAIN; 100], &[("forks", "2"), ("control", "true")], 1);
    let summary = Results::of(&run.record).report().summary;
    assert_eq!(
        (run.most_live_forks, summary.results.len(), summary.comparisons.len()),
        (MAX_SET_CASES + 1, 101, 100)
    );
    assert_eq!(summary.comparisons[0].candidate, "a (control)");
}

#[test]
fn params_multiply_can_be_replaced_and_are_limited() {
    let mut part = part(1);
    part.manifest.groups[0].params =
        ["m", "n", "o"].map(|name| (name.to_owned(), vec!["1".to_owned(), "2".into()])).into();
    let sets = |settings: &[(&str, &str)]| {
        lay_out("", &[part.clone()], &settings.iter().copied().collect(), vec![])
            .map(|record| record.sets.len())
    };
    assert_eq!(
        [sets(&[]), sets(&[("param.n", "7,8,9")]), sets(&[("mode", "all")]), sets(&[("filter", "a/2/1")])],
        [Ok(8), Ok(12), Ok(32), Ok(2)]
    );
    assert_eq!(sets(&[("param.x", "1")]), Err("no case has a param \"x\"".into()));
    let many = (0..100).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
    assert!(
        sets(&[("param.m", &many), ("param.n", &many), ("param.o", &many)])
            .unwrap_err()
            .contains("at most 20000")
    );
}

#[test]
fn zeros_ties_and_single_forks_reach_no_reader_as_nan() {
    for (mode, reading_ns, forks) in
        [("avgt", 0, "3"), ("thrpt", 0, "3"), ("sample", 0, "3"), ("avgt", 5_000, "3"), ("ss", 5_000, "1")]
    {
        let mut record = simulate(FINE, &[PLAIN; 2], &[("mode", mode), ("forks", forks)], 1).record;
        let samples =
            record.rounds.iter_mut().flat_map(|round| &mut round.forks).flat_map(|fork| &mut fork.samples);
        samples.for_each(|sample| (sample.1, sample.2) = (10, reading_ns));
        let report = Results::of(&record).report();
        let expected = if reading_ns > 0 && forks != "1" { Verdict::Same } else { Verdict::Unsure };
        assert_eq!(report.summary.comparisons[0].verdict, expected);
        for (format, name, _) in FORMATS.into_iter().filter(|format| format.1 != "jmh") {
            let text = render(format, &report, Some(&record)).unwrap();
            assert!(
                !text.split(|c: char| !c.is_alphabetic()).any(|word| word == "NaN" || word == "inf"),
                "{name} of {mode}:\n{text}"
            );
        }
    }
}
