//! Messages name the page's controls, and go when their cause does.

use super::{Page, STORED_LINK};
use crate::effect::Effect;
use crate::message::Message;
use crate::notice::{Notice, Until};
use crate::storage::PastRun;
use crate::wording::message;
use tickbench_engine::error::ForkError;
use tickbench_exchange::link::Link;
use tickbench_exchange::read_error::ReadError;
use tickbench_model::plan::offered_settings;
use tickbench_model::snippet::SnippetError;

#[test]
fn each_settings_flag_becomes_the_name_of_its_field() {
    let editor = Page::at("#/editor");
    for label in offered_settings().map(|setting| setting.label) {
        let wanted = format!("Raise “{label}” (in the settings).");
        assert_eq!(
            [format!("Raise --{label}."), format!("Raise `--{label}`.")].map(|text| message(&text)),
            [wanted.clone(), wanted]
        );
        assert!(editor.shows(&format!("<b>{label}")));
    }
}

#[test]
fn no_error_names_a_flag_or_a_files_key() {
    for error in [
        ForkError::TimedOut { timeout_ns: 1e9 }.to_string(),
        ReadError::IsSummary.to_string(),
        SnippetError::NeedsDom.to_string(),
        SnippetError::CaseCount(0).to_string(),
        SnippetError::CallsIterOutsideRust("a".into()).to_string(),
    ] {
        let marks = ["--", " = ", "[[", "_"];
        assert!(marks.iter().any(|mark| error.contains(mark)), "{error}");
        assert!(!marks.iter().any(|mark| message(&error).contains(mark)), "{}", message(&error));
    }
}

#[test]
fn code_and_whole_commands_stay_as_they_are() {
    assert_eq!(
        message("no `x`\n  --time; `a`\n2 | dom = true\nno `y`"),
        "no “x”\n  --time; `a`\n2 | dom = true\nno “y”"
    );
    assert_eq!(message("Try `tickbench run --forks 3` or `"), "Try “tickbench run --forks 3” or `");
}

#[test]
fn links_lessons_and_the_list_of_runs_are_in_the_pages_words() {
    let mut link = Link::decode(STORED_LINK).unwrap();
    link.runs[0].rows[0].error = Some(ForkError::TimedOut { timeout_ns: 1e9 }.to_string());
    assert!(Page::at(&link.encode().unwrap()).shows("raise “timeout” (in the settings)"));

    let mut page = Page::at("#/open");
    let run = PastRun { lead: "`a` is as fast as `<b>`.".into(), ..PastRun::default() };
    page.send(Message::HistoryRead([(1, run)].into()));
    assert!(page.shows("<code>a</code> is as fast as <code>&lt;b&gt;</code>."));

    for lesson in &page.state.course.clone().lessons {
        page.go(&format!("#/lesson/{}", lesson.slug));
        assert!(!page.shows("<code>--"), "{}", lesson.slug);
    }
}

#[test]
fn a_notice_ends_with_its_own_cause_and_no_other() {
    let endings = || {
        [
            (Until::NextAction, Message::Clicked(crate::message::Action::FetchCompiler)),
            (Until::RunEnds, Message::Ended(Ok(None))),
            (Until::RoomAnswers, Message::RoomHeard(Ok(Box::default()))),
            (Until::StorageWorks, Message::Resolved(Until::StorageWorks)),
        ]
    };
    for (until, _) in endings() {
        for (ended, event) in endings() {
            let mut page = Page::at("#/editor");
            page.state.room = Some(Default::default());
            page.click("run");
            page.send(Message::Notice(Notice { text: "some trouble".into(), until }));
            page.send(event);
            assert_eq!(page.shows("some trouble"), until != ended, "{until:?} after {ended:?}");
        }
    }
}

#[test]
fn why_is_brought_into_view() {
    let mut page = Page::at("#/editor");
    super::finish_a_run(&mut page);
    let effects = crate::update::update(&mut page.state, Message::Clicked(crate::message::Action::Why));
    assert!(effects.contains(&Effect::Reveal("why")) && page.shows("id=\"why\""));
}
