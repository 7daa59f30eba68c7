use std::collections::BTreeSet;
use tickbench_abi::protocol::Language;
use tickbench_analysis::analyse;
use tickbench_course::Course;
use tickbench_exchange::formats::read_record;
use tickbench_model::snippet::SnippetCase;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;

fn course() -> Course {
    Course::from_json(&std::fs::read(in_workspace("dist/course.json")).unwrap()).unwrap()
}

#[test]
fn the_code_shown_is_every_case_of_the_suite() {
    let listed = Desk::default().run("list --format json").exits(0).json();
    let listed: BTreeSet<String> = listed["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["name"].as_str().unwrap().to_owned())
        .collect();
    let course = course();
    let groups = course.lessons.iter().flat_map(|lesson| &lesson.code);
    let shown = groups.flat_map(|(group, code)| {
        code.cases
            .iter()
            .filter(|case| !case.code.is_empty())
            .map(move |case| format!("{group}/{}", case.name))
    });
    assert_eq!(shown.collect::<BTreeSet<_>>(), listed);
    assert!(
        course
            .lessons
            .iter()
            .flat_map(|lesson| lesson.wrong.iter().chain(&lesson.right))
            .all(|name| listed.contains(name))
    );
}

#[test]
fn variants_that_claim_one_answer_give_it_on_both_targets() {
    let desk = Desk::default();
    desk.run(
        "run --on native,chromium -f 2 -i 1 -wi 0 -bs 1 --no-check-state --exclude ^largest/ --out r.json",
    )
    .exits(0);
    let record = read_record(&desk.read("r.json")).unwrap();
    let mut compared = 0;
    for set_results in analyse(&record).set_results.chunks(2) {
        let answers: Vec<_> = set_results
            .iter()
            .flat_map(|result| &result.rows)
            .filter_map(|row| row.answer.as_ref())
            .collect();
        assert!(
            answers.windows(2).all(|pair| pair[0] == pair[1]),
            "{}: {answers:?}",
            record.sets[set_results[0].set].group
        );
        compared += usize::from(answers.len() >= 4);
    }
    assert!(compared >= 15, "only {compared} groups had answers to compare");
}

#[test]
fn every_exercise_runs_in_both_languages_before_and_after_its_fix() {
    let (desk, snippets) = (Desk::default(), tickbench_tests::course::exercises());
    assert_eq!(snippets.len(), 3 * 2);
    for (_, mut flawed, fixed) in snippets {
        flawed.cases.push(SnippetCase { name: "fixed".into(), ..fixed.cases[0].clone() });
        desk.write("s.toml", flawed.to_toml());
        desk.run("run s.toml --test --no-check-answers").exits(0);
    }
}

#[test]
fn a_rust_snippets_work_on_its_setup_stays_in_the_timed_loop() {
    let desk = Desk::default();
    desk.write("s.toml", "language = 'rust'\nsetup = 'let x = 2.0_f64;'\n[[case]]\ncode = 'x.sqrt()'");
    let wasm = desk.run("code s.toml --on chromium").exits(0).stdout;
    let (before, from_the_loop_on) = wasm.split_once("loop ;;").unwrap();
    assert!(!before.contains("f64.sqrt") && from_the_loop_on.contains("f64.sqrt"), "{wasm}");
}

#[test]
fn every_rust_lesson_can_be_edited_and_run() {
    let desk = Desk::default();
    for lesson in course().lessons {
        for (group, _) in lesson.code.iter().filter(|(_, code)| code.language == Language::Rust) {
            desk.write("s.toml", lesson.editable(group, &Default::default()).unwrap().to_toml());
            desk.run("run s.toml --test --exclude remove.*/1000000").exits(0);
        }
    }
}
