//! The part of criterion's API, 0.3 to 0.8, that benchmark files use, on tickbench's engine.
//!
//! `tickbench run CRATE` builds a crate's `benches/*.rs` against this in place of criterion.
//! docs/criterion.md lists what is supported.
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

mod bencher;
#[cfg(target_family = "wasm")]
mod entropy;
mod group;
mod id;
#[doc(hidden)]
pub mod walk;

pub use bencher::{BatchSize, Bencher};
pub use group::{BenchmarkGroup, Throughput};
pub use id::{BenchmarkId, IntoBenchmarkId};
pub use std::hint::black_box;

use measurement::{Measurement, WallTime};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::time::Duration;
use tickbench::__private::settings::Settings;

/// What is measured: only ever wall time.
pub mod measurement {
    /// Lets signatures that are generic over the measurement compile.
    pub trait Measurement {}

    /// Elapsed time.
    pub struct WallTime;

    impl Measurement for WallTime {}
}

/// Declares setters that take a value and ignore it, since the run sizes itself and draws its own plots.
macro_rules! ignored_settings {
    ($receiver:ty: $($name:ident($($argument:ty)?)),* $(,)?) => {$(
        /// Accepted and ignored.
        pub fn $name(self: $receiver $(, _: $argument)?) -> $receiver {
            self
        }
    )*};
}
pub(crate) use ignored_settings;

/// The entry point that benchmark functions are handed.
pub struct Criterion<M: Measurement = WallTime> {
    settings: Settings,
    measurement: PhantomData<M>,
}

impl Default for Criterion {
    fn default() -> Criterion {
        Criterion { settings: Settings::default(), measurement: PhantomData }
    }
}

impl<M: Measurement> Criterion<M> {
    ignored_settings!(Self:
        sample_size(usize), warm_up_time(Duration), measurement_time(Duration), nresamples(usize),
        significance_level(f64), with_plots(), without_plots(), plotting_backend(PlottingBackend),
        with_output_color(bool), output_directory(&std::path::Path), save_baseline(String), configure_from_args(),
    );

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
        BenchmarkGroup::new(name.into(), self.settings.clone())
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

/// Accepted and ignored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "none has an effect")]
pub enum SamplingMode {
    Auto,
    Linear,
    Flat,
}

/// Accepted and ignored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "none has an effect")]
pub enum PlottingBackend {
    Gnuplot,
    Plotters,
    None,
}

/// Accepted and ignored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "none has an effect")]
pub enum AxisScale {
    Linear,
    Logarithmic,
}

/// Accepted and ignored.
#[derive(Clone, Debug, Default)]
pub struct PlotConfiguration {}

impl PlotConfiguration {
    ignored_settings!(Self: summary_scale(AxisScale));
}

/// Defines a function that runs benchmark functions, with an optional configuration.
#[macro_export]
macro_rules! criterion_group {
    (name = $name:ident; config = $config:expr; targets = $($target:path),+ $(,)? $(;)?) => {
        pub fn $name() {
            let mut criterion: $crate::Criterion<_> = $config;
            $($crate::walk::visit_function(|| { $target(&mut criterion); });)+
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
            $crate::walk::start(env!("CARGO_CRATE_NAME"), || { $($group();)+ });
        }
    };
}
