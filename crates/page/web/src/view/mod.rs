//! From the state to markup. Pure. What comes and goes has a wrapper that stays, so that the
//! controls around it keep their place, and with it their focus.

mod c_files;
mod code;
mod editor;
mod embed;
mod faults;
mod history;
mod lesson;
mod notes;
mod pages;
mod pictures;
mod piece;
mod presenter;
mod room;
mod run;
mod share;
mod shared;
mod widgets;
mod workbench;

use crate::route::Route;
use crate::state::{Standing, State};
use crate::wording;
use maud::{Markup, html};
use widgets::dead_end;

pub fn view(state: &State) -> Markup {
    let notice = html! {
        div.notices role="alert" {
            @if let Some(notice) = &state.notice { div.notice { span { (wording::message(&notice.text)) } button.quiet data-do="dismiss" { "Dismiss" } } }
        }
    };
    if state.standing == Standing::Embed {
        return embed::view(state);
    }
    if let (Route::Lesson(route), Some(lesson)) = (&state.route, state.lesson())
        && let Some(slide) = route.slide.as_ref().filter(|_| state.course_text.is_some())
    {
        return html! { (notice) (presenter::view(state, lesson, slide, route.is_short_route)) };
    }
    html! {
        (notice)
        nav #top .top.wide[state.is_workbench()] aria-label="Site" {
            @if state.standing == Standing::File { span.brand { "tickbench" } } @else { (tabs(state)) }
        }
        // A new id makes a new element, so nothing that was folded open carries over to another screen.
        main.workbench[state.is_workbench()] id={ "screen-" (screen_name(state)) } tabindex="-1" {
            @match (&state.route, state.lesson()) {
                (Route::Home, lesson) => (pages::home(state, lesson)),
                (Route::Lesson(_), Some(_)) if state.course_text.is_none() => p.note { "Loading…" },
                (Route::Lesson(_), Some(lesson)) => (lesson::view(state, lesson)),
                (Route::Lesson(route), None) => (dead_end(&format!("There is no lesson \"{}\".", route.slug))),
                (Route::Course, _) => (pages::course(state)),
                (Route::Clock, _) => (pages::clock(state)),
                (Route::Editor, _) => (editor::view(state)),
                (Route::Open, _) => (pages::open(state)),
                (Route::Shared(_) | Route::Past(_) | Route::Suite, _) => (shared::view(state)),
                (Route::Room, _) => (room::door(state)),
                (Route::Notes, _) => (notes::window(state)),
                (Route::Agent, _) => (pages::agent()),
                (Route::Unknown(_), _) => (dead_end("There is nothing at this address. If it was a shared link, its beginning is damaged.")),
            }
        }
    }
}

fn tabs(state: &State) -> Markup {
    let tab = |fragment: &str, name: &str, is_current: bool| html! { a href=(fragment) aria-current=[is_current.then_some("page")] { (name) } };
    let is_only_suite = state.site_title.is_some() && !state.has_course();
    html! {
        a.brand href=(if state.site_title.is_some() { "#/suite" } else { "#/" }) { img src="icon.svg" alt=""; (state.site_title.as_deref().unwrap_or("tickbench")) }
        @if !is_only_suite { (tab("#/course", "Course", matches!(state.route, Route::Course | Route::Lesson(_)))) }
        @if !is_only_suite || state.kept.live_drafts().next().is_some() { (tab("#/editor", "Editor", state.route == Route::Editor)) }
        @if !is_only_suite { (tab("#/clock", "Clock", state.route == Route::Clock)) }
        (tab("#/open", "Open", state.route == Route::Open))
        @if state.suite.is_some() && state.site_title.is_none() { (tab("#/suite", "Suite", state.route == Route::Suite)) }
        (room::status(state))
    }
}

pub fn title(state: &State) -> String {
    let site = state.site_title.as_deref().unwrap_or("tickbench");
    let of_lesson = state.lesson().filter(|_| state.route != Route::Home).map(|lesson| lesson.title.as_str());
    let of_link =
        state.shown_link().map(|link| state.title_of(link)).filter(|title| !["", site].contains(title));
    of_lesson.or(of_link).map_or(site.into(), |title| format!("{title} · {site}"))
}

fn screen_name(state: &State) -> &str {
    match &state.route {
        Route::Home => "home",
        Route::Clock => "clock",
        Route::Course => "course",
        Route::Lesson(route) => &route.slug,
        Route::Editor => "editor",
        Route::Open => "open",
        Route::Suite => "suite",
        Route::Room => "room",
        Route::Notes => "notes",
        Route::Shared(_) => "shared",
        Route::Past(_) => "past",
        Route::Agent | Route::Unknown(_) => "other",
    }
}
