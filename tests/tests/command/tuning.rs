//! `--build` and `tickbench tune`.

use crate::BRIEF;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use tickbench_exchange::link::Link;
use tickbench_exchange::sections;
use tickbench_tests::command::{Desk, files_below, finish, result};

/// The feature `fast` spares nearly all its work, and `wrong` changes its answer.
const SUITE: &str = "fn suite() -> tickbench::Suite {
    let mut suite = tickbench::Suite::new(\"Probe\");
    suite.group(\"probe\").case(\"sum\", |b| {
        b.iter(|| {
            let steps = if cfg!(feature = \"wrong\") { 0 } else if cfg!(feature = \"fast\") { 300 } else { 30_000 };
            let wide = (0..steps).fold(3_u128, |product, _| product.wrapping_mul(tickbench::black_box(1)));
            vec![wide as u8; 9].len() + usize::from(cfg!(feature = \"wrong\"))
        });
    });
    suite
}
tickbench::main!(suite);
";
const WINNING: &str = "features=fast+tail-call+lto=thin+allocator=rlsf";

/// The last build in the link that this command makes.
fn linked_module(desk: &Desk, arguments: &str) -> Vec<u8> {
    let link = Link::decode(desk.run(&format!("link {arguments}")).exits(0).stdout.trim()).unwrap();
    sections::builds(&link.module.unwrap()).pop().unwrap().1
}

/// One test, since it builds the crate in a dozen ways.
#[test]
fn the_winner_is_reported_everywhere_and_its_lines_give_the_same_build() {
    let desk = Desk::default();
    desk.run("new mine").exits(0);
    desk.write("mine/src/main.rs", SUITE);
    desk.write("mine/Cargo.toml", desk.read("mine/Cargo.toml") + "\n[features]\nfast = []\nwrong = []\n");
    let files = files_below(&desk.path().join("mine"));

    let tried = format!("{WINNING},features=wrong,features=absent");
    let summary = desk
        .run(&format!("tune mine --on chromium --build {tried} --out r.json --format json"))
        .exits(0)
        .json();
    let (tuning, winner) = (&summary["tuning"], summary["tuning"]["winner"].as_str().unwrap());
    assert!(winner.contains(WINNING) && !winner.contains("wrong"), "{winner}");
    assert!(tuning["speedup"]["low"].as_f64().unwrap() > 1.0);
    let last_with = |switch: &str| {
        let mut all = tuning["tried"].as_array().unwrap().iter();
        all.rfind(|tried| tried["build"].as_str().unwrap().ends_with(switch)).unwrap()
    };
    assert_eq!([WINNING, "wrong"].map(|switch| last_with(switch)["answers_match"].clone()), [true, false]);
    assert!(last_with("absent")["skipped"].as_str().unwrap().contains("absent"));
    let size_with = |switch: &str, key: &str| last_with(switch)[key].as_u64().unwrap();
    assert!(size_with("wasm-opt=3", "gzipped_bytes") < size_with("wasm-opt=3", "bytes"));
    assert!(size_with("wasm-opt=3", "bytes") < size_with(WINNING, "bytes"));
    assert!(tuning["engines"].to_string().contains("Firefox"));
    assert_eq!(files_below(&desk.path().join("mine")), files);

    desk.write("r.link", desk.run("link r.json").exits(0).stdout);
    for shown in ["r.json", "r.json --format html", "r.json --format markdown", "r.link"] {
        let text = desk.run(&format!("report {shown}")).exits(0).stdout;
        for words in ["over native time", "What each switch gave", "[profile.release]", "tail-call"] {
            assert!(text.contains(words), "{words} is not in {text}");
        }
    }
    pasting_gives_the_winner(&desk, winner, &tuning["paste"]);
}

fn pasting_gives_the_winner(desk: &Desk, winner: &str, paste: &Value) {
    let of_switches = linked_module(desk, &format!("mine --build {winner}"));
    let lines = |place: &str| paste[place].as_str().unwrap_or_default();
    desk.write("mine/Cargo.toml", desk.read("mine/Cargo.toml") + lines("Cargo.toml"));
    desk.write("mine/.cargo/config.toml", lines(".cargo/config.toml"));
    desk.write("mine/src/main.rs", SUITE.to_owned() + lines("The module's main file"));
    let afterwards = if lines("After the build").is_empty() { "" } else { " --build wasm-opt=3" };
    let of_lines = linked_module(desk, &format!("mine {}{afterwards}", lines("Cargo's command line").trim()));
    assert!(sections::without_custom_sections(&of_lines) == sections::without_custom_sections(&of_switches));
}

const TELLS_SIMD: &str =
    "language = 'rust'\n[[case]]\nname = 'simd'\ncode = 'cfg!(target_feature = \"simd128\")'";

#[test]
fn builds_travel_in_a_link_and_modules_are_builds_too() {
    let desk = Desk::default();
    desk.write("s.toml", TELLS_SIMD);
    desk.write("a.wasm", linked_module(&desk, "s.toml"));
    desk.write("b.wasm", linked_module(&desk, "s.toml --build simd128"));
    desk.write("sent.link", desk.run("link s.toml --build simd128").exits(0).stdout);
    for (arguments, [first, other]) in [
        ("sent.link", ["default", "simd128"]),
        ("a.wasm b.wasm", ["a.wasm", "b.wasm"]),
        ("s.toml --on chromium --build b.wasm", ["default", "b.wasm"]),
    ] {
        let summary = desk.run(&format!("run {arguments} {BRIEF}")).exits(0).json();
        assert_eq!(summary["comparisons"][0]["baseline"], format!("simd [{first}]"));
        assert!(
            result(&summary, &format!("simd [{other}]"), "chromium")["warnings"]
                .to_string()
                .contains("results-differ")
        );
        assert!(summary["builds"][1].as_str().unwrap().ends_with(" gzipped"));
    }
    assert!(desk.run("code s.toml --build simd128").exits(0).stdout.contains("| ;; simd [simd128]"));
    desk.run("run s.toml --build simd256").refuses("allocator=talc|rlsf");
    desk.run("run s.toml --on chromium --build features=x").refuses("a snippet has no cargo features");
    desk.run("run a.wasm --build lto=fat").refuses("to compile");
    desk.run("tune s.toml --on native").refuses("searches wasm builds");
}

#[test]
fn a_search_that_is_cut_short_says_what_it_has_and_claims_no_gain() {
    let desk = Desk::default();
    desk.write("s.toml", TELLS_SIMD);
    let tuning = &desk.run("tune s.toml --budget 1ms --format json").exits(3).json()["tuning"];
    assert!(tuning["winner"].is_null() && tuning["cut_short"].as_str().unwrap().contains("--budget"));
    assert!(desk.run("tune s.toml --budget 1ms").stdout.contains("No other build was measured"));

    let mut command = desk.command("tune s.toml --format json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(progress.any(|line| line.starts_with("  simd128: ")));
    finish(Command::new("kill").args(["-INT", &child.id().to_string()])).exits(0);
    let output = child.wait_with_output().unwrap();
    let tuning = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["tuning"];
    assert_eq!((output.status.code(), &tuning["winner"]), (Some(130), &Value::Null));
    assert_eq!(
        (&tuning["tried"][1]["build"], &tuning["tried"][1]["answers_match"]),
        (&"simd128".into(), &false.into())
    );
}

#[test]
fn a_build_that_optimises_the_work_away_does_not_win_and_a_case_that_fails_is_named() {
    const FAILING: &str = "[[case]]\nname = 'b'\ncode = 'assert!(black_box(false), \"on purpose\")'";
    let desk = Desk::default();
    let work = "if cfg!(target_feature = \"simd128\") { 0 } else { black_box(300_u64) }";
    let code = format!("for step in 0..{work} {{ black_box(step); }}");
    desk.write("s.toml", format!("language = 'rust'\n[[case]]\nname = 'a'\ncode = '{code}'\n{FAILING}"));
    let tuning = &desk.run("tune s.toml --on node --format json").exits(1).json()["tuning"];
    assert!(tuning["failures"]["b"].as_str().unwrap().contains("on purpose"), "{tuning}");
    assert!(tuning["tried"][1]["skipped"].as_str().unwrap().contains("optimised away"), "{tuning}");
    assert!(!tuning["winner"].to_string().contains("simd128"), "{tuning}");
}
