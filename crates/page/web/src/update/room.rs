//! The presenter's page steers the room. An attendee's follows it, and tells it what was voted and measured.

use super::restart;
use crate::effect::Effect;
use crate::error::{PageError, RoomError};
use crate::notice::Until;
use crate::outcome::Outcome;
use crate::room::Outgoing;
use crate::route::{LessonRoute, Route};
use crate::slides;
use crate::state::State;
use tickbench_exchange::room::{PresenterAction, PresenterScreen, RoomUpdate, Submission, Topic};

/// The first screen's demo is no part of the room, though it runs a lesson's code.
fn topic(state: &State) -> Option<Topic> {
    match state.lesson().filter(|_| state.route != Route::Home) {
        Some(lesson) => Some(Topic::Lesson {
            slug: lesson.slug.clone(),
            knobs: lesson.turned(&state.knobs_and_settings().0),
        }),
        None => state.is_showing_served().then_some(Topic::Suite),
    }
}

pub fn heard(state: &mut State, update: Result<Box<RoomUpdate>, PageError>) -> Vec<Effect> {
    let Some(room) = &mut state.room else { return Vec::new() };
    room.trouble = update.as_ref().err().map(PageError::to_string);
    room.is_kept_out = matches!(update, Err(PageError::Room(RoomError::NotAdmitted(_))));
    let mut effects = Vec::new();
    if let Ok(update) = update {
        room.update = Some((*update).clone());
        state.end_notice(Until::RoomAnswers);
        for (lesson, &unix_ms) in &update.restarts {
            effects.extend(restart::heard(state, lesson, unix_ms));
        }
        // A vote may have been cast before a reload, or in another tab.
        state.predictions.extend(update.votes);
    }
    effects.extend(catch_up(state));
    effects
}

/// The page then shows the vote that the room holds, which is not one that it refused.
pub fn answered(state: &mut State, outgoing: Outgoing, refusal: Option<String>) {
    let held = state.room.as_mut().and_then(|room| room.update.as_mut()).map(|update| &mut update.votes);
    if let (Outgoing::Submission(Submission::Voted { lesson, choice }), Some(held)) = (outgoing, held) {
        held.extend(refusal.is_none().then(|| (lesson.clone(), choice)));
        state.predictions.remove(&lesson);
        state.predictions.extend(held.get(&lesson).map(|&choice| (lesson, choice)));
    }
    state.notice =
        refusal.map(|cause| format!("The room did not take that: {cause}.").into()).or(state.notice.take());
}

/// Other screens, such as the editor or the room's door, leave the attendees where they are.
pub fn steer(state: &mut State) -> Option<Effect> {
    let fragment = match &state.route {
        _ if !state.is_hosting() => return None,
        Route::Lesson(route) => {
            LessonRoute { slide: route.slide.as_deref().map(slides::for_attendees), ..route.clone() }
                .fragment()
        }
        Route::Suite => "#/suite".into(),
        _ => return None,
    };
    let topic = topic(state)?;
    state.room.as_mut()?.topic = Some(topic.clone());
    Some(Effect::SendToRoom(Outgoing::PresenterAction(PresenterAction::Steer(PresenterScreen {
        fragment,
        topic,
    }))))
}

/// Takes an attendee who is following to the presenter's screen, but not out of a run.
pub fn catch_up(state: &mut State) -> Option<Effect> {
    let room = state.room.as_mut().filter(|room| !room.is_presenter && room.is_following(&state.route))?;
    let stage = room.update.as_ref()?.stage.as_ref()?;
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

pub fn submit(state: &State, submission: Submission) -> Option<Effect> {
    state.is_attending().then_some(Effect::SendToRoom(Outgoing::Submission(submission)))
}

pub fn submit_result(state: &State, outcome: &Outcome) -> Option<Effect> {
    let run = outcome.link.as_ref()?.runs.first().filter(|run| !run.is_partial)?;
    submit(state, Submission::Measured { topic: topic(state)?, run: Box::new(run.clone()) })
}

pub fn rename(state: &mut State, name: String) -> Vec<Effect> {
    state.room.iter_mut().for_each(|room| room.typed_name = name.clone());
    submit(state, Submission::Named(name)).into_iter().collect()
}
