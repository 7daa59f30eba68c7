//! A lesson for a projector: one idea and one picture on each screen.

use super::widgets::prose;
use super::{code, lesson, notes, pictures, room, run, share};
use crate::pictures::Place;
use crate::slides::{Pane, Slide, magnification, position_of, room_url, slides};
use crate::state::State;
use maud::{Markup, html};
use tickbench_course::Lesson;
use tickbench_course::text::LessonText;
use tickbench_report::render::html as report;

fn slide(state: &State, lesson: &Lesson, text: &LessonText, slide: &Slide) -> Markup {
    let beside = |words: Markup, picture: Markup| html! { div.beside { div.said { (words) } div.shown { (picture) } } };
    let opening_and_qr = || html! { (pictures::opening(state)) (qr(state)) };
    match slide {
        Slide::Intro => beside(
            html! { (lesson::eyebrow(lesson)) h1 { (lesson.title) } (prose(state, &text.intro_html)) },
            opening_and_qr(),
        ),
        Slide::Code { group, snippet, panes } => html! { div.beside.of-code {
            div.panes style=(format!("--magnified: {:.2}", magnification(snippet, panes))) { @for pane in panes { @match pane {
                Pane::Setup => (code::setup(snippet)),
                Pane::Case(case) => (code::case(state, snippet, case, group)),
            } } }
            div.shown { (pictures::opening(state)) }
        } },
        Slide::Question => beside(lesson::question(state, lesson), opening_and_qr()),
        Slide::Run => run_slide(state, lesson),
        Slide::Room => room::board(state),
        Slide::Step(number) => {
            html! { (prose(state, &text.steps_html[*number])) (pictures::drawn(state, Place::Main)) (pictures::unusual_run(state)) }
        }
        Slide::BesideNative => pictures::beside_native(state),
        Slide::Why => beside(lesson::why(state, text), pictures::drawn(state, Place::Main)),
        Slide::Fix => beside(lesson::fix(state, lesson, text), pictures::drawn(state, Place::Main)),
        Slide::End => beside(closing_words(state), html! { div.closing { (qr(state)) } }),
    }
}

fn qr(state: &State) -> Markup {
    html! { @if let Some(url) = room_url(state) { div.invitation { (share::qr(state, &url)) p.note { "Run it on your own device" } } } }
}

fn closing_words(state: &State) -> Markup {
    let takeaway_of = |lesson: &Lesson| state.text_of(lesson)?.takeaway.as_ref();
    html! {
        h1 { "Before you believe a benchmark" }
        div.prose { ol { @for takeaway in state.course.lessons.iter().filter_map(takeaway_of) { li { (takeaway) } } } }
        p { a.button.primary href="#/editor" { "Now settle an argument of your own" } }
    }
}

fn run_slide(state: &State, lesson: &Lesson) -> Markup {
    let (view, is_running) = (run::view_options(state), state.running.is_some());
    html! {
        h2 { (lesson.question) }
        div.row.run { (run::buttons(state)) (run::status(state)) @if !is_running { (lesson::knobs(state, lesson)) } }
        (run::alerts(state))
        div { (lesson::finding(state, lesson)) }
        div { @if let Some(outcome) = state.outcome().filter(|_| !is_running) { (report::run_warnings(&outcome.report.document, &view)) } }
        div.live { @match state.outcome().and_then(|outcome| outcome.timeline.as_ref()) {
            Some(timeline) if is_running => (report::plot(timeline, &view)),
            Some(_) => (pictures::drawn(state, Place::Main)),
            None => (pictures::opening(state)),
        } }
    }
}

pub fn view(state: &State, lesson: &Lesson, name: &str, is_short_route: bool) -> Markup {
    let (slides, no_text) = (slides(state, lesson), LessonText::default());
    let (step, text) = (position_of(&slides, name), state.lesson_text().unwrap_or(&no_text));
    html! {
        main #top .presenter tabindex="-1" {
            div.slide id={ "slide-" (step) } { (lesson::restart_question(state)) (slide(state, lesson, text, &slides[step])) (code::wasm(state)) }
            footer {
                span.position { (lesson.number) ". " (lesson.title) " · " (step + 1) " of " (slides.len()) @if is_short_route { " · short route" } }
                (room::status(state))
                (lesson::restart_button(state))
                @if !state.is_attending() { button.quiet data-do="toggle-notes" aria-pressed=(state.shows_notes) { "Notes" span.keys { " and keys (T)" } } }
                button.quiet data-do="step -1" aria-label="Back" { "←" }
                button.quiet data-do="step 1" aria-label="Next" { "→" }
                button.quiet data-do="present" { "Leave" span.keys { " (Esc)" } }
            }
            (notes::over_slide(state, lesson, name))
        }
    }
}
