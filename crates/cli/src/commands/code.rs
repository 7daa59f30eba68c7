use crate::build::{Needs, OpenedSuite, Place, SuiteRequest};
use crate::outcome::Outcome;
use crate::output;
use crate::targets::{Target, TargetOptions};
use anyhow::{Context, Result, ensure};
use tickbench_abi::protocol::Language;
use tickbench_engine::job::Job;
use tickbench_engine::layout::list_cases;
use tickbench_report::render::{printable, printable_lines};

const COLUMN_CHARS: usize = 64;

pub fn code(request: &SuiteRequest, filter: Option<&str>, against: Option<&str>) -> Result<Outcome> {
    let mut suite = OpenedSuite::open(request, None)?;
    // Which loop a case runs is known only once it is set up, and that takes a wasm engine.
    let options = TargetOptions::default();
    let kind = options.choose(Place::Browser)?[0];
    match against {
        Some(revision) => suite.build_against(revision, Needs::WASM)?,
        None => suite.build(Needs::WASM, &[])?,
    }
    let mut target = Target::start(kind, &options, &suite.builds, &suite.dir())?;
    let (_, parts) = suite.parts(|source| target.describe(source))?;
    let mut cases = list_cases(&parts, filter).map_err(anyhow::Error::msg)?;
    let mut seen = std::collections::BTreeSet::new();
    cases.retain(|case| case.key.language == Language::Rust && seen.insert(case.label()));
    ensure!(
        !cases.is_empty(),
        "only Rust cases have generated wasm; JavaScript and WAT run as they are written"
    );

    let mut texts = Vec::new();
    for case in cases {
        let (name, module) =
            (printable(&case.label()), suite.builds[case.source].module().context("there is no module")?);
        let facts = target
            .perform(Job::Facts(case))
            .with_context(|| name.clone())?
            .into_facts()
            .map_err(anyhow::Error::msg)?;
        let text = tickbench_wasmtext::timed_loop_text(
            module,
            facts.loop_table_index.context("the suite does not say where its loop is")?,
        );
        texts.push(format!(";; {name}\n{}\n", printable_lines(&text.map_err(anyhow::Error::msg)?)));
    }
    output::print(&match &texts[..] {
        [left, right] => side_by_side(left, right),
        _ if against.is_some() => texts
            .chunks(2)
            .map(|pair| side_by_side(&pair[0], pair.get(1).map_or("", String::as_str)))
            .collect(),
        _ => texts.concat(),
    })?;
    Ok(Outcome::Success)
}

/// A long line is folded, so that nothing is cut off.
fn side_by_side(left: &str, right: &str) -> String {
    let folded = |text: &str| -> Vec<String> {
        let fold = |line: &str| {
            line.chars().collect::<Vec<_>>().chunks(COLUMN_CHARS).map(String::from_iter).collect::<Vec<_>>()
        };
        text.lines().flat_map(fold).collect()
    };
    let (left, right) = (folded(left), folded(right));
    let line = |index: usize| {
        let cell = |column: &[String]| column.get(index).cloned().unwrap_or_default();
        format!("{:COLUMN_CHARS$} | {}", cell(&left), cell(&right)).trim_end().to_owned() + "\n"
    };
    (0..left.len().max(right.len())).map(line).collect()
}
