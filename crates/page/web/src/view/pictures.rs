//! Where the pictures stand, and the buttons around them.

use super::widgets::prose;
use crate::pictures::Place;
use crate::state::State;
use maud::{Markup, PreEscaped, html};
use tickbench_course::text::LessonText;

/// Our own module wrote it, and escaped all that is not ours.
pub fn drawn(state: &State, place: Place) -> Markup {
    html! { div.drawn { (PreEscaped(&state.screen.pictures.drawn(place).html)) } }
}

/// Its room is kept from the start, so that the buttons below do not move when it comes.
pub fn opening(state: &State) -> Markup {
    let lanes = state.lesson_text().map_or(0, |text| text.opening_lanes);
    html! { div.opening style={ "--lanes: " (lanes) } { (drawn(state, Place::Opening)) } }
}

pub fn steps(state: &State, text: &LessonText) -> Markup {
    let (shown, count) = (state.screen.pictures.step, text.steps_html.len());
    html! { @if let Some(step_html) = text.steps_html.get(shown) {
        section #picture .result.picture {
            div.row.spread {
                h2 { "Why" }
                div.row role="group" aria-label="Steps" {
                    @for number in 0..count { button.step data-do={ "show-step " (number) } aria-label={ "Step " (number + 1) } aria-pressed=(number == shown) { (number + 1) } }
                    button #next-step .primary data-do={ "show-step " ((shown + 1) % count) } { @if shown + 1 < count { "Next →" } @else { "Again" } }
                }
            }
            div.step-text aria-live="polite" { (prose(state, step_html)) }
            (drawn(state, Place::Main))
            (unusual_run(state))
        }
    } }
}

/// A step's words are written beforehand, and its picture is not.
pub fn unusual_run(state: &State) -> Markup {
    let has_not_held =
        state.outcome().and_then(|outcome| outcome.finding.as_ref()).is_some_and(|finding| !finding.held);
    let has_turned_knobs =
        state.lesson().is_some_and(|lesson| !lesson.turned(&state.knobs_and_settings().0).is_empty());
    html! { @if has_not_held || has_turned_knobs {
        p.warning.unusual { "The words describe the usual run. " @if has_not_held { "Yours went otherwise" } @else { "You have turned a knob" } ", so trust the picture where they differ." }
    } }
}

pub fn beside_native(state: &State) -> Markup {
    html! { @if state.has_native() && (state.is_presenting() || state.record_json().is_some()) {
        section #native .beside-native {
            h2 { "Beside native code" }
            p.prose { "Native code is compiled for the processor itself, and runs outside a browser." }
            @if state.record_json().is_none() { p { "Run the lesson, and your figures appear beside native code's." } }
            (drawn(state, Place::BesideNative))
        }
    } }
}

pub fn replay(state: &State) -> Markup {
    html! { div #replay { @if let Some(replay) = state.screen.pictures.replay.filter(|_| state.record_json().is_some()) {
        section.result.picture.replay {
            div.row.spread {
                h2 { "Replay" }
                div.row { button #play data-do="replay" { @if replay.is_playing { "Pause" } @else { "Play" } } button.quiet data-do="hide-replay" { "Hide" } }
            }
            (drawn(state, Place::Replay))
        }
    } } }
}
