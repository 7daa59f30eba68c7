use crate::{all_engines, open};
use tickbench_tests::page::Page;

fn wait_for_count(page: &Page, selector: &str, count: usize) {
    page.wait_for(&format!("document.querySelectorAll('{selector}').length === {count}"));
}

#[test]
fn two_tabs_history_and_error_lines() {
    for engine in all_engines() {
        let (page, served) = open(engine, 1280, "/editor");
        let editor = format!("{}#/editor", served.url);
        two_tabs_keep_both_edits(&page, &editor);
        errors_point_at_their_line(&page);
        runs_reopen_as_they_were_and_survive_the_bin(&page, &editor);
        page.assert_sound();
    }
}

fn two_tabs_keep_both_edits(page: &Page, editor: &str) {
    page.fill("title", "First");
    page.in_another_tab(editor, || {
        page.wait_for("document.querySelector('[data-field=title]').value === 'First'");
        page.fill("params", "len = 1k");
    });
    page.wait_for("document.querySelector('[data-field=params]').value === 'len = 1k'");
    page.fill("setting forks", "2");
    page.load(editor);
    assert_eq!(
        page.text("[data-field=title], [data-field=params], [data-field='setting forks']"),
        "First\nlen = 1k\n2"
    );
}

fn errors_point_at_their_line(page: &Page) {
    page.fill("case-code 0", "1;\nnull.x;");
    page.fill("case-code 1", "1;\n2;\nif (len) {");
    page.run();
    page.wait_for("document.querySelectorAll('.cm-lint-marker').length === 2");
    assert_eq!(page.marked_code(), "null.x;\nif (len) {");
    assert!(
        page.text("#cases").contains("brackets do not match")
            && page.text(".headline") == "Every case failed."
    );
}

fn runs_reopen_as_they_were_and_survive_the_bin(page: &Page, editor: &str) {
    page.fill("case-code 0", "return len;");
    page.fill("case-code 1", "return data.length;");
    assert_eq!(page.count("#stale"), 1);
    page.run();
    let shown = page.text("#results .headline, #results .result, #results .context, #results figcaption");
    page.go("/course");
    page.eval("history.back()");
    wait_for_count(page, "#results .headline", 1);

    wait_for_count(page, "#history a", 2);
    page.load(editor);
    wait_for_count(page, "#history a", 2);
    page.eval("document.querySelector('#history button').click()");
    wait_for_count(page, "#history a", 1);
    page.load(editor);
    wait_for_count(page, "[data-do^=restore-run]", 1);
    page.eval("document.querySelector('[data-do^=restore-run]').click()");
    wait_for_count(page, "#history a", 2);
    page.eval("document.querySelector('#history a').click()");
    page.wait_for_text("Your run of");
    assert_eq!(
        page.text("#results .headline, #results .result, #results .context, #results figcaption"),
        shown
    );
}

#[test]
fn the_first_releases_history_moves_over_and_a_double_click_deletes_one_draft() {
    for engine in all_engines() {
        let (page, served) = open(engine, 1280, "/editor");
        let (editor, fixture) = (format!("{}#/editor", served.url), |name: &str| {
            std::fs::read_to_string(tickbench_tests::in_workspace("tests/fixtures/v1").join(name)).unwrap()
        });
        let run = serde_json::json!({ "title": "Old", "lead": "", "link": fixture("snippet.link").trim().split_once('#').unwrap().1 });
        page.eval(&format!(
            "(Object.assign(localStorage, {}), localStorage['tickbench.1.run.3'] = JSON.stringify({run}))",
            fixture("storage.json")
        ));
        page.load(&editor);
        page.wait_for("!Object.keys(localStorage).some(key => key.includes('.run.'))");
        page.load(&editor);
        wait_for_count(&page, "#history a", 2);

        page.fill("example", "1");
        for detail in [1, 2] {
            page.eval(&format!("document.querySelector('[data-do=delete-draft]').dispatchEvent(new MouseEvent('click', {{ bubbles: true, detail: {detail} }}))"));
        }
        page.load(&editor);
        assert_eq!(
            [page.count("[data-field=draft] option"), page.count("#bin [data-do^=restore-draft]")],
            [1, 1]
        );

        page.go("/run/3");
        page.wait_for_text("Your run of");
        assert!(page.count("#senders .bar") > 0 && !page.text("main").contains("not measured here"));
    }
}
