use crate::args;
use crate::destinations::Destinations;
use crate::status::Status;
use anyhow::Result;
use std::time::Duration;
use tickbench_builder::{OpenedSuite, SuiteRequest, door};
use tickbench_compare::tuning::{self, TuneRequest};
use tickbench_model::plan::Plan;
use tickbench_report::results::Results;
use tickbench_targets::TargetOptions;

pub fn tune(args: args::Tune) -> Result<Status> {
    let suite = SuiteRequest::from(args.suite);
    let destinations = Destinations::new(args.printing.format, args.out, None, None);
    let budget = Plan::parse(&[("budget", args.budget.as_deref().unwrap_or(""))].into_iter().collect())?
        .stopping
        .budget_ns;
    destinations.check(suite.name.as_deref())?;
    let request = TuneRequest {
        targets: TargetOptions { kinds: args.on, ..TargetOptions::default() },
        settings: [("filter", args.filter.as_deref().unwrap_or(""))].into_iter().collect(),
        own_switches: args.build,
        budget: budget.map(|ns| Duration::from_nanos(ns as u64)),
    };
    let record = door::record(tuning::tune(OpenedSuite::open(&suite, None)?, &request)?);
    let report = Results::of(&record).report();
    destinations.write(&record, &report)?;
    Ok(Status::of_run(&record, &report.summary))
}
