//! A room's server. Whatever does not reach it is sent again, so neither a restart nor a lost network loses anything.

use super::browser::{self, window};
use super::inbox::{STATE, dispatch};
use super::{drafts, files, local, outbox, secrets};
use crate::message::Message;
use crate::room::{Letter, Room};
use crate::storage;
use gloo_timers::future::TimeoutFuture;
use std::cell::{Cell, LazyCell};
use tickbench_exchange::link::Subject;
use tickbench_exchange::room::{
    Deed, FILES_FOR_RUNS, FILES_FOR_TYPESCRIPT, Listening, MAX_REQUEST_BYTES, News, ORDER_HEADER, Telling,
};
use web_sys::RequestInit;

const RETRY_MS: u32 = 1_000;
/// Results that come in meanwhile are drawn together.
const REDRAW_PAUSE_MS: u32 = 150;
const TYPING_PAUSE_MS: u32 = 600;

thread_local! {
    static DEVICE: LazyCell<String> = const { LazyCell::new(device_secret) };
    static IS_SENDING: Cell<bool> = const { Cell::new(false) };
}

fn stored(name: &str) -> Option<String> {
    drafts::storage()?.get_item(&storage::key("room", name)).ok()?
}

fn store(name: &str, value: &str) {
    let _ = drafts::storage().map(|storage| storage.set_item(&storage::key("room", name), value));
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

fn device() -> String {
    DEVICE.with(|device| String::clone(device))
}

/// The room that the page's address is of, if any.
pub fn find() -> Option<Room> {
    let is_presenter = secrets::of_presenter().is_some();
    let room = Room { is_presenter, typed_name: stored("name").unwrap_or_default(), ..Room::default() };
    (is_presenter || secrets::of_attendee().is_some()).then_some(room)
}

pub async fn listen(is_presenter: bool) {
    stored("name")
        .filter(|_| !is_presenter)
        .into_iter()
        .for_each(|name| outbox::add(Letter::Deed(Deed::Named(name))));
    wasm_bindgen_futures::spawn_local(empty_outbox());
    let (route, device) =
        if is_presenter { ("room/watch", String::new()) } else { ("room/follow", device()) };
    let mut listening = Listening { device, seen: None };
    loop {
        let heard = match local::exchange(route, &listening, None).await {
            Ok((200, body)) => serde_json::from_slice::<Result<News, String>>(&body)
                .unwrap_or_else(|cause| Err(cause.to_string())),
            Ok((400..500 | 507, cause)) => {
                Err(format!("Not in the room: {}.", String::from_utf8_lossy(&cause)))
            }
            _ => Err("Reconnecting to the room. Nothing is lost meanwhile.".into()),
        };
        let heard = heard.map(Box::new);
        listening.seen = heard.as_ref().ok().map(|news| news.version);
        let pause_ms = if heard.is_ok() { REDRAW_PAUSE_MS } else { RETRY_MS };
        dispatch(Message::RoomHeard(heard));
        TimeoutFuture::new(pause_ms).await;
    }
}

/// Brings the browser's cache up to date with all that a run may load.
pub async fn fetch_files_for_runs() {
    let has_typescript =
        STATE.with_borrow(|state| match state.suite.as_ref().map(|suite| &suite.link.subject) {
            Some(Subject::Snippet(snippet)) => !snippet.clone().typescript_mut().is_empty(),
            _ => false,
        });
    let init = RequestInit::new();
    let _ = js_sys::Reflect::set(&init, &"cache".into(), &"no-cache".into());
    for name in FILES_FOR_RUNS.into_iter().chain(FILES_FOR_TYPESCRIPT.into_iter().filter(|_| has_typescript))
    {
        while browser::request(name, &init).await.is_err() {
            TimeoutFuture::new(RETRY_MS).await;
        }
    }
}

/// The room's last word on a letter, unless it is to be sent again.
async fn deliver(number: u64, letter: &Letter) -> Option<Result<(), String>> {
    let order = Some((ORDER_HEADER, format!("{} {number}", device())));
    let answer = match letter.clone() {
        Letter::Deed(deed) => local::exchange("room/tell", &Telling { device: device(), deed }, order).await,
        Letter::Direction(direction) => local::exchange("room/direct", &direction, order).await,
    };
    match answer.ok()? {
        (200, body) => serde_json::from_slice(&body).ok(),
        (400 | 413, cause) => Some(Err(String::from_utf8_lossy(&cause).into_owned())),
        _ => None,
    }
}

async fn empty_outbox() {
    if IS_SENDING.replace(true) {
        return;
    }
    while let Some((number, letter)) = outbox::first() {
        match deliver(number, &letter).await {
            Some(answer) => {
                outbox::remove(number);
                dispatch(Message::RoomAnswered(Box::new(letter), answer.err()));
            }
            None => TimeoutFuture::new(RETRY_MS).await,
        }
    }
    IS_SENDING.set(false);
}

pub async fn send(letter: Letter) -> Result<(), String> {
    if let Letter::Deed(Deed::Named(name)) = &letter {
        store("name", name);
        TimeoutFuture::new(TYPING_PAUSE_MS).await;
        if STATE.with_borrow(|state| state.room.as_ref().is_some_and(|room| room.typed_name != *name)) {
            return Ok(());
        }
    }
    if serde_json::to_string(&letter).is_ok_and(|json| json.len() > MAX_REQUEST_BYTES) {
        return Err("This result is too big for the room, which takes 256 KiB. Run fewer cases.".into());
    }
    outbox::add(letter);
    empty_outbox().await;
    Ok(())
}

pub async fn export(format: String) -> Result<(), String> {
    let ending = if format == "record" { "record.json" } else { &format };
    match local::exchange("room/export", &format, None).await {
        Ok((200, file)) => files::download(&format!("room.{ending}"), &file),
        Ok((_, cause)) => Err(format!("The room did not export that: {}.", String::from_utf8_lossy(&cause))),
        Err(_) => Err("The room does not answer. Start it again, and nothing is lost.".into()),
    }
}
