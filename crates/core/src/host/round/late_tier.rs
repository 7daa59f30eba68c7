//! V8 counts calls, not time, towards its top tier. A slow body that lives in a built-in such as
//! `reduce` can lie flat for seconds and then get 20 times faster. Ordinary warm-up cannot afford to
//! wait for that, but a verdict of "several times slower" is worth it.

use super::{Ready, Runner};
use crate::host::Host;
use crate::host::sizing::{JAVASCRIPT_WARMUP_CALLS, TIER_SPEED_UP};
use crate::protocol::{Batch, Language};

/// Only a case this many times slower than a rival is waited for.
const SUSPICIOUS_RATIO: f64 = 3.0;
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
            if self.spec.cases[case.position].1.key.language == Language::Js {
                self.outcome.has_late_tier |= self.speeds_up(case).await?;
            }
        }
        if !self.outcome.has_late_tier {
            self.outcome.unbudgeted_us += self.elapsed_us() - started_us;
        }
        Ok(self.outcome.has_late_tier)
    }

    async fn speeds_up(&mut self, case: Ready) -> Result<bool, String> {
        let made: f64 = self.forks[case.position].warmup.iter().map(|sample| sample.calls()).sum();
        let owed = JAVASCRIPT_WARMUP_CALLS - made;
        let patience_ns = PATIENCE_IN_BUDGETS * self.plan.budget_per_case_ns;
        if owed * case.call_ns > patience_ns.min(self.plan.budget_ns.unwrap_or(f64::MAX) / 3.0) {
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
