//! A room's server. Whatever does not reach it is sent again, so neither a restart nor a lost network loses anything.

use super::browser::{self, window};
use super::inbox::{STATE, dispatch};
use super::{files, local, local_storage, outbox, secrets};
use crate::error::PageError;
use crate::message::Message;
use crate::notice::{Notice, Until};
use crate::room::{Outgoing, Room};
use crate::storage;
use gloo_timers::future::TimeoutFuture;
use std::cell::Cell;
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::Subject;
use tickbench_exchange::relay::ServerError;
use tickbench_exchange::room::{
    FILES_FOR_RUNS_LIST, MAX_REQUEST_BYTES, ORDER_HEADER, PollRequest, RoomUpdate, Submission, SubmitRequest,
};
use tickbench_model::snippet::Snippet;
use web_sys::RequestInit;

const RETRY_MS: u32 = 1_000;
/// Results that come in meanwhile are drawn together.
const REDRAW_PAUSE_MS: u32 = 150;
const TYPING_PAUSE_MS: u32 = 600;

thread_local! {
    static DEVICE: String = device_secret();
    static IS_SENDING: Cell<bool> = const { Cell::new(false) };
}

fn stored(name: &str) -> Option<String> {
    local_storage::get(&storage::key("room", name))
}

fn store(name: &str, value: &str) {
    local_storage::set(&storage::key("room", name), Some(value));
}

fn device_secret() -> String {
    let secret = stored("device").unwrap_or_else(|| {
        let mut bytes = [0; 16];
        let _ = window().crypto().and_then(|crypto| crypto.get_random_values_with_u8_array(&mut bytes));
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    });
    store("device", &secret);
    secret
}

/// The room that the page's address is of, if any.
pub fn find() -> Option<Room> {
    let is_presenter = secrets::of_presenter().is_some();
    let room = Room { is_presenter, typed_name: stored("name").unwrap_or_default(), ..Room::default() };
    (is_presenter || secrets::of_attendee().is_some()).then_some(room)
}

pub async fn listen(is_presenter: bool) {
    if !is_presenter && let Some(name) = stored("name") {
        outbox::add(Outgoing::Submission(Submission::Named(name)));
    }
    let (route, device) = if is_presenter {
        ("room/watch", String::new())
    } else {
        ("room/follow", DEVICE.with(String::clone))
    };
    let mut request = PollRequest { device, seen: None, topic: None };
    loop {
        // Another tab may have left something there, and been closed.
        wasm_bindgen_futures::spawn_local(empty_outbox());
        let topic = STATE.with_borrow(|state| state.room.as_ref()?.topic.clone());
        if topic != request.topic {
            (request.topic, request.seen) = (topic, None);
        }
        let heard = match local::exchange(route, &request, None).await {
            Ok((200, body)) => read_update(&body).map(Box::new),
            Ok((400..500 | 507, cause)) => Err(PageError::NotAdmitted(text_of(&cause))),
            _ => Err(PageError::Reconnecting),
        };
        request.seen = heard.as_ref().ok().map(|update| update.version);
        let pause_ms = if heard.is_ok() { REDRAW_PAUSE_MS } else { RETRY_MS };
        dispatch(Message::RoomHeard(heard));
        TimeoutFuture::new(pause_ms).await;
    }
}

/// With the votes that are still on their way to the room.
fn read_update(body: &[u8]) -> Result<RoomUpdate, PageError> {
    let mut update = serde_json::from_slice::<Result<RoomUpdate, ServerError>>(body)??;
    for outgoing in outbox::waiting().into_values() {
        if let Outgoing::Submission(Submission::Voted { lesson, choice }) = outgoing {
            update.votes.insert(lesson, choice);
        }
    }
    Ok(update)
}

fn text_of(body: &[u8]) -> String {
    String::from_utf8_lossy(body).into_owned()
}

/// Brings the browser's cache up to date with all that a run may load.
pub async fn fetch_files_for_runs() {
    let has_typescript = STATE.with_borrow(|state| {
        let is_typed = |snippet: &Snippet| {
            snippet.language == Language::Ts || snippet.has_language(|language| language == Language::Ts)
        };
        let suite = state.suite.as_ref().map(|suite| &suite.link.subject);
        matches!(suite, Some(Subject::Snippet(snippet)) if is_typed(snippet))
            || state.course.lessons.iter().flat_map(|lesson| lesson.code.values()).any(is_typed)
    });
    let names: Vec<String> =
        serde_json::from_slice(&fetch_with_retries(FILES_FOR_RUNS_LIST).await).unwrap_or_default();
    for name in names.iter().filter(|name| has_typescript || !name.starts_with("tickbench-typescript")) {
        fetch_with_retries(name).await;
    }
}

async fn fetch_with_retries(name: &str) -> Vec<u8> {
    let init = RequestInit::new();
    let _ = js_sys::Reflect::set(&init, &"cache".into(), &"no-cache".into());
    loop {
        match browser::request(name, &init).await {
            Ok(bytes) => return bytes,
            Err(_) => TimeoutFuture::new(RETRY_MS).await,
        }
    }
}

/// The room's answer to a message, or `None` if it must be sent again.
async fn deliver(number: u64, outgoing: &Outgoing) -> Option<Result<(), ServerError>> {
    let device = DEVICE.with(String::clone);
    let order = Some((ORDER_HEADER, format!("{device} {number}")));
    let answer = match outgoing.clone() {
        Outgoing::Submission(submission) => {
            local::exchange("room/submit", &SubmitRequest { device, submission }, order).await
        }
        Outgoing::PresenterAction(action) => local::exchange("room/direct", &action, order).await,
    };
    match answer.ok()? {
        (200, body) => serde_json::from_slice(&body).ok(),
        (400 | 413, cause) => Some(Err(ServerError(text_of(&cause)))),
        _ => None,
    }
}

async fn empty_outbox() {
    if IS_SENDING.replace(true) {
        return;
    }
    while let Some((number, outgoing)) = outbox::waiting().pop_first() {
        match deliver(number, &outgoing).await {
            Some(answer) => {
                outbox::remove(number);
                dispatch(Message::RoomAnswered(Box::new(outgoing), answer.err().map(|error| error.0)));
            }
            None => TimeoutFuture::new(RETRY_MS).await,
        }
    }
    IS_SENDING.set(false);
}

pub async fn send(outgoing: Outgoing) -> Result<(), PageError> {
    if let Outgoing::Submission(Submission::Named(name)) = &outgoing {
        store("name", name);
        TimeoutFuture::new(TYPING_PAUSE_MS).await;
        if STATE.with_borrow(|state| state.room.as_ref().is_some_and(|room| room.typed_name != *name)) {
            return Ok(());
        }
    }
    if serde_json::to_string(&outgoing).is_ok_and(|json| json.len() > MAX_REQUEST_BYTES) {
        return Err(PageError::ResultTooBig);
    }
    outbox::add(outgoing);
    empty_outbox().await;
    Ok(())
}

pub async fn export(format: String) -> Result<(), PageError> {
    let ending = if format == "record" { "record.json" } else { &format };
    match local::exchange("room/export", &format, None).await {
        Ok((200, file)) => files::download(&format!("room.{ending}"), &file),
        Ok((_, cause)) => Err(PageError::RoomNotExported(text_of(&cause))),
        Err(_) => {
            let text = "The room does not answer. Start it again, and nothing is lost.".into();
            dispatch(Message::Notice(Notice { text, until: Until::RoomAnswers }));
            Ok(())
        }
    }
}
