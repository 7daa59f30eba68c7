//! Code beside its results, under one toolbar. The editor and a link that someone sent both have this shape.

use super::{code, run, share};
use crate::compiling::{Compiler, DOWNLOAD_BYTES};
use crate::state::State;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;

pub struct Workbench {
    pub heading: Markup,
    /// Buttons for the toolbar, after those that run.
    pub actions: Markup,
    pub can_run: bool,
    pub code: Markup,
    /// What stands above the results.
    pub preamble: Markup,
}

pub fn view(state: &State, Workbench { heading, actions, can_run, code, preamble }: Workbench) -> Markup {
    let code = html! { section.code aria-label="Code" { (code) } };
    // Whoever is sent a link wants its answer first.
    let leads_with_code = state.shown_draft().is_some();
    html! {
        div.heading { (heading) }
        div.toolbar {
            span.row { @if can_run { (run::buttons(state)) } (actions) }
            span.row { (run::share_and_export(state)) }
        }
        @if leads_with_code { (code) }
        section #outcome aria-label="Results" {
            (run::status(state))
            (compiler_offer(state))
            (run::alerts(state))
            (share::panel(state))
            (code::wasm(state))
            div { (preamble) }
            (run::figures(state))
        }
        @if !leads_with_code { (code) }
    }
}

fn compiler_offer(state: &State) -> Markup {
    let is_editing_c = state.shown_draft().is_some() && state.draft.1.snippet.has_language(Language::is_c);
    let megabytes = |bytes: f64| (bytes / 1e6).round();
    html! { div #compiler { @if is_editing_c || state.screen.waiting_run.is_some() { @match state.compiler {
        Compiler::Offered => div.panel {
            p { b { "C and C++ are compiled in this page. " } "That takes clang, a download of " (megabytes(DOWNLOAD_BYTES)) " MB. It is kept, and then works offline." }
            button.primary data-do="fetch-compiler" { "Fetch the compiler" @if state.screen.waiting_run.is_some() { " and run" } }
        },
        Compiler::Fetching { bytes } => div.panel {
            p { "Fetching the compiler: " (megabytes(bytes)) " of " (megabytes(DOWNLOAD_BYTES)) " MB" }
            progress value=(megabytes(bytes)) max=(megabytes(DOWNLOAD_BYTES)) aria-label="The compiler's download" {}
            div.row { button data-do="cancel-compiler" { "Cancel" } }
        },
        Compiler::Absent | Compiler::Ready => {}
    } } } }
}
