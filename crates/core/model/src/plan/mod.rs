//! Settings, checked and typed. Code, flags, URLs and records all hold them as text, which is parsed only here.

mod demo;
mod mode;
mod parts;
mod setting;
mod table;

pub use demo::Demo;
pub use mode::Mode;
pub use parts::{Checks, FEWEST_ROUNDS, Forks, Inference, Plan, Preset, Select, Shape, Stopping};
pub use setting::{Input, Setting, SettingError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickbench_abi::settings::{PARAM_PREFIX, Settings};

/// How long one request to a fork may take where no plan says.
pub const DEFAULT_TIMEOUT_NS: f64 = 45e9;

/// Every setting, in the order in which they are applied and listed.
pub fn settings() -> impl Iterator<Item = &'static Setting> {
    table::ROWS.iter().map(|row| &row.setting).chain(demo::ROWS.iter().map(|row| &row.setting))
}

/// Those that have a flag and a field in the page.
pub fn offered_settings() -> impl Iterator<Item = &'static Setting> {
    settings().filter(|setting| setting.is_offered)
}

pub fn is_known_name(name: &str) -> bool {
    name.starts_with(PARAM_PREFIX) || settings().any(|setting| [setting.name, setting.label].contains(&name))
}

/// The names that this release does not know, which a later one may have written.
pub fn unknown_names(text: &Settings) -> impl Iterator<Item = &str> {
    text.iter().map(|(name, _)| name).filter(|name| !is_known_name(name))
}

/// The settings that change what a time means, and not only which cases run or how surely they are judged.
pub fn bearing_on_times(text: &Settings) -> Settings {
    const ASIDE: [&str; 15] = [
        "fail-if-slower",
        "filter",
        "exclude",
        "seed",
        "forks",
        "budget",
        "precision",
        "preset",
        "time-unit",
        "level",
        "threshold",
        "control",
        "timeout",
        "check-answers",
        "check-state",
    ];
    text.iter().filter(|(name, _)| !ASIDE.contains(name) && !name.starts_with(PARAM_PREFIX)).collect()
}

impl Plan {
    /// The same plan with some settings replaced.
    pub fn with(&self, overrides: &[(&str, &str)]) -> Result<Plan, SettingError> {
        Plan::of_known(&self.text.overridden_by(&overrides.iter().copied().collect()))
    }

    /// Whether Rust that runs under these settings needs its build that counts allocations.
    pub fn counts_allocations(text: &Settings) -> bool {
        Plan::of_known(text).is_ok_and(|plan| plan.checks.counts_allocations)
    }

    /// Checks what a person or a suite asks for.
    pub fn parse(text: &Settings) -> Result<Plan, SettingError> {
        let plan = Plan::of_known(text)?;
        match unknown_names(text).next() {
            Some(name) => {
                let known = settings().map(|setting| setting.name).collect::<Vec<_>>().join(", ");
                Err(SettingError::Unknown { name: name.to_owned(), known })
            }
            None => Ok(plan),
        }
    }

    /// Passes over names that this release does not know, which a stored record may hold.
    fn of_known(text: &Settings) -> Result<Plan, SettingError> {
        let mut plan = Plan { text: text.clone(), ..Plan::default() };
        table::ROWS.iter().try_for_each(|row| row.apply(&mut plan, text))?;
        demo::ROWS.iter().try_for_each(|row| row.apply(&mut plan.demo, text))?;
        plan.finish();
        Ok(plan)
    }

    /// Works out what follows from several settings together.
    fn finish(&mut self) {
        let is_bounded_by_preset = self.text.get("preset").is_some() && self.stopping.budget_ns.is_none();
        self.stopping.pursues_precision = self.inference.asked_precision.is_some() && !is_bounded_by_preset;
        let mode = self.select.modes[0];
        // A process has no imports that could be timed from within.
        self.select.is_wasm_only |= self.select.modes == [Mode::Cold];
        self.shape = match self.forks.warmup_batches {
            _ if self.checks.is_smoke_test => Shape::Smoke,
            _ if mode == Mode::Cold => Shape::ColdStart,
            batches if mode == Mode::SingleShot => Shape::SingleShot { warmup_batches: batches.unwrap_or(0) },
            Some(warmup_batches) => Shape::Fixed { warmup_batches },
            None => Shape::Auto,
        };
        self.inference = Inference {
            mode,
            shape: self.shape,
            threads: self.forks.threads,
            took_turns: !self.demo.is_sequential,
            is_batch_size_given: self.forks.batch_calls.is_some(),
            shows_allocations: self.checks.counts_allocations,
            ..self.inference
        };
    }
}

/// A plan is stored as the text that it came from.
impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Plan {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Plan, D::Error> {
        Plan::of_known(&Settings::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(settings: &[(&str, &str)]) -> Result<Plan, SettingError> {
        Plan::parse(&settings.iter().copied().collect())
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        for (text, ns) in [("2", 2e9), ("1.5 S", 1.5e9), ("100us", 1e5), ("100µs", 1e5), ("2m", 120e9)] {
            assert_eq!(parse(&[("time", text)]).unwrap().forks.batch_ns, Some(ns), "{text}");
        }
        assert_eq!(parse(&[("precision", "2 %")]).unwrap().inference.asked_precision, Some(0.02));
        let modes = parse(&[("mode", "Throughput, ss")]).unwrap().select.modes;
        assert_eq!(modes, [Mode::Throughput, Mode::SingleShot]);
    }

    #[test]
    fn a_refusal_names_the_setting_and_what_it_takes() {
        let refusal = |name, value| parse(&[(name, value)]).unwrap_err().to_string();
        assert_eq!(refusal("threads", "0"), "threads takes a whole number from 1 to 64, not \"0\"");
        assert!(
            refusal("download", "10").contains("10Mbit/s") && refusal("download", "10Mb").contains("kB/s")
        );
        assert!(refusal("level", "0.95").contains("from 50 to 99.99"));
        assert!(refusal("time", "NaN").starts_with("time takes"));
        assert!(refusal("frks", "1").starts_with("there is no setting \"frks\""));
    }

    #[test]
    fn the_shape_follows_from_the_settings() {
        let shape = |settings: &[(&str, &str)]| parse(settings).unwrap().shape;
        assert_eq!(shape(&[("forks", "3")]), Shape::Auto);
        assert_eq!(shape(&[("warmup-iterations", "3")]), Shape::Fixed { warmup_batches: 3 });
        assert_eq!(shape(&[("mode", "ss")]), Shape::SingleShot { warmup_batches: 0 });
        assert_eq!(shape(&[("mode", "ss"), ("test", "true")]), Shape::Smoke);
    }

    #[test]
    fn no_forks_means_one_shared_fork_without_turns_unless_that_is_set_too() {
        let plan = parse(&[("forks", "0")]).unwrap();
        assert_eq!(
            (plan.stopping.rounds, plan.demo.shares_a_fork, plan.demo.is_sequential),
            (Some(1), true, true)
        );
        assert!(!parse(&[("forks", "0"), ("interleave", "true")]).unwrap().demo.is_sequential);
    }
}
