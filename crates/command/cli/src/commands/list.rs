use crate::status::Status;
use anyhow::Result;
use serde_json::json;
use tickbench_assets as assets;
use tickbench_builder::{OpenedSuite, Origin, SuiteRequest, UsualTarget};
use tickbench_engine::layout::{Part, list_cases};
use tickbench_model::record::Case;
use tickbench_os::files;
use tickbench_report::numbers::with_params;
use tickbench_report::render::printable;
use tickbench_targets::Target;

pub fn list(request: &SuiteRequest, filter: Option<&str>, is_json: bool) -> Result<Status> {
    let mut suite = OpenedSuite::open(request, None)?;
    let parts = match &suite.origin {
        // Its cases are in its text, so nothing needs to be compiled or started.
        Origin::Snippet { snippet, .. } if !snippet.registers_cases() => vec![Part::of_snippet(snippet)],
        Origin::Course => {
            assets::course()?
                .everything(&Target::for_inspecting(&mut suite, UsualTarget::Native)?.describe(0)?, true)
                .1
        }
        _ => {
            let place = suite.usual_target();
            let mut target = Target::for_inspecting(&mut suite, place)?;
            suite.parts(|source| target.describe(source))?.1
        }
    };
    let cases = list_cases(&parts, filter)?;
    files::print(&if is_json { as_json(&cases) } else { as_lines(&cases) })?;
    Ok(Status::Success)
}

fn as_json(cases: &[Case]) -> String {
    let entry =
        |Case { key, .. }: &Case| json!({ "name": key.name, "params": key.params, "language": key.language });
    format!("{:#}\n", json!({ "cases": cases.iter().map(entry).collect::<Vec<_>>() }))
}

fn as_lines(cases: &[Case]) -> String {
    cases.iter().map(|case| printable(&with_params(&case.key.name, &case.key.params)) + "\n").collect()
}
