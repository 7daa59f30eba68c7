//! Internal: the places where a run happens.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

mod agent;
mod browser;
mod fleet;
#[cfg(target_os = "linux")]
mod fork_cores;
pub mod native;
mod native_fork;
mod options;
mod pipes;
mod pool;
mod rendezvous;
mod runtime;
pub mod sampling;
mod webdriver;
#[cfg(target_os = "linux")]
mod workers_core;
mod writes;

pub use options::{TargetOptions, needs};

use crate::sampling::Samples;
use agent::{Agent, PageOptions};
use anyhow::{Context, Result, bail};
use fleet::SessionSpec;
use native::NativeHost;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;
use tickbench_abi::protocol::Manifest;
use tickbench_builder::{Build, OpenedSuite, UsualTarget};
use tickbench_engine::drive::Halt;
use tickbench_engine::error::JobError;
use tickbench_engine::job::{Finished, Job, perform};
use tickbench_model::record::Environment;
use tickbench_model::source::Source;
use tickbench_model::target::TargetKind;
use tickbench_os::say;
use tickbench_report::render::printable;

enum Runner {
    Native(NativeHost),
    Browser(Box<Agent>),
    /// A session of a fleet that did not start, and why.
    Absent(String),
}

pub struct Target {
    pub environment: Environment,
    runner: Runner,
    /// If it is one of a fleet.
    spec: Option<SessionSpec>,
    /// If it is a browser of ours: the pool of these options gets it back afterwards.
    started_with: Option<(TargetKind, TargetOptions)>,
}

impl Drop for Target {
    fn drop(&mut self) {
        if let Some((kind, options)) = &self.started_with
            && let Runner::Browser(agent) = std::mem::replace(&mut self.runner, Runner::Absent(String::new()))
            && !agent.was_cut_off
        {
            options.browsers.keep((*kind, options.may_sample), *agent);
        }
    }
}

fn browser_sources(builds: &[Build]) -> Vec<Source> {
    builds.iter().map(|build| build.browser.clone().unwrap_or(Source::Course)).collect()
}

impl Target {
    pub fn start(
        kind: TargetKind,
        options: &TargetOptions,
        builds: &[Build],
        suite_dir: &Path,
    ) -> Result<Target> {
        tickbench_os::interrupt::catch();
        if kind.is_native() || kind.is_runtime() {
            let host = match kind.is_native() {
                true => NativeHost::new(kind, builds.iter().map(|build| build.native.clone()).collect()),
                false => runtime::host(kind, builds, suite_dir, options.may_sample)?,
            };
            let environment = host.environment();
            return Ok(Target { environment, runner: Runner::Native(host), spec: None, started_with: None });
        }
        let sources = browser_sources(builds);
        let spare = options.browsers.take((kind, options.may_sample));
        let started = match kind {
            TargetKind::Remote => Agent::for_a_person(options.for_page(), &sources),
            _ => Agent::in_browser(kind, spare, options.for_page(), &sources),
        };
        let (agent, environment) = started.with_context(|| format!("cannot measure in {}", kind.name()))?;
        let started_with = kind.is_local_browser().then(|| (kind, options.clone()));
        Ok(Target { environment, runner: Runner::Browser(Box::new(agent)), spec: None, started_with })
    }

    fn in_session(spec: SessionSpec, options: PageOptions, sources: &[Source]) -> Target {
        let (runner, environment) = match Agent::in_session(&spec, options, sources) {
            Ok((agent, environment)) => (Runner::Browser(Box::new(agent)), environment),
            Err(cause) => {
                let (target, engine) = (TargetKind::Webdriver.name().into(), "no session".into());
                (
                    Runner::Absent(format!("{cause:#}")),
                    Environment { target, engine, ..Environment::default() },
                )
            }
        };
        Target { environment, runner, spec: Some(spec), started_with: None }
    }

    /// Whether it can measure while others do.
    pub fn has_own_machine(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| !spec.is_on_this_machine())
    }

    fn halt(&self, cause: JobError) -> Halt {
        match &self.spec {
            Some(spec) => {
                Halt::Lost(format!("{} at {} dropped out: {cause}", self.environment.target, spec.host))
            }
            None => Halt::Host(cause.to_string()),
        }
    }

    /// Builds a suite for one target and starts that target, for commands that do not measure.
    pub fn for_inspecting(suite: &mut OpenedSuite, place: UsualTarget) -> Result<Target> {
        let options = TargetOptions::default();
        let kinds = options.choose(place)?;
        suite.build(needs(&kinds), &[])?;
        Target::start(kinds[0], &options, &suite.builds, &suite.dir())
    }

    /// A job is a whole round, never one batch. So targets take turns, and two on one machine never measure at once.
    pub fn perform(&mut self, job: Job) -> Result<Finished, Halt> {
        let finished = match &mut self.runner {
            Runner::Native(host) => pollster::block_on(perform(host, &job)),
            Runner::Browser(agent) => agent.perform(job),
            Runner::Absent(cause) => Err(JobError::Host(cause.clone())),
        };
        // A fork that was cut off by Ctrl-C has not failed.
        if tickbench_os::interrupt::happened() {
            Err(Halt::Stopped)
        } else {
            finished.map_err(|cause| self.halt(cause))
        }
    }

    /// Runs a round of one case under a sampler. A case that fails leaves no samples.
    pub fn sample(&mut self, job: Job) -> Result<(Finished, Option<Samples>)> {
        let (finished, samples) = match &mut self.runner {
            Runner::Native(host) => {
                host.is_sampling = true;
                let finished = pollster::block_on(perform(host, &job));
                host.is_sampling = false;
                (finished, host.samples.take())
            }
            Runner::Browser(agent) => agent.sample(job),
            Runner::Absent(cause) => bail!(cause.clone()),
        };
        Ok((finished?, samples.transpose()?))
    }

    pub fn describe(&mut self, source: usize) -> Result<Manifest> {
        let described = self
            .perform(Job::Describe(source))
            .and_then(|finished| finished.into_manifest().map_err(|error| self.halt(error)));
        described.with_context(|| format!("cannot list the cases on {}", self.environment.target))
    }
}

/// The targets of a run, in its record's order.
pub struct Started(pub Vec<Target>);

impl Started {
    pub fn start(
        kinds: &[TargetKind],
        options: &TargetOptions,
        builds: &[Build],
        suite_dir: &Path,
    ) -> Result<Started> {
        tickbench_os::interrupt::catch();
        let single = kinds.iter().filter(|&&kind| kind != TargetKind::Webdriver);
        let mut targets: Vec<Target> =
            single.map(|&kind| Target::start(kind, options, builds, suite_dir)).collect::<Result<_>>()?;
        targets.extend(start_fleet(options, &browser_sources(builds))?);
        // Absent targets go last, since the first target is the one that the others are compared with.
        targets.sort_by_key(|target| matches!(target.runner, Runner::Absent(_)));
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for Target { environment, .. } in &mut targets {
            let count = counts.entry(environment.target.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                environment.target = format!("{} {count}", environment.target);
            }
        }
        let absence = |target: &Target| match (&target.runner, &target.spec) {
            (Runner::Absent(cause), Some(spec)) => Some(format!("cannot measure at {}: {cause}", spec.host)),
            _ => None,
        };
        let absences: Vec<String> = targets.iter().filter_map(absence).collect();
        if absences.len() == targets.len() {
            bail!(absences.join("\n"));
        }
        absences.iter().for_each(|absence| say!("The others go on, but we {}", printable(absence)));
        Ok(Started(targets))
    }

    /// Lists a source's cases, natively if that finds any. Listing runs setups, which may need files or threads.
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

/// Starts all WebDriver sessions at once, since a cloud takes half a minute for each. Each gets its own port,
/// counting up from that of `--listen`.
fn start_fleet(options: &TargetOptions, sources: &[Source]) -> Result<Vec<Target>> {
    let first_offset = u16::from(options.kinds.contains(&TargetKind::Remote));
    let for_page = |offset: u16| {
        let port = |first: u16| if first == 0 { 0 } else { first.saturating_add(offset) };
        let listen = options.listen.map(|first| SocketAddr::new(first.ip(), port(first.port())));
        PageOptions { listen, ..options.for_page() }
    };
    let session_specs = options.session_specs()?.into_iter().zip((first_offset..).map(for_page));
    Ok(std::thread::scope(|scope| {
        let start = |(spec, page)| scope.spawn(move || Target::in_session(spec, page, sources));
        let starting: Vec<_> = session_specs.map(start).collect();
        starting.into_iter().map(|thread| thread.join().expect("starting a session does not panic")).collect()
    }))
}
