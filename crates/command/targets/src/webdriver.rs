//! A W3C WebDriver session. It only opens our page, which then measures as it does in any browser. So no timing
//! crosses the endpoint, which may be far away.

use super::fleet::SessionSpec;
use anyhow::{Context, Result, anyhow, bail};
use axum::http::request::Builder;
use axum::http::{Method, Request, header};
use serde_json::{Value, json};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use tickbench_network::tls;
use tickbench_os::interrupt;

/// Selenium Grid queues a request for 300 s by default, and then says why it failed.
const START_LIMIT: Duration = Duration::from_secs(330);
const LOAD_LIMIT: Duration = Duration::from_secs(90);
const BRIEF_LIMIT: Duration = Duration::from_secs(10);
/// Grid ends a session that has had no command for its `session-timeout`, which is at least 10 s.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(5);
const MOST_MESSAGE_CHARS: usize = 400;

/// Ends when it is dropped.
pub struct Session {
    spec: SessionSpec,
    path: String,
    _keep_alive: mpsc::Sender<()>,
}

impl Session {
    pub fn start(spec: &SessionSpec) -> Result<Session> {
        let asking = spec.clone();
        // If we are interrupted first, the thread ends the session that it gets, or else the endpoint does.
        let starting = std::thread::spawn(move || {
            let started = command(&asking, Method::POST, "/session", Some(&asking.request), START_LIMIT)?;
            let id = started["sessionId"].as_str().context("its answer names no session")?;
            Ok(Session::keep_alive(asking, format!("/session/{id}")))
        });
        while !starting.is_finished() {
            interrupt::check()?;
            std::thread::sleep(interrupt::POLL);
        }
        starting.join().map_err(|_| anyhow!("the request failed"))?
    }

    fn keep_alive(spec: SessionSpec, path: String) -> Session {
        let (sender, ended) = mpsc::channel();
        // The driver answers this itself, without waking the page.
        let (asking, timeouts) = (spec.clone(), format!("{path}/timeouts"));
        std::thread::spawn(move || {
            while ended.recv_timeout(KEEP_ALIVE_PERIOD) == Err(RecvTimeoutError::Timeout) {
                drop(command(&asking, Method::GET, &timeouts, None, BRIEF_LIMIT));
            }
        });
        Session { spec, path, _keep_alive: sender }
    }

    pub fn open(&mut self, url: &str) -> Result<()> {
        let (path, body) = (format!("{}/url", self.path), json!({ "url": url }));
        match command(&self.spec, Method::POST, &path, Some(&body), LOAD_LIMIT) {
            Ok(_) => Ok(()),
            // Drivers repeat the URL, whose query holds our own token.
            Err(error) => bail!("{}", error.to_string().split("token").next().unwrap_or_default()),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(command(&self.spec, Method::DELETE, &self.path, None, BRIEF_LIMIT));
    }
}

fn command(
    spec: &SessionSpec,
    method: Method,
    path: &str,
    body: Option<&Value>,
    limit: Duration,
) -> Result<Value> {
    let mut request = Request::builder().method(method).uri(format!("{}{path}", spec.url));
    if let Some(authorization) = &spec.authorization {
        request = request.header(header::AUTHORIZATION, authorization);
    }
    send(spec, request, body, limit).map_err(|error| {
        let said = spec.without_secrets(&format!("{error:#}"));
        anyhow!(said.chars().take(MOST_MESSAGE_CHARS).collect::<String>())
    })
}

fn send(spec: &SessionSpec, request: Builder, body: Option<&Value>, limit: Duration) -> Result<Value> {
    let agent = tls::client(&spec.url, spec.is_on_this_machine(), limit)?;
    let mut response = match body {
        Some(body) => agent.run(
            request.header(header::CONTENT_TYPE, "application/json; charset=utf-8").body(body.to_string())?,
        ),
        None => agent.run(request.body(())?),
    }?;
    let mut answer: Value = serde_json::from_str(&response.body_mut().read_to_string()?).unwrap_or_default();
    match (answer["value"]["message"].as_str(), response.status()) {
        (_, status) if status.is_success() && answer.is_object() => Ok(answer["value"].take()),
        (Some(message), _) => bail!("{message}"),
        (None, status) if status.is_success() => bail!("it does not answer as a WebDriver endpoint does"),
        (None, status) => bail!("it answered {status}"),
    }
}
