//! As much of GitHub's REST API as one comment takes.

use anyhow::{Result, bail, ensure};
use axum::http::{HeaderMap, Method, Request, StatusCode, header};
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};
use tickbench_network::tls;
use tickbench_os::say;

const REQUEST_LIMIT: Duration = Duration::from_secs(30);
const MOST_TRIES: u32 = 4;
/// A job that waits for longer costs more than running it again.
const LONGEST_WAIT_S: u64 = 300;
/// GitHub asks for this much if it limits a client and names no time.
const UNTOLD_WAIT_S: u64 = 60;
const MOST_PAGES: usize = 100;

pub struct GitHub {
    pub api_url: String,
    /// As `owner/name`.
    pub repository: String,
    pub token: String,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{cause}")]
    Passing { cause: String, wait_s: u64 },
    #[error("GitHub refused: {0}. The job needs `permissions: pull-requests: write`")]
    Forbidden(String),
}

/// Does `work` again after a failure that may pass. It starts over, since a request that failed may have had its effect.
pub fn patiently<T>(mut work: impl FnMut() -> Result<T>) -> Result<T> {
    for tries in 1..MOST_TRIES {
        let result = work();
        let Some(Failure::Passing { cause, wait_s }) =
            result.as_ref().err().and_then(|error| error.downcast_ref())
        else {
            return result;
        };
        ensure!(*wait_s <= LONGEST_WAIT_S, "{cause}. Run this job again in {} minutes", wait_s.div_ceil(60));
        let wait_s = wait_s.max(&u64::from(tries)).to_owned();
        say!("{cause}. Trying again in {wait_s} s.");
        std::thread::sleep(Duration::from_secs(wait_s));
    }
    work()
}

/// How long GitHub asks us to wait, if this answer is a rate limit's.
fn limit_wait_s(status: StatusCode, headers: &HeaderMap, message: &str) -> Option<u64> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let now_s = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs());
    let until_reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let is_limit = status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit");
    let told = number("retry-after").or(until_reset.map(|reset_s| reset_s.saturating_sub(now_s)));
    told.or(is_limit.then_some(UNTOLD_WAIT_S)).filter(|_| is_limit || status == StatusCode::FORBIDDEN)
}

fn next_page(headers: &HeaderMap) -> Option<String> {
    let next =
        headers.get(header::LINK)?.to_str().ok()?.split(',').find(|link| link.contains("rel=\"next\""))?;
    Some(next.split_once('<')?.1.split_once('>')?.0.to_owned())
}

impl GitHub {
    /// The answer, and the address of its next page.
    fn send(&self, method: Method, url: &str, body: Option<Value>) -> Result<(Value, Option<String>)> {
        ensure!(
            url.starts_with(&format!("{}/", self.api_url)),
            "GitHub named a page on another host, which must not get the token"
        );
        let agent = tls::client(url, url.starts_with("http://127.0.0.1"), REQUEST_LIMIT)?;
        let request = Request::builder()
            .method(method)
            .uri(url)
            .header(header::AUTHORIZATION, format!("Bearer {}", self.token))
            .header(header::ACCEPT, "application/vnd.github+json")
            .header(header::USER_AGENT, concat!("tickbench/", env!("CARGO_PKG_VERSION")))
            .header("x-github-api-version", "2022-11-28");
        let sent = match body {
            Some(body) => {
                agent.run(request.header(header::CONTENT_TYPE, "application/json").body(body.to_string())?)
            }
            None => agent.run(request.body(())?),
        };
        let unreachable = |cause: ureq::Error| Failure::Passing {
            cause: format!("GitHub cannot be reached: {cause}"),
            wait_s: 0,
        };
        let mut response = sent.map_err(unreachable)?;
        let answer: Value = serde_json::from_str(&response.body_mut().read_to_string().map_err(unreachable)?)
            .unwrap_or_default();
        let (status, message) = (response.status(), answer["message"].as_str().unwrap_or_default());
        let cause = format!("{status} {message}").trim().to_owned();
        let passing = |wait_s| Failure::Passing { cause: format!("GitHub answered {cause}"), wait_s };
        match limit_wait_s(status, response.headers(), message) {
            _ if status.is_success() => Ok((answer, next_page(response.headers()))),
            Some(wait_s) => bail!(passing(wait_s)),
            None if status.is_server_error() => bail!(passing(0)),
            None if status == StatusCode::FORBIDDEN => bail!(Failure::Forbidden(cause)),
            None => bail!("GitHub answered {cause}"),
        }
    }

    fn url(&self, path: &str) -> String {
        format!("{}/repos/{}/{path}", self.api_url, self.repository)
    }

    /// All of a list that is wanted, over all its pages.
    fn list(&self, first_url: String, is_wanted: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
        let (mut url, mut wanted) = (first_url, Vec::new());
        for _ in 0..MOST_PAGES {
            let (Value::Array(page), next) = self.send(Method::GET, &url, None)? else {
                bail!("GitHub's answer is not a list")
            };
            wanted.extend(page.into_iter().filter(&is_wanted));
            let Some(next) = next else { return Ok(wanted) };
            url = next;
        }
        bail!("GitHub's list has more than {MOST_PAGES} pages")
    }

    /// The open pull requests whose newest commit this is, in that repository.
    pub fn pull_requests_at(&self, hash: &str, head_repository: &str) -> Result<Vec<u64>> {
        let is_at = |pull: &Value| {
            pull["head"]["sha"] == hash && pull["head"]["repo"]["full_name"] == head_repository
        };
        let pulls = self.list(self.url("pulls?state=open&per_page=100"), is_at)?;
        Ok(pulls.iter().filter_map(|pull| pull["number"].as_u64()).collect())
    }

    /// Nothing for an app's token, such as a workflow's, which may not ask.
    fn own_login(&self) -> Result<Option<Value>> {
        match self.send(Method::GET, &format!("{}/user", self.api_url), None) {
            Err(error) if matches!(error.downcast_ref(), Some(Failure::Forbidden(_))) => Ok(None),
            answer => Ok(Some(answer?.0["login"].take())),
        }
    }

    /// Replaces our comment that begins with `mark`, or adds one. Anyone can write the mark, so the author counts too.
    /// One that begins with `better` stays as it is.
    pub fn keep_comment(
        &self,
        pull_request: u64,
        mark: &str,
        body: &str,
        better: Option<&str>,
    ) -> Result<()> {
        let login = self.own_login()?;
        let is_ours = |comment: &Value| {
            let is_by_us = login
                .as_ref()
                .map_or(comment["user"]["type"] == "Bot", |login| comment["user"]["login"] == *login);
            is_by_us && comment["body"].as_str().is_some_and(|body| body.starts_with(mark))
        };
        let comments_url = self.url(&format!("issues/{pull_request}/comments"));
        let ours = self.list(format!("{comments_url}?per_page=100"), is_ours)?;
        let present = ours.first().and_then(|comment| comment["body"].as_str());
        if present.zip(better).is_some_and(|(present, better)| present.starts_with(better)) {
            return Ok(());
        }
        let (method, url) = match ours.first().and_then(|comment| comment["id"].as_u64()) {
            Some(id) => (Method::PATCH, self.url(&format!("issues/comments/{id}"))),
            None => (Method::POST, comments_url),
        };
        self.send(method, &url, Some(json!({ "body": body }))).map(drop)
    }
}
