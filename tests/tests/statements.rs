//! No renderer says more than the verdicts do, and a link or several records say what their runs did.

#[path = "statements/reading.rs"]
mod reading;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reading::assert_words_fit_figures;
use regex_lite::Regex;
use serde_json::Value;
use tickbench_analysis::Basis;
use tickbench_engine::layout::Part;
use tickbench_exchange::formats::write_record;
use tickbench_exchange::inputs::Inputs;
use tickbench_exchange::link::Link;
use tickbench_model::record::{Dropped, Finding, Record};
use tickbench_model::side::BuildLabel;
use tickbench_report::compose::room::{self, Device, Tally};
use tickbench_report::render::html::{View, section};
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

/// The default build of so many cases, and `simd128`, whose cases have the bodies after those.
fn two_builds(count: usize) -> [Part; 2] {
    let mut parts = [(0, BuildLabel::usual()), (1, BuildLabel::variant("simd128".into()))]
        .map(|(source, label)| Part { source, build: Some(label), ..part(count) });
    for (key, body) in parts[1].manifest.groups[0].cases.iter_mut().zip(count as u32..) {
        key.locator = Some(body);
    }
    parts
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
    let text = &Regex::new(r#"<svg class="badge.*?</svg>"#).unwrap().replace_all(text, "");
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
    fn every_verdict_can_be_read_off_the_interval_beside_it(seed: u32, count in 1..4_usize, of_builds: bool) {
        let mut random = fastrand::Rng::with_seed(seed.into());
        // From forks that agree to within the threshold to ones that differ by a third.
        let spread = 0.3 * 0.002_f64.powf(random.f64());
        let machine = Machine { fork_spread: spread, batch_spread: spread, ..Machine::quiet(NATIVE) };
        // Inputs that come one at a time make the cost of timing matter.
        let inputs = (random.u32(..6) == 0).then_some((50.0, 1));
        let bodies: Vec<Body> =
            (0..2 * count).map(|_| Body { inputs, ..Body::of(1e3 * (1.0 + 8.0 * spread * random.f64())) }).collect();
        let percent = random.u32(0..4);
        let (forks, threshold) = (random.u32(2..7).to_string(), percent.to_string());
        let settings = [("forks", forks.as_str()), ("iterations", "6"), ("threshold", &threshold)];
        let parts = if of_builds { two_builds(count).to_vec() } else { vec![part(2 * count)] };
        let record = simulate_parts(machine, &bodies, &parts, &settings, seed).record;
        let longer = keep_measuring(machine, &bodies, record.clone());
        let against_stored = compare(&record, &longer).unwrap();
        for report in [Results::of(&record).report(), opened([link_of(&record)]), Results::of(&longer).report(), against_stored] {
            assert_words_fit_figures(&report, f64::from(percent) / 100.0);
        }
    }

    #[test]
    fn targets_are_ranked_only_above_a_row_that_is_sure(seed: u32, gap in 0.0..0.3, count in 2..4_u32) {
        let report = opened((0..count).map(|number| write_record(&close_run(seed.wrapping_add(number), gap))));
        // Records with other settings stand apart, and then there is nothing across targets.
        let overview = &report.document.sections[0];
        let is_sure = overview.bars.iter().any(|bar| ranks(&bar.value_text));
        // The headline is about the rivals.
        let mut leads = overview.leads.iter().map(ToString::to_string);
        assert!(!overview.is_dense || is_sure || !leads.any(|lead| ranks(&lead)));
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

fn text_of(format: Format, record: &Record) -> String {
    render(format, &Results::of(record).report(), None).unwrap()
}

/// Three forks of each case, which took the given times.
fn run_with_forks(forks_ns: &[[u64; 3]]) -> Record {
    let settings = [("forks", "3"), ("iterations", "2")];
    let mut record = simulate(Machine::quiet(NATIVE), &vec![PLAIN; forks_ns.len()], &settings, 1).record;
    let cases = record.sets[0].cases.clone();
    for (number, round) in record.rounds.iter_mut().filter(|round| round.dropped.is_none()).enumerate() {
        for fork in &mut round.forks {
            let Some(position) = cases.iter().position(|&case| case == fork.case) else { continue };
            fork.batches
                .iter_mut()
                .for_each(|batch| batch.2 = u64::from(batch.1) * forks_ns[position][number]);
        }
    }
    record
}

#[test]
fn a_difference_that_chance_could_explain_shows_the_interval_and_the_level_that_it_failed_at() {
    let record = run_with_forks(&[[100; 3], [400, 600, 800], [90, 100, 112], [95, 100, 111]]);
    let report = Results::of(&record).report();
    assert_words_fit_figures(&report, 0.01);
    let text = text_of(Format::Text, &record);
    assert!(text.contains("can't tell (0.2 to 207.0, at 99.71% confidence)"), "{text}");

    // A stored link has only the narrow interval.
    let mut link = Link::of_record(&record).unwrap();
    let against = link.runs[0].rows[1].against.as_mut().unwrap();
    against.ratio = Some([6.0, 2.6, 13.7].into());
    let text = render(Format::Text, &opened([link.encode().unwrap()]), None).unwrap();
    assert!(text.contains("can't tell\n") && !text.contains("13.7"), "{text}");
}

#[test]
fn a_case_that_the_rows_show_to_be_slower_is_not_among_those_that_may_be_fastest() {
    let record = run_with_forks(&[[100; 3], [150; 3], [20, 60, 200]]);
    let headline = Results::of(&record).report().document.headline.unwrap().to_string();
    assert!(headline.starts_with("Can't tell `a` from `c`"), "{headline}");
}

#[test]
fn a_case_whose_every_reading_is_zero_has_no_time() {
    let record = run_with_forks(&[[0; 3]]);
    let report = Results::of(&record).report();
    assert_eq!(report.document.headline.unwrap().to_string(), "`a` is too fast to read.");
    assert_eq!(report.summary.results[0].ns_per_op.high, None);
}

#[test]
fn a_late_tier_is_called_the_speed_measured_only_if_the_row_agrees() {
    let note = |timed_ns: u64| {
        let mut record = run_with_forks(&[[timed_ns; 3]]);
        let batch =
            |calls: u32, call_ns: u64| tickbench_model::record::Batch(0, calls, u64::from(calls) * call_ns);
        record.rounds[0].forks[0].warmup =
            [vec![batch(1, 50_000_000); 3], vec![batch(1_000_000, 11); 8]].concat();
        Results::of(&record).report().document.sections.remove(0).notes.remove(0)
    };
    let story =
        "a: in one fork's warm-up, the first 3 calls took 150 ms. Then a call went from 50 ms to 11 ns.";
    assert_eq!(note(12), format!("{story} The later speed is the one measured."));
    assert_eq!(note(61), format!("{story} The timed calls did not keep to that speed."));
}

fn run_of_builds() -> Record {
    simulate_parts(Machine::quiet(NATIVE), &[Body::of(620.0), Body::of(100.0)], &two_builds(1), &[], 1).record
}

#[test]
fn a_chart_of_builds_names_them_and_its_axis_reads_as_its_words_do() {
    for format in [Format::Html, Format::Svg] {
        let chart = text_of(format, &run_of_builds());
        let words = Regex::new("<[^>]*>").unwrap().replace_all(&chart, "").into_owned();
        assert!(words.contains("← faster · simd128 against default · slower →"), "{words}");
        assert!(chart.contains(">5×<") && !chart.contains(">0.2×<"), "{chart}");
    }
}

#[test]
fn a_band_that_is_cut_at_the_edge_has_an_arrow() {
    for format in [Format::Html, Format::Svg] {
        let arrows = |forks_ns| {
            text_of(format, &run_with_forks(&[[100; 3], forks_ns])).matches("class=\"beyond\"").count()
        };
        assert_eq!([[199, 200, 201], [100, 200, 300]].map(arrows), [0, 1]);
    }
}

#[test]
fn in_a_saved_chart_a_long_name_gets_lines_of_its_own() {
    let mut record = plain_run(1);
    record.cases.last_mut().unwrap().key.name = "W".repeat(150);
    let chart = text_of(Format::Svg, &record);
    let lines: Vec<&str> = chart.split("<svg").filter(|line| line.contains("WWW")).collect();
    // A W is 14 pixels wide, and a line has 814 beside the case's shape.
    assert!(lines.iter().all(|line| !line.contains(&"W".repeat(99)) && !line.contains(" ns (")), "{chart}");
    assert_eq!(
        lines
            .iter()
            .filter(|line| !line.contains("tspan"))
            .map(|line| line.matches('W').count())
            .collect::<Vec<_>>(),
        [58, 58, 34]
    );
}

#[test]
fn a_plain_run_that_is_merged_with_one_of_two_builds_adds_no_case() {
    let mut link = Link::of_record(&run_of_builds()).unwrap();
    link.add_runs(Results::of(&plain_run(2)).runs());
    let document = opened([link.encode().unwrap()]).document;
    let rows: Vec<Vec<&str>> = document
        .sections
        .iter()
        .map(|section| section.bars.iter().map(|bar| bar.label.as_str()).collect())
        .collect();
    assert_eq!(rows, [vec!["a · native"], vec!["a", "b", "empty loop"]]);
    assert_eq!(document.sections[1].heading, "native 2");
}

#[test]
fn records_that_are_opened_together_are_titled_after_each() {
    let title = |titles: [&str; 2]| {
        let records = [plain_run(1), run_of_builds()].into_iter().zip(titles);
        opened(records.map(|(record, title)| write_record(&Record { title: title.into(), ..record })))
            .document
            .title
    };
    assert_eq!([["", "lev"], ["", ""], ["a", "b"]].map(title), ["lev, untitled", "", "a, b"]);
}

#[test]
fn a_crowd_whose_findings_are_words_is_counted_in_rows() {
    let run = Results::of(&plain_run(1)).runs().remove(0);
    let device = |number: u32| {
        let effect = format!("{}%", 9 * number);
        let finding = Finding { held: number > 5, effect, conclusion: String::new(), ratio: None };
        Device {
            name: format!("d{number}"),
            run: tickbench_report::figures::Run { finding: Some(finding), ..run.clone() },
        }
    };
    let board =
        room::sections(&Tally { devices: (1..=12).map(device).collect(), ..Tally::default() }).remove(0);
    let html = section(&board, &View::whole(&[])).into_string();
    let words = Regex::new("(<[^>]*>)+").unwrap().replace_all(&html, "|").into_owned();
    let rows = "|7 devices: d6, d7, d8, d9, d10, d11, d12|median 81%|5 devices: d1, d2, d3, d4, d5|median 27%|effect not shown|";
    assert!(words.contains(rows), "{words}");
}
