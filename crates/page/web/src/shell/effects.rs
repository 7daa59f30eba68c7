//! Carries out what `update` asks for.

use super::browser::{document, fragment, get, script, tool_text, window};
use super::inbox::{STATE, dispatch, spawn, tell};
use super::{compiler, course, files, history, libraries, live_clock, local_storage, room, runner, why};
use crate::effect::{Effect, PNG};
use crate::error::PageError;
use crate::message::Message;
use crate::state::Standing;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{History, HtmlElement};

pub fn carry_out(effect: Effect) {
    let (epoch, standing) = STATE.with_borrow(|state| (state.epoch, state.standing));
    match effect {
        // All files on a disk may share one storage, and a figure must not scroll its host.
        Effect::KeepRun { .. } | Effect::Store { .. } if standing != Standing::Site => {}
        Effect::Reveal(_) if standing == Standing::Embed => {}
        Effect::Run(task) => spawn_local(async { dispatch(Message::Ended(runner::run(*task).await)) }),
        Effect::Tune(link) => spawn_local(async { dispatch(Message::Ended(runner::tune(*link).await)) }),
        Effect::Stop => {
            runner::stop();
            spawn(compiler::stop())
        }
        Effect::FetchCompiler => spawn_local(compiler::fetch()),
        Effect::CancelCompiler => spawn(compiler::cancel_fetch()),
        Effect::CheckDraft => spawn_local(compiler::check_draft(epoch)),
        Effect::ListCases(link) => spawn(runner::list_cases(*link)),
        Effect::FindCode(link, cases) => spawn(why::show_wasm(*link, cases, epoch)),
        Effect::FindPicturedCode(link, cases) => spawn_local(why::picture_wasm(*link, cases, epoch)),
        Effect::LoadCourseText => spawn_local(course::load_text()),
        Effect::LoadNativeClock => spawn(course::load_native_clock()),
        Effect::Draw(order) => spawn(course::draw(order)),
        Effect::AwaitFrame(frame) => spawn_local(course::await_frame(frame)),
        Effect::ReadClock { is_first } => spawn_local(live_clock::read(is_first)),
        Effect::ToggleFullScreen => toggle_full_screen(),
        Effect::Explain(link, cases) => spawn_local(why::explain(*link, cases, epoch)),
        Effect::MeasureClocks { natively } => spawn(runner::measure_clocks(natively)),
        Effect::Navigate { fragment, replace } => navigate(fragment, replace),
        Effect::Reveal("top") => go_to_top(),
        Effect::Reveal(id) => reveal(id),
        Effect::Store { key, value } => local_storage::store(key, value),
        Effect::KeepRun { id, entry, record_json } => {
            history::note_shown_runs();
            spawn(history::keep(id, entry, record_json))
        }
        Effect::ForgetRuns(ids) => spawn(history::forget(ids)),
        Effect::LoadRun(id) => spawn(history::load(id)),
        Effect::KeepSendersBuild { draft, link } => spawn(history::keep_senders_build(draft, link)),
        Effect::LoadSendersBuild { draft } => spawn(history::load_senders_build(draft)),
        Effect::Download { name, bytes } => files::download(&name, &bytes).unwrap_or_else(tell),
        Effect::Export { format, name, report, .. } if format == PNG => spawn(async move {
            let svg = tool_text("report_file", &["svg".into(), json(&report)]).await?;
            let png = script("png.js", "pngOf", &[svg.into()]).await?;
            files::download(&name, &Uint8Array::new(&png).to_vec())
        }),
        Effect::Export { format, name, report, record_json } => spawn(async move {
            let text = tool_text("report_file", &[format.into(), json(&report), record_json.into()]).await?;
            files::download(&name, text.as_bytes())
        }),
        Effect::SaveFile { name, title, link } => spawn(files::save_as_one(name, title, *link)),
        Effect::SaveSnippet { name, snippet, comment } => spawn(async move {
            let text = comment + &tool_text("snippet_file", &[json(&snippet)]).await?;
            files::download(&name, text.as_bytes())
        }),
        Effect::SendToRoom(outgoing) => spawn(room::send(outgoing)),
        Effect::ExportRoom(format) => spawn(room::export(format)),
        Effect::FetchLibrary(url) => spawn(libraries::fetch(url)),
        Effect::Copy(text) => spawn_local(copy(text)),
        Effect::DrawQr(url) => spawn(draw_qr(url)),
    }
}

fn json(value: &impl serde::Serialize) -> JsValue {
    serde_json::to_string(value).unwrap_or_default().into()
}

fn navigate(to: String, replace: bool) {
    if let Some(history) = window().history().ok().filter(|_| to != fragment()) {
        let change = if replace { History::replace_state_with_url } else { History::push_state_with_url };
        let _ = change(&history, &JsValue::NULL, "", Some(&to));
    }
    dispatch(Message::Navigated(to));
}

fn toggle_full_screen() {
    match (document().fullscreen_element(), document().document_element()) {
        (None, Some(page)) => drop(page.request_fullscreen()),
        _ => document().exit_fullscreen(),
    }
}

/// Moves the focus too, so that the keyboard and a screen reader start at the new screen.
fn go_to_top() {
    window().scroll_to_with_x_and_y(0.0, 0.0);
    // A presenter may turn the slide while a name is being typed, and that keeps the focus.
    let is_typing = document().active_element().is_some_and(|focused| focused.id() == "name-in-room");
    if !is_typing && let Ok(Some(main)) = document().query_selector("main") {
        let _ = main.unchecked_into::<HtmlElement>().focus();
    }
    window().scroll_to_with_x_and_y(0.0, 0.0);
}

/// Scrolls to an element, unless it begins in the upper half of the window.
fn reveal(id: &str) {
    let Some(element) = document().get_element_by_id(id) else { return };
    let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(0.0);
    if !(0.0..height / 2.0).contains(&element.get_bounding_client_rect().top()) {
        element.scroll_into_view();
    }
}

async fn copy(text: String) {
    let navigator = window().navigator();
    if get(&navigator, "clipboard").is_object() && navigator.clipboard().write_text(&text).await.is_ok() {
        tell("Copied.");
    } else {
        tell("The browser did not allow copying. Select the text and copy it.");
    }
}

async fn draw_qr(url: String) -> Result<(), PageError> {
    let (width, path) =
        serde_json::from_slice(tool_text("qr_code", &[url.as_str().into()]).await?.as_bytes())?;
    dispatch(Message::QrDrawn { url, width, path });
    Ok(())
}
