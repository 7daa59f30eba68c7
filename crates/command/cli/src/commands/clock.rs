use crate::outcome::Outcome;
use anyhow::Result;
use serde_json::json;
use tickbench_builder::{Build, UsualTarget};
use tickbench_engine::job::Job;
use tickbench_model::record::Environment;
use tickbench_model::source::Source;
use tickbench_os::files;
use tickbench_report::clock::Clocks;
use tickbench_report::document::Document;
use tickbench_report::render::text;
use tickbench_targets::{Started, TargetOptions, native};

pub fn clock(options: &TargetOptions, is_json: bool) -> Result<Outcome> {
    let builds = [Build::of_source(Source::Course)?];
    let mut measured = Vec::new();
    for mut target in
        Started::start(&options.choose(UsualTarget::Native)?, options, &builds, &std::env::current_dir()?)?.0
    {
        let kind = target.environment.kind();
        let (benchmark, time_of_day) = target.perform(Job::Clocks)?.into_clocks()?;
        let environment = Environment { clock: Some(benchmark), ..target.environment.clone() };
        measured.push(Clocks {
            environment,
            time_of_day,
            clock_source: native::clock_source().filter(|_| kind.is_native()),
        });
    }
    files::print(&match is_json {
        true => json!({ "clocks": measured }).to_string() + "\n",
        false => text::render(
            &Document {
                title: "Clocks".into(),
                sections: measured.iter().map(Clocks::section).collect(),
                ..Document::default()
            },
            false,
        ),
    })?;
    Ok(Outcome::Success)
}
