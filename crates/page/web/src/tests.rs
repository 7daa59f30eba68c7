//! `update` and the views, without a browser.

mod drafts;
mod lessons;
mod links;
mod messages;
mod pictures;

use crate::effect::Effect;
use crate::message::{Action, Answer, Field, Message, parse};
use crate::state::State;
use crate::storage::Kept;
use crate::update::{first_draft, update};
use crate::view::view;
use std::collections::BTreeMap;
use std::rc::Rc;
use tickbench_abi::protocol::Language;
use tickbench_course::Course;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::relay::Local;
use tickbench_model::snippet::Value;

struct Page {
    state: State,
    stored: BTreeMap<String, String>,
    text_json: String,
    /// What was asked of the pictures and of the live clock, which most tests do not care about.
    drawing: Vec<Effect>,
}

impl Page {
    fn at(fragment: &str) -> Page {
        let built = tickbench_site::course::build(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../course/lessons").as_ref(),
        )
        .unwrap();
        let mut state = State {
            course: Rc::new(Course::from_json(built.course.as_bytes()).unwrap()),
            ..State::default()
        };
        state.draft = first_draft(&state);
        let mut page = Page { state, stored: BTreeMap::new(), text_json: built.text, drawing: Vec::new() };
        page.send(Message::Navigated(fragment.into()));
        page
    }

    /// With nothing but what it had stored.
    fn reloaded(&self, fragment: &str) -> Page {
        let mut page = Page::at("");
        (page.state.kept, page.stored) = (Kept::read(self.stored.clone()), self.stored.clone());
        page.state.shown_runs = self.state.shown_runs.clone();
        page.state.draft = first_draft(&page.state);
        page.go(fragment);
        page
    }

    fn go(&mut self, fragment: &str) -> Vec<Effect> {
        self.send(Message::Navigated(fragment.into()))
    }

    fn shows(&self, text: &str) -> bool {
        self.markup().contains(text)
    }

    /// Carries out navigation and storage, and returns the other effects.
    fn send(&mut self, message: Message) -> Vec<Effect> {
        let mut others = Vec::new();
        for effect in update(&mut self.state, message) {
            match effect {
                Effect::Navigate { fragment, .. } => others.extend(self.send(Message::Navigated(fragment))),
                Effect::Store { key, value: Some(value) } => drop(self.stored.insert(key, value)),
                Effect::Store { key, value: None } => drop(self.stored.remove(&key)),
                Effect::Reveal(_) => {}
                Effect::LoadCourseText => others.extend(
                    self.send(Message::CourseTextCame(serde_json::from_str(&self.text_json).unwrap())),
                ),
                Effect::Draw(_) | Effect::ReadClock { .. } => self.drawing.push(effect),
                other => others.push(other),
            }
        }
        others
    }

    fn click(&mut self, action: &str) -> Vec<Effect> {
        self.send(Message::Clicked(parse(action).unwrap()))
    }

    fn type_in(&mut self, field: &str, text: &str) {
        self.send(Message::Typed(parse(field).unwrap(), text.into()));
    }

    fn case_names(&self) -> Vec<&str> {
        self.state.draft.1.snippet.cases.iter().map(|case| case.name.as_str()).collect()
    }

    fn markup(&self) -> String {
        view(&self.state).into_string()
    }
}

const STORED_LINK: &str = include_str!("../../../../tests/fixtures/v1/snippet.link");

#[test]
fn an_argument_is_read_as_its_variant_takes_it() {
    for (text, action) in [
        ("add-case", Some(Action::AddCase(None))),
        ("add-case 0", Some(Action::AddCase(Some(0)))),
        ("step -1", Some(Action::Step(-1))),
        ("close-door true", Some(Action::CloseDoor(true))),
        ("show-code 1", Some(Action::ShowCode("1".into()))),
        ("show-code a \"b\"", Some(Action::ShowCode("a \"b\"".into()))),
        ("predict x", None),
    ] {
        assert_eq!(parse(text), action);
    }
    assert_eq!(parse("setting param.len"), Some(Field::Setting("param.len".into())));
}

#[test]
fn cases_are_copied_moved_removed_and_put_back() {
    let mut page = Page::at("#/editor");
    ["add-case 0", "move-case-up 2", "remove-case 0"].into_iter().for_each(|action| drop(page.click(action)));
    page.type_in("case-name 0", "typed since");
    page.click("undo");
    assert_eq!(page.case_names(), ["loop", "typed since", "loop 2"]);
    page.click("delete-draft");
    assert_eq!(Kept::read(page.stored.clone()).live_drafts().count(), 0);
    page.click(&format!("restore-draft {}", page.state.screen.deleted_draft.unwrap()));
    assert_eq!(
        Kept::read(page.stored.clone()).drafts.into_values().collect::<Vec<_>>(),
        [page.state.draft.1.clone()]
    );
    assert_eq!(page.case_names().len(), 3);
}

#[test]
fn one_click_adds_the_control_to_one_run_and_keeps_the_settings() {
    let mut page = Page::at("#/lesson/dead-code");
    for (name, value) in [("preset", "quick"), ("precision", "2"), ("budget", "3s")] {
        page.type_in(&format!("setting {name}"), value);
    }
    for (action, control) in [("run-control", Some("true")), ("run", None)] {
        let [Effect::Run(task)] = &page.click(action)[..] else { panic!("{action} ran nothing") };
        assert_eq!(
            ["preset", "precision", "budget", "control"].map(|name| task.link.settings.get(name)),
            [Some("quick"), Some("2"), Some("3s"), control]
        );
        page.send(Message::Ended(Ok(None)));
    }
}

#[test]
fn a_link_runs_nothing_and_overwrites_no_draft() {
    let mut page = Page::at("#/editor");
    page.type_in("title", "mine");
    let (fragment, before) = (STORED_LINK.split_once('#').unwrap().1.trim(), page.stored.clone());
    assert_eq!(page.send(Message::Navigated(fragment[..50].into())), []);
    assert!(page.markup().contains("cut short") && !page.markup().contains("id=\"run\""));
    assert_eq!((page.send(Message::Navigated(fragment.into())), &page.stored), (vec![], &before));
    page.click("edit");
    let titles: Vec<String> =
        Kept::read(page.stored).drafts.into_values().map(|draft| draft.snippet.title).collect();
    assert_eq!(titles, ["mine", "Суммы 🎉"]);
}

#[test]
fn rust_from_a_link_leaves_the_sandbox_only_after_a_confirmation() {
    let mut page =
        Page::at(include_str!("../../../../tests/fixtures/v1/rust.link").split_once('#').unwrap().1);
    page.send(Message::LocalFound(Local::default()));
    assert_eq!((page.click("run-natively"), page.click("confirm false")), (vec![], vec![]));
    assert!(
        matches!(&page.click("run")[..], [Effect::Run(task)] if task.link.module.is_some() && !task.natively)
    );
    page.send(Message::Ended(Ok(None)));
    page.click("edit");
    assert_eq!((page.state.draft.1.snippet.language, page.click("run")), (Language::Rust, vec![]));
    assert!(matches!(&page.click("confirm true")[..], [Effect::Run(task)] if task.link.module.is_none()));
}

#[test]
fn knobs_and_settings_travel_in_the_url_and_leaving_stops_the_run() {
    let mut page = Page::at("#/lesson/dead-code?forks=3");
    page.type_in("setting filter", "^unused-fib/");
    let [Effect::Run(task)] = &page.click("run")[..] else { panic!() };
    let Link { subject: Subject::Lesson { knobs, .. }, settings, .. } = &task.link else { panic!() };
    assert_eq!((knobs["filter"].as_str(), settings.get("forks")), ("^unused-fib/", Some("3")));
    assert!(page.markup().contains("alive by accident") && !page.markup().contains("blackholed"));
    assert_eq!(page.send(Message::Navigated("#/course".into())), [Effect::Stop]);
}

#[test]
fn params_are_read_as_people_type_them() {
    let mut page = Page::at("#/editor");
    page.type_in("params", "len = [10_000, 2.5]\n\n kind=ascii, 'x y',\nflag = true");
    let params = page.state.draft.1.finished().unwrap().params;
    assert_eq!(params["len"], [Value::Whole(10_000), Value::Number(2.5)]);
    assert_eq!(params["kind"], [Value::Text("ascii".into()), Value::Text("x y".into())]);
    page.type_in("params", "len = 10,000");
    assert_eq!(page.click("run"), []);
    assert!(page.markup().contains("Params, line 1: commas separate values"));
}

#[test]
fn what_an_earlier_release_stored_is_read_whole() {
    let items: BTreeMap<String, String> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/v1/storage.json")).unwrap();
    let kept = Kept::read(items);
    assert_eq!(
        (kept.last_draft, kept.old_runs[&2].lead.as_str(), kept.lessons_done.contains("clock")),
        (Some(1), "a takes 1 ns.", true)
    );
    assert_eq!(
        (kept.drafts[&1].finished().unwrap().params["len"].len(), kept.drafts[&1].is_from_link),
        (2, true)
    );
}

#[test]
fn every_knob_of_every_lesson_is_a_valid_setting() {
    let course = Page::at("").state.course;
    for lesson in &course.lessons {
        assert!(lesson.expected < lesson.choices.len() && !lesson.knobs.is_empty(), "{}", lesson.slug);
        for (knob, (value, _)) in
            lesson.knobs.iter().flat_map(|knob| knob.values.iter().map(move |value| (knob, value)))
        {
            assert!(knob.parts.iter().all(|label| lesson.parts.iter().any(|part| part.label == *label)));
            let parts = lesson.plan(&Default::default(), &[(knob.setting.clone(), value.clone())].into()).1;
            parts.iter().for_each(|part| drop(tickbench_model::plan::Plan::parse(&part.settings).unwrap()));
        }
    }
}

/// Runs what is on the screen, and ends it with a record of no rounds.
fn finish_a_run(page: &mut Page) {
    let [.., Effect::Run(task)] = &page.click("run")[..] else { panic!("nothing ran") };
    let record = tickbench_model::record::Record { complete: true, ..Default::default() };
    let outcome = crate::outcome::Outcome::finished(&record, Some(task.link.clone()));
    assert!(matches!(page.send(Message::Ended(Ok(Some(Box::new(outcome)))))[..], [Effect::KeepRun { .. }]));
}

#[test]
fn results_outlast_a_failed_run_and_are_not_shared_with_code_that_was_edited() {
    let mut page = Page::at("#/editor");
    finish_a_run(&mut page);
    page.type_in("case-code 0", "edited");
    page.click("run");
    page.send(Message::Ended(
        Err(tickbench_exchange::relay::ServerError("it did not compile".into()).into()),
    ));
    assert!(page.markup().contains("from before your last edit"));
    page.click("share");
    let link = Link::decode(page.state.screen.share.as_ref().unwrap().as_ref().unwrap()).unwrap();
    assert!(link.runs.is_empty());
    assert!(matches!(link.subject, Subject::Snippet(snippet) if snippet.cases[0].code == "edited"));
}

#[test]
fn a_slide_stays_when_a_knob_turns_and_a_vote_stays_after_the_run() {
    let mut page = Page::at("#/lesson/dead-code?utm_source=x&present=run");
    page.type_in("setting filter", "^unused-hash/");
    assert!(page.markup().contains("id=\"run\""));
    page.send(Message::Pressed("1".into()));
    finish_a_run(&mut page);
    page.send(Message::Pressed("3".into()));
    assert_eq!(page.state.predictions["dead-code"], 0);
}

#[test]
fn an_edited_lesson_keeps_its_settings_and_only_the_helpers_that_it_uses() {
    let mut page = Page::at("#/lesson/dead-code");
    page.click("edit unused-fib");
    let snippet = &page.state.draft.1.snippet;
    assert_eq!(["check-answers", "precision"].map(|name| snippet.settings[name].to_string()), ["false", "5"]);
    assert!(snippet.setup.contains("fn fib") && !snippet.setup.contains("fn mix"));
}

#[test]
fn another_language_opens_its_example_unless_the_code_is_the_users_and_unfinished_work_is_saved() {
    let mut page = Page::at("#/editor");
    page.type_in("language", "rust");
    assert!(page.state.course.examples.iter().any(|example| example.cases
        == page.state.draft.1.snippet.cases
        && example.language == Language::Rust));
    page.type_in("case-code 0", "mine");
    page.type_in("language", "js");
    page.type_in("params", "len");
    assert!(
        matches!(&page.click("save-snippet")[..], [Effect::SaveSnippet { snippet, comment, .. }] if snippet.cases[0].code == "mine" && comment == "#| len\n")
    );
}

#[test]
fn typed_params_come_back_from_a_file_unless_it_was_edited() {
    use tickbench_exchange::inputs::open;
    let mut page = Page::at("#/editor");
    for typed in ["# sizes\nlen = 1k, 2", "len = 1\noops"] {
        page.type_in("params", typed);
        let [Effect::SaveSnippet { snippet, comment, .. }] = &page.click("save-snippet")[..] else {
            panic!()
        };
        let mut reopened = |text: String| {
            let opened = open(&[("s.toml".into(), text.into_bytes())]).unwrap();
            page.send(Message::FilesOpened(Box::new(tickbench_exchange::inputs::OpenedFiles {
                opened,
                left_out: Vec::new(),
                carried: Vec::new(),
            })));
            page.state.draft.1.params.clone()
        };
        assert_eq!(reopened(comment.clone() + &snippet.to_toml()), typed);
        assert_eq!(reopened(format!("{comment}params = {{ n = 7 }}")), "n = 7");
    }
}

#[test]
fn a_library_is_imported_once_and_its_removal_is_undone() {
    let mut page = Page::at("#/editor");
    page.type_in("setup", "import { uniq } from './uniq';");
    page.send(Message::LibrariesCame {
        libraries: vec![("./uniq.js".into(), "text".into())],
        is_dropped: true,
    });
    ["remove-library ./uniq.js", "undo"].into_iter().for_each(|action| drop(page.click(action)));
    let snippet = &page.state.draft.1.snippet;
    assert_eq!((snippet.setup.lines().count(), &*snippet.libraries["./uniq.js"]), (1, "text"));
}

#[test]
fn whatever_keeps_a_draft_from_running_is_in_view() {
    let mut page = Page::at("#/editor");
    for (field, text) in [
        ("frame", "dom"),
        ("html", "<p>"),
        ("frame", "worker"),
        ("each", "1"),
        ("case-code 0", "2"),
        ("language", "rust"),
    ] {
        page.type_in(field, text);
    }
    page.type_in("case-each 0", "");
    let markup = page.markup();
    assert!(
        ["html", "each", "case-each 0"]
            .iter()
            .all(|field| markup.contains(&format!("data-field=\"{field}\"")))
    );
}

#[test]
fn a_stopped_run_leaves_the_finished_one_on_the_screen() {
    let mut page = Page::at("#/editor");
    for (started_unix_ms, is_partial) in [(1, false), (2, true)] {
        page.click("run");
        page.send(Message::Ended(Ok(Some(Box::new(crate::outcome::Outcome {
            started_unix_ms,
            is_partial,
            ..Default::default()
        })))));
    }
    assert_eq!(page.state.outcome().unwrap().started_unix_ms, 1);
}

#[test]
fn a_run_that_is_stopped_before_its_first_round_is_not_called_finished() {
    let mut page = Page::at("#/editor");
    finish_a_run(&mut page);
    page.click("run");
    page.send(Message::Ended(Ok(None)));
    assert!(page.shows("Stopped.") && !page.shows("Finished"));
    finish_a_run(&mut page);
    assert!(page.shows("Finished"));
}

#[test]
fn notices_and_late_listings_stay_behind_and_a_presenter_keeps_their_place() {
    let mut page = Page::at("#/lesson/dead-code?present=question");
    ["Escape", "p"].into_iter().for_each(|key| drop(page.send(Message::Pressed(key.into()))));
    assert!(page.markup().contains("id=\"question\"") && page.markup().contains("presenter"));
    page.send(Message::Notice("stale words".to_owned().into()));
    let epoch = page.state.epoch;
    page.send(Message::Navigated("#/editor".into()));
    let listing = tickbench_report::listing::Listing::new("a", "stale words", None);
    page.send(Message::Answered(epoch, Answer::Wasm(vec![listing])));
    assert!(!page.markup().contains("stale"));
}

#[test]
fn a_link_leaves_its_module_to_the_site_that_holds_it() {
    let open_site = |page: &mut Page, module: &[u8]| {
        let link = Link::new(Subject::Suite("s".into()), Some(module.to_vec()), Default::default());
        page.send(Message::SuiteOpened { link: Box::new(link), is_served: true });
    };
    let mut sender = Page::at("#/suite");
    open_site(&mut sender, b"module");
    sender.click("share");
    let url = sender.state.screen.share.clone().unwrap().unwrap();
    assert_eq!(Link::decode(&url).unwrap().module, None);
    for (module, can_run) in [(&b"module"[..], true), (b"another", false)] {
        let mut reader = Page::at(&url);
        open_site(&mut reader, module);
        assert_eq!(reader.markup().contains("id=\"run\""), can_run);
    }
}

#[test]
fn a_refused_vote_gives_way_and_a_step_ahead_is_no_wandering() {
    use tickbench_exchange::room::{PresenterScreen, RoomUpdate, Topic};
    let mut page = Page::at("#/room");
    page.state.room = Some(Default::default());
    let lead_to = |page: &mut Page, slide: &str| {
        let stage = Some(PresenterScreen {
            fragment: format!("#/lesson/dead-code?present={slide}"),
            topic: Topic::Suite,
        });
        let votes = [("dead-code".to_owned(), 1)].into();
        page.send(Message::RoomHeard(Ok(Box::new(RoomUpdate { stage, votes, ..RoomUpdate::default() }))))
    };
    lead_to(&mut page, "title");
    page.click("step 1");
    lead_to(&mut page, "question");
    assert!(page.markup().contains("id=\"question\""));
    let [Effect::SendToRoom(outgoing)] = &page.click("predict 2")[..] else { panic!() };
    page.send(Message::RoomAnswered(Box::new(outgoing.clone()), Some("too late".into())));
    assert_eq!(page.state.predictions["dead-code"], 1);
}

#[test]
fn views() {
    let main = |fragment: &str| {
        Page::at(fragment).markup().split("<details id=\"settings\"").next().unwrap().replace("><", ">\n<")
    };
    insta::assert_snapshot!("lesson", main("#/lesson/should-you"));
    insta::assert_snapshot!("slide", main("#/lesson/should-you?present=3"));
}

#[test]
fn the_text_that_shows_before_the_module_loads_is_the_first_screens() {
    let (shell, drawn) = (include_str!("../../../../index.html"), Page::at("#/").markup());
    let hero =
        shell.lines().map(str::trim).filter(|line| line.starts_with("<h1>") || line.starts_with("<p>"));
    assert_eq!(hero.filter(|line| drawn.contains(line)).count(), 2);
}

#[test]
fn an_attendee_is_led_to_a_run_but_never_into_one_or_out_of_one() {
    use tickbench_exchange::room::{PresenterScreen, RoomUpdate, Topic};
    let mut page = Page::at("#/room");
    page.state.room = Some(Default::default());
    let lead_to = |page: &mut Page, fragment: &str| {
        let stage = Some(PresenterScreen { fragment: fragment.into(), topic: Topic::Suite });
        page.send(Message::RoomHeard(Ok(Box::new(RoomUpdate { stage, ..RoomUpdate::default() }))))
    };
    assert_eq!(lead_to(&mut page, "#/lesson/dead-code?present=run"), []);
    assert!(matches!(page.click("run")[..], [Effect::Run(_)]));
    assert_eq!(lead_to(&mut page, "#/lesson/loops?present=title"), []);
    assert_eq!(page.state.lesson().unwrap().slug, "dead-code");
    page.send(Message::Ended(Ok(None)));
    assert_eq!(page.state.lesson().unwrap().slug, "loops");
}
