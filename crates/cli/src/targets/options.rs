//! Which targets the user asks for, and how.

use super::{browser, runtime};
use crate::build::{Needs, Place};
use anyhow::{Result, ensure};
use std::net::SocketAddr;
use tickbench_model::target::TargetKind;

pub struct TargetOptions {
    /// If empty, whichever suits the code.
    pub kinds: Vec<TargetKind>,
    pub is_isolated: bool,
    /// Whether a browser's workers may be kept on one core.
    pub may_pin: bool,
    /// Whether Chromium is started so that a sampler can reach it.
    pub may_sample: bool,
    /// Where a remote browser reaches us.
    pub listen: Option<SocketAddr>,
}

impl Default for TargetOptions {
    fn default() -> TargetOptions {
        TargetOptions { kinds: Vec::new(), is_isolated: true, may_pin: true, may_sample: false, listen: None }
    }
}

impl TargetOptions {
    /// The targets asked for, or the default, checked to be there before anything is built.
    pub fn choose(&self, usual: Place) -> Result<Vec<TargetKind>> {
        let mut kinds = Vec::new();
        for &kind in &self.kinds {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        ensure!(self.listen.is_none() || kinds.contains(&TargetKind::Remote), "--listen is for --on remote");
        if kinds.is_empty() {
            kinds.push(match usual {
                Place::Native => TargetKind::Native,
                Place::Browser => usual_browser(),
                Place::Runtime(kind) => runtime::find(kind).map_or(TargetKind::Node, |_| kind),
            });
        }
        for &kind in kinds.iter().filter(|kind| kind.is_local_browser()) {
            browser::find(kind)?;
        }
        for &kind in kinds.iter().filter(|kind| kind.is_runtime()) {
            runtime::find(kind)?;
        }
        Ok(kinds)
    }
}

/// The first that is installed, or else the one to advise.
fn usual_browser() -> TargetKind {
    let browsers = [TargetKind::Chromium, TargetKind::Firefox, TargetKind::Webkit];
    browsers.into_iter().find(|&kind| browser::find(kind).is_ok()).unwrap_or(TargetKind::Chromium)
}

pub fn needs(kinds: &[TargetKind]) -> Needs {
    Needs {
        native: kinds.iter().any(|kind| kind.is_native()),
        wasm: kinds.iter().any(|kind| !kind.is_native()),
    }
}
