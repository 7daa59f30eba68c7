//! Each target's times against one of them, case by case and as a whole.

use crate::figures::{Line, Purpose, Run, USUAL_LEVEL};
use crate::summary::{Summary, TargetRatio};
use std::collections::BTreeMap;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_model::grouping::largest_group;
use tickbench_model::target::TargetKind;

/// One run against the reference.
pub(super) struct Standing<'a> {
    pub run: &'a Run,
    /// For each rival that both have, ascending.
    pub ratios: Vec<(&'a Line, Interval)>,
    pub mean: Option<Interval>,
}

/// Among the runs with the commonest settings: the native one, or else the first.
pub(super) fn reference(runs: &[Run]) -> &Run {
    let alike = largest_group(runs, |run| format!("{:?}", run.settings));
    alike.iter().find(|run| TargetKind::of_name(&run.target).is_native()).unwrap_or(&alike[0])
}

fn time_ns(line: &Line) -> Option<Estimate> {
    /// How many standard errors a 95% interval spans on each side, at the least.
    const ERRORS_IN_HALF_WIDTH: f64 = 1.96;
    let ns = line.ns?;
    // A line may have an interval but not its forks' times.
    Some(match ns.relative_half_width().filter(|_| line.forks_ns.is_empty()) {
        Some(width) => Estimate::new(ns.estimate, width / ERRORS_IN_HALF_WIDTH, 1e6),
        None if line.forks_ns.is_empty() => Estimate::of_mean(&[ns.estimate]),
        None => Estimate::of_mean(&line.forks_ns),
    })
}

pub(super) fn ratio(base: &Line, line: &Line) -> Option<Estimate> {
    time_ns(line)?.over(time_ns(base)?)
}

/// A group that was split has its baseline several times, and the first counts.
fn by_label(run: &Run) -> BTreeMap<String, &Line> {
    run.rows.iter().rev().map(|line| (line.label(), line)).collect()
}

pub(super) fn standings<'a>(runs: &'a [Run], reference: &Run) -> Vec<Standing<'a>> {
    let (bases, level) = (by_label(reference), reference.rows.first().map_or(USUAL_LEVEL, Line::level));
    let standing = |run: &'a Run| {
        let against_base = |(label, line): (String, &'a Line)| {
            let base =
                bases.get(&label).filter(|base| [base.purpose, line.purpose] == [Purpose::Rival; 2])?;
            Some((line, ratio(base, line)?))
        };
        let mut pairs: Vec<(&Line, Estimate)> = by_label(run).into_iter().filter_map(against_base).collect();
        pairs.sort_by(|a, b| a.1.value.total_cmp(&b.1.value));
        let mean = Estimate::geometric_mean(&pairs.iter().map(|(_, estimate)| *estimate).collect::<Vec<_>>());
        let ratios =
            pairs.into_iter().map(|(line, estimate)| (line, estimate.interval(line.level()))).collect();
        Standing { run, ratios, mean: mean.map(|mean| mean.interval(level)) }
    };
    let is_compared = |run: &&Run| run.target != reference.target && run.settings == reference.settings;
    runs.iter().filter(is_compared).map(standing).collect()
}

/// Gives programs the ratios that the document shows.
pub fn add_to_summary(runs: &[Run], summary: &mut Summary) {
    if runs.len() < 2 {
        return;
    }
    let reference = reference(runs);
    let bases = by_label(reference);
    for Standing { run, mean, .. } in standings(runs, reference) {
        let mut left = bases.clone();
        let target_ratio = |line: &Line| {
            Some(TargetRatio {
                ratio: Some(ratio(left.remove(&line.label())?, line)?.interval(line.level())).into(),
                name: line.name.clone(),
                params: line.params.clone(),
                mode: line.mode,
                target: run.target.clone(),
                against: reference.target.clone(),
            })
        };
        summary.target_ratios.extend(run.rows.iter().filter_map(target_ratio));
        summary.target_means.extend(mean.map(|mean| (run.target.clone(), Some(mean).into())));
    }
}
