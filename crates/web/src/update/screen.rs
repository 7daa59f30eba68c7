//! Going from one screen to another.

use crate::effect::Effect;
use crate::state::{Screen, State};

pub fn go_to(fragment: &str) -> Effect {
    Effect::Navigate { fragment: fragment.into(), replace: false }
}

pub fn leave_screen(state: &mut State) -> Vec<Effect> {
    state.screen = Screen::default();
    let Some(running) = &mut state.running else { return Vec::new() };
    running.is_abandoned = true;
    vec![Effect::Stop]
}
