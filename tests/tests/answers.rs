//! A result leads with the answer to what was asked.

use tickbench_engine::layout::Part;
use tickbench_exchange::shared;
use tickbench_model::record::Record;
use tickbench_model::side::BuildLabel;
use tickbench_report::document::Document;
use tickbench_report::figures::Run;
use tickbench_report::render::{Format, render};
use tickbench_report::results::{Results, compare};
use tickbench_tests::simulation::*;

const CALM: Machine = Machine { fork_spread: 0.001, batch_spread: 0.001, ..Machine::quiet(NATIVE) };

fn run(times_ns: &[f64], settings: &[(&str, &str)]) -> Record {
    simulate(CALM, &times_ns.iter().copied().map(Body::of).collect::<Vec<_>>(), settings, 1).record
}

fn document(record: &Record) -> Document {
    Results::of(record).report().document
}

fn text(format: Format, record: &Record) -> String {
    render(format, &Results::of(record).report(), Some(record)).unwrap()
}

#[track_caller]
fn assert_headline(document: &Document, pattern: &str) {
    assert_says(document.headline.as_ref().unwrap(), pattern);
}

fn assert_says(sentence: &impl ToString, pattern: &str) {
    let text = sentence.to_string();
    assert!(regex_lite::Regex::new(pattern).unwrap().is_match(&text), "{text}");
}

#[test]
fn among_rivals_it_names_the_fastest_its_lead_and_its_ties() {
    let said = |times_ns: &[f64], pattern| assert_headline(&document(&run(times_ns, &[])), pattern);
    said(&[300.0, 600.0], r"^`a` is (2.0|1.9)\d+× as fast as `b` \(");
    said(&[900.0, 600.0, 300.0], r"^`c` is fastest. It is (2.0|1.9)\d+× as fast as the next, `b` \(");
    said(
        &[900.0, 300.0, 300.9],
        r"^`b` is fastest, tied with `c`. It is (3.0|2.99)\d*× as fast as the next, `a`",
    );
    let in_few_forks = document(&run(&[900.0, 300.0, 300.9], &[("forks", "3")]));
    assert_headline(&in_few_forks, r"^`[bc]` is fastest, but can't be told from `[bc]`. It is");
    said(&[300.0; 3], "take the same time, within 1%, in 22 forks of each.$");
    let mut split = [600.0; 30];
    (split[3], split[28]) = (400.0, 200.0);
    said(&split, "^`case 28` is fastest. .* the next, `d`");
}

#[test]
fn factors_are_above_one_units_suit_each_row_and_the_table_needs_no_legend() {
    let record = run(&[320e3, 3.0], &[]);
    let bars = document(&record).sections.remove(0).bars;
    assert!(bars[0].value_text.contains(" µs (") && bars[1].value_text.contains(" ns ("), "{bars:?}");
    assert!(bars[1].relation.starts_with("10") && bars[1].relation.contains("× as fast"), "{bars:?}");
    assert!(
        document(&run(&[400.0], &[("mode", "thrpt")])).sections[0].bars[0].value_text.contains("M ops/s")
    );
    assert!(!text(Format::Text, &record).contains("IQR") && text(Format::Details, &record).contains("IQR"));
}

#[test]
fn a_warning_about_the_run_is_said_once_and_a_case_meant_to_be_empty_is_left_alone() {
    let debug = |ns| Body { is_debug: true, ..Body::of(ns) };
    let mut record =
        simulate(CALM, &[debug(EMPTY_LOOP_NS), debug(EMPTY_LOOP_NS), debug(300.0)], &[], 1).record;
    record.cases.iter_mut().find(|case| case.key.name == "a").unwrap().key.name = "baseline".into();
    let text = text(Format::Text, &record);
    assert_eq!(text.matches("debug-build").count(), 1, "{text}");
    assert!(
        text.contains("! dead-code in ‘b’:") && text.contains("See: tickbench run --lesson dead-code"),
        "{text}"
    );
}

#[test]
fn against_a_baseline_it_says_what_changed_and_markdown_opens_with_that_table() {
    let mut parts = [(0, BuildLabel::old("present")), (1, BuildLabel::new_against("present"))]
        .map(|(source, label)| Part { source, build: Some(label), ..part(3) });
    let now = &mut parts[1].manifest.groups[0].cases;
    (now[1].locator, now[2].name) = (Some(3), "new".into());
    let mut record = simulate_parts(CALM, &[PLAIN, PLAIN, PLAIN, Body::of(330.0)], &parts, &[], 1).record;
    record.builds = vec!["main: commit 1a2b3c4".into()];
    assert_headline(&document(&record), "^Against `present`: 1 slower, 1 added, 1 removed, 1 the same.$");
    let markdown = text(Format::Markdown, &record);
    let lines: Vec<&str> = markdown.lines().take_while(|line| !line.starts_with("<details>")).collect();
    assert!(
        lines[2].starts_with("| case |") && lines[4].starts_with("| b | ") && lines[4].contains("× as long"),
        "{markdown}"
    );
    assert!(lines.contains(&"- main: commit 1a2b3c4"), "{markdown}");

    let plain = run(&[300.0, 300.0], &[]);
    let compared = compare(&plain, &record).unwrap().summary.comparisons;
    assert_eq!(
        compared.iter().map(|line| (10.0 * line.ratio.estimate.unwrap()).round()).collect::<Vec<_>>(),
        [10.0, 11.0]
    );
}

fn device(target: &str, times_ns: &[f64]) -> Run {
    Run { target: target.into(), ..Results::of(&run(times_ns, &[])).runs().remove(0) }
}

#[test]
fn across_targets_it_leads_with_the_rivals_then_gives_a_geometric_mean_and_names_the_extremes() {
    let document =
        shared::report("", &[device("native", &[100.0, 100.0]), device("firefox", &[200.0, 800.0])], &[])
            .document;
    assert_headline(
        &document,
        r"^On native: `a` takes the same time as `b`.* On firefox: `a` is (4\.0|3\.9)",
    );
    assert_says(
        &document.sections[0].leads[0],
        r"^`firefox` takes (4\.00|3\.99)\d?× as long as `native` \(.* to .*\), as the geometric mean of 2 cases.$",
    );
    assert_says(&document.sections[0].leads[1], r"ranges from `a`, (2\.0|1\.99).* to `b`, (8\.0|7\.99)");
}

#[test]
fn a_roomful_gets_a_row_each_for_every_case_and_other_settings_are_set_apart() {
    let mut room: Vec<Run> =
        (1..=5).map(|number| device("chromium", &[f64::from(number) * 100.0; 26])).collect();
    room[0].settings = Some([("ops-per-invocation", "100")].into_iter().collect());
    assert_says(
        &shared::report("", &vec![room[1].clone(); 5], &[]).document.sections[0].leads[0],
        "^Can't tell which of the 5 targets",
    );
    let document = shared::report("", &room, &[]).document;
    assert_headline(
        &document,
        "^Of 4 targets, `chromium 2` took least time and `chromium 5` most, 2.50× as long.$",
    );
    assert_eq!(
        (document.sections.len(), document.sections[0].bars.len(), document.sections[26].bars.len()),
        (27, 4, 5)
    );
    assert!(
        document.sections[0].notes[0]
            .starts_with("chromium ran with other settings (ops-per-invocation=100)")
    );
}

#[test]
fn a_test_run_counts_passes_and_failures() {
    let bodies = [PLAIN, Body { fails_from_fork: Some(1), ..PLAIN }];
    let record = simulate(CALM, &bodies, &[("test", "true")], 1).record;
    assert_headline(&document(&record), "^1 passed, 1 failed.$");
    assert!(!text(Format::Text, &record).contains("time"));
}

#[test]
fn unsure_says_what_is_known_and_asks_for_no_more_than_is_worth_waiting_for() {
    let record = simulate(Machine { fork_spread: 0.1, ..CALM }, &[PLAIN; 2], &[], 2).record;
    assert_headline(&document(&record), "^Can't tell .*: they are within .*% of each other.$");
    assert!(text(Format::Text, &record).contains("run again with --forks 100."));
}
