//! Small wrappers around the browser.

use crate::error::PageError;
use futures_channel::oneshot;
use futures_util::future::{Either, select};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Array, Object, Promise, Reflect, Uint8Array};
use tickbench_course::Course;
use tickbench_model::record::Environment;
use wasm_bindgen::prelude::*;
use web_sys::{Document, EventTarget, RequestInit, Response, Window};

#[wasm_bindgen]
extern "C" {
    /// From www/boot.js.
    #[wasm_bindgen(js_name = callTool)]
    fn call_tool(name: &str, args: Array) -> Promise;
    #[wasm_bindgen(js_name = callScript)]
    fn call_script(file: &str, name: &str, args: Array) -> Promise;
}

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn now_ms() -> f64 {
    window().performance().map_or(0.0, |performance| performance.now())
}

pub fn get(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn object(entries: &[(&str, JsValue)]) -> Object {
    let object = Object::new();
    entries.iter().for_each(|(name, value)| drop(Reflect::set(&object, &(*name).into(), value)));
    object
}

impl From<JsValue> for PageError {
    fn from(thrown: JsValue) -> PageError {
        let message = thrown.as_string().or_else(|| get(&thrown, "message").as_string());
        PageError::Thrown(message.unwrap_or_else(|| "the browser refused".into()))
    }
}

/// `None` if the work takes longer.
pub async fn within<T>(limit_ms: u32, work: impl Future<Output = T>) -> Option<T> {
    match select(std::pin::pin!(work), TimeoutFuture::new(limit_ms)).await {
        Either::Left((value, _)) => Some(value),
        Either::Right(_) => None,
    }
}

pub async fn next_event(target: &EventTarget, name: &'static str) {
    let (send, receive) = oneshot::channel();
    let _listener =
        gloo_events::EventListener::once(target, name, move |_| send.send(()).unwrap_or_default());
    let _ = receive.await;
}

pub async fn tool(name: &str, args: &[JsValue]) -> Result<JsValue, PageError> {
    Ok(call_tool(name, args.iter().collect()).await?)
}

/// Calls an export of one of the site's scripts, which is loaded the first time.
pub async fn script(file: &str, name: &str, args: &[JsValue]) -> Result<JsValue, PageError> {
    Ok(call_script(file, name, args.iter().collect()).await?)
}

pub async fn tool_text(name: &str, args: &[JsValue]) -> Result<String, PageError> {
    Ok(tool(name, args).await?.as_string().unwrap_or_default())
}

/// Its status and its body.
pub async fn response(url: &str, init: &RequestInit) -> Result<(u16, Vec<u8>), PageError> {
    let response: Response = window().fetch_with_str_and_init(url, init).await?.unchecked_into();
    let body = response.array_buffer()?.await?;
    Ok((response.status(), Uint8Array::new(&body).to_vec()))
}

pub async fn request(url: &str, init: &RequestInit) -> Result<Vec<u8>, PageError> {
    let unreachable = |cause: PageError| PageError::Unreachable { url: url.into(), cause: cause.into() };
    match response(url, init).await.map_err(unreachable)? {
        (200..300, body) => Ok(body),
        (status, body) => {
            let body = String::from_utf8_lossy(&body[..body.len().min(100)]).into_owned();
            Err(PageError::Status { url: url.into(), status, body })
        }
    }
}

pub async fn fetch(url: &str) -> Result<Vec<u8>, PageError> {
    request(url, &RequestInit::new()).await
}

pub async fn course() -> Result<Course, PageError> {
    Ok(Course::from_json(&fetch("course.json").await?)?)
}

pub fn environment() -> Environment {
    let navigator = window().navigator();
    let agent = navigator.user_agent().unwrap_or_default();
    // Later names win: each browser's string also names those that it descends from.
    let engines = [
        ("AppleWebKit/", "webkit", "WebKit"),
        ("Version/", "webkit", "Safari"),
        ("Chrome/", "chromium", "Chromium"),
        ("Edg/", "chromium", "Edge"),
        ("Firefox/", "firefox", "Firefox"),
    ];
    let found = engines.into_iter().rev().find_map(|(mark, target, name)| {
        Some((target, name, agent.split_once(mark)?.1.split(['.', ' ']).next()?))
    });
    let (target, name, version) = found.unwrap_or(("browser", "Unknown browser", ""));
    let systems = [
        ("Android", "Android"),
        ("iPhone", "iOS"),
        ("iPad", "iPadOS"),
        ("Mac", "macOS"),
        ("Windows", "Windows"),
        ("CrOS", "ChromeOS"),
        ("Linux", "Linux"),
    ];
    let platform = systems.into_iter().find(|system| agent.contains(system.0)).map_or("", |system| system.1);
    let is_gtk = (name, platform) == ("Safari", "Linux");
    Environment {
        target: target.into(),
        engine: if is_gtk { "WebKitGTK".into() } else { format!("{name} {version}") },
        platform: platform.into(),
        cores: navigator.hardware_concurrency() as u32,
        isolated: Some(get(&window(), "crossOriginIsolated").is_truthy()),
        ..Environment::default()
    }
}
