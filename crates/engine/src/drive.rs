//! The one run loop, for the page, the command and the simulator.

use crate::round::{RoundOutcome, RoundSpec};
use crate::schedule::Schedule;
use tickbench_model::record::Record;

/// Why a run ended early. What it had measured is kept.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// By Stop or Ctrl-C.
    #[error("interrupted")]
    Stopped,
    /// A target could not run a round, and no case is to blame. A case's own failure is part of its round.
    #[error("{0}")]
    Host(String),
}

/// Wherever rounds run.
#[allow(async_fn_in_trait, reason = "runs are single-threaded, so no future needs to be Send")]
pub trait Targets {
    /// Runs a round on the target that it names.
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt>;
}

/// Whoever shows a run's progress. It is called between rounds only, so it disturbs none.
#[allow(async_fn_in_trait, reason = "as for Targets")]
pub trait Observer {
    async fn before_round(&mut self, schedule: &Schedule, next: &RoundSpec);

    /// The budget cannot be met, and the run must take about this long. It is said once.
    fn will_overrun(&mut self, least_ns: f64);
}

pub struct Ended {
    pub record: Record,
    pub halt: Option<Halt>,
}

/// Runs a schedule to its end, or until something halts it.
pub async fn drive(
    mut schedule: Schedule,
    targets: &mut impl Targets,
    observer: &mut impl Observer,
) -> Ended {
    let halt = run_rounds(&mut schedule, targets, observer).await.err();
    Ended { record: schedule.into_record(), halt }
}

async fn run_rounds(
    schedule: &mut Schedule,
    targets: &mut impl Targets,
    observer: &mut impl Observer,
) -> Result<(), Halt> {
    let mut is_overrun_told = false;
    while let Some(spec) = schedule.next_round() {
        if !is_overrun_told && let Some(least_ns) = schedule.overrun_ns() {
            observer.will_overrun(least_ns);
            is_overrun_told = true;
        }
        observer.before_round(schedule, &spec).await;
        let outcome = targets.run_round(spec).await?;
        schedule.accept(outcome).map_err(Halt::Host)?;
    }
    Ok(())
}
