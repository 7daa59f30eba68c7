//! The page in real browsers. These assert structure, never a time.

mod compiler;
mod course;
mod editor;
mod hosting;
mod keeping;
mod libraries;
mod pictures;
mod presenting;
mod room;
mod sandbox;
mod travelling;

use tickbench_tests::command::{Desk, Served};
use tickbench_tests::page::{Engine, Page};

const ENGINES: [Engine; 2] = [Engine::Chromium, Engine::Firefox];

/// WebKit's driver is for Linux only.
fn all_engines() -> impl Iterator<Item = Engine> {
    ENGINES.into_iter().chain(cfg!(target_os = "linux").then_some(Engine::Webkit))
}

/// A page under `tickbench serve`.
fn open(engine: Engine, width: u32, fragment: &str) -> (Page, Served) {
    let served = Desk::default().serve("");
    (Page::open(engine, width, &format!("{}#{fragment}", served.url)), served)
}

/// The fragment of a link to a snippet.
fn link_to(snippet: &str) -> String {
    let desk = Desk::default();
    desk.write("s.toml", snippet);
    desk.run("link s.toml").exits(0).stdout.trim().split_once('#').unwrap().1.to_owned()
}
