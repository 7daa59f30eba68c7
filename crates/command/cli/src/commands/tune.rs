use crate::destinations::Destinations;
use crate::status::Status;
use anyhow::Result;
use std::time::Duration;
use tickbench_builder::{OpenedSuite, SuiteRequest, Switches, door};
use tickbench_compare::tuning::{self, TuneRequest};
use tickbench_model::plan::Plan;
use tickbench_report::results::Results;
use tickbench_targets::TargetOptions;

pub struct TuneOptions {
    pub suite: SuiteRequest,
    pub targets: TargetOptions,
    pub filter: Option<String>,
    pub budget: Option<String>,
    pub own_switches: Vec<Switches>,
    pub destinations: Destinations,
}

pub fn tune(options: TuneOptions) -> Result<Status> {
    let budget = Plan::parse(&[("budget", options.budget.as_deref().unwrap_or(""))].into_iter().collect())?
        .stopping
        .budget_ns;
    options.destinations.check(options.suite.name.as_deref())?;
    let request = TuneRequest {
        targets: options.targets,
        settings: [("filter", options.filter.as_deref().unwrap_or(""))].into_iter().collect(),
        own_switches: options.own_switches,
        budget: budget.map(|ns| Duration::from_nanos(ns as u64)),
    };
    let record = door::record(tuning::tune(OpenedSuite::open(&options.suite, None)?, &request)?);
    let report = Results::of(&record).report();
    options.destinations.write(&record, &report)?;
    Ok(Status::of_run(&record, &report.summary))
}
