//! A lesson for a projector: one idea on each screen.

use super::{code, lesson, run, share};
use crate::route::{LessonRoute, Route};
use crate::state::State;
use maud::{Markup, html};
use tickbench_report::course::Lesson;
use tickbench_report::document::Section;
use tickbench_report::render::html as report;

/// What fits a screen: lines of code, where a pane's frame costs three, and rows of results.
const CODE_LINES: usize = 20;
const RESULT_ROWS: usize = 7;

/// Where the room follows along: this lesson and its knobs, without presenter mode.
pub fn room_url(state: &State) -> Option<String> {
    let Route::Lesson(route @ LessonRoute { step: Some(_), .. }) = &state.route else { return None };
    Some(format!("{}{}", state.base_url, LessonRoute { step: None, ..route.clone() }.fragment()))
}

/// The slides, and the index of the one that runs the lesson.
pub fn slides(state: &State, lesson: &Lesson) -> (Vec<Markup>, usize) {
    let beside_qr = |content: Markup| {
        html! { div.beside { div { (content) } div { (share::qr(state, &room_url(state).unwrap_or_default())) p.note { "Run it on your own device" } } } }
    };
    let mut slides = vec![beside_qr(
        html! { (lesson::eyebrow(lesson)) h1 { (lesson.title) } (lesson::prose(&lesson.intro_html)) },
    )];
    slides.extend(code_slides(state, lesson));
    slides.push(beside_qr(lesson::question(state, lesson)));
    let run_slide = slides.len();
    let timeline = state
        .outcome()
        .filter(|outcome| outcome.finding.is_none())
        .and_then(|outcome| outcome.timeline.as_ref());
    slides.push(html! {
        h2 { (lesson.question) }
        (run::controls(state))
        div { (lesson::finding(state, lesson)) }
        div { @if let Some(timeline) = timeline { (report::plot(timeline)) } @else { (lesson::knobs(state, lesson)) } }
    });
    if let Some(outcome) = state.outcome().filter(|_| state.running.is_none()) {
        slides.extend(outcome.pictures.iter().map(report::plot));
        for section in &outcome.report.document.sections {
            slides.extend(
                section.plots.iter().map(|plot| html! { h3 { (section.heading) } (report::plot(plot)) }),
            );
            if section.plots.is_empty() {
                let piece =
                    |bars: &[_]| Section { bars: bars.to_vec(), notes: Vec::new(), ..section.clone() };
                slides.extend(
                    section
                        .bars
                        .chunks(RESULT_ROWS)
                        .map(|bars| report::section(&piece(bars), run::view_options(state))),
                );
            }
        }
    }
    slides.extend([lesson::why(lesson), lesson::fix(lesson)]);
    (slides, run_slide)
}

fn code_slides(state: &State, lesson: &Lesson) -> Vec<Markup> {
    let Some((group, snippet)) = lesson.shown_code(&state.knobs_and_settings().0).into_iter().next() else {
        return Vec::new();
    };
    let setup = (!snippet.setup.is_empty() && snippet.setup.lines().count() + 3 <= CODE_LINES)
        .then(|| (&snippet.setup, code::setup(snippet)));
    let cases = snippet.cases.iter().map(|case| (&case.code, code::case(snippet, case, group, None)));
    let (mut slides, mut lines_left) = (Vec::<Vec<Markup>>::new(), 0);
    for (text, pane) in setup.into_iter().chain(cases) {
        let lines = text.lines().count() + 3;
        if lines > lines_left {
            slides.push(Vec::new());
            lines_left = CODE_LINES;
        }
        lines_left = lines_left.saturating_sub(lines);
        slides.last_mut().into_iter().for_each(|slide| slide.push(pane.clone()));
    }
    slides.into_iter().map(|panes| html! { div.panes { @for pane in panes { (pane) } } }).collect()
}

pub fn view(state: &State, lesson: &Lesson, step: usize) -> Markup {
    let slides = slides(state, lesson).0;
    let step = step.min(slides.len() - 1);
    html! {
        main #top .presenter tabindex="-1" {
            div.slide id={ "slide-" (step) } { (slides[step]) (code::wasm(state)) }
            footer {
                span { (lesson.number) ". " (lesson.title) " · " (step + 1) " of " (slides.len()) }
                button.quiet data-do="step -1" aria-label="Back" { "←" }
                button.quiet data-do="step 1" aria-label="Next" { "→" }
                button.quiet data-do="present" { "Leave (Esc)" }
            }
        }
    }
}
