use crate::all_engines;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use tickbench_tests::command::{Desk, result};
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::static_host::StaticHost;

#[test]
fn an_exported_site_isolates_itself_updates_and_works_offline() {
    for engine in all_engines() {
        let desk = Desk::default();
        desk.run("export --out site/deep/path").exits(0);
        let host = StaticHost::start(&desk.path().join("site"));
        let url = format!("{}deep/path/", host.url);
        let page = Page::open(engine, 1280, &url);
        page.wait_for("crossOriginIsolated && document.querySelector('#clock-line b')");
        // The first visit is over once all is cached. Until then it would itself notice the next export, and reload.
        page.wait_for("caches.match('tickbench-background_bg.wasm.xz')");
        page.wait_for("document.querySelector('#offline-note').hidden");

        desk.run("export @crates/course/lessons/snippets/4-javascript-or-wat.toml --out site/deep/path")
            .exits(0);
        page.load(&url);
        page.wait_for_text("Counting bits");
        page.wait_for("caches.keys().then(keys => keys.length === 1)");

        drop(host);
        page.load(&url);
        page.wait_for_text("Counting bits");
        page.fill("setting forks", "2");
        page.run();
        assert_eq!(page.text("#results .name"), "JavaScript\nWAT\nempty loop");
        assert_eq!(
            (page.text(".failure"), page.text(".context").contains(", isolated")),
            (String::new(), true)
        );
    }
}

#[test]
fn without_a_service_worker_the_site_runs_on_the_coarse_clock() {
    let desk = Desk::default();
    desk.run("export --out .").exits(0);
    std::fs::remove_file(desk.path().join("service-worker.js")).unwrap();
    let host = StaticHost::start(desk.path());
    let page = Page::open(Engine::Firefox, 1280, &format!("{}#/lesson/dead-code?forks=2", host.url));
    page.run();
    assert!(page.text(".context").contains("clock step 1 ms, not isolated"));
    assert_eq!(page.count("#results .estimate"), 5);
}

#[test]
fn any_browser_can_measure_for_the_command_by_opening_its_url() {
    let desk = Desk::default();
    let mut command = desk.command("run --filter ^fold/ --on native,remote -f 2 --format json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    let url = said.find_map(|line| line.ok().filter(|line| line.starts_with("http://127.0.0.1:"))).unwrap();
    let page = Page::open(Engine::Firefox, 1280, &url);
    let summary = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert!(result(&summary, "fold/from state", "firefox")["ns_per_op"]["low"].is_number());
    page.wait_for_text("You can close this tab");
}
