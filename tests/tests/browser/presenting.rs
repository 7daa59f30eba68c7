use crate::open;
use fantoccini::key::Key;
use tickbench_tests::page::{Engine, Page};

#[track_caller]
fn assert_fits(page: &Page, when: &str) {
    let overflow =
        page.eval("(slide => slide.scrollHeight - slide.clientHeight)(document.querySelector('.slide'))");
    assert_eq!(overflow, 0, "{} {when}", page.eval("location.hash"));
}

#[test]
fn the_short_routes_slides_fit_during_a_run_and_after_stop() {
    let (page, _served) = open(Engine::Chromium, 1280, "/course");
    assert_eq!(page.eval("innerHeight"), 720);
    for slug in ["calculate", "dead-code", "warm-up", "confidence-intervals", "should-you"] {
        page.go(&format!("/lesson/{slug}?forks=10000&budget=1h&present=question"));
        page.press(Key::PageDown);
        page.wait_for("document.querySelector('.live .plot')");
        assert_fits(&page, "during the run");
        page.press('r');
        page.wait_for_text("Stopped");
        assert_fits(&page, "after Stop");
    }
}

#[test]
fn every_slide_of_the_short_route_fits_and_has_a_picture_up_to_the_closing_one() {
    let (page, _served) = open(Engine::Chromium, 1280, "/lesson/calculate?route=short&present=title");
    let mut slides = 0;
    while !page.eval("location.hash").as_str().unwrap().ends_with("present=end") {
        page.wait_for("document.querySelector('.slide figure > h4') && !document.querySelector('progress, .lacking [role=status]')");
        assert_fits(&page, "");
        assert!(page.eval("document.querySelector('footer').offsetHeight").as_u64().unwrap() < 50);
        let before = page.eval("location.hash");
        // A vote adds a line to the finding.
        page.press('1');
        page.press(Key::PageDown);
        page.wait_for(&format!("location.hash !== {before}"));
        slides += 1;
    }
    assert!(slides > 40 && page.text("h1") == "Before you believe a benchmark");
    assert_fits(&page, "");
    page.press('t');
    page.wait_for_text("To close");
}

#[test]
fn the_keys_are_the_presenters_whatever_has_the_focus() {
    let (page, _served) =
        open(Engine::Firefox, 1280, "/lesson/dead-code?forks=10000&route=short&present=run");
    page.click("#run");
    page.press(' ');
    page.wait_for("document.querySelector('.live .plot')");
    assert_eq!(page.eval("document.querySelector('#run').textContent"), "Stop");
    page.run();
    page.click("[data-do=keep-measuring]");
    page.wait_for_text("Measuring");
    page.run();

    page.eval("document.querySelector('.slide select').focus()");
    page.press(Key::Left);
    page.wait_for("location.hash.endsWith('present=question')");
    page.press('n');
    page.wait_for("location.hash === '#/lesson/warm-up?route=short&present=title'");
    page.press(Key::Left);
    page.wait_for("location.hash === '#/lesson/dead-code?route=short&present=fix'");
}
