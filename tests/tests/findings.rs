//! A lesson's finding comes from its run, and from nowhere else. A link or a file of that run reads as it did.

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
    simulated_with(lesson, &Knobs::default(), seed, settings)
}

fn simulated_with(lesson: &Lesson, knobs: &Knobs, seed: u32, settings: &[(&str, &str)]) -> Record {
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
        bodies.push(Body { answer: random.u32(..2), ..Body::of(100.0 * 100_f64.powf(random.f64())) });
    }
    let clock = [CHROMIUM_ISOLATED, FIREFOX_ISOLATED][seed as usize % 2];
    let machine =
        Machine { fork_spread: 0.1 * random.f64(), slow_spells: random.f64(), ..Machine::quiet(clock) };
    let mut record = simulate_parts(machine, &bodies, &parts, settings, seed).record;
    record.targets[0].clock = clock.calibrate().ok();
    record
}

#[test]
fn at_every_value_of_every_knob_a_lesson_claims_only_what_its_interval_allows() {
    for lesson in &course().lessons {
        let turns = lesson
            .knobs
            .iter()
            .flat_map(|knob| knob.values.iter().map(|(value, _)| (knob.setting.clone(), value.clone())));
        for (seed, turn) in (0..).zip(turns) {
            let record = simulated_with(lesson, &[turn.clone()].into(), seed, &QUICK);
            let finding = lesson.finding(&Results::of(&record), 0);
            let is_reversed = finding.conclusion.contains("the other way");
            let is_supported = finding
                .ratio
                .is_none_or(|[_, low, high]| (!finding.held || low > 1.0) && (!is_reversed || high < 1.0));
            let is_worded = !["{", "NaN", "inf×"].iter().any(|flaw| finding.conclusion.contains(flaw));
            assert!(is_supported && is_worded, "{} at {turn:?}: {finding:?}", lesson.slug);
        }
    }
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
