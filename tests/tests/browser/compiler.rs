//! C, compiled in the page.

use crate::ENGINES;
use tickbench_tests::command::{Desk, files_below};
use tickbench_tests::page::Page;
use tickbench_tests::static_host::StaticHost;

/// Edits the shown link's second case, runs it, and returns the new link.
fn edit_and_share(page: &Page, name: &str) -> String {
    page.fill("case-name 1", name);
    page.fill("case-code 1", &format!("int {name} = 1;\nreturn black_box({name});"));
    page.run();
    assert_eq!(
        page.text("#results .name"),
        format!("bit by bit\n{name}\nempty loop"),
        "{}",
        page.text("#outcome")
    );
    page.click("[data-do=share]");
    page.wait_for("document.querySelector('#link')");
    page.text("#link")
}

#[test]
fn a_c_link_is_run_edited_and_shared_on_a_static_site_and_again_offline() {
    let desk = Desk::default();
    desk.run("export --compiler --out site/deep").exits(0);
    let mut compiler = files_below(&desk.path().join("site/deep"));
    compiler.retain(|(name, _)| name.starts_with("clang-"));
    assert!(compiler.iter().all(|(_, bytes)| bytes.len() < 25 << 20));
    assert!(compiler.iter().any(|(name, _)| name.ends_with("LICENSE.txt")));
    let megabytes = compiler.iter().map(|(_, bytes)| bytes.len() as f64 / 1e6).sum::<f64>().round();

    for engine in ENGINES {
        let host = StaticHost::start(&desk.path().join("site"));
        let line = format!("link @crates/course/lessons/snippets/6-c.toml --base {}deep/", host.url);
        let page = Page::open(engine, 1280, desk.run(&line).exits(0).stdout.trim());
        page.wait_for("crossOriginIsolated && document.querySelector('#run')");
        page.fill("setting forks", "2");
        page.run();
        assert_eq!(page.text("#results .name"), "bit by bit\npopcount\nempty loop");
        page.click("[data-do=edit]");
        page.wait_for_text(&format!("a download of {megabytes} MB"));
        page.wait_for("document.querySelector('.cm-editor')");
        page.load(&format!("{}deep/#/editor", host.url));
        page.wait_for_text("runs as the link's sender built it");
        assert!(!host.requests().iter().any(|path| path.contains("clang")));

        page.fill("case-code 1", "int x = 1;\nreturn nope;");
        page.click("[data-do=fetch-compiler]");
        assert_eq!(page.marked_code(), "return nope;");
        page.click("[data-do='add-case 0']");
        page.fill("case-language 1", "cpp");
        page.fill("case-each 1", "lost = 1;");
        page.fill("case-code 1", "return 1;");
        page.wait_for("document.querySelectorAll('.cm-lint-marker').length === 2");
        assert_eq!(page.marked_code(), "lost = 1;\nreturn nope;");
        page.click("[data-do='remove-case 1']");
        let link = edit_and_share(&page, "online");

        page.wait_for("document.querySelector('#offline-note').hidden");
        drop(host);
        page.load(&link);
        page.run();
        assert_eq!(page.text("#results .name"), "bit by bit\nonline\nempty loop");
        page.click("[data-do=edit]");
        page.wait_for("document.querySelector('.cm-editor')");
        assert_ne!(edit_and_share(&page, "offline"), link);
        page.assert_sound();
    }
}

#[test]
fn a_google_benchmark_file_is_pasted_and_gets_the_files_that_are_dropped() {
    let served = Desk::default().serve("");
    let page = Page::open(ENGINES[0], 1280, &served.url);
    page.go("/editor");
    page.wait_for("document.querySelector('.cm-editor')");
    let function = "#include <vector>\n#include \"n.h\"\nvoid F(benchmark::State &s) { for (auto _ : s) benchmark::DoNotOptimize(n()); }";
    page.fill("case-code 0", &format!("{function}\nBENCHMARK(F)->Arg(3);"));
    page.wait_for_text("opened as a draft of its own");
    page.click("[data-do=fetch-compiler]");
    assert_eq!(page.marked_code(), "#include \"n.h\"");
    page.drop_files("body", &[("n.h", "int n();"), ("n.cc", "int n() {\nreturn nope;\n}"), ("unread.h", "")]);
    page.wait_for("document.querySelector('.file .cm-lint-marker')");
    assert_eq!(page.marked_code(), "return nope;");
    page.fill("define", "nope=1\n");
    page.fill("setting forks", "2");
    page.run();
    assert_eq!(page.text("#results .name"), "F\nempty loop", "{}", page.text("#outcome"));
    assert_eq!(page.text("#results h3"), "arg=3");
    page.click("[data-do=share]");
    page.wait_for("document.querySelector('#link')");
    page.load(&page.text("#link"));
    page.wait_for("document.querySelector('details.file')");
    assert_eq!(page.text("details.file summary"), "n.cc\nn.h");
    page.assert_sound();
}
