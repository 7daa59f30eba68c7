//! The places where a run happens.

mod agent;
mod browser;
pub mod native;
#[cfg(target_os = "linux")]
mod one_core;
mod process;
#[cfg(target_os = "linux")]
mod workers_core;

use crate::args::TargetArgs;
use crate::suite::cargo::Needs;
use crate::suite::{Build, Suite};
use anyhow::{Context, Result, ensure};
use tickbench_core::host::job::{Finished, Job, perform};
use tickbench_core::protocol::Manifest;
use tickbench_core::record::Environment;
use tickbench_report::relay::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TargetName {
    Native,
    #[value(alias = "chrome")]
    Chromium,
    Firefox,
    Webkit,
    /// Any browser that opens the URL that is printed
    Remote,
}

impl TargetName {
    fn code(self) -> &'static str {
        ["native", "chromium", "firefox", "webkit", "remote"][self as usize]
    }
}

/// The targets asked for, or the default, checked to be there before anything is built.
pub fn choose(args: &TargetArgs, prefers_browser: bool) -> Result<Vec<TargetName>> {
    let mut names = Vec::new();
    args.on.iter().for_each(|name| names.extend(Some(*name).filter(|name| !names.contains(name))));
    ensure!(args.listen.is_none() || names.contains(&TargetName::Remote), "--listen is for --on remote");
    if names.is_empty() {
        let mut browsers = [TargetName::Chromium, TargetName::Firefox, TargetName::Webkit].into_iter();
        let found = if prefers_browser {
            browsers.find(|&name| browser::find(name).is_ok())
        } else {
            Some(TargetName::Native)
        };
        names.push(found.unwrap_or(TargetName::Chromium));
    }
    for &name in names.iter().filter(|name| !matches!(name, TargetName::Native | TargetName::Remote)) {
        browser::find(name)?;
    }
    Ok(names)
}

pub fn needs(names: &[TargetName]) -> Needs {
    Needs {
        native: names.contains(&TargetName::Native),
        wasm: names.iter().any(|&name| name != TargetName::Native),
    }
}

enum Runner {
    Native(native::NativeHost),
    Browser(Box<agent::Agent>),
}

pub struct Target {
    pub environment: Environment,
    runner: Runner,
}

impl Target {
    pub fn start(name: TargetName, args: &TargetArgs, builds: &[Build]) -> Result<Target> {
        crate::interrupt::catch();
        if name == TargetName::Native {
            let host = native::NativeHost::new(builds.iter().map(|build| build.native.clone()).collect())?;
            return Ok(Target { environment: host.environment(), runner: Runner::Native(host) });
        }
        let sources = builds.iter().map(|build| build.browser.clone().unwrap_or(Source::Course)).collect();
        let (agent, environment) = agent::Agent::start(name, args, sources)
            .with_context(|| format!("cannot measure in {}", name.code()))?;
        Ok(Target { environment, runner: Runner::Browser(Box::new(agent)) })
    }

    /// Builds a suite for one target and starts that target, for commands that do not measure.
    pub fn for_inspecting(suite: &mut Suite, in_browser: bool) -> Result<Target> {
        let args = TargetArgs::default();
        let names = choose(&args, in_browser)?;
        suite.build(needs(&names), &[])?;
        Target::start(names[0], &args, &suite.builds)
    }

    pub fn perform(&mut self, job: Job) -> Result<Finished> {
        let finished = match &mut self.runner {
            Runner::Native(host) => pollster::block_on(perform(host, &job)),
            Runner::Browser(agent) => agent.perform(job),
        };
        // A fork that was cut off by Ctrl-C has not failed.
        crate::interrupt::check().and(finished).map_err(anyhow::Error::msg)
    }

    pub fn describe(&mut self, source: usize) -> Result<Manifest> {
        let described = self
            .perform(Job::Describe(source))
            .and_then(|finished| finished.into_manifest().map_err(anyhow::Error::msg));
        described.with_context(|| format!("cannot list the cases on {}", self.environment.target))
    }
}
