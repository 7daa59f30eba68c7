//! The settings that show how not to measure: `reverse`, `shared-fork` and `neighbours`. With none of them
//! set, each case has a fork of its own and there are no neighbours. Lessons use them, but the engine knows no lesson.

use super::{Failure, Runner};
use crate::host::{ForkHandle, Host};
use tickbench_abi::protocol::Request;
use tickbench_model::record::Case;

/// Neighbours slow the turns down, so they spin for this many times the turns' planned length.
const SPIN_FACTOR: f64 = 4.0;
const LONGEST_SPIN_NS: f64 = 1e9;

impl<H: Host> Runner<'_, H> {
    pub(super) fn declared_order(&self) -> Vec<usize> {
        let positions = 0..self.cases.len();
        if self.plan.demo.is_reversed { positions.rev().collect() } else { positions.collect() }
    }

    /// The position of the case whose fork this one runs in.
    pub(super) fn owner_of_fork(&self, position: usize) -> usize {
        if self.plan.demo.shares_a_fork { 0 } else { position }
    }

    pub(super) fn cases_in_fork(&self, position: usize) -> &[(usize, Case)] {
        if self.plan.demo.shares_a_fork { &self.spec.cases } else { &self.spec.cases[position..=position] }
    }

    /// A case's index among those of its fork.
    pub(super) fn slot(&self, position: usize) -> usize {
        position - self.owner_of_fork(position)
    }

    pub(super) async fn spawn_neighbours(&mut self) -> Result<(), Failure> {
        for _ in 0..self.plan.demo.neighbours {
            let neighbour = self.host.spawn(self.spec.cases[0].1.source, 1, 0).await;
            self.neighbours.push(neighbour.map_err(|error| Failure::of_spawn(0, error))?);
        }
        Ok(())
    }

    pub(super) fn set_neighbours_spinning(&mut self, turns_ns: f64) {
        let ns = (SPIN_FACTOR * turns_ns).min(LONGEST_SPIN_NS) as u64;
        let now_us = self.elapsed_us();
        self.outcome.round.neighbours_us = (!self.neighbours.is_empty()).then_some((now_us, now_us));
        for neighbour in &mut self.neighbours {
            neighbour.send(&Request::Spin { ns });
        }
    }

    /// Chromium lets a busy worker run on after it is ended, which would disturb the next round.
    pub(super) async fn wait_for_neighbours(&mut self) -> Result<(), Failure> {
        for neighbour in &mut self.neighbours {
            let reply = neighbour.receive(self.plan.forks.timeout_ns).await;
            reply.map_err(|error| Failure::Host(error.into()))?;
        }
        let now_us = self.elapsed_us();
        if let Some((_, until_us)) = &mut self.outcome.round.neighbours_us {
            *until_us = now_us;
        }
        Ok(())
    }
}
