//! Starting a run, and taking in what it reports.

use crate::effect::{Effect, Task};
use crate::route::Route;
use crate::state::{Outcome, Running, State};
use crate::storage::{self, MAX_HISTORY, PastRun};
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::{Link, Subject};

/// A longer link would crowd drafts out of the browser's storage.
const MAX_KEPT_LINK_CHARS: usize = 100_000;

fn is_rust_source(link: &Link) -> bool {
    matches!(&link.subject, Subject::Snippet(snippet) if snippet.language == Language::Rust)
}

pub fn start_or_stop(state: &mut State) -> Vec<Effect> {
    if state.running.is_some() { vec![Effect::Stop] } else { start(state, false, false) }
}

pub fn start(state: &mut State, natively: bool, with_control: bool) -> Vec<Effect> {
    if state.running.is_some() {
        return Vec::new();
    }
    let mut link = match state.runnable() {
        Ok(link) => link,
        Err(cause) => return refuse(state, cause),
    };
    if with_control {
        link.settings.set("control", true);
    }
    let needs_compiler = is_rust_source(&link) && (natively || link.module.is_none());
    if needs_compiler && state.local.is_none() {
        return refuse(state, "Rust needs a compiler. Start `tickbench serve` and open this there.".into());
    }
    let is_foreign =
        matches!(state.route, Route::Shared(_)) || state.route == Route::Editor && state.draft.1.is_from_link;
    if needs_compiler {
        // Native and wasm figures must come from the same source, so the sender's module is not used.
        link.module = None;
    }
    let task = Task { link, natively };
    if needs_compiler && is_foreign {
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

fn launch(state: &mut State, task: Task) -> Vec<Effect> {
    state.running = Some(Running { status: "Starting".into(), progress: 0.0, is_abandoned: false });
    let screen = &mut state.screen;
    (screen.outcome, screen.error, screen.share) = (None, None, None);
    vec![Effect::Run(Box::new(task))]
}

pub fn progressed(state: &mut State, outcome: Outcome, progress: f64) {
    if let Some(running) = state.running.as_mut().filter(|running| !running.is_abandoned) {
        (running.status, running.progress) = ("Measuring".into(), running.progress.max(progress));
        state.screen.outcome = Some(outcome);
    }
}

pub fn ended(state: &mut State, result: Result<Option<Box<Outcome>>, String>) -> Vec<Effect> {
    let is_shown = state.running.take().is_some_and(|running| !running.is_abandoned);
    let outcome = match result {
        Ok(Some(outcome)) => *outcome,
        Err(cause) if is_shown => return refuse(state, cause),
        _ => return Vec::new(),
    };
    let mut effects = remember(state, &outcome);
    if is_shown {
        if let (Route::Lesson(route), Some(_)) = (&state.route, &outcome.finding) {
            state.kept.lessons_done.insert(route.slug.clone());
            effects.push(storage::put("done", &route.slug, &true));
        }
        state.screen.outcome = Some(outcome);
    }
    effects
}

fn remember(state: &mut State, outcome: &Outcome) -> Vec<Effect> {
    let Some(link) = outcome
        .link
        .as_ref()
        .and_then(|link| link.encode().ok())
        .filter(|link| link.len() <= MAX_KEPT_LINK_CHARS)
    else {
        return Vec::new();
    };
    let document = &outcome.report.document;
    let lead = document
        .sections
        .iter()
        .find_map(|section| section.leads.get(section.headline))
        .cloned()
        .unwrap_or_default();
    let run = PastRun { title: document.title.clone(), lead, link };
    let mut effects = vec![storage::put("run", state.now_unix_ms, &run)];
    let history = &mut state.kept.history;
    history.insert(state.now_unix_ms, run);
    while history.len() > MAX_HISTORY {
        effects.splice(..0, history.pop_first().map(|(id, _)| storage::remove("run", id)));
    }
    effects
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
        if is_rust_source(&link) && link.module.is_none() {
            Err("Run it first: that compiles it.".to_owned())
        } else {
            Ok(link)
        }
    });
    match found {
        Ok(link) => vec![Effect::FindCode(Box::new(link), case)],
        Err(cause) => {
            state.notice = Some(cause);
            Vec::new()
        }
    }
}
