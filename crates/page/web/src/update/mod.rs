//! From a message to the next state and what the shell must do. Pure.

mod compiler;
mod editor;
mod history;
mod lesson;
mod restart;
mod room;
mod runs;
mod screen;
mod sharing;

pub use editor::first_draft;

use crate::draft::Draft;
use crate::effect::Effect;
use crate::message::{Action, Batch, Field, Message};
use crate::notice::Until;
use crate::outcome::Outcome;
use crate::room::Outgoing;
use crate::route::Route;
use crate::state::{OpenedSuite, RunRequest, State};
use screen::{go_to, switch};
use tickbench_exchange::inputs::Opened;
use tickbench_exchange::link::Link;

const MORE_ROWS: usize = 200;

pub fn update(state: &mut State, message: Message) -> Vec<Effect> {
    if matches!(
        message,
        Message::Clicked(_)
            | Message::FilesOpened(_)
            | Message::SuiteOpened { .. }
            | Message::LibrariesCame { .. }
    ) {
        state.end_notice(Until::NextAction);
    }
    match message {
        Message::Navigated(fragment) => return navigated(state, Route::parse(&fragment)),
        Message::Clicked(action) => return clicked(state, action),
        Message::Typed(field, text) => return typed(state, field, text),
        Message::Pressed(key) => return lesson::pressed(state, &key),
        Message::Ended(result) => return runs::ended(state, result),
        Message::FilesOpened(batch) => return files_opened(state, *batch),
        Message::SendersBuildLoaded { draft, link } => editor::take_senders_build(state, draft, &link),
        Message::SuiteOpened { link, is_served } => return suite_opened(state, *link, is_served),
        Message::LibrariesCame { libraries, is_dropped } => {
            return editor::add_libraries(state, libraries, is_dropped);
        }
        Message::CompilerChanged(now) => return compiler::changed(state, now),
        Message::Built(program, module) => compiler::built(state, &program, module),
        Message::Checked { epoch, said } if epoch == state.epoch => state.screen.compiler_said = Some(said),
        Message::Checked { .. } => {}
        Message::SuiteFailed(cause) => (state.notice, state.is_suite_loading) = (Some(cause.into()), false),
        Message::StoredElsewhere(key, value) => {
            editor::stored_elsewhere(state, &key, value.as_deref());
            if let Some(lesson) = key.strip_prefix(&crate::storage::key("restart", "")) {
                return restart::clear(state, lesson);
            }
        }
        Message::HistoryRead(runs) => state.history = runs,
        Message::RunLoaded(id, outcome) => history::loaded(state, id, outcome.map(|outcome| *outcome)),
        Message::CasesListed(cases) => state.suite.iter_mut().for_each(|suite| suite.cases = cases.clone()),
        Message::ClocksMeasured(clocks) => {
            drop(state.clocks.insert(clocks.environment.target.clone(), *clocks))
        }
        Message::LocalFound(local) => state.local = Some(local),
        Message::Status(status) => {
            state.running.iter_mut().for_each(|running| running.status = status.clone())
        }
        Message::Progressed(outcome, progress) => runs::progressed(state, *outcome, progress),
        Message::CodeFound { epoch, .. } | Message::Explained { epoch, .. } if epoch != state.epoch => {}
        Message::CodeFound { case, text, .. } => {
            let code = &mut state.screen.code;
            code.retain(|shown| shown.0 != case);
            code.drain(..code.len().saturating_sub(1));
            code.push((case, text));
            return vec![Effect::Reveal("wasm")];
        }
        Message::RoomAnswered(outgoing, refusal) => room::answered(state, *outgoing, refusal),
        Message::Explained { why, .. } => state.screen.why.iter_mut().for_each(|shown| *shown = why.clone()),
        Message::QrDrawn { url, width, path } => state.qr = Some((url, width, path)),
        Message::RoomHeard(update) => {
            let is_first = state.room.as_ref().is_some_and(|room| room.board().is_none());
            let effects = room::heard(state, update);
            return effects.into_iter().chain(lesson::wanted_qr(state).filter(|_| is_first)).collect();
        }
        Message::Notice(notice) => state.notice = Some(notice),
        Message::Mended(event) => state.end_notice(event),
    }
    Vec::new()
}

fn suite_opened(state: &mut State, link: Link, is_served: bool) -> Vec<Effect> {
    // The site's own suite is where a visit begins, but it never pulls anyone away from elsewhere.
    let is_shown =
        !is_served || state.route == Route::Suite || state.route == Route::Home && state.suite.is_none();
    // Listing runs the suite's code, and in a room nothing runs without a click.
    let listing =
        (link.module.is_some() && state.room.is_none()).then(|| Effect::ListCases(Box::new(link.clone())));
    (state.suite, state.is_suite_loading) = (Some(OpenedSuite { link, is_served, cases: Vec::new() }), false);
    state.complete_shared_link();
    let leaving = if is_shown { switch(state, |_| {}) } else { Vec::new() };
    let showing = is_shown.then(|| Effect::Navigate { fragment: "#/suite".into(), replace: is_served });
    leaving.into_iter().chain(showing).chain(listing).collect()
}

fn navigated(state: &mut State, route: Route) -> Vec<Effect> {
    let (is_same_page, has_same_values) = match (&state.route, &route) {
        (Route::Lesson(from), Route::Lesson(to)) => (from.slug == to.slug, from.values == to.values),
        (from, to) => (from == to, true),
    };
    if !std::mem::take(&mut state.keeps_notice) && state.route != route {
        state.notice = None;
    }
    let mut effects = Vec::new();
    if is_same_page && has_same_values {
        // A listing or a question belongs to the slide that it was opened on.
        state.screen.code.clear();
        state.screen.is_restart_unconfirmed = false;
        state.route = route;
    } else {
        effects = switch(state, |state| state.route = route);
    }
    if !is_same_page {
        effects.push(Effect::Reveal("top"));
        state.shared = None;
        match &state.route {
            Route::Shared(fragment) => {
                state.shared = Some(Link::decode(fragment).map(|link| state.course.tidy(link)));
                state.complete_shared_link();
            }
            Route::Past(id) => effects.push(Effect::LoadRun(*id)),
            Route::Editor => {
                effects.extend(compiler::check(state).into_iter().chain(editor::wanted_senders_build(state)))
            }
            _ => {}
        }
    }
    lesson::note_beginning(state);
    effects.extend(lesson::wanted_qr(state));
    effects.extend(room::steer(state));
    effects
}

fn clicked(state: &mut State, action: Action) -> Vec<Effect> {
    match action {
        Action::RunOrStop => return lesson::run_or_stop(state),
        Action::RunNatively => return runs::start(state, RunRequest::Natively),
        Action::RunWithControl => return runs::start(state, RunRequest::WithControl),
        Action::FetchCompiler => return compiler::fetch(state),
        Action::CancelCompiler => return compiler::cancel(state),
        Action::KeepMeasuring => return runs::keep_measuring(state),
        Action::BinRun(id, is_deleted) => return history::bin(state, id, is_deleted),
        Action::EmptyBin => {
            return editor::empty_bin(state).into_iter().chain(history::empty_bin(state)).collect();
        }
        Action::Confirm(agreed) => return runs::confirm(state, agreed),
        Action::Predict(choice) => return lesson::predict(state, choice).into_iter().collect(),
        Action::Present => return lesson::toggle_presenting(state),
        Action::Restart { is_agreed } => return restart::clicked(state, is_agreed),
        Action::CancelRestart => state.screen.is_restart_unconfirmed = false,
        Action::Step(by) => return lesson::step(state, by),
        Action::ShowCode(case) => return runs::show_code(state, case),
        Action::AskWhy => return runs::ask_why(state).into_iter().chain([Effect::Reveal("why")]).collect(),
        Action::Tune => return runs::tune(state),
        Action::HideWhy => state.screen.why = None,
        Action::HideCode => state.screen.code.clear(),
        Action::Edit(group) => return editor::edit_copy(state, &group),
        Action::AddCase(_)
        | Action::MoveCaseUp(_)
        | Action::RemoveCase(_)
        | Action::ToggleOwnSetup(_)
        | Action::ToggleCallsIter(_)
        | Action::PutBack(_)
        | Action::FetchLibrary(_)
        | Action::RemoveLibrary(_)
        | Action::DeleteDraft
        | Action::RestoreDraft(_)
        | Action::Undo => {
            return editor::clicked(state, action);
        }
        Action::SaveSnippet | Action::SaveModule | Action::SaveLink | Action::SaveRecord => {
            return sharing::save(state, action);
        }
        Action::Export(format) => return sharing::export(state, format),
        // In the editor, the code that is shared is the code that is shown.
        Action::Share => return sharing::share(state, state.route != Route::Editor),
        Action::ToggleBuild => {
            state.screen.is_shared_without_build = state.screen.is_shared_without_build.map(|was| !was);
            return sharing::share(state, state.screen.is_shared_with_results);
        }
        Action::CopyLink => return state.screen.share.iter().flatten().cloned().map(Effect::Copy).collect(),
        Action::Merge => return sharing::merge(state, &state.pasted_links.clone()),
        Action::MoreRows => state.screen.extra_rows += MORE_ROWS,
        Action::MeasureClocks { natively } => return vec![Effect::MeasureClocks { natively }],
        Action::Follow => return room::follow(state),
        Action::DirectRoom(action) => return vec![Effect::SendToRoom(Outgoing::PresenterAction(action))],
        Action::ExportRoom(format) => return vec![Effect::ExportRoom(format)],
        Action::Dismiss => state.notice = None,
    }
    Vec::new()
}

fn typed(state: &mut State, field: Field, text: String) -> Vec<Effect> {
    match (field, &state.route) {
        (Field::PastedLinks, _) => {
            state.pasted_links = text;
            Vec::new()
        }
        (Field::NameInRoom, _) => room::rename(state, text),
        (field, Route::Editor) => editor::typed(state, field, text),
        (Field::Setting(name), Route::Lesson(_)) => lesson::turn(state, name, text),
        (Field::Setting(name), _) => {
            let link = match state.route {
                Route::Suite => state.suite.as_mut().map(|suite| &mut suite.link),
                _ => state.shared.as_mut().and_then(|shared| shared.as_mut().ok()),
            };
            link.into_iter().for_each(|link| link.settings.set(&name, &text));
            (state.screen.share, state.screen.unconfirmed, state.screen.error) = (None, None, None);
            Vec::new()
        }
        _ => Vec::new(),
    }
}

fn files_opened(state: &mut State, Batch { opened, mut left_out, carried }: Batch) -> Vec<Effect> {
    let effects = match opened {
        Opened::Snippet { snippet, typed_params } => {
            editor::open_draft(state, Draft::of_file(snippet, typed_params))
        }
        Opened::Links(text) => sharing::merge(state, &text),
        Opened::Results { mut report, timeline, record_json, link } => {
            let link = link.and_then(|fragment| Link::decode(&fragment).ok());
            crate::wording::reword(&mut report.document);
            state.files =
                Some(Outcome { report: *report, timeline, record_json, link, carried, ..Outcome::default() });
            state.screen.share = None;
            vec![go_to("#/open"), Effect::Reveal("results")]
        }
    };
    if !left_out.is_empty() {
        left_out.extend(state.notice.take().map(|notice| notice.text));
        state.notice = Some(left_out.join("\n").into());
        state.keeps_notice = effects.iter().any(|effect| matches!(effect, Effect::Navigate { .. }));
    }
    effects
}
