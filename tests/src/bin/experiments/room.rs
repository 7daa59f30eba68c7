//! A full room: how soon results reach the projector, and what the command needs for them.

use crate::{Options, header};
use serde_json::{Value, json};
use std::time::Instant;
use tickbench_exchange::room::MAX_REQUEST_BYTES;
use tickbench_tests::command::Desk;
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::room::{Room, dead_code, run_of_dead_code};

const ATTENDEES: usize = 300;

pub fn room(options: &Options) {
    header("All 300 answered | All on the chart | One more on the chart | Peak memory");
    let run = run_of_dead_code(&Desk::default(), "--on chromium");
    for _ in 0..options.repeats.unwrap_or(3) {
        let desk = Desk::default();
        let room = Room::open(&desk, "");
        let projector = Page::open(Engine::Chromium, 1280, &room.presenter_url);
        projector.go("/lesson/dead-code?present=room");
        projector.wait_for_text("0 votes");

        let started = Instant::now();
        room.fill(ATTENDEES, &run);
        let answered = started.elapsed();
        projector.wait_for_text(&format!("{ATTENDEES} results"));
        let (shown, started) = (started.elapsed(), Instant::now());
        room.submit("late", &json!({ "measured": { "topic": dead_code(), "run": run } }));
        projector.wait_for_text(&format!("{} results", ATTENDEES + 1));
        let one_more = started.elapsed();

        println!("| {answered:.2?} | {shown:.2?} | {one_more:.2?} | {} |", peak_memory(&room));
    }
    println!();
    full_room(&run);
}

fn peak_memory(room: &Room) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", room.process.0.id())).unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim().to_owned()
}

/// As many results of a few hundred cases as the journal takes.
fn full_room(run: &Value) {
    header("A full room's record | To draw its chart | To export it | Peak memory");
    let (desk, mut large) = (Desk::default(), run.clone());
    let room = Room::open(&desk, "");
    let rows = run["rows"].as_array().expect("a run has rows");
    let copies = (MAX_REQUEST_BYTES - (8 << 10)) / run["rows"].to_string().len();
    large["rows"] = rows.iter().cycle().take(copies * rows.len()).cloned().collect();
    room.steer_to_dead_code();
    let topics = [dead_code(), json!({ "lesson": { "slug": "loops", "knobs": {} } })];
    let mut submissions = topics.iter().flat_map(|topic| (0..ATTENDEES).map(move |device| (topic, device)));
    let is_refused = |(topic, device): (&Value, usize)| {
        room.submit(&format!("device-{device}"), &json!({ "measured": { "topic": topic, "run": large } })).1["Err"].is_string()
    };
    assert!(submissions.any(is_refused), "the room is not full");
    let started = Instant::now();
    room.board();
    let (drawn, started) = (started.elapsed(), Instant::now());
    let megabytes = room.export("record").len() / 1_000_000;
    println!("| {megabytes} MB | {drawn:.2?} | {:.2?} | {} |", started.elapsed(), peak_memory(&room));
}
