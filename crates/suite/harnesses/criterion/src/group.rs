//! Groups of benchmarks.

use crate::id::IntoBenchmarkId;
use crate::measurement::Measurement;
use crate::{Bencher, BenchmarkFilter, PlotConfiguration, SamplingMode, Throughput};
use std::marker::PhantomData;
use std::time::Duration;
use tickbench_harness_common::{Declared, Facts, Settings, ignored_settings};

const INPUT_PARAM: &str = "input";

/// Related benchmarks.
pub struct BenchmarkGroup<'a, M: Measurement> {
    name: String,
    settings: Settings,
    facts: Facts,
    filter: BenchmarkFilter,
    criterion: PhantomData<&'a mut M>,
}

impl<M: Measurement> BenchmarkGroup<'_, M> {
    pub(crate) fn new(name: String, settings: Settings, facts: Facts, filter: BenchmarkFilter) -> Self {
        BenchmarkGroup { name, settings, facts, filter, criterion: PhantomData }
    }

    ignored_settings!(&mut Self:
        sample_size(usize), warm_up_time(Duration), measurement_time(Duration), nresamples(usize),
        significance_level(f64), sampling_mode(SamplingMode), plot_config(PlotConfiguration),
    );

    /// Differences within this fraction are not called faster or slower.
    pub fn noise_threshold(&mut self, fraction: f64) -> &mut Self {
        self.settings.set("threshold", fraction * 100.0);
        self
    }

    /// The level of the intervals, as a fraction.
    pub fn confidence_level(&mut self, fraction: f64) -> &mut Self {
        self.settings.set("level", fraction * 100.0);
        self
    }

    /// The work of one operation in the benchmarks that follow.
    pub fn throughput(&mut self, throughput: Throughput) -> &mut Self {
        (self.facts.bytes, self.facts.elements) = throughput.bytes_and_elements();
        self
    }

    /// Adds a benchmark.
    pub fn bench_function<ID: IntoBenchmarkId, F: FnMut(&mut Bencher<'_, M>)>(
        &mut self,
        id: ID,
        mut routine: F,
    ) -> &mut Self {
        let id = id.into_benchmark_id();
        let name = id.function.map_or(self.name.clone(), |function| format!("{}/{function}", self.name));
        if self.filter.accepts(&id.input.as_ref().map_or(name.clone(), |input| format!("{name}/{input}"))) {
            let params = id.input.into_iter().map(|input| (INPUT_PARAM.to_owned(), input)).collect();
            let declared =
                Declared { group: self.name.clone(), name, params, settings: self.settings.clone() };
            tickbench_harness_common::case(&declared, |timer| {
                routine(&mut Bencher::new(timer, self.facts.clone()))
            });
        }
        self
    }

    /// Adds a benchmark with an input.
    pub fn bench_with_input<ID, F, I>(&mut self, id: ID, input: &I, mut routine: F) -> &mut Self
    where
        ID: IntoBenchmarkId,
        F: FnMut(&mut Bencher<'_, M>, &I),
        I: ?Sized,
    {
        self.bench_function(id, |bencher| routine(bencher, std::hint::black_box(input)))
    }

    /// Ends the group.
    pub fn finish(self) {}
}
