//! Calibration, batching and the schedule, on a fake clock.

use tickbench_abi::calibrate::calibrate;
use tickbench_analysis::{Basis, Diagnosis, Verdict, analyse};
use tickbench_engine::layout::MAX_SET_CASES;
use tickbench_model::record::{Dropped, Record};
use tickbench_report::render::{Format, render};
use tickbench_report::results::Results;
use tickbench_tests::simulation::*;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual / expected - 1.0).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

fn javascript_record(bodies: &[Body], preset: &str) -> Record {
    simulate_parts(FINE, bodies, &[javascript_part(bodies.len())], &[("preset", preset)], 1).record
}

#[test]
fn a_late_tier_is_waited_for_and_reported_in_every_preset_and_the_rival_is_warmed_as_long_as_a_pilot() {
    for preset in ["quick", "default", "thorough"] {
        let record =
            javascript_record(&[Body::of(5e3), Body { slow_calls: 26_000, ..Body::of(5e3) }], preset);
        let report = Results::of(&record).report();
        assert_near(report.summary.comparisons[0].ratio.estimate.unwrap(), 1.0, 0.02);
        let tier = report.summary.results[1].late_tier.unwrap();
        assert_near(tier.early_ns, 100e3, 0.03);
        assert_near(tier.late_ns, 5e3, 0.03);
        assert_near(tier.after_calls, 26_000.0, 0.01);
        assert!(report.document.sections[0].notes[0].contains("the first 26,000 calls"));
        let rival = &record.rounds.last().unwrap().forks[0];
        assert!(rival.warmup.iter().map(|batch| batch.ns()).sum::<f64>() > 140e6);
    }
}

#[test]
fn a_random_input_is_not_taken_for_a_tier() {
    for seed in 0..20 {
        let (machine, settings) = (Machine { input_factor: 30.0, ..FINE }, [("forks", "8")]);
        let rounds =
            simulate_parts(machine, &[PLAIN; 2], &[javascript_part(2)], &settings, seed).record.rounds;
        assert!(rounds.iter().all(|round| round.dropped.is_none()));
        assert!(rounds[1..].iter().all(|round| round.duration_ns() < 700e6), "seed {seed}");
    }
}

#[test]
fn slow_benchmarks_before_a_case_are_run_twice_unless_it_needs_them() {
    for (without_them, slow_rounds) in [(0.0, 2), (0.5, 8)] {
        let body = Body { earlier_benchmarks: (3e9, without_them), ..PLAIN };
        let record = simulate(Machine::quiet(NATIVE), &[body], &[("forks", "8")], 1).record;
        assert_eq!(record.rounds.iter().filter(|round| round.duration_ns() > 3e9).count(), slow_rounds);
        assert_near(analyse(&record).set_results[0].rows[0].time_ns.unwrap().estimate, 300.0, 0.02);
    }
}

#[test]
fn a_fork_that_stays_slow_is_waited_for_and_then_counts() {
    let row = result(FINE, &[Body { odd_forks: 3.0, ..PLAIN }], &[("forks", "6")]).rows.remove(0);
    assert_near(row.time_ns.unwrap().estimate, 750.0, 0.02);
}

#[test]
fn stopping_looks_at_the_two_fastest_and_an_asked_precision_is_reached_or_named() {
    let noisy = Machine { fork_spread: 0.01, ..Machine::quiet(NATIVE) };
    assert_eq!(result(noisy, &[Body::of(900.0), PLAIN, Body::of(600.0)], &[]).rounds, 3);
    assert!(result(noisy, &[Body::of(900.0), PLAIN, Body::of(303.0)], &[]).rounds >= 22);

    let asked = |precision| {
        let record =
            simulate(noisy, &[PLAIN, Body::of(600.0)], &[("precision", precision), ("iterations", "4")], 1)
                .record;
        Results::of(&record).report().summary
    };
    let (reached, missed) = (asked("0.4"), asked("0.02"));
    assert!(reached.comparisons[0].forks > Some(22) && reached.notes.is_empty(), "{reached:?}");
    assert!(
        missed.notes[0].starts_with("The precision of 0.02% was not reached in 352 forks"),
        "{:?}",
        missed.notes
    );
}

#[test]
fn a_case_that_may_have_a_tier_to_come_says_so() {
    let report = |baseline_ns, candidate_ns, preset| {
        let report =
            Results::of(&javascript_record(&[Body::of(baseline_ns), Body::of(candidate_ns)], preset))
                .report();
        let has_note = report.document.sections[0].notes.iter().any(|note| note.contains("last tier"));
        (report.summary.results[1].warnings.clone(), has_note)
    };
    for preset in ["quick", "default", "thorough"] {
        // Too slow to wait for: a warning if that could overturn the verdict, and else a note.
        assert_eq!(report(50e3, 1e6, preset), (vec![Diagnosis::EarlyTier], true));
        assert_eq!(report(1e6, 1e6, preset), (vec![], true));
        assert_eq!(report(5e3, 100e3, preset), (vec![], false));
    }
}

#[test]
fn a_core_that_slows_down_during_a_long_setup_gives_no_verdict() {
    let after_setup = Body { inputs: Some((30e3, 1 << 16)), ..Body::of(10.0) };
    let result = result(Machine::quiet(NATIVE), &[Body::of(10.0), after_setup], &[]);
    let time_ns = result.rows[1].time_ns.unwrap();
    assert!(time_ns.estimate > 13.0 && time_ns.bounds.unwrap().0 < 10.0, "{time_ns:?}");
    assert_eq!(result.comparisons[0].verdict, Verdict::Unsure);
}

#[test]
fn a_tie_of_slow_bodies_gets_fewer_rounds_but_never_too_few() {
    assert_eq!([400e6, 4e9].map(|ns| result(FINE, &[Body::of(ns); 2], &[]).rounds), [20, 5]);
}

#[test]
fn a_cost_that_alternates_is_seen_in_both_phases() {
    for call_ns in [300e3, 700e3, 2e6, 4e6] {
        let body = Body { odd_calls_ns: call_ns, ..Body::of(call_ns) };
        let row = result(Machine::quiet(NATIVE), &[body], &[]).rows.remove(0);
        assert_near(row.time_ns.unwrap().estimate, body.true_ns(), 0.04);
    }
}

#[test]
fn under_a_jit_a_case_between_expensive_inputs_is_warmed_or_gets_a_bound() {
    let report = |input_ns| {
        let body = Body { inputs: Some((input_ns, 10_000)), slow_calls: 26_000, ..Body::of(200.0) };
        Results::of(&javascript_record(&[body], "default")).report()
    };
    assert_near(report(1e3).summary.results[0].ns_per_op.estimate.unwrap(), 200.0, 0.05);
    let text = render(Format::Text, &report(10e6), None).unwrap();
    assert!(text.contains(" under ") && text.contains("too short to time"), "{text}");
}

#[test]
fn untimed_setup_changes_no_time_or_else_decides_no_verdict() {
    let fed = |call_ns, input_ns, at_once| Body { inputs: Some((input_ns, at_once)), ..Body::of(call_ns) };
    let beside_cheap = |body| result(Machine::quiet(NATIVE), &[fed(9.0, 5.0, 10_000), body], &[]);
    let cheap = beside_cheap(fed(9.0, 30.0, 10_000));
    assert_near(cheap.comparisons[0].ratio.unwrap().estimate, 1.0, 0.015);
    assert_eq!((cheap.comparisons[0].verdict, &cheap.rows[1].diagnoses[..]), (Verdict::Same, &[][..]));
    for (input_ns, at_once) in [(1e3, 10_000), (30e3, 10_000), (50e6, 10_000), (1e3, 1)] {
        let result = beside_cheap(fed(9.0, input_ns, at_once));
        assert_eq!(
            (result.comparisons[0].verdict, &result.rows[0].diagnoses[..]),
            (Verdict::Unsure, &[][..])
        );
        assert_eq!(result.rows[1].diagnoses, [Diagnosis::ShortStretches]);
        let (low_ns, high_ns) = result.rows[1].time_ns.unwrap().bounds.unwrap();
        assert!((low_ns..high_ns).contains(&9.0) && result.rounds <= 10, "{input_ns}: {low_ns} to {high_ns}");
    }
    // A difference that no setup could have made still stands.
    assert_eq!(beside_cheap(fed(90.0, 30e3, 10_000)).comparisons[0].verdict, Verdict::Slower);
}

#[test]
fn a_sampled_turn_counts_the_making_of_its_inputs() {
    let body = Body { inputs: Some((2e6, 1)), ..Body::of(10.0) };
    let spent_ns = result(Machine::quiet(NATIVE), &[body], &[("mode", "sample"), ("forks", "3")]).spent_ns;
    assert!(spent_ns < 1e9, "{spent_ns}");
}

#[test]
fn a_sentence_says_what_its_verdict_rests_on() {
    let said_after = |forks, machine, candidate| {
        let report = Results::of(
            &simulate(machine, &[PLAIN, candidate], &[("forks", forks), ("iterations", "60")], 2).record,
        )
        .report();
        let comparison = &report.summary.comparisons[0];
        (comparison.verdict, comparison.basis, report.document.headline.unwrap().to_string())
    };
    let said = |machine, candidate| said_after("8", machine, candidate);
    let calm = Machine { fork_spread: 0.001, ..Machine::quiet(NATIVE) };
    let (verdict, basis, sentence) = said(Machine { burst_rate: 0.15, ..calm }, Body::of(309.0));
    assert_eq!((verdict, basis), (Verdict::Slower, Basis::Typical));
    assert!(
        sentence.starts_with("`a` is 1.0") && sentence.contains("in typical calls; with pauses"),
        "{sentence}"
    );
    let (verdict, _, sentence) = said(Machine { burst_rate: 0.15, ..calm }, PLAIN);
    assert!(
        verdict == Verdict::Unsure && sentence.contains("could not be told from the machine's"),
        "{sentence}"
    );
    let (verdict, _, sentence) = said(calm, PLAIN);
    assert!(
        verdict == Verdict::Unsure
            && sentence.contains(
                "8 forks of each agree, but may have missed a slow one, so it may take 0.88 to 1.14"
            ),
        "{sentence}"
    );
    let (verdict, _, sentence) = said_after("22", calm, PLAIN);
    assert!(verdict == Verdict::Same && sentence.ends_with("in 22 forks of each."), "{sentence}");
}

#[test]
fn a_budget_that_cannot_be_met_is_foreseen_after_one_round() {
    let run =
        |groups: usize| simulate_parts(FINE, &[PLAIN; 2], &vec![part(2); groups], &[("budget", "5s")], 1);
    let (fits, overruns) = (run(2), run(200));
    let spent_ns = |record: &Record| record.rounds.iter().map(|round| round.duration_ns()).sum::<f64>();
    assert!(fits.overrun_ns.is_none() && spent_ns(&fits.record) < 5.5e9);
    assert_near(overruns.overrun_ns.unwrap(), spent_ns(&overruns.record), 0.35);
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
    assert!(calibrate(|| 5.0).unwrap_err().to_string().contains("stuck"));
    let reads = std::cell::Cell::new(0.0);
    let stumbling = || reads.replace(reads.get() + 1.0) * 100.0 - if reads.get() == 50.0 { 1e3 } else { 0.0 };
    assert_eq!(calibrate(stumbling).unwrap().backward_steps, 1);
}

#[test]
fn a_nanosecond_and_two_seconds_come_out_right_on_every_clock() {
    for clock in [NATIVE, CHROMIUM_ISOLATED, CHROMIUM, FIREFOX, RESIST_FINGERPRINTING] {
        for call_ns in [1.0, 2e9] {
            assert_near(
                result(Machine::quiet(clock), &[Body::of(call_ns)], &[]).rows[0].time_ns.unwrap().estimate,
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
        .flat_map(|round| round.forks[0].batches.iter().zip(&round.forks[1].batches))
        .map(|(a, b)| a.at_us() < b.at_us())
        .collect()
}

#[test]
fn cases_take_turns_in_an_order_that_the_seed_decides() {
    let run = |seed| simulate(FINE, &[PLAIN; 2], &[("forks", "4")], seed).record;
    let order = order_of_turns(&run(1));
    assert_eq!(run(1), run(1));
    assert_ne!(order, order_of_turns(&run(2)));
    assert_near(order.iter().filter(|&&first| first).count() as f64, order.len() as f64 / 2.0, 0.2);
    let round = &run(1).rounds[1];
    assert!(
        round.forks[0]
            .batches
            .iter()
            .skip(1)
            .zip(&round.forks[1].batches)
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
    assert_eq!((fork.warmup.len(), fork.batches.len(), fork.batches[0].calls()), (4, 5, 1000.0));
    assert_near(analyse(&record).set_results[0].rows[0].time_ns.unwrap().estimate, 30.0, 0.02);
}

#[test]
fn single_shots_are_cold_and_unwarmed() {
    let row = result(FINE, &[Body { warm_up_ns: 1e6, ..Body::of(1e6) }], &[("mode", "ss")]).rows.remove(0);
    assert_eq!(row.batches, 10);
    assert_near(row.time_ns.unwrap().estimate, 3e6, 0.02);
}

#[test]
fn sample_mode_prints_only_supported_percentiles_and_says_when_it_groups_calls() {
    let spiky = Body { rare_cost: Some((50, 1e6)), ..Body::of(100e3) };
    let single = result(FINE, &[spiky], &[("mode", "sample"), ("forks", "2"), ("iterations", "10")])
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
    let short = result(Machine { fork_spread: 0.05, ..FINE }, &[PLAIN; 2], &[("budget", "600ms")]);
    assert_eq!(short.comparisons[0].verdict, Verdict::Unsure);
    assert!(short.spent_ns < 800e6 && short.comparisons[0].rounds_to_resolve.unwrap() > short.rounds);
}

#[test]
fn a_case_fails_alone_even_if_it_is_the_baseline_and_keeps_its_good_forks() {
    let result = result(FINE, &[Body { fails_from_fork: Some(6), ..PLAIN }, PLAIN, Body::of(600.0)], &[]);
    assert_eq!((result.rows[0].error.as_deref(), result.rows[0].forks_ns.len()), (Some("it broke"), 5));
    assert_near(result.rows[0].time_ns.unwrap().estimate, 300.0, 0.02);
    let comparison = result.comparison(result.rows[2].case).unwrap();
    assert_eq!((comparison.baseline, comparison.verdict), (result.rows[1].case, Verdict::Slower));
}

#[test]
fn a_host_that_cannot_start_a_fork_blames_no_case() {
    let run = simulate(Machine { fork_limit: 12, ..FINE }, &[PLAIN; 2], &[], 1);
    let rows = analyse(&run.record).set_results.remove(0).rows;
    assert_eq!((run.host_error.as_deref(), run.record.complete), (Some("out of processes"), false));
    assert!(rows.iter().all(|row| row.error.is_none() && row.forks_ns.len() == 5));
}

#[test]
fn in_a_split_group_each_ratio_is_that_of_the_times_shown() {
    let run = simulate(Machine { drift: 0.2, ..FINE }, &[PLAIN; MAX_SET_CASES + 2], &[("forks", "2")], 1);
    let report = Results::of(&run.record).report();
    let bars = &report.document.sections[0].bars[MAX_SET_CASES..];
    let [baseline_ns, candidate_ns] = [0, 2].map(|index| bars[index].value.unwrap().estimate);
    let last = report.summary.comparisons.last().unwrap();
    assert_eq!(bars[0].label, "a");
    assert_near(last.ratio.estimate.unwrap(), candidate_ns / baseline_ns, 1e-4);
    assert_near(last.baseline_ns.unwrap(), baseline_ns, 1e-4);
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
fn zeros_ties_and_single_forks_reach_no_reader_as_nan() {
    for (mode, reading_ns, forks) in [
        ("avgt", 0, "3"),
        ("thrpt", 0, "3"),
        ("sample", 0, "3"),
        ("avgt", 5_000_000, "22"),
        ("ss", 5_000, "1"),
    ] {
        let mut record = simulate(FINE, &[PLAIN; 2], &[("mode", mode), ("forks", forks)], 1).record;
        let batches =
            record.rounds.iter_mut().flat_map(|round| &mut round.forks).flat_map(|fork| &mut fork.batches);
        batches.for_each(|batch| (batch.1, batch.2) = (10, reading_ns));
        let report = Results::of(&record).report();
        let expected = if reading_ns > 0 && forks != "1" { Verdict::Same } else { Verdict::Unsure };
        assert_eq!(report.summary.comparisons[0].verdict, expected);
        for &format in Format::ALL.iter().filter(|&&format| !format.needs_record()) {
            let text = render(format, &report, Some(&record)).unwrap();
            assert!(
                !text.split(|c: char| !c.is_alphabetic()).any(|word| word == "NaN" || word == "inf"),
                "{format:?} of {mode}:\n{text}"
            );
        }
    }
}
