//! One row of the table of settings, and the parsers that rows use.

use crate::units::unit_ns;
use std::ops::RangeInclusive;
use tickbench_abi::settings::Settings;

/// What a parser says of text that it refuses: what it takes instead.
pub(super) type Takes = String;

/// How a setting is offered.
#[derive(Clone, Copy)]
pub enum Input {
    /// Free text, with a name for its value.
    Text(&'static str),
    /// A regular expression. As in JMH, several add up.
    Pattern,
    Choice(&'static [&'static str]),
    /// True or false, with what it is unless set.
    Switch(bool),
}

/// What people are told of a setting.
pub struct Setting {
    pub name: &'static str,
    /// What its flag and its field are called. It differs from `name` where stored files hold an older word.
    pub label: &'static str,
    /// JMH's flag for it, without the dash.
    pub jmh_flag: Option<&'static str>,
    pub input: Input,
    /// The text that applies unless it is set.
    pub default: Option<&'static str>,
    /// Whether it has a flag and a field in the page. The others are for suites and lessons.
    pub is_offered: bool,
    summary: &'static str,
}

/// A setting with its parser, which fills in `Part`: the plan, or a part of it.
pub(super) struct Row<Part> {
    pub setting: Setting,
    parse: fn(&mut Part, &str) -> Result<(), Takes>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("there is no setting \"{name}\"; the settings are {known}")]
    Unknown { name: String, known: String },
    #[error("{name} takes {takes}, not \"{text}\"")]
    Refused { name: &'static str, takes: String, text: String },
}

impl<Part> Row<Part> {
    pub const fn new(
        name: &'static str,
        input: Input,
        summary: &'static str,
        parse: fn(&mut Part, &str) -> Result<(), Takes>,
    ) -> Self {
        let default = if matches!(input, Input::Switch(true)) { Some("true") } else { None };
        Row {
            setting: Setting { name, label: name, jmh_flag: None, input, default, is_offered: true, summary },
            parse,
        }
    }

    pub const fn jmh(mut self, flag: &'static str) -> Self {
        self.setting.jmh_flag = Some(flag);
        self
    }

    pub const fn shown_as(mut self, label: &'static str) -> Self {
        self.setting.label = label;
        self
    }

    pub const fn unless_set(mut self, default: Option<&'static str>) -> Self {
        self.setting.default = default;
        self
    }

    pub const fn without_flag(mut self) -> Self {
        self.setting.is_offered = false;
        self
    }

    /// Applies what is given for it, or else its default.
    pub fn apply(&self, part: &mut Part, given: &Settings) -> Result<(), SettingError> {
        let name = self.setting.name;
        let Some(text) = given.get(name).or(given.get(self.setting.label)).or(self.setting.default) else {
            return Ok(());
        };
        (self.parse)(part, text).map_err(|takes| SettingError::Refused { name, takes, text: text.into() })
    }
}

impl Setting {
    /// One line for the command's help, the page and the manual.
    pub fn help(&self) -> String {
        match self.default.filter(|_| !matches!(self.input, Input::Switch(_))) {
            Some(default) => format!("{}; {default} unless set", self.summary),
            None => self.summary.to_owned(),
        }
    }
}

/// Puts a parsed value into a field, be that optional or not.
pub(super) fn set<Value, Field: From<Value>>(
    field: &mut Field,
    value: Result<Value, Takes>,
) -> Result<(), Takes> {
    value.map(|value| *field = value.into())
}

pub(super) fn count(text: &str, range: RangeInclusive<u32>) -> Result<u32, Takes> {
    let count = text.parse().ok().filter(|count| range.contains(count));
    count.ok_or_else(|| format!("a whole number from {} to {}", range.start(), range.end()))
}

/// As a fraction.
pub(super) fn percent(text: &str, range: RangeInclusive<f64>) -> Result<f64, Takes> {
    let percent = text.trim_end_matches('%').trim().parse().ok().filter(|percent| range.contains(percent));
    percent
        .map(|percent| percent / 100.0)
        .ok_or_else(|| format!("a percentage from {} to {}", range.start(), range.end()))
}

/// A bare number is in seconds, as in JMH.
pub(super) fn duration_ns(text: &str) -> Result<f64, Takes> {
    const DAY_NS: f64 = 86_400e9;
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit_ns = if unit.is_empty() { Some(1e9) } else { unit_ns(unit) };
    let ns = number.trim().parse::<f64>().ok().zip(unit_ns).map(|(number, unit_ns)| number * unit_ns);
    ns.filter(|ns| (1.0..=DAY_NS).contains(ns)).ok_or("a time from 1ns to 24h, such as 500ms or 2s".into())
}

/// A speed needs its unit, and `Mb` is refused since people write it for both bits and bytes.
pub(super) fn bits_per_s(text: &str) -> Result<f64, Takes> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit_bits = match unit.trim_end_matches("/s") {
        "kB" | "KB" => Some(8e3),
        "MB" => Some(8e6),
        unit => match unit.to_ascii_lowercase().as_str() {
            "kbit" | "kbps" => Some(1e3),
            "mbit" | "mbps" => Some(1e6),
            "gbit" | "gbps" => Some(1e9),
            _ => None,
        },
    };
    let speed =
        number.trim().parse::<f64>().ok().zip(unit_bits).map(|(number, unit_bits)| number * unit_bits);
    speed.filter(|speed| (1e3..=1e12).contains(speed)).ok_or("a speed such as 10Mbit/s or 500kB/s".into())
}

pub(super) fn switch(text: &str) -> Result<bool, Takes> {
    text.to_ascii_lowercase().parse().map_err(|_| "true or false".into())
}
