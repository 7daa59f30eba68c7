//! From a message to the next state and what the shell must do. Pure.

mod c_files;
mod compiler;
mod editor;
mod history;
mod lesson;
mod live_clock;
mod pictures;
mod restart;
mod room;
mod runs;
mod screen;
mod sharing;

pub use editor::first_draft;

use crate::draft::Draft;
use crate::effect::Effect;
use crate::error::PageError;
use crate::message::{Action, Answer, Field, Message};
use crate::notice::Until;
use crate::outcome::Outcome;
use crate::route::Route;
use crate::slides;
use crate::state::{OpenedSuite, RunRequest, State};
use editor::rearrange;
use screen::{go_to, switch};
use tickbench_exchange::inputs::{Opened, OpenedFiles};
use tickbench_exchange::link::Link;
use tickbench_exchange::room::PresenterAction;

const MORE_ROWS: usize = 200;

pub fn update(state: &mut State, message: Message) -> Vec<Effect> {
    use Message::{CFilesCame, Clicked, FilesOpened, LibrariesCame, SuiteOpened};
    if matches!(
        message,
        Clicked(_) | FilesOpened(_) | SuiteOpened { .. } | LibrariesCame { .. } | CFilesCame(_)
    ) {
        state.end_notice(Until::NextAction);
    }
    if let Err(cause) = handle(state, message) {
        state.tell(cause);
    }
    pictures::catch_up(state);
    live_clock::catch_up(state);
    std::mem::take(&mut state.effects)
}

fn handle(state: &mut State, message: Message) -> Result<(), PageError> {
    match message {
        Message::Navigated(fragment) => navigated(state, Route::parse(&fragment)),
        Message::Clicked(action) => clicked(state, action)?,
        Message::Typed(field, text) => typed(state, field, text),
        Message::Pressed(key) => lesson::pressed(state, &key),
        Message::Ended(result) => runs::ended(state, result),
        Message::FilesOpened(batch) => files_opened(state, *batch),
        Message::SendersBuildLoaded { draft, link } => editor::take_senders_build(state, draft, &link),
        Message::SuiteOpened { link, is_served } => suite_opened(state, *link, is_served),
        Message::LibrariesCame { libraries, is_dropped } => {
            editor::add_libraries(state, libraries, is_dropped)
        }
        Message::CFilesCame(files) => c_files::add(state, files),
        Message::CompilerChanged(now) => compiler::changed(state, now),
        Message::Built(program, module) => state.builds.add(&program, module, None),
        Message::SuiteFailed(cause) => (state.notice, state.is_suite_loading) = (Some(cause.into()), false),
        Message::StoredElsewhere(key, value) => {
            editor::stored_elsewhere(state, &key, value.as_deref());
            if let Some(lesson) = key.strip_prefix(&crate::storage::key("restart", "")) {
                restart::clear(state, lesson);
            } else if key == crate::storage::key("last", "key") {
                lesson::pressed_in_notes(state, &value.unwrap_or_default());
            }
        }
        Message::HistoryRead(runs) => state.history = runs,
        Message::RunLoaded(id, outcome) => history::loaded(state, id, outcome.map(|outcome| *outcome)),
        Message::CasesListed(cases) => {
            if let Some(suite) = &mut state.suite {
                suite.cases = cases;
            }
        }
        Message::ClocksMeasured(clocks) => {
            state.clocks.insert(clocks.environment.target.clone(), *clocks);
        }
        Message::ClockRead(ticks) => live_clock::read(state, ticks),
        Message::CourseTextCame(text) => state.course_text = Some(text),
        Message::Drawn(order, drawn) => pictures::drawn(state, &order, drawn),
        Message::FrameDue(frame) => pictures::frame_due(state, frame),
        Message::LocalFound(local) => state.local = Some(local),
        Message::Status(status) => {
            if let Some(running) = &mut state.running {
                running.status = status;
            }
        }
        Message::Progressed(outcome, progress) => runs::progressed(state, *outcome, progress),
        Message::Answered(epoch, answer) if epoch == state.epoch => answered(state, answer),
        Message::Answered(..) => {}
        Message::RoomAnswered(outgoing, refusal) => room::answered(state, *outgoing, refusal),
        Message::QrDrawn { url, width, path } => state.qr = Some((url, width, path)),
        Message::RoomHeard(update) => room::heard(state, update),
        Message::Notice(notice) => state.notice = Some(notice),
        Message::Resolved(event) => state.end_notice(event),
    }
    Ok(())
}

fn answered(state: &mut State, answer: Answer) {
    let screen = &mut state.screen;
    match answer {
        Answer::CompilerErrors(said) => screen.compiler_said = Some(said),
        // The panel may have been hidden meanwhile.
        Answer::Why(why) => screen.why = screen.why.is_some().then_some(why),
        Answer::Wasm(listings) => {
            screen.code = listings;
            state.ask(Effect::Reveal("wasm"));
        }
        Answer::PicturedWasm(listings) => {
            screen.pictures.listings.extend(listings.into_iter().map(|listing| (listing.label, listing.text)))
        }
    }
}

fn suite_opened(state: &mut State, link: Link, is_served: bool) {
    // The site's own suite is where a visit begins, but it never pulls anyone away from elsewhere.
    if !is_served || state.route == Route::Suite || state.route == Route::Home && state.suite.is_none() {
        switch(state, |_| {});
        state.ask(Effect::Navigate { fragment: "#/suite".into(), replace: is_served });
    }
    // Listing runs the suite's code, and in a room nothing runs without a click.
    if link.module.is_some() && state.room.is_none() {
        state.ask(Effect::ListCases(Box::new(link.clone())));
    }
    (state.suite, state.is_suite_loading) = (Some(OpenedSuite { link, is_served, cases: Vec::new() }), false);
    state.complete_shared_link();
}

fn navigated(state: &mut State, route: Route) {
    let is_of_course = matches!(route, Route::Home | Route::Course);
    let route =
        if is_of_course && state.site_title.is_some() && !state.has_course() { Route::Suite } else { route };
    let is_same_page = match (&state.route, &route) {
        (Route::Lesson(from), Route::Lesson(to)) => from.slug == to.slug,
        (from, to) => from == to,
    };
    if !std::mem::take(&mut state.keeps_notice) && state.route != route {
        state.notice = None;
    }
    if route.is_same_run_as(&state.route) {
        // A listing or a question belongs to the slide that it was opened on.
        state.screen.code.clear();
        state.screen.is_restart_unconfirmed = false;
        state.route = route;
    } else {
        switch(state, |state| state.route = route);
    }
    if !is_same_page {
        state.ask(Effect::Reveal("top"));
        state.shared = None;
        match &state.route {
            Route::Shared(fragment) => {
                state.shared = Some(Link::decode(fragment).map(|link| state.course.tidy(link)));
                state.complete_shared_link();
            }
            Route::Past(id) => state.ask(Effect::LoadRun(*id)),
            Route::Editor => {
                compiler::check(state);
                editor::load_senders_build(state);
            }
            _ => {}
        }
    }
    // A presenter who comes to the first slide begins the lesson, so a result that is already there was for practice.
    if matches!(state.slide(), Some("" | slides::FIRST)) {
        state.screen.is_outcome_earlier = true;
    }
    lesson::arrived(state);
    room::draw_qr(state);
    room::steer(state);
}

fn clicked(state: &mut State, action: Action) -> Result<(), PageError> {
    match action {
        Action::Run => lesson::run_or_stop(state),
        Action::RunNatively => runs::start(state, RunRequest::Natively),
        Action::RunControl => runs::start(state, RunRequest::WithControl),
        Action::FetchCompiler => compiler::fetch(state),
        Action::CancelCompiler => compiler::cancel(state),
        Action::KeepMeasuring => runs::keep_measuring(state),
        Action::DeleteRun(id) => history::bin(state, id, true),
        Action::RestoreRun(id) => history::bin(state, id, false),
        Action::EmptyBin => {
            editor::empty_bin(state);
            history::empty_bin(state);
        }
        Action::Confirm(agreed) => runs::confirm(state, agreed),
        Action::Predict(choice) => lesson::predict(state, choice),
        Action::Present => lesson::toggle_presenting(state),
        Action::Restart(argument) => restart::clicked(state, argument == "agreed"),
        Action::CancelRestart => state.screen.is_restart_unconfirmed = false,
        Action::Step(by) => lesson::step(state, by),
        Action::ToggleNotes => state.shows_notes = !state.shows_notes,
        Action::ShowStep(number) => state.screen.pictures.step = number,
        Action::Replay => pictures::play_or_pause(state),
        Action::HideReplay => state.screen.pictures.replay = None,
        Action::TryFix => editor::open_exercise(state),
        Action::PauseClock => state.live_clock.is_paused = !state.live_clock.is_paused,
        Action::ShowCode(case) => runs::show_code(state, case)?,
        Action::Why => {
            runs::ask_why(state);
            state.ask(Effect::Reveal("why"));
        }
        Action::Tune => runs::tune(state),
        Action::HideWhy => state.screen.why = None,
        Action::HideCode => state.screen.code.clear(),
        Action::OpenExample(title) => editor::open_example(state, &title),
        Action::Edit(group) => editor::edit_copy(state, &group),
        Action::AddCase(copy_of) => rearrange(state, |draft| draft.add_case(copy_of)),
        Action::MoveCaseUp(position) => rearrange(state, |draft| draft.move_case_up(position)),
        Action::RemoveCase(position) => rearrange(state, |draft| draft.remove_case(position)),
        Action::OwnSetup(index) => rearrange(state, |draft| draft.toggle_own_setup(index)),
        Action::CallsIter(index) => rearrange(state, |draft| draft.toggle_calls_iter(index)),
        Action::PutBack(index) => rearrange(state, |draft| draft.put_back(index)),
        Action::Undo => rearrange(state, |draft| draft.put_back(draft.removed.len().saturating_sub(1))),
        Action::RemoveFile(path) => rearrange(state, |draft| draft.remove_file(path)),
        Action::RemoveLibrary(name) => rearrange(state, |draft| draft.remove_library(name)),
        Action::FetchLibrary(url) => state.ask(Effect::FetchLibrary(url)),
        Action::DeleteDraft => editor::delete(state),
        Action::RestoreDraft(id) => {
            editor::choose(state, id);
            go_to(state, "#/editor");
        }
        Action::SaveSnippet => sharing::save_snippet(state),
        Action::SaveModule => sharing::save_module(state)?,
        Action::SaveFile => sharing::save_file(state)?,
        Action::SaveRecord => sharing::save_record(state),
        Action::Export(format) => sharing::export(state, format),
        // In the editor, the code that is shared is the code that is shown.
        Action::Share => sharing::share(state, state.route != Route::Editor)?,
        Action::ToggleBuild => {
            state.screen.is_shared_without_build = state.screen.is_shared_without_build.map(|was| !was);
            sharing::share(state, state.screen.is_shared_with_results)?;
        }
        Action::CopyLink => {
            if let Some(Ok(url)) = &state.screen.share {
                state.ask(Effect::Copy(url.clone()));
            }
        }
        Action::CopyEmbed => {
            if let Some(Ok(lines)) = &state.screen.embed {
                state.ask(Effect::Copy(lines.clone()));
            }
        }
        Action::HideShare => state.screen.share = None,
        Action::Merge => sharing::merge(state, &state.pasted_links.clone())?,
        Action::MoreRows => state.screen.extra_rows += MORE_ROWS,
        Action::MeasureClocks => state.ask(Effect::MeasureClocks { natively: false }),
        Action::MeasureClocksNatively => state.ask(Effect::MeasureClocks { natively: true }),
        Action::Follow => room::follow(state),
        Action::RemoveAttendee(number) => state.ask(Effect::direct_room(PresenterAction::Remove(number))),
        Action::RestoreAttendee(number) => state.ask(Effect::direct_room(PresenterAction::Restore(number))),
        Action::CloseDoor(is_closed) => state.ask(Effect::direct_room(PresenterAction::Door { is_closed })),
        Action::ExportRoom(format) => state.ask(Effect::ExportRoom(format)),
        Action::Dismiss => state.notice = None,
    }
    Ok(())
}

fn typed(state: &mut State, field: Field, text: String) {
    match (field, &state.route) {
        (Field::PastedLinks, _) => state.pasted_links = text,
        (Field::Slider(name), _) => pictures::slide(state, name, &text),
        (Field::ReplayedSet, _) => pictures::choose_replayed_set(state, &text),
        (Field::NameInRoom, _) => room::rename(state, text),
        (field, Route::Editor) => editor::typed(state, field, text).unwrap_or_default(),
        (Field::Setting(name), Route::Lesson(_)) => lesson::turn_knob(state, name, text),
        (Field::Setting(name), _) => {
            match (&state.route, &mut state.suite, &mut state.shared) {
                (Route::Suite, Some(OpenedSuite { link, .. }), _) | (_, _, Some(Ok(link))) => {
                    link.settings.set(&name, &text)
                }
                _ => {}
            }
            (state.screen.share, state.screen.unconfirmed, state.screen.error) = (None, None, None);
        }
        _ => {}
    }
}

fn files_opened(state: &mut State, OpenedFiles { opened, mut left_out, carried }: OpenedFiles) {
    match opened {
        Opened::Snippet { snippet, typed_params } => {
            editor::open(state, Draft::of_file(*snippet, typed_params))
        }
        Opened::Links(text) => sharing::merge(state, &text).unwrap_or_else(|cause| state.tell(cause)),
        Opened::Results { mut report, timeline, record_json, link } => {
            let link = link.and_then(|fragment| Link::decode(&fragment).ok());
            crate::wording::reword(&mut report.document);
            state.files =
                Some(Outcome { report: *report, timeline, record_json, link, carried, ..Outcome::default() });
            (state.screen.share, state.screen.pictures.replay) = (None, None);
            go_to(state, "#/open");
            state.ask(Effect::Reveal("results"));
        }
    }
    if !left_out.is_empty() {
        left_out.extend(state.notice.take().map(|notice| notice.text));
        state.tell(left_out.join("\n"));
        state.keeps_notice = state.effects.iter().any(|effect| matches!(effect, Effect::Navigate { .. }));
    }
}
