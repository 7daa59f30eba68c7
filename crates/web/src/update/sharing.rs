//! Links out, links in, and files out.

use super::screen::go_to;
use crate::effect::Effect;
use crate::message::Action;
use crate::route::Route;
use crate::state::State;
use tickbench_exchange::link::{Link, Subject, links_in};
use tickbench_report::numbers::counted;
use tickbench_report::render::Format;

/// The most that a QR code holds.
const QR_CHARS: usize = 2_900;

/// The code on the screen, with the sender's runs and the user's own where they are of that code.
fn link_to_share(state: &State) -> Result<Link, String> {
    let ran = state.outcome().and_then(|outcome| outcome.link.clone());
    if state.route == Route::Open {
        return ran.ok_or("These results hold no code to link to.".into());
    }
    let current = state.runnable()?;
    let mut link = ran.filter(|ran| ran.has_same_code(&current)).unwrap_or(current.clone());
    // The title and settings may have been edited since the run.
    link.subject = current.subject;
    if let Some(received) = state.shown_link().filter(|received| received.has_same_code(&link)) {
        let own = std::mem::replace(&mut link.runs, received.runs.clone());
        link.add_runs(own);
    }
    Ok(link)
}

fn or_notice(state: &mut State, effects: Result<Vec<Effect>, String>) -> Vec<Effect> {
    effects.map_err(|cause| state.notice = Some(cause)).unwrap_or_default()
}

pub fn share(state: &mut State) -> Vec<Effect> {
    let effects = link_to_share(state).map(|link| {
        let url = link.encode().map(|fragment| format!("{}#{fragment}", state.base_url));
        state.screen.share = Some(url.clone());
        url.into_iter()
            .filter(|url| url.len() <= QR_CHARS)
            .map(Effect::DrawQr)
            .chain([Effect::Reveal("share")])
            .collect()
    });
    or_notice(state, effects)
}

/// Merges pasted links into the one on the screen, or into the first of them.
pub fn merge(state: &mut State, text: &str) -> Vec<Effect> {
    let mut merged = link_to_share(state).ok().filter(|_| matches!(state.route, Route::Shared(_)));
    let (mut refusals, links) = (Vec::new(), links_in(text));
    let count = links.len();
    for (index, link) in links.into_iter().enumerate() {
        let added = link.map_err(|cause| cause.to_string()).and_then(|link| match &mut merged {
            Some(merged) => merged.merge(link),
            None => {
                merged = Some(link);
                Ok(())
            }
        });
        refusals.extend(added.err().map(|cause| format!("Link {} was left out: {cause}.", index + 1)));
    }
    state.notice = match count {
        0 => Some("There is no tickbench link in that text.".into()),
        _ if refusals.is_empty() => None,
        _ => Some(format!(
            "Took {} of {}.\n{}",
            count - refusals.len(),
            counted(count, "link"),
            refusals.join("\n")
        )),
    };
    if state.notice.is_none() {
        state.pasted_links.clear();
    }
    let fragment = merged
        .filter(|_| refusals.len() < count)
        .map(|merged| merged.encode())
        .transpose()
        .map_err(|cause| cause.to_string());
    or_notice(
        state,
        fragment.map(|fragment| fragment.iter().map(|fragment| go_to(&format!("#{fragment}"))).collect()),
    )
}

fn file_name(title: &str, ending: &str) -> String {
    let words: Vec<&str> =
        title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(8).collect();
    format!("{}.{ending}", if words.is_empty() { "tickbench".into() } else { words.join("-").to_lowercase() })
}

pub fn save(state: &mut State, action: Action) -> Vec<Effect> {
    let effect = match action {
        Action::SaveRecord => Ok(state.outcome().and_then(|outcome| {
            let name = file_name(&outcome.report.document.title, "record.json");
            Some(Effect::Download { name, bytes: outcome.record_json.clone()?.into_bytes() })
        })),
        Action::SaveModule => link_to_share(state).map(|link| {
            Some(Effect::Download { name: file_name(link.title(), "wasm"), bytes: link.module? })
        }),
        _ => {
            // Work in progress is saved even when it could not run.
            let snippet = match state.shown_link().map(|link| &link.subject) {
                Some(Subject::Snippet(snippet)) => Ok(snippet.clone()),
                _ => state.draft.1.finished(),
            };
            snippet.map(|snippet| {
                Some(Effect::SaveSnippet {
                    name: file_name(&snippet.title, "toml"),
                    snippet: Box::new(snippet),
                })
            })
        }
    };
    or_notice(state, effect.map(Vec::from_iter))
}

pub fn export(state: &State, format: String) -> Vec<Effect> {
    let (Some(outcome), Ok(ending)) = (state.outcome(), Format::parse(&format).map(Format::ending)) else {
        return Vec::new();
    };
    let name = file_name(&outcome.report.document.title, ending);
    vec![Effect::Export {
        format,
        name,
        report: Box::new(outcome.report.clone()),
        record_json: outcome.record_json.clone(),
    }]
}
