//! What readers see, from runs on a fake clock, and what every release must still open.

use tickbench_analysis::gate::Judgement;
use tickbench_engine::layout::Part;
use tickbench_exchange::inputs::Inputs;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::text;
use tickbench_exchange::{formats, shared};
use tickbench_model::record::Record;
use tickbench_model::side::BuildLabel;
use tickbench_report::render::html::{View, body, headline};
use tickbench_report::render::{Format, render};
use tickbench_report::results::{Results, compare};
use tickbench_report::summary::Report;
use tickbench_tests::in_workspace;
use tickbench_tests::simulation::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(in_workspace("tests/fixtures/v1").join(name)).unwrap()
}

fn stored_record() -> Record {
    formats::read_record(&text::decode(&fixture("record.json")).unwrap()).unwrap()
}

fn rendered(format: Format, record: &Record) -> String {
    render(format, &Results::of(record).report(), Some(record)).unwrap()
}

fn opened(named: &[(&str, &[u8])]) -> Result<Report, String> {
    let mut inputs = Inputs::default();
    named
        .iter()
        .try_for_each(|(name, bytes)| inputs.add_file(name, bytes))
        .map_err(|error| error.to_string())?;
    Ok(inputs.into_report().map_err(|error| error.to_string())?.0)
}

fn run(bodies: &[Body], settings: &[(&str, &str)], seed: u32) -> Record {
    simulate(FINE, bodies, settings, seed).record
}

#[test]
fn a_stored_record_opens_whole_and_reads_the_same() {
    let record = stored_record();
    assert_eq!(formats::write_record(&record).into_bytes(), fixture("record.json"));
    insta::assert_snapshot!("text", rendered(Format::Text, &record));
    insta::assert_snapshot!("markdown", rendered(Format::Markdown, &record));
    let document = Results::of(&record).report().document;
    let view = View { max_rows: 3, links_lessons: true, ..View::whole(&document.cases) };
    let html = headline(&document, &view).into_string() + &body(&document, &view).into_string();
    insta::assert_snapshot!("html", html.replace("><li", ">\n<li").replace("><tr", ">\n<tr"));
}

#[test]
fn a_stored_comparison_of_builds_keeps_its_sides() {
    let report = opened(&[("r.json", &fixture("builds.json"))]).unwrap();
    let summary = report.summary;
    assert_eq!((summary.added, summary.removed), (vec!["added".to_owned()], vec!["gone".to_owned()]));
    assert_eq!(summary.comparisons[0].baseline, "kept [present]");
    assert!(report.document.headline.unwrap().to_string().contains("`present`: 1 added, 1 removed"));
}

#[test]
fn a_stored_link_and_snippet_file_open_whole() {
    let link = Link::decode(&text::decode(&fixture("snippet.link")).unwrap()).unwrap();
    assert_eq!(link.subject, Subject::Snippet(formats::read_snippet(&fixture("snippet.toml")).unwrap()));
    assert!(link.has_same_code(&Link::of_record(&stored_record()).unwrap()));
    insta::assert_snapshot!(
        "link",
        render(Format::Text, &shared::report(link.title(), &link.runs, &[]), None).unwrap()
    );
}

/// Both links are of one run. The first holds its cells as text, and the second only numbers.
#[test]
fn a_stored_link_reads_and_exports_the_same_in_either_shape() {
    let [with_text, with_numbers] = ["cells-1.link", "numbers-1.link"].map(|name| {
        let text = std::fs::read_to_string(in_workspace("tests/fixtures").join(name)).unwrap();
        let link = Link::decode(&text).unwrap();
        assert!(link.counts_allocations());
        assert_eq!(Link::decode(&link.encode().unwrap()).as_ref(), Ok(&link));
        shared::report("", &link.runs, &[])
    });
    assert_eq!(with_text.document, with_numbers.document);
    let columns = with_numbers.document.sections[0].table.columns.join(" ");
    assert!(
        ["p50", "max bytes/s", "allocs/op", "hits/op cycles/op"].iter().all(|name| columns.contains(name))
    );
    // `b` does nothing, and the first link cut its rates off at 1e15.
    let pairs = with_text.summary.results.iter().zip(&with_numbers.summary.results);
    for (old, new) in pairs.filter(|(old, _)| old.name != "b") {
        assert_eq!((&old.extras, &old.outliers, old.median_ns), (&new.extras, &new.outliers, new.median_ns));
        assert_eq!(old.events["wasm-instructions"].estimate, new.events["wasm-instructions"].estimate);
    }
}

#[test]
fn a_time_that_is_only_a_bound_gives_no_figure_that_hides_it() {
    let short = Body { inputs: Some((5e6, 1)), ..Body::of(5.0) };
    let record = run(&[short, Body { inputs: Some((1e6, 1)), ..short }], &[("forks", "3")], 1);
    let text = rendered(Format::Text, &record);
    assert!(text.contains("under ") && !text.contains("or more"), "{text}");
    let jmh: serde_json::Value = serde_json::from_str(&rendered(Format::Jmh, &record)).unwrap();
    let [score, error] = ["score", "scoreError"].map(|name| jmh[0]["primaryMetric"][name].as_f64().unwrap());
    assert!(error >= score);
}

#[test]
fn names_stay_text_in_every_format() {
    let mut record = run(&[PLAIN; 2], &[("forks", "2")], 1);
    record.cases.last_mut().unwrap().key.name = "=1+1 <b>\"x\"</b> |a| \x1b[31m".into();
    for format in
        [Format::Text, Format::Markdown, Format::Csv, Format::Json, Format::Jmh, Format::Html, Format::Svg]
    {
        let text = rendered(format, &record);
        let is_markup = matches!(format, Format::Markdown | Format::Html | Format::Svg);
        assert!(!text.contains('\x1b') && text.contains("<b>") != is_markup, "{format:?}");
    }
    assert!(rendered(Format::Csv, &record).contains("\n\"'=1+1 <b>\"\"x\"\"</b>"));
    assert!(rendered(Format::Markdown, &record).contains("\\|a\\|"));
}

#[test]
fn our_jmh_export_reads_back_in_every_mode() {
    let record = run(&[Body::of(50e3)], &[("mode", "all"), ("forks", "3"), ("time-unit", "us")], 1);
    let (ours, read) = (
        Results::of(&record).report().summary,
        opened(&[("out.json", rendered(Format::Jmh, &record).as_bytes())]).unwrap().summary,
    );
    let from_csv = opened(&[("out.csv", rendered(Format::JmhCsv, &record).as_bytes())]).unwrap().summary;
    let estimates = |summary: &tickbench_report::summary::Summary| {
        summary.results.iter().map(|line| line.ns_per_op.estimate.map(f64::round)).collect::<Vec<_>>()
    };
    assert_eq!((read.results.len(), estimates(&from_csv)), (4, estimates(&read)));
    for (ours, read) in ours.results.iter().zip(&read.results) {
        assert_eq!((read.mode, read.forks), (ours.mode, Some(3)));
        assert!((read.ns_per_op.estimate.unwrap() / ours.ns_per_op.estimate.unwrap() - 1.0).abs() < 1e-9);
    }
}

#[test]
fn jmh_viewers_get_names_that_they_keep_whole_and_raw_data_for_every_metric() {
    let mut record = run(&[PLAIN], &[("forks", "2"), ("profile", "true")], 1);
    record.cases.last_mut().unwrap().key.name = "find one/Array.includes".into();
    record
        .rounds
        .iter_mut()
        .flat_map(|round| &mut round.forks)
        .flat_map(|fork| &mut fork.profile)
        .for_each(|profile| profile.allocated_bytes = Some(0));
    let jmh: serde_json::Value = serde_json::from_str(&rendered(Format::Jmh, &record)).unwrap();
    assert_eq!(jmh[0]["benchmark"], "tickbench.find_one.Array_includes");
    assert_eq!(jmh[0]["secondaryMetrics"]["gc.alloc.rate.norm"]["rawData"], serde_json::json!([[0.0]]));
}

#[test]
fn imported_rows_are_told_apart_by_file_and_threads_and_keep_their_profilers_figures() {
    let csv = "Benchmark,Mode,Threads,Score,Unit\nA.f,sample,1,2.5,us/op\nA.f:p0.99,sample,1,9.5,us/op\nA.f:gc.alloc.rate.norm,sample,1,24.5,B/op\nA.f,sample,4,3.5,us/op\n";
    let report = opened(&[("old.csv", csv.as_bytes()), ("new.csv", csv.as_bytes())]).unwrap();
    let sections = &report.document.sections;
    assert!(sections[0].heading.ends_with("old.csv") && sections[1].heading.ends_with("new.csv"));
    assert_eq!([&sections[0].bars[0].label, &sections[0].bars[1].label], ["f (threads=1)", "f (threads=4)"]);
    assert!(render(Format::Csv, &report, None).unwrap().contains(",24.5,9500,"));
}

#[test]
fn a_record_with_a_later_setting_opens_and_names_it() {
    let text =
        formats::write_record(&stored_record()).replace("\"settings\":{", "\"settings\":{\"dom\":\"true\",");
    assert!(opened(&[("r.json", text.as_bytes())]).unwrap().summary.notes[0].ends_with("knows them: dom."));
}

#[test]
fn records_compare_and_join_and_say_what_differs() {
    let old = run(&[PLAIN, Body::of(400.0)], &[], 1);
    let mut new = run(&[Body::of(600.0), Body::of(400.0)], &[], 2);
    new.targets[0].engine = "Model 2".into();
    let mut report = compare(&old, &new).unwrap();
    report.apply_gate(0.05);
    let summary = report.summary;
    assert_eq!(
        summary.comparisons.iter().map(|line| line.gate.unwrap()).collect::<Vec<_>>(),
        [Judgement::Slower, Judgement::CouldNotTell]
    );
    assert!(summary.notes[0].contains("not interleaved") && summary.notes[1].contains("environments differ"));

    let [old, new] = [old, new].map(|record| formats::write_record(&record));
    let joined = opened(&[("old", old.as_bytes()), ("new", new.as_bytes())]).unwrap().summary;
    assert!((joined.target_ratios[0].ratio.estimate.unwrap() - 2.0).abs() < 0.03);
    assert_eq!(
        joined.notes,
        ["The ranking differs: a beats b on simulated, but loses to it on simulated 2."]
    );
}

#[test]
fn records_with_other_settings_keep_their_own_and_compare_says_so() {
    let [two, four] = ["2", "4"].map(|threads| run(&[PLAIN], &[("threads", threads), ("forks", "2")], 1));
    assert!(compare(&two, &four).unwrap().summary.notes[1].ends_with("threads was 2 and is 4."));
    let [two, four] = [two, four].map(|record| formats::write_record(&record));
    let joined = opened(&[("two", two.as_bytes()), ("four", four.as_bytes())]).unwrap().summary;
    assert_eq!(joined.results.iter().map(|line| line.threads.unwrap()).collect::<Vec<_>>(), [2, 4]);
}

#[test]
fn a_gate_passes_only_what_it_has_checked() {
    const GATE: (&str, &str) = ("fail-if-slower", "5");
    let said = |record: &Record| {
        let gate = Results::of(record).report().summary.gate.unwrap();
        (gate.has_tripped, gate.objections.join(" "))
    };
    assert_eq!(said(&run(&[PLAIN; 2], &[GATE], 1)), (false, String::new()));
    assert_eq!(said(&run(&[PLAIN], &[GATE], 1)), (true, "--fail-if-slower had nothing to compare.".into()));
    assert_eq!(
        said(&run(&[PLAIN; 2], &[GATE, ("forks", "3")], 1)),
        (false, "Could not tell whether b on simulated is more than 5% slower than a, in 3 forks. By the gate's own tests, it may take 0.95 to 1.37 times as long.".into())
    );
    let (has_tripped, objections) = said(&run(&[PLAIN, Body::of(3e3)], &[GATE, ("forks", "1")], 1));
    assert!(has_tripped && objections.contains("no interval"));

    // The old side's first file has no case that the filter lets through.
    let build = |source: usize, label: BuildLabel| Part { source, build: Some(label), ..part(2) };
    let mut parts = [build(1, BuildLabel::old("old")), build(2, BuildLabel::new_against("old"))];
    parts[1].manifest.groups[0].cases[1].name = "renamed".into();
    let record = simulate_parts(FINE, &[PLAIN; 2], &parts, &[GATE], 1).record;
    assert!(said(&record).0 && said(&record).1.starts_with("b is only on the old side"));
    assert_eq!(Results::of(&record).report().summary.added, ["renamed"]);
}

#[test]
fn time_and_instructions_can_each_trip_the_gate() {
    let judged = |candidate_ns: f64, instructions: f64| {
        let mut record = run(&[PLAIN, Body::of(candidate_ns)], &[("fail-if-slower", "5")], 1);
        for (fork, count) in record.rounds[1].forks.iter_mut().zip([1000.0, instructions]) {
            fork.events.insert("wasm-instructions".into(), count);
        }
        Results::of(&record).report().summary.comparisons[0].gate.unwrap()
    };
    assert_eq!([judged(8100.0, 1012.0), judged(300.0, 1100.0)], [Judgement::Slower; 2]);
    assert_eq!(judged(300.0, 1012.0), Judgement::NotSlower);
}

#[test]
fn a_cost_that_does_not_grow_gets_no_exponent() {
    let mut part = part(1);
    part.manifest.groups[0].params = vec![("len".into(), ["1", "10", "100"].map(String::from).into())];
    let record = simulate_parts(FINE, &[PLAIN], &[part], &[("forks", "2")], 1).record;
    assert!(!rendered(Format::Text, &record).contains("len^"));
}

#[test]
fn a_stored_sweep_with_cold_starts_leads_with_its_crossing_and_its_link_reads_the_same() {
    let text = std::fs::read_to_string(in_workspace("tests/fixtures/sweep-1.json")).unwrap();
    let record = formats::read_record(&text).unwrap();
    assert_eq!(formats::write_record(&record), text);
    let shown = rendered(Format::Text, &record);
    insta::assert_snapshot!("sweep", shown);
    let link = std::fs::read(in_workspace("tests/fixtures/sweep-1.link")).unwrap();
    let of_link = render(Format::Text, &opened(&[("a.link", &link)]).unwrap(), None).unwrap();
    assert_eq!(of_link.split("\n\n").nth(1), shown.split("\n\n").nth(1));
}

#[test]
fn a_bad_record_names_its_fault() {
    let text = formats::write_record(&stored_record());
    let refusal = |text: &str| opened(&[("r.json", text.as_bytes())]).unwrap_err();
    assert!(refusal(&text[..text.len() / 2]).starts_with("r.json: the file is cut short"));
    assert!(refusal(&text.replace("\"version\":1", "\"version\":9")).contains("newer version"));
    assert!(
        refusal(&text.replacen("\"set\":0", "\"set\":99", 1))
            .contains("damaged: round 0: a round names a set")
    );
    assert!(refusal("{\"name\": \"x\"}").contains("not a tickbench record"));
    assert!(refusal(&rendered(Format::Json, &stored_record())).contains("save one with --out"));
    assert!(opened(&[("r.json", format!("\u{FEFF}\r\n{text}").as_bytes())]).is_ok());
}

#[test]
fn a_lesson_concludes_only_what_its_run_supports() {
    let lesson = serde_json::json!({
        "slug": "s", "number": 1, "code_checksum": 0, "theme": "", "title": "", "question": "",
        "choices": [], "expected": 0, "code": {},
        "claim": { "ratio": { "slow": "b", "fast": "a", "at_least": 2 } }, "shown": "shown {effect}", "absent": "absent {effect}",
    });
    let lesson: tickbench_course::Lesson = serde_json::from_value(lesson).unwrap();
    let conclusion = |slow_ns, forks| {
        lesson.finding(&Results::of(&run(&[PLAIN, Body::of(slow_ns)], &[("forks", forks)], 1)), 0).conclusion
    };
    assert_eq!([conclusion(900.0, "6"), conclusion(330.0, "6")], ["shown 3.0×", "absent 1.1×"]);
    assert!(conclusion(100.0, "6").starts_with("This run went the other way (3.0×)"));
    assert!(conclusion(900.0, "1").starts_with("This run does not settle it"));
}
