//! A page that measures for us. No driver is attached, since a debugger can slow wasm: the page
//! asks our server for each job and posts the result.

use super::browser::{self, Browser};
use super::options::TargetOptions;
use crate::http::{AgentChannel, Server, ServerConfig};
use crate::interrupt;
use crate::sampling::{Samples, devtools};
use anyhow::{Result, bail};
use std::time::{Duration, Instant};
use tickbench_engine::job::{Finished, Job};
use tickbench_exchange::relay::{AgentReport, Order};
use tickbench_model::record::Environment;
use tickbench_model::source::Source;
use tickbench_model::target::TargetKind;

/// The page reports a few times a minute, even while a fork hangs.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);

pub struct Agent {
    browser: Option<Browser>,
    channel: AgentChannel,
    _server: Server,
}

impl Agent {
    pub fn start(
        kind: TargetKind,
        options: &TargetOptions,
        sources: Vec<Source>,
    ) -> Result<(Agent, Environment)> {
        let is_remote = kind == TargetKind::Remote;
        let config = ServerConfig {
            address: options.listen.filter(|_| is_remote),
            is_isolated: options.is_isolated,
            ..ServerConfig::default()
        };
        let (server, channel) = Server::for_agent(config)?;
        let url = format!("{}#/agent", server.url());
        let browser = if is_remote { None } else { Some(browser::launch(kind, &url, options.may_sample)?) };
        if is_remote {
            say!("Open this in the browser to measure, and keep it in view:\n{url}");
        }
        let mut agent = Agent { browser, channel, _server: server };
        let AgentReport::Ready(mut environment) = agent.next_report().map_err(anyhow::Error::msg)? else {
            bail!("the page did not greet us")
        };
        if !is_remote {
            environment.target = kind.name().into();
        }
        let can_pin = cfg!(target_os = "linux") && kind.is_local_browser() && options.may_pin;
        agent.order(Order::Load { sources, can_pin }).map_err(anyhow::Error::msg)?;
        Ok((agent, environment))
    }

    pub fn perform(&mut self, job: Job) -> Result<Finished, String> {
        let mut report = self.order(Order::Do(job))?;
        if matches!(report, AgentReport::Warm) {
            #[cfg(target_os = "linux")]
            let _pinned = self
                .browser
                .as_ref()
                .map(|browser| super::workers_core::Pinned::workers_of(browser.process.id()));
            report = self.order(Order::Wait)?;
        }
        match report {
            AgentReport::Finished(finished) => finished,
            _ => Err("the page was reloaded".into()),
        }
    }

    pub fn sample(&mut self, job: Job) -> (Result<Finished, String>, Option<Result<Samples>>) {
        let (mut report, mut sampling, mut samples) = (self.order(Order::Sample(job)), None, None);
        loop {
            match report {
                Ok(AgentReport::Warm) => {}
                Ok(AgentReport::Turns { is_beginning: true }) => {
                    sampling = self
                        .browser
                        .as_ref()
                        .map(|browser| devtools::Sampling::start(browser.profile.path()));
                }
                Ok(AgentReport::Turns { .. }) => samples = sampling.take().map(|started| started?.finish()),
                Ok(AgentReport::Finished(finished)) => return (finished, samples),
                Ok(_) => return (Err("the page was reloaded".into()), None),
                Err(cause) => return (Err(cause), None),
            }
            report = self.order(Order::Wait);
        }
    }

    fn order(&mut self, order: Order) -> Result<AgentReport, String> {
        self.channel.orders.send(order).map_err(|_| "the server has stopped")?;
        self.next_report()
    }

    fn next_report(&mut self) -> Result<AgentReport, String> {
        let mut last_heard = Instant::now();
        loop {
            interrupt::check()?;
            match self.channel.reports.recv_timeout(interrupt::POLL) {
                Ok(AgentReport::Waiting | AgentReport::Alive) => last_heard = Instant::now(),
                Ok(AgentReport::Gone) if self.browser.is_some() => {
                    return Err("the browser's page has crashed or was killed".into());
                }
                // A remote device may only have lost its network for a moment.
                Ok(AgentReport::Gone) => {}
                Ok(report) => return Ok(report),
                Err(_) => {}
            }
            // A person may take any time to open a URL, or to come back to a tab.
            let Some(browser) = &mut self.browser else { continue };
            if browser.process.exit_status().is_some() || last_heard.elapsed() > SILENCE_LIMIT {
                return Err(format!("the browser is gone: {}", browser.process.obituary()));
            }
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        if self.browser.is_none() && self.channel.orders.send(Order::Quit).is_ok() {
            // Time for the order to reach a page that we cannot close ourselves.
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}
