//! One file, an embed, and a site that is one suite's.

use crate::all_engines;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::static_host::StaticHost;

const SNIPPET: &str = r#"
title = "Sums </script> & <b>more</b>"
setup = "const data = Array.from({ length: 500 }, (_, i) => i);"
settings = { forks = 3 }
case = [{ name = "whole", code = "data.reduce((a, b) => a + b)" }, { name = "<i>first</i>", code = "data[Date.now() & 1]" }]
"#;

fn desk_with_snippet() -> Desk {
    let desk = Desk::default();
    desk.write("s.toml", SNIPPET);
    desk
}

fn url_of(path: &std::path::Path) -> String {
    format!("file://{}", path.display())
}

#[test]
fn a_file_runs_from_the_disk_and_is_saved_again_with_both_results() {
    let desk = desk_with_snippet();
    desk.run("export s.toml --out s.html").exits(0);
    let file = desk.read("s.html");
    let (before_scripts, _) = file.split_once("<script type=\"module\">").unwrap();
    assert!(file.len() < 1_500_000, "{}", file.len());
    assert!(
        ["class=\"headline\"", "class=\"interval\"", "reduce", "&lt;i&gt;first"]
            .iter()
            .all(|part| before_scripts.contains(part))
    );

    for engine in all_engines() {
        let page = Page::open(engine, 390, &url_of(&desk.path().join("s.html")));
        assert_eq!(page.text("h1"), "Sums </script> & <b>more</b>");
        page.run();
        assert!(page.text("#senders").contains("(yours)"), "{}", page.text("#outcome"));
        page.assert_sound();
        // Its driver cannot be told where downloads go.
        if engine == Engine::Webkit {
            page.eval("void (HTMLAnchorElement.prototype.click = () => {}, URL.createObjectURL = async (file) => { window.saved = await file.text(); })");
            page.eval("void (URL.createObjectURL = ((keep) => (file) => (keep(file), 'blob:'))(URL.createObjectURL))");
            page.click("[data-do=save-file]");
            page.wait_for("window.saved");
            desk.write("both.html", page.eval("saved").as_str().unwrap());
        } else {
            page.click("[data-do=save-file]");
            std::fs::copy(page.downloaded(".html"), desk.path().join("both.html")).unwrap();
        }
        assert_eq!(
            desk.run("report both.html --format json").exits(0).json()["results"].as_array().unwrap().len(),
            4
        );
        desk.run("export s.html --out both.html").refuses("the results of more devices");
        page.load(&url_of(&desk.path().join("both.html")));
        page.run();
        assert!(page.text("#senders").contains("(yours)"));
    }
}

#[test]
fn a_stored_file_opens_and_a_damaged_one_says_so() {
    let (desk, stored) = (Desk::default(), in_workspace("tests/fixtures/file-1.html"));
    assert!(desk.run("report @tests/fixtures/file-1.html").exits(0).stdout.contains("reduce"));
    desk.run("run @tests/fixtures/file-1.html --test").exits(0);
    desk.run("export @tests/fixtures/file-1.html --out again.html").exits(0);
    let whole = desk.read("again.html");
    desk.write("cut.html", &whole[..whole.len() / 2]);
    desk.run("report cut.html").exits(0);
    desk.write("stump.html", &whole[..600]);
    desk.run("report stump.html").refuses("this file is cut short");
    desk.write("notes.html", "<p>mine");
    desk.run("export again.html --out notes.html").refuses("not from an earlier export");

    let served = desk.serve("");
    let page = Page::open(Engine::Chromium, 1280, &served.url);
    page.drop_files("body", &[("file.html", &std::fs::read_to_string(stored).unwrap())]);
    page.wait_for("document.querySelector('#senders .headline')");
    page.visit(&url_of(&desk.path().join("cut.html")));
    page.wait_for_text("This file is cut short");
}

#[test]
fn two_embeds_show_their_figure_without_the_module_and_take_turns() {
    let desk = desk_with_snippet();
    desk.run("export s.toml --out site").exits(0);
    assert!(!desk.path().join("site/course.json").exists());
    for engine in all_engines() {
        let site = StaticHost::start(&desk.path().join("site"));
        let page = Page::open(engine, 1280, &site.url);
        page.wait_for("crossOriginIsolated && document.querySelector('#run')");
        assert_eq!(
            [page.eval("document.title").as_str().unwrap(), &page.text(".top a")],
            ["Sums </script> & <b>more</b>", "Sums </script> & <b>more</b>\nOpen"]
        );
        page.run();
        page.click("[data-do=share]");
        page.wait_for_text("opens only on this machine");
        // Another origin has none of the site's files yet.
        let fresh = StaticHost::start(&desk.path().join("site"));
        let lines = page
            .eval("document.querySelector('#embed textarea').value")
            .as_str()
            .unwrap()
            .replace(&site.url, &fresh.url);
        desk.write(
            "blog/index.html",
            format!("<!doctype html><div style='width: 320px'>{lines}</div>{lines}"),
        );
        let blog = StaticHost::start(&desk.path().join("blog"));
        page.visit(&blog.url);

        let fits = |position: u16| {
            // A browser lays out another origin's frame only while it is in view.
            page.eval(&format!("void document.querySelectorAll('iframe')[{position}].scrollIntoView()"));
            let [height, overflows] = page.in_frame(position, || {
                [
                    "Math.ceil(document.querySelector('#app').getBoundingClientRect().height)",
                    "document.documentElement.scrollWidth > innerWidth",
                ]
                .map(|asked| page.eval(asked))
            });
            page.wait_for(&format!(
                "Math.abs(document.querySelectorAll('iframe')[{position}].height - {height}) < 60"
            ));
            assert_eq!(overflows, false);
        };
        for position in [0, 1] {
            page.in_frame(position, || {
                page.wait_for("document.querySelector('.headline') && document.querySelector('.interval')")
            });
            fits(position);
        }
        let names = std::collections::BTreeSet::from_iter(fresh.requests());
        let bytes: u64 = names
            .iter()
            .filter_map(|name| Some(desk.path().join("site").join(name).metadata().ok()?.len()))
            .sum();
        assert!(bytes < 30_000, "{names:?}");

        let watch = "void (window.ran = [], setInterval(() => document.querySelector('[data-running=true]') && ran.push(Date.now()), 20), document.querySelector('#run').click())";
        for position in [0, 1] {
            page.in_frame(position, || page.eval(watch));
        }
        let [first, second] = [0, 1].map(|position| {
            let ends = page.in_frame(position, || {
                page.wait_for_text("(yours)");
                assert!(
                    page.text(".context").matches("clock step").count() == 2,
                    "{}",
                    page.text(".context")
                );
                page.eval("[ran[0], ran.at(-1)]")
            });
            fits(position);
            [0, 1].map(|end| ends[end].as_f64().unwrap())
        });
        assert!(first[1] <= second[0], "{first:?} {second:?}");
    }
}

#[test]
fn an_embeds_address_can_hold_only_a_drawing() {
    let served = Desk::default().serve("");
    let page = Page::open(Engine::Chromium, 390, &served.url);
    let hostile = "<p class=x onclick=alert(1) style=color:red>shown<img src=x onerror=alert(1)><a href=x>a</a><svg><script>alert(1)</script></svg>";
    let packed = page.eval(&format!(
        "new Response(new Blob([{hostile:?}]).stream().pipeThrough(new CompressionStream('deflate'))).bytes().then((bytes) => btoa(String.fromCharCode(...bytes)))"
    ));
    page.visit(&format!("{}embed.html#{}~", served.url.split('?').next().unwrap(), packed.as_str().unwrap()));
    page.wait_for_text("shown");
    assert_eq!(
        page.eval("document.querySelector('#figure p').outerHTML"),
        "<p class=\"x\">shown<svg></svg></p>"
    );
}

#[test]
fn a_link_says_where_it_opens_and_its_site_is_named_once() {
    let desk = desk_with_snippet();
    let run = |line: &str| {
        tickbench_tests::command::finish(
            desk.command(line).env("XDG_CONFIG_HOME", desk.path()).env("HOME", desk.path()),
        )
        .exits(0)
    };
    assert!(run("link s.toml").stderr.contains("only on this machine"));
    desk.run("link s.toml --base https://name:key@example.org/").refuses("password");
    run("link --base https://example.org/bench/");
    desk.write("moved.link", run("link @tests/fixtures/file-1.html").stdout);
    assert!(run("report moved.link").stdout.contains("as fast as"));
    let link = run("link s.toml");
    assert!(
        link.stdout.starts_with("https://example.org/bench/#tb1.") && !link.stderr.contains("this machine")
    );
}
