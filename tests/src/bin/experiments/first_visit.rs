//! A first visit to the static site, over a slow line from a host that compresses.

use crate::{Options, header};
use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header::IF_NONE_MATCH};
use axum::response::IntoResponse;
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tickbench_tests::in_workspace;
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::static_host::{StaticHost, media_type};

const BITS_PER_S: f64 = 10e6;
const ROUND_TRIP: Duration = Duration::from_millis(20);
/// The service worker fetches these in the background, and the first result does not wait for them.
const LATER: [&str; 5] = ["tools", "typescript", "crossing", "tuning", "course.wasm"];

fn gzipped_site() -> BTreeMap<String, Vec<u8>> {
    let files = in_workspace("dist").read_dir().expect("the site is built").flatten();
    let gzipped = |file: std::fs::DirEntry| {
        let bytes = Command::new("gzip").arg("-c").arg(file.path()).output().expect("gzip is there").stdout;
        (file.file_name().to_string_lossy().into_owned(), bytes)
    };
    files.map(gzipped).collect()
}

fn slow_host(site: Arc<BTreeMap<String, Vec<u8>>>) -> StaticHost {
    let line = Arc::new(tokio::sync::Mutex::new(()));
    StaticHost::of(Router::new().fallback(async move |uri: Uri, request: HeaderMap| {
        tokio::time::sleep(ROUND_TRIP).await;
        let name = Some(&uri.path()[1..]).filter(|name| !name.is_empty()).unwrap_or("index.html");
        let Some(bytes) = site.get(name) else { return StatusCode::NOT_FOUND.into_response() };
        if request.contains_key(IF_NONE_MATCH) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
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
    header("Browser | Text shown | Run can be pressed | First figure");
    for engine in [Engine::Chromium, Engine::Firefox].repeat(options.repeats.unwrap_or(3)) {
        let page = Page::open(engine, 1280, &slow_host(Arc::clone(&site)).url);
        // Another port is another origin, so nothing is cached for it.
        let (host, started) = (slow_host(Arc::clone(&site)), Instant::now());
        page.eval(&format!("void (location.href = {:?})", host.url));
        let since_start = |condition: &str| {
            page.wait_for(&format!("location.href === {:?} && {condition}", host.url));
            started.elapsed()
        };
        let text = since_start("document.querySelector('h1')");
        let ready = since_start("document.querySelector('#run') && !document.querySelector('#run').click()");
        let figure = since_start("document.querySelector('#results .estimate')");
        println!("| {engine:?} | {text:.2?} | {ready:.2?} | {figure:.2?} |");
    }
    let needed = site.iter().filter(|(name, _)| !LATER.iter().any(|later| name.contains(later)));
    let sizes: Vec<(&String, f64)> = needed.map(|(name, bytes)| (name, bytes.len() as f64 / 1e3)).collect();
    println!(
        "\nIt needs {:.0} KB gzipped: {sizes:.0?}",
        sizes.iter().map(|(_, kilobytes)| kilobytes).sum::<f64>()
    );
}
