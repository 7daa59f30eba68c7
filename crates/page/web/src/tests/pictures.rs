//! What the page asks of the pictures, and the slides and notes around them.

use super::{Page, finish_a_run};
use crate::compiling::Compiler;
use crate::effect::Effect;
use crate::message::Message;
use crate::pictures::{Order, Place};
use tickbench_abi::protocol::Language;
use tickbench_course::drawing::{Drawn, Subject};

impl Page {
    /// What has been asked for since the last time.
    fn orders(&mut self) -> Vec<Order> {
        let order = |effect| if let Effect::Draw(order) = effect { Some(*order) } else { None };
        self.drawing.drain(..).filter_map(order).collect()
    }

    fn answer(&mut self, order: &Order, drawn: Drawn) -> Vec<Effect> {
        self.send(Message::Drawn(Box::new(order.clone()), drawn))
    }
}

fn html(text: &str) -> Drawn {
    Drawn { html: text.into(), ..Drawn::default() }
}

fn after_a_run(fragment: &str) -> Page {
    let mut page = Page::at(fragment);
    finish_a_run(&mut page);
    page.orders();
    page
}

#[test]
fn a_slider_redraws_one_picture_runs_nothing_and_a_late_answer_is_dropped() {
    let mut page = after_a_run("#/lesson/calculate");
    assert_eq!(page.send(Message::Typed(crate::message::Field::Slider("calls".into()), "3".into())), []);
    page.type_in("slider calls", "4");
    let [early, late] = &page.orders()[..] else { panic!() };
    assert_eq!((late.place, late.request.sliders["calls"]), (Place::Main, 4));
    page.answer(late, html("the late one"));
    page.answer(early, html("the early one"));
    assert!(page.shows("the late one") && !page.shows("the early one"));
}

#[test]
fn the_first_screen_loads_no_picture_and_reads_its_clock_only_until_a_run() {
    let mut page = Page::at("#/");
    assert!(page.state.course_text.is_none());
    assert_eq!(std::mem::take(&mut page.drawing), [Effect::ReadClock { is_first: true }]);
    page.click("run");
    page.send(Message::ClockRead(vec![(60, 5_000); 3]));
    assert!(page.shows("a moment ago") && page.drawing.is_empty());
}

#[test]
fn a_replay_plays_to_its_end_and_its_slider_pauses_it() {
    let mut page = after_a_run("#/editor");
    let frames = || Drawn { frames: 3, ..Drawn::default() };
    page.click("replay");
    for next in [Some(1), Some(2), None] {
        let order = page.orders().pop().unwrap();
        assert_eq!(page.answer(&order, frames()), Vec::from_iter(next.map(Effect::AwaitFrame)));
        page.send(Message::FrameDue(next.unwrap_or(3)));
    }
    assert!(page.shows(">Play<"));
    page.click("replay");
    page.type_in("slider replay", "1");
    page.send(Message::FrameDue(2));
    assert_eq!(page.orders().pop().unwrap().request.subject, Subject::Replay { set: None, frame: 1 });
}

#[test]
fn native_figures_are_asked_for_only_where_there_are_some_and_say_if_the_knobs_differ() {
    let beside = |fragment: &str, has_recording: bool| {
        let mut page = Page::at(fragment);
        page.state.has_native_recording = has_recording;
        finish_a_run(&mut page);
        page.orders()
            .into_iter()
            .find(|order| order.place == Place::BesideNative)
            .map(|order| order.request.has_own_settings)
    };
    assert_eq!(beside("#/lesson/loops", true), Some(false));
    assert_eq!(beside("#/lesson/loops?param.times=1", true), Some(true));
    assert_eq!(beside("#/lesson/loops?forks=2", true), Some(true));
    assert_eq!([beside("#/lesson/loops", false), beside("#/lesson/forks", true)], [None, None]);
}

#[test]
fn a_fix_is_tried_in_c_where_rust_cannot_be_compiled() {
    for slug in ["dead-code", "constant-folding", "loops"] {
        let mut page = Page::at(&format!("#/lesson/{slug}"));
        assert!(page.shows("--compiler") && !page.shows("try-fix"));
        page.state.compiler = Compiler::Offered;
        assert!(page.shows("Try the fix in C"));
        page.click("try-fix");
        assert_eq!(
            (page.state.shown_draft().is_some(), page.state.draft.1.snippet.language),
            (true, Language::C)
        );
    }
}

#[test]
fn only_the_last_lesson_of_a_route_closes_it_and_the_notes_follow_the_slide() {
    let mut page = Page::at("#/lesson/should-you?present=fix");
    page.click("step 1");
    assert_eq!(page.state.lesson().unwrap().slug, "crossing");
    page.go("#/lesson/should-you?route=short&present=fix");
    page.click("step 1");
    assert!(page.shows("Before you believe a benchmark"));
    assert_eq!(page.markup().matches("<li>").count(), 5);

    let mut notes = page.reloaded("#/notes");
    assert!(notes.shows("Should you microbenchmark?") && notes.shows("aria-current=\"true\"><b>To close"));

    notes.send(Message::Pressed("PageUp".into()));
    let key = crate::storage::key("last", "key");
    for (now_unix_ms, slide) in [(60_000, "end"), (0, "fix")] {
        page.state.now_unix_ms = now_unix_ms;
        page.send(Message::StoredElsewhere(key.clone(), notes.stored.get(&key).cloned()));
        assert_eq!(page.state.slide(), Some(slide));
    }
}

#[test]
fn every_lesson_has_notes_and_says_what_a_fork_a_batch_and_an_interval_are() {
    let mut page = Page::at("#/course");
    for lesson in &page.state.course.clone().lessons {
        page.go(&format!("#/lesson/{}", lesson.slug));
        assert!(["<dt>fork<", "<dt>batch<", "A 95% interval"].iter().all(|words| page.shows(words)));
        let text = page.state.lesson_text().unwrap();
        assert!(text.notes.len() == 3 && text.steps_html.len() >= 3, "{}", lesson.slug);
    }
}
