//! Starting a lesson afresh, as after a practice run. Its runs stay in the history.

use super::screen::switch;
use crate::effect::Effect;
use crate::route::Route;
use crate::state::State;
use crate::storage::Restart;
use tickbench_exchange::room::PresenterAction;

pub fn clicked(state: &mut State, is_agreed: bool) {
    let Route::Lesson(route) = &state.route else { return };
    let (lesson, unix_ms) = (route.slug.clone(), state.now_unix_ms);
    if !state.is_hosting() {
        return forget(state, &lesson, None);
    }
    state.screen.is_restart_unconfirmed = !is_agreed;
    if is_agreed {
        forget(state, &lesson, Some(unix_ms));
        state.ask(Effect::direct_room(PresenterAction::Restart { lesson, unix_ms }));
    }
}

/// Follows the room's restarts that this tab has not yet seen.
pub fn heard(state: &mut State, lesson: &str, rooms_unix_ms: u64) {
    let known = state.kept.restarts.get(lesson).and_then(|restart| restart.rooms_unix_ms);
    // A presenter knows of their own restart before the room does.
    let is_known = known == Some(rooms_unix_ms) || state.is_hosting() && known > Some(rooms_unix_ms);
    if !is_known {
        forget(state, lesson, Some(rooms_unix_ms));
    }
}

fn forget(state: &mut State, lesson: &str, rooms_unix_ms: Option<u64>) {
    let restart = Restart { unix_ms: state.now_unix_ms, rooms_unix_ms };
    state.kept.restarts.insert(lesson.to_owned(), restart);
    state.kept.lessons_done.remove(lesson);
    state.effects.extend([Effect::put("restart", lesson, &restart), Effect::remove("done", lesson)]);
    clear(state, lesson);
}

/// Takes the lesson's vote and result off this tab.
pub fn clear(state: &mut State, lesson: &str) {
    state.predictions.remove(lesson);
    if matches!(&state.route, Route::Lesson(route) if route.slug == lesson) {
        state.shown_runs.remove(&state.screen_hash());
        switch(state, |_| {});
    }
}
