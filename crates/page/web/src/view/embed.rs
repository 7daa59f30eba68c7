//! A link as a figure in somebody else's page, once its reader has pressed Run. www/embed.js draws the same before that.

use super::run;
use super::widgets::error;
use crate::route::Route;
use crate::state::State;
use crate::wording;
use maud::{Markup, html};
use tickbench_exchange::{embed, shared};
use tickbench_report::render::html::{self as report, View};

pub fn view(state: &State) -> Markup {
    let (Route::Shared(fragment), Some(Ok(link))) = (&state.route, &state.shared) else {
        let cause = state.shared.as_ref().and_then(|link| link.as_ref().err());
        return html! { main { (error(&cause.map(ToString::to_string).unwrap_or_default())) } };
    };
    let shown = state.senders_report().or_else(|| Some(state.outcome()?.report.clone()));
    let view = View { max_rows: 2 * embed::MOST_ROWS, ..View::whole(&state.cases()) };
    let with_own_results = state.outcome().filter(|_| state.running.is_none()).and_then(|outcome| {
        let mut both = link.clone();
        both.add_runs(outcome.link.as_ref()?.runs.clone());
        both.encode().ok()
    });
    let fragment = with_own_results.as_ref().unwrap_or(fragment);
    html! { main {
        div #figure {
            h1 { (shared::shown_title(state.title_of(link))) }
            @if let Some(shown) = &shown { (report::headline(&shown.document, &view)) (report::body(&shown.document, &view)) }
        }
        (run::alerts(state))
        div { @if let Some(notice) = &state.notice { p.warning { (wording::message(&notice.text)) } } }
        div.row {
            button #run .primary data-do="run" data-running=(state.running.is_some()) { (if state.running.is_some() { "Stop" } else { "Run it on this device" }) }
            span.status.grow role="status" { @if let Some(running) = &state.running { (running.status) "… " (tickbench_report::numbers::count(100.0 * running.progress)) "%" } }
            a target="_blank" rel="noopener" href={ (state.base_url) "#" (fragment) } { "Code and details" }
        }
    } }
}
