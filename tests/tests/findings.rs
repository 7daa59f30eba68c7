//! A lesson's finding comes from its run, and from nowhere else. A link or a file of that run reads as it did.

#[path = "findings/pictures.rs"]
mod pictures;
#[path = "statements/reading.rs"]
mod reading;

use reading::assert_words_fit_figures;
use tickbench::__private::Catalogue;
use tickbench_course::{Course, Knobs, Lesson};
use tickbench_exchange::link::Link;
use tickbench_exchange::{formats, shared};
use tickbench_model::record::Record;
use tickbench_report::results::Results;
use tickbench_tests::in_workspace;
use tickbench_tests::simulation::*;

const QUICK: [(&str, &str); 1] = [("preset", "quick")];

fn course() -> Course {
    Course::from_json(&std::fs::read(in_workspace("dist/course.json")).unwrap()).unwrap()
}

/// The lesson's own plan, on a machine and with bodies that the seed decides.
fn simulated(lesson: &Lesson, seed: u32, settings: &[(&str, &str)]) -> Record {
    simulated_with(lesson, &Knobs::default(), seed, settings, 100.0).0
}

/// The slowest body takes up to `span` times as long as the fastest.
fn simulated_with(
    lesson: &Lesson,
    knobs: &Knobs,
    seed: u32,
    settings: &[(&str, &str)],
    span: f64,
) -> (Record, Machine, Vec<Body>) {
    let suite = tickbench_lessons::suite().describe();
    let (_, mut parts) = lesson.plan(&suite, knobs);
    // A case with a locator has only the values that it declares.
    for part in &mut parts {
        for (name, values) in part.manifest.groups.iter_mut().flat_map(|group| &mut group.params) {
            if let Some(chosen) = part.settings.get(&format!("param.{name}")) {
                *values = chosen.split(',').map(String::from).collect();
            }
        }
    }
    let (mut random, mut bodies) = (fastrand::Rng::with_seed(seed.into()), Vec::new());
    for key in parts.iter_mut().flat_map(|part| &mut part.manifest.groups).flat_map(|group| &mut group.cases)
    {
        key.locator = Some(bodies.len() as u32);
        bodies.push(Body { answer: random.u32(..2), ..Body::of(100.0 * span.powf(random.f64())) });
    }
    let clock = [CHROMIUM_ISOLATED, FIREFOX_ISOLATED][seed as usize % 2];
    let machine =
        Machine { fork_spread: 0.1 * random.f64(), slow_spells: random.f64(), ..Machine::quiet(clock) };
    let mut record = simulate_parts(machine, &bodies, &parts, settings, seed).record;
    record.targets[0].clock = clock.calibrate().ok();
    (record, machine, bodies)
}

#[test]
fn at_every_knob_and_after_keep_measuring_a_lesson_says_only_what_its_figures_show() {
    let mut seed = 0;
    for lesson in &course().lessons {
        for knob in &lesson.knobs {
            for (value, _) in &knob.values {
                let knobs: Knobs = [(knob.setting.clone(), value.clone())].into();
                seed += 1;
                // Close rivals, so that verdicts and findings fall either way.
                let span = [1.0, 1.6, 100.0][seed as usize % 3];
                let (record, machine, bodies) = simulated_with(lesson, &knobs, seed, &QUICK, span);
                println!("{} at {knobs:?}", lesson.slug);
                assert_lesson_fits_figures(lesson, &knobs, record.clone());
                assert_lesson_fits_figures(lesson, &knobs, keep_measuring(machine, &bodies, record));
            }
        }
    }
}

fn assert_lesson_fits_figures(lesson: &Lesson, knobs: &Knobs, mut record: Record) {
    record.findings = lesson.findings(&record, &[0]);
    let (results, finding) = (Results::of(&record), &record.findings[0]);
    let report = results.report();
    assert_words_fit_figures(&report, 0.01);
    assert!(!["{", "NaN", "inf×"].iter().any(|flaw| finding.conclusion.contains(flaw)), "{finding:?}");

    if let Some([estimate, low, high]) = finding.ratio {
        let is_reversed = finding.conclusion.contains("the other way");
        assert!((!finding.held || low > 1.01) && (!is_reversed || high < 1.0 / 1.01), "{finding:?}");
        // Where a row shows the lesson's ratio, both have one interval.
        let is_near = |a: f64, b: f64| (a / b - 1.0).abs() < 1e-4;
        let (slow, fast) = lesson.claim.ratio_of().unwrap();
        let names = |words: &str, case: usize| {
            words.split(" (").next().is_some_and(|name| record.cases[case].label().ends_with(name))
        };
        for row in results.analysis.set_results.iter().flat_map(|result| &result.comparisons) {
            let shown = row.deciding_ratio().filter(|ratio| is_near(ratio.estimate, estimate));
            if let Some(shown) = shown.filter(|_| names(&slow, row.candidate) && names(&fast, row.baseline)) {
                assert!(is_near(shown.bounds.unwrap().0, low), "{finding:?} beside {shown:?}");
            }
        }
    }

    pictures::assert_all_can_be_drawn(lesson, knobs, &record);
    let level = format!("{}%", knobs.get("level").map_or("95", String::as_str));
    let footer = report.document.context.iter().find(|line| line.starts_with("In brackets"));
    assert!(
        footer.is_none_or(|footer| footer.starts_with(&format!("In brackets: {level} conf"))),
        "{footer:?}"
    );
    let has_no_neighbours = knobs.get("neighbours").is_some_and(|count| count == "0");
    assert!(!has_no_neighbours || !finding.conclusion.contains("The neighbours"), "{finding:?}");
    assert!(finding.held || finding.effect != "results-differ", "{finding:?}");
}

#[test]
fn every_finding_follows_its_run() {
    for lesson in &course().lessons {
        let finding = |record: &Record| lesson.finding(&Results::of(record), 0);
        let mut record = simulated(lesson, 0, &QUICK);
        let first = finding(&record).conclusion;
        let follows = (1..20)
            .map(|seed| finding(&simulated(lesson, seed, &QUICK)))
            .any(|other| other.conclusion != first && other.effect != "not settled");
        assert!(follows, "{} always says: {first}", lesson.slug);

        (record.rounds, record.targets[0].clock) = (Vec::new(), None);
        assert_eq!(finding(&record).effect, "not settled", "{}", lesson.slug);
    }
}

#[test]
fn a_shared_or_reopened_run_reads_exactly_as_it_did() {
    for lesson in &course().lessons {
        for (seed, mode) in (0..).zip(["", "thrpt", "sample", "ss"]) {
            let mut record = simulated(lesson, seed, &[("mode", mode), ("forks", "3"), ("iterations", "4")]);
            record.complete = mode != "ss";
            record.findings = lesson.findings(&record, if record.complete { &[0] } else { &[] });
            let shown = Results::of(&record).report().document;
            assert_eq!(
                Results::of(&formats::read_record(&formats::write_record(&record)).unwrap())
                    .report()
                    .document,
                shown
            );

            let mut link = Link::new(lesson.subject(&Default::default()), None, Default::default());
            link.set_results(&record);
            let mut received =
                shared::report(&record.title, &Link::decode(&link.encode().unwrap()).unwrap().runs, &[])
                    .document;
            assert_eq!(received.context.pop().unwrap(), shared::FROM_A_LINK);
            assert_eq!(received, shown, "{} in mode {mode}", lesson.slug);
        }
    }
}

#[test]
fn a_device_that_drops_out_takes_no_other_finding_with_it() {
    let course = course();
    let lesson = course.lesson("dead-code").unwrap();
    let mut record = simulated(lesson, 0, &QUICK);
    let alone = lesson.findings(&record, &[0]).remove(0);
    record.targets.push(record.targets[0].clone());
    record.complete = false;
    let [kept, lost] = lesson.findings(&record, &[0]).try_into().unwrap();
    assert_eq!(kept, alone);
    assert!(!lost.held && lost.conclusion.contains("dropped out"));
}
