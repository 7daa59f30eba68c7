use crate::args::Clock;
use crate::suite::{Build, Program};
use crate::targets::{self, Target, TargetName, native};
use crate::{Outcome, output};
use anyhow::Result;
use serde_json::json;
use tickbench_core::host::job::Job;
use tickbench_core::record::Environment;
use tickbench_report::clock::Clocks;
use tickbench_report::document::Document;
use tickbench_report::render::text;

pub fn clock(args: Clock) -> Result<Outcome> {
    let builds = [Build { name: String::new(), label: None, native: Ok(Program::course()?), browser: None }];
    let mut measured = Vec::new();
    for name in targets::choose(&args.targets, false)? {
        let mut target = Target::start(name, &args.targets, &builds)?;
        let (benchmark, time_of_day) =
            target.perform(Job::Clocks)?.into_clocks().map_err(anyhow::Error::msg)?;
        let environment = Environment { clock: Some(benchmark), ..target.environment.clone() };
        measured.push(Clocks {
            environment,
            time_of_day,
            clock_source: native::clock_source().filter(|_| name == TargetName::Native),
        });
    }
    output::print(&match args.plain.format.as_str() {
        "json" => json!({ "clocks": measured }).to_string() + "\n",
        _ => text::render(&Document {
            title: "Clocks".into(),
            context: Vec::new(),
            sections: measured.iter().map(Clocks::section).collect(),
        }),
    })?;
    Ok(Outcome::Success)
}
