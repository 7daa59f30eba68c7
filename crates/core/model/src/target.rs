//! The places where a run can happen.

use strum::{EnumString, IntoStaticStr};
use tickbench_abi::protocol::Language;

/// A kind of target. A new one, such as another runtime, is a variant and its answers below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum TargetKind {
    Native,
    #[strum(to_string = "chromium", serialize = "chrome")]
    Chromium,
    Firefox,
    Webkit,
    Node,
    Deno,
    Bun,
    /// A session on a WebDriver endpoint. In a record it goes by its engine's name.
    Webdriver,
    /// A browser that we did not start, or do not know.
    Remote,
}

impl TargetKind {
    /// Its name in `--on` and in records.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The kind behind a record's name for a target, which may be numbered, as in `native 2`.
    pub fn of_name(name: &str) -> TargetKind {
        name.split(' ').next().and_then(|first| first.parse().ok()).unwrap_or(TargetKind::Remote)
    }

    /// Whether it runs compiled languages as machine code. All others run them as wasm.
    pub fn is_native(self) -> bool {
        self == TargetKind::Native
    }

    pub fn runs(self, language: Language) -> bool {
        !self.is_native() || language.is_compiled()
    }

    /// Whether its forks are processes of a JavaScript runtime, which has no sandbox.
    pub fn is_runtime(self) -> bool {
        matches!(self, TargetKind::Node | TargetKind::Deno | TargetKind::Bun)
    }

    /// Whether a fork can read anything besides its build.
    pub fn can_read_files(self) -> bool {
        self.is_native() || self.is_runtime()
    }

    /// Whether the command finds and starts a browser for it.
    pub fn is_local_browser(self) -> bool {
        matches!(self, TargetKind::Chromium | TargetKind::Firefox | TargetKind::Webkit)
    }
}
