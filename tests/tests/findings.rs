//! A lesson's finding comes from its run, and from nowhere else.

use tickbench::__private::Catalogue;
use tickbench_course::{Course, Lesson};
use tickbench_model::record::Record;
use tickbench_report::results::Results;
use tickbench_tests::in_workspace;
use tickbench_tests::simulation::*;

/// The lesson's own plan, on a machine and with bodies that the seed decides.
fn simulated(lesson: &Lesson, seed: u32) -> Record {
    let suite = tickbench_lessons::suite().describe();
    let (_, mut parts) = lesson.plan(&suite, &Default::default());
    let (mut random, mut bodies) = (fastrand::Rng::with_seed(seed.into()), Vec::new());
    for key in parts.iter_mut().flat_map(|part| &mut part.manifest.groups).flat_map(|group| &mut group.cases)
    {
        key.locator = Some(bodies.len() as u32);
        bodies.push(Body { answer: random.u32(..2), ..Body::of(100.0 * 100_f64.powf(random.f64())) });
    }
    let clock = [CHROMIUM_ISOLATED, FIREFOX_ISOLATED][seed as usize % 2];
    let machine =
        Machine { fork_spread: 0.1 * random.f64(), slow_spells: random.f64(), ..Machine::quiet(clock) };
    let mut record = simulate_parts(machine, &bodies, &parts, &[("preset", "quick")], seed).record;
    record.targets[0].clock = clock.calibrate().ok();
    record
}

#[test]
fn every_finding_follows_its_run() {
    let course = Course::from_json(&std::fs::read(in_workspace("dist/course.json")).unwrap()).unwrap();
    for lesson in &course.lessons {
        let finding = |record: &Record| lesson.finding(&Results::of(record), 0);
        let mut record = simulated(lesson, 0);
        let first = finding(&record).conclusion;
        let follows = (1..20)
            .map(|seed| finding(&simulated(lesson, seed)))
            .any(|other| other.conclusion != first && other.effect != "not settled");
        assert!(follows, "{} always says: {first}", lesson.slug);

        (record.rounds, record.targets[0].clock) = (Vec::new(), None);
        assert_eq!(finding(&record).effect, "not settled", "{}", lesson.slug);
    }
}
