//! The clock that the first screen draws, until there is a run to look at.

use crate::effect::Effect;
use crate::state::State;

pub fn catch_up(state: &mut State) {
    if state.is_clock_live() && !std::mem::replace(&mut state.live_clock.is_asked, true) {
        state.ask(Effect::ReadClock { is_first: state.live_clock.ticks.is_empty() });
    }
}

/// Without ticks, the clock was not read this time.
pub fn read(state: &mut State, ticks: Vec<(u32, u64)>) {
    state.live_clock.is_asked = false;
    if !ticks.is_empty() {
        state.live_clock.ticks = ticks;
    }
}
