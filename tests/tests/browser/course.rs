use crate::{ENGINES, open};
use fantoccini::key::Key;
use tickbench_exchange::formats::read_record;
use tickbench_model::record::Dropped;
use tickbench_tests::command::Desk;
use tickbench_tests::page::{Engine, wait_until};

const BRIEF: &str = "forks=2&iterations=4&warmup-iterations=1";

#[test]
fn the_first_screen_runs_the_demo_on_a_phone_and_a_desktop() {
    for (engine, width) in ENGINES.into_iter().flat_map(|engine| [(engine, 390), (engine, 1280)]) {
        let (page, _served) = open(engine, width, "/");
        page.wait_for_text("clock moves in steps of");
        page.run();
        assert_eq!(page.text("#results .name"), "baseline\ndiscarded\nreturned\nblackholed\nempty loop");
        assert_eq!(
            ["#results .interval", "#finding", "#results .plot", "iframe"]
                .map(|selector| page.count(selector)),
            [5, 1, 1, 0]
        );
        assert!(page.text(".context").contains("clock step") && page.text(".context").contains(", isolated"));
        page.assert_sound();
    }
}

#[test]
fn the_page_and_the_command_agree_on_a_record() {
    let (page, _served) = open(Engine::Chromium, 1280, &format!("/lesson/dead-code?{BRIEF}"));
    page.click("[data-do=run-natively]");
    page.wait_for_run();
    assert!(page.text("#results").contains("chromium against native"));
    page.export("save-record");
    page.export("export text");
    let record = page.downloaded(".record.json");
    let printed = Desk::default().run(&format!("report {}", record.display())).exits(0).stdout;
    assert_eq!(std::fs::read_to_string(page.downloaded(".txt")).unwrap(), printed);

    let shown = page.text("#results .value");
    page.go("/open");
    page.send_keys("input[type=file]", &record.to_string_lossy());
    page.wait_for("document.querySelector('#results .bar')");
    assert_eq!(page.text("#results .value"), shown);
}

#[test]
fn every_lesson_opens_and_runs() {
    let (page, _served) = open(Engine::Chromium, 390, "/course");
    let lessons = page.eval("[...document.querySelectorAll('.cards a')].map(card => card.hash)");
    assert_eq!(lessons.as_array().unwrap().len(), 22);
    for lesson in lessons.as_array().unwrap() {
        page.go(&format!("{}?{BRIEF}", lesson.as_str().unwrap()));
        page.run();
        assert_eq!((page.count("#finding"), page.text(".failure")), (1, String::new()), "{lesson}");
        page.wait_for("document.querySelector('#picture figure > h4')");
        page.assert_sound();
    }
    page.go("/course");
    assert_eq!(page.count(".done"), 22);
}

#[test]
fn a_lesson_can_be_done_and_presented_by_keyboard_alone() {
    let (page, _served) = open(Engine::Chromium, 1280, &format!("/lesson/constant-folding?{BRIEF}"));
    let activate = |action: &str| {
        let found = (0..40).any(|_| {
            page.press(Key::Tab);
            page.eval("document.activeElement.dataset.do") == action
        });
        assert!(found, "Tab never reached {action}");
        page.press(Key::Enter);
    };
    activate("predict 2");
    activate("run");
    page.wait_for_text("You predicted: “The constant takes no time at all”");
    assert_eq!(page.eval("document.activeElement.id"), "run");

    page.press('p');
    page.wait_for("document.querySelector('.presenter .qr')");
    assert_eq!(page.eval("Math.round(parseFloat(getComputedStyle(document.body).fontSize))"), 24);
    let reaches_next_lesson = (0..20).any(|_| {
        page.press(Key::PageDown);
        // The earlier run was a rehearsal, so its slide runs it again.
        page.wait_for("document.querySelector('#run')?.textContent !== 'Stop'");
        page.eval("location.hash") == "#/lesson/loops?present=title"
    });
    assert!(reaches_next_lesson);
    page.assert_sound();
}

#[test]
fn wasm_is_one_click_away_and_two_cases_stand_side_by_side() {
    let (page, _served) = open(Engine::Firefox, 1280, "/lesson/dead-code");
    for (shown, case) in ["discarded", "returned"].into_iter().enumerate() {
        page.click(&format!("[data-do='show-code dead/{case}']"));
        page.wait_for(&format!("document.querySelectorAll('#wasm pre').length > {shown}"));
        assert_eq!(page.text("#wasm pre").contains("f64.sqrt"), case == "returned");
    }
}

#[test]
fn rounds_that_overlap_a_hidden_tab_are_run_again() {
    for engine in ENGINES {
        let (page, _served) = open(engine, 1280, "/lesson/dead-code?forks=10000");
        page.click("#run");
        // A visit may fall between two rounds, so the run goes on until one has not.
        wait_until("a round is hidden", || {
            page.visit_another_tab();
            let shown = page.text("#results figcaption");
            page.wait_for(&format!("(document.querySelector('#results .fork') && document.querySelector('#results figcaption').textContent !== {shown:?})"));
            page.text("#results").contains("tab-hidden")
        });
        page.run();
        page.export("save-record");
        let record = read_record(&std::fs::read_to_string(page.downloaded(".record.json")).unwrap()).unwrap();
        let counted = record.rounds.iter().filter(|round| round.dropped.is_none()).count();
        assert!(record.rounds.iter().any(|round| round.dropped == Some(Dropped::TabHidden)), "{engine:?}");
        assert_eq!(page.count("#results .bar:first-child .fork"), counted as u64);
    }
}
