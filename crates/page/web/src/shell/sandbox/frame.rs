//! The frame that forks live in. It has an opaque origin, so nothing of the site's is within reach,
//! and a policy that its workers inherit, which allows no request at all.

use crate::error::PageError;
use crate::shell::browser::{document, fetch, next_event, object, script, within};
use js_sys::{Array, Object, Uint8Array};
use maud::{PreEscaped, html};
use std::cell::RefCell;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{HtmlIFrameElement, MessageChannel, MessagePort};

const POLICY: &str =
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' 'wasm-unsafe-eval'; worker-src blob: data:";
/// For forks that are frames. A style can load nothing either.
const DOM_POLICY: &str = "; style-src 'unsafe-inline'";
/// Chromium puts a hidden frame's process in the background, where V8 withholds its top tier from
/// JavaScript: a loop took 5 ns an element instead of 0.6. So the frame is empty, but in view.
const IN_VIEW: &str = "position: fixed; left: 0; top: 0; width: 8px; height: 8px; border: 0; pointer-events: none; color-scheme: light";
const START_TIMEOUT_MS: u32 = 20_000;

thread_local!(static WORKER_FILES: RefCell<Option<Object>> = const { RefCell::new(None) });

/// Dropping it removes the frame, and with it every worker that it or they started.
pub struct Frame {
    element: HtmlIFrameElement,
    pub control: MessagePort,
}

/// The frame can fetch nothing, so the worker's script and module are posted in.
async fn worker_files() -> Result<Object, PageError> {
    if let Some(files) = WORKER_FILES.with_borrow(Clone::clone) {
        return Ok(files);
    }
    let source = String::from_utf8_lossy(&fetch("fork.js").await?).into_owned();
    let packed = Uint8Array::from(&fetch("tickbench-worker_bg.wasm.xz").await?[..]);
    let files = object(&[
        ("source", source.into()),
        ("harness", script("unpack.js", "unpack", &[packed.into()]).await?),
    ]);
    WORKER_FILES.set(Some(files.clone()));
    Ok(files)
}

impl Frame {
    pub async fn open(has_dom: bool) -> Result<Frame, PageError> {
        let files = worker_files().await?;
        Ok(within(START_TIMEOUT_MS, Frame::start(files, has_dom)).await.ok_or(PageError::NoSandbox)??)
    }

    async fn start(files: Object, has_dom: bool) -> Result<Frame, JsValue> {
        let page = html! {
            meta http-equiv="Content-Security-Policy" content={ (POLICY) @if has_dom { (DOM_POLICY) } };
            script { (PreEscaped(include_str!("../../../../../../www/frame.js"))) }
        };
        let channel = MessageChannel::new()?;
        let frame = Frame {
            element: document().create_element("iframe")?.unchecked_into(),
            control: channel.port1(),
        };
        let guards =
            [("sandbox", "allow-scripts"), ("allow", "cross-origin-isolated *"), ("srcdoc", &page.0)];
        for (name, value) in
            guards.into_iter().chain([("style", IN_VIEW), ("aria-hidden", "true"), ("tabindex", "-1")])
        {
            frame.element.set_attribute(name, value)?;
        }
        document().body().ok_or("the page has no body")?.append_child(&frame.element)?;
        next_event(&frame.element, "load").await;
        let inside = frame.element.content_window().ok_or("the frame has no window")?;
        inside.post_message_with_transfer(&files, "*", &Array::of1(&channel.port2()))?;
        frame.control.start();
        next_event(&frame.control, "message").await;
        Ok(frame)
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.control.close();
        self.element.remove();
    }
}
