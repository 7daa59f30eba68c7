//! A lesson for a projector: one idea on each screen.

use super::{code, lesson, room, run, share};
use crate::slides::{Pane, Slide, position_of, room_url, slides};
use crate::state::State;
use maud::{Markup, html};
use tickbench_course::Lesson;
use tickbench_report::render::html as report;

fn slide(state: &State, lesson: &Lesson, slide: &Slide) -> Markup {
    match slide {
        Slide::Intro => beside_qr(
            state,
            html! { (lesson::eyebrow(lesson)) h1 { (lesson.title) } (lesson::prose(&lesson.intro_html)) },
        ),
        Slide::Code { group, snippet, panes } => html! {
            div.panes { @for pane in panes { @match pane {
                Pane::Setup => (code::setup(snippet)),
                Pane::Case(case) => (code::case(snippet, case, group, None)),
            } } }
        },
        Slide::Question => beside_qr(state, lesson::question(state, lesson)),
        Slide::Run => run_slide(state, lesson),
        Slide::Room => room::board(state),
        Slide::Picture(plot) => report::plot(plot),
        Slide::Plot { heading, plot } => html! { h3 { (heading) } (report::plot(plot)) },
        Slide::Results(section) => report::section(section, run::view_options(state)),
        Slide::Why => lesson::why(lesson),
        Slide::Fix => lesson::fix(lesson),
    }
}

fn beside_qr(state: &State, content: Markup) -> Markup {
    let Some(url) = room_url(state) else { return content };
    html! { div.beside { div { (content) } div { (share::qr(state, &url)) p.note { "Run it on your own device" } } } }
}

fn run_slide(state: &State, lesson: &Lesson) -> Markup {
    let unfinished = state.outcome().filter(|_| state.running.is_some());
    let timeline = unfinished.and_then(|outcome| outcome.timeline.as_ref());
    html! {
        h2 { (lesson.question) }
        (run::controls(state))
        div { (lesson::finding(state, lesson)) }
        div { @if let Some(outcome) = state.outcome().filter(|_| state.running.is_none()) { (report::run_warnings(&outcome.report.document, run::view_options(state))) } }
        div.live { @if let Some(timeline) = timeline { (report::plot(timeline)) } @else { (lesson::knobs(state, lesson)) } }
    }
}

pub fn view(state: &State, lesson: &Lesson, name: &str, is_short_route: bool) -> Markup {
    let slides = slides(state, lesson);
    let step = position_of(&slides, name);
    html! {
        main #top .presenter tabindex="-1" {
            div.slide id={ "slide-" (step) } { (lesson::restart_question(state)) (slide(state, lesson, &slides[step])) (code::wasm(state)) }
            footer {
                span { (lesson.number) ". " (lesson.title) " · " (step + 1) " of " (slides.len()) @if is_short_route { " · short route" } }
                @if state.room.is_some() { (room::status(state)) } @else { span.keys { "1 to " (lesson.choices.len()) " vote · R run · N next lesson · L lesson before · S short route" } }
                (lesson::restart_button(state))
                button.quiet data-do="step -1" aria-label="Back" { "←" }
                button.quiet data-do="step 1" aria-label="Next" { "→" }
                button.quiet data-do="present" { "Leave (Esc)" }
            }
        }
    }
}
