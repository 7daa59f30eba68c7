//! Keeps the pictures in step with the screen, and plays a replay.

use crate::effect::Effect;
use crate::pictures::{Order, Place, Replay};
use crate::route::Route;
use crate::slides::{self, Slide};
use crate::state::{Standing, State};
use tickbench_course::drawing::{Drawn, Request, Subject};

fn subject(state: &State, place: Place) -> Option<Subject> {
    let pictures = &state.screen.pictures;
    if place == Place::Replay {
        let Replay { set, frame, .. } = pictures.replay?;
        return state.record_json().map(|_| Subject::Replay { set, frame });
    }
    if !matches!(state.route, Route::Lesson(_)) || state.lesson().is_none() {
        return None;
    }
    match (place, slides::current(state)) {
        (Place::Opening, _) => Some(Subject::Opening),
        _ if state.running.is_some() => None,
        (Place::Main, None) => Some(Subject::Step(pictures.step)),
        (Place::Main, Some(Slide::Run)) => Some(Subject::Result),
        (Place::Main, Some(Slide::Step(number))) => Some(Subject::Step(number)),
        (Place::Main, Some(Slide::Why)) => Some(Subject::Cause),
        (Place::Main, Some(Slide::Fix)) => Some(Subject::Fix),
        (Place::BesideNative, _) if state.has_native() && state.record_json().is_some() => {
            Some(Subject::BesideNative)
        }
        _ => None,
    }
}

fn order(state: &State, place: Place) -> Option<Order> {
    let (subject, pictures) = (subject(state, place)?, &state.screen.pictures);
    let mut request = Request {
        subject,
        lesson: state.lesson().map(|lesson| lesson.slug.clone()).unwrap_or_default(),
        cases: state.cases(),
        sliders: Default::default(),
        listings: Default::default(),
        has_own_settings: state.runnable().is_ok_and(|link| {
            link.chosen_settings().iter().next().is_some()
                || state.lesson().is_some_and(|lesson| link.subject != lesson.subject(&Default::default()))
        }),
    };
    if place == Place::Main {
        (request.sliders, request.listings) = (pictures.sliders.clone(), pictures.listings.clone());
    }
    let run =
        state.outcome().zip(state.record_json()).map(|(outcome, json)| (outcome.started_unix_ms, json.len()));
    Some(Order { place, request, run: run.filter(|_| place != Place::Opening) })
}

/// Asks for each picture that the screen now needs, and drops those that it does not.
pub fn catch_up(state: &mut State) {
    for place in Place::ALL {
        let wanted = order(state, place).filter(|_| state.standing == Standing::Site);
        let slot = &mut state.screen.pictures.slots[place as usize];
        if wanted.is_none() {
            slot.drawn = Drawn::default();
        }
        if wanted != slot.asked {
            slot.asked.clone_from(&wanted);
            state.effects.extend(wanted.map(|order| Effect::Draw(Box::new(order))));
        }
    }
}

pub fn drawn(state: &mut State, order: &Order, drawn: Drawn) {
    let pictures = &mut state.screen.pictures;
    if pictures.slots[order.place as usize].asked.as_ref() != Some(order) {
        return;
    }
    let link = state.screen.outcome.as_ref().and_then(|outcome| outcome.link.as_ref());
    if let Some(link) = link.filter(|_| !drawn.lacking_listings.is_empty() && !pictures.are_listings_asked) {
        pictures.are_listings_asked = true;
        state.effects.push(Effect::FindPicturedCode(Box::new(link.clone()), drawn.lacking_listings.clone()));
    }
    pictures.slots[order.place as usize].drawn = drawn;
    if order.place == Place::Replay {
        play_on(state);
    }
}

fn is_at_end(state: &State, replay: Replay) -> bool {
    replay.frame + 1 >= state.screen.pictures.drawn(Place::Replay).frames
}

fn play_on(state: &mut State) {
    let Some(replay) = state.screen.pictures.replay.filter(|replay| replay.is_playing) else { return };
    if is_at_end(state, replay) {
        state.screen.pictures.replay = Some(Replay { is_playing: false, ..replay });
    } else {
        state.ask(Effect::AwaitFrame(replay.frame + 1));
    }
}

pub fn frame_due(state: &mut State, frame: usize) {
    if let Some(replay) =
        state.screen.pictures.replay.as_mut().filter(|replay| replay.is_playing && replay.frame + 1 == frame)
    {
        replay.frame = frame;
    }
}

pub fn play_or_pause(state: &mut State) {
    let Some(replay) = state.screen.pictures.replay else {
        state.screen.pictures.replay = Some(Replay { is_playing: true, ..Replay::default() });
        return state.ask(Effect::Reveal("replay"));
    };
    let frame = if is_at_end(state, replay) { 0 } else { replay.frame };
    state.screen.pictures.replay = Some(Replay { frame, is_playing: !replay.is_playing, ..replay });
    play_on(state);
}

pub fn choose_replayed_set(state: &mut State, text: &str) {
    state.screen.pictures.replay = Some(Replay { set: text.parse().ok(), frame: 0, is_playing: true });
}

pub fn slide(state: &mut State, name: String, text: &str) {
    let (pictures, Ok(position)) = (&mut state.screen.pictures, text.parse()) else { return };
    match pictures.replay.as_mut().filter(|_| name == "replay") {
        Some(replay) => (replay.frame, replay.is_playing) = (position, false),
        None => drop(pictures.sliders.insert(name, position)),
    }
}
