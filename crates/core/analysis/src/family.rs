//! Among many comparisons, some differ by chance. A step-up rule, after Benjamini and Hochberg's, takes those back.
//!
//! If nothing differs, a run then reports any difference no more often than one comparison alone would.
//! Where much differs, it takes back next to nothing.

use crate::comparison::Comparison;
use crate::risk::share_for_each;

/// Takes all the comparisons of a run.
pub fn allow_for_number<'a>(comparisons: impl IntoIterator<Item = &'a mut Comparison>) {
    let all: Vec<&mut Comparison> = comparisons.into_iter().collect();
    let count = all.len();
    let mut differences: Vec<(f64, &mut Comparison)> = all
        .into_iter()
        .filter(|comparison| comparison.verdict.is_different())
        .map(|comparison| (comparison.share_of_risk(), comparison))
        .collect();
    differences.sort_by(|a, b| a.0.total_cmp(&b.0));
    let stands = |rank: &usize| differences[rank - 1].0 <= share_for_each(*rank, count);
    let standing = (1..=differences.len()).rfind(stands).unwrap_or(0);
    // The others all failed at this share, so they are judged again there, by intervals that reach the threshold.
    let failed_share = share_for_each(standing + 1, count);
    for (_, comparison) in &mut differences[standing..] {
        let Comparison { baseline, candidate, evidence, level, threshold, .. } = **comparison;
        let stricter =
            Comparison::new(baseline, candidate, evidence, 1.0 - failed_share * (1.0 - level), threshold);
        **comparison = Comparison { may_be_chance: true, ..stricter };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Evidence;
    use crate::stats::Estimate;

    /// How many of `count` comparisons differ, if some lie so many standard errors above the threshold.
    fn standing(count: usize, errors_above: &[f64]) -> usize {
        let comparison = |index: usize| {
            let value = errors_above.get(index).map_or(1.0, |errors| 1.01 * (errors * 0.01).exp());
            let mean = Some(Estimate::new(value, 0.01, 1e6));
            Comparison::new(0, 1, Evidence { mean, ..Evidence::default() }, 0.95, 0.01)
        };
        let mut all: Vec<Comparison> = (0..count).map(comparison).collect();
        allow_for_number(&mut all);
        all.iter().filter(|comparison| comparison.verdict.is_different()).count()
    }

    #[test]
    fn a_weak_difference_stands_alone_or_among_many_like_it_but_not_among_many_ties() {
        assert_eq!([standing(1, &[2.1]), standing(200, &[2.1; 200]), standing(200, &[2.1; 3])], [1, 200, 0]);
        assert_eq!(standing(200, &[2.1, 4.5]), 1);
    }
}
