//! A crate with its glue, cold starts, and packages that fetch their module.

use crate::BRIEF;
use tickbench_tests::command::{Desk, error, result};

const LIBRARY: &str = r#"
use wasm_bindgen::prelude::*;
mod counting;
pub use counting::*;
#[wasm_bindgen]
pub fn takes_anything(_: JsValue) {}
"#;
const COUNTING: &str = r#"
#[wasm_bindgen::prelude::wasm_bindgen(js_name = countWords)]
pub fn count(text: &str) -> usize {
    assert!(!cfg!(feature = "broken") && include_str!("../state.txt") == "sound");
    text.split_whitespace().count()
}"#;

fn desk_with_crate() -> Desk {
    let (desk, bindgen) = (Desk::default(), tickbench_installer::WASM_BINDGEN);
    desk.write(
        "Cargo.toml",
        format!("package = {{ name = 'my-words', edition = '2021' }}\nlib.crate-type = ['cdylib']\nfeatures.broken = []\ndependencies.wasm-bindgen = '={bindgen}'"),
    );
    for (path, text) in [("src/lib.rs", LIBRARY), ("src/counting.rs", COUNTING), ("state.txt", "sound")] {
        desk.write(path, text);
    }
    desk
}

#[test]
fn a_crate_gets_a_snippet_that_calls_it_inside_and_through_its_glue() {
    let desk = desk_with_crate();
    desk.run("new words.toml").exits(0);
    assert!(desk.read("words.toml").contains("# No call was written for takes_anything."));
    let summary = desk.run(&format!("run words.toml --on native,node {BRIEF}")).exits(0).json();
    for (name, target) in
        [("count inside", "native"), ("count inside", "node"), ("count through the glue", "node")]
    {
        let result = result(&summary, name, target);
        assert!(
            result["ns_per_op"]["estimate"].is_number() && !result["warnings"].to_string().contains("differ"),
            "{result}"
        );
    }
    assert!(!desk.path().join("Cargo.lock").exists() && !desk.path().join("target").exists());

    desk.write("rival.toml", desk.read("words.toml") + "\n[[case]]\nname = 'rival'\ncode = 'return 1;'");
    let with_switch =
        desk.run(&format!("run rival.toml --on node --build opt-level=s {BRIEF}")).exits(0).json();
    assert_eq!(with_switch["comparisons"].as_array().unwrap().len(), 2, "{with_switch}");
    assert!(with_switch["removed"][0].is_null(), "{with_switch}");

    let (link, elsewhere) = (desk.run("link words.toml").exits(0), Desk::default());
    assert!(link.stderr.contains("state.txt") && link.stderr.contains("my_words_bg.wasm"), "{}", link.stderr);
    elsewhere.write("words.link", link.stdout);
    elsewhere.run("run words.link --test").exits(0);
    elsewhere.run("run words.link --test --on native --trust").refuses("a crate that did not come with it");

    // Both ways of calling it must get the crate as it is now, and with the features that were asked for.
    let failed_calls = |flags: &str| {
        let summary =
            desk.run(&format!("run words.toml --on node --test --format json{flags}")).exits(1).json();
        ["count inside", "count through the glue"].map(|name| !error(&summary, name, "node").is_empty())
    };
    assert_eq!(failed_calls(" --features broken"), [true; 2]);
    desk.write("state.txt", "edited");
    assert_eq!(failed_calls(""), [true; 2]);
    desk.write("src/counting.rs", "pub fn count(");
    desk.run("run words.toml --on node").refuses("src/counting.rs:1");
}

/// A package that fetches its module by URL, and asks for Node's files only if it finds itself in Node.
fn install_fetcher(desk: &Desk, name: &str, answer: u32) {
    let module = format!("(module (func (export \"answer\") (result i32) i32.const {answer}))");
    desk.write(&format!("node_modules/{name}/lib/code.wasm"), tickbench_wasmtext::assemble(&module).unwrap());
    desk.write(
        &format!("node_modules/{name}/index.js"),
        "const url = new URL('lib/code.wasm', import.meta.url);
        const bytes = globalThis.process ? (await import('node:fs')).readFileSync(url) : await (await fetch(url)).arrayBuffer();
        export const { answer } = (await WebAssembly.instantiate(bytes)).instance.exports;",
    );
}

const FETCHERS: &str = r#"
[[case]]
name = "imported"
setup = "import { answer } from 'one';"
code = "if (answer() !== 1) throw 'wrong module';"
[[case]]
name = "lazy"
setup = "const load = () => import('two');"
code = "if ((await load()).answer() !== 2) throw 'wrong module';"
"#;

#[test]
fn what_packages_fetch_is_carried_listed_and_weighed() {
    let desk = Desk::default();
    install_fetcher(&desk, "one", 1);
    install_fetcher(&desk, "two", 2);
    desk.write("s.toml", FETCHERS);
    let link = desk.run("link s.toml").exits(0);
    assert!(
        ["one", "two"].iter().all(|name| link.stderr.contains(&format!("node_modules/{name}/lib/code.wasm")))
    );

    let elsewhere = Desk::default();
    elsewhere.write("s.link", link.stdout);
    let on_targets = "--on chromium,node --mode cold --download 1Mbit/s -f 2 --format json";
    for summary in [
        desk.run(&format!("run s.toml {on_targets}")),
        elsewhere.run("run s.link --mode cold -f 2 --format json"),
    ] {
        for result in summary.exits(0).json()["results"].as_array().unwrap() {
            let cold = &result["cold"];
            assert!(
                cold["bytes"].as_u64() > Some(100) && cold["gzipped_bytes"].as_u64() > Some(100),
                "{result}"
            );
            assert!(
                cold["load_ns"]["low"].is_number() && cold["first_call_ns"]["estimate"].is_number(),
                "{result}"
            );
        }
    }

    desk.write(
        "shared.toml",
        "setup = 'import { answer } from \"one\";'\ncase = [{ code = 'answer()' }, { code = '1' }]",
    );
    desk.run("run shared.toml --mode cold --on node").refuses("give each [[case]] a setup of its own");
    desk.run("run s.toml --download 1Mbit/s --on node").refuses("download is for the mode cold");
}

#[test]
fn a_library_that_can_be_set_up_only_once_runs() {
    let desk = Desk::default();
    desk.write(
        "once.mjs",
        "let isOpen; export function open() { if (isOpen) throw 'twice'; isOpen = true; return [1]; }",
    );
    desk.write(
        "s.toml",
        "setup = 'import { open } from \"./once.mjs\"; const a = open();'\ncase = [{ code = 'a[0]' }]",
    );
    desk.run("run s.toml --on node,chromium -f 2").exits(0);
}

#[test]
fn a_stored_link_whose_cases_carry_files_still_runs() {
    Desk::default().run("run @tests/fixtures/fetched-1.link --test").exits(0);
}
