//! Reads this page's clock for the first screen's picture.

use super::browser::{document, next_event, window};
use super::inbox::{STATE, dispatch};
use crate::message::Message;
use gloo_timers::future::TimeoutFuture;
use tickbench_report::clock::{STAIRS, calmest_ticks};

const PAUSE_MS: u32 = 700;
/// More than are shown, so that an interruption can be left out.
const MOST_TICKS: usize = 5 * STAIRS;
/// A coarse clock, or one that stands still, must not freeze the page.
const LONGEST_MS: f64 = 35.0;
const MOST_READINGS: u32 = 500_000;

/// Each is the readings that it took, and how far the clock then moved.
fn ticks() -> Option<Vec<(u32, u64)>> {
    let performance = window().performance()?;
    let start_ms = performance.now();
    let (mut ticks, mut last_ms, mut readings) = (Vec::with_capacity(MOST_TICKS), start_ms, 0);
    while ticks.len() < MOST_TICKS && last_ms - start_ms < LONGEST_MS && readings < MOST_READINGS {
        let now_ms = performance.now();
        readings += 1;
        if now_ms > last_ms {
            ticks.push((std::mem::take(&mut readings), ((now_ms - last_ms) * 1e6).round() as u64));
            last_ms = now_ms;
        }
    }
    // The first was already under way.
    Some(calmest_ticks(ticks.get(1..)?, STAIRS).to_vec())
}

pub async fn read(is_first: bool) {
    TimeoutFuture::new(if is_first { PAUSE_MS / 10 } else { PAUSE_MS }).await;
    while document().hidden() {
        next_event(&document(), "visibilitychange").await;
    }
    let is_live = STATE.with_borrow(|state| state.is_clock_live());
    dispatch(Message::ClockRead(is_live.then(ticks).flatten().unwrap_or_default()));
}
