//! What a search over commits can ask for.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use tickbench_analysis::Evidence;
use tickbench_model::history::CaseId;

/// Commits are named by their positions, oldest first.
pub trait Lab {
    fn build(&mut self, commit: usize) -> Result<Built>;

    /// Lets two commits take turns. A case that fails is left out.
    fn compare(&mut self, question: &Question) -> Result<Vec<(CaseId, Evidence)>>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Built {
    /// Commits whose code is the same have the same fingerprint.
    Code {
        fingerprint: String,
        cases: BTreeSet<CaseId>,
    },
    Failed {
        cause: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub old: usize,
    pub new: usize,
    /// Both commits have each of them.
    pub cases: BTreeSet<CaseId>,
    pub effort: Effort,
}

impl Question {
    /// The same but for its level, whose last digit JSON may change.
    pub fn is_like(&self, other: &Question) -> bool {
        let outline = |it: &Question| (it.old, it.new, it.effort == Effort::Glance);
        outline(self) == outline(other) && self.cases == other.cases
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effort {
    /// A few forks, whatever they show.
    Glance,
    /// As many as a verdict takes at this confidence level.
    Verdict { level: f64 },
}
