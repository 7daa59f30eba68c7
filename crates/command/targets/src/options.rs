//! Which targets the user asks for, and how.

use super::agent::{Agent, PageOptions};
use super::fleet::{self, SessionSpec};
use super::pool::Pool;
use super::{browser, runtime};
use anyhow::{Result, ensure};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use tickbench_builder::{Needs, UsualTarget};
use tickbench_model::target::TargetKind;

#[derive(Clone, Default)]
pub struct TargetOptions {
    /// If empty, whichever suits the code.
    pub kinds: Vec<TargetKind>,
    pub lacks_isolation: bool,
    /// A browser's workers are left on any core.
    pub lacks_pinning: bool,
    /// Whether V8 is started for a sampler, and not to be timed.
    pub may_sample: bool,
    /// Where a remote browser reaches us.
    pub listen: Option<SocketAddr>,
    /// They may hold credentials.
    pub webdriver_urls: Vec<String>,
    pub capabilities_path: Option<PathBuf>,
    /// Idle browsers, by their kind and `may_sample`. Each serves every run until the last clone of this is dropped.
    pub browsers: Arc<Pool<(TargetKind, bool), Agent>>,
}

impl TargetOptions {
    pub(super) fn session_specs(&self) -> Result<Vec<SessionSpec>> {
        fleet::session_specs(&self.webdriver_urls, self.capabilities_path.as_deref())
    }

    pub(super) fn for_page(&self) -> PageOptions {
        let TargetOptions { lacks_isolation, lacks_pinning, may_sample, listen, .. } = *self;
        PageOptions { is_isolated: !lacks_isolation, may_pin: !lacks_pinning, may_sample, listen }
    }

    /// Lets the browsers among these targets start while the suite builds. A failure shows when one is needed.
    pub fn start_browsers(&self, kinds: &[TargetKind]) {
        for &kind in kinds.iter().filter(|kind| kind.is_local_browser()) {
            if let Ok(agent) =
                browser::candidates(kind).and_then(|found| Agent::launch(kind, &found[0], self.for_page()))
            {
                self.browsers.keep((kind, self.may_sample), agent);
            }
        }
    }

    /// The targets asked for, or the default, checked to be there before anything is built.
    pub fn choose(&self, usual: UsualTarget) -> Result<Vec<TargetKind>> {
        let mut kinds = Vec::new();
        for &kind in &self.kinds {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        let has_fleet = !self.session_specs()?.is_empty();
        ensure!(
            self.listen.is_none() || has_fleet || kinds.contains(&TargetKind::Remote),
            "--listen is for --on remote and --on webdriver=URL"
        );
        ensure!(self.capabilities_path.is_none() || has_fleet, "--capabilities is for --on webdriver=URL");
        if kinds.is_empty() {
            let has_node = || runtime::find(TargetKind::Node).is_ok();
            let has_browser = || browser::candidates(usual_browser()).is_ok();
            kinds.push(match usual {
                UsualTarget::Native => TargetKind::Native,
                UsualTarget::NodeOrBrowser if has_node() || !has_browser() => TargetKind::Node,
                UsualTarget::BrowserOrNode if !has_browser() && has_node() => TargetKind::Node,
                UsualTarget::Browser | UsualTarget::BrowserOrNode | UsualTarget::NodeOrBrowser => {
                    usual_browser()
                }
                UsualTarget::Runtime(kind) => runtime::find(kind).map_or(TargetKind::Node, |_| kind),
            });
        }
        for &kind in kinds.iter().filter(|kind| kind.is_local_browser()) {
            browser::candidates(kind)?;
        }
        for &kind in kinds.iter().filter(|kind| kind.is_runtime()) {
            runtime::find(kind)?;
        }
        Ok(kinds)
    }
}

/// The first browser that is installed. If there is none, the one that we advise installing.
fn usual_browser() -> TargetKind {
    let browsers = [TargetKind::Chromium, TargetKind::Firefox, TargetKind::Webkit];
    browsers.into_iter().find(|&kind| browser::candidates(kind).is_ok()).unwrap_or(TargetKind::Chromium)
}

pub fn needs(kinds: &[TargetKind]) -> Needs {
    Needs {
        native: kinds.iter().any(|kind| kind.is_native()),
        wasm: kinds.iter().any(|kind| !kind.is_native()),
    }
}
