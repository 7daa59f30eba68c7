//! Starting a run, and taking in what it reports.

use super::{history, room};
use crate::compiling::{Compiler, is_c};
use crate::effect::{Effect, Task};
use crate::error::PageError;
use crate::notice::Until;
use crate::outcome::Outcome;
use crate::route::Route;
use crate::state::{RunRequest, Running, State};
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::Subject;

const NO_COMPILER: &str =
    "This site has no compiler for C and C++. Open this under `tickbench serve`, or on a site that has one.";

pub fn start(state: &mut State, request: RunRequest) -> Vec<Effect> {
    if state.running.is_some() {
        return Vec::new();
    }
    let mut link = match state.runnable() {
        Ok(link) => link,
        Err(cause) => return refuse(state, cause.to_string()),
    };
    if let Some(cause) = link.lack_of_module() {
        return refuse(state, cause.into());
    }
    if request == RunRequest::WithControl {
        link.settings.set("control", true);
    }
    let natively = request == RunRequest::Natively;
    if natively && link.is_compiled_snippet() {
        // Native and wasm figures must come from the same source, so the sender's module is not used.
        link.module = None;
    }
    let unbuilt = match (&link.subject, &link.module) {
        (Subject::Snippet(snippet), None) => state.builds.missing(snippet, state.shown_draft()),
        _ => Vec::new(),
    };
    let needs_command = natively && link.is_compiled_snippet()
        || unbuilt.iter().any(|program| program.language == Language::Rust);
    if needs_command && state.local.is_none() {
        return refuse(state, "Rust needs a compiler. Start `tickbench serve` and open this there.".into());
    }
    if unbuilt.iter().any(|program| is_c(program.language)) && state.compiler != Compiler::Ready {
        if state.compiler == Compiler::Absent {
            return refuse(state, NO_COMPILER.into());
        }
        (state.screen.waiting_run, state.screen.error) = (Some(request), None);
        return Vec::new();
    }
    let task = Task { link, natively, earlier_json: None };
    let has_dom = matches!(&task.link.subject, Subject::Snippet(snippet) if snippet.dom);
    if (needs_command || has_dom) && state.is_foreign() {
        state.screen.unconfirmed = Some(task);
        return Vec::new();
    }
    launch(state, task)
}

fn refuse(state: &mut State, cause: String) -> Vec<Effect> {
    state.screen.error = Some(cause);
    Vec::new()
}

pub fn confirm(state: &mut State, agreed: bool) -> Vec<Effect> {
    let Some(task) = state.screen.unconfirmed.take().filter(|_| agreed && state.running.is_none()) else {
        return Vec::new();
    };
    if state.route == Route::Editor {
        state.draft.1.is_from_link = false;
    }
    launch(state, task)
}

pub fn tune(state: &mut State) -> Vec<Effect> {
    let link = state.runnable().ok().filter(|_| state.may_tune() && state.running.is_none());
    let Some(link) = link else { return Vec::new() };
    begin(state, "Searching for a faster build, for up to four minutes. The terminal shows each one");
    vec![Effect::Tune(Box::new(link)), Effect::Reveal("run")]
}

fn launch(state: &mut State, task: Task) -> Vec<Effect> {
    begin(state, "Starting");
    vec![Effect::Run(Box::new(task))]
}

fn begin(state: &mut State, status: &str) {
    let (is_own, input_hash) = (!state.is_foreign(), state.input_hash());
    state.running =
        Some(Running { status: status.into(), progress: 0.0, is_abandoned: false, is_own, input_hash });
    state.epoch += 1;
    state.end_notice(Until::NextAction);
    let screen = &mut state.screen;
    (screen.replaced, screen.error, screen.share) = (screen.outcome.take(), None, None);
    (screen.why, screen.compiler_said) = (None, None);
}

pub fn progressed(state: &mut State, outcome: Outcome, progress: f64) {
    if let Some(running) = state.running.as_mut().filter(|running| !running.is_abandoned) {
        (running.status, running.progress) = ("Measuring".into(), running.progress.max(progress));
        state.screen.outcome = Some(outcome);
    }
}

pub fn ended(state: &mut State, mut result: Result<Option<Box<Outcome>>, PageError>) -> Vec<Effect> {
    let Some(Running { is_abandoned, is_own, input_hash, .. }) = state.running.take() else {
        return Vec::new();
    };
    state.end_notice(Until::RunEnds);
    if let Ok(Some(outcome)) = &mut result {
        outcome.input_hash = input_hash;
    }
    let mut effects =
        Vec::from_iter(result.iter().flatten().map(|outcome| history::remember(outcome, is_own)));
    if is_abandoned {
        return effects;
    }
    effects.extend(result.iter().flatten().filter_map(|outcome| room::submit_result(state, outcome)));
    let replaced = state.screen.replaced.take();
    state.screen.outcome = match result {
        Ok(Some(outcome)) if replaced.as_ref().is_some_and(|earlier| is_worth_more(earlier, &outcome)) => {
            state.notice = Some(
                "The run was stopped, so this is the one before. The stopped one is in the history.".into(),
            );
            replaced
        }
        Ok(Some(outcome)) => {
            state.screen.is_outcome_earlier = false;
            Some(*outcome)
        }
        Ok(None) => replaced,
        Err(error) => {
            state.screen.error = Some(error.to_string());
            replaced
        }
    };
    if let Some(outcome) = state.screen.outcome.as_ref().filter(|_| !matches!(state.route, Route::Past(_))) {
        state.shown_runs.insert(state.screen_hash(), outcome.started_unix_ms);
    }
    if let (Route::Lesson(route), Some(Outcome { finding: Some(_), report, .. })) =
        (&state.route, &state.screen.outcome)
        && report.summary.results.iter().all(|line| line.error.is_none())
    {
        state.kept.lessons_done.insert(route.slug.clone());
        effects.push(Effect::put("done", &route.slug, &true));
        if route.slide.is_none() && state.lesson().is_some_and(|lesson| lesson.shows_evidence) {
            effects.extend(ask_why(state));
        }
    }
    effects.extend(room::catch_up(state));
    effects
}

/// Whether to keep showing an earlier, finished run in place of a later one that was stopped. A continuation of it
/// always replaces it.
fn is_worth_more(earlier: &Outcome, later: &Outcome) -> bool {
    later.is_partial && !earlier.is_partial && later.started_unix_ms != earlier.started_unix_ms
}

/// The code has run here as it is, so nothing needs to be compiled or agreed to again.
pub fn keep_measuring(state: &mut State) -> Vec<Effect> {
    let outcome = state.screen.outcome.as_ref().filter(|_| state.can_keep_measuring());
    let Some(Outcome { link: Some(link), record_json, report, .. }) = outcome else { return Vec::new() };
    let task = Task {
        link: link.clone(),
        natively: report.summary.environments.len() > 1,
        earlier_json: record_json.clone(),
    };
    launch(state, task)
}

pub fn ask_why(state: &mut State) -> Vec<Effect> {
    let current = state.screen.outcome.as_ref().filter(|_| !state.is_stale());
    let Some(Outcome { link: Some(link), to_explain, .. }) = current else { return Vec::new() };
    let effect = Effect::Explain(Box::new(link.clone()), to_explain.clone());
    state.screen.why = Some(Default::default());
    vec![effect]
}

pub fn show_code(state: &mut State, case: String) -> Vec<Effect> {
    let found = state.runnable().and_then(|link| {
        let last_run = state
            .screen
            .outcome
            .as_ref()
            .and_then(|outcome| outcome.link.clone())
            .filter(|ran| ran.has_same_code(&link));
        let link = last_run.unwrap_or(link);
        if link.is_compiled_snippet() && link.module.is_none() {
            Err(PageError::NotCompiled)
        } else {
            Ok(link)
        }
    });
    match found {
        Ok(link) => vec![Effect::FindCode(Box::new(link), case)],
        Err(cause) => {
            state.notice = Some(cause.to_string().into());
            Vec::new()
        }
    }
}
