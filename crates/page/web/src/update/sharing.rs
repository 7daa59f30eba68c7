//! Links out, links in, and files out.

use super::screen::go_to;
use crate::draft::Draft;
use crate::effect::{Effect, PNG};
use crate::error::PageError;
use crate::outcome::Outcome;
use crate::route::Route;
use crate::state::State;
use tickbench_exchange::inputs::TYPED_PARAMS_MARK;
use tickbench_exchange::link::{Link, Subject, is_on_this_machine, links_in, merge_all};
use tickbench_exchange::{embed, outgoing};
use tickbench_model::snippet::Snippet;
use tickbench_report::numbers::counted;
use tickbench_report::render::{Format, printable};

/// The most that a QR code holds.
const QR_CHARS: usize = 2_900;

/// The code that ran, or else the code on the screen, with every run that is known to be of it.
fn link_to_share(state: &State, is_of_run: bool) -> Result<Link, PageError> {
    let ran = state.outcome().and_then(|outcome| outcome.link.clone());
    let current = if state.route == Route::Open { Err(PageError::NothingToLink) } else { state.runnable() };
    let mut link = match (ran, current) {
        // The title may have been edited since the run.
        (Some(ran), Ok(current)) if !state.is_stale() => Link { subject: current.subject, ..ran },
        (Some(ran), _) if is_of_run => ran,
        (_, current) => current?,
    };
    if let Some(received) = state.shown_link().filter(|received| received.has_same_code(&link)) {
        let own = std::mem::replace(&mut link.runs, received.runs.clone());
        link.add_runs(own);
    }
    Ok(link)
}

/// Whether its module is the one that an exported site holds. The command's own pages do not outlive it.
fn is_sites_suite(state: &State, link: &Link) -> bool {
    let is_lasting = state.local.is_none() && state.room.is_none();
    let suite = state.suite.as_ref().filter(|suite| suite.is_served && is_lasting);
    matches!(link.subject, Subject::Suite(_)) && suite.is_some_and(|suite| suite.link.has_same_code(link))
}

pub fn share(state: &mut State, is_of_run: bool) -> Result<(), PageError> {
    // The figures of a run that goes on are in no link yet.
    if state.running.is_some() {
        return Ok(());
    }
    let link = link_to_share(state, is_of_run)?;
    let is_sites = is_sites_suite(state, &link);
    let has_build = is_sites || link.is_compiled_snippet() && link.module.is_some();
    let is_without_build = state.screen.is_shared_without_build.unwrap_or(is_sites);
    let link = if is_sites && is_without_build {
        link.leaving_module_to_site()
    } else {
        link.for_sharing(is_without_build)
    };
    let site_url = state.site_url().to_owned();
    let lines =
        || embed::lines(&link, state.title_of(&link), &site_url).map_err(|_| "It is too big to embed.");
    state.screen.embed = Some(embed::why_not(&link).map_or_else(lines, Err));
    let screen = &mut state.screen;
    screen.is_shared_without_build = has_build.then_some(is_without_build);
    screen.is_shared_unbuilt = link.is_compiled_snippet() && link.module.is_none();
    screen.is_shared_with_results = !link.runs.is_empty();
    screen.shared_listing = outgoing::listing(&link);
    let url = screen.share.insert(link.encode().map(|fragment| format!("{site_url}#{fragment}")));
    if let Some(url) = url.clone().ok().filter(|url| url.len() <= QR_CHARS && !is_on_this_machine(url)) {
        state.ask(Effect::DrawQr(url));
    }
    state.ask(Effect::Reveal("share"));
    Ok(())
}

/// Merges pasted links into the one on the screen, or into the code that most of them share.
pub fn merge(state: &mut State, text: &str) -> Result<(), PageError> {
    let into = link_to_share(state, false).ok().filter(|_| matches!(state.route, Route::Shared(_)));
    let links: Vec<_> =
        links_in(text).into_iter().map(|link| link.map(|link| state.course.tidy(link))).collect();
    let count = links.len();
    // A link that is opened alone is meant for its code.
    let is_merging = count > 1 || into.is_some();
    let mut empty = Vec::new();
    for (link, number) in links.iter().zip(1..) {
        if is_merging && link.as_ref().is_ok_and(|link| link.runs.is_empty()) {
            empty.push(format!("Link {number} holds no results."));
        }
    }
    let (merged, refusals) = merge_all(into, links);
    if count == 0 {
        state.tell("There is no tickbench link in that text.");
    } else if refusals.is_empty() && empty.is_empty() {
        (state.notice, state.pasted_links) = (None, String::new());
    } else {
        let taken = format!("Took {} of {}.", count - refusals.len(), counted(count, "link"));
        state.tell([&[taken], &refusals[..], &empty[..]].concat().join("\n"));
    }
    if let Some(merged) = merged.filter(|_| refusals.len() < count) {
        let merged = if is_sites_suite(state, &merged) { merged.leaving_module_to_site() } else { merged };
        go_to(state, &format!("#{}", merged.encode()?));
        state.keeps_notice = true;
    }
    Ok(())
}

fn file_name(title: &str, ending: &str) -> String {
    let words: Vec<&str> =
        title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(8).collect();
    format!("{}.{ending}", if words.is_empty() { "tickbench".into() } else { words.join("-").to_lowercase() })
}

/// The snippet, and a comment with the params as they were typed, if they hold remarks or are unfinished.
fn file_of(draft: &Draft) -> (Snippet, String) {
    let snippet = draft.finished().unwrap_or(draft.snippet.clone());
    if Draft::of(snippet.clone(), false).params == draft.params {
        return (snippet, String::new());
    }
    (snippet, draft.params.lines().map(|line| format!("{TYPED_PARAMS_MARK}{}\n", printable(line))).collect())
}

pub fn save_record(state: &mut State) {
    if let Some(outcome @ Outcome { record_json: Some(json), .. }) = state.outcome() {
        let name = file_name(&outcome.report.document.title, "record.json");
        state.ask(Effect::Download { name, bytes: json.clone().into_bytes() });
    }
}

pub fn save_module(state: &mut State) -> Result<(), PageError> {
    let link = link_to_share(state, false)?;
    let name = file_name(link.title(), "wasm");
    state.effects.extend(link.module.map(|bytes| Effect::Download { name, bytes }));
    Ok(())
}

pub fn save_file(state: &mut State) -> Result<(), PageError> {
    let link = link_to_share(state, state.route != Route::Editor)?.for_sharing(false);
    let title = state.title_of(&link).to_owned();
    state.ask(Effect::SaveFile { name: file_name(&title, "html"), title, link: Box::new(link) });
    Ok(())
}

pub fn save_snippet(state: &mut State) {
    let (snippet, comment) = match state.shown_link().map(|link| &link.subject) {
        Some(Subject::Snippet(snippet)) => (snippet.clone(), String::new()),
        _ => file_of(&state.draft.1),
    };
    let name = file_name(&snippet.title, "toml");
    state.ask(Effect::SaveSnippet { name, snippet: Box::new(snippet), comment });
}

/// All the figures on the screen: the senders' with the visitor's own beside them, or else those alone.
pub fn export(state: &mut State, format: String) {
    let of_senders = state.senders_report();
    let own = state.outcome().filter(|_| of_senders.is_none());
    let report = of_senders.or(own.map(|outcome| outcome.report.clone()));
    let ending = if format == PNG { Ok(PNG) } else { Format::parse(&format).map(Format::ending) };
    let (Some(report), Ok(ending)) = (report, ending) else { return };
    let name = file_name(&report.document.title, ending);
    let record_json = own.and_then(|outcome| outcome.record_json.clone());
    state.ask(Effect::Export { format, name, report: Box::new(report), record_json });
}
