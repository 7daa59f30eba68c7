//! Practice runs, and a lesson in a room.

use super::Page;
use crate::effect::Effect;
use crate::error::PageError;
use crate::message::Message;
use crate::outcome::Outcome;
use crate::room::{Outgoing, Room};
use tickbench_exchange::room::{PresenterAction, RoomUpdate};
use tickbench_report::figures::Run;

const QUESTION: &str = "#/lesson/dead-code?present=question";

/// Runs what is on the screen. Returns what the page then sends to its room.
fn run(page: &mut Page, is_partial: bool) -> Vec<Effect> {
    page.state.now_unix_ms += 1;
    let Some(Effect::Run(task)) =
        page.click("run").into_iter().find(|effect| matches!(effect, Effect::Run(_)))
    else {
        panic!("nothing ran")
    };
    let (mut link, started_unix_ms) = (task.link, page.state.now_unix_ms);
    link.runs = vec![Run { is_partial, ..Run::default() }];
    let outcome = Outcome {
        started_unix_ms,
        is_partial,
        link: Some(link),
        record_json: Some(String::new()),
        ..Outcome::default()
    };
    let mut effects = page.send(Message::Ended(Ok(Some(Box::new(outcome)))));
    effects.retain(|effect| matches!(effect, Effect::SendToRoom(_)));
    effects
}

fn in_room(fragment: &str, is_presenter: bool) -> Page {
    let mut page = Page::at(fragment);
    page.state.room = Some(Room { is_presenter, ..Room::default() });
    page
}

#[test]
fn a_practice_run_neither_closes_the_vote_nor_passes_for_the_run() {
    for detour in ["#/course", "#/lesson/dead-code?present=title"] {
        let mut page = Page::at(QUESTION);
        run(&mut page, false);
        assert!(!page.state.is_voting_open() && !page.shows("From your run of"));
        page.go(detour);
        page.go("#/lesson/dead-code?present=run");
        assert!(page.shows("From your run of"));
        page.go(QUESTION);
        page.click("predict 2");
        assert_eq!(page.state.predictions["dead-code"], 2);
        assert!(matches!(page.click("step 1")[..], [.., Effect::Run(_)]));
    }
}

#[test]
fn starting_afresh_forgets_the_vote_and_the_results_at_every_knob_and_after_a_reload() {
    let turned = "#/lesson/dead-code?forks=3";
    let mut page = Page::at(turned);
    run(&mut page, false);
    page.go("#/lesson/dead-code");
    page.click("predict 1");
    run(&mut page, false);
    page.click("restart");
    assert!(
        page.state.outcome().is_none() && page.state.predictions.is_empty() && !page.shows("Start afresh")
    );
    page.go(turned);
    assert!(page.state.outcome().is_none());

    let mut page = page.reloaded(turned);
    page.send(Message::RunLoaded(1, Some(Box::new(Outcome { started_unix_ms: 1, ..Outcome::default() }))));
    assert!(page.state.outcome().is_none());
}

#[test]
fn the_presenter_starts_a_lesson_afresh_for_the_whole_room_once_that_is_agreed_to() {
    let (mut presenter, mut attendee) = (in_room(QUESTION, true), in_room(QUESTION, false));
    attendee.click("predict 1");
    assert_eq!(run(&mut attendee, false).len(), 1);
    assert!(!attendee.state.is_voting_open() && !attendee.shows("Start afresh"));

    assert_eq!(presenter.click("restart"), []);
    let [Effect::SendToRoom(Outgoing::PresenterAction(PresenterAction::Restart { lesson, unix_ms }))] =
        &presenter.click("restart agreed")[..]
    else {
        panic!()
    };
    let update = RoomUpdate { restarts: [(lesson.clone(), *unix_ms)].into(), ..RoomUpdate::default() };
    attendee.send(Message::RoomHeard(Ok(Box::new(update.clone()))));
    assert!(attendee.state.is_voting_open() && attendee.state.predictions.is_empty());

    run(&mut attendee, false);
    attendee.send(Message::RoomHeard(Ok(Box::new(update))));
    assert!(attendee.state.outcome().is_some(), "one restart clears once");
}

#[test]
fn neither_the_demo_nor_a_stopped_run_costs_an_attendee_the_vote() {
    let mut page = in_room("#/", false);
    assert_eq!(run(&mut page, false), []);
    page.go(QUESTION);
    assert_eq!(run(&mut page, true), []);
    assert!(matches!(page.click("predict 1")[..], [Effect::SendToRoom(_)]));
}

#[test]
fn the_door_says_whether_one_is_in() {
    let mut page = in_room("#/room", false);
    assert!(page.shows("<h1>Joining the room"));
    page.send(Message::RoomHeard(Err(PageError::NotAdmitted("the door is closed".into()))));
    assert!(page.shows("<h1>You are not in the room"));
    page.send(Message::RoomHeard(Ok(Box::default())));
    assert!(page.shows("<h1>You are in the room"));
}
