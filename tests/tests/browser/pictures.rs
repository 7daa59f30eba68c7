use crate::{ENGINES, all_engines, open};
use fantoccini::key::Key;
use serde_json::json;
use std::collections::BTreeMap;
use tickbench_installer::CRC_32;
use tickbench_tests::command::Desk;
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::room::Room;
use tickbench_tests::static_host::StaticHost;

const BRIEF: &str = "forks=2&iterations=4&warmup-iterations=1";

/// What a term shows once it has the focus.
fn explanation(page: &Page, selector: &str) -> String {
    page.click(selector);
    page.eval("getComputedStyle(document.activeElement, '::after').content").as_str().unwrap().to_owned()
}

#[test]
fn a_slider_answers_the_keyboard_without_a_run_and_keeps_the_focus() {
    for engine in all_engines() {
        let (page, _served) = open(engine, 1280, "/lesson/calculate?forks=2");
        page.run();
        page.wait_for("document.querySelector('#slider-calls')");
        let (reading, results) = (page.text(".reading"), page.text("#results"));
        page.send_keys("#slider-calls", &Key::Right.repeat(3));
        page.wait_for("document.querySelector('#slider-calls').getAttribute('aria-valuetext') === '30'");
        page.press(Key::End);
        page.wait_for_text("batches of 30,000 calls");
        assert!(page.text(".reading") != reading && page.text(".controls").contains("re-analysis"));
        assert_eq!((page.text("#results"), page.count("iframe")), (results, 0));
        page.assert_sound();
    }
}

#[test]
fn terms_and_instructions_explain_themselves_and_the_vanished_work_is_shown() {
    let (page, _served) = open(Engine::Chromium, 390, &format!("/lesson/dead-code?{BRIEF}"));
    page.run();
    page.wait_for("document.querySelector('#why .listings') && document.querySelector('.chips')");
    assert!(explanation(&page, "#picture .prose .term").contains("WebAssembly"));
    assert!(explanation(&page, ".chips .differs").contains("square root"));
    page.click("#next-step");
    page.wait_for("!document.querySelector('.to-come')");
    assert!(page.text(".chips del").lines().all(|name| name == "f64.sqrt") && page.count(".chips del") > 0);
    page.assert_sound();
}

#[test]
fn why_sets_two_builds_side_by_side() {
    let (page, _served) = open(Engine::Chromium, 1280, &format!("/lesson/tuning?{BRIEF}"));
    page.run();
    page.wait_for("document.querySelector('#picture figure')");
    page.click("[data-do=why]");
    page.wait_for("document.querySelector('#why .listings')");
    assert_eq!(page.text("#why .pane header"), "dot/integers [default]\ndot/integers [simd128]");
    let has_lanes = |pane| page.text(&format!("#why .pane:nth-child({pane}) .differs")).contains("i32x4.mul");
    assert_eq!([1, 2].map(has_lanes), [false, true]);
}

#[test]
fn a_case_has_one_colour_and_shape_everywhere_even_if_its_rivals_did_not_run() {
    let (page, _served) = open(Engine::Chromium, 1280, &format!("/lesson/caches?{BRIEF}&filter=scattered$"));
    page.run();
    let marks = [
        "'.intro .prose code:last-of-type .badge'",
        "'.pane:nth-child(2) .badge'",
        "'#results .name .badge'",
        "'#results .fork'",
        "'#results .plot .dot'",
    ];
    let look = |selector| {
        page.eval(&format!("(mark => getComputedStyle(mark).color + mark.firstChild.getAttribute('d'))(document.querySelector({selector}))"))
    };
    assert!(marks.iter().all(|&mark| look(mark) == look(marks[0])), "{:?}", marks.map(look));
    assert_ne!(look("'.pane .badge'"), look(marks[0]));
}

#[test]
fn any_run_can_be_replayed() {
    for engine in ENGINES {
        let (page, _served) = open(engine, 1280, "/editor");
        page.fill("setting forks", "2");
        page.run();
        page.click("[data-do=replay]");
        page.wait_for("document.querySelector('#replay .block')");
        page.wait_for("document.querySelector('#play').textContent === 'Play'");
        assert_eq!(page.count("#replay .fork"), 4);
        page.assert_sound();
    }
}

#[test]
fn the_first_screen_is_live_and_loads_nothing_of_the_lessons() {
    let (page, _served) = open(Engine::Chromium, 1280, "/");
    page.wait_for("(window.stairs = document.querySelector('#live-clock .series')?.getAttribute('d'))");
    page.wait_for("document.querySelector('#live-clock .series').getAttribute('d') !== window.stairs");
    page.run();
    assert_eq!(page.eval("performance.getEntriesByType('resource').filter(({ name }) => /pictures|course-/.test(name)).length"), 0);
}

#[track_caller]
fn assert_has_native_figures(page: &Page, date: &str) {
    page.go(&format!("/lesson/loops?{BRIEF}"));
    page.run();
    page.wait_for("document.querySelectorAll('#native .side').length === 2");
    assert!(
        page.text("#native .side + .side").contains(date)
            && page.text("#native").contains("other knobs or settings")
    );
    page.go("/clock");
    page.wait_for_text("Instant moves in steps");
    assert!(page.text("main").contains(date));
}

#[test]
fn a_site_and_a_room_show_the_presenters_native_figures() {
    let desk = Desk::default();
    desk.run("export @crates/course/lessons/snippets/3-await.toml --out site --native").exits(2);
    desk.run("export --out site --native").exits(0);
    let record =
        tickbench_exchange::formats::read_record(&desk.read("site/native-lesson-loops.json")).unwrap();
    let date = format!("Recorded on {}", &tickbench_report::numbers::date(record.started_unix_ms)[..5]);
    std::fs::remove_file(desk.path().join("site/service-worker.js")).unwrap();
    let host = StaticHost::start(&desk.path().join("site"));
    assert_has_native_figures(&Page::open(Engine::Chromium, 390, &host.url), &date);

    desk.write("tickbench-room.native.json", "somebody's notes");
    desk.run("room --listen 127.0.0.1:0 --native").exits(2);
    assert_eq!(desk.read("tickbench-room.native.json"), "somebody's notes");

    // As a room leaves it, so that this one has nothing to record.
    let names = std::fs::read_dir(desk.path().join("site"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let recording: BTreeMap<_, _> = names
        .filter(|name| name.starts_with("native-"))
        .map(|name| (name.clone(), desk.read(&format!("site/{name}"))))
        .collect();
    assert_eq!(recording.len(), 18 + 1);
    let course_checksum = CRC_32.checksum(desk.read("site/course.json").as_bytes());
    let kept = json!({ "course_checksum": course_checksum, "recording": recording }).to_string();
    desk.write("tickbench-room.native.json", &kept);
    let room = Room::open(&desk, "--native");
    assert!(desk.read("tickbench-room.native.json") == kept);
    assert_has_native_figures(&Page::open(Engine::Chromium, 390, &room.attendees_url), &date);
}
