//! criterion's settings that have no effect here.

use tickbench_harness_common::ignored_settings;

/// Accepted and ignored.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "none has an effect")]
pub enum SamplingMode {
    #[default]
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
pub enum Baseline {
    CompareLenient,
    CompareStrict,
    Save,
    Discard,
}

/// Accepted and ignored.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "none has an effect")]
pub enum AxisScale {
    #[default]
    Linear,
    Logarithmic,
}

/// Accepted and ignored.
#[derive(Clone, Debug, Default)]
pub struct PlotConfiguration {}

impl PlotConfiguration {
    ignored_settings!(Self: summary_scale(AxisScale));
}
