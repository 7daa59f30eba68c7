//! A record's whole report.

use super::record::Results;
use crate::compose::{self, NOT_COMPLETE};
use crate::summary::Report;

impl Results<'_> {
    pub fn report(&self) -> Report {
        let (runs, mut summary) = (self.runs(), self.summary());
        let document = compose::document(&self.record.title, &runs);
        summary.notes.extend((!self.record.complete).then(|| NOT_COMPLETE.to_owned()));
        summary.notes.extend(runs.iter().flat_map(|run| run.notes.clone()));
        if runs.len() > 1 {
            compose::standings::add_to_summary(&runs, &mut summary);
            let overview = document.sections.first().filter(|section| section.is_dense);
            summary.notes.extend(overview.into_iter().flat_map(|section| section.notes.clone()));
        }
        let mut report = Report { document, summary };
        if let Some(limit) = self.record.sets.iter().find_map(|set| set.plan.inference.allowed_slowdown) {
            report.apply_gate(limit);
        }
        report
    }
}
