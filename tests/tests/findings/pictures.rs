//! The lessons' pictures, drawn from simulated runs.

use super::{course, simulated, simulated_with};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use tickbench_course::drawing::{Drawn, Request, Subject};
use tickbench_course::{Knobs, Lesson};
use tickbench_model::record::Record;
use tickbench_pictures::Pictures;
use tickbench_report::listing::{instruction_of, meaning};
use tickbench_tests::in_workspace;

static JSON: LazyLock<String> =
    LazyLock::new(|| std::fs::read_to_string(in_workspace("dist/course-pictures.json")).unwrap());
static PICTURES: LazyLock<Pictures> = LazyLock::new(|| Pictures::from_json(&JSON).unwrap());
const MOST_STEPS: usize = 5;
const SLIDERS: [&str; 6] = ["step", "calls", "dropped", "level", "forks", "percentile"];

fn request(lesson: &Lesson, subject: Subject, sliders: &[(&str, usize)]) -> Request {
    Request {
        subject,
        lesson: lesson.slug.clone(),
        cases: lesson.cases(&Knobs::default()),
        sliders: sliders.iter().map(|&(name, position)| (name.to_owned(), position)).collect(),
        listings: BTreeMap::new(),
        has_own_settings: false,
    }
}

fn draw(lesson: &Lesson, record: &Record, subject: Subject, sliders: &[(&str, usize)]) -> Drawn {
    PICTURES.draw(&request(lesson, subject, sliders), Some(record), None)
}

/// The numbers in the sentence under a step's sliders.
fn said(lesson: &Lesson, record: &Record, step: usize, sliders: &[(&str, usize)]) -> (String, Vec<f64>) {
    let html = draw(lesson, record, Subject::Step(step), sliders).html;
    assert!(html.contains("re-analysis"));
    let reading = html.split_once("role=\"status\">").unwrap().1.split_once("</p>").unwrap().0;
    let text = regex_lite::Regex::new("<[^>]*>").unwrap().replace_all(reading, "").replace(',', "");
    let numbers = regex_lite::Regex::new(r"\d+(\.\d+)?")
        .unwrap()
        .find_iter(&text)
        .map(|found| found.as_str().parse().unwrap())
        .collect();
    (text, numbers)
}

pub fn assert_all_can_be_drawn(lesson: &Lesson, knobs: &Knobs, record: &Record) {
    let replays = [0, 17, 999].map(|frame| Subject::Replay { set: None, frame });
    for subject in (0..MOST_STEPS)
        .map(Subject::Step)
        .chain([Subject::Result, Subject::Cause, Subject::Fix])
        .chain(replays)
    {
        for sliders in [&SLIDERS.map(|name| (name, 0))[..], &SLIDERS.map(|name| (name, 99))] {
            let request = Request { cases: lesson.cases(knobs), ..request(lesson, subject, sliders) };
            let html = PICTURES.draw(&request, Some(record), None).html;
            assert!(
                !["NaN", "inf%", "inf×", "width=\"-"].iter().any(|flaw| html.contains(flaw)),
                "{subject:?}: {html}"
            );
        }
    }
}

#[test]
fn every_step_is_drawn_from_a_run_and_before_one_only_diagrams_are() {
    for lesson in &course().lessons {
        let record = simulated(lesson, 0, &[]);
        for subject in (0..3).map(Subject::Step).chain([Subject::Opening, Subject::Result, Subject::Cause]) {
            let html = draw(lesson, &record, subject, &[]).html;
            // The simulated machine counts no bytes.
            let is_drawn = !html.contains("did not measure")
                || lesson.slug == "allocation" && subject == Subject::Step(2);
            assert!(html.contains("<h4>") && is_drawn, "{} {subject:?}: {html}", lesson.slug);
            let before = PICTURES.draw(&request(lesson, subject, &[]), None, None).html;
            assert_eq!(
                before.matches("<figure").count(),
                before.matches("not a measurement").count() + before.matches("Run the lesson").count()
            );
        }
    }
}

#[test]
fn a_diagram_names_only_its_lessons_cases_and_has_room_for_its_words() {
    let json: serde_json::Value = serde_json::from_str(&JSON).unwrap();
    for lesson in &course().lessons {
        let steps = (0..MOST_STEPS).map(Subject::Step).chain([Subject::Opening]);
        let html: String =
            steps.map(|subject| PICTURES.draw(&request(lesson, subject, &[]), None, None).html).collect();
        let badges = tickbench_report::render::Badges::new(&lesson.cases(&Knobs::default()));
        let drawings = json[&lesson.slug]["drawings"].as_object().unwrap().values();
        for lane in drawings.filter_map(|drawing| drawing["diagram"].as_array()).flatten() {
            assert!(lane["case"].as_str().is_none_or(|case| badges.get(case).is_some()), "{lane}");
            let texts = lane["cells"]
                .as_str()
                .unwrap()
                .split('|')
                .map(|cell| cell.trim_start_matches(['*', '!', '-']).split(':').next().unwrap());
            for text in texts.filter(|text| *text != "_") {
                assert!(html.contains(&format!("middle\">{text}</text>")), "{}: {text}", lesson.slug);
            }
        }
    }
}

#[test]
fn a_coarser_clock_repeats_more_and_a_longer_batch_reads_zero_less() {
    let course = course();
    let (clock, calculate) = (course.lesson("clock").unwrap(), course.lesson("calculate").unwrap());
    let record = simulated(clock, 0, &[]);
    let repeated = |position| *said(clock, &record, 0, &[("step", position)]).1.last().unwrap();
    assert!(repeated(0) < repeated(2) && repeated(2) < repeated(4));

    // A call takes 100 ns, and the clock's step is 100 µs.
    let record = simulated_with(calculate, &Knobs::default(), 0, &[], 1.0).0;
    let [single, third, long] = [0, 5, 9].map(|position| said(calculate, &record, 0, &[("calls", position)]));
    assert!(
        single.1[0] >= 99.0 && (60.0..80.0).contains(&third.1[0]) && long.1[0] == 0.0,
        "{single:?} {third:?} {long:?}"
    );
    assert!(third.0.contains("coarse-clock") && !long.0.contains("coarse-clock"));
    assert!(said(calculate, &record, 0, &[("calls", 9), ("step", 7)]).0.contains("coarse-clock"));
}

#[test]
fn dropping_a_slow_first_batch_lowers_the_mean_by_its_share() {
    let course = course();
    let lesson = course.lesson("warm-up").unwrap();
    let mut record = simulated(lesson, 0, &[]);
    for fork in
        record.rounds.iter_mut().flat_map(|round| &mut round.forks).filter(|fork| fork.batches.len() == 100)
    {
        for (index, batch) in fork.batches.iter_mut().enumerate() {
            batch.2 = u64::from(batch.1) * if index == 0 { 20_200 } else { 200 };
        }
    }
    assert_eq!(
        [0, 1].map(|position| said(lesson, &record, 0, &[("dropped", position)]).1[0]),
        [400.0, 200.0]
    );
    let tiers = draw(lesson, &record, Subject::Step(1), &[]).html;
    assert!(
        tiers.find("interpreted") < tiers.find("optimised")
            && tiers.contains("interpreted")
            && !tiers.contains("in between")
    );
}

#[test]
fn a_higher_level_widens_an_interval_and_misses_less() {
    let course = course();
    let lesson = course.lesson("confidence-intervals").unwrap();
    let record = simulated_with(lesson, &Knobs::default(), 0, &[], 1.0).0;
    let width = |level, forks| {
        let numbers = said(lesson, &record, 2, &[("level", level), ("forks", forks)]).1;
        numbers[2] - numbers[1]
    };
    assert!(width(0, 3) < width(7, 3) && width(7, 14) < width(7, 0));
    let misses = |level| said(lesson, &record, 3, &[("level", level)]).1[0];
    assert!((30.0..70.0).contains(&misses(0)) && misses(7) < 8.0, "{} {}", misses(0), misses(7));
}

#[test]
fn the_percentiles_are_the_reports_own() {
    let course = course();
    let lesson = course.lesson("long-tails").unwrap();
    let record = simulated(lesson, 0, &[]);
    let analysis = tickbench_analysis::analyse(&record);
    for (position, (percent, ns)) in
        analysis.set_results[0].rows[0].percentiles.as_ref().unwrap().points.iter().enumerate()
    {
        let text = said(lesson, &record, 0, &[("percentile", position)]).0;
        assert!(
            text.starts_with(&format!("{percent}%")) && text.contains(&tickbench_report::numbers::time(*ns)),
            "{text}"
        );
    }
}

#[test]
fn the_neighbours_are_drawn_where_they_were_busy() {
    let course = course();
    let lesson = course.lesson("precise-and-wrong").unwrap();
    let record = simulated(lesson, 0, &[]);
    for round in record.rounds.iter().filter(|round| round.set == 0) {
        let (from_us, _) = round.neighbours_us.unwrap();
        let [first, second] =
            [0, 1].map(|position| &round.fork_of(record.sets[0].cases[position]).unwrap().batches);
        assert!(first.last().unwrap().at_us() <= from_us && from_us <= second[0].at_us());
    }
    assert!(draw(lesson, &record, Subject::Step(1), &[]).html.contains("neighbours busy"));
    let quiet = simulated_with(lesson, &[("neighbours".into(), "0".into())].into(), 0, &[], 1.0).0;
    assert!(!draw(lesson, &quiet, Subject::Step(1), &[]).html.contains("neighbours busy"));
}

#[test]
fn a_replay_ends_on_the_runs_own_figures() {
    let course = course();
    let lesson = course.lesson("loops").unwrap();
    let record = simulated(lesson, 0, &[("forks", "7")]);
    let at = |frame| draw(lesson, &record, Subject::Replay { set: None, frame }, &[]);
    let forks = |frame| at(frame).html.matches("class=\"fork\"").count();
    assert_eq!([0, 15, at(0).frames - 1].map(forks), [0, 2, 14]);
    let report = tickbench_report::results::Results::of(&record).report();
    let line = &report.document.sections[0].bars[1];
    assert!(at(999).html.contains(&line.relation) && !line.relation.is_empty());
}

#[test]
fn a_recording_is_labelled_and_only_its_effect_shares_an_axis() {
    let course = course();
    let lesson = course.lesson("loops").unwrap();
    let (own, mut native) = (simulated(lesson, 0, &[]), simulated(lesson, 1, &[]));
    (native.targets[0].platform, native.started_unix_ms) = ("A <laptop>".into(), 86_400_000);
    let html = |has_own_settings| {
        let request = Request { has_own_settings, ..request(lesson, Subject::BesideNative, &[]) };
        PICTURES.draw(&request, Some(&own), Some(&native)).html
    };
    let same = html(false);
    assert!(
        ["A &lt;laptop&gt;", "1970-01-02", "The effect:", "two machines"]
            .iter()
            .all(|words| same.contains(words)),
        "{same}"
    );
    assert_eq!(same.matches("chart axis").count(), 3);
    assert!(!html(true).contains("The effect:") && html(true).contains("other knobs"));
}

#[test]
fn every_instruction_of_the_course_is_explained() {
    for name in ["course.wasm", "tuning-simd128.wasm", "threads.wasm"] {
        let text =
            wasmprinter::print_bytes(std::fs::read(in_workspace(&format!("dist/{name}"))).unwrap()).unwrap();
        let instructions: std::collections::BTreeSet<&str> =
            text.lines().filter_map(instruction_of).collect();
        assert!(instructions.len() > 50);
        for instruction in instructions {
            assert_ne!(meaning(instruction), meaning("unheard-of"), "{instruction}");
        }
    }
}
