use crate::status::Status;
use crate::terminal;
use anyhow::Result;
use serde_json::json;
use tickbench_builder::{Build, UsualTarget};
use tickbench_engine::job::Job;
use tickbench_model::record::Environment;
use tickbench_model::source::Source;
use tickbench_os::files;
use tickbench_report::clock::Clocks;
use tickbench_report::document::Document;
use tickbench_targets::{Started, TargetOptions, native};

/// One for each target.
pub fn measure(options: &TargetOptions) -> Result<Vec<Clocks>> {
    let builds = [Build::of_source(Source::Course)?];
    let kinds = options.choose(UsualTarget::Native)?;
    let mut measured = Vec::new();
    for mut target in Started::start(&kinds, options, &builds, &std::env::current_dir()?)?.0 {
        let (benchmark, time_of_day) = target.perform(Job::Clocks)?.into_clocks()?;
        let environment = Environment { clock: Some(benchmark), ..target.environment.clone() };
        let clock_source = native::clock_source().filter(|_| environment.kind().is_native());
        measured.push(Clocks { environment, time_of_day, clock_source, recorded_unix_ms: None });
    }
    Ok(measured)
}

pub fn clock(options: &TargetOptions, is_json: bool) -> Result<Status> {
    let measured = measure(options)?;
    if is_json {
        files::print(&(json!({ "clocks": measured }).to_string() + "\n"))?;
    } else {
        let sections = measured.iter().map(Clocks::section).collect();
        let document = Document { title: "Clocks".into(), sections, ..Document::default() };
        terminal::print(&document, false)?;
    }
    Ok(Status::Success)
}
