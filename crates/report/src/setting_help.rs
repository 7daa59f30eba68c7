//! The settings that people can choose, for the command's flags and the page's form alike.

pub enum Input {
    /// Free text, with a name for its value.
    Text(&'static str),
    Choice(&'static [&'static str]),
    /// True or false, with its default.
    Switch(bool),
}

pub struct SettingHelp {
    pub name: &'static str,
    /// JMH's flag for it, without the dash; empty if it has none.
    pub jmh_flag: &'static str,
    pub input: Input,
    pub help: &'static str,
}

const fn setting(
    name: &'static str,
    jmh_flag: &'static str,
    input: Input,
    help: &'static str,
) -> SettingHelp {
    SettingHelp { name, jmh_flag, input, help }
}

use Input::{Choice, Switch, Text};

pub const SETTINGS: &[SettingHelp] = &[
    setting(
        "preset",
        "",
        Choice(&["quick", "default", "thorough"]),
        "Precision of 2%, 0.5% or 0.3%, with a budget to match",
    ),
    setting(
        "mode",
        "bm",
        Choice(&["avgt", "thrpt", "sample", "ss", "all"]),
        "Average time, throughput, sample time, single shot, or all",
    ),
    setting(
        "precision",
        "",
        Text("PERCENT"),
        "Stop when each ratio's interval is within this of its estimate",
    ),
    setting("budget", "", Text("TIME"), "Stop the whole run after about this long, as 30s"),
    setting("level", "", Text("PERCENT"), "Confidence level of the intervals; 95 unless set"),
    setting("threshold", "", Text("PERCENT"), "Differences within this count as the same; 1 unless set"),
    setting("filter", "", Text("REGEX"), "Run only the cases whose name matches"),
    setting("exclude", "e", Text("REGEX"), "Leave out the cases whose name matches"),
    setting("forks", "f", Text("N"), "Exactly this many forks of each case; 0 runs all cases in one"),
    setting("warmup-forks", "wf", Text("N"), "Forks that run first and do not count"),
    setting(
        "warmup-iterations",
        "wi",
        Text("N"),
        "Warm-up batches in each fork; until timings settle unless set",
    ),
    setting("warmup-time", "w", Text("TIME"), "Length of one warm-up batch"),
    setting("iterations", "i", Text("N"), "Timed batches in each fork"),
    setting("time", "r", Text("TIME"), "Length of one timed batch; from the clock's step unless set"),
    setting("batch-size", "bs", Text("N"), "Exactly this many calls in each batch"),
    setting("ops-per-invocation", "opi", Text("N"), "Operations that one call performs"),
    setting("threads", "t", Text("N"), "Threads that run each case at once"),
    setting(
        "timeout",
        "to",
        Text("TIME"),
        "A setup or batch that takes longer fails its case; 10s unless set",
    ),
    setting("time-unit", "tu", Choice(&["ns", "us", "ms", "s", "min"]), "Unit of the printed times"),
    setting("seed", "", Text("N"), "Decides the order of turns"),
    setting("clock-step", "", Text("TIME"), "Coarsen the clock to this step, as 1ms"),
    setting("control", "", Switch(false), "Also compare the baseline with itself, A against A"),
    setting("profile", "", Switch(false), "Count allocations, bytes and peak memory, apart from the timing"),
    setting("test", "", Switch(false), "Only call each case once, to see that it runs"),
    setting("check-answers", "", Switch(true), "Warn when cases return different results"),
    setting(
        "check-state",
        "",
        Switch(true),
        "Warn when a case changes its own input; repeats the setup in one fork",
    ),
    setting("interleave", "", Switch(true), "Let the cases take turns, batch by batch"),
];
