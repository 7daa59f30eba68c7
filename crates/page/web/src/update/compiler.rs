//! Fetching the compiler, and compiling C and C++ while it is typed.

use super::runs;
use crate::compiling::Compiler;
use crate::effect::Effect;
use crate::state::State;
use tickbench_abi::protocol::Language;

pub fn fetch(state: &mut State) {
    if state.compiler == Compiler::Offered {
        state.compiler = Compiler::Fetching { bytes: 0.0 };
        state.ask(Effect::FetchCompiler);
    }
}

pub fn cancel(state: &mut State) {
    (state.compiler, state.screen.waiting_run) = (Compiler::Offered, None);
    state.ask(Effect::CancelCompiler);
}

pub fn changed(state: &mut State, compiler: Compiler) {
    // Progress may still arrive after Cancel.
    if matches!(compiler, Compiler::Fetching { .. }) && !matches!(state.compiler, Compiler::Fetching { .. }) {
        return;
    }
    state.compiler = compiler;
    match state.screen.waiting_run.take_if(|_| compiler == Compiler::Ready) {
        Some(request) => runs::start(state, request),
        None => check(state),
    }
}

/// Asks for the draft's C to be compiled once typing pauses.
pub fn check(state: &mut State) {
    if state.compiler == Compiler::Ready && state.draft.1.snippet.has_language(Language::is_c) {
        state.ask(Effect::CheckDraft);
    }
}
