//! A room's server. Whatever does not reach it is sent again, so neither a restart nor a lost network loses anything.

use super::browser::window;
use super::inbox::{STATE, dispatch};
use super::{drafts, files, local, secrets};
use crate::message::Message;
use crate::room::Room;
use crate::storage;
use futures_util::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use serde::Serialize;
use std::cell::LazyCell;
use tickbench_exchange::room::{Deed, Direction, Listening, MAX_REQUEST_BYTES, News, Telling};

const RETRY_MS: u32 = 1_000;
/// Results that come in meanwhile are drawn together.
const REDRAW_PAUSE_MS: u32 = 150;
const TYPING_PAUSE_MS: u32 = 600;

/// Held while sending, so that a later vote or slide is not overtaken by an earlier one.
static LINE: Mutex<()> = Mutex::new(());

thread_local!(static DEVICE: LazyCell<String> = const { LazyCell::new(device_secret) });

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
    if let Some(name) = stored("name").filter(|_| !is_presenter) {
        super::inbox::spawn(tell(Deed::Named(name)));
    }
    let (route, device) =
        if is_presenter { ("room/watch", String::new()) } else { ("room/follow", device()) };
    let mut listening = Listening { device, seen: None };
    loop {
        let heard = match local::post::<Result<News, String>>(route, &listening).await {
            Ok(Err(refusal)) => {
                return dispatch(Message::RoomHeard(Err(format!("Not in the room: {refusal}."))));
            }
            Ok(Ok(news)) => Ok(Box::new(news)),
            Err(cause) => Err(format!("Reconnecting. {cause}")),
        };
        listening.seen = heard.as_ref().ok().map(|news| news.version);
        let pause_ms = if heard.is_ok() { REDRAW_PAUSE_MS } else { RETRY_MS };
        dispatch(Message::RoomHeard(heard));
        TimeoutFuture::new(pause_ms).await;
    }
}

async fn deliver(route: &str, message: &impl Serialize) -> Result<(), String> {
    if serde_json::to_string(message).is_ok_and(|json| json.len() > MAX_REQUEST_BYTES) {
        return Err("This result is too big for the room, which takes 256 KiB. Run fewer cases.".into());
    }
    let _line = LINE.lock().await;
    loop {
        match local::post::<Result<(), String>>(route, message).await {
            Ok(answer) => return answer.map_err(|cause| format!("The room did not take that: {cause}.")),
            Err(_) => TimeoutFuture::new(RETRY_MS).await,
        }
    }
}

pub async fn tell(deed: Deed) -> Result<(), String> {
    if let Deed::Named(name) = &deed {
        store("name", name);
        TimeoutFuture::new(TYPING_PAUSE_MS).await;
        if STATE.with_borrow(|state| state.room.as_ref().is_some_and(|room| room.typed_name != *name)) {
            return Ok(());
        }
    }
    deliver("room/tell", &Telling { device: device(), deed }).await
}

pub async fn direct(direction: Direction) -> Result<(), String> {
    deliver("room/direct", &direction).await
}

pub async fn export(format: String) -> Result<(), String> {
    let ending = if format == "record" { "record.json" } else { &format };
    files::download(
        &format!("room.{ending}"),
        local::call::<String>("room/export", &format).await?.as_bytes(),
    )
}
