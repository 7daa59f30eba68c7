//! Carries out what `update` asks for.

use super::browser::{document, get, script, settle, tool_text, window};
use super::inbox::{STATE, dispatch, notice_failure, spawn};
use super::{compiler, drafts, files, history, libraries, room, runner};
use crate::effect::{Effect, PNG};
use crate::message::Message;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::HtmlElement;

fn json(value: &impl serde::Serialize) -> JsValue {
    serde_json::to_string(value).unwrap_or_default().into()
}

pub fn carry_out(effect: Effect) {
    match effect {
        Effect::Run(task) => {
            wasm_bindgen_futures::spawn_local(async { dispatch(Message::Ended(runner::run(*task).await)) })
        }
        Effect::Tune(link) => {
            wasm_bindgen_futures::spawn_local(async { dispatch(Message::Ended(runner::tune(*link).await)) })
        }
        Effect::Stop => {
            runner::stop();
            spawn(compiler::stop())
        }
        Effect::FetchCompiler => wasm_bindgen_futures::spawn_local(compiler::fetch()),
        Effect::CancelCompiler => spawn(compiler::cancel_fetch()),
        Effect::CheckDraft => {
            wasm_bindgen_futures::spawn_local(compiler::check_draft(STATE.with_borrow(|state| state.epoch)))
        }
        Effect::ListCases(link) => spawn(async {
            runner::list_cases(*link).await.map(|cases| dispatch(Message::CasesListed(cases)))
        }),
        Effect::FindCode(link, case) => {
            let epoch = STATE.with_borrow(|state| state.epoch);
            spawn(async move {
                runner::find_code(*link, &case)
                    .await
                    .map(|text| dispatch(Message::CodeFound { epoch, case, text }))
            })
        }
        Effect::Explain(link, cases) => wasm_bindgen_futures::spawn_local(super::why::explain(
            *link,
            cases,
            STATE.with_borrow(|state| state.epoch),
        )),
        Effect::MeasureClocks { natively } => spawn(async move {
            let local = STATE.with_borrow(|state| state.local.clone()).filter(|_| natively);
            runner::measure_clocks(local)
                .await
                .map(|clocks| dispatch(Message::ClocksMeasured(Box::new(clocks))))
        }),
        Effect::Navigate { fragment, replace } => {
            if let Some(history) = window()
                .history()
                .ok()
                .filter(|_| window().location().hash().ok().as_ref() != Some(&fragment))
            {
                let change = if replace {
                    web_sys::History::replace_state_with_url
                } else {
                    web_sys::History::push_state_with_url
                };
                let _ = change(&history, &JsValue::NULL, "", Some(&fragment));
            }
            dispatch(Message::Navigated(fragment));
        }
        Effect::Reveal("top") => {
            window().scroll_to_with_x_and_y(0.0, 0.0);
            // So that the keyboard and a screen reader start at the new screen. A presenter may turn the slide
            // while a name is being typed, and that keeps the focus.
            if document().active_element().is_none_or(|focused| focused.id() != "name-in-room") {
                let main = document().query_selector("main").ok().flatten();
                let _ = main.map(|main| main.unchecked_into::<HtmlElement>().focus());
            }
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        Effect::Reveal(id) => {
            let upper_half =
                0.0..window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(0.0) / 2.0;
            let is_out_of_view =
                |element: &web_sys::Element| !upper_half.contains(&element.get_bounding_client_rect().top());
            document()
                .get_element_by_id(id)
                .filter(is_out_of_view)
                .iter()
                .for_each(web_sys::Element::scroll_into_view)
        }
        Effect::Store { key, value } => drafts::store(key, value),
        Effect::KeepRun { id, entry, record_json } => {
            history::note_shown_runs();
            spawn(history::keep(id, entry, record_json))
        }
        Effect::ForgetRuns(ids) => spawn(history::forget(ids)),
        Effect::LoadRun(id) => spawn(history::load(id)),
        Effect::KeepSendersBuild { draft, link } => spawn(history::keep_senders_build(draft, link)),
        Effect::LoadSendersBuild { draft } => spawn(history::load_senders_build(draft)),
        Effect::Download { name, bytes } => notice_failure(files::download(&name, &bytes)),
        Effect::Export { format, name, report, .. } if format == PNG => spawn(async move {
            let svg = tool_text("report_file", &["svg".into(), json(&report)]).await?;
            files::download(
                &name,
                &js_sys::Uint8Array::new(&script("picture.js", "pngOf", &[svg.into()]).await?).to_vec(),
            )
        }),
        Effect::Export { format, name, report, record_json } => spawn(async move {
            files::download(
                &name,
                tool_text("report_file", &[format.into(), json(&report), record_json.into()])
                    .await?
                    .as_bytes(),
            )
        }),
        Effect::SaveSnippet { name, snippet, comment } => spawn(async move {
            files::download(
                &name,
                (comment + &tool_text("snippet_file", &[json(&snippet)]).await?).as_bytes(),
            )
        }),
        Effect::SendToRoom(outgoing) => spawn(room::send(outgoing)),
        Effect::ExportRoom(format) => spawn(room::export(format)),
        Effect::FetchLibrary(url) => spawn(libraries::fetch(url)),
        Effect::Copy(text) => spawn(async move {
            let navigator = window().navigator();
            let is_copied = get(&navigator, "clipboard").is_object()
                && settle(navigator.clipboard().write_text(&text)).await.is_ok();
            dispatch(Message::Notice(
                if is_copied {
                    "Copied."
                } else {
                    "The browser did not allow copying. Select the link and copy it."
                }
                .into(),
            ));
            Ok(())
        }),
        Effect::DrawQr(url) => spawn(async move {
            let (width, path) =
                serde_json::from_slice(tool_text("qr_code", &[url.as_str().into()]).await?.as_bytes())?;
            dispatch(Message::QrDrawn { url, width, path });
            Ok(())
        }),
    }
}
