//! Internal: stands in for divan. A function's types are compared, and its `args`, `consts` and
//! `threads` become params.

mod allocator;
mod bencher;
pub mod counter;
mod options;
mod registry;

pub use allocator::AllocProfiler;
pub use bencher::Bencher;
pub use std::hint::black_box;
pub use tickbench_attributes::{divan_bench as bench, divan_bench_group as bench_group};

use counter::{BytesCount, BytesFormat, CharsCount, CyclesCount, IntoCounter, ItemsCount};
use options::{IntoThreads, Options};
use registry::Selection;
use std::time::Duration;
use tickbench_harness_common::ignored_settings;

pub mod prelude {
    pub use crate::{AllocProfiler, Bencher, Divan, bench, bench_group, black_box, black_box_drop};
}

/// What the attributes expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::options::{Arg, ByDebug, ByDisplay, Label, leak_args};
    pub use crate::registry::Entry;
    pub use tickbench_harness_common::inventory;
}

pub fn main() {
    Divan::default().main();
}

pub fn black_box_drop<T>(value: T) {
    black_box(value);
}

/// The runner, with options for all benchmarks.
#[derive(Default)]
pub struct Divan {
    options: Options,
    selection: Selection,
}

macro_rules! counters {
    ($($name:ident($counter:ty)),*) => {$(
        pub fn $name<C: Into<$counter>>(self, count: C) -> Divan {
            self.counter(count.into())
        }
    )*};
}

impl Divan {
    ignored_settings!(Self:
        config_with_args(),
        color(impl Into<Option<bool>>),
        sample_count(u32),
        sample_size(u32),
        min_time(Duration),
        max_time(Duration),
        skip_ext_time(bool),
        bytes_format(BytesFormat)
    );
    counters!(
        bytes_count(BytesCount),
        chars_count(CharsCount),
        cycles_count(CyclesCount),
        items_count(ItemsCount)
    );

    pub fn from_args() -> Divan {
        Divan::default()
    }

    pub fn main(&self) {
        registry::declare_all(&self.options, &self.selection);
    }

    pub fn run_benches(&self) {
        self.main();
    }

    pub fn test_benches(&self) {
        self.main();
    }

    pub fn list_benches(&self) {
        self.main();
    }

    pub fn run_ignored(mut self) -> Divan {
        self.selection.takes_ignored = true;
        self
    }

    pub fn run_only_ignored(mut self) -> Divan {
        self.selection.skips_usual = true;
        self.run_ignored()
    }

    pub fn skip_regex(mut self, pattern: impl ToString) -> Divan {
        self.selection
            .skipped
            .push(regex_lite::Regex::new(&pattern.to_string()).expect("it is a regular expression"));
        self
    }

    pub fn skip_exact(self, path: impl Into<String>) -> Divan {
        self.skip_regex(format!("^{}$", regex_lite::escape(&path.into())))
    }

    pub fn threads<T: IntoThreads<KIND>, const KIND: u8>(self, threads: T) -> Divan {
        Divan { options: self.options.threads(threads), ..self }
    }

    pub fn counter<C: IntoCounter>(self, counter: C) -> Divan {
        Divan { options: self.options.counter(counter), ..self }
    }
}
