//! A machine whose truth is known. The real schedule, round and timing loop run on it; only the
//! clock and the code under test are fake.

mod host;
mod models;

pub use host::Simulated;
pub use models::*;

use host::run;
use tickbench_abi::protocol::{CaseKey, ClockProfile, Group, Language, Manifest};
use tickbench_analysis::{SetResult, analyse};
use tickbench_engine::extend::extended;
use tickbench_engine::layout::{Part, lay_out};
use tickbench_engine::schedule::Schedule;
use tickbench_model::record::{Environment, Record};

/// Cases named a, b, c and so on, as one group.
pub fn part(count: usize) -> Part {
    let name = |index: usize| {
        if index < 26 { char::from(b'a' + index as u8).to_string() } else { format!("case {index}") }
    };
    let cases = (0..count)
        .map(|index| CaseKey { name: name(index), locator: Some(index as u32), ..CaseKey::default() })
        .collect();
    Part {
        manifest: Manifest { title: String::new(), groups: vec![Group { cases, ..Group::default() }] },
        ..Part::default()
    }
}

/// The same in JavaScript, whose engines have tiers.
pub fn javascript_part(count: usize) -> Part {
    let mut part = part(count);
    part.manifest.groups[0].cases.iter_mut().for_each(|case| case.language = Language::Js);
    part
}

/// One whole run.
pub fn simulate(machine: Machine, bodies: &[Body], settings: &[(&str, &str)], seed: u32) -> Simulated {
    simulate_parts(machine, bodies, &[part(bodies.len())], settings, seed)
}

/// The analysis of one run.
pub fn result(machine: Machine, bodies: &[Body], settings: &[(&str, &str)]) -> SetResult {
    analyse(&simulate(machine, bodies, settings, 7).record).set_results.remove(0)
}

pub fn simulate_parts(
    machine: Machine,
    bodies: &[Body],
    parts: &[Part],
    settings: &[(&str, &str)],
    seed: u32,
) -> Simulated {
    // Calibration has tests of its own, and would be most of the work here.
    let clock = ClockProfile {
        step_ns: machine.clock.step_ns.max(machine.clock.read_ns),
        read_ns: machine.clock.read_ns,
        ..ClockProfile::default()
    };
    let target = Environment {
        target: if machine.clock.step_ns > NATIVE.step_ns { "simulated" } else { "native" }.into(),
        engine: "Model 1".into(),
        isolated: (machine.clock.step_ns > NATIVE.step_ns).then_some(true),
        clock: Some(clock),
        ..Environment::default()
    };
    let record = lay_out("Simulated", parts, &settings.iter().copied().collect(), vec![target])
        .expect("the settings are valid");
    run(machine, bodies, Schedule::new(record, seed, 1_798_000_000_000))
}

/// What "Keep measuring" makes of a run.
pub fn keep_measuring(machine: Machine, bodies: &[Body], record: Record) -> Record {
    run(
        machine,
        bodies,
        Schedule::resume(extended(record).expect("its plan is ours")).expect("the record is ours"),
    )
    .record
}
