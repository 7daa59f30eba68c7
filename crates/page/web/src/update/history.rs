//! Earlier runs. None is dropped unless the user empties the bin.

use crate::effect::Effect;
use crate::outcome::Outcome;
use crate::route::Route;
use crate::state::State;
use crate::storage::PastRun;
use tickbench_exchange::link::{Link, Subject};

/// A run that was given more rounds replaces its own entry.
pub fn remember(outcome: &Outcome, is_own: bool) -> Effect {
    let document = &outcome.report.document;
    let mut chosen = Vec::new();
    if let Some(link) = &outcome.link {
        if let Subject::Lesson { knobs, .. } = &link.subject {
            chosen.extend(knobs.iter().map(|(name, value)| format!("{name}={value}")));
        }
        let settings = link.chosen_settings();
        let settings = settings.iter().filter(|(name, _)| *name != "seed");
        chosen.extend(settings.map(|(name, value)| format!("{name}={value}")));
    }
    chosen.extend(outcome.is_partial.then(|| "stopped".to_owned()));
    let entry = PastRun {
        title: document.title.clone(),
        lead: document.gist().map_or("It has no figures.".into(), ToString::to_string),
        settings: chosen.join(", "),
        is_own,
        input_hash: outcome.input_hash,
        ..PastRun::default()
    };
    Effect::KeepRun { id: outcome.started_unix_ms, entry, record_json: outcome.record_json.clone() }
}

pub fn loaded(state: &mut State, id: u64, mut outcome: Option<Outcome>) {
    if let Some(outcome) = &mut outcome {
        outcome.input_hash = state.history.get(&id).and_then(|run| run.input_hash);
    }
    if state.route != Route::Past(id) {
        let was_shown_here = state.shown_runs.get(&state.screen_hash()) == Some(&id);
        if was_shown_here && state.screen.outcome.is_none() && state.running.is_none() {
            state.screen.outcome = outcome.filter(|outcome| !state.predates_restart(outcome));
            (state.screen.is_outcome_earlier, state.screen.share) = (true, None);
        }
        return;
    }
    let old_link = state.past_runs().get(&id).and_then(|run| run.link.as_deref()).map(Link::decode);
    match outcome {
        Some(outcome) => {
            state.shared = outcome.link.clone().map(|link| Ok(Link { runs: Vec::new(), ..link }));
            state.screen.outcome = Some(outcome);
        }
        None if old_link.is_some() => state.shared = old_link,
        None => {
            state.screen.error =
                Some("this run is not in this browser's history. To send a run to someone, use Share".into())
        }
    }
}

pub fn bin(state: &mut State, id: u64, is_deleted: bool) {
    if let Some(&run) = state.past_runs().get(&id) {
        state.ask(Effect::KeepRun { id, entry: PastRun { is_deleted, ..run.clone() }, record_json: None });
    }
}

pub fn empty_bin(state: &mut State) {
    let runs = state.history.iter().filter(|(_, run)| run.is_deleted).map(|(id, _)| *id).collect();
    state.ask(Effect::ForgetRuns(runs));
}
