//! What the analysis found along a param, as a run holds it.

use super::record::Results;
use crate::figures::{AtSize, Growth, Packed, Rivalry, rounded, rounded_interval};
use tickbench_analysis::{Crossing, Meeting, Sweep};
use tickbench_model::record::Set;

pub(super) fn growth(sweep: &Sweep, row: usize) -> Growth {
    Growth {
        row,
        param: sweep.param.clone(),
        points: sweep.points.iter().map(|(value, time)| (value.min(1e15), rounded(time.estimate))).collect(),
        exponent: sweep.cost.map(|cost| rounded_interval(cost.exponent)),
        fixed_ns: sweep.cost.map(|cost| rounded(cost.fixed_ns)),
        each_ns: sweep.cost.and_then(|cost| cost.each_ns).map(rounded),
    }
}

impl Results<'_> {
    pub(super) fn rivalry(&self, found: &tickbench_analysis::Rivalry, row: usize) -> Rivalry {
        let at_size = |Meeting { size, comparison, .. }: &Meeting| {
            AtSize(
                size.min(1e15),
                Packed(comparison.deciding_ratio().map(rounded_interval)),
                comparison.verdict,
            )
        };
        let crossing = |&Crossing { low, estimate, high, verdict_above }: &Crossing| {
            (Packed(Some([rounded(estimate), low.min(1e15), high.min(1e15)].into())), verdict_above)
        };
        let is_in_bytes = |point: &Meeting| {
            self.analysis.set_results[point.result].rows.iter().any(|row| row.facts.bytes == Some(point.size))
        };
        Rivalry {
            row,
            candidate: self.record.cases[found.points[0].comparison.candidate].label(),
            param: found.param.clone(),
            counts_bytes: found.points.iter().all(is_in_bytes),
            points: found.points.iter().map(at_size).collect(),
            crossings: found.crossings.iter().map(crossing).collect(),
        }
    }

    /// The indices of a target's results. A size that the run added follows the next smaller one.
    pub(super) fn results_in_order(&self, target: usize) -> Vec<usize> {
        let set_of = |index: usize| &self.record.sets[self.analysis.set_results[index].set];
        let own = self
            .analysis
            .set_results
            .iter()
            .enumerate()
            .filter(|(_, result)| result.target == target && !result.is_skipped);
        let mut order: Vec<usize> = Vec::new();
        for (index, _) in own {
            let set = set_of(index);
            let smaller = set
                .added_for
                .and_then(|_| order.iter().rposition(|&other| self.is_smaller(set_of(other), set)));
            order.insert(smaller.map_or(order.len(), |position| position + 1), index);
        }
        order
    }

    fn is_smaller(&self, set: &Set, added: &Set) -> bool {
        let [own, other] = [set, added].map(|set| &self.record.cases[set.cases[0]].key);
        let size = |text: &String| text.parse::<f64>().ok();
        let is_same_or_less = |(name, value): (&String, &String)| match other.params.get(name) {
            Some(theirs) if added.plan.swept_params().any(|swept| swept == name) => {
                size(value) <= size(theirs)
            }
            theirs => theirs == Some(value),
        };
        own.name == other.name && set.plan == added.plan && own.params.iter().all(is_same_or_less)
    }
}
