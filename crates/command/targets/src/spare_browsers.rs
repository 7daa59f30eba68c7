//! The browsers of one command. Each starts while the suite builds, and serves every run until the command ends.

use super::agent::Agent;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tickbench_model::target::TargetKind;

/// What a browser was started as: its kind, and whether for a sampler.
pub type Purpose = (TargetKind, bool);

/// Its clones share the browsers, and the last one closes them.
#[derive(Clone, Default)]
pub struct SpareBrowsers(Arc<Mutex<Vec<(Purpose, Agent)>>>);

impl SpareBrowsers {
    pub(super) fn keep(&self, purpose: Purpose, agent: Agent) {
        self.all().push((purpose, agent));
    }

    pub(super) fn take(&self, purpose: Purpose) -> Option<Agent> {
        let mut all = self.all();
        let position = all.iter().position(|(own, _)| *own == purpose)?;
        Some(all.swap_remove(position).1)
    }

    fn all(&self) -> MutexGuard<'_, Vec<(Purpose, Agent)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
