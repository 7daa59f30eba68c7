//! Knobs and presenter mode. Both live in the URL.

use super::screen::go_to;
use super::{room, runs};
use crate::effect::Effect;
use crate::route::{LessonRoute, Route};
use crate::slides::{self, Slide, name_of, position_of, room_url, slides};
use crate::state::{RunRequest, State};
use tickbench_exchange::room::Submission;

fn change(state: &State, edit: impl FnOnce(&mut LessonRoute)) -> Vec<Effect> {
    let Route::Lesson(mut route) = state.route.clone() else { return Vec::new() };
    edit(&mut route);
    vec![Effect::Navigate { fragment: route.fragment(), replace: true }]
}

pub fn turn(state: &State, name: String, value: String) -> Vec<Effect> {
    let mut knobs = state.lesson().into_iter().flat_map(|lesson| &lesson.knobs);
    let is_default = value.is_empty() || knobs.any(|knob| knob.setting == name && knob.values[0].0 == value);
    change(state, |route| {
        drop(if is_default { route.values.remove(&name) } else { route.values.insert(name, value) })
    })
}

pub fn toggle_presenting(state: &mut State) -> Vec<Effect> {
    let Route::Lesson(route) = &state.route else { return Vec::new() };
    let earlier = std::mem::replace(&mut state.screen.last_slide, route.slide.clone());
    change(state, |route| route.slide = route.slide.take().xor(earlier.or(Some(slides::FIRST.into()))))
}

/// A presenter watches a run on its own slide, since the results' slides are gone until it ends.
pub fn run_or_stop(state: &mut State) -> Vec<Effect> {
    if state.running.is_some() {
        return vec![Effect::Stop];
    }
    let mut effects = if state.is_presenting() {
        change(state, |route| route.slide = Some(slides::RUN.into()))
    } else {
        Vec::new()
    };
    effects.extend(runs::start(state, RunRequest::Plain));
    effects
}

pub fn pressed(state: &mut State, key: &str) -> Vec<Effect> {
    match key {
        "p" | "P" => toggle_presenting(state),
        _ if !state.is_presenting() => Vec::new(),
        "Escape" => toggle_presenting(state),
        "ArrowRight" | "ArrowDown" | "PageDown" | " " => step(state, 1),
        "ArrowLeft" | "ArrowUp" | "PageUp" => step(state, -1),
        "n" | "N" => other_lesson(state, 1, slides::FIRST),
        "l" | "L" => other_lesson(state, -1, slides::FIRST),
        "s" | "S" => change(state, |route| route.is_short_route = !route.is_short_route),
        "r" | "R" => run_or_stop(state),
        digit => {
            let choice = digit.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            choice.and_then(|choice| predict(state, choice)).into_iter().collect()
        }
    }
}

pub fn predict(state: &mut State, choice: usize) -> Option<Effect> {
    let lesson =
        state.lesson().filter(|lesson| choice < lesson.choices.len() && state.is_voting_open())?.slug.clone();
    state.predictions.insert(lesson.clone(), choice);
    room::submit(state, Submission::Voted { lesson, choice })
}

/// The next lesson of the route, or the one before.
fn other_lesson(state: &State, by: i32, slide: &str) -> Vec<Effect> {
    let (Route::Lesson(route), Some(current)) = (&state.route, state.lesson()) else { return Vec::new() };
    let mut lessons =
        state.course.lessons.iter().filter(|lesson| lesson.is_on_short_route || !route.is_short_route);
    let other = if by > 0 {
        lessons.find(|other| other.number > current.number)
    } else {
        lessons.rfind(|other| other.number < current.number)
    };
    let other = other.map(|other| LessonRoute {
        is_short_route: route.is_short_route,
        ..LessonRoute::new(&other.slug, Some(slide))
    });
    other.map(|other| go_to(&other.fragment())).into_iter().collect()
}

pub fn step(state: &mut State, by: i32) -> Vec<Effect> {
    let (Route::Lesson(LessonRoute { slide: Some(name), .. }), Some(lesson)) = (&state.route, state.lesson())
    else {
        return Vec::new();
    };
    let slides = slides(state, lesson);
    let position = position_of(&slides, name);
    // The slides after the run's own depend on its results.
    let is_room_next = matches!(slides.get(position + 1), Some(Slide::Room));
    if by > 0
        && matches!(slides[position], Slide::Run | Slide::Room)
        && !is_room_next
        && state.running.is_some()
    {
        return Vec::new();
    }
    let Some(next) = position.checked_add_signed(by as isize).filter(|&next| next < slides.len()) else {
        return other_lesson(state, by, if by > 0 { slides::FIRST } else { slides::LAST });
    };
    let mut effects = change(state, |route| route.slide = Some(name_of(&slides, next)));
    // A clicker has only two keys, so stepping onto the run starts it.
    if by > 0 && matches!(slides[next], Slide::Run) && !state.is_answered() {
        effects.extend(runs::start(state, RunRequest::Plain));
    }
    effects
}

/// A presenter who comes to a lesson's first slide begins it, so a result that is already there was a rehearsal.
pub fn note_beginning(state: &mut State) {
    if matches!(&state.route, Route::Lesson(route) if route.slide.as_deref().is_some_and(|slide| ["", slides::FIRST].contains(&slide)))
    {
        state.screen.is_outcome_earlier = true;
    }
}

pub fn wanted_qr(state: &State) -> Option<Effect> {
    let url = room_url(state)?;
    state.qr.as_ref().is_none_or(|qr| qr.0 != url).then_some(Effect::DrawQr(url))
}
