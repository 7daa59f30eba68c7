//! A first visit to the static site, over a slow line from a host that compresses.

use crate::{Options, header};
use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header::IF_NONE_MATCH};
use axum::response::IntoResponse;
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::static_host::{StaticHost, media_type};

const BITS_PER_S: f64 = 10e6;
const ROUND_TRIP: Duration = Duration::from_millis(20);

/// The bytes that a host has sent, by file.
type Sent = Arc<Mutex<BTreeMap<String, usize>>>;

fn gzipped_site() -> BTreeMap<String, Vec<u8>> {
    let files = in_workspace("dist").read_dir().expect("the site is built").flatten();
    let gzipped = |file: std::fs::DirEntry| {
        let bytes = Command::new("gzip").arg("-c").arg(file.path()).output().expect("gzip is there").stdout;
        (file.file_name().to_string_lossy().into_owned(), bytes)
    };
    files.map(gzipped).collect()
}

fn slow_host(site: Arc<BTreeMap<String, Vec<u8>>>, sent: Sent) -> StaticHost {
    let line = Arc::new(tokio::sync::Mutex::new(()));
    StaticHost::of(Router::new().fallback(async move |uri: Uri, request: HeaderMap| {
        tokio::time::sleep(ROUND_TRIP).await;
        let name = Some(&uri.path()[1..]).filter(|name| !name.is_empty()).unwrap_or("index.html");
        let Some(bytes) = site.get(name) else { return StatusCode::NOT_FOUND.into_response() };
        if request.contains_key(IF_NONE_MATCH) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        *sent.lock().expect("nothing panics under it").entry(name.into()).or_default() += bytes.len();
        for packets in bytes.chunks(16 << 10) {
            let _turn = line.lock().await;
            tokio::time::sleep(Duration::from_secs_f64(8.0 * packets.len() as f64 / BITS_PER_S)).await;
        }
        ([("content-type", media_type(name)), ("content-encoding", "gzip"), ("etag", "\"1\"")], bytes.clone())
            .into_response()
    }))
}

pub fn first_visit(options: &Options) {
    let site = Arc::new(gzipped_site());
    let desk = Desk::default();
    desk.run("run @tests/suites/chain.toml --out chain.json").exits(0);
    let link = desk.run("link chain.json").exits(0).stdout;
    desk.run("export chain.json --out chain.html").exits(0);
    let embed_bytes: usize = ["embed.html", "embed.css", "embed.js"]
        .map(|name| std::fs::read(in_workspace("dist").join(name)).expect("the site is built").len())
        .iter()
        .sum();
    println!(
        "One file has {} KB. An embed loads {} KB before Run, without gzip.\n",
        desk.read("chain.html").len() / 1_000,
        embed_bytes / 1_000
    );
    let screens = [
        ("home", "/"),
        ("JavaScript link", link.trim().split_once('#').expect("it is a link").1),
        ("editor", "/editor"),
    ];
    header(
        "Browser | Screen | Text shown | Sender's figures | Run can be pressed | First figure | Sent by then",
    );
    for engine in [Engine::Chromium, Engine::Firefox].repeat(options.repeats.unwrap_or(3)) {
        let page = Page::open(engine, 1280, &slow_host(Arc::clone(&site), Sent::default()).url);
        for (screen, fragment) in screens {
            // Another port is another origin, so nothing is cached for it.
            let sent = Sent::default();
            let (host, started) = (slow_host(Arc::clone(&site), Arc::clone(&sent)), Instant::now());
            page.eval(&format!("void (location.href = '{}#{fragment}')", host.url));
            let since_start = |condition: &str| {
                page.wait_for(&format!("location.href.startsWith({:?}) && {condition}", host.url));
                started.elapsed()
            };
            let text = since_start("document.querySelector('h1')");
            let senders = fragment
                .starts_with("tb")
                .then(|| since_start("document.querySelector('#senders .estimate')"));
            let senders = senders.map(|time| format!("{time:.2?}")).unwrap_or_default();
            let ready =
                since_start("document.querySelector('#run') && !document.querySelector('#run').click()");
            let figure = since_start("document.querySelector('#results .estimate')");
            let sent = sent.lock().expect("nothing panics under it").clone();
            eprintln!("  {sent:?}");
            let kilobytes = sent.values().sum::<usize>() / 1_000;
            println!(
                "| {engine:?} | {screen} | {text:.2?} | {senders} | {ready:.2?} | {figure:.2?} | {kilobytes} KB |"
            );
        }
    }
}
