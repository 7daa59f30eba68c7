//! A snippet's code, for the page and for a file that travels. www/code.css styles it.

use super::Badges;
use crate::highlight::highlight;
use crate::numbers;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_model::c_files::way_to;
use tickbench_model::snippet::{Snippet, SnippetCase};

const LARGEST_SHOWN_BYTES: usize = 50_000;

/// What stands above a case's code.
pub type Header<'a> = &'a dyn Fn(&SnippetCase) -> Markup;

/// A case's name, after the badge of `full_name`.
pub fn name(case: &SnippetCase, full_name: &str, badges: &Badges) -> Markup {
    html! { b { (badges.icon(full_name)) (case.name) } }
}

fn listing(code: &str, language: Language) -> Markup {
    html! { pre tabindex="0" { code { (highlight(code.trim_end(), language)) } } }
}

pub fn pane(title: Markup, code: &str, language: Language) -> Markup {
    html! { div.pane { header { (title) } (listing(code, language)) } }
}

pub fn case(snippet: &Snippet, case: &SnippetCase, header: Header) -> Markup {
    let language = snippet.language_of(case);
    html! { div.pane {
        header { (header(case)) }
        @if let Some(setup) = case.setup.as_ref().filter(|setup| !setup.trim().is_empty()) {
            div.untimed { span { "setup, not timed" } (listing(setup, language.of_setup())) }
        }
        (listing(&case.code, language))
    } }
}

pub fn setup(snippet: &Snippet) -> Markup {
    let title = if snippet.registers_cases() { "Google Benchmark" } else { "setup" };
    pane(html! { b { (title) } }, &snippet.setup, snippet.language.of_setup())
}

pub fn snippet(snippet: &Snippet, is_setup_folded: bool, header: Header) -> Markup {
    let own_eaches = snippet.cases.iter().map(|case| (format!("each of {}", case.name), &case.each));
    let untimed = [("html".to_owned(), &snippet.html), ("each".to_owned(), &snippet.each)]
        .into_iter()
        .chain(own_eaches);
    let bundles = snippet.cases.iter().map(|case| &case.bundle).chain([&snippet.bundle]);
    let imported_bytes: usize = snippet.libraries.values().chain(bundles).map(String::len).sum();
    html! {
        @if !snippet.setup.is_empty() && !is_setup_folded { div.panes { (setup(snippet)) } }
        @for (label, text) in untimed {
            @if !text.is_empty() { div.panes { (pane(html! { b { (label) } }, text, Language::Js)) } }
        }
        @if imported_bytes > 0 { p.note { "It comes with " (numbers::bytes(imported_bytes as f64)) " of imported code, which is not shown here." } }
        div.panes { @for shown in &snippet.cases { (case(snippet, shown, header)) } }
        @for (path, text) in &snippet.files {
            details.file {
                summary { (way_to(path, &snippet.folder)) }
                @if text.len() <= LARGEST_SHOWN_BYTES { div.pane { (listing(text, Language::Cpp)) } } @else { p.note { "It is too long to show here." } }
            }
        }
        @if !snippet.setup.is_empty() && is_setup_folded { details { summary { "The helpers that these use" } (setup(snippet)) } }
    }
}
