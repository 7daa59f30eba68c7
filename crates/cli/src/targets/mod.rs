//! The places where a run happens.

mod agent;
mod browser;
pub mod native;
mod native_fork;
#[cfg(target_os = "linux")]
mod one_core;
mod options;
mod process;
mod runtime;
#[cfg(target_os = "linux")]
mod workers_core;

pub use options::{TargetOptions, needs};

use crate::build::{Build, OpenedSuite, Place};
use crate::sampling::Samples;
use anyhow::{Context, Result};
use std::path::Path;
use tickbench_abi::protocol::Manifest;
use tickbench_engine::drive::{Halt, Targets};
use tickbench_engine::job::{Finished, Job, perform};
use tickbench_engine::round::{RoundOutcome, RoundSpec};
use tickbench_model::record::Environment;
use tickbench_model::source::Source;
use tickbench_model::target::TargetKind;

enum Runner {
    Native(native::NativeHost),
    Browser(Box<agent::Agent>),
}

pub struct Target {
    pub environment: Environment,
    runner: Runner,
}

impl Target {
    pub fn start(
        kind: TargetKind,
        options: &TargetOptions,
        builds: &[Build],
        suite_dir: &Path,
    ) -> Result<Target> {
        crate::interrupt::catch();
        if kind.is_native() || kind.is_runtime() {
            let host = match kind.is_native() {
                true => {
                    native::NativeHost::new(kind, builds.iter().map(|build| build.native.clone()).collect())?
                }
                false => runtime::host(kind, builds, suite_dir)?,
            };
            return Ok(Target { environment: host.environment(), runner: Runner::Native(host) });
        }
        let sources = builds.iter().map(|build| build.browser.clone().unwrap_or(Source::Course)).collect();
        let (agent, environment) = agent::Agent::start(kind, options, sources)
            .with_context(|| format!("cannot measure in {}", kind.name()))?;
        Ok(Target { environment, runner: Runner::Browser(Box::new(agent)) })
    }

    /// Builds a suite for one target and starts that target, for commands that do not measure.
    pub fn for_inspecting(suite: &mut OpenedSuite, place: Place) -> Result<Target> {
        let options = TargetOptions::default();
        let kinds = options.choose(place)?;
        suite.build(needs(&kinds), &[])?;
        Target::start(kinds[0], &options, &suite.builds, &suite.dir())
    }

    pub fn perform(&mut self, job: Job) -> Result<Finished, Halt> {
        let finished = match &mut self.runner {
            Runner::Native(host) => pollster::block_on(perform(host, &job)),
            Runner::Browser(agent) => agent.perform(job),
        };
        // A fork that was cut off by Ctrl-C has not failed.
        if crate::interrupt::happened() { Err(Halt::Stopped) } else { finished.map_err(Halt::Host) }
    }

    /// Runs a round of one case under a sampler. A pilot, or a case that fails, leaves no samples.
    pub fn sample(&mut self, job: Job) -> Result<(Finished, Option<Samples>)> {
        let (finished, samples) = match &mut self.runner {
            Runner::Native(host) => {
                host.is_sampling = true;
                let finished = pollster::block_on(perform(host, &job));
                host.is_sampling = false;
                (finished, host.samples.take())
            }
            Runner::Browser(agent) => agent.sample(job),
        };
        Ok((finished.map_err(anyhow::Error::msg)?, samples.transpose()?))
    }

    pub fn describe(&mut self, source: usize) -> Result<Manifest> {
        let described = self
            .perform(Job::Describe(source))
            .and_then(|finished| finished.into_manifest().map_err(Halt::Host));
        described.with_context(|| format!("cannot list the cases on {}", self.environment.target))
    }
}

/// The targets of a run, in its record's order.
pub struct Started(pub Vec<Target>);

impl Started {
    /// Natively where that gives any case: listing runs setups, which may need what only a process has.
    pub fn describe(&mut self, source: usize) -> Result<Manifest> {
        let mut targets: Vec<&mut Target> = self.0.iter_mut().collect();
        targets.sort_by_key(|target| {
            (!target.environment.kind().is_native(), !target.environment.kind().is_runtime())
        });
        let has_cases =
            |listed: &Result<Manifest>| listed.as_ref().is_ok_and(|manifest| !manifest.groups.is_empty());
        let mut listings = targets.into_iter().map(|target| target.describe(source));
        let first = listings.next().context("there is no target")?;
        if has_cases(&first) { first } else { listings.find(has_cases).unwrap_or(first) }
    }
}

impl Targets for Started {
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt> {
        self.0[spec.target].perform(Job::Round(spec.into()))?.into_round().map_err(Halt::Host)
    }
}
