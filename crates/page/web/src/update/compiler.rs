//! Fetching the compiler, and compiling C and C++ while it is typed.

use super::runs;
use crate::compiling::{Compiler, is_c};
use crate::effect::Effect;
use crate::state::State;
use tickbench_model::snippet::Snippet;

pub fn fetch(state: &mut State) -> Vec<Effect> {
    if state.compiler != Compiler::Offered {
        return Vec::new();
    }
    state.compiler = Compiler::Fetching { bytes: 0.0 };
    vec![Effect::FetchCompiler]
}

pub fn cancel(state: &mut State) -> Vec<Effect> {
    (state.compiler, state.screen.waiting_run) = (Compiler::Offered, None);
    vec![Effect::CancelCompiler]
}

pub fn changed(state: &mut State, compiler: Compiler) -> Vec<Effect> {
    // Progress may still arrive after Cancel.
    if matches!(compiler, Compiler::Fetching { .. }) && !matches!(state.compiler, Compiler::Fetching { .. }) {
        return Vec::new();
    }
    state.compiler = compiler;
    match state.screen.waiting_run.take_if(|_| compiler == Compiler::Ready) {
        Some(request) => runs::start(state, request),
        None => check(state),
    }
}

/// Asks for the draft's C to be compiled once typing pauses.
pub fn check(state: &State) -> Vec<Effect> {
    let is_wanted = state.compiler == Compiler::Ready && state.draft.1.snippet.has_language(is_c);
    Vec::from_iter(is_wanted.then_some(Effect::CheckDraft))
}

pub fn built(state: &mut State, program: &Snippet, module: Vec<u8>) {
    state.builds.add(program, module, None);
}
