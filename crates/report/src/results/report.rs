//! A record's whole report.

use super::record::Results;
use crate::compose::{self, NOT_COMPLETE};
use crate::summary::{Report, Summary, TargetRatio};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;

impl Results<'_> {
    pub fn report(&self) -> Report {
        let (runs, mut summary) = (self.runs(), self.summary());
        let document = compose::document(&self.record.title, &runs);
        summary.notes.extend((!self.record.complete).then(|| NOT_COMPLETE.to_owned()));
        summary.notes.extend(runs.iter().flat_map(|run| run.notes.clone()));
        if runs.len() > 1 {
            self.add_target_ratios(&mut summary);
            let overview = document.sections.first().filter(|section| section.is_dense);
            summary.notes.extend(overview.into_iter().flat_map(|section| section.notes.clone()));
        }
        let mut report = Report { document, summary };
        if let Some(limit) = self.record.sets.iter().find_map(|set| set.plan.inference.allowed_slowdown) {
            report.apply_gate(limit);
        }
        report
    }

    fn add_target_ratios(&self, summary: &mut Summary) {
        let targets = &self.record.targets;
        let reference = targets.iter().position(|target| target.kind().is_native()).unwrap_or(0);
        let (mut seen, mut of_rivals) = (BTreeSet::new(), BTreeMap::<_, Vec<Estimate>>::new());
        for set_results in self.analysis.set_results.chunks(targets.len()) {
            let base = &set_results[reference];
            for (index, base_row) in base.rows.iter().enumerate().filter(|(_, row)| seen.insert(row.case)) {
                for result in set_results
                    .iter()
                    .filter(|result| result.target != reference && !result.inference.is_smoke_test())
                {
                    let row = &result.rows[index];
                    let Some(ratio) = Estimate::of_unpaired_ratio(&base_row.forks_ns, &row.forks_ns) else {
                        continue;
                    };
                    let line = self.line(result, row);
                    if !base_row.is_empty_on_purpose && !row.is_empty_on_purpose {
                        of_rivals.entry(line.target.clone()).or_default().push(ratio);
                    }
                    summary.target_ratios.push(TargetRatio {
                        name: line.name,
                        params: line.params,
                        mode: line.mode,
                        target: line.target,
                        against: targets[reference].target.clone(),
                        ratio: Some(ratio.interval(result.inference.level)).into(),
                    });
                }
            }
        }
        for (target, ratios) in of_rivals {
            let mean = Estimate::geometric_mean(&ratios)
                .map(|mean| mean.interval(self.record.sets[0].plan.inference.level));
            summary.target_means.insert(target, mean.into());
        }
    }
}
