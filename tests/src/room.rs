//! A room, and attendees that are only requests.

use crate::command::{Desk, Running};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use tickbench_exchange::link::Link;

pub struct Room {
    pub presenter_url: String,
    pub attendees_url: String,
    pub process: Running,
}

impl Room {
    /// On a free port of loopback, or on the port that the desk's room had before.
    pub fn open(desk: &Desk, arguments: &str) -> Room {
        Room::start(desk.command(format!("room --listen 127.0.0.1:0 {arguments}").trim()))
    }

    pub fn start(mut command: Command) -> Room {
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("the command starts");
        let mut lines =
            BufReader::new(child.stdout.take().expect("it was piped")).lines().map_while(Result::ok);
        let mut url = || lines.next().expect("it prints two URLs");
        Room { presenter_url: url(), attendees_url: url(), process: Running(child) }
    }

    pub fn as_presenter(&self, route: &str, body: &Value) -> Value {
        post(&self.presenter_url, route, body).1["Ok"].take()
    }

    pub fn export(&self, format: &str) -> String {
        post_with(&self.presenter_url, "room/export", &json!(format), &[]).1
    }

    pub fn submit(&self, device: &str, submission: &Value) -> (u16, Value) {
        post(&self.attendees_url, "room/submit", &json!({ "device": device, "submission": submission }))
    }

    pub fn steer_to_dead_code(&self) {
        self.as_presenter(
            "room/direct",
            &json!({ "steer": { "fragment": "#/lesson/dead-code", "topic": dead_code() } }),
        );
    }

    pub fn board(&self) -> Value {
        self.as_presenter("room/watch", &json!({ "device": "" }))["board"].take()
    }

    /// So many attendees at once each join, give a name, vote, and report a copy of `run` under one of three engines.
    pub fn fill(&self, attendees: usize, run: &Value) {
        let attend = |number: usize| {
            let (device, mut run) = (format!("device-{number}"), run.clone());
            run["target"] = ["chromium", "webkit", "chromium", "firefox"][number % 4].into();
            let spread = 0.6 + 0.8 * fastrand::Rng::with_seed(number as u64).f64();
            run["finding"]["ratio"] = json!([8.0, 7.5, 8.5].map(|ratio| ratio * spread));
            assert_eq!(post(&self.attendees_url, "room/follow", &json!({ "device": device })).0, 200);
            for submission in [
                json!({ "named": format!("Simulated {number}") }),
                json!({ "voted": { "lesson": "dead-code", "choice": number % 3 } }),
                json!({ "measured": { "topic": dead_code(), "run": run } }),
            ] {
                assert_eq!(self.submit(&device, &submission), (200, json!({ "Ok": null })));
            }
        };
        std::thread::scope(|scope| {
            (0..attendees).for_each(|number| drop(scope.spawn(move || attend(number))))
        });
    }
}

pub fn dead_code() -> Value {
    json!({ "lesson": { "slug": "dead-code", "knobs": {} } })
}

/// The figures of a real run of that lesson.
pub fn run_of_dead_code(desk: &Desk, arguments: &str) -> Value {
    desk.run(&format!("run --lesson dead-code --out run.json {arguments}")).exits(0);
    let record = tickbench_exchange::formats::read_record(&desk.read("run.json")).expect("it is a record");
    json!(Link::of_record(&record).expect("it holds its link").runs[0])
}

/// With the secret in `url`. Returns the status, and the answer if it is JSON.
pub fn post(url: &str, route: &str, body: &Value) -> (u16, Value) {
    let (status, text) = post_with(url, route, body, &[]);
    (status, serde_json::from_str(&text).unwrap_or_default())
}

pub fn post_with(url: &str, route: &str, body: &Value, headers: &[(&str, &str)]) -> (u16, String) {
    let (site, query) = url.split_once('?').expect("it has a query");
    let secret = query.split(['=', '#']).nth(1).unwrap_or_default();
    let request =
        ureq::post(format!("{site}{route}")).config().proxy(None).http_status_as_error(false).build();
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let mut response =
        request.header("x-tickbench-token", secret).send(body.to_string()).expect("the room answers");
    let text = response.body_mut().with_config().limit(u64::MAX).read_to_string().unwrap_or_default();
    (response.status().as_u16(), text)
}
