//! What holds of the analysis of any record.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickbench_core::analysis::{Verdict, analyse};
use tickbench_core::record::{Record, Sample};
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_time_dot_and_score_is_total_time_over_total_calls(record in three_cases()) {
        let report = Results::of(&record).report();
        let jmh: serde_json::Value = serde_json::from_str(&render(Format::Jmh, &report, Some(&record)).unwrap()).unwrap();
        for (index, &case) in record.sets[0].cases.iter().enumerate() {
            let counted = record.rounds.iter().filter(|round| round.dropped.is_none());
            let total = |samples: &[Sample], part: fn(Sample) -> f64| samples.iter().copied().map(part).sum::<f64>();
            let forks_ns: Vec<f64> = counted
                .map(|round| &round.fork_of(case).unwrap().samples)
                .map(|samples| total(samples, Sample::ns) / total(samples, Sample::calls))
                .collect();
            let mean_ns = forks_ns.iter().sum::<f64>() / forks_ns.len() as f64;
            assert_eq!(report.summary.results[index].forks_ns, forks_ns);
            assert_eq!(report.document.sections[0].bars[index].dots, forks_ns);
            assert_close(report.summary.results[index].ns_per_op.estimate.unwrap(), mean_ns);
            assert_close(jmh[index]["primaryMetric"]["score"].as_f64().unwrap(), mean_ns);
        }
        let time_ns = |index: usize| report.summary.results[index].ns_per_op.estimate.unwrap();
        assert_close(report.summary.comparisons[1].ratio.estimate.unwrap(), time_ns(2) / time_ns(0));
    }

    #[test]
    fn a_third_case_changes_no_other_figure(record in three_cases()) {
        let mut pair = record.clone();
        let third = pair.sets[0].cases.pop().unwrap();
        pair.rounds.iter_mut().for_each(|round| round.forks.retain(|fork| fork.case != third));
        let [with, without] = [record, pair].map(|record| analyse(&record).blocks.remove(0));
        for (with, without) in with.rows.iter().zip(&without.rows) {
            assert_eq!((with.time_ns, &with.forks_ns), (without.time_ns, &without.forks_ns));
        }
        assert_eq!(with.comparisons[0], without.comparisons[0]);
    }

    #[test]
    fn swapping_the_cases_inverts_both_ratios_and_the_verdict(record in three_cases()) {
        let mut swapped = record.clone();
        swapped.sets[0].cases.swap(0, 1);
        let [forth, back] = [record, swapped].map(|record| analyse(&record).blocks.remove(0).comparisons.remove(0));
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
