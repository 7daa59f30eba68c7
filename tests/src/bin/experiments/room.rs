//! A full room: how soon results reach the projector, and what the command needs for them.

use crate::{Options, header};
use serde_json::json;
use std::time::Instant;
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
        room.tell("late", &json!({ "measured": { "topic": dead_code(), "run": run } }));
        projector.wait_for_text(&format!("{} results", ATTENDEES + 1));
        let one_more = started.elapsed();

        let status =
            std::fs::read_to_string(format!("/proc/{}/status", room.process.0.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
        println!("| {answered:.2?} | {shown:.2?} | {one_more:.2?} | {peak} |");
    }
}
