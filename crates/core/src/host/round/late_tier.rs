//! V8 counts calls, not time, towards its top tier. A slow body that lives in a built-in such as
//! `reduce` can lie flat for seconds and then get 20 times faster. Ordinary warm-up cannot afford to
//! wait for that, but a verdict of "several times slower" is worth it.

use super::{Ready, Runner};
use crate::host::Host;
use crate::protocol::{Batch, Language};

/// The top tier was seen to take 26,000 calls to arrive.
const JAVASCRIPT_WARMUP_CALLS: f64 = 30_000.0;
/// Only a case this many times slower than a rival is waited for.
const SUSPICIOUS_RATIO: f64 = 4.0;
/// A shared core alone can make a case twice as fast from one batch to the next.
const TIER_SPEED_UP: f64 = 4.0;
/// The longest wait, as a multiple of the budget for one case.
const PATIENCE_IN_BUDGETS: f64 = 4.0;

impl<H: Host> Runner<'_, H> {
    /// Whether a case got much faster. The first round looks, and later ones only if it found that.
    pub(super) async fn await_late_tier(&mut self, ready: &[Ready]) -> Result<bool, String> {
        let is_sized_by_hand = self.plan.warmup_iterations.is_some() || self.plan.batch_size.is_some();
        if is_sized_by_hand || self.spec.ordinal > 0 && !self.spec.has_late_tier {
            return Ok(false);
        }
        let rivals = ready.iter().filter(|case| !self.is_floor(case.position));
        let fastest_ns = rivals.map(|case| case.call_ns).fold(f64::MAX, f64::min);
        let started_us = self.elapsed_us();
        for &case in ready.iter().filter(|case| case.call_ns / fastest_ns > SUSPICIOUS_RATIO) {
            self.outcome.has_late_tier |= self.speeds_up(case).await?;
        }
        if !self.outcome.has_late_tier {
            self.outcome.unbudgeted_us += self.elapsed_us() - started_us;
        }
        Ok(self.outcome.has_late_tier)
    }

    /// The calls that this fork must still make before its engine can be expected to be done.
    pub(super) fn calls_owed(&self, position: usize) -> f64 {
        let made: f64 = self.forks[position].warmup.iter().map(|sample| sample.calls()).sum();
        let is_javascript = self.spec.cases[position].1.key.language == Language::Js;
        if is_javascript { JAVASCRIPT_WARMUP_CALLS - made } else { 0.0 }
    }

    async fn speeds_up(&mut self, case: Ready) -> Result<bool, String> {
        let owed = self.calls_owed(case.position);
        let patience_ns = (PATIENCE_IN_BUDGETS * self.plan.budget_per_case_ns)
            .min(self.plan.budget_ns.unwrap_or(f64::MAX) / 3.0);
        // Once one fork has waited, all must, even if this one was sized at a slow moment.
        let slack = if self.spec.has_late_tier { 3.0 } else { 1.0 };
        if owed * case.call_ns > slack * patience_ns {
            return Ok(false);
        }
        let ops = case.calls.saturating_mul(10).min(1_000);
        for _ in 0..(owed / f64::from(ops)).ceil() as u32 {
            let (sample, _) = self.time(case.position, Batch { ops, ..Batch::default() }).await?;
            self.forks[case.position].warmup.push(sample);
            if TIER_SPEED_UP * (sample.ns() + self.step_ns()) / sample.calls() < case.call_ns {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
