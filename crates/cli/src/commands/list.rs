use crate::args::List;
use crate::suite::{Origin, Suite};
use crate::targets::Target;
use crate::{Outcome, embedded, output};
use anyhow::Result;
use serde_json::json;
use tickbench_core::host::layout::{Part, lay_out};
use tickbench_core::record::{Case, Role};
use tickbench_core::settings::Settings;
use tickbench_report::numbers::with_params;
use tickbench_report::render::printable;

pub fn list(args: List) -> Result<Outcome> {
    let mut suite = Suite::open(&args.suite, None)?;
    let parts = match &suite.origin {
        // Its cases are in its text, so nothing needs to be compiled or started.
        Origin::Snippet { snippet, .. } => vec![Part { manifest: snippet.manifest(), ..Part::default() }],
        Origin::Course => {
            embedded::course()?.everything(&Target::for_inspecting(&mut suite, false)?.describe(0)?, true).1
        }
        _ => {
            let in_browser = suite.prefers_browser();
            let mut target = Target::for_inspecting(&mut suite, in_browser)?;
            suite.parts(|source| target.describe(source))?.1
        }
    };
    let cases = cases_of(&parts, args.filter.as_deref())?;
    output::print(&match args.plain.format.as_str() {
        "json" => format!(
            "{:#}\n",
            json!({ "cases": cases.iter().map(|case| json!({ "name": case.key.name, "params": case.key.params, "language": case.key.language })).collect::<Vec<_>>() })
        ),
        _ => cases
            .iter()
            .map(|case| printable(&with_params(&case.key.name, &case.key.params)) + "\n")
            .collect(),
    })?;
    Ok(Outcome::Success)
}

/// Each case once for each combination of its params.
pub fn cases_of(parts: &[Part], filter: Option<&str>) -> Result<Vec<Case>> {
    let settings: Settings = [("mode", "avgt"), ("filter", filter.unwrap_or(""))].into_iter().collect();
    let record = lay_out("", parts, &settings, Vec::new()).map_err(anyhow::Error::msg)?;
    Ok(record.cases.into_iter().filter(|case| case.role == Role::Case).collect())
}
