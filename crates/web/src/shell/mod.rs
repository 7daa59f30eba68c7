//! The only part that touches the browser: it feeds events to `update`, carries out its effects,
//! and writes the view to the document.

mod agent;
mod browser;
mod dom;
mod effects;
mod events;
mod files;
mod local;
mod runner;
mod sandbox;

use crate::message::{Effect, Message};
use crate::route::Route;
use crate::state::State;
use crate::storage::Kept;
use crate::{update, view};
use browser::{document, window};
use std::cell::RefCell;
use std::rc::Rc;
use tickbench_report::course::Course;
use wasm_bindgen_futures::spawn_local;

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    /// The listeners live as long as the page.
    static LISTENERS: RefCell<Vec<gloo_events::EventListener>> = const { RefCell::new(Vec::new()) };
}

pub async fn start() {
    let location = window().location();
    let fragment = location.hash().unwrap_or_default();
    if Route::parse(&fragment) == Route::Agent {
        dispatch(Message::Navigated(fragment));
        return notice_failure(agent::serve().await);
    }
    let course = browser::fetch("course.json").await.and_then(|json| Course::from_json(&json));
    STATE.with_borrow_mut(|state| {
        state.course = Rc::new(course.map_err(|cause| state.notice = Some(cause)).unwrap_or_default());
        state.base_url =
            location.href().unwrap_or_default().split(['?', '#']).next().unwrap_or_default().to_owned();
        state.now_unix_ms = js_sys::Date::now() as u64;
        state.kept = Kept::read(browser::stored_items());
        state.draft = update::first_draft(state);
    });
    LISTENERS.set(events::listen());
    dispatch(Message::Navigated(location.hash().unwrap_or_default()));
    effects::carry_out(Effect::MeasureClocks { natively: false });
    spawn_local(local::follow_server());
}

fn dispatch(message: Message) {
    let (effects, markup) = STATE.with_borrow_mut(|state| {
        state.now_unix_ms = js_sys::Date::now() as u64;
        let effects = update::update(state, message);
        document().set_title(
            &state
                .lesson()
                .filter(|_| state.route != Route::Home)
                .map_or("tickbench".into(), |lesson| format!("{} · tickbench", lesson.title)),
        );
        (effects, view::view(state))
    });
    dom::show(&markup);
    effects.into_iter().for_each(effects::carry_out);
}

fn notice_failure(result: Result<(), String>) {
    if let Err(cause) = result {
        dispatch(Message::Notice(cause));
    }
}

/// Runs work in the background, and tells the user if it fails.
fn spawn(work: impl Future<Output = Result<(), String>> + 'static) {
    spawn_local(async { notice_failure(work.await) });
}

fn course() -> Rc<Course> {
    STATE.with_borrow(|state| Rc::clone(&state.course))
}
