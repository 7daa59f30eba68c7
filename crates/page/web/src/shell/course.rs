//! Loads what the course needs beyond its code: its prose, its pictures and its native recording.

use super::browser::{fetch, script};
use super::inbox::{STATE, dispatch, tell};
use super::local::fetch_own_file;
use crate::error::PageError;
use crate::message::Message;
use crate::pictures::{Order, Place};
use crate::state::State;
use gloo_timers::future::TimeoutFuture;
use tickbench_course::drawing::{NATIVE_CLOCK_FILE, native_file};
use tickbench_course::text::{self, CourseText};
use wasm_bindgen::JsValue;

const FRAME_MS: u32 = 160;

async fn fetch_text() -> Result<CourseText, PageError> {
    Ok(serde_json::from_slice(&fetch(text::FILE).await?)?)
}

/// Without its prose, a lesson can still be run.
pub async fn load_text() {
    dispatch(Message::CourseTextCame(
        fetch_text().await.inspect_err(|cause| tell(cause)).unwrap_or_default(),
    ));
}

pub async fn load_native_clock() -> Result<(), PageError> {
    dispatch(Message::ClocksMeasured(serde_json::from_slice(&fetch_own_file(NATIVE_CLOCK_FILE).await?)?));
    Ok(())
}

pub async fn draw(order: Box<Order>) -> Result<(), PageError> {
    let is_recorded = |state: &State| state.has_native_recording && order.place == Place::BesideNative;
    let mut recorded = JsValue::UNDEFINED;
    if STATE.with_borrow(is_recorded) {
        recorded =
            String::from_utf8_lossy(&fetch_own_file(&native_file(&order.request.lesson)).await?)[..].into();
    }
    let own = STATE.with_borrow(|state| order.run.and(state.record_json()).into());
    let arguments = [serde_json::to_string(&order.request)?.into(), own, recorded];
    let json = script("pictures.js", "draw", &arguments).await?.as_string().unwrap_or_default();
    dispatch(Message::Drawn(order, serde_json::from_slice(json.as_bytes())?));
    Ok(())
}

pub async fn await_frame(frame: usize) {
    TimeoutFuture::new(FRAME_MS).await;
    dispatch(Message::FrameDue(frame));
}
