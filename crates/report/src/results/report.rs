//! A record's whole report.

use super::record::Results;
use super::targets;
use crate::document::{Document, Section};
use crate::summary::Report;
use crate::{numbers, wording};
use std::collections::BTreeSet;

impl Results<'_> {
    pub fn report(&self) -> Report {
        let record = self.record;
        let mut summary = self.summary();
        let mut context: Vec<String> = record
            .targets
            .iter()
            .map(|target| format!("{}: {}", target.target, wording::environment(target)))
            .collect();
        context.push(format!("{}, seed {}", numbers::date(record.started_unix_ms), record.seed));
        if !record.complete {
            summary.notes.push("The run is not complete.".into());
        }
        for (index, target) in record.targets.iter().enumerate() {
            let skipped =
                self.analysis.set_results.iter().filter(|result| result.target == index && result.is_skipped);
            let groups: BTreeSet<&str> =
                skipped.map(|result| record.sets[result.set].group.as_str()).collect();
            let names = groups
                .into_iter()
                .map(|group| if group.is_empty() { "the snippet" } else { group })
                .collect::<Vec<_>>()
                .join(", ");
            let place = if target.kind().is_native() { "in a browser" } else { "natively" };
            summary.notes.extend(
                (!names.is_empty())
                    .then(|| format!("Not run on {}, since it runs only {place}: {names}.", target.target)),
            );
        }
        context.extend(summary.notes.iter().cloned());
        let mut sections: Vec<Section> = targets::across_targets(self, &mut summary).into_iter().collect();
        sections.extend(self.sections());
        Report { document: Document { title: record.title.clone(), context, sections }, summary }
    }
}
