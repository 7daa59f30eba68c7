//! Starting a run, and taking in what it reports.

use super::{history, room};
use crate::compiling::Compiler;
use crate::effect::{Effect, Task};
use crate::error::PageError;
use crate::notice::Until;
use crate::outcome::Outcome;
use crate::route::Route;
use crate::state::{RunRequest, Running, Standing, State};
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::Subject;
use tickbench_exchange::sections;

const NO_COMPILER: &str =
    "This site has no compiler for C and C++. Open this under `tickbench serve`, or on a site that has one.";

pub fn start(state: &mut State, request: RunRequest) {
    if state.running.is_none()
        && let Err(cause) = try_to_start(state, request)
    {
        state.screen.error = Some(cause);
    }
}

fn try_to_start(state: &mut State, request: RunRequest) -> Result<(), String> {
    let mut link = state.runnable().map_err(|cause| cause.to_string())?;
    if let Some(cause) = link.lack_of_module() {
        return Err(cause.into());
    }
    if request == RunRequest::WithControl {
        link.settings.set("control", true);
    }
    let natively = request == RunRequest::Natively;
    let compiles_natively = natively && link.is_compiled_snippet();
    let lacks_counting_copy = link.counts_allocations()
        && state.route == Route::Editor
        && link.has_language(Language::is_c)
        && link.module.as_deref().is_some_and(|module| sections::counting_build(module).is_none());
    if compiles_natively || lacks_counting_copy && state.compiler == Compiler::Ready {
        // Native and wasm figures must come from the same source, so the sender's module is not used.
        link.module = None;
    }
    let unbuilt = match (&link.subject, &link.module) {
        (Subject::Snippet(snippet), None) => state.builds.missing(snippet, state.shown_draft()),
        _ => Vec::new(),
    };
    let needs_command = compiles_natively || unbuilt.iter().any(|program| program.language == Language::Rust);
    let needs_compiler = unbuilt.iter().any(|program| program.language.is_c());
    let has_dom = matches!(&link.subject, Subject::Snippet(snippet) if snippet.dom);
    let task = Task { link, natively, earlier_json: None };
    if state.standing == Standing::Embed && has_dom {
        return Err("This code uses the DOM. Read it on its own page before you run it.".into());
    } else if needs_command && state.local.is_none() {
        return Err("Rust needs a compiler. Start `tickbench serve` and open this there.".into());
    } else if needs_compiler && state.compiler == Compiler::Absent {
        return Err(NO_COMPILER.into());
    } else if needs_compiler && state.compiler != Compiler::Ready {
        (state.screen.waiting_run, state.screen.error) = (Some(request), None);
    } else if (needs_command || has_dom) && state.is_foreign() {
        state.screen.unconfirmed = Some(task);
    } else {
        launch(state, task);
    }
    Ok(())
}

pub fn confirm(state: &mut State, agreed: bool) {
    if let Some(task) = state.screen.unconfirmed.take().filter(|_| agreed && state.running.is_none()) {
        if state.route == Route::Editor {
            state.draft.1.is_from_link = false;
        }
        launch(state, task);
    }
}

pub fn tune(state: &mut State) {
    if let Some(link) = state.runnable().ok().filter(|_| state.may_tune() && state.running.is_none()) {
        begin(state, "Searching for a faster build, for up to four minutes. The terminal shows each one");
        state.effects.extend([Effect::Tune(Box::new(link)), Effect::Reveal("run")]);
    }
}

fn launch(state: &mut State, task: Task) {
    begin(state, "Starting");
    state.ask(Effect::Run(Box::new(task)));
}

fn begin(state: &mut State, status: &str) {
    let (is_own, input_hash) = (!state.is_foreign(), state.input_hash());
    state.running =
        Some(Running { status: status.into(), progress: 0.0, is_abandoned: false, is_own, input_hash });
    state.epoch += 1;
    state.end_notice(Until::NextAction);
    let screen = &mut state.screen;
    (screen.replaced, screen.error, screen.share) = (screen.outcome.take(), None, None);
    (screen.why, screen.compiler_said, screen.was_stopped) = (None, None, false);
    (screen.pictures.replay, screen.pictures.are_listings_asked) = (None, false);
}

pub fn progressed(state: &mut State, outcome: Outcome, progress: f64) {
    if let Some(running) = state.running.as_mut().filter(|running| !running.is_abandoned) {
        (running.status, running.progress) = ("Measuring".into(), running.progress.max(progress));
        state.screen.outcome = Some(outcome);
    }
}

pub fn ended(state: &mut State, mut result: Result<Option<Box<Outcome>>, PageError>) {
    let Some(Running { is_abandoned, is_own, input_hash, .. }) = state.running.take() else {
        return;
    };
    state.end_notice(Until::RunEnds);
    if let Ok(Some(outcome)) = &mut result {
        outcome.input_hash = input_hash;
        state.ask(history::remember(outcome, is_own));
    }
    if is_abandoned {
        return;
    }
    if let Ok(Some(outcome)) = &result
        && let Some(submission) = room::result_to_submit(state, outcome)
    {
        room::submit(state, submission);
    }
    let screen = &mut state.screen;
    screen.outcome = screen.replaced.take();
    match result {
        Ok(Some(outcome))
            if screen.outcome.as_ref().is_some_and(|earlier| is_worth_more(earlier, &outcome)) =>
        {
            screen.was_stopped = true;
            state.tell("The run was stopped, so this is the one before. The stopped one is in the history.");
        }
        Ok(Some(outcome)) => (screen.outcome, screen.is_outcome_earlier) = (Some(*outcome), false),
        Ok(None) => screen.was_stopped = true,
        Err(error) => screen.error = Some(error.to_string()),
    }
    if let Some(outcome) = state.screen.outcome.as_ref().filter(|_| !matches!(state.route, Route::Past(_))) {
        state.shown_runs.insert(state.screen_hash(), outcome.started_unix_ms);
    }
    if let (Route::Lesson(route), Some(Outcome { finding: Some(_), report, .. })) =
        (&state.route, &state.screen.outcome)
        && report.summary.results.iter().all(|line| line.error.is_none())
    {
        state.kept.lessons_done.insert(route.slug.clone());
        state.effects.push(Effect::put("done", &route.slug, &true));
        if route.slide.is_none() && state.lesson().is_some_and(|lesson| lesson.shows_evidence) {
            ask_why(state);
        }
    }
    room::catch_up(state);
}

/// Whether to keep showing an earlier, finished run in place of a later one that was stopped. A continuation of it
/// always replaces it.
fn is_worth_more(earlier: &Outcome, later: &Outcome) -> bool {
    later.is_partial && !earlier.is_partial && later.started_unix_ms != earlier.started_unix_ms
}

/// The code has run here as it is, so nothing needs to be compiled or agreed to again.
pub fn keep_measuring(state: &mut State) {
    let outcome = state.screen.outcome.as_ref().filter(|_| state.can_keep_measuring());
    let Some(Outcome { link: Some(link), record_json, report, .. }) = outcome else { return };
    let task = Task {
        link: link.clone(),
        natively: report.summary.environments.len() > 1,
        earlier_json: record_json.clone(),
    };
    launch(state, task)
}

pub fn ask_why(state: &mut State) {
    let current = state.screen.outcome.as_ref().filter(|_| !state.is_stale());
    let Some(Outcome { link: Some(link), to_explain, .. }) = current else { return };
    state.ask(Effect::Explain(Box::new(link.clone()), to_explain.clone()));
    state.screen.why = Some(Default::default());
}

/// Asks for a case's wasm, from the build that last ran if the code is still the same.
pub fn show_code(state: &mut State, case: String) -> Result<(), PageError> {
    let current = state.runnable()?;
    let ran = state.screen.outcome.as_ref().and_then(|outcome| outcome.link.clone());
    let link = ran.filter(|ran| ran.has_same_code(&current)).unwrap_or(current);
    if link.is_compiled_snippet() && link.module.is_none() {
        return Err(PageError::NotCompiled);
    }
    // Only the last other listing stays beside the new one.
    let other = state.screen.code.iter().map(|shown| shown.label.clone()).rfind(|shown| *shown != case);
    state.ask(Effect::FindCode(Box::new(link), other.into_iter().chain([case]).collect()));
    Ok(())
}
