//! Lets a round that was disturbed throughout count for less in a ratio.
//!
//! This is a random-effects mean (DerSimonian and Laird). A round loses weight only as far as its own
//! scatter explains where it lies: once forks differ by more than that, all count alike again.

use crate::stats::{Sorted, mean, standard_error};

/// Rounds whose variance is within this factor of the calmer ones' all count in full.
const USUAL_VARIANCE_FACTOR: f64 = 3.0;
/// With fewer turns, a round can look calm by luck.
const FEWEST_TURNS: usize = 8;
/// With fewer rounds, forks can look alike by luck, and simulated intervals came out too narrow.
const FEWEST_ROUNDS: usize = 8;

/// One round's log ratio, as the mean of the middle half of its turns.
pub struct RoundRatio {
    pub log: f64,
    variance: f64,
    turns: usize,
}

impl RoundRatio {
    pub fn of_turns(logs: &Sorted) -> RoundRatio {
        let (low, high) = (logs.quantile(0.25), logs.quantile(0.75));
        let winsorised: Vec<f64> = logs.values().iter().map(|log| log.clamp(low, high)).collect();
        let variance = (2.0 * standard_error(&winsorised)).powi(2);
        RoundRatio { log: logs.interquartile_mean(), variance, turns: winsorised.len() }
    }
}

/// A ratio for each round. Their plain mean and its error are those of the weighted rounds.
pub fn weighted_ratios(rounds: &[RoundRatio]) -> Vec<f64> {
    if rounds.len() < FEWEST_ROUNDS || rounds.iter().any(|round| round.turns < FEWEST_TURNS) {
        return rounds.iter().map(|round| round.log.exp()).collect();
    }
    let calm = rounds.iter().map(|round| round.variance).collect::<Sorted>().quantile(0.25);
    let usual = (USUAL_VARIANCE_FACTOR * calm).max(1e-12);
    let weights_with = |between_forks: f64| -> Vec<f64> {
        rounds.iter().map(|round| 1.0 / (round.variance.max(usual) + between_forks)).collect()
    };
    let weights = weights_with(variance_between_forks(rounds, &weights_with(0.0)));
    let (centre, mean_weight) = (weighted_log(rounds, &weights), mean(&weights));
    // Unequal weights leave fewer degrees of freedom than there are rounds.
    let equal_share = 1.0 - 1.0 / rounds.len() as f64;
    let stretch = equal_share / (1.0 - concentration(&weights)) / mean_weight;
    let weighted = |(round, weight): (&RoundRatio, &f64)| centre + stretch * weight * (round.log - centre);
    rounds.iter().zip(&weights).map(weighted).map(f64::exp).collect()
}

/// One over the number of equal weights that these are worth.
fn concentration(weights: &[f64]) -> f64 {
    weights.iter().map(|weight| weight * weight).sum::<f64>() / weights.iter().sum::<f64>().powi(2)
}

fn weighted_log(rounds: &[RoundRatio], weights: &[f64]) -> f64 {
    rounds.iter().zip(weights).map(|(round, weight)| weight * round.log).sum::<f64>()
        / weights.iter().sum::<f64>()
}

fn variance_between_forks(rounds: &[RoundRatio], weights: &[f64]) -> f64 {
    let (centre, total) = (weighted_log(rounds, weights), weights.iter().sum::<f64>());
    let scatter: f64 =
        rounds.iter().zip(weights).map(|(round, weight)| weight * (round.log - centre).powi(2)).sum();
    (scatter - (rounds.len() - 1) as f64).max(0.0) / (total * (1.0 - concentration(weights)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seven calm rounds near 1.05, and one more.
    fn with_last(log: f64, deviation: f64) -> Vec<f64> {
        let calm =
            (-3..=3).map(|step| RoundRatio { log: 0.05 + 1e-3 * f64::from(step), variance: 4e-6, turns: 24 });
        let rounds: Vec<_> =
            calm.chain([RoundRatio { log, variance: deviation.powi(2), turns: 24 }]).collect();
        weighted_ratios(&rounds).into_iter().map(f64::ln).collect()
    }

    #[test]
    fn a_round_that_its_own_scatter_explains_hardly_counts() {
        assert!((mean(&with_last(0.15, 0.1)) - 0.05).abs() < 1e-4);
    }

    #[test]
    fn a_fork_that_is_really_slow_counts_in_full_even_if_it_is_unsteady() {
        assert!((with_last(0.7, 2e-3)[7] - 0.7).abs() < 1e-9);
        assert!(with_last(0.7, 0.02)[7] > 0.6);
    }
}
