//! `tickbench comment`, against a stand-in for the parts of GitHub's documented REST API that it uses.

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use tickbench_tests::command::{Desk, Ran, finish};
use tickbench_tests::simulation::{Body, CHROMIUM_ISOLATED, Machine, simulate};
use tickbench_tests::static_host::StaticHost;

const MOST_COMMENT_CHARS: usize = 65_536;
const HASH: &str = "0123456789012345678901234567890123456789";

struct Mishap {
    status: u16,
    headers: Vec<(&'static str, &'static str)>,
    message: &'static str,
    /// The request is carried out before it is answered so.
    has_effect: bool,
}

#[derive(Default)]
struct State {
    comments: Vec<Value>,
    /// Each meets one request that writes.
    mishaps: VecDeque<Mishap>,
}

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), json!({ "message": message }).to_string()).into_response()
}

fn page_of(all: &[Value], uri: &Uri, host: &str) -> Response {
    let asked = |name: &str| uri.query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.parse().ok());
    let (size, page): (usize, usize) =
        (asked("per_page=").unwrap_or(30).min(100), asked("page=").unwrap_or(1));
    let link = |page: usize, kind: &str| {
        format!("<http://{host}{}?per_page={size}&page={page}>; rel=\"{kind}\"", uri.path())
    };
    let links = [Some(link(1, "first")), (page * size < all.len()).then(|| link(page + 1, "next"))];
    let items = json!(all.chunks(size).nth(page - 1).unwrap_or_default());
    ([("link", links.into_iter().flatten().collect::<Vec<_>>().join(", "))], items.to_string())
        .into_response()
}

impl State {
    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, body: &str) -> Response {
        if headers["authorization"] != "Bearer the-token" || !headers.contains_key("user-agent") {
            return refusal(401, "Bad credentials");
        }
        let host = headers["host"].to_str().unwrap();
        let pull = |number: usize, hash: &str, from: &str| json!({ "number": number, "head": { "sha": hash, "repo": { "full_name": from } } });
        match (method.as_str(), uri.path()) {
            ("GET", "/user") => refusal(403, "Resource not accessible by integration"),
            ("GET", "/repos/a/b/pulls") => {
                let others = (10..130).map(|number| pull(number, "other", "a/b"));
                page_of(
                    &others.chain([pull(8, HASH, "copy/b"), pull(7, HASH, "fork/b")]).collect::<Vec<_>>(),
                    uri,
                    host,
                )
            }
            ("GET", "/repos/a/b/issues/7/comments") => page_of(&self.comments, uri, host),
            _ => {
                let Some(mishap) = self.mishaps.pop_front() else {
                    return self.write(method, uri.path(), body);
                };
                if mishap.has_effect {
                    self.write(method, uri.path(), body);
                }
                let mut response = refusal(mishap.status, mishap.message);
                for (name, value) in mishap.headers {
                    response.headers_mut().insert(name, value.parse().unwrap());
                }
                response
            }
        }
    }

    fn write(&mut self, method: &Method, path: &str, body: &str) -> Response {
        let text = serde_json::from_str::<Value>(body).unwrap()["body"].take();
        if text.as_str().unwrap().chars().count() > MOST_COMMENT_CHARS {
            return refusal(422, "Validation Failed");
        }
        let id = path.strip_prefix("/repos/a/b/issues/comments/").map(|id| id.parse::<usize>().unwrap());
        match (method.as_str(), id) {
            ("PATCH", Some(id)) => self.comments[id]["body"] = text,
            ("POST", None) if path == "/repos/a/b/issues/7/comments" => self.add("Bot", text),
            _ => return refusal(404, "Not Found"),
        }
        "{}".into_response()
    }

    fn add(&mut self, kind: &str, body: Value) {
        self.comments.push(json!({ "id": self.comments.len(), "user": { "type": kind }, "body": body }));
    }
}

struct StandIn {
    state: Arc<Mutex<State>>,
    host: StaticHost,
    desk: Desk,
}

impl StandIn {
    fn start() -> StandIn {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let answer = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            shared.lock().unwrap().answer(&method, &uri, &headers, &body)
        };
        StandIn { state, host: StaticHost::of(Router::new().fallback(answer)), desk: Desk::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn write_record(&self, cases: usize, name: &str) {
        let settings = [("forks", "2"), ("iterations", "2")];
        let mut record =
            simulate(Machine::quiet(CHROMIUM_ISOLATED), &vec![Body::of(300.0); cases], &settings, 1).record;
        record.cases.iter_mut().for_each(|case| case.key.name += name);
        self.desk.write("record.json", tickbench_exchange::formats::write_record(&record));
    }

    fn comment_on(&self, event_name: &str, event: &Value) -> Ran {
        finish(
            self.desk
                .command("comment record.json --name mine")
                .env("GITHUB_EVENT_PATH", self.desk.write("event.json", event.to_string()))
                .envs([("GITHUB_EVENT_NAME", event_name), ("GITHUB_API_URL", &self.host.url)])
                .envs([("GITHUB_REPOSITORY", "a/b"), ("GITHUB_TOKEN", "the-token")]),
        )
    }

    /// As after a fork's run.
    fn comment_at(&self, hash: &str) -> Ran {
        let run = json!({ "event": "pull_request", "head_sha": hash, "head_repository": { "full_name": "fork/b" } });
        self.comment_on("workflow_run", &json!({ "workflow_run": run }))
    }

    /// There must be just one.
    fn our_comment(&self) -> String {
        let state = self.state();
        let ours: Vec<&Value> =
            state.comments.iter().filter(|comment| comment["user"]["type"] == "Bot").collect();
        assert_eq!(ours.len(), 1);
        ours[0]["body"].as_str().unwrap().to_owned()
    }
}

#[test]
fn one_comment_is_kept_up_to_date_among_many_and_a_forks_words_stay_text() {
    let github = StandIn::start();
    let planted = json!("<!-- tickbench: mine -->");
    (0..150).for_each(|_| github.state().add("User", planted.clone()));
    github.write_record(2, " <img src=x> @everyone [a](https://example.org)");
    github.comment_at(HASH).exits(0);
    let first = github.our_comment();
    assert!(first.contains("everyone") && first.contains(HASH), "{first}");
    let outside_code: String = first.split('`').step_by(2).collect();
    assert!([" <img", " @everyone", "[a]("].iter().all(|live| !outside_code.contains(live)), "{first}");

    github.write_record(600, &"ü".repeat(60));
    github.comment_at(HASH).exits(0);
    assert!(github.our_comment().contains("The rest does not fit"));
    std::fs::remove_file(github.desk.path().join("record.json")).unwrap();
    assert!(github.comment_at("older").exits(0).stderr.contains("out of date"));
    assert!(github.our_comment().contains("The rest does not fit"));
    github.comment_at(HASH).exits(0);
    let after = |conclusion: &str| {
        let run = json!({ "event": "pull_request", "head_sha": HASH, "conclusion": conclusion });
        github.comment_on("workflow_run", &json!({ "workflow_run": run }))
    };
    assert!(after("action_required").exits(0).stderr.contains("awaits approval"));
    after("success").refuses("was not fetched");
    assert!(github.our_comment().contains("The rest does not fit"));

    github.state().comments[150]["body"] = json!("<!-- tickbench: mine -->\n### mine at an older commit");
    github.comment_at(HASH).exits(0);
    assert!(github.our_comment().contains("did not run"));
    assert!(github.state().comments[..150].iter().all(|comment| comment["body"] == planted));
}

#[test]
fn a_forks_own_job_writes_nothing() {
    let github = StandIn::start();
    let event = json!({ "pull_request": { "head": { "sha": HASH, "repo": { "full_name": "fork/b" } } } });
    assert!(github.comment_on("pull_request", &event).exits(0).stderr.contains("workflow_run"));
    github.comment_on("pull_request_target", &event).refuses("not pull_request_target");
    assert!(github.state().comments.is_empty());
}

#[test]
fn what_may_pass_is_tried_again_and_what_will_not_is_said() {
    let github = StandIn::start();
    github.write_record(2, "");
    let mishap = |status, headers: &[_], message| Mishap {
        status,
        headers: headers.into(),
        message,
        has_effect: status == 502,
    };
    let limit = "You have exceeded a secondary rate limit";
    github.state().mishaps =
        [mishap(502, &[], "Server Error"), mishap(403, &[("retry-after", "1")], limit)].into();
    assert_eq!(github.comment_at(HASH).exits(0).stderr.matches("Trying again").count(), 2);
    assert!(github.our_comment().contains("ns"));

    let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "99999999999")];
    for (mishap, remedy) in [
        (mishap(403, &spent, "API rate limit exceeded"), "Run this job again in"),
        (mishap(403, &[], "Resource not accessible by integration"), "pull-requests: write"),
        (mishap(422, &[], "Validation Failed"), "422"),
    ] {
        github.state().mishaps.push_back(mishap);
        github.comment_at(HASH).refuses(remedy);
    }
}
