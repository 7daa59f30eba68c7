//! When a run looks at its figures to decide whether to go on, and what that costs its intervals.

use crate::comparison::FORKS_FOR_SAME;

/// After these, each look comes at twice the rounds of the one before.
const EARLY_LOOKS: [u32; 4] = [3, 5, 10, FORKS_FOR_SAME as u32];

/// Every look is a chance to stop on a wrong answer, so the six looks of a usual run share the level's risk.
pub(crate) const RISK_SHARE: f64 = 1.0 / 6.0;

/// The share of the level's risk that is left after so many presses of *Keep measuring*. Whoever goes on until a verdict
/// comes has several chances of a wrong one. So each press takes a quarter of the risk of the look before, and all of
/// them together a third of the first's.
pub fn risk_share_after(extensions: u32) -> f64 {
    /// By then a set has as many rounds as it can get.
    const MOST_EXTENSIONS: u32 = 8;
    0.25_f64.powi(extensions.min(MOST_EXTENSIONS) as i32)
}

/// The rounds in all at the first look that comes after so many.
pub fn next_look(rounds: u32) -> u32 {
    let later = std::iter::successors(EARLY_LOOKS.last().copied(), |look| look.checked_mul(2));
    EARLY_LOOKS.into_iter().chain(later).find(|&look| look > rounds).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    #[test]
    fn looks_grow_ever_further_apart() {
        assert_eq!([0, 3, 4, 10, 22, 50].map(super::next_look), [3, 5, 5, 22, 44, 88]);
    }
}
