//! The runs that a link carries, as a report and as a page that needs no script.

use crate::link::{Link, Subject};
use crate::sections;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_report::compose;
use tickbench_report::figures::{Run, tell_apart};
use tickbench_report::render::html::{self, View};
use tickbench_report::render::{Badges, code, printable};
use tickbench_report::summary::{Report, Summary};

pub const FROM_A_LINK: &str = "The senders' figures came with this, and were not measured here.";
pub const LEFT_OUT: &str =
    "A link carries every figure and warning, but not the raw batches behind a timeline.";

pub const SOURCE_ONLY: &str = "This link holds Rust source without a build. To run it, give the link to `tickbench run`, \
    or open its part from # on under `tickbench serve`.";

/// More than this at once would make a page slow to draw.
pub const FIRST_ROWS: usize = 100;

pub fn shown_title(title: &str) -> String {
    if title.is_empty() { "Untitled".into() } else { printable(title) }
}

/// The names of a snippet's cases. They take their colours and shapes in this order, whichever of them ran.
pub fn cases_in_code(link: &Link) -> Vec<String> {
    let Subject::Snippet(snippet) = &link.subject else { return Vec::new() };
    snippet.cases.iter().map(|case| case.name.clone()).collect()
}

/// The senders' verdict and chart. Nothing, if the link has no results.
pub fn figure(link: &Link, title: &str, max_rows: usize) -> Markup {
    let document = (!link.runs.is_empty()).then(|| report(title, &link.runs, &[]).document);
    let Some(document) = document else { return html! {} };
    let view = View { max_rows, ..View::whole(&[cases_in_code(link), document.cases.clone()].concat()) };
    html! { (html::headline(&document, &view)) (html::body(&document, &view)) }
}

/// The text of a compiled suite's benchmark file, if its module has that.
pub fn source_of_suite(link: &Link) -> Option<Markup> {
    let source = link.module.as_deref().and_then(sections::source)?;
    let language = if source.contains("fn ") { Language::Rust } else { Language::Js };
    Some(
        html! { div #source .panes { (code::pane(html! { b { "its benchmark file" } }, source, language)) } },
    )
}

/// What the page shows of a link, in the same places, until its module has loaded. `status` stands where Run will.
pub fn first_screen(link: &Link, title: &str, status: &str) -> Markup {
    let badges = Badges::new(&cases_in_code(link));
    html! { main.workbench {
        div.heading { div { p.eyebrow { "Shared with you" } h1 { (shown_title(title)) } } }
        div.toolbar { span.row { button.primary disabled { "Run" } span.status { (status) } } }
        section #outcome aria-label="Results" { div { div #senders { (figure(link, title, FIRST_ROWS)) } } }
        section.code aria-label="Code" { @match &link.subject {
            Subject::Snippet(snippet) => (code::snippet(snippet, false, &|case| code::name(case, &case.name, &badges))),
            _ => (source_of_suite(link).unwrap_or_default()),
        } }
    } }
}

/// The senders' runs and, if there are any, the reader's own beside them.
pub fn report(title: &str, senders: &[Run], own: &[Run]) -> Report {
    let own = own.iter().map(|run| Run { target: format!("{} (yours)", run.target), ..run.clone() });
    let mut runs: Vec<Run> = senders.iter().cloned().chain(own).collect();
    tell_apart(runs.iter_mut().map(|run| &mut run.target));
    let note = if senders.is_empty() { "This link holds code and no results." } else { FROM_A_LINK };
    let mut summary = Summary { title: title.into(), notes: vec![note.into()], ..Summary::default() };
    runs.iter().for_each(|run| summary.add_run(run));
    compose::standings::add_to_summary(&runs, &mut summary);
    let mut document = compose::document(title, &runs);
    summary.builds = document.builds.clone();
    document.context.push(note.into());
    Report { document, summary }
}
