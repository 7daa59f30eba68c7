//! The server that the page came from: the command's API, and a suite that the site was made for.

use super::browser::{self, document, object};
use super::inbox::{STATE, dispatch};
use super::{files, secrets};
use crate::error::PageError;
use crate::message::Message;
use crate::notice::{Notice, Until};
use gloo_timers::future::TimeoutFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::{AgentReport, Local, Order, ServerError, TOKEN_HEADER};
use web_sys::RequestInit;

const POLL_MS: u32 = 1_000;

pub fn site_attribute(name: &str) -> Option<String> {
    document().document_element()?.get_attribute(name).filter(|value| !value.is_empty())
}

type Header = (&'static str, String);

fn with_secret(other: Option<Header>) -> RequestInit {
    let headers = [(TOKEN_HEADER, secrets::for_requests())].into_iter().chain(other);
    let init = RequestInit::new();
    init.set_headers(&object(&headers.map(|(name, value)| (name, value.into())).collect::<Vec<_>>()));
    init
}

fn posting(input: &impl Serialize, header: Option<Header>) -> Result<RequestInit, PageError> {
    let init = with_secret(header);
    init.set_method("POST");
    init.set_body(&serde_json::to_string(input)?.into());
    Ok(init)
}

/// The answer's status and body, whatever those are.
pub async fn exchange(
    route: &str,
    input: &impl Serialize,
    header: Option<Header>,
) -> Result<(u16, Vec<u8>), PageError> {
    browser::response(route, &posting(input, header)?).await
}

pub async fn post<Out: DeserializeOwned>(route: &str, input: &impl Serialize) -> Result<Out, PageError> {
    Ok(serde_json::from_slice(&browser::request(route, &posting(input, None)?).await?)?)
}

pub async fn call<Out: DeserializeOwned>(route: &str, input: &impl Serialize) -> Result<Out, PageError> {
    Ok(post::<Result<Out, ServerError>>(route, input).await??)
}

/// Reports to the command that this page is measuring for. The answer is its next order.
pub async fn report(report: &AgentReport) -> Result<Order, PageError> {
    post("api/agent", report).await
}

/// One that the site was given when it was made. A room hands it only to those who are in it.
pub async fn fetch_own_file(name: &str) -> Result<Vec<u8>, PageError> {
    browser::request(name, &with_secret(None)).await
}

pub async fn open_start_file() {
    if let Err(cause) = fetch_start_file().await {
        dispatch(Message::SuiteFailed(cause.to_string()));
    }
}

async fn fetch_start_file() -> Result<(), PageError> {
    let Some(name) = site_attribute("data-start") else { return Ok(()) };
    let bytes = fetch_own_file(&name).await?;
    let link = match name.ends_with(".wasm") {
        true => files::suite_link(&site_attribute("data-title").unwrap_or("Your suite".into()), bytes),
        false => Link::decode(&String::from_utf8_lossy(&bytes))?,
    };
    dispatch(Message::SuiteOpened { link: Box::new(link), is_served: true });
    Ok(())
}

/// Learns what the command offers, and reopens a served suite each time that it is rebuilt.
pub async fn follow_server() {
    open_start_file().await;
    let Some(token) = secrets::token().filter(|_| site_attribute("data-offline").as_deref() == Some("false"))
    else {
        return;
    };
    let (mut known, mut is_answering) = (None::<Local>, true);
    while known.as_ref().is_none_or(|known| known.generation > 0) {
        let is_first_call = known.is_none() && is_answering;
        if is_first_call || STATE.with_borrow(|state| state.running.is_none()) {
            let answer = call::<Local>("api/local", &()).await;
            if answer.is_ok() != is_answering {
                is_answering = answer.is_ok();
                tell_if_answering(is_answering);
            }
            if let Ok(local) = answer {
                secrets::keep_token(&token);
                if known.as_ref().is_some_and(|known| known.generation != local.generation) {
                    open_start_file().await;
                }
                if known.replace(local.clone()).as_ref() != Some(&local) {
                    dispatch(Message::LocalFound(local));
                }
            }
        }
        TimeoutFuture::new(POLL_MS).await;
    }
}

fn tell_if_answering(is_answering: bool) {
    let until = Until::CommandAnswers;
    if is_answering {
        return dispatch(Message::Resolved(until));
    }
    let text =
        "tickbench serve does not answer this page, so nothing runs natively. Open the URL that it printed.";
    dispatch(Message::Notice(Notice { text: text.into(), until }));
}
