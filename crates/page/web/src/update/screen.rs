//! Going from one screen to another.

use crate::effect::Effect;
use crate::state::State;

/// Older results are still in the history.
const MAX_LEFT_BEHIND: usize = 20;

pub fn go_to(state: &mut State, fragment: &str) {
    state.ask(Effect::Navigate { fragment: fragment.into(), replace: false });
}

/// Stops the present screen's run and sets its results aside, lets `change` choose another, and brings back that one's.
pub fn switch(state: &mut State, change: impl FnOnce(&mut State)) {
    let (key, screen) = (state.screen_key(), std::mem::take(&mut state.screen));
    if let Some(finished) = screen.outcome.filter(|outcome| outcome.record_json.is_some()).or(screen.replaced)
    {
        state.left_behind.insert(0, (key, finished));
        state.left_behind.truncate(MAX_LEFT_BEHIND);
    }
    change(state);
    state.epoch += 1;
    let key = state.screen_key();
    let found = state.left_behind.iter().position(|(left, _)| *left == key);
    let earlier = found.map(|position| state.left_behind.remove(position).1);
    state.screen.outcome = earlier.filter(|outcome| !state.predates_restart(outcome));
    state.screen.is_outcome_earlier = true;

    // The screen may have shown a run before a reload.
    if let (None, Some(&id)) = (&state.screen.outcome, state.shown_runs.get(&state.screen_hash())) {
        state.ask(Effect::LoadRun(id));
    }
    if let Some(running) = &mut state.running {
        running.is_abandoned = true;
        state.ask(Effect::Stop);
    }
}
