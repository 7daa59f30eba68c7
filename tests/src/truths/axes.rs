//! What a row is made of.

use std::fmt;
use strum::{Display, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum WrittenAs {
    JsSnippet,
    TsSnippet,
    WatSnippet,
    RustSnippet,
    CSnippet,
    CppSnippet,
    /// JavaScript that calls its snippet's crate, in which the ratio is planted.
    Glue,
    OwnApi,
    Criterion,
    Libtest,
    Bencher,
    Divan,
    BindgenTest,
    Vitest,
    Tinybench,
    Mitata,
    BenchmarkJs,
    DenoBench,
    Eval,
    PlainModule,
    GoogleBenchmark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Trait {
    Plain,
    /// Making the input takes longer than the call, which does no work on an input that has been used.
    InputForEachCall,
    /// The setup draws the amount of work.
    RandomSetup,
    SlowCall,
    /// Another thread or a worker does the work.
    Threads,
    /// The ratio is planted in a file that the code reads.
    DataFile,
    /// The ratio is planted in another module, which the second case also calls for each step.
    Import,
    /// The work follows an `await`.
    Async,
    ChangesInput,
    /// The ratio is planted in a `.wasm` file, which a script that came by `import()` fetches.
    FetchedWasm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Target {
    Native,
    Chromium,
    Firefox,
    Webkit,
    Node,
    Deno,
    Bun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum AskedBy {
    Rivals,
    Against,
    Baseline,
    Gate,
    Range,
    History,
    Build,
    Tune,
    Link,
    /// The size at which rivals cross.
    Sweep,
    ColdStart,
}

pub const TRUE_RATIOS: [u32; 2] = [1, 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub written_as: WrittenAs,
    pub with: Trait,
    pub target: Target,
    pub asked_by: AskedBy,
    pub true_ratio: u32,
}

impl WrittenAs {
    pub fn is_crate(self) -> bool {
        use WrittenAs::*;
        matches!(self, OwnApi | Criterion | Libtest | Bencher | Divan | BindgenTest)
    }

    pub fn is_rust(self) -> bool {
        self.is_crate() || matches!(self, WrittenAs::RustSnippet | WrittenAs::Glue)
    }

    fn is_snippet(self) -> bool {
        use WrittenAs::*;
        matches!(self, JsSnippet | TsSnippet | WatSnippet | RustSnippet | CSnippet | CppSnippet | Glue)
    }

    pub fn is_c_or_cpp(self) -> bool {
        matches!(self, WrittenAs::CSnippet | WrittenAs::CppSnippet | WrittenAs::GoogleBenchmark)
    }

    pub fn is_compiled(self) -> bool {
        self.is_rust() || self.is_c_or_cpp()
    }
}

impl Target {
    pub fn is_browser(self) -> bool {
        matches!(self, Target::Chromium | Target::Firefox | Target::Webkit)
    }
}

impl Row {
    /// Whether such a workload can be written at all.
    pub fn can_be_written(&self) -> bool {
        use {Trait::*, WrittenAs::*};
        let has_trait = match self.written_as {
            kind if self.with == FetchedWasm => matches!(kind, JsSnippet | TsSnippet),
            Glue => !matches!(self.with, Threads | DataFile | Import),
            WatSnippet => matches!(self.with, Plain | SlowCall | ChangesInput),
            CSnippet | CppSnippet | GoogleBenchmark => match self.with {
                Threads | DataFile => self.target == Target::Native && self.asked_by != AskedBy::Link,
                other => other != Async,
            },
            RustSnippet => self.with != Import,
            Libtest | Bencher | Divan if self.with == Async => false,
            Eval if self.asked_by == AskedBy::Tune => false,
            Libtest | Bencher | BindgenTest | BenchmarkJs | PlainModule if self.with == InputForEachCall => {
                false
            }
            _ => true,
        };
        // A Rust snippet can tell its builds apart only by wasm's features.
        let is_native_build = self.target == Target::Native && self.asked_by == AskedBy::Build;
        let can_be_asked = match self.asked_by {
            AskedBy::Sweep => {
                (self.written_as.is_snippet() || self.written_as == GoogleBenchmark)
                    && self.written_as != WatSnippet
                    && !matches!(self.with, SlowCall | Threads)
            }
            // Any other first call is lost in the loading.
            AskedBy::ColdStart => self.written_as.is_snippet() && self.with == SlowCall,
            _ => true,
        };
        has_trait
            && can_be_asked
            && !(self.written_as == RustSnippet && is_native_build && self.true_ratio != 1)
    }

    /// Its value on each axis, by name.
    pub fn values(&self) -> [String; 5] {
        let Row { written_as, with, target, asked_by, true_ratio } = self;
        [
            written_as.to_string(),
            with.to_string(),
            target.to_string(),
            asked_by.to_string(),
            format!("{true_ratio}x"),
        ]
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.values().join(" "))
    }
}
