//! The presenter's page steers the room. An attendee's follows it, and tells it what was voted and measured.

use super::restart;
use crate::effect::Effect;
use crate::error::PageError;
use crate::notice::Until;
use crate::outcome::Outcome;
use crate::room::Outgoing;
use crate::route::{LessonRoute, Route};
use crate::slides;
use crate::state::State;
use tickbench_exchange::room::{PresenterAction, PresenterScreen, RoomUpdate, Submission, Topic};

/// The first screen's demo is no part of the room, though it runs a lesson's code.
fn topic(state: &State) -> Option<Topic> {
    if let (Route::Lesson(_), Some(lesson)) = (&state.route, state.lesson()) {
        let knobs = lesson.turned(&state.knobs_and_settings().0);
        return Some(Topic::Lesson { slug: lesson.slug.clone(), knobs });
    }
    state.is_showing_served().then_some(Topic::Suite)
}

pub fn heard(state: &mut State, update: Result<Box<RoomUpdate>, PageError>) {
    let Some(room) = &mut state.room else { return };
    let is_first = room.board().is_none();
    room.trouble = update.as_ref().err().map(PageError::to_string);
    room.is_kept_out = matches!(update, Err(PageError::NotAdmitted(_)));
    if let Ok(update) = update {
        room.update = Some((*update).clone());
        state.end_notice(Until::RoomAnswers);
        for (lesson, &unix_ms) in &update.restarts {
            restart::heard(state, lesson, unix_ms);
        }
        // A vote may have been cast before a reload, or in another tab.
        state.predictions.extend(update.votes);
    }
    catch_up(state);
    if is_first {
        draw_qr(state);
    }
}

pub fn draw_qr(state: &mut State) {
    if let Some(url) = slides::room_url(state).filter(|url| state.qr.as_ref().is_none_or(|qr| qr.0 != *url)) {
        state.ask(Effect::DrawQr(url));
    }
}

/// The page then shows the vote that the room holds, which is not one that it refused.
pub fn answered(state: &mut State, outgoing: Outgoing, refusal: Option<String>) {
    let held = state.room.as_mut().and_then(|room| room.update.as_mut()).map(|update| &mut update.votes);
    if let (Outgoing::Submission(Submission::Voted { lesson, choice }), Some(held)) = (outgoing, held) {
        held.extend(refusal.is_none().then(|| (lesson.clone(), choice)));
        state.predictions.remove(&lesson);
        state.predictions.extend(held.get(&lesson).map(|&choice| (lesson, choice)));
    }
    if let Some(cause) = refusal {
        state.tell(format!("The room did not take that: {cause}."));
    }
}

/// Other screens, such as the editor or the room's door, leave the attendees where they are.
pub fn steer(state: &mut State) {
    let Some(topic) = topic(state) else { return };
    let Some(room) = state.room.as_mut().filter(|room| room.is_presenter) else { return };
    room.topic = Some(topic.clone());
    let fragment = match state.route.clone() {
        Route::Lesson(route) => {
            LessonRoute { slide: route.slide.as_deref().map(slides::for_attendees), ..route }.fragment()
        }
        _ => "#/suite".into(),
    };
    state.ask(Effect::direct_room(PresenterAction::Steer(PresenterScreen { fragment, topic })));
}

/// Takes an attendee who is following to the presenter's screen, but not out of a run.
pub fn catch_up(state: &mut State) {
    let Some(room) = state.room.as_mut().filter(|room| !room.is_presenter) else { return };
    let Some(RoomUpdate { stage: Some(stage), .. }) = &room.update else { return };
    let route = Route::parse(&stage.fragment);
    let would_stop_run = state.running.is_some() && !route.is_same_run_as(&state.route);
    // One who has stepped ahead stays there until the presenter moves.
    if !room.is_following(&state.route) || would_stop_run || room.followed.as_ref() == Some(&route) {
        return;
    }
    if route != state.route {
        state.effects.push(Effect::Navigate { fragment: stage.fragment.clone(), replace: true });
    }
    room.followed = Some(route);
}

pub fn follow(state: &mut State) {
    if let Some(room) = &mut state.room {
        room.followed = None;
        catch_up(state);
    }
}

pub fn submit(state: &mut State, submission: Submission) {
    if state.is_attending() {
        state.ask(Effect::SendToRoom(Outgoing::Submission(submission)));
    }
}

pub fn result_to_submit(state: &State, outcome: &Outcome) -> Option<Submission> {
    let run = outcome.link.as_ref()?.runs.first().filter(|run| !run.is_partial)?;
    Some(Submission::Measured { topic: topic(state)?, run: Box::new(run.clone()) })
}

pub fn rename(state: &mut State, name: String) {
    if let Some(room) = &mut state.room {
        room.typed_name = name.clone();
        submit(state, Submission::Named(name));
    }
}
