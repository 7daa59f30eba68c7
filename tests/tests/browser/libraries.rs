use crate::{all_engines, link_to, open};
use tickbench_tests::command::Desk;
use tickbench_tests::page::Engine;
use tickbench_tests::static_host::StaticHost;

#[test]
fn a_static_site_runs_typescript_with_dropped_and_fetched_libraries() {
    let (desk, cdn_files) = (Desk::default(), Desk::default());
    desk.run("export --out site").exits(0);
    cdn_files.write("twice@1.2.3/index.js", "export * from './inner.js';");
    cdn_files.write("twice@1.2.3/inner.js", "export function twice(x) { return 2 * x; }");
    let dropped = desk.write(
        "three.min.js",
        "(function (root) { if (typeof module === 'object') module.exports = { value: 3 }; })(this);",
    );
    let (site, cdn) =
        (StaticHost::start_isolated(&desk.path().join("site")), StaticHost::start(cdn_files.path()));
    let page = tickbench_tests::page::Page::open(Engine::Chromium, 1280, &format!("{}#/editor", site.url));
    page.fill("language", "ts");
    page.fill("setting forks", "2");
    page.fill("setup", &format!("import {{ twice }} from '{}twice/index.js';", cdn.url));
    page.click("[data-do^=fetch-library]");
    page.wait_for_text("names no exact version");
    page.fill(
        "setup",
        &format!("import {{ twice }} from '{}twice@1.2.3/index.js';\nconst six: number = 6;", cdn.url),
    );
    assert_eq!(cdn.requests(), [""; 0]);
    page.click("[data-do^=fetch-library]");
    page.wait_for("document.querySelectorAll('[data-do^=remove-library]').length === 2");
    page.send_keys("input[type=file]", &dropped.to_string_lossy());
    page.wait_for("document.querySelectorAll('[data-do^=remove-library]').length === 3");
    page.fill("each", "three.value as number");
    page.fill("case-code 0", "if (twice(input) !== six) throw 'wrong';");
    page.fill("case-code 1", "interface A {\n}\nthrow new Error('third line');");
    page.run();
    assert_eq!(page.text("#results .failure span").lines().next(), Some("line 3: Error: third line"));
    assert!(!page.text("#results .failure span").contains("wrong") && page.count("#results .estimate") > 0);
    assert_eq!(cdn.requests().len(), 2);
}

#[test]
fn a_link_that_uses_the_dom_asks_first_and_stays_in_its_frame() {
    for engine in all_engines() {
        let desk = Desk::default();
        let witness = StaticHost::start(desk.path());
        let attempts = "for (const reach of [() => localStorage.length, () => top.document.title, () => { top.location = url; }]) {
              try { reach(); window.reached = String(reach); } catch {}
            }
            document.body.innerHTML = `<img src='${url}'><link rel=stylesheet href='${url}'><iframe src='${url}'></iframe><p style='background: url(${url})'>a`;
            await fetch(url).catch(() => {});
            await new Promise((resolve) => setTimeout(resolve, 200));
            throw 'reached ' + (window.reached ?? 'nothing');";
        let leaving = "location = url; await new Promise(() => {});";
        let link = link_to(&format!(
            "dom = true\nsettings = {{ timeout = '3s' }}\nsetup = 'const url = \"{}\";'\n\
             [[case]]\nname = 'a'\ncode = \"\"\"{attempts}\"\"\"\n[[case]]\nname = 'b'\ncode = '{leaving}'",
            witness.url
        ));
        let (page, _served) = open(engine, 1280, &link);
        page.click("#run");
        page.wait_for_text("uses the DOM");
        page.click("[data-do='confirm true']");
        page.wait_for("document.querySelectorAll('#results .failure').length === 2");
        let failure = page.text("#results .failure span");
        assert!(failure.starts_with("line 7: reached nothing"), "{engine:?}: {failure}");
        assert_eq!(witness.requests(), [""; 0], "{engine:?}");
    }
}
