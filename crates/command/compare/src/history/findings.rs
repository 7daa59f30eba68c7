//! What a search over commits has found, as a record keeps it.

use super::case_log::{CaseLog, State};
use super::commits_lab::short_cause;
use super::lab::{Built, Lab};
use super::search::{SOUGHT_THRESHOLDS, Search, as_ratio};
use tickbench_model::history::{Event, EventKind, History, Point, SAME_CODE, Step, Track};
use tickbench_report::numbers::with_bounds;

pub fn fill_in(history: &mut History, search: &Search<impl Lab>) {
    let threshold = search.plan.inference.threshold;
    for (&position, built) in &search.builds {
        if let Built::Failed { cause } = built {
            history.commits[position].unbuilt = Some(cause.clone());
        }
    }
    history.events = search.events();
    for event in &mut history.events {
        if let EventKind::Failed { cause } = &mut event.kind {
            *cause = short_cause(cause);
        }
    }
    for log in search.logs.values() {
        let note = |code| format!("{} got the warning {code}. Run it by itself to see why.", log.case);
        history.notes.extend(log.doubts.iter().map(|doubt| note(doubt.code())));
    }
    // In a history, the base has its point from an earlier record.
    history.cases = search.tracks(if history.is_range { 0 } else { history.base });
    for track in &mut history.cases {
        let may_hide_change = |Step { ratio: [_, low, high], is_change, .. }: &&Step| {
            !is_change && high.max(low.recip()) > 1.0 + SOUGHT_THRESHOLDS * threshold
        };
        for step in track.steps.iter().filter(may_hide_change) {
            let (hash, ratio) = (history.commits[step.to].short_hash(), with_bounds(step.ratio.into(), "×"));
            history.notes.push(format!(
                "Could not tell whether {hash} changed {}: its time came to {ratio}.",
                track.case
            ));
        }
        // A history's chart is against its pin.
        if !history.is_range && track.reference != 0 {
            track.points.clear();
        }
    }
}

impl<L: Lab> Search<'_, L> {
    /// Each case's figures, with a point for each commit after `after`.
    pub fn tracks(&self, after: usize) -> Vec<Track> {
        let level = self.plan.inference.level;
        let track = |log: &CaseLog| {
            let point = |(&commit, _): (&usize, _)| match log.state_at(commit, &self.builds)? {
                State::Reference => Some(Point(commit, SAME_CODE)),
                state => Some(Point(commit, as_ratio(state.evidence()?.narrower_ratio(level), level)?)),
            };
            let reference = log.reference.unwrap_or(0);
            let points = self.builds.range(reference.max(after) + 1..).filter_map(point).collect();
            Track { case: log.case.clone(), reference, points, steps: log.steps.clone() }
        };
        self.logs.values().map(track).filter(|track| track.points.len() + track.steps.len() > 0).collect()
    }

    /// Where cases were added, removed, broken and mended.
    pub fn events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for (case, log) in &self.logs {
            let mut add = |from, to, kind| events.push(Event { case: case.clone(), from, to, kind });
            let states = log.states_from(self.base, &self.builds);
            // Trouble from before these commits matters only if none of them mends it.
            if let Some(&(at, state @ (State::Fails(_) | State::NotJudged(_)))) = states.first()
                && states.iter().all(|(_, later)| state.event_until(later).is_none())
                && let Some(kind) = State::Reference.event_until(state)
            {
                add(at, at, kind);
            }
            for (&(from, before), &(to, after)) in states.iter().zip(states.iter().skip(1)) {
                if let Some(kind) = before.event_until(after) {
                    add(from, to, kind);
                }
            }
        }
        events
    }
}
