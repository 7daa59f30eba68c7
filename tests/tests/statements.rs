//! No renderer says more than the verdicts do, and a link or several records say what their runs did.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex_lite::Regex;
use serde_json::Value;
use tickbench_analysis::Basis;
use tickbench_exchange::formats::write_record;
use tickbench_exchange::inputs::Inputs;
use tickbench_exchange::link::Link;
use tickbench_model::record::{Dropped, Record};
use tickbench_report::render::{Format, render};
use tickbench_report::results::{Results, compare};
use tickbench_report::summary::Report;
use tickbench_tests::simulation::*;

/// Rivals that differ by about as much as their forks do, so that verdicts fall either way.
fn close_run(seed: u32, gap: f64) -> Record {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let machine =
        Machine { fork_spread: 0.2 * random.f64(), slow_spells: random.f64(), ..Machine::quiet(NATIVE) };
    let bodies = [(); 3].map(|()| Body::of(1_000.0 * (1.0 + gap * random.f64())));
    let mut record =
        simulate(machine, &bodies, &[("forks", &random.u32(1..9).to_string()), ("iterations", "6")], seed)
            .record;
    record.started_unix_ms = 86_400_000 * u64::from(1 + seed % 20_000);
    record
}

fn opened(texts: impl IntoIterator<Item = String>) -> Report {
    let mut inputs = Inputs::default();
    texts.into_iter().for_each(|text| inputs.add_file("file", text.as_bytes()).unwrap());
    inputs.into_report().unwrap().0
}

fn link_of(record: &Record) -> String {
    Link::of_record(record).unwrap().encode().unwrap()
}

fn for_people(report: &Report) -> impl Iterator<Item = String> {
    let formats = [Format::Text, Format::Details, Format::Markdown, Format::Html, Format::Svg];
    formats.into_iter().map(|format| render(format, report, None).unwrap())
}

/// Whether text says that one thing is quicker than another.
fn ranks(text: &str) -> bool {
    let without_doubts =
        Regex::new(r"(?i)which of [^.:]* is fastest|it was [^,]*, but it takes|× as \w+, in one fork")
            .unwrap();
    Regex::new(r"is fastest|× as (fast|long)|least time|ranges from")
        .unwrap()
        .is_match(&without_doubts.replace_all(text, ""))
}

/// The same numbers, to the five digits that a link keeps.
fn assert_alike(exact: &Value, kept: &Value, path: &str) {
    match (exact, kept) {
        (Value::Number(exact), Value::Number(kept)) => {
            let (exact, kept) = (exact.as_f64().unwrap(), kept.as_f64().unwrap());
            assert!((exact - kept).abs() <= 3e-4 * exact.abs(), "{path}: {exact} and {kept}");
        }
        (Value::Array(exact), Value::Array(kept)) if exact.len() == kept.len() => {
            exact.iter().zip(kept).for_each(|(exact, kept)| assert_alike(exact, kept, path));
        }
        (Value::Object(exact), Value::Object(kept)) => {
            exact
                .iter()
                .for_each(|(name, exact)| assert_alike(exact, &kept[name], &format!("{path}/{name}")));
        }
        // A link has these only where the page speaks of them.
        _ if path.contains("/typical/") || path.ends_with("forks_to_resolve") => {}
        _ => assert_eq!(exact, kept, "{path}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(23), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn a_ranking_is_stated_if_and_only_if_a_verdict_supports_one(seed: u32, gap in 0.0..0.4) {
        let record = close_run(seed, gap);
        let results = Results::of(&record);
        let set = &results.analysis.set_results[0];
        let differs = set.comparisons.iter().chain(&set.against_fastest).any(|each| each.verdict.is_different());
        let report = results.report();
        assert!(differs || !for_people(&report).any(|text| ranks(&text)), "{:?}", report.document.headline);
        assert!(!set.comparisons[0].verdict.is_different() || for_people(&report).all(|text| ranks(&text)));
    }

    #[test]
    fn targets_are_ranked_only_above_a_row_that_is_sure(seed: u32, gap in 0.0..0.3, count in 2..4_u32) {
        let report = opened((0..count).map(|number| write_record(&close_run(seed.wrapping_add(number), gap))));
        // Records with other settings stand apart, and then there is nothing across targets.
        let overview = &report.document.sections[0];
        let is_sure = overview.bars.iter().any(|bar| ranks(&bar.value_text));
        let leads = report.document.headline.iter().chain(&overview.leads);
        assert!(!overview.is_dense || is_sure || !leads.map(ToString::to_string).any(|lead| ranks(&lead)));
    }

    #[test]
    fn the_times_in_two_rows_bear_out_their_ratio(seed: u32, gap in 0.0..0.1) {
        let report = Results::of(&close_run(seed, gap)).report();
        let bars = &report.document.sections[0].bars;
        let printed_ns = |row: usize| {
            let words: Vec<&str> = bars[row].value_text.split(' ').collect();
            words[0].replace(',', "").parse::<f64>().unwrap() * if words[1] == "µs" { 1e3 } else { 1.0 }
        };
        for (row, comparison) in (1..).zip(&report.summary.comparisons) {
            let Some((low, high)) = comparison.ratio.low.zip(comparison.ratio.high) else { continue };
            assert!((low..=high).contains(&(printed_ns(row) / printed_ns(0))), "{bars:#?}");
            assert_eq!(bars[row].relation.contains("on average"), comparison.basis == Basis::Typical);
        }
    }

    #[test]
    fn a_link_exports_the_figures_of_its_record(seed: u32) {
        let record = close_run(seed, 0.3);
        let [exact, kept] = [write_record(&record), link_of(&record)].map(|text| serde_json::to_value(opened([text]).summary).unwrap());
        for part in ["results", "comparisons"] {
            assert_alike(&exact[part], &kept[part], part);
        }
    }
}

fn plain_run(seed: u32) -> Record {
    let mut record =
        simulate(Machine::quiet(NATIVE), &[Body::of(500.0), Body::of(900.0)], &[("forks", "4")], seed).record;
    (record.started_unix_ms, record.builds) = (86_400_000 * u64::from(seed), vec![format!("commit c{seed}")]);
    record
}

#[test]
fn records_that_are_opened_together_keep_their_own_date_seed_and_commit() {
    let records: Vec<Record> = (1..=10).map(plain_run).collect();
    for as_text in [write_record, link_of] {
        let text = render(Format::Text, &opened(records.iter().map(as_text)), None).unwrap();
        for seed in 1..=10 {
            assert!(
                text.contains(&format!("1970-01-{:02}, seed {seed}", seed + 1))
                    && text.contains(&format!("commit c{seed}")),
                "{text}"
            );
        }
        assert_eq!(opened(records.iter().map(as_text)).summary.environments.len(), 10);
    }
}

#[test]
fn a_stopped_run_and_its_continuation_are_one() {
    let whole = plain_run(1);
    let mut stopped = Record { complete: false, ..whole.clone() };
    stopped.rounds.pop();
    for as_text in [write_record, link_of] {
        assert_eq!(opened([&stopped, &whole].map(as_text)), opened([as_text(&whole)]));
    }
}

#[test]
fn a_record_opens_from_inside_a_comment_and_a_fence() {
    let text = write_record(&plain_run(1));
    assert_eq!(opened([format!("My run {{today}}:\r\n```json\n{text}```\nThanks")]), opened([text]));
}

#[test]
fn dead_code_is_not_crowned() {
    let record =
        simulate(Machine::quiet(NATIVE), &[Body::of(500.0), Body::of(0.0), Body::of(900.0)], &[], 1).record;
    let headline = Results::of(&record).report().document.headline.unwrap().to_string();
    assert!(
        headline.starts_with("`a` is 1.")
            && headline.ends_with("`b` is no slower than the empty loop, and so is not ranked."),
        "{headline}"
    );
}

#[test]
fn a_machine_that_changed_speed_between_two_records_is_no_change_in_the_code() {
    let (old, mut new) = (plain_run(1), plain_run(2));
    let counted = new.rounds.iter_mut().filter(|round| round.dropped != Some(Dropped::WarmUp));
    for batch in counted.flat_map(|round| &mut round.forks).flat_map(|fork| &mut fork.batches) {
        batch.2 = batch.2 * 14 / 10;
    }
    let comparisons = compare(&old, &new).unwrap().summary.comparisons;
    assert!(
        comparisons.len() == 2 && comparisons.iter().all(|comparison| !comparison.verdict.is_different())
    );
}
