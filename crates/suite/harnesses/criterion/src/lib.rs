//! criterion's API, 0.3 to 0.8, on tickbench's engine.
//!
//! `tickbench run CRATE` builds a crate's benchmarks against this in place of criterion.
//! docs/crates.md says what differs.
//!
//! ```no_run
//! use criterion::{Criterion, black_box, criterion_group, criterion_main};
//!
//! fn roots(c: &mut Criterion) {
//!     c.bench_function("sqrt", |b| b.iter(|| black_box(2.0_f64).sqrt()));
//! }
//!
//! criterion_group!(benches, roots);
//! criterion_main!(benches);
//! ```

#![warn(missing_docs)]

pub mod async_executor;
mod bencher;
mod filter;
mod group;
mod id;
mod ignored;
mod legacy;
pub mod measurement;
mod throughput;

pub use bencher::{AsyncBencher, BatchSize, Bencher};
pub use filter::BenchmarkFilter;
pub use group::BenchmarkGroup;
pub use id::{BenchmarkId, IntoBenchmarkId};
pub use ignored::{AxisScale, Baseline, PlotConfiguration, PlottingBackend, SamplingMode};
pub use legacy::{Benchmark, BenchmarkDefinition, Fun, ParameterizedBenchmark};
pub use std::hint::black_box;
pub use throughput::Throughput;
#[doc(hidden)]
pub use tickbench_harness_common as __common;

use measurement::{Measurement, WallTime};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::time::Duration;
use tickbench_harness_common::{Facts, Settings, ignored_settings};

/// Hooks for a profiler. They compile, and are never called.
pub mod profiler {
    use std::path::Path;

    /// A profiler inside the benchmark's process.
    #[allow(missing_docs, reason = "none is called")]
    pub trait Profiler {
        fn start_profiling(&mut self, benchmark_id: &str, benchmark_dir: &Path);
        fn stop_profiling(&mut self, benchmark_id: &str, benchmark_dir: &Path);
    }

    /// Stands for a profiler outside the process.
    pub struct ExternalProfiler;

    impl Profiler for ExternalProfiler {
        fn start_profiling(&mut self, _: &str, _: &Path) {}
        fn stop_profiling(&mut self, _: &str, _: &Path) {}
    }
}

/// The entry point that benchmark functions are handed.
pub struct Criterion<M: Measurement = WallTime> {
    settings: Settings,
    facts: Facts,
    filter: BenchmarkFilter,
    measurement: PhantomData<M>,
}

impl Default for Criterion {
    fn default() -> Criterion {
        tickbench_harness_common::begin();
        let (settings, facts) = Default::default();
        Criterion { settings, facts, filter: BenchmarkFilter::AcceptAll, measurement: PhantomData }
    }
}

impl<M: Measurement> Criterion<M> {
    ignored_settings!(Self:
        sample_size(usize), warm_up_time(Duration), measurement_time(Duration), nresamples(usize),
        significance_level(f64), with_plots(), without_plots(), plotting_backend(PlottingBackend),
        with_output_color(bool), output_directory(&std::path::Path), save_baseline(String), configure_from_args(),
        retain_baseline(String, bool), profile_time(Option<Duration>), with_profiler(impl profiler::Profiler + 'static),
    );

    /// Wall time is measured all the same, and the result says so.
    pub fn with_measurement<M2: Measurement>(self, measurement: M2) -> Criterion<M2> {
        let note = "it asks for a measurement of its own, but this is wall time.";
        let note = M2::as_duration(measurement.zero()).is_none().then(|| note.to_owned());
        let Criterion { settings, facts, filter, .. } = self;
        Criterion { settings, facts: Facts { note, ..facts }, filter, measurement: PhantomData }
    }

    /// Declares only the benchmarks whose name matches a regular expression.
    pub fn with_filter<S: Into<String>>(self, pattern: S) -> Self {
        self.with_benchmark_filter(BenchmarkFilter::Regex(pattern.into()))
    }

    /// Declares only the benchmarks that pass.
    pub fn with_benchmark_filter(self, filter: BenchmarkFilter) -> Self {
        Criterion { filter, ..self }
    }

    /// Differences within this fraction are not called faster or slower.
    pub fn noise_threshold(mut self, fraction: f64) -> Self {
        self.settings.set("threshold", fraction * 100.0);
        self
    }

    /// The level of the intervals, as a fraction.
    pub fn confidence_level(mut self, fraction: f64) -> Self {
        self.settings.set("level", fraction * 100.0);
        self
    }

    /// Does nothing: the command prints the summary.
    pub fn final_summary(&self) {}

    /// Starts a group. Its functions are compared with the first, for each input.
    pub fn benchmark_group<S: Into<String>>(&mut self, name: S) -> BenchmarkGroup<'_, M> {
        BenchmarkGroup::new(name.into(), self.settings.clone(), self.facts.clone(), self.filter.clone())
    }

    /// One benchmark on its own.
    pub fn bench_function<F: FnMut(&mut Bencher<'_, M>)>(&mut self, id: &str, routine: F) -> &mut Self {
        self.benchmark_group(id).bench_function(BenchmarkId::default(), routine);
        self
    }

    /// One benchmark on its own, with an input.
    pub fn bench_with_input<F: FnMut(&mut Bencher<'_, M>, &I), I>(
        &mut self,
        id: BenchmarkId,
        input: &I,
        routine: F,
    ) -> &mut Self {
        let group = id.function.clone().unwrap_or_default();
        self.benchmark_group(group).bench_with_input(BenchmarkId { function: None, ..id }, input, routine);
        self
    }

    /// One benchmark for each input, as in criterion 0.3.
    pub fn bench_function_over_inputs<I, F>(&mut self, id: &str, mut routine: F, inputs: I) -> &mut Self
    where
        I: IntoIterator<Item: Debug>,
        F: FnMut(&mut Bencher<'_, M>, &I::Item),
    {
        for input in inputs {
            self.bench_with_input(BenchmarkId::new(id, format!("{input:?}")), &input, &mut routine);
        }
        self
    }
}

/// Runs functions that declare benchmarks, as a `#![test_runner]`.
pub fn runner(functions: &[&dyn Fn()]) {
    tickbench_harness_common::begin();
    functions.iter().for_each(|function| function());
}

/// Defines a function that runs benchmark functions, with an optional configuration.
#[macro_export]
macro_rules! criterion_group {
    (name = $name:ident; config = $config:expr; targets = $($target:path),+ $(,)? $(;)?) => {
        pub fn $name() {
            let mut criterion: $crate::Criterion<_> = $config;
            $($crate::__common::function_in_sequence(::core::stringify!($target), || { $target(&mut criterion); });)+
        }
    };
    ($name:ident, $($target:path),+ $(,)?) => {
        $crate::criterion_group! { name = $name; config = $crate::Criterion::default(); targets = $($target),+ }
    };
}

/// Defines `main` from groups.
#[macro_export]
macro_rules! criterion_main {
    ($($group:path),+ $(,)?) => {
        fn main() {
            $crate::__common::begin();
            $($group();)+
        }
    };
}
