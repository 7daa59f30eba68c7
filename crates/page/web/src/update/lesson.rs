//! Knobs and presenter mode. Both live in the URL.

use super::screen::go_to;
use super::{room, runs};
use crate::effect::Effect;
use crate::route::{LessonRoute, Route};
use crate::slides::{self, Slide, name_of, position_of, slides};
use crate::state::{RunRequest, State};
use tickbench_course::Knob;
use tickbench_exchange::room::Submission;

fn change(state: &mut State, edit: impl FnOnce(&mut LessonRoute)) {
    if let Route::Lesson(mut route) = state.route.clone() {
        edit(&mut route);
        state.ask(Effect::Navigate { fragment: route.fragment(), replace: true });
    }
}

/// Loads what the course's screens need, and tells a window with the notes which slide is shown.
pub fn arrived(state: &mut State) {
    let is_near_lesson = matches!(state.route, Route::Lesson(_) | Route::Course | Route::Room | Route::Notes);
    if is_near_lesson && state.has_course() && state.course_text.as_ref().is_none_or(|text| text.is_empty()) {
        state.ask(Effect::LoadCourseText);
    }
    let has_native_clock = state.clocks.values().any(|clocks| clocks.environment.kind().is_native());
    if state.route == Route::Clock && state.has_native_recording && !has_native_clock {
        state.ask(Effect::LoadNativeClock);
    }
    if let Route::Lesson(route @ LessonRoute { slide: Some(_), .. }) = &state.route
        && !state.is_attending()
    {
        state.effects.push(Effect::put("last", "slide", &route.fragment()));
    }
}

pub fn turn_knob(state: &mut State, name: String, value: String) {
    let is_first_value = |knob: &Knob| knob.setting == name && knob.values[0].0 == value;
    if value.is_empty() || state.lesson().is_some_and(|lesson| lesson.knobs.iter().any(is_first_value)) {
        change(state, |route| drop(route.values.remove(&name)));
    } else {
        change(state, |route| drop(route.values.insert(name, value)));
    }
}

pub fn toggle_presenting(state: &mut State) {
    let Route::Lesson(route) = &state.route else { return };
    let left_at = std::mem::replace(&mut state.screen.last_slide, route.slide.clone());
    let slide = route.slide.is_none().then(|| left_at.unwrap_or(slides::FIRST.into()));
    change(state, |route| route.slide = slide);
}

/// A presenter watches a run on its own slide, since the results' slides are gone until it ends.
pub fn run_or_stop(state: &mut State) {
    if state.running.is_some() {
        return state.ask(Effect::Stop);
    }
    if state.is_presenting() {
        change(state, |route| route.slide = Some(slides::RUN.into()));
    }
    runs::start(state, RunRequest::Plain);
}

/// A key that was pressed in the window with the notes, as it was stored there.
pub fn pressed_in_notes(state: &mut State, json: &str) {
    /// A tab that was asleep hears of it late, and must not act on it.
    const FRESH_MS: u64 = 2_000;
    if let Ok((unix_ms, key)) = serde_json::from_slice::<(u64, String)>(json.as_bytes())
        && state.now_unix_ms.abs_diff(unix_ms) < FRESH_MS
        && state.is_presenting()
        && !state.is_attending()
    {
        pressed(state, &key);
    }
}

pub fn pressed(state: &mut State, key: &str) {
    match key {
        _ if state.route == Route::Notes => {
            state.effects.push(Effect::put("last", "key", &(state.now_unix_ms, key)))
        }
        "p" | "P" => toggle_presenting(state),
        _ if !state.is_presenting() => {}
        "Escape" => toggle_presenting(state),
        "ArrowRight" | "ArrowDown" | "PageDown" | " " => step(state, 1),
        "ArrowLeft" | "ArrowUp" | "PageUp" => step(state, -1),
        "n" | "N" => other_lesson(state, 1, slides::FIRST),
        "l" | "L" => other_lesson(state, -1, slides::FIRST),
        "s" | "S" => change(state, |route| route.is_short_route = !route.is_short_route),
        "t" | "T" => state.shows_notes = !state.shows_notes,
        "f" | "F" => state.ask(Effect::ToggleFullScreen),
        "r" | "R" => run_or_stop(state),
        digit => {
            if let Ok(number @ 1..) = digit.parse::<usize>() {
                predict(state, number - 1);
            }
        }
    }
}

pub fn predict(state: &mut State, choice: usize) {
    let Some(lesson) = state.lesson() else { return };
    if choice < lesson.choices.len() && state.is_voting_open() {
        let lesson = lesson.slug.clone();
        state.predictions.insert(lesson.clone(), choice);
        room::submit(state, Submission::Voted { lesson, choice });
    }
}

/// Goes to the next lesson of the route, or to the one before.
fn other_lesson(state: &mut State, by: i32, slide: &str) {
    let Route::Lesson(route) = &state.route else { return };
    let (other, is_short_route) = (slides::other_lesson(state, by), route.is_short_route);
    if let Some(other) = other {
        go_to(state, &LessonRoute::at_slide(&other.slug, slide, is_short_route).fragment());
    }
}

pub fn step(state: &mut State, by: i32) {
    let (Some(name), Some(lesson)) = (state.slide(), state.lesson()) else { return };
    let slides = slides(state, lesson);
    let position = position_of(&slides, name);
    // The slides after these show the run's results.
    let are_results_next = matches!(slides[position], Slide::Run | Slide::Room)
        && !matches!(slides.get(position + 1), Some(Slide::Room));
    if by > 0 && are_results_next && state.running.is_some() {
        return;
    }
    let Some(next) = position.checked_add_signed(by as isize).filter(|&next| next < slides.len()) else {
        return other_lesson(state, by, if by > 0 { slides::FIRST } else { slides::LAST });
    };
    let name = name_of(&slides, next);
    // A clicker has only two keys, so stepping onto the run starts it.
    let starts_run = by > 0 && name == slides::RUN && !state.is_answered();
    change(state, |route| route.slide = Some(name));
    if starts_run {
        runs::start(state, RunRequest::Plain);
    }
}
