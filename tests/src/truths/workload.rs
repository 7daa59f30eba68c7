//! The files of a row. All work is steps of one hash, each of which needs the last, so time follows their number.

use super::axes::{AskedBy, Row, Trait, WrittenAs};
use super::{javascript, rust, snippets};

/// Making an input takes this many times the steps of the first case.
pub const INPUT_COST: u32 = 12;

/// In a sweep, `first` does its usual steps at this `len`, and more or fewer in proportion.
pub const USUAL_LEN: u32 = 16;
/// Stands for the suite where there is none, since the code is typed after `eval`.
pub const TYPED: &str = "TYPED";

pub struct Workload {
    pub row: Row,
    /// The case `second` does this many times the steps of `first`.
    pub factor: u32,
}

/// The text of each file, by its path.
pub type Files = Vec<(&'static str, String)>;

impl Workload {
    /// Those of the case `first`, at a few nanoseconds each.
    pub fn steps(&self) -> u32 {
        match self.row.with {
            Trait::SlowCall => 3_000_000,
            // Enough to hide handing the work over.
            Trait::Threads => 1_000_000,
            Trait::InputForEachCall | Trait::Async => 10_000,
            _ => 2_000,
        }
    }

    /// An expression for the steps of `first`. `len` is one for that param.
    pub fn steps_of_first(&self, len: &str) -> String {
        if self.row.asked_by == AskedBy::Sweep {
            format!("steps * {len} / {USUAL_LEN}")
        } else {
            "steps".into()
        }
    }

    /// Where sides are compared, `second` stands alone and is compared with itself.
    pub fn cases(&self) -> &'static [&'static str] {
        match self.row.asked_by {
            AskedBy::Rivals | AskedBy::Link | AskedBy::Sweep | AskedBy::ColdStart => &["first", "second"],
            _ => &["second"],
        }
    }

    /// The factor counts only in the usual build, so another build is so many times as fast.
    pub fn has_other_build(&self) -> bool {
        matches!(self.row.asked_by, AskedBy::Build | AskedBy::Tune)
    }

    /// What `--build` takes to make that other build.
    pub fn other_build(&self) -> &'static str {
        match self.row.written_as {
            kind if kind.is_crate() || kind == WrittenAs::Glue => "features=less",
            WrittenAs::RustSnippet if self.row.true_ratio != 1 => "simd128",
            _ => "opt-level=s",
        }
    }

    /// The command's `SUITE` argument.
    pub fn suite(&self) -> &'static str {
        match self.row.written_as {
            WrittenAs::Eval => TYPED,
            kind if kind.is_crate() => ".",
            _ => self.files()[0].0,
        }
    }

    /// The main file comes first.
    pub fn files(&self) -> Files {
        use WrittenAs::*;
        match self.row.written_as {
            JsSnippet | TsSnippet | Vitest | Tinybench | Mitata | BenchmarkJs | DenoBench | Eval
            | PlainModule => javascript::files(self),
            Glue => [javascript::files(self), rust::files_behind_glue(self)].concat(),
            WatSnippet => snippets::wat_files(self),
            CSnippet | CppSnippet | GoogleBenchmark => snippets::c_files(self),
            RustSnippet | OwnApi | Criterion | Libtest | Bencher | Divan | BindgenTest => rust::files(self),
        }
    }

    /// The text of each case, one after the other.
    pub fn for_each_case(&self, text: impl Fn(&str) -> String) -> String {
        self.cases().iter().map(|name| text(name) + "\n").collect()
    }
}
