//! The only part that touches the browser: it feeds events to `update`, carries out its effects,
//! and writes the view to the document.

mod agent;
mod alone;
mod browser;
mod compiler;
mod course;
mod dom;
mod effects;
mod events;
mod files;
mod history;
mod inbox;
mod libraries;
mod live_clock;
mod local;
mod local_storage;
mod outbox;
mod room;
mod runner;
mod sandbox;
mod secrets;
mod why;

use crate::effect::Effect;
use crate::message::{Action, Field, Message};
use crate::route::Route;
use crate::storage::Kept;
use crate::{update, view};
use browser::{document, fragment, window};
use futures_util::StreamExt;
use inbox::STATE;
use std::rc::Rc;
use tickbench_course::Course;
use wasm_bindgen_futures::spawn_local;

pub async fn start() {
    let mut messages = inbox::open();
    if let Some(standing) = alone::standing() {
        let _listeners = events::listen(false);
        handle(alone::load_state(standing).await);
        while let Some(message) = messages.next().await {
            handle(message);
        }
        return;
    }
    let _listeners = if Route::parse(&fragment()) == Route::Agent {
        inbox::spawn(agent::serve());
        Vec::new()
    } else {
        load_state().await;
        reach_server();
        inbox::spawn(compiler::find());
        // If the browser allows no history, the user is told when the first run cannot be saved.
        spawn_local(async { drop(history::move_old_runs().await) });
        events::listen(true)
    };
    let is_at_door =
        STATE.with_borrow(|state| state.room.is_some()) && Route::parse(&fragment()) == Route::Home;
    handle(Message::Navigated(if is_at_door { "#/room".into() } else { fragment() }));
    while let Some(message) = messages.next().await {
        handle(message);
    }
}

fn reach_server() {
    // In a room nothing runs without a click, not even the clock's test.
    if let Some(is_presenter) = STATE.with_borrow(|state| Some(state.room.as_ref()?.is_presenter)) {
        spawn_local(async {
            local::open_start_file().await;
            // Let the suite's message be handled first, since the suite decides which files are needed.
            gloo_timers::future::TimeoutFuture::new(0).await;
            room::fetch_files_for_runs().await;
        });
        spawn_local(room::listen(is_presenter));
    } else {
        effects::carry_out(Effect::MeasureClocks { natively: false });
        spawn_local(local::follow_server());
    }
}

async fn load_state() {
    let course = if local::site_attribute("data-course").is_some_and(|has| has == "false") {
        Ok(Course::default())
    } else {
        browser::course().await
    };
    let url = window().location().href().unwrap_or_default();
    STATE.with_borrow_mut(|state| {
        match course {
            Ok(course) => state.course = Rc::new(course),
            Err(cause) => state.tell(cause),
        }
        state.base_url = url.split(['?', '#']).next().unwrap_or_default().to_owned();
        state.now_unix_ms = js_sys::Date::now() as u64;
        state.zone_offset_ms = -60_000 * js_sys::Date::new_0().get_timezone_offset() as i64;
        state.is_suite_loading = local::site_attribute("data-start").is_some();
        state.site_title = local::site_attribute("data-title");
        state.has_native_recording = local::site_attribute("data-native").is_some_and(|has| has == "true");
        state.room = room::find();
        state.kept = Kept::read(local_storage::read_all());
        state.shown_runs = history::shown_runs();
        state.keeps_notice = true;
        state.draft = update::first_draft(state);
    });
}

fn handle(message: Message) {
    let is_run = matches!(message, Message::Clicked(Action::Run | Action::RunNatively));
    let is_slid = matches!(message, Message::Typed(Field::Slider(_), _));
    let is_navigation = matches!(message, Message::Navigated(_));
    let (effects, markup) = STATE.with_borrow_mut(|state| {
        state.now_unix_ms = js_sys::Date::now() as u64;
        let effects = update::update(state, message);
        document().set_title(&view::title(state));
        // A slider changes nothing until its picture comes, which is before the next frame.
        let is_only_redrawn = is_slid && matches!(effects[..], [Effect::Draw(_)]);
        (effects, (!is_only_redrawn).then(|| view::view(state)))
    });
    markup.iter().for_each(dom::show);
    if is_navigation && STATE.with_borrow(|state| state.route == Route::Editor) {
        inbox::spawn(async { browser::script("editor.js", "define", &[]).await.map(drop) });
    }
    // In one column, the results are below the code.
    effects.into_iter().chain(is_run.then_some(Effect::Reveal("outcome"))).for_each(effects::carry_out);
}
