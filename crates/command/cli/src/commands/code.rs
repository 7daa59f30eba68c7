use crate::status::Status;
use anyhow::{Context, Result, ensure};
use tickbench_builder::{OpenedSuite, SuiteRequest, UsualTarget};
use tickbench_compare::{ComparedWith, Comparison, Conditions, Sides};
use tickbench_engine::job::Job;
use tickbench_model::record::{Record, Role, Set};
use tickbench_model::target::TargetKind;
use tickbench_os::files;
use tickbench_os::say;
use tickbench_profiler as profiler;
use tickbench_profiler::machine_code;
use tickbench_report::render::{printable, printable_lines};
use tickbench_targets::{Target, TargetOptions};

const COLUMN_CHARS: usize = 64;

pub fn code(
    request: &SuiteRequest,
    filter: Option<&str>,
    mut kinds: Vec<TargetKind>,
    compared_with: &ComparedWith,
) -> Result<Status> {
    let mut suite = OpenedSuite::open(&SuiteRequest { is_for_profile: true, ..request.clone() }, None)?;
    // Which loop a case runs is known only once it is set up, and for wasm that takes an engine.
    if kinds.is_empty() {
        kinds = TargetOptions::default().choose(UsualTarget::Browser)?;
    } else if kinds == [TargetKind::Native]
        && compared_with.is_empty()
        && tickbench_installer::Toolchain::find_in(&suite.dir()).is_ok()
    {
        kinds.extend(TargetOptions::default().choose(UsualTarget::Browser).unwrap_or_default());
    }
    let is_compared = compared_with.against.is_some() || compared_with.variants.len() == 1;
    let settings =
        [("mode", "avgt"), ("preset", "quick"), ("filter", filter.unwrap_or(""))].into_iter().collect();
    let conditions = Conditions { kinds: kinds.clone(), options: TargetOptions::default(), settings };
    let Comparison { mut targets, record, .. } =
        Comparison::start(Sides::WorkingTree(&mut suite, compared_with), &conditions)?;

    let (mut texts, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
    for (set, &index) in record.sets.iter().flat_map(|set| set.cases.iter().map(move |index| (set, index))) {
        let case = &record.cases[index];
        if case.role != Role::Case || !case.key.language.is_compiled() || !seen.insert(case.label()) {
            continue;
        }
        for target in &mut targets.0 {
            let heading = if kinds.len() > 1 {
                format!("{} on {}", case.label(), target.environment.target)
            } else {
                case.label()
            };
            let text = match listing(&suite, target, &record, set, index) {
                Err(cause) if kinds.len() > 1 => format!("{cause:#}"),
                listed => listed.with_context(|| printable(&heading))?,
            };
            texts.push(format!(";; {}\n{}\n", printable(&heading), printable_lines(&text)));
        }
    }
    ensure!(
        !texts.is_empty(),
        "only Rust, C and C++ cases have generated wasm; JavaScript and WAT run as they are written"
    );
    let is_paired = texts.len() == 2 || is_compared || kinds.len() == 2;
    let pair = |pair: &[String]| side_by_side(&pair[0], pair.get(1).map_or("", String::as_str));
    files::print(&if is_paired { texts.chunks(2).map(pair).collect() } else { texts.concat() })?;
    Ok(Status::Success)
}

fn listing(
    suite: &OpenedSuite,
    target: &mut Target,
    record: &Record,
    set: &Set,
    index: usize,
) -> Result<String> {
    const UNKNOWN: &str = "the suite does not say where its loop is";
    let build = &suite.builds[record.cases[index].source];
    let facts = target.perform(Job::Facts(record.cases[index].clone()))?.into_facts()?;
    match &build.native {
        Ok(program) if target.environment.kind().is_native() => {
            let sampled = profiler::sample(target, record, set, index)
                .inspect_err(|cause| say!("Hot instructions are not marked: {cause:#}"));
            machine_code::listing(
                &program.path,
                facts.loop_offset.context(UNKNOWN)?,
                &sampled.unwrap_or_default().by_place(),
            )
        }
        _ => Ok(tickbench_wasmtext::timed_loop_text(
            build.module().context("there is no module")?,
            facts.loop_table_index.context(UNKNOWN)?,
        )?),
    }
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
