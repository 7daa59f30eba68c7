//! The picture that takes a record's raw batches.

use crate::document::{Axis, MAX_SERIES, Mark, Plot, Quantity, Series};
use crate::numbers;
use tickbench_model::record::{Record, Role};

const MAX_TIMELINE_POINTS: usize = 1_000;

/// Every timed batch of the first few cases, in the order in which they ran.
pub fn timeline(record: &Record) -> Option<Plot> {
    let batches: usize =
        record.rounds.iter().flat_map(|round| &round.forks).map(|fork| fork.batches.len()).sum();
    let stride = batches.div_ceil(MAX_TIMELINE_POINTS).max(1);
    let (mut series, mut start_us) = (Vec::<Series>::new(), 0_u64);
    for round in &record.rounds {
        for fork in &round.forks {
            if round.dropped.is_some() || record.cases[fork.case].role == Role::EmptyLoop {
                continue;
            }
            let mut label = record.cases[fork.case].label();
            if record.targets.len() > 1 {
                label = format!("{label}, {}", record.targets[round.target].target);
            }
            let position = series.iter().position(|series| series.label == label).unwrap_or(series.len());
            if position == series.len() && position < MAX_SERIES {
                series.push(
                    Series::new(&label, Mark::Dots, Vec::new()).of_case(&record.cases[fork.case].key.name),
                );
            }
            let Some(own) = series.get_mut(position) else { continue };
            for batch in fork.batches.iter().step_by(stride) {
                own.points.push((start_us.saturating_add(batch.at_us()) as f64 * 1e3, batch.ns_per_call()));
            }
        }
        start_us = start_us.saturating_add(round.duration_us);
    }
    (!series.is_empty()).then(|| Plot {
        title: "Every batch, in the order that it ran".into(),
        caption: format!(
            "Timeline: {} batches in {}, each round in fresh forks.",
            numbers::count(batches as f64),
            numbers::counted(record.rounds.len(), "round")
        ),
        x: Axis::linear("time into the run", Quantity::TimeNs),
        y: Axis::log("time per call", Quantity::TimeNs),
        series,
    })
}
