//! How the chance of a wrong verdict is shared out. Every level that is not the user's own comes from here.
//!
//! With the default level of 95%, these are the risks of one whole run:
//!
//! | Question | Wrong answer | Risk | Divided among |
//! |---|---|---|---|
//! | Do they differ? | Any of its ties is called different | 5% | Looks, and comparisons |
//! | The same, after *Keep measuring* | | A third more | Presses |
//! | Is it within the limit? | The gate trips on unchanged code | 1% | Looks, and comparisons |
//! | | It passes a case that is just over the limit | 5% | Looks |
//! | Which commit changed it? | A commit that changed nothing is named | 1% | Looks, and suspects |
//! | Which build is fastest? | A build that does not help wins | 5% | Nothing: one build is judged, once |
//!
//! A search only chooses what is judged afterwards on fresh forks, so its low levels add no risk.

use crate::comparison::FORKS_FOR_SAME;

/// A run looks at its figures after so many rounds. Each later look comes at twice the rounds of the one before.
/// Two stages would give narrower intervals, but would make a 20% difference wait as long as a close one.
const EARLY_LOOKS: [u32; 4] = [3, 5, 10, FORKS_FOR_SAME as u32];

/// Every look is a chance to stop on a wrong answer, so the six looks of a usual run share the risk.
pub(crate) const SHARE_OF_A_LOOK: f64 = 1.0 / 6.0;

/// To pass the gate, every comparison must, so their number adds no risk. Only the interval's upper end counts.
pub(crate) const GATE_PASS_LEVEL: f64 = 0.9;

/// For choosing the commits to judge. A wrong lead costs only time.
pub const SUSPECT_LEVEL: f64 = 0.9;

/// For choosing the build to judge. A wrong choice costs only a little of the gain.
pub const BUILD_CHOICE_LEVEL: f64 = 0.8;

/// The rounds in all at the first look that comes after so many.
pub fn next_look(rounds: u32) -> u32 {
    let later = std::iter::successors(EARLY_LOOKS.last().copied(), |look| look.checked_mul(2));
    EARLY_LOOKS.into_iter().chain(later).find(|&look| look > rounds).unwrap_or(u32::MAX)
}

/// The share of the risk that is left after so many presses of *Keep measuring*. Whoever goes on until a verdict
/// comes has several chances of a wrong one, so each press takes a quarter of the risk of the one before.
pub fn risk_share_after(extensions: u32) -> f64 {
    /// By then a set has as many rounds as it can get.
    const MOST_EXTENSIONS: u32 = 8;
    0.25_f64.powi(extensions.min(MOST_EXTENSIONS) as i32)
}

/// The share of the risk that each of so many differences may take, among so many comparisons.
pub fn share_for_each(differences: usize, comparisons: usize) -> f64 {
    /// Each tie counts this many times. It has two ratios, and far out in their tails both are wrong more often than
    /// Student's t expects.
    const CHANCES_EACH: f64 = 8.0;
    differences as f64 / (differences as f64 + CHANCES_EACH * comparisons.saturating_sub(differences) as f64)
}

/// Any comparison could trip the gate, so they all share that risk (Bonferroni). It is far below one in 20, since a
/// gate looks up to eight times, and timings have heavier tails than Student's t expects.
pub(crate) fn gate_trip_level(comparisons: usize) -> f64 {
    1.0 - 0.01 / comparisons.max(1) as f64
}

/// The level at which each of so many suspects is judged against its parent. For those heavy tails, they share only
/// a fifth of the risk.
pub fn level_to_name_a_commit(level: f64, suspects: usize) -> f64 {
    1.0 - 0.2 * (1.0 - level) / suspects as f64
}

#[cfg(test)]
mod tests {
    #[test]
    fn looks_grow_ever_further_apart() {
        assert_eq!([0, 3, 4, 10, 22, 50].map(super::next_look), [3, 5, 5, 22, 44, 88]);
    }
}
