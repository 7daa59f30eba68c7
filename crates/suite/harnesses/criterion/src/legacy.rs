//! The ways of declaring benchmarks that criterion had until 0.4.

use crate::measurement::{Measurement, WallTime};
use crate::{Bencher, BenchmarkId, Criterion, PlotConfiguration, SamplingMode, Throughput};
use std::fmt::Debug;
use std::time::Duration;
use tickbench_harness_common::ignored_settings;

type Function<I, M> = Box<dyn FnMut(&mut Bencher<'_, M>, &I)>;
type ThroughputOf<I> = Box<dyn Fn(&I) -> Throughput>;

/// A named function of an input.
pub struct Fun<I: Debug, M: Measurement + 'static = WallTime> {
    name: String,
    function: Function<I, M>,
}

impl<I: Debug + 'static, M: Measurement + 'static> Fun<I, M> {
    /// Names a function.
    pub fn new<F: FnMut(&mut Bencher<'_, M>, &I) + 'static>(name: &str, function: F) -> Self {
        Fun { name: name.into(), function: Box::new(function) }
    }
}

/// Functions to compare on each of some inputs.
pub struct ParameterizedBenchmark<I: Debug, M: Measurement + 'static = WallTime> {
    functions: Vec<Fun<I, M>>,
    inputs: Vec<I>,
    throughput: Option<ThroughputOf<I>>,
}

/// Functions to compare.
pub struct Benchmark<M: Measurement + 'static = WallTime>(ParameterizedBenchmark<(), M>);

macro_rules! ignored_legacy_settings {
    () => {
        ignored_settings!(Self:
            sample_size(usize), warm_up_time(Duration), measurement_time(Duration), nresamples(usize),
            noise_threshold(f64), confidence_level(f64), significance_level(f64), sampling_mode(SamplingMode),
            plot_config(PlotConfiguration),
        );
    };
}

impl<I: Debug + 'static, M: Measurement + 'static> ParameterizedBenchmark<I, M> {
    ignored_legacy_settings!();

    /// Starts with one function.
    pub fn new<S, F, Inputs>(name: S, function: F, inputs: Inputs) -> Self
    where
        S: Into<String>,
        F: FnMut(&mut Bencher<'_, M>, &I) + 'static,
        Inputs: IntoIterator<Item = I>,
    {
        let functions = vec![Fun::new(&name.into(), function)];
        ParameterizedBenchmark { functions, inputs: inputs.into_iter().collect(), throughput: None }
    }

    /// Adds a function.
    pub fn with_function<S: Into<String>, F: FnMut(&mut Bencher<'_, M>, &I) + 'static>(
        mut self,
        name: S,
        function: F,
    ) -> Self {
        self.functions.push(Fun::new(&name.into(), function));
        self
    }

    /// The work of one operation on an input.
    pub fn throughput<F: Fn(&I) -> Throughput + 'static>(self, of_input: F) -> Self {
        ParameterizedBenchmark { throughput: Some(Box::new(of_input)), ..self }
    }

    fn declare(mut self, group: &str, criterion: &mut Criterion<M>, names_inputs: bool) {
        let mut group = criterion.benchmark_group(group);
        for input in &self.inputs {
            if let Some(of_input) = &self.throughput {
                group.throughput(of_input(input));
            }
            for Fun { name, function } in &mut self.functions {
                let id = BenchmarkId {
                    function: Some(name.clone()),
                    input: names_inputs.then(|| format!("{input:?}")),
                };
                group.bench_with_input(id, input, function);
            }
        }
    }
}

impl<M: Measurement + 'static> Benchmark<M> {
    ignored_legacy_settings!();

    /// Starts with one function.
    pub fn new<S: Into<String>, F: FnMut(&mut Bencher<'_, M>) + 'static>(name: S, mut function: F) -> Self {
        Benchmark(ParameterizedBenchmark::new(name, move |bencher, ()| function(bencher), [()]))
    }

    /// Adds a function.
    pub fn with_function<S: Into<String>, F: FnMut(&mut Bencher<'_, M>) + 'static>(
        self,
        name: S,
        mut function: F,
    ) -> Self {
        Benchmark(self.0.with_function(name, move |bencher, ()| function(bencher)))
    }

    /// The work of one operation.
    pub fn throughput(self, throughput: Throughput) -> Self {
        Benchmark(self.0.throughput(move |()| throughput.clone()))
    }
}

/// A [`Benchmark`] or a [`ParameterizedBenchmark`].
pub trait BenchmarkDefinition<M: Measurement = WallTime> {
    /// Declares it as a group.
    fn run(self, group: &str, criterion: &mut Criterion<M>);
}

impl<I: Debug + 'static, M: Measurement + 'static> BenchmarkDefinition<M> for ParameterizedBenchmark<I, M> {
    fn run(self, group: &str, criterion: &mut Criterion<M>) {
        self.declare(group, criterion, true);
    }
}

impl<M: Measurement + 'static> BenchmarkDefinition<M> for Benchmark<M> {
    fn run(self, group: &str, criterion: &mut Criterion<M>) {
        self.0.declare(group, criterion, false);
    }
}

impl<M: Measurement + 'static> Criterion<M> {
    /// Declares a group.
    pub fn bench<B: BenchmarkDefinition<M>>(&mut self, group: &str, benchmark: B) -> &mut Self {
        benchmark.run(group, self);
        self
    }

    /// Compares functions on one input.
    pub fn bench_functions<I: Debug + 'static>(
        &mut self,
        group: &str,
        functions: Vec<Fun<I, M>>,
        input: I,
    ) -> &mut Self {
        ParameterizedBenchmark { functions, inputs: vec![input], throughput: None }
            .declare(group, self, false);
        self
    }
}
