//! JMH's four modes, and the cold start.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// What is measured. It is read under JMH's short or long name, and written under the short one.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
)]
#[strum(ascii_case_insensitive)]
pub enum Mode {
    /// Time per operation.
    #[default]
    #[serde(rename = "avgt")]
    #[strum(to_string = "avgt", serialize = "AverageTime")]
    AverageTime,
    /// Operations per time.
    #[serde(rename = "thrpt")]
    #[strum(to_string = "thrpt", serialize = "Throughput")]
    Throughput,
    /// The distribution of single calls.
    #[serde(rename = "sample")]
    #[strum(to_string = "sample", serialize = "SampleTime")]
    SampleTime,
    /// The first calls in a cold fork.
    #[serde(rename = "ss")]
    #[strum(to_string = "ss", serialize = "SingleShotTime")]
    SingleShot,
    /// The imports, setup and first call of a fresh fork.
    #[serde(rename = "cold")]
    #[strum(to_string = "cold")]
    Cold,
}

impl Mode {
    /// What `all` stands for.
    pub const OF_JMH: [Mode; 4] = [Mode::AverageTime, Mode::Throughput, Mode::SampleTime, Mode::SingleShot];

    /// JMH's short name.
    pub fn code(self) -> &'static str {
        self.into()
    }

    pub fn parse(text: &str) -> Option<Mode> {
        text.trim().parse().ok()
    }
}
