//! Earlier runs, and the bin.

use super::widgets::local_time;
use crate::state::State;
use crate::storage::PastRun;
use maud::{Markup, html};
use tickbench_report::sentence::split_at_backticks;

fn title(run: &PastRun) -> &str {
    if run.title.is_empty() { "Untitled" } else { &run.title }
}

pub fn view(state: &State) -> Markup {
    let (binned, listed): (Vec<_>, Vec<_>) =
        state.past_runs().into_iter().rev().partition(|(_, run)| run.is_deleted);
    let drafts: Vec<_> = state.kept.drafts.iter().rev().filter(|(_, draft)| draft.is_deleted).collect();
    let removed = if state.shown_draft().is_some() { &state.draft.1.removed[..] } else { &[] };
    let in_bin = removed.len() + drafts.len() + binned.len();
    let shown = super::run::view_options(state).max_rows;
    html! {
        div { @if !listed.is_empty() {
            details #history {
                summary { "Your earlier runs (" (listed.len()) ")" }
                ul.cards { @for (id, run) in listed.iter().take(shown) {
                    li.past {
                        a href={ "#/run/" (id) } {
                            b { (title(run)) }
                            span { (local_time(state, *id)) @if !run.settings.is_empty() { " · " (run.settings) } }
                            span { @for (text, is_name) in split_at_backticks(&run.lead) { @if is_name { code { (text) } } @else { (text) } } }
                        }
                        button.quiet data-do={ "delete-run " (id) } aria-label={ "Delete the run of " (local_time(state, *id)) } { "✕" }
                    }
                } }
                @if listed.len() > shown { button data-do="more-rows" { "Show more" } }
            }
        } }
        div { @if in_bin > 0 {
            details #bin {
                summary { "Bin (" (in_bin) ")" }
                div.row {
                    @for (index, item) in removed.iter().enumerate().rev() { button data-do={ "put-back " (index) } { "Put back " (item.name()) " into this draft" } }
                    @for (id, draft) in &drafts { button data-do={ "restore-draft " (id) } { "Put back the draft " (draft.title()) } }
                    @for (id, run) in &binned { button data-do={ "restore-run " (id) } { "Put back " (title(run)) ", " (local_time(state, *id)) } }
                }
                button.quiet data-do="empty-bin" { "Empty the bin for good" }
            }
        } }
    }
}
