//! The link that goes out, and the links that come in.

use super::widgets::{carried, error};
use crate::route::Route;
use crate::state::State;
use maud::{Markup, html};
use tickbench_exchange::link::{COMFORTABLE_CHARS, Subject, is_on_this_machine};
use tickbench_exchange::shared;
use tickbench_report::numbers;

pub fn qr(state: &State, url: &str) -> Markup {
    const QUIET_ZONE: usize = 4;
    html! {
        @if let Some((_, width, path)) = state.qr.as_ref().filter(|qr| qr.0 == url) {
            @let side = width + 2 * QUIET_ZONE;
            svg.qr role="img" aria-label="QR code of the link" shape-rendering="crispEdges" viewBox={ "-" (QUIET_ZONE) " -" (QUIET_ZONE) " " (side) " " (side) } { path d=(path) {} }
        }
    }
}

pub fn panel(state: &State) -> Markup {
    let subject = state.shown_link().map(|link| &link.subject);
    let is_suite = matches!(subject, Some(Subject::Suite(_)));
    let one_file = html! { button data-do="save-file" { "Save as one file" } };
    let as_files = html! {
        (one_file)
        @if state.outcome().is_some_and(|outcome| outcome.record_json.is_some()) { button data-do="save-record" { "Download record" } }
        @if state.route == Route::Editor || matches!(subject, Some(Subject::Snippet(_))) { button data-do="save-snippet" { "Save the snippet" } }
        @if is_suite { button data-do="save-module" { "Save the module" } }
    };
    let hide = html! { button.quiet data-do="hide-share" { "Hide" } };
    html! {
        div #share {
            @match &state.screen.share {
                None => {}
                Some(Err(cause)) => div.panel { (error(&cause.to_string())) (carried(&state.screen.shared_listing)) div.row { (as_files) (hide) } },
                Some(Ok(url)) => div.panel {
                    div { (carried(&state.screen.shared_listing)) }
                    div.row { input #link .grow readonly aria-label="Link" value=(url); button.primary data-do="copy-link" { "Copy" } (hide) }
                    p.note { (numbers::counted(url.len(), "character")) ". " (if state.screen.is_shared_with_results { shared::LEFT_OUT } else { "It holds the code, and no results." }) }
                    div { @if state.screen.is_shared_unbuilt && state.screen.is_shared_without_build.is_none() {
                        p.warning { "This code has not been compiled yet, so the link's reader will need a compiler. Run it first, and the link carries its build." }
                    } }
                    div { @if let Some(is_left_out) = state.screen.is_shared_without_build {
                        @if is_left_out && is_suite { p.note { "It runs on this site, for as long as the site holds this suite." } }
                        @else if is_left_out { p.note { "It holds source without a build, so running it takes a compiler." } }
                        button data-do="toggle-build" { @if is_left_out { "Include the build, to run anywhere" } @else { "Leave out the build, to fit a chat" } }
                    } }
                    div {
                        @if is_on_this_machine(url) {
                            p.warning { "This link opens only on this machine. Send a file, which runs anywhere. Or publish a site, and name it once: " code { "tickbench link --base URL" } "." }
                        } @else if url.len() > COMFORTABLE_CHARS {
                            p.warning { "Some chat programs cut links past 2,000 characters. A file is safer there." }
                        }
                        (one_file)
                    }
                    details #embed {
                        summary { "Embed it in a page" }
                        @match &state.screen.embed {
                            Some(Ok(lines)) => {
                                textarea.plain readonly rows="3" aria-label="HTML" { (lines) }
                                div.row { button data-do="copy-embed" { "Copy" } span.note.grow { @if state.screen.is_shared_with_results { "It shows the verdict and the chart, and runs when its reader asks." } @else { "Run it first, and it shows your verdict and chart." } } }
                            }
                            Some(Err(cause)) => p.note { (cause) },
                            None => {}
                        }
                    }
                    (qr(state, url))
                },
            }
        }
    }
}

pub fn merge_form(state: &State) -> Markup {
    html! {
        details #merge {
            summary { "Merge a room's results" }
            label.field {
                "Paste links, in any text. Those with the same code make one table of devices."
                textarea.plain data-field="pasted-links" rows="4" { "\n" (state.pasted_links) }
            }
            div.row { button data-do="merge" { "Merge" } }
        }
    }
}
