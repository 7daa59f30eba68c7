//! Nothing that was typed is lost, or changed unasked.

use super::Page;
use crate::effect::Effect;
use crate::message::Message;
use crate::outcome::Outcome;
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::{Link, Subject};
use tickbench_model::snippet::Snippet;

/// What each case's undo history is filed under.
fn undo_keys(page: &Page) -> Vec<String> {
    let key = |editor: &str| Some(editor.split_once("piece=\"")?.1.split_once('"')?.0.to_owned());
    page.markup().split("data-field=\"case-code ").skip(1).filter_map(key).collect()
}

fn drop_library(page: &mut Page, text: &str) {
    page.send(Message::LibrariesCame { libraries: vec![("./lib.js".into(), text.into())], is_dropped: true });
}

#[test]
fn a_cases_undo_goes_with_it_and_never_to_a_namesake() {
    let mut page = Page::at("#/editor");
    page.click("add-case");
    let keys = undo_keys(&page);
    page.click("remove-case 2");
    page.click("add-case");
    assert_eq!(page.case_names()[2], "case 2");
    let new_key = undo_keys(&page)[2].clone();
    assert!(!keys.contains(&new_key));

    page.type_in("case-name 0", "renamed");
    page.click("move-case-up 1");
    page.click("undo");
    assert_eq!(undo_keys(&page), [&keys[1], &keys[0], &keys[2], &new_key].map(String::clone));
    assert!(page.state.runnable().is_ok(), "two cases have one name");
}

#[test]
fn a_removed_case_waits_in_the_bin_of_its_own_draft() {
    let mut page = Page::at("#/editor");
    let (id, cases) = (page.state.draft.0, page.state.draft.1.snippet.cases.clone());
    page.click("remove-case 0");
    page.type_in("example", "1");
    assert!(!page.shows("put back") && !page.shows("id=\"bin\""));

    let mut page = page.reloaded("#/editor");
    page.type_in("draft", &id.to_string());
    assert!(page.shows("Bin (1)"));
    page.click("put-back 0");
    assert_eq!(page.state.draft.1.snippet.cases, cases);
    page.click("remove-case 0");
    page.click("empty-bin");
    assert!(!page.reloaded("#/editor").shows("id=\"bin\""));
}

#[test]
fn an_import_goes_only_into_a_setup_that_a_script_uses() {
    const IMPORT: &str = "import * as lib from \"./lib.js\";\n";
    let mut page = Page::at("#/editor");
    page.type_in("language", "c");
    let in_c = page.state.draft.1.clone();
    drop_library(&mut page, "first");
    assert!(page.state.draft.1 == in_c && page.shows("Nothing was changed"));

    page.type_in("case-language 1", "js");
    drop_library(&mut page, "first");
    let snippet = &page.state.draft.1.snippet;
    assert_eq!((&snippet.setup, snippet.setup_of(&snippet.cases[1])), (&in_c.snippet.setup, IMPORT));

    let mut page = Page::at("#/editor");
    let shared = page.state.draft.1.snippet.setup.clone();
    page.click("own-setup 0");
    page.click("own-setup 1");
    drop_library(&mut page, "first");
    drop_library(&mut page, "second");
    page.click("undo");
    let snippet = &page.state.draft.1.snippet;
    assert_eq!(
        (&snippet.setup, snippet.setup_of(&snippet.cases[0])),
        (&shared, &*format!("{IMPORT}{shared}"))
    );
    assert_eq!(snippet.libraries["./lib.js"], "first");
}

#[test]
fn a_library_that_arrives_late_stays_out_of_another_draft() {
    let mut page = Page::at("#/editor");
    let url = "https://example.org/a@1.2.3/a.js";
    page.type_in("setup", &format!("import a from '{url}';"));
    page.type_in("example", "1");
    page.send(Message::LibrariesCame { libraries: vec![(url.into(), "text".into())], is_dropped: false });
    assert!(page.state.draft.1.snippet.libraries.is_empty());
}

#[test]
fn a_case_keeps_its_own_language_and_its_setup_when_the_snippets_changes() {
    let mut page = Page::at("#/editor");
    page.type_in("case-language 1", "ts");
    let setup = page.state.draft.1.snippet.setup.clone();
    for (name, language) in [("ts", Language::Ts), ("c", Language::C), ("js", Language::Js)] {
        page.type_in("language", name);
        let snippet = &page.state.draft.1.snippet;
        let languages: Vec<Language> = snippet.cases.iter().map(|case| snippet.language_of(case)).collect();
        assert_eq!((languages, snippet.setup_of(&snippet.cases[1])), (vec![language, Language::Ts], &*setup));
    }
}

#[test]
fn results_without_a_link_go_stale_too() {
    for (field, text) in [("case-code 0", "1"), ("setting forks", "3")] {
        let mut page = Page::at("#/editor");
        page.send(Message::LocalFound(Default::default()));
        page.type_in("language", "rust");
        assert!(matches!(page.click("tune")[..], [Effect::Tune(_)]));
        page.send(Message::Ended(Ok(Some(Box::new(Outcome::default())))));
        page.type_in("title", "no edit of the code");
        assert!(!page.shows("id=\"stale\""));
        page.type_in(field, text);
        assert!(page.shows("id=\"stale\""));
    }
}

#[test]
fn a_copy_of_a_link_has_the_senders_build_after_a_reload() {
    let snippet = Snippet::from_toml("language = 'c'\n[[case]]\nname = 'a'\ncode = 'return 1;'").unwrap();
    let module = b"\0asm\x01\0\0\0".to_vec();
    let link = Link::new(Subject::Snippet(snippet), Some(module.clone()), Default::default());
    let mut page = Page::at(&link.encode().unwrap());
    let [.., Effect::KeepSendersBuild { draft, link: Some(link) }] = &page.click("edit")[..] else {
        panic!()
    };

    let mut page = page.reloaded("#/");
    assert_eq!(page.go("#/editor"), [Effect::LoadSendersBuild { draft: *draft }]);
    page.send(Message::SendersBuildLoaded { draft: *draft, link: link.clone() });
    assert!(matches!(&page.click("run")[..], [Effect::Run(task)] if task.link.module == Some(module)));
}

#[test]
fn c_is_offered_an_each_in_its_own_language() {
    let language_of = |page: &Page, field: &str| {
        let markup = page.markup();
        let element = markup.split_once(&format!("data-field=\"{field}\""))?.1.split_once('>')?.0;
        Some(element.split_once("language=\"")?.1.split_once('"')?.0.to_owned())
    };
    let mut page = Page::at("#/editor");
    page.type_in("case-language 1", "cpp");
    let fields = ["each", "case-each 0", "case-each 1"];
    assert_eq!(fields.map(|field| language_of(&page, field)), [Some("js".into()), None, Some("cpp".into())]);
    page.type_in("language", "c");
    assert_eq!(fields.map(|field| language_of(&page, field)), [Some("c".into()), None, Some("cpp".into())]);
}
