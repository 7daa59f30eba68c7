//! What differs by engine.

use serde::{Deserialize, Serialize};
use tickbench_model::target::TargetKind;

/// How long the parts of a fork's life are on one kind of target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// A shorter batch would spend too much of the run on passing the turn.
    pub batch_ns: f64,
    /// How long a fork is timed. Where forks cost more to start, or cannot share a core, that is longer.
    pub fork_ns: f64,
    /// The shortest warm-up of any fork.
    pub warm_up_ns: f64,
    /// The shortest warm-up of a pilot.
    pub pilot_ns: f64,
    /// Whether code is compiled while it runs, and so is slow until it has run for a while.
    pub has_jit: bool,
}

impl Pace {
    /// V8 made an everyday `filter` four times as fast after 100 ms, and JavaScriptCore can interpret a hot wasm loop
    /// for 30 ms.
    pub fn of(kind: TargetKind) -> Pace {
        let (batch_ms, fork_ms, warm_up_ms, pilot_ms) = match kind {
            TargetKind::Native => (0.5, 8.0, 2.0, 12.0),
            TargetKind::Node | TargetKind::Deno | TargetKind::Bun => (3.0, 24.0, 15.0, 150.0),
            TargetKind::Webkit => (3.0, 30.0, 35.0, 150.0),
            _ => (3.0, 30.0, 15.0, 150.0),
        };
        Pace {
            batch_ns: batch_ms * 1e6,
            fork_ns: fork_ms * 1e6,
            warm_up_ns: warm_up_ms * 1e6,
            pilot_ns: pilot_ms * 1e6,
            has_jit: !kind.is_native(),
        }
    }
}
