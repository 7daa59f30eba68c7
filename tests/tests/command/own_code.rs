use crate::BRIEF;
use tickbench_tests::command::{Desk, result};
use tickbench_tests::in_workspace;

#[test]
fn a_new_suite_runs_keeps_a_baseline_and_meets_it() {
    let desk = Desk::default();
    desk.run("new mine").exits(0);
    let saved =
        desk.run(&format!("run mine --on native,chromium --save-baseline old {BRIEF}")).exits(0).json();
    assert_eq!(saved["results"].as_array().unwrap().len(), 8);

    // The old build must be what runs as the baseline: the new one answers differently.
    let source = desk.read("mine/src/main.rs");
    desk.write(
        "mine/src/main.rs",
        source.replace("sorted.binary_search(&wanted).ok()", "{ tickbench::burn(100_000); None::<u32> }"),
    );
    let met = desk.run("run mine --on native,chromium --filter binary -p len=16 --baseline old --fail-if-slower 100 -f 6 --format json").exits(1);
    assert!(
        met.stderr.contains("search/binary [now] (len=16) on chromium is more than 100% slower"),
        "{}",
        met.stderr
    );
    assert!(
        result(&met.json(), "search/binary [now]", "native")["warnings"]
            .to_string()
            .contains("results-differ")
    );

    desk.write("mine/src/main.rs", source.replace("let search", "let search: u8"));
    desk.run("run mine").refuses("error[E0308]: mismatched types");
}

#[test]
fn a_suite_of_our_own_gets_random_bytes_in_wasm() {
    let desk = Desk::default();
    desk.run("new mine").exits(0);
    let manifest =
        desk.read("mine/Cargo.toml").replace("[dependencies]", "[dependencies]\ngetrandom = '0.3'");
    desk.write("mine/Cargo.toml", manifest);
    let source = desk.read("mine/src/main.rs").replace("let search", "getrandom::u32().unwrap(); let search");
    desk.write("mine/src/main.rs", source);
    desk.run("run mine --on node --test").exits(0);
}

#[test]
fn each_case_meets_its_other_builds() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        "language = 'rust'\n[[case]]\nname = 'simd'\ncode = 'cfg!(target_feature = \"simd128\")'",
    );
    let summary = desk
        .run(&format!("run s.toml --on native,chromium --build simd128,opt-level=s {BRIEF}"))
        .exits(0)
        .json();
    let differs =
        |name| result(&summary, name, "chromium")["warnings"].to_string().contains("results-differ");
    assert_eq!([differs("simd [simd128]"), differs("simd [opt-level=s]")], [true, false]);
    assert_eq!(summary["comparisons"][1]["baseline"], "simd [default]");
    let results = summary["results"].as_array().unwrap().iter();
    let native: Vec<_> =
        results.filter(|line| line["target"] == "native").map(|line| &line["name"]).collect();
    assert_eq!(native, ["simd [default]", "simd [opt-level=s]"]);
    desk.run("run s.toml --build simd128,allocator=talc").refuses("changes nothing natively");
}

#[test]
fn a_rust_snippet_runs_everywhere_and_its_link_asks_before_leaving_the_sandbox() {
    let desk = Desk::default();
    let snippet = "language = 'rust'\nsetup = 'let data: Vec<u64> = (0..len).collect();'\nparams = { len = [9] }\n[[case]]\nname = 'max'\ncode = '''\nlet _ = 1;\ndata.iter().max()'''";
    desk.write("s.toml", snippet);
    let summary = desk.run(&format!("run s.toml --on native,firefox --out r.json {BRIEF}")).exits(0).json();
    assert!(
        result(&summary, "max", "native")["error"].is_null()
            && result(&summary, "max", "firefox")["error"].is_null()
    );

    let link = desk.run("link r.json --base https://example.org/bench/").exits(0).stdout;
    assert!(link.starts_with("https://example.org/bench/#tb1."));
    assert!(desk.run(&format!("report {}", link.trim())).exits(0).stdout.contains("firefox: Firefox"));
    assert_eq!(
        desk.run(&format!("run {} --format json", link.trim())).exits(0).json()["results"][0]["target"],
        "chromium"
    );
    desk.run(&format!("run {} --on native", link.trim())).refuses("runs with your rights");
    desk.run(&format!("run {} --on native --trust", link.trim())).exits(0);

    desk.write("s.toml", snippet.replace("data.iter", "dota.iter"));
    desk.run("run s.toml").refuses("max, line 2:");
    desk.write("s.toml", snippet.replace("data.iter", "if true { data.iter"));
    desk.run("run s.toml").refuses("this `{` is never closed\nmax, line 2:");
    desk.write("s.toml", snippet.replace("data.iter().max()", "data[99]"));
    let failed = desk.run("run s.toml --on native,chromium --format json").exits(1).json();
    assert!(["native", "chromium"].iter().all(|target| {
        result(&failed, "max", target)["error"].as_str().unwrap().starts_with("line 2: panicked")
    }));
}

#[test]
fn a_suite_built_by_an_earlier_release_still_runs() {
    let desk = Desk::default();
    desk.write("s.toml", "language = 'rust'\n[[case]]\nname = 'root'\ncode = 'black_box(2.0_f64).sqrt()'");
    let kept = |name: &str| std::fs::read(in_workspace("tests/fixtures/v1").join(name)).unwrap();
    let link =
        tickbench_exchange::link::Link::decode(&String::from_utf8(kept("rust.link")).unwrap()).unwrap();
    desk.write(".tickbench-baselines/s.toml/old.json", kept("baseline.json"));
    let module = desk.write(".tickbench-baselines/s.toml/old-1/0.wasm", link.module.unwrap());
    let summary = desk.run(&format!("run s.toml --on chromium --baseline old {BRIEF}")).exits(0).json();
    assert_eq!(summary["comparisons"][0]["baseline"], "root [old]");
    assert_eq!(desk.run(&format!("list {}", module.display())).exits(0).stdout, "root\n");
}

#[test]
fn a_native_case_may_use_every_core() {
    let (desk, cores) = (Desk::default(), std::thread::available_parallelism().unwrap());
    let check = format!("assert_eq!(std::thread::available_parallelism().unwrap().get(), {cores});");
    desk.write(
        "s.toml",
        format!("language = 'rust'\nsetup = '{check}'\n[[case]]\nname = 'a'\ncode = '{check}'"),
    );
    assert!(
        result(&desk.run("run s.toml -f 2 --format json").exits(0).json(), "a", "native")["error"].is_null()
    );
}
