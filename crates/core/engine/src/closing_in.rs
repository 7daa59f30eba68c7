//! Once a range's sizes are measured, the run adds sizes near where its rivals cross.

use crate::layout::THREADS_PARAM;
use tickbench_analysis::{Crossing, Rivalry, analyse};
use tickbench_model::plan::Mode;
use tickbench_model::record::{Case, Record, Set};

/// The first two sizes lie this factor below and above the estimate. Nearer sizes would be ties, which take long.
const FIRST_FACTOR: f64 = 1.2;
/// A gap between two sizes is not worth halving once it is under this factor.
const NARROW_FACTOR: f64 = 1.35;
const MOST_SIZES_FOR_A_CROSSING: usize = 4;
/// For all the crossings of one range on one target.
const MOST_ADDED_SIZES: usize = 8;

/// Whether a set is one size of a range, whose rivals need only be put in order. Builds are judged size by size.
pub(crate) fn is_in_sweep(record: &Record, set: &Set) -> bool {
    let case = &record.cases[set.cases[0]];
    let is_swept = |param: &str| case.key.params.get(param).is_some();
    set.plan.swept_params().any(is_swept)
        && case.build.is_none()
        && set.plan.inference.allowed_slowdown.is_none()
}

/// Adds a set for each size that is worth measuring next, if there is one.
pub(crate) fn add_sizes(record: &mut Record) {
    if !record.sets.iter().any(|set| is_in_sweep(record, set)) {
        return;
    }
    let analysis = analyse(record);
    for rivalry in &analysis.rivalries {
        let result = &analysis.set_results[rivalry.points[0].result];
        let (model, target) = (record.sets[result.set].clone(), result.target);
        let can_add = is_in_sweep(record, &model)
            && model.plan.swept_params().any(|param| param == rivalry.param && param != THREADS_PARAM)
            && model.plan.inference.mode != Mode::Cold
            && model.cases.iter().all(|&case| record.cases[case].key.locator.is_none());
        for size in
            rivalry.crossings.iter().filter(|_| can_add).flat_map(|crossing| next_sizes(rivalry, crossing))
        {
            add_set(record, &model, target, &rivalry.param, size);
        }
    }
}

fn next_sizes(rivalry: &Rivalry, crossing: &Crossing) -> Vec<i64> {
    let Crossing { low, estimate, high, .. } = *crossing;
    let sizes = || rivalry.points.iter().map(|point| point.size);
    let ties: Vec<f64> = sizes().filter(|&size| low < size && size < high).collect();
    let middle = |below: f64, above: f64| (above / below > NARROW_FACTOR).then(|| (below * above).sqrt());
    let wanted = match (ties.first(), ties.last()) {
        _ if ties.len() >= MOST_SIZES_FOR_A_CROSSING => [None, None],
        (Some(&first), Some(&last)) => [middle(low, first), middle(last, high)],
        _ => [
            (estimate / low > NARROW_FACTOR).then_some(estimate / FIRST_FACTOR),
            (high / estimate > NARROW_FACTOR).then_some(estimate * FIRST_FACTOR),
        ],
    };
    wanted
        .into_iter()
        .flatten()
        .map(f64::round)
        .filter(|&size| low < size && size < high)
        .map(|size| size as i64)
        .collect()
}

/// `model` is a set of the same range. Nothing is added twice, or past the limit.
fn add_set(record: &mut Record, model: &Set, target: usize, param: &str, size: i64) {
    let at_size = |&case: &usize| {
        let mut case = record.cases[case].clone();
        let params = case.key.params.clone().into_iter();
        case.key.params = params
            .map(|(name, value)| if name == param { (name, size.to_string()) } else { (name, value) })
            .collect();
        case
    };
    let cases: Vec<Case> = model.cases.iter().map(at_size).collect();
    let is_of_range = |set: &&Set| {
        set.added_for == Some(target)
            && set.plan == model.plan
            && set.cases.iter().map(at_size).eq(cases.iter().cloned())
    };
    let added: Vec<&Set> = record.sets.iter().filter(is_of_range).collect();
    if added.len() < MOST_ADDED_SIZES && added.iter().all(|set| record.cases[set.cases[0]] != cases[0]) {
        let indices = (record.cases.len()..).take(cases.len()).collect();
        record.cases.extend(cases);
        record.sets.push(Set { cases: indices, added_for: Some(target), ..model.clone() });
    }
}
