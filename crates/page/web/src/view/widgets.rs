//! Small pieces that several screens use.

use crate::state::State;
use crate::wording;
use maud::{Markup, PreEscaped, html};
use tickbench_exchange::outgoing::CARRIES;
use tickbench_report::numbers;
use tickbench_report::render::Badges;

pub fn option(value: impl maud::Render, label: &str, is_selected: bool) -> Markup {
    html! { option value=(value) selected[is_selected] { (label) } }
}

/// In the visitor's time zone, as "2026-01-31 14:05".
pub fn local_time(state: &State, unix_ms: u64) -> String {
    let local_ms = unix_ms.saturating_add_signed(state.zone_offset_ms);
    format!("{} {:02}:{:02}", numbers::date(local_ms), local_ms / 3_600_000 % 24, local_ms / 60_000 % 60)
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn note(text: &str) -> Markup {
    html! { p.note { (capitalised(&wording::message(text))) "." } }
}

pub fn error(text: &str) -> Markup {
    html! { p.warning.failure.listing[text.contains('\n')] role="alert" { (capitalised(&wording::message(text))) } }
}

pub fn dead_end(cause: &str) -> Markup {
    html! { h1 { "This did not open" } (error(cause)) p { a href="#/" { "Go to the start" } } }
}

/// The files and variables that a link, a record or a file carries, if any.
pub fn carried(lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() {
        div.carried { p.note { (CARRIES) } ul.note { @for line in lines { li { (line) } } } }
    } }
}

pub fn badges(state: &State) -> Badges {
    Badges::new(&state.cases())
}

/// The course's own text, turned to HTML when the site was built. A case that it names gets its badge.
pub fn prose(state: &State, html: &str) -> Markup {
    let (mut html, badges) = (wording::lesson_html(html), badges(state));
    for case in state.cases() {
        let short_name = html! { (case.split_once('/').map_or(&case[..], |(_, name)| name)) }.into_string();
        let with_badge =
            format!("<code class=\"case\">{}{short_name}</code>", badges.icon(&case).into_string());
        html = html.replace(&format!("<code>{short_name}</code>"), &with_badge);
    }
    html! { div.prose { (PreEscaped(html)) } }
}
