//! Published wasm packages as they are: against rivals in JavaScript, and from a cold start against a plain page.

use crate::{Options, header};
use serde_json::Value;
use std::process::Command;
use tickbench_analysis::stats::median;
use tickbench_tests::command::{Desk, finish, result};
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::static_host::StaticHost;

/// Each snippet in tests/fixtures/wasm-packages, with its package and that one's toolchain.
const WASM_PACKAGES: [(&str, &str, &str); 10] = [
    ("xxhash-wasm", "xxhash-wasm@1.1.0", "WAT"),
    ("hash-wasm", "hash-wasm@4.13.0", "clang"),
    ("as-sha256", "@chainsafe/as-sha256@1.2.5", "AssemblyScript"),
    ("libsodium", "libsodium-wrappers@0.8.4", "Emscripten"),
    ("brotli-wasm", "brotli-wasm@3.0.1", "wasm-pack"),
    ("zstd-wasm", "@bokuweb/zstd-wasm@0.0.27", "Emscripten"),
    ("png", "@jsquash/png@3.1.1", "wasm-pack"),
    ("es-module-lexer", "es-module-lexer@3.0.7", "C"),
    ("oniguruma", "vscode-oniguruma@2.0.1", "Emscripten"),
    ("sql", "sql.js@1.17.0", "Emscripten"),
];
const RIVALS: [&str; 5] =
    ["js-xxhash@5.0.1", "@noble/hashes@2.5.1", "fflate@0.8.4", "fast-png@8.0.0", "acorn@8.19.2"];
const TARGETS: [&str; 3] = ["chromium", "firefox", "node"];

fn desk_with_packages() -> Desk {
    let (desk, packages) = (Desk::default(), [&WASM_PACKAGES.map(|package| package.1)[..], &RIVALS].concat());
    let installed = tickbench_installer::npm_install(&packages).expect("npm has them").join("node_modules");
    finish(Command::new("cp").arg("-R").arg(installed).arg(desk.path())).exits(0);
    desk.copy_fixture("wasm-packages", ".");
    desk
}

pub fn packages(options: &Options) {
    header(&format!("Time of wasm ÷ JavaScript | Built with | {}", TARGETS.join(" | ")));
    let (desk, chosen) = (desk_with_packages(), options.chosen(&WASM_PACKAGES.map(|package| package.0)));
    for (snippet, package, toolchain) in
        WASM_PACKAGES.into_iter().filter(|package| chosen.contains(&package.0))
    {
        let summary =
            desk.run(&format!("run {snippet}.toml --on {} --format json", TARGETS.join(","))).json();
        let cells = TARGETS.map(|target| {
            let on_target = |list: &str| {
                summary[list].as_array().into_iter().flatten().filter(move |one| one["target"] == target)
            };
            let error = on_target("results").find_map(|result| result["error"].as_str()).map(String::from);
            let ratio =
                on_target("comparisons").find_map(|comparison| comparison["ratio"]["estimate"].as_f64());
            error.unwrap_or(format!("{:.2}", ratio.unwrap_or(f64::NAN)))
        });
        println!("| {package} | {toolchain} | {} |", cells.join(" | "));
    }
}

/// A package's script, its module if that is apart, and the code of its setup and first call.
struct Start {
    package: &'static str,
    script: &'static str,
    module: Option<&'static str>,
    /// Its import in a snippet, which gives the name that its script gives a page.
    import: &'static str,
    setup: &'static str,
    call: &'static str,
}

const STARTS: [Start; 3] = [
    Start {
        package: "xxhash-wasm",
        script: "umd/xxhash-wasm.js",
        module: None,
        import: "xxhash",
        setup: "const { h32Raw } = await xxhash(), data = new Uint8Array(4096);",
        call: "h32Raw(data, 0)",
    },
    Start {
        package: "vscode-oniguruma",
        script: "release/main.js",
        module: Some("release/onig.wasm"),
        import: "* as onig",
        setup: "await onig.loadWASM(await fetch('node_modules/vscode-oniguruma/release/onig.wasm')); const scanner = new onig.OnigScanner(['[0-9]+x']);",
        call: "scanner.findNextMatchSync('a 12 b 7x', 0).index",
    },
    Start {
        package: "sql.js",
        script: "dist/sql-wasm-browser.js",
        module: Some("dist/sql-wasm-browser.wasm"),
        import: "initSqlJs",
        setup: "const db = new (await initSqlJs()).Database();",
        call: "db.exec('select 1')[0].values[0][0]",
    },
];

/// A fork's own timing loop is wasm, so its engine has done this already. The module has one empty function.
const USE_WASM: &str = "(await WebAssembly.instantiate(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 4, 1, 2, 0, 11))).instance.exports.f();";

/// It has its files before its clock starts, since a cold start leaves the download out.
fn plain_page(Start { package, script, module, setup, call, .. }: &Start, before: &str) -> String {
    let module = module.map_or("null".into(), |path| {
        format!("await (await fetch('node_modules/{package}/{path}')).arrayBuffer()")
    });
    format!(
        "<!doctype html><p id=top></p><script type=module>
        const text = await (await fetch('node_modules/{package}/{script}')).text(), bytes = {module};
        window.fetch = async () => new Response(bytes, {{ headers: {{ 'content-type': 'application/wasm' }} }});
        {before}
        await new Promise((done) => setTimeout(done, 1000));
        const started = performance.now();
        document.head.append(Object.assign(document.createElement('script'), {{ text }}));
        {setup}
        window.answer = {call};
        window.tookMs = performance.now() - started;
        </script>"
    )
}

pub fn cold_page(options: &Options) {
    header(
        "Load and first call, ms | Target | A plain page in a fresh browser | One that has used wasm | Ours | Ours ÷ either page's",
    );
    let desk = desk_with_packages();
    let host = StaticHost::start_isolated(desk.path());
    for target in options.chosen(&["chromium", "firefox"]) {
        for start in &STARTS {
            let Start { package, import, setup, call, .. } = start;
            let in_fresh_browser = |_| {
                let page = Page::open(
                    if target == "firefox" { Engine::Firefox } else { Engine::Chromium },
                    800,
                    &host.url,
                );
                // Asking sooner would disturb it.
                std::thread::sleep(std::time::Duration::from_millis(1_300));
                page.wait_for("window.tookMs");
                page.eval("window.tookMs").as_f64().expect("it is a time")
            };
            let [page_ms, used_ms] = ["", USE_WASM].map(|before| {
                desk.write("index.html", plain_page(start, before));
                median((0..options.repeats.unwrap_or(7)).map(in_fresh_browser))
            });
            desk.write("cold.toml", format!("setup = \"import {import} from '{package}'; {setup}\"\ncase = [{{ name = 'start', code = \"{call}\" }}]"));
            let summary: Value =
                desk.run(&format!("run cold.toml --mode cold --on {target} --format json")).exits(0).json();
            let our_ms =
                result(&summary, "start", target)["ns_per_op"]["estimate"].as_f64().expect("it ran") / 1e6;
            println!(
                "| {package} | {target} | {page_ms:.2} | {used_ms:.2} | {our_ms:.2} | {:.2}, {:.2} |",
                our_ms / page_ms,
                our_ms / used_ms
            );
        }
    }
}
