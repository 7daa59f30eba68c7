//! A link is of what the screen shows, and says what it carries.

use super::{Page, STORED_LINK, finish_a_run};
use crate::message::Message;
use tickbench_exchange::link::{Link, Subject};
use tickbench_model::snippet::Snippet;

fn stored_fragment() -> &'static str {
    STORED_LINK.split_once('#').unwrap().1.trim()
}

#[test]
fn there_is_no_link_during_a_run_and_none_outlives_a_change() {
    for fragment in ["#/editor", stored_fragment()] {
        let mut page = Page::at(fragment);
        page.click("run");
        page.click("share");
        assert!(page.shows("data-do=\"share\" disabled") && !page.shows("id=\"link\""));
        page.send(Message::Ended(Ok(None)));
        finish_a_run(&mut page);
        page.click("share");
        assert!(page.shows("id=\"link\""));
        page.type_in("setting forks", "7");
        assert!(!page.shows("id=\"link\""));
    }
}

#[test]
fn the_share_panel_closes() {
    let mut page = Page::at("#/editor");
    page.click("share");
    assert!(page.shows("data-do=\"hide-share\""));
    page.click("hide-share");
    assert!(!page.shows("id=\"link\""));
}

#[test]
fn a_link_does_not_outlive_an_edit_in_another_tab() {
    let (mut page, mut other) = (Page::at("#/editor"), Page::at("#/editor"));
    page.click("share");
    other.type_in("case-code 0", "edited");
    for (key, value) in other.stored {
        page.send(Message::StoredElsewhere(key, Some(value)));
    }
    assert!(page.shows("edited") && !page.shows("id=\"link\""));
}

#[test]
fn merging_names_a_link_that_holds_no_results() {
    let bare = Link { runs: Vec::new(), ..Link::decode(STORED_LINK).unwrap() }.encode().unwrap();
    let mut page = Page::at("#/open");
    page.type_in("pasted-links", &format!("{} {bare}", stored_fragment()));
    page.click("merge");
    assert!(page.shows("Link 2 holds no results.") && !page.state.shown_link().unwrap().runs.is_empty());
}

#[test]
fn a_library_is_listed_wherever_it_can_leave_or_has_arrived() {
    let text = "[libraries]\n'./private.js' = 'export const a = 1'\n[[case]]\nname = 'a'\ncode = 'return 1'";
    let link = Link::new(Subject::Snippet(Snippet::from_toml(text).unwrap()), None, Default::default());
    let lists = |page: &Page| {
        let markup = page.markup();
        markup
            .split("class=\"carried\"")
            .skip(1)
            .filter(|rest| rest.split("</ul>").next().unwrap().contains("private.js"))
            .count()
    };
    let mut page = Page::at(&link.encode().unwrap());
    assert_eq!(lists(&page), 3, "by the code, and beside the one file and the snippet file");
    page.click("edit");
    finish_a_run(&mut page);
    page.click("share");
    assert_eq!(lists(&page), 5, "also beside the record and the link");
}
