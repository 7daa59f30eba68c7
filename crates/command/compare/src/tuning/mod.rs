//! Finds the fastest wasm build of a suite, and what is left of its gap to native.

mod bench;
mod explaining;
mod final_run;
mod search;

use crate::comparison::Conditions;
use crate::machines::now_unix_ms;
use anyhow::{Result, ensure};
use bench::Bench;
use search::Search;
use std::time::{Duration, Instant};
use tickbench_abi::settings::Settings;
use tickbench_builder::{Build, Needs, OpenedSuite, Origin, Size, Switches, UsualTarget};
use tickbench_model::record::Record;
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::{EngineTrial, Tuning};
use tickbench_model::wasi::WasmTarget;
use tickbench_os::{interrupt, say};
use tickbench_report::render::printable;
use tickbench_targets::TargetOptions;

/// The shares of the budget by which each stage must be over.
const SEARCH_ENDS: f64 = 0.65;
const NATIVE_BUILD_ENDS: f64 = 0.75;
const FINAL_RUN_ENDS: f64 = 0.92;
/// What it takes to start an engine, or to sample a case on two.
const ENGINE_TIME: Duration = Duration::from_secs(5);
const NO_BUDGET: Duration = Duration::from_secs(1 << 30);

pub struct TuneRequest {
    pub targets: TargetOptions,
    pub settings: Settings,
    /// More switches to try.
    pub own_switches: Vec<Switches>,
    pub budget: Option<Duration>,
}

fn target_kind(options: &TargetOptions) -> Result<TargetKind> {
    let in_wasm = options.kinds.iter().copied().filter(|kind| !kind.is_native()).collect();
    ensure!(
        options.kinds != [TargetKind::Native],
        "tune searches wasm builds: name a browser or a runtime. Native runs beside it anyway"
    );
    let kinds = TargetOptions { kinds: in_wasm, ..options.clone() }.choose(UsualTarget::Browser)?;
    ensure!(
        kinds.len() == 1 && (kinds[0].is_local_browser() || kinds[0].is_runtime()),
        "tune takes one browser or runtime of this machine"
    );
    Ok(kinds[0])
}

/// The record is that of the final run, with the search beside it.
pub fn tune(mut suite: OpenedSuite, request: &TuneRequest) -> Result<Record> {
    let (started, kind, has_source) = (Instant::now(), target_kind(&request.targets)?, suite.is_compiled());
    let deadline = |share: f64| started + request.budget.unwrap_or(NO_BUDGET).mul_f64(share);
    let compilers = suite.compilers();
    ensure!(
        has_source || matches!(suite.origin, Origin::Module { .. }),
        "tune needs a crate, a .wasm suite, or code in Rust, C or C++"
    );
    suite.confirm_targets(&[kind])?;
    request.targets.start_browsers(&[kind]);
    say!("Building default");
    suite.builds = match has_source {
        true => suite.compile(Needs::WASM, &Switches::default(), Default::default())?,
        false => suite.build(Needs::WASM, &[]).map(|()| suite.builds[..1].to_vec())?,
    };
    let is_plain_script = |build: &mut Build| build.program.is_some() && build.wasm_code().is_none();
    for script in suite.builds.extract_if(.., is_plain_script) {
        for case in script.program.iter().flat_map(|program| &program.cases) {
            say!("{} is left out, since no build changes it", printable(&case.name));
        }
    }
    ensure!(!suite.builds.is_empty(), "no case calls the crate, so there is nothing to tune");
    suite.request.is_quiet = true;
    interrupt::catch();
    let mut search = Search::from_default(Size::of(&suite.builds));
    let settings = suite
        .settings
        .overridden_by(&request.settings)
        .overridden_by(&[("mode", "avgt"), ("check-answers", "true")].into_iter().collect());
    let conditions = Conditions { kinds: vec![kind], options: request.targets.clone(), settings };
    let (mut bench, laid_out) = Bench::new(suite, conditions)?;

    bench.deadline = deadline(SEARCH_ENDS);
    search.run(&search::steps(&request.own_switches, compilers), &mut bench)?;
    let Search { best, tried, cut_short, .. } = search;
    let finalist = (!best.is_usual()).then(|| best.to_string());
    let mut tuning = Tuning { tried, finalist, cut_short, ..Tuning::default() };

    bench.deadline = deadline(NATIVE_BUILD_ENDS);
    let has_native = has_source && !interrupt::happened() && add_native(&mut bench, &mut tuning);
    bench.deadline = deadline(FINAL_RUN_ENDS);
    let ran = (!interrupt::happened()).then(|| {
        say!("Measuring {best} on fresh forks");
        final_run::run(&mut bench, &best, &mut tuning)
    });
    let Some(mut record) = ran.filter(|ran| ran.is_ok() || !interrupt::happened()).transpose()? else {
        let (cases, sets, started_unix_ms) = (Vec::new(), Vec::new(), now_unix_ms());
        return Ok(Record { cases, sets, started_unix_ms, tuning: Some(tuning), ..laid_out });
    };

    bench.deadline = deadline(1.0) - ENGINE_TIME.min(deadline(1.0) - started);
    if tuning.has_won {
        let files = &bench.built[&best.to_string()];
        let winner = files.iter().find(|build| build.wasm_code().is_some()).unwrap_or(&files[0]);
        tuning.paste =
            best.lines_to_paste(compilers, winner.module().map(WasmTarget::of).unwrap_or_default());
        if !best.target_features().is_empty() {
            tuning.engines = try_engines(&bench, winner, &record);
        }
    }
    if has_native
        && record.complete
        && let Err(cause) = explaining::explain(&mut bench, &mut record, &mut tuning)
    {
        tuning.notes.push(format!("The gap is not explained: {}.", in_words(&bench, &cause)));
    }
    Ok(Record { tuning: Some(Tuning { failures: bench.failures, ..tuning }), ..record })
}

fn in_words(bench: &Bench, cause: &anyhow::Error) -> String {
    if Instant::now() > bench.deadline { "the budget left no time".into() } else { format!("{cause:#}") }
}

/// Gives the default builds their native programs. Returns whether there is any.
fn add_native(bench: &mut Bench, tuning: &mut Tuning) -> bool {
    say!("Building default natively");
    bench.suite.request.deadline = Some(bench.deadline);
    match bench.suite.compile(Needs::NATIVE, &Switches::default(), Default::default()) {
        Ok(programs) => {
            for build in bench.built.entry(Switches::default().to_string()).or_default() {
                if let Some(program) = programs.iter().find(|program| program.name == build.name) {
                    build.native = program.native.clone();
                }
            }
            bench.conditions.kinds.push(TargetKind::Native);
            true
        }
        Err(cause) => {
            tuning.notes.push(format!("The gap to native was not measured: {}.", in_words(bench, &cause)));
            false
        }
    }
}

/// Loads a build in each engine that is installed, while there is time.
fn try_engines(bench: &Bench, build: &Build, record: &Record) -> Vec<EngineTrial> {
    use TargetKind::{Bun, Chromium, Deno, Firefox, Node, Webkit};
    let trial =
        |kind| bench.try_loading(kind, build).ok().map(|(engine, failure)| EngineTrial { engine, failure });
    let others = [Chromium, Firefox, Webkit, Node, Deno, Bun]
        .into_iter()
        .filter(|&kind| kind != bench.conditions.kinds[0]);
    let tuned = EngineTrial { engine: record.targets[0].engine.clone(), failure: None };
    [tuned]
        .into_iter()
        .chain(others.take_while(|_| Instant::now() < bench.deadline).filter_map(trial))
        .collect()
}
