//! The presenter's page steers the room. An attendee's follows it, and tells it what was voted and measured.

use crate::effect::Effect;
use crate::outcome::Outcome;
use crate::room::Letter;
use crate::route::{LessonRoute, Route};
use crate::slides;
use crate::state::State;
use tickbench_exchange::room::{Deed, Direction, News, Stage, Topic};

fn topic(state: &State) -> Option<Topic> {
    match state.lesson() {
        Some(lesson) => Some(Topic::Lesson {
            slug: lesson.slug.clone(),
            knobs: lesson.turned(&state.knobs_and_settings().0),
        }),
        None => state.is_showing_served().then_some(Topic::Suite),
    }
}

pub fn heard(state: &mut State, news: Result<Box<News>, String>) -> Vec<Effect> {
    let Some(room) = &mut state.room else { return Vec::new() };
    room.trouble = news.as_ref().err().cloned();
    // A vote that was cast before a reload is the room's to remember.
    for (lesson, &choice) in news.iter().flat_map(|news| &news.votes) {
        state.predictions.entry(lesson.clone()).or_insert(choice);
    }
    room.news = news.ok().map(|news| *news).or(room.news.take());
    catch_up(state).into_iter().collect()
}

/// The page then shows the vote that the room holds, which is not one that it refused.
pub fn answered(state: &mut State, letter: Letter, refusal: Option<String>) {
    let held = state.room.as_mut().and_then(|room| room.news.as_mut()).map(|news| &mut news.votes);
    if let (Letter::Deed(Deed::Voted { lesson, choice }), Some(held)) = (letter, held) {
        held.extend(refusal.is_none().then(|| (lesson.clone(), choice)));
        state.predictions.remove(&lesson);
        state.predictions.extend(held.get(&lesson).map(|&choice| (lesson, choice)));
    }
    state.notice =
        refusal.map(|cause| format!("The room did not take that: {cause}.")).or(state.notice.take());
}

/// Other screens, such as the editor or the room's door, leave the attendees where they are.
pub fn steer(state: &State) -> Option<Effect> {
    let fragment = match &state.route {
        _ if !state.is_hosting() => return None,
        Route::Lesson(route) => {
            LessonRoute { slide: route.slide.as_deref().map(slides::for_attendees), ..route.clone() }
                .fragment()
        }
        Route::Suite => "#/suite".into(),
        _ => return None,
    };
    Some(Effect::SendToRoom(Letter::Direction(Direction::Steer(Stage { fragment, topic: topic(state)? }))))
}

/// Takes an attendee who is following to the presenter's screen, but not out of a run.
pub fn catch_up(state: &mut State) -> Option<Effect> {
    let room = state.room.as_mut().filter(|room| !room.is_presenter && room.is_following(&state.route))?;
    let stage = room.news.as_ref()?.stage.as_ref()?;
    let route = Route::parse(&stage.fragment);
    let would_stop_run = state.running.is_some() && !route.is_same_run_as(&state.route);
    // One who has stepped ahead stays there until the presenter moves.
    if would_stop_run || room.followed.as_ref() == Some(&route) {
        return None;
    }
    let is_there = route == state.route;
    room.followed = Some(route);
    (!is_there).then(|| Effect::Navigate { fragment: stage.fragment.clone(), replace: true })
}

pub fn follow(state: &mut State) -> Vec<Effect> {
    state.room.iter_mut().for_each(|room| room.followed = None);
    catch_up(state).into_iter().collect()
}

pub fn tell(state: &State, deed: Deed) -> Option<Effect> {
    state.is_attending().then_some(Effect::SendToRoom(Letter::Deed(deed)))
}

pub fn tell_result(state: &State, outcome: &Outcome) -> Option<Effect> {
    let run = outcome.link.as_ref()?.runs.first().filter(|run| !run.is_partial)?;
    tell(state, Deed::Measured { topic: topic(state)?, run: Box::new(run.clone()) })
}

pub fn rename(state: &mut State, name: String) -> Vec<Effect> {
    state.room.iter_mut().for_each(|room| room.typed_name = name.clone());
    tell(state, Deed::Named(name)).into_iter().collect()
}
