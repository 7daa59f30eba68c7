//! A live room: its door, its chart, and the line that says how things stand.

use super::share;
use super::widgets::dead_end;
use crate::room::Room;
use crate::slides;
use crate::state::State;
use maud::{Markup, html};
use tickbench_exchange::room::{Board, MAX_NAME_CHARS};
use tickbench_report::numbers::counted;
use tickbench_report::render::html::{View, section};
use tickbench_report::render::printable;

pub fn door(state: &State) -> Markup {
    match &state.room {
        None => dead_end("This page is not in a room. `tickbench room` opens one."),
        Some(room) if !room.is_presenter => attendees_door(room),
        Some(room) => html! { @if let Some(board) = room.board() { (presenters_door(state, board)) } },
    }
}

fn attendees_door(room: &Room) -> Markup {
    html! {
        h1 { (if room.is_kept_out { "You are not in the room" } else if room.update.is_some() { "You are in the room" } else { "Joining the room" }) }
        p.prose { @if room.is_kept_out { "This page keeps asking, and joins once the presenter lets it in. " } "This page follows the presenter, unless you go your own way. Nothing runs until you press Run. Your votes and results go to the presenter, with the name of your browser." }
        (name_field(room))
    }
}

fn name_field(room: &Room) -> Markup {
    let known = room.update.as_ref().map_or("", |update| &update.name);
    html! { input #name-in-room data-field="name-in-room" aria-label="Your name on the chart" maxlength=(MAX_NAME_CHARS) value=(room.typed_name) placeholder={ "Your name (now " (printable(known)) ")" }; }
}

fn presenters_door(state: &State, shown: &Board) -> Markup {
    html! {
        div.door {
            div { (share::qr(state, &shown.attendees_url)) }
            div {
                h1 { "Scan to join" }
                p #attendees-url { (shown.attendees_url) }
                div.row {
                    @if let Some(start) = slides::short_route(&state.course) { a.button.primary[state.suite.is_none()] href=(start) { "Present the 20-minute route" } }
                    a.button href="#/course" { "Choose a lesson" }
                }
                div { @if let Some(resumption) = &shown.resumption { p #resumed .warning { (resumption) } } }
                div.row {
                    button data-do={ "close-door " (!shown.is_door_closed) } { @if shown.is_door_closed { "Open the door" } @else { "Close the door" } }
                    @if shown.is_door_closed { span.note { "Nobody else can join." } }
                }
                div.row { button data-do="export-room record" { "Download record" } button data-do="export-room html" { "Download report" } }
            }
        }
        (board(state))
        details #attendees {
            summary { "Who is here" }
            ul.attendees { @for (number, name) in &shown.attendees {
                li id={ "attendee-" (number) } { span { (printable(name)) } button.quiet data-do={ "remove-attendee " (number) } aria-label={ "Remove " (printable(name)) } { "Remove" } }
            } }
            div { @if !shown.removed.is_empty() {
                h3 { "Removed" }
                ul.attendees { @for (number, name) in &shown.removed {
                    li id={ "removed-" (number) } { span { (printable(name)) } button.quiet data-do={ "restore-attendee " (number) } { "Put back" } }
                } }
            } }
        }
    }
}

/// The votes and results of where the presenter is. Attendees have none.
pub fn board(state: &State) -> Markup {
    let view = View::whole(&state.cases());
    let room = state.room.as_ref();
    let is_current =
        |board: &&Board| room.is_some_and(|room| room.topic.is_none() || room.topic == board.topic);
    html! { @if let Some(board) = room.and_then(Room::board).filter(is_current) {
        div #board {
            @for shown in &board.sections { (section(shown, &view)) }
            @if board.results == 0 { p.note { "Results appear here as devices finish." } }
        }
    } }
}

pub fn status(state: &State) -> Markup {
    let Some(room) = &state.room else { return html! {} };
    html! {
        div #room-status {
            span role="status" { @match (&room.trouble, room.board()) {
                (Some(trouble), _) => span.warning { (crate::wording::message(trouble)) },
                (_, Some(Board { trouble: Some(cause), .. })) => span.warning.failure { "The room " (cause) ". Pages keep what they send until there is space." },
                _ if room.update.is_none() => "Joining the room…",
                (_, Some(board)) => a href="#/room" { (counted(board.attendees.len(), "device")) ", " (counted(board.votes, "vote")) ", " (counted(board.results, "result")) },
                _ if room.is_following(&state.route) => "Following the presenter",
                _ => button data-do="follow" { "Follow the presenter" },
            } }
            @if !room.is_presenter && state.route != crate::route::Route::Room { (name_field(room)) }
        }
    }
}
