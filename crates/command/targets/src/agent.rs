//! A page that measures for us. No driver is attached, since a debugger can slow wasm: the page
//! asks our server for each job and posts the result.

use super::browser::{self, Browser};
use super::fleet::SessionSpec;
use super::webdriver::Session;
use crate::sampling::{Samples, devtools};
use anyhow::{Context, Result, bail};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::{Duration, Instant};
use tickbench_engine::error::{ForkError, JobError};
use tickbench_engine::job::{Finished, Job};
use tickbench_exchange::relay::{AgentReport, Order};
use tickbench_model::record::Environment;
use tickbench_model::source::Source;
use tickbench_model::target::TargetKind;
use tickbench_network::http::{self, AgentChannel, Server, ServerConfig};
use tickbench_os::interrupt;
use tickbench_os::say;

/// The page reports a few times a minute, even while a fork hangs.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);

/// How the page that measures for us was lost.
#[derive(Debug, thiserror::Error)]
enum PageLost {
    #[error("the page was reloaded")]
    Reloaded,
    #[error("the server has stopped")]
    ServerStopped,
    #[error("the browser's page has crashed or was killed")]
    Crashed,
    #[error("the page has been silent for a minute")]
    Silent,
    #[error("the browser is gone: {0}")]
    BrowserGone(String),
}

impl From<PageLost> for JobError {
    fn from(lost: PageLost) -> JobError {
        JobError::Host(lost.to_string())
    }
}

/// How the page is served and its browser started.
#[derive(Clone, Copy)]
pub struct PageOptions {
    pub is_isolated: bool,
    pub may_pin: bool,
    pub may_sample: bool,
    pub listen: Option<SocketAddr>,
}

pub struct Agent {
    /// If there is neither a browser nor a session, a person has opened the page.
    browser: Option<Browser>,
    session: Option<Session>,
    channel: AgentChannel,
    server: Server,
    /// Once the page has greeted us.
    environment: Option<Environment>,
    /// A job was cut off, so the page cannot be given another run.
    pub was_cut_off: bool,
    /// The browser's processes that held the forks of the last round.
    processes_with_workers: Vec<i32>,
}

impl Agent {
    fn listening(address: Option<SocketAddr>, options: PageOptions, is_public: bool) -> Result<Agent> {
        let listener = http::bind(address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into()))?;
        let config = ServerConfig { is_isolated: options.is_isolated, is_public, ..ServerConfig::default() };
        let (server, channel) = Server::for_agent(listener, config)?;
        Ok(Agent {
            browser: None,
            session: None,
            channel,
            server,
            environment: None,
            was_cut_off: false,
            processes_with_workers: Vec::new(),
        })
    }

    fn page_url(&self) -> String {
        format!("{}#/agent", self.server.url())
    }

    pub fn launch(kind: TargetKind, program: &Path, options: PageOptions) -> Result<Agent> {
        let mut agent = Agent::listening(None, options, false)?;
        agent.browser = Some(browser::launch(kind, program, &agent.page_url(), options.may_sample)?);
        Ok(agent)
    }

    /// In the spare browser, or else in the first installed one that starts.
    pub fn in_browser(
        kind: TargetKind,
        spare: Option<Agent>,
        options: PageOptions,
        sources: &[Source],
    ) -> Result<(Agent, Environment)> {
        let can_pin = cfg!(target_os = "linux") && options.may_pin;
        let greeted = |agent: Agent| -> Result<(Agent, Environment)> {
            let (agent, environment) = agent.greet(sources, can_pin)?;
            Ok((agent, Environment { target: kind.name().into(), ..environment }))
        };
        if let Some(Ok(spare)) = spare.map(greeted) {
            return Ok(spare);
        }
        let mut causes = Vec::new();
        for program in browser::candidates(kind)?.iter().take_while(|_| !interrupt::happened()) {
            match Agent::launch(kind, program, options).and_then(greeted) {
                Ok(started) => return Ok(started),
                Err(cause) => causes.push(format!("{}: {cause:#}", program.display())),
            }
        }
        bail!(causes.join("\n"))
    }

    pub fn for_a_person(options: PageOptions, sources: &[Source]) -> Result<(Agent, Environment)> {
        let agent = Agent::listening(options.listen, options, false)?;
        say!("Open this in the browser to measure, and keep it in view:\n{}", agent.page_url());
        agent.greet(sources, false)
    }

    pub fn in_session(
        spec: &SessionSpec,
        options: PageOptions,
        sources: &[Source],
    ) -> Result<(Agent, Environment)> {
        // A cloud's tunnel reaches loopback under a name of its own. The token still guards every order.
        let mut agent = Agent::listening(options.listen, options, !spec.is_on_this_machine())?;
        let url = agent.page_url();
        let opened = agent.session.insert(Session::start(spec).context("it gave no session")?).open(&url);
        opened.and_then(|()| agent.greet(sources, false)).with_context(|| {
            let site = url.split('?').next().unwrap_or_default();
            format!("its browser did not open {site} (give --listen an address that it can reach)")
        })
    }

    fn greet(mut self, sources: &[Source], can_pin: bool) -> Result<(Agent, Environment)> {
        let prepared = sources.iter().map(prepared).collect();
        if self.environment.is_none()
            && let AgentReport::Ready(environment) = self.next_report()?
        {
            self.environment = Some(environment);
        }
        let environment = self.environment.clone().context("the page did not greet us")?;
        self.processes_with_workers.clear();
        self.order(Order::Load { sources: sources.to_vec(), prepared, can_pin })?;
        Ok((self, environment))
    }

    pub fn perform(&mut self, job: Job) -> Result<Finished, JobError> {
        let with_workers = std::mem::take(&mut self.processes_with_workers);
        let mut report = self.order(Order::Do(job))?;
        if matches!(report, AgentReport::Warm) {
            #[cfg(target_os = "linux")]
            let (_pinned, with_workers) = crate::workers_core::pin(self.browser.as_ref(), with_workers);
            report = self.order(Order::Wait)?;
            // Only after a round that went well do the forks still live in the same processes.
            if let AgentReport::Finished(Ok(Finished::Round(outcome))) = &report
                && outcome.round.dropped.is_none()
            {
                self.processes_with_workers = with_workers;
            }
        }
        match report {
            AgentReport::Finished(finished) => finished,
            _ => Err(PageLost::Reloaded.into()),
        }
    }

    pub fn sample(&mut self, job: Job) -> (Result<Finished, JobError>, Option<Result<Samples>>) {
        let (mut report, mut sampling, mut samples) = (self.order(Order::Sample(job)), None, None);
        loop {
            match report {
                Ok(AgentReport::Warm) => {}
                Ok(AgentReport::Turns { is_beginning: true }) => {
                    let profile_dir = self.browser.as_ref().map(|browser| browser.profile.path());
                    sampling = profile_dir.map(devtools::Sampling::start);
                }
                Ok(AgentReport::Turns { .. }) => samples = sampling.take().map(|started| started?.finish()),
                Ok(AgentReport::Finished(finished)) => return (finished, samples),
                Ok(_) => return (Err(PageLost::Reloaded.into()), None),
                Err(cause) => return (Err(cause), None),
            }
            report = self.order(Order::Wait);
        }
    }

    fn order(&mut self, order: Order) -> Result<AgentReport, JobError> {
        self.channel.orders.send(order).map_err(|_| PageLost::ServerStopped)?;
        self.next_report().inspect_err(|_| self.was_cut_off = true)
    }

    fn next_report(&mut self) -> Result<AgentReport, JobError> {
        let mut last_heard = Instant::now();
        loop {
            interrupt::check().map_err(|_| ForkError::Interrupted)?;
            match self.channel.reports.recv_timeout(interrupt::POLL) {
                Ok(AgentReport::Waiting | AgentReport::Alive) => last_heard = Instant::now(),
                Ok(AgentReport::Gone) if self.browser.is_some() || self.session.is_some() => {
                    return Err(PageLost::Crashed.into());
                }
                // A remote device may only have lost its network for a moment.
                Ok(AgentReport::Gone) => {}
                Ok(report) => return Ok(report),
                Err(_) => {}
            }
            if self.session.is_some() && last_heard.elapsed() > SILENCE_LIMIT {
                return Err(PageLost::Silent.into());
            }
            // A person may take any time to open a URL, or to come back to a tab.
            let Some(browser) = &mut self.browser else { continue };
            if browser.process.exit_status().is_some() || last_heard.elapsed() > SILENCE_LIMIT {
                return Err(PageLost::BrowserGone(browser.process.describe_exit()).into());
            }
        }
    }
}

/// Made while the browser starts. A source with a fault is left to the page, which fails its cases with the cause.
fn prepared(source: &Source) -> Option<String> {
    let code = match source {
        Source::Module(module) => tickbench_snippets::of_module(&module.0),
        Source::Snippet(snippet) => {
            tickbench_snippets::of_snippet(&tickbench_builder::without_types(snippet), false)
        }
        _ => return None,
    };
    Some(code.ok()?.to_json())
}

impl Drop for Agent {
    fn drop(&mut self) {
        if self.browser.is_none() && self.session.is_none() && self.channel.orders.send(Order::Quit).is_ok() {
            // Time for the order to reach a page that we cannot close ourselves.
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}
