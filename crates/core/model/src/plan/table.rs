//! The one table of settings. The command's flags, the page's form and the manual are made from it.

use super::mode::Mode;
use super::parts::{FEWEST_ROUNDS, Plan, Preset};
use super::setting::Input::{Choice, Pattern, Switch, Text};
use super::setting::{Takes, bits_per_s, count, duration_ns, percent, set, switch};
use crate::units::unit_ns;
use tickbench_abi::protocol::MAX_BATCH_OPS;

type Row = super::setting::Row<Plan>;

/// The most threads for one case.
const MAX_THREADS: u32 = 64;

const QUICK: Preset = Preset {
    precision: 0.02,
    difference_share: 1.0,
    first_rounds: FEWEST_ROUNDS,
    most_rounds: 5,
    fork_factor: 1.0,
    pilot_limit_ns: 600e6,
};
const DEFAULT: Preset = Preset { precision: 0.005, most_rounds: 10, ..QUICK };
const THOROUGH: Preset = Preset {
    precision: 0.003,
    difference_share: 0.1,
    first_rounds: 22,
    most_rounds: 44,
    fork_factor: 10.0,
    pilot_limit_ns: 8e9,
};

/// A later row may refine an earlier one.
#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    Row::new("preset", Choice(&["quick", "default", "thorough"]), "Precision of 2%, 0.5% or 0.3%, with a budget to match",
        |plan, text| set(&mut plan.stopping.preset, preset(text))).unless_set(Some("default")),
    Row::new("mode", Choice(&["avgt", "thrpt", "sample", "ss", "all", "cold", "avgt,cold"]), "Average time, throughput, sample time, single shot, all four, cold start, or a list",
        |plan, text| set(&mut plan.select.modes, modes(text))).jmh("bm").unless_set(Some("avgt")),
    Row::new("download", Text("SPEED"), "In cold mode, add a download at this speed, as 10Mbit/s",
        |plan, text| set(&mut plan.inference.download_bits_per_s, bits_per_s(text))),
    Row::new("precision", Text("PERCENT"), "Stop when each ratio's interval is within this of its estimate",
        |plan, text| set(&mut plan.inference.asked_precision, percent(text, 0.01..=100.0))),
    Row::new("budget", Text("TIME"), "Stop the whole run after about this long, as 30s",
        |plan, text| set(&mut plan.stopping.budget_ns, duration_ns(text))),
    Row::new("level", Text("PERCENT"), "Confidence level of the intervals",
        |plan, text| set(&mut plan.inference.level, percent(text, 50.0..=99.99))).unless_set(Some("95")),
    Row::new("threshold", Text("PERCENT"), "Differences within this count as the same",
        |plan, text| set(&mut plan.inference.threshold, percent(text, 0.0..=100.0))).unless_set(Some("1")),
    Row::new("fail-if-slower", Text("PERCENT"), "Measure until each case is surely over or within this slowdown, and pass only if all are within",
        |plan, text| set(&mut plan.inference.allowed_slowdown, percent(text, 0.0..=1e6))),
    Row::new("filter", Pattern, "Run only the cases whose name matches",
        |plan, text| set(&mut plan.select.filter, Ok(text.to_owned()))),
    Row::new("exclude", Pattern, "Leave out the cases whose name matches",
        |plan, text| set(&mut plan.select.exclude, Ok(text.to_owned()))).jmh("e"),
    Row::new("forks", Text("N"), "Exactly this many forks of each case; 0 runs all cases in one",
        forks).jmh("f"),
    Row::new("warmup-forks", Text("N"), "Forks that run first and do not count",
        |plan, text| set(&mut plan.stopping.warmup_rounds, count(text, 0..=1_000))).jmh("wf"),
    Row::new("warmup-iterations", Text("N"), "Warm-up batches in each fork; until timings settle unless set",
        |plan, text| set(&mut plan.forks.warmup_batches, count(text, 0..=100_000))).jmh("wi"),
    Row::new("warmup-time", Text("TIME"), "Length of one warm-up batch",
        |plan, text| set(&mut plan.forks.warmup_batch_ns, duration_ns(text))).jmh("w"),
    Row::new("iterations", Text("N"), "Timed batches in each fork",
        |plan, text| set(&mut plan.forks.turns, count(text, 1..=100_000))).jmh("i"),
    Row::new("time", Text("TIME"), "Length of one timed batch; from the clock's step unless set",
        |plan, text| set(&mut plan.forks.batch_ns, duration_ns(text))).jmh("r"),
    Row::new("batch-size", Text("N"), "Exactly this many calls in each batch",
        |plan, text| set(&mut plan.forks.batch_calls, count(text, 1..=MAX_BATCH_OPS))).jmh("bs"),
    Row::new("ops-per-invocation", Text("N"), "Operations that one call performs",
        |plan, text| set(&mut plan.inference.ops_per_invocation, count(text, 1..=u32::MAX))).jmh("opi"),
    Row::new("threads", Text("N"), "Threads that run each case at once",
        |plan, text| set(&mut plan.forks.threads, count(text, 1..=MAX_THREADS))).jmh("t").unless_set(Some("1")),
    Row::new("timeout", Text("TIME"), "A setup or batch that takes longer fails its case",
        |plan, text| set(&mut plan.forks.timeout_ns, duration_ns(text))).jmh("to").unless_set(Some("45s")),
    Row::new("time-unit", Choice(&["ns", "us", "ms", "s", "min"]), "Unit of the printed times",
        |plan, text| set(&mut plan.inference.time_unit_ns, unit_ns(text).ok_or("ns, us, ms, s or min".into()))).jmh("tu"),
    Row::new("seed", Text("N"), "Decides the order of turns, and the setups' random numbers",
        |plan, text| set(&mut plan.forks.seed, count(text, 0..=u32::MAX))),
    Row::new("control", Switch(false), "Also compare the baseline with itself, A against A",
        |plan, text| set(&mut plan.checks.has_control, switch(text))),
    Row::new("profile", Switch(false), "Count allocations, bytes and peak memory, apart from the timing",
        |plan, text| set(&mut plan.checks.counts_allocations, switch(text))).shown_as("allocations"),
    Row::new("counters", Switch(false), "Count instructions, cycles, misses, page faults and CPU time per call; in wasm, instructions exactly",
        |plan, text| set(&mut plan.checks.counts_events, switch(text))),
    Row::new("test", Switch(false), "Only call each case once, to see that it runs",
        |plan, text| set(&mut plan.checks.is_smoke_test, switch(text))),
    Row::new("check-answers", Switch(true), "Warn when cases return different results",
        |plan, text| set(&mut plan.checks.compares_answers, switch(text))),
    Row::new("check-state", Switch(true), "Warn when a case changes its own input; repeats the setup in one fork",
        |plan, text| set(&mut plan.checks.repeats_setup, switch(text))),
    Row::new("native-only", Switch(false), "Skip these cases in browsers",
        |plan, text| set(&mut plan.select.is_native_only, switch(text))).without_flag(),
    Row::new("wasm-only", Switch(false), "Skip these cases natively",
        |plan, text| set(&mut plan.select.is_wasm_only, switch(text))).without_flag(),
];

fn preset(text: &str) -> Result<Preset, Takes> {
    match text.to_ascii_lowercase().as_str() {
        "quick" => Ok(QUICK),
        "default" => Ok(DEFAULT),
        "thorough" => Ok(THOROUGH),
        _ => Err("quick, default or thorough".into()),
    }
}

fn modes(text: &str) -> Result<Vec<Mode>, Takes> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(Mode::OF_JMH.into());
    }
    text.split(',')
        .map(Mode::parse)
        .collect::<Option<_>>()
        .ok_or("avgt, thrpt, sample, ss, cold or all".into())
}

fn forks(plan: &mut Plan, text: &str) -> Result<(), Takes> {
    let forks = count(text, 0..=10_000)?;
    plan.stopping.rounds = Some(forks.max(1));
    (plan.demo.shares_a_fork, plan.demo.is_sequential) = (forks == 0, forks == 0);
    Ok(())
}
