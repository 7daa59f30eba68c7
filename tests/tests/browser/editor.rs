use crate::{ENGINES, link_to, open};
use fantoccini::key::Key;
use tickbench_exchange::link::Link;
use tickbench_tests::command::Desk;
use tickbench_tests::page::{Engine, Page};

#[test]
fn neither_undo_nor_a_drop_misplaces_code_and_a_reload_keeps_the_result() {
    let (page, _served) = open(Engine::Chromium, 1280, "/editor");
    let (first, control) = ("[data-field='case-code 0']", char::from(Key::Control));
    let second_code = page.text("[data-field='case-code 1']");
    let first_code = page.text(first);
    let press = |keys: &str| page.send_keys(&format!("{first} .cm-content"), keys);
    press(&format!("{control}a"));
    press(&char::from(Key::Backspace).to_string());
    page.click("[data-do='remove-case 0']");
    press(&format!("{control}z"));
    assert_eq!(page.text(first), second_code);
    page.click("[data-do=undo]");
    assert_eq!(page.text(first), "");
    press(&format!("{control}z"));
    assert_eq!(page.text(first), first_code);

    page.fill("setting forks", "2");
    page.run();
    page.wait_for("document.querySelector('#history')");
    let headline = page.text(".headline");
    page.eval("void (window.isOld = true, location.reload())");
    page.wait_for("!window.isOld && document.querySelector('.headline')");
    assert_eq!(page.text(".headline"), headline);

    dropped_files_are_opened_and_not_pasted(&page);
    an_endless_loop_is_named(&page);
}

fn dropped_files_are_opened_and_not_pasted(page: &Page) {
    let (setup, box_of_setup) = ("[data-field=setup]", "[data-field=setup] .cm-content");
    let before = page.text(setup);
    page.drop_files(box_of_setup, &[("lib.js", "export const pasted = 1;")]);
    page.wait_for("document.querySelector('[data-do^=remove-library]')");
    assert_eq!(page.text(setup), format!("import * as lib from \"./lib.js\";\n{before}"));
    page.send_keys(box_of_setup, &format!("{}z", char::from(Key::Control)));
    assert_eq!(page.text(setup), before);

    page.drop_files(
        box_of_setup,
        &[("s.toml", "title = 'Dropped'\n[[case]]\nname = 'spin'\ncode = 'for (;;);'")],
    );
    page.wait_for("document.querySelector('[data-field=title]').value === 'Dropped'");
    assert_eq!(page.eval("Object.values(localStorage).some(stored => stored.includes('[[case]]'))"), false);

    let link = include_str!("../../fixtures/v1/snippet.link").trim();
    let bare = Link { runs: Vec::new(), ..Link::decode(link).unwrap() }.encode().unwrap();
    page.drop_files(
        "main",
        &[("a.link", link), ("cut.link", &link[..link.len() - 40]), ("bare.link", &bare)],
    );
    page.wait_for("document.querySelector('#screen-open #results .bar')");
    let notice = page.text(".notice");
    assert!(
        notice.contains("cut.link: this link is cut short") && notice.contains("bare.link holds no results"),
        "{notice}"
    );
    page.go("/editor");
}

fn an_endless_loop_is_named(page: &Page) {
    page.fill("setting timeout", "4s");
    page.click("#run");
    page.wait_for("document.querySelector('.status').textContent.includes('“spin”')");
    page.wait_for_text("raise “timeout” (in the settings)");
}

#[track_caller]
fn type_anew(page: &Page, field: &str, language: &str, code: &str) {
    let field_selector = format!("[data-field='{field}']");
    page.fill(field, "");
    page.click(&format!("{field_selector} .cm-content[data-language={language}]"));
    // The editor indents by itself.
    page.type_keys(&code.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"));
    assert_eq!(page.text(&field_selector), code);
    // The words on offer may cover the next field.
    page.press(Key::Escape);
}

/// Lines end in words that begin others, or in a comment, and Enter must still only begin a line.
fn a_whole_benchmark_is_typed_key_by_key(page: &Page) {
    for (field, code) in [
        ("setup", "const n = len\nconst data = Array.from({ length: n }, (_, i) => i)"),
        ("case-code 0", "let s = 0\nfor (const d of data) {\n  s += d\n}\nreturn s"),
        ("case-code 1", "// add each d\nconst last = [data[len - 1]][0]\nreturn last * len / 2"),
    ] {
        type_anew(page, field, "javascript", code);
    }
    page.run();
    assert_eq!([page.count("#results .estimate"), page.count("#results .failure")], [3, 0]);

    page.click("[data-do=add-case]");
    page.fill("case-language 2", "c");
    type_anew(
        page,
        "case-code 2",
        "cpp",
        "int total = 0; // the tot\nif (len) {\n  total++; /* no ret */\n}\nreturn total;",
    );
    page.click("[data-do='remove-case 2']");
}

#[test]
fn a_draft_is_typed_run_shared_and_run_again_by_the_receiver() {
    for engine in ENGINES {
        let (page, served) = open(engine, 1280, "/editor");
        page.fill("title", "<img src=x> Привет 🎉");
        page.fill("setting forks", "2");
        a_whole_benchmark_is_typed_key_by_key(&page);
        page.fill("case-code 1", "");
        let code = "[data-field='case-code 1']";
        let typed_into = &format!("{code} .cm-content");
        page.wait_for("document.querySelector('.cm-content[data-language]')");
        page.send_keys(typed_into, &format!("if (len) {{{0}nope;{0}}}", char::from(Key::Enter)));
        assert_eq!(page.text(code), "if (len) {\n  nope;\n}");
        page.send_keys(typed_into, &format!("{}{}", char::from(Key::Control), char::from(Key::Enter)));
        page.wait_for("document.querySelector('[data-state=done] .failure')");
        assert_eq!(page.marked_code(), "  nope;");

        page.fill("case-code 1", "return data.length * (len - 1) / 2;");
        page.run();
        page.click("[data-do=share]");
        page.wait_for_text("opens only on this machine");
        let link = page.text("#link");
        assert!(link.len() < 2_000 && !link.contains("token"));

        page.load(&link);
        assert_eq!(
            (page.text("h1"), page.count("main img"), page.count("#results .bar")),
            ("<img src=x> Привет 🎉".into(), 0, 0)
        );
        assert!(page.text("#senders").contains("not measured here"));
        page.run();
        assert!(page.text("#senders .headline").contains("(yours)"));
        page.assert_sound();

        page.go(&link[link.find('#').unwrap()..link.len() - 30]);
        page.wait_for_text("This link is cut short");
        page.eval("history.back()");
        page.wait_for_text("not measured here");
        page.load(&format!("{}#/editor", served.url));
        page.wait_for("document.querySelector('#history')");
        assert_eq!(
            (page.text(code), page.count("#history a")),
            ("return data.length * (len - 1) / 2;".into(), 4)
        );
    }
}

#[test]
fn errors_are_marked_and_words_completed_while_typing_and_the_chart_is_saved() {
    let (page, _served) = open(Engine::Chromium, 1280, "/editor");
    let code = "[data-field='case-code 1']";
    page.wait_for("document.querySelector('.cm-content[data-language]')");
    page.fill("case-code 1", "let a = 1;\nlet = = 2;");
    assert_eq!(page.marked_code(), "let = = 2;");
    page.fill("case-code 1", "");
    page.send_keys(&format!("{code} .cm-content"), "return dat");
    page.wait_for("document.querySelector('.cm-completionLabel')?.textContent === 'data'");
    // For a moment after the offer comes up, a key counts as typed before it.
    std::thread::sleep(std::time::Duration::from_millis(200));
    page.press(Key::Tab);
    assert_eq!(page.text(code), "return data");

    page.fill("case-code 1", "return data.length * (len - 1) / 2;");
    page.fill("setting forks", "2");
    page.run();
    let is_in_view = |selector: &str| {
        page.eval(&format!(
            "(scrollTo(0, 0), document.querySelector(\"{selector}\").getBoundingClientRect().bottom < 720)"
        ))
    };
    assert_eq!([is_in_view(code), is_in_view("#results .estimate")], [true, true]);
    page.export("export png");
    assert!(std::fs::read(page.downloaded(".png")).unwrap().starts_with(b"\x89PNG"));
    page.export("export svg");
    assert!(std::fs::read_to_string(page.downloaded(".svg")).unwrap().contains("reduce"));
    page.assert_sound();
}

#[test]
fn full_storage_is_said_and_is_not_fatal() {
    let (page, _served) = open(Engine::Chromium, 1280, "/editor");
    page.eval("(() => { for (let size = 1 << 22, key = 0; size; ) try { localStorage[key++] = 'x'.repeat(size); } catch { size >>= 1; } })()");
    page.fill("setting forks", "2");
    page.wait_for_text("storage is full");
    page.run();
    assert_eq!(page.count("#results .estimate"), 3);
}

#[test]
fn a_rust_link_runs_the_senders_module_and_asks_before_compiling() {
    let link = link_to(
        "language = 'rust'\nsettings = { forks = 2 }\n[[case]]\nname = 'root'\ncode = 'black_box(2.0_f64).sqrt()'",
    );
    let (page, _served) = open(Engine::Chromium, 1280, &link);
    page.wait_for_text("built by the sender");
    page.run();
    assert_eq!(page.text("#results .name"), "root\nempty loop");

    page.click("[data-do=edit]");
    page.fill("case-code 0", "1;\nnope");
    page.click("#run");
    page.wait_for_text("run with your rights");
    page.click("[data-do='confirm true']");
    page.wait_for_text("root, line 2:");
    assert_eq!(page.marked_code(), "nope");
    page.fill("case-code 0", "black_box(3_u64).pow(2)");
    page.click("[data-do=run-natively]");
    page.wait_for("document.querySelector('[data-state=done] .headline')?.textContent.includes('native')");
    page.wait_for("document.querySelectorAll('#history a').length === 2");
}

#[test]
fn a_links_builds_are_compared_and_ones_own_rust_can_be_tuned_and_stopped() {
    let desk = Desk::default();
    desk.write("s.toml", "language = 'rust'\nsettings = { forks = 2 }\n[[case]]\nname = 'root'\ncode = 'black_box(2.0_f64).sqrt()'");
    let link = desk.run("link s.toml --build simd128").exits(0).stdout;
    let (page, _served) = open(Engine::Chromium, 390, link.trim().split_once('#').unwrap().1);
    page.wait_for_text("built by the sender");
    page.run();
    assert!(page.text(".headline").contains("simd128"));
    page.click("[data-do=why]");
    page.wait_for_text("For flame graphs");
    assert_eq!(page.count("[data-do=tune]"), 0, "a link's code is not compiled unasked");

    page.click("[data-do=edit]");
    page.click("[data-do=run-natively]");
    page.click("[data-do='confirm true']");
    page.wait_for("document.querySelector('[data-state=done] .headline')?.textContent.includes('native')");
    page.click("[data-do=why]");
    page.wait_for("document.querySelector('#why .flame')");
    page.click("[data-do=tune]");
    page.wait_for_text("Searching for a faster build");
    page.click("#run");
    page.wait_for_run();
    page.fill("case-code 0", "nope");
    page.run();
    page.wait_for_text("root, line 1:");
    page.assert_sound();
}

#[test]
fn a_dropped_suite_is_listed_and_run_and_a_served_one_follows_its_file() {
    let desk = Desk::default();
    let snippet = |title: &str| format!("title = '{title}'\n[[case]]\nname = 'a'\ncode = 'return 1'");
    desk.write("s.toml", snippet("Before"));
    let served = desk.serve("s.toml");
    let page = Page::open(Engine::Firefox, 1280, &served.url);
    page.wait_for_text("Before");
    desk.write("s.toml", snippet("After"));
    page.wait_for_text("After");

    page.go("/open");
    page.send_keys("input[type=file]", &tickbench_tests::in_workspace("dist/course.wasm").to_string_lossy());
    page.wait_for_text("dead/discarded");
    page.fill("setting filter", "^fold/");
    page.fill("setting forks", "2");
    page.run();
    assert_eq!(page.text("#results .name"), "constant\nfrom state\nempty loop");
}
