//! What holds of the analysis of any record.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickbench_analysis::{Verdict, analyse};
use tickbench_model::plan::Plan;
use tickbench_model::record::{Batch, Dropped, Readings, Record, Stage};
use tickbench_report::figures::rounded;
use tickbench_report::render::{Format, render};
use tickbench_report::results::Results;
use tickbench_tests::simulation::*;

fn assert_close(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 1e-9, "{actual} is not {expected}");
}

prop_compose! {
    fn body()(call_ns in 50.0..5e4, period in 100..50_000_u64, share in 0.0..0.5) -> Body {
        let rare_cost = Some((period, share * call_ns * period as f64));
        Body { rare_cost, arrival: Arrival::HeavyTailed, ..Body::of(call_ns) }
    }
}

prop_compose! {
    fn three_cases()(bodies in [body(), body(), body()], burst_rate in 0.0..0.3, seed: u32) -> Record {
        let machine = Machine { burst_rate, slow_spells: 1.0, fork_spread: 0.05, ..Machine::quiet(NATIVE) };
        simulate(machine, &bodies, &[("preset", "quick")], seed).record
    }
}

/// One change that a stranger's record may have, and that `validate` may or may not let through.
fn disturb(record: &mut Record, random: &mut fastrand::Rng) {
    const EXTREMES: [u64; 5] = [0, 1, 7, 1 << 30, 1_000_000_000_000_000];
    const SETTINGS: [(&str, &str); 7] = [
        ("mode", "sample"),
        ("mode", "ss"),
        ("mode", "thrpt"),
        ("test", "true"),
        ("forks", "0"),
        ("level", "99.99"),
        ("threshold", "0"),
    ];
    let (extreme, choice) = (EXTREMES[random.usize(..EXTREMES.len())], random.u32(..18));
    let position = random.usize(..record.rounds.len());
    let (round, set) = (&mut record.rounds[position], &mut record.sets[0]);
    let (case, count) = (random.usize(..record.cases.len()), random.usize(..4));
    match (choice, round.forks.len().checked_sub(1).map(|last| random.usize(..=last))) {
        (0, _) => record.rounds.truncate(position + 1),
        (1, _) => round.forks.truncate(count),
        (2, _) => round.dropped = Some(Dropped::Failed { case, message: String::new() }),
        (3, _) => (round.dropped, round.stage) = (None, Stage::Second),
        (4, _) => (round.step_ns, round.duration_us) = (extreme as f64, extreme),
        (5, _) => set.cases.push(case),
        (6, _) => (set.empty_loop, record.targets[0].clock) = (None, None),
        (7, _) => {
            set.plan = Plan::parse(&[SETTINGS[random.usize(..SETTINGS.len())]].into_iter().collect()).unwrap()
        }
        (8, _) => {
            let own =
                record.rounds.iter_mut().flat_map(|round| &mut round.forks).filter(|fork| fork.case == case);
            own.flat_map(|fork| &mut fork.batches).for_each(|batch| batch.2 = extreme);
        }
        (9, Some(fork)) => round.forks[fork].batches.truncate(count),
        (10, Some(fork)) => round.forks[fork].warmup.truncate(count),
        (11, Some(fork)) => round.forks[fork].case = case,
        (12, Some(fork)) => round.forks[fork].short_batches = vec![Batch(0, 1, extreme); count],
        (13, Some(fork)) => round.forks[fork].fresh_calls_ns = vec![(extreme, 0); count],
        (14, Some(fork)) => {
            (round.forks[fork].stretches, round.forks[fork].waited_ns) = (Some(extreme), Some(extreme))
        }
        (15, Some(fork)) => round.forks[fork].facts.bytes = Some(extreme as f64),
        (16, Some(fork)) => {
            round.forks[fork].readings =
                Some(Readings { calls_per_reading: 1, histogram: vec![(extreme, count as u64)] })
        }
        (_, Some(fork)) => round.forks[fork].warmup.push(Batch(extreme, u32::MAX, extreme)),
        (_, None) => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(12), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn every_time_dot_and_score_is_total_time_over_total_calls(record in three_cases()) {
        let report = Results::of(&record).report();
        let jmh: serde_json::Value = serde_json::from_str(&render(Format::Jmh, &report, Some(&record)).unwrap()).unwrap();
        for (index, &case) in record.sets[0].cases.iter().enumerate() {
            let counted = record.rounds.iter().filter(|round| round.dropped.is_none());
            let total = |batches: &[Batch], part: fn(Batch) -> f64| batches.iter().copied().map(part).sum::<f64>();
            let forks_ns: Vec<f64> = counted
                .map(|round| &round.fork_of(case).unwrap().batches)
                .map(|batches| total(batches, Batch::ns) / total(batches, Batch::calls))
                .collect();
            let mean_ns = forks_ns.iter().sum::<f64>() / forks_ns.len() as f64;
            assert_eq!(report.summary.results[index].forks_ns, forks_ns);
            assert_eq!(report.document.sections[0].bars[index].dots, forks_ns.iter().copied().map(rounded).collect::<Vec<_>>());
            assert_close(report.summary.results[index].ns_per_op.estimate.unwrap(), mean_ns);
            assert_close(jmh[index]["primaryMetric"]["score"].as_f64().unwrap(), mean_ns);
        }
        let time_ns = |index: usize| report.summary.results[index].ns_per_op.estimate.unwrap();
        assert_close(report.summary.comparisons[1].ratio.estimate.unwrap(), time_ns(2) / time_ns(0));
    }

    #[test]
    fn any_valid_record_is_analysed_and_rendered(record in three_cases(), seed: u64) {
        let (mut record, mut random) = (record, fastrand::Rng::with_seed(seed));
        for _ in 0..16 {
            let mut disturbed = record.clone();
            disturb(&mut disturbed, &mut random);
            if disturbed.validate().is_ok() {
                record = disturbed;
                let report = Results::of(&record).report();
                for &format in Format::ALL {
                    let text = render(format, &report, Some(&record)).unwrap();
                    // JMH writes NaN for an error that is not known.
assert!(format.needs_record() || !text.contains("NaN"), "{text}");
                }
            }
        }
    }

    #[test]
    fn a_third_case_changes_no_other_figure(record in three_cases()) {
        let mut pair = record.clone();
        let third = pair.sets[0].cases.pop().unwrap();
        pair.rounds.iter_mut().for_each(|round| round.forks.retain(|fork| fork.case != third));
        let [with, without] = [record, pair].map(|record| analyse(&record).set_results.remove(0));
        for (with, without) in with.rows.iter().zip(&without.rows) {
            assert_eq!((with.time_ns, &with.forks_ns), (without.time_ns, &without.forks_ns));
        }
        assert_eq!(with.comparisons[0].evidence, without.comparisons[0].evidence);
    }

    #[test]
    fn swapping_the_cases_inverts_both_ratios_and_the_verdict(record in three_cases()) {
        let mut swapped = record.clone();
        swapped.sets[0].cases.swap(0, 1);
        let [forth, back] = [record, swapped].map(|record| analyse(&record).set_results.remove(0).comparisons.remove(0));
        for (forth, back) in [(forth.ratio, back.ratio), (forth.typical, back.typical)] {
            let (forth, back) = (forth.unwrap(), back.unwrap());
            assert_close(forth.estimate, 1.0 / back.estimate);
            assert_close(forth.bounds.unwrap().0, 1.0 / back.bounds.unwrap().1);
        }
        let opposite = match back.verdict {
            Verdict::Faster => Verdict::Slower,
            Verdict::Slower => Verdict::Faster,
            other => other,
        };
        assert_eq!((forth.verdict, forth.basis), (opposite, back.basis));
    }
}
