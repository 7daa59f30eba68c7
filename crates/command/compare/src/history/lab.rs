//! What a search over commits can ask for. Tests answer from a made-up repository.

use crate::comparison::Question;
use crate::outcome::Outcome;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::history::CaseId;

/// Commits are named by their positions, oldest first.
pub trait Lab {
    fn build(&mut self, commit: usize) -> Result<Built>;

    fn compare(&mut self, old: usize, new: usize, question: &Question) -> Result<BTreeMap<CaseId, Outcome>>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Built {
    /// Commits have one fingerprint only if a fork could not tell them apart.
    Code {
        fingerprint: String,
        cases: BTreeSet<CaseId>,
    },
    Failed {
        cause: String,
    },
}
