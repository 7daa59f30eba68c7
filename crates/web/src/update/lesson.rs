//! Knobs and presenter mode. Both live in the URL.

use super::runs;
use super::screen::{go_to, leave_screen};
use crate::effect::Effect;
use crate::route::{LessonRoute, Route};
use crate::slides::{Slide, room_url, slides};
use crate::state::State;

fn change(state: &State, edit: impl FnOnce(&mut LessonRoute)) -> Vec<Effect> {
    let Route::Lesson(mut route) = state.route.clone() else { return Vec::new() };
    edit(&mut route);
    vec![Effect::Navigate { fragment: route.fragment(), replace: true }]
}

pub fn turn(state: &mut State, name: String, value: String) -> Vec<Effect> {
    let is_default = state
        .lesson()
        .iter()
        .flat_map(|lesson| &lesson.knobs)
        .any(|knob| knob.setting == name && knob.values[0].0 == value);
    // What is on the screen was measured with the knob as it was.
    let mut effects = leave_screen(state);
    effects.extend(change(state, |route| {
        drop(if is_default || value.is_empty() {
            route.values.remove(&name)
        } else {
            route.values.insert(name, value)
        })
    }));
    effects
}

pub fn toggle_presenting(state: &State) -> Vec<Effect> {
    change(state, |route| route.step = route.step.xor(Some(0)))
}

pub fn pressed(state: &mut State, key: &str) -> Vec<Effect> {
    let is_presenting = matches!(&state.route, Route::Lesson(route) if route.step.is_some());
    match key {
        "p" | "P" => toggle_presenting(state),
        _ if !is_presenting => Vec::new(),
        "Escape" => toggle_presenting(state),
        "ArrowRight" | "ArrowDown" | "PageDown" | " " => step(state, 1),
        "ArrowLeft" | "ArrowUp" | "PageUp" => step(state, -1),
        "r" | "R" => runs::start_or_stop(state),
        digit => {
            if let Some(choice) = digit.parse::<usize>().ok().and_then(|number| number.checked_sub(1)) {
                predict(state, choice);
            }
            Vec::new()
        }
    }
}

pub fn predict(state: &mut State, choice: usize) {
    if let Some(lesson) = state.lesson().filter(|lesson| choice < lesson.choices.len()) {
        state.predictions.insert(lesson.slug.clone(), choice);
    }
}

pub fn step(state: &mut State, by: i32) -> Vec<Effect> {
    let (Route::Lesson(LessonRoute { step: Some(step), .. }), Some(lesson)) = (&state.route, state.lesson())
    else {
        return Vec::new();
    };
    let slides = slides(state, lesson);
    let step = (*step).min(slides.len() - 1);
    // The slides after the run's own depend on its results.
    if by > 0 && matches!(slides[step], Slide::Run) && state.running.is_some() {
        return Vec::new();
    }
    let Some(next) = step.checked_add_signed(by as isize).filter(|&next| next < slides.len()) else {
        let neighbour = state
            .course
            .lessons
            .iter()
            .find(|other| other.number.checked_add_signed(-by) == Some(lesson.number));
        return neighbour
            .map(|other| go_to(&LessonRoute::new(&other.slug, Some(0)).fragment()))
            .into_iter()
            .collect();
    };
    let mut effects = change(state, |route| route.step = Some(next));
    // A clicker has only two keys, so stepping onto the run starts it.
    if by > 0 && matches!(slides[next], Slide::Run) && state.screen.outcome.is_none() {
        effects.extend(runs::start(state, false, false));
    }
    effects
}

pub fn wanted_qr(state: &State) -> Option<Effect> {
    let url = room_url(state)?;
    state.qr.as_ref().is_none_or(|qr| qr.0 != url).then_some(Effect::DrawQr(url))
}
