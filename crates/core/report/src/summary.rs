//! Results for programs: what `--format json` prints. Fields are only ever added.

use crate::figures::{Extras, Growth, Line, Packed, Run};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::Params;
use tickbench_analysis::gate::Judgement;
use tickbench_analysis::stats::{Interval, OUTLIER_KINDS};
use tickbench_analysis::warm_up::LateTier;
use tickbench_analysis::{Basis, Diagnosis, Evidence, Verdict};
use tickbench_model::plan::Mode;
use tickbench_model::record::Finding;
use tickbench_model::tuning::{EngineTrial, GapPart, Speedup, TriedBuild, Tuning};

/// A report in both of its forms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// For people.
    pub document: crate::document::Document,
    /// For programs.
    pub summary: Summary,
}

/// The whole of `--format json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The suite's or snippet's title.
    pub title: String,
    /// Each target's description, by its name.
    pub environments: BTreeMap<String, String>,
    /// The commit and flags of each build.
    pub builds: Vec<String>,
    /// One for each case, combination of params, mode and target.
    pub results: Vec<ResultLine>,
    /// Each case against its baseline.
    pub comparisons: Vec<ComparisonLine>,
    /// Against a baseline or an older record: the cases that only the new side has.
    pub added: Vec<String>,
    /// The cases that only the old side has.
    pub removed: Vec<String>,
    /// The empty loop on each target.
    #[serde(rename = "floors")]
    pub empty_loops: Vec<ResultLine>,
    /// Each case on each later target, against the first target.
    pub target_ratios: Vec<TargetRatio>,
    /// The geometric mean of those ratios, by target.
    pub target_means: BTreeMap<String, Figure>,
    /// How time grows with a numeric param.
    pub sweeps: Vec<SweepLine>,
    /// Each value of a numeric param at which two rivals surely change places.
    #[serde(default)]
    pub crossovers: Vec<CrossoverLine>,
    /// What a reader must know, such as that two runs were not interleaved.
    pub notes: Vec<String>,
    /// For a lesson, what it concludes on each target.
    pub findings: BTreeMap<String, Finding>,
    /// With `--fail-if-slower`.
    pub gate: Option<Gate>,
    /// From `tickbench tune`.
    pub tuning: Option<TuningLine>,
    /// Over commits: each that was measured, against a range's old end or the pinned revision.
    #[serde(default)]
    pub history: Vec<CommitLine>,
    /// Each commit that surely changed a case, against its parent.
    #[serde(default)]
    pub changes: Vec<CommitLine>,
    /// The commits that were tried and do not build, each with the cause, by their full hashes.
    #[serde(default)]
    pub skipped: BTreeMap<String, String>,
    /// Each commit that added, removed, broke or mended a case. Their ratios are `null`.
    #[serde(default)]
    pub outcomes: Vec<CommitLine>,
}

/// One case at one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitLine {
    /// Its full hash.
    pub commit: String,
    pub name: String,
    pub params: Params,
    pub target: String,
    pub mode: Mode,
    /// The full hash of the commit that it is held against.
    pub against: String,
    /// Its time over that commit's.
    pub ratio: Figure,
    /// The commits that may hold the change, oldest first, if some could not be built.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub range: Vec<String>,
    /// Among `outcomes`: the fields `outcome` and `cause`.
    #[serde(flatten)]
    pub event: Option<tickbench_model::history::EventKind>,
}

/// What the search for a build found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TuningLine {
    /// As `--build` takes it. Absent unless it is surely faster than the default.
    pub winner: Option<String>,
    /// The default's time over the winner's, on fresh forks. Without a winner the default stays, and this is 1.
    pub speedup: Figure,
    /// In the order of the search, from the default on.
    pub tried: Vec<TriedLine>,
    /// Why the search ended early, if it did.
    pub cut_short: Option<String>,
    /// The engines that the winner was tried in.
    pub engines: Vec<EngineTrial>,
    /// The lines that make the winner, by the place that they go to.
    pub paste: BTreeMap<String, String>,
    /// Where one case's time goes, natively and in wasm.
    pub gap_parts: Vec<GapPart>,
    /// The cases that were left out since they fail, each with the cause.
    #[serde(default)]
    pub failures: BTreeMap<String, String>,
}

/// One build of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TriedLine {
    /// As `--build` takes it.
    pub build: String,
    /// The default's time over its own, in the search.
    pub speedup: Figure,
    /// Its modules, without names and carried files.
    pub bytes: Option<u64>,
    /// The same after gzip.
    pub gzipped_bytes: Option<u64>,
    /// Absent where that could not be checked.
    pub answers_match: Option<bool>,
    /// Why it was not measured.
    pub skipped: Option<String>,
}

impl From<&Tuning> for TuningLine {
    fn from(tuning: &Tuning) -> TuningLine {
        let figure = |speedup: Option<Speedup>| Figure::from(speedup.map(Interval::from));
        let line = |tried: &TriedBuild| TriedLine {
            build: tried.build.clone(),
            speedup: figure(tried.speedup),
            bytes: tried.bytes,
            gzipped_bytes: tried.gzipped_bytes,
            answers_match: tried.answers_match,
            skipped: tried.skipped.clone(),
        };
        TuningLine {
            winner: tuning.winner().map(Into::into),
            speedup: figure(if tuning.has_won { tuning.speedup } else { Some([1.0; 3]) }),
            tried: tuning.tried.iter().map(line).collect(),
            cut_short: tuning.cut_short.clone(),
            engines: tuning.engines.clone(),
            paste: tuning.paste.iter().cloned().collect(),
            gap_parts: tuning.gap_parts.clone(),
            failures: tuning.failures.clone(),
        }
    }
}

/// What the gate makes of the whole run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// The limit, as a fraction.
    pub allowed_slowdown: f64,
    /// A case is surely slower than that, or could not be checked at all.
    pub has_tripped: bool,
    /// Every reason not to pass, the cases that it could not tell included. It is passed if there is none.
    pub objections: Vec<String>,
}

/// A number that is not known is `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The best guess.
    pub estimate: Option<f64>,
    /// The lower end of the interval, from two forks on.
    pub low: Option<f64>,
    /// Its upper end.
    pub high: Option<f64>,
}

impl From<Option<Interval>> for Figure {
    fn from(value: Option<Interval>) -> Figure {
        let (low, high) = value.and_then(|value| value.bounds).unzip();
        Figure { estimate: value.map(|value| value.estimate), low, high }
    }
}

impl Figure {
    pub fn interval(self) -> Option<Interval> {
        Some(Interval { estimate: self.estimate?, bounds: self.low.zip(self.high) })
    }
}

/// One case on one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultLine {
    /// `group/case`, or the case alone in a snippet.
    pub name: String,
    /// The value of each param, as text.
    pub params: Params,
    /// A key of `environments`.
    pub target: String,
    /// `avgt`, `thrpt`, `sample`, `ss` or `cold`.
    pub mode: Mode,
    /// The part of a lesson.
    pub part: Option<String>,
    /// For Rust in wasm: `wasm32-unknown-unknown`, `wasm32-wasip1` or `wasm32-wasip1-threads`.
    #[serde(default)]
    pub wasm_target: Option<String>,
    /// The mean over forks, in every mode.
    pub ns_per_op: Figure,
    /// Each fork's total time over its total operations.
    pub forks_ns: Vec<f64>,
    /// A large speed-up that came late in warm-up, in nanoseconds per call.
    pub late_tier: Option<LateTier>,
    /// The codes in docs/reading.md.
    pub warnings: Vec<Diagnosis>,
    /// Why it failed.
    pub error: Option<String>,
    /// The intervals' confidence level, such as 0.95.
    pub level: Option<f64>,
    /// The forks that count.
    pub forks: Option<usize>,
    /// Threads in each fork.
    pub threads: Option<u32>,
    /// The median batch, per operation.
    pub median_ns: Option<f64>,
    /// The batches' interquartile range.
    pub spread_ns: Option<f64>,
    /// Batches beyond Tukey's fences, by kind.
    pub outliers: Option<BTreeMap<String, usize>>,
    /// Over all threads.
    pub ops_per_s: Figure,
    #[serde(flatten)]
    pub extras: Extras,
    /// With `--counters`: counts per operation, by name. What cannot be counted is absent.
    #[serde(default)]
    pub events: BTreeMap<String, Figure>,
    /// What qualifies it, such as a label.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// For an imported result, what the other tool printed.
    pub imported: Option<Imported>,
    /// In cold mode, where `ns_per_op` is the load and the first call together.
    #[serde(default)]
    pub cold: Option<ColdLine>,
}

/// What a fresh fork loaded, and how long that took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColdLine {
    /// Its JavaScript as bundled, and its wasm without custom sections.
    pub bytes: u32,
    pub gzipped_bytes: u32,
    /// Its imports and its setup.
    pub load_ns: Figure,
    pub first_call_ns: Figure,
    /// With `--download`. It is calculated, and not measured.
    pub download_ns: Option<f64>,
}

impl ResultLine {
    pub fn of(target: &str, line: &Line) -> ResultLine {
        let by_kind = |counts: [usize; 4]| OUTLIER_KINDS.map(String::from).into_iter().zip(counts).collect();
        ResultLine {
            name: line.name.clone(),
            params: line.params.clone(),
            target: target.into(),
            mode: line.mode,
            part: line.part.clone(),
            wasm_target: line.wasm_target.clone(),
            ns_per_op: line.ns.into(),
            forks_ns: line.forks_ns.clone(),
            warnings: line.warnings.clone(),
            error: line.error.clone(),
            level: Some(line.level()),
            forks: Some(line.forks_ns.len()).filter(|&forks| forks > 0),
            threads: Some(line.threads.unwrap_or(1)),
            median_ns: line.batches.map(|batches| batches.median_ns),
            spread_ns: line.batches.map(|batches| batches.spread_ns),
            outliers: line.batches.map(|batches| by_kind(batches.outliers)),
            ops_per_s: line.ns.and_then(|ns| line.rate(ns)).into(),
            extras: line.extras.clone(),
            remarks: line.remarks.clone(),
            cold: line.cold.as_ref().map(|cold| ColdLine {
                bytes: cold.bytes,
                gzipped_bytes: cold.gzipped_bytes,
                load_ns: cold.load_ns.into(),
                first_call_ns: cold.first_call_ns.into(),
                download_ns: cold.download_ns,
            }),
            events: line.events.iter().map(|(name, &count)| (name.clone(), Some(count).into())).collect(),
            ..ResultLine::default()
        }
    }
}

/// Another tool's figure, in its own unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// As that tool writes it.
    pub unit: String,
    /// Its estimate and its interval.
    pub score: Figure,
    /// JMH's half-width.
    pub score_error: Option<f64>,
    /// The score and its error by that tool's method, worked out again from the raw data.
    pub recomputed_score: Option<f64>,
    /// See `recomputed_score`.
    pub recomputed_error: Option<f64>,
    /// Our 95% interval over forks.
    pub over_forks: Figure,
}

/// One case against its baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparisonLine {
    /// The name of a result.
    pub baseline: String,
    /// The name of a result.
    pub candidate: String,
    /// Those of both.
    pub params: Params,
    /// That of both.
    pub target: String,
    /// That of both.
    pub mode: Mode,
    /// The part of a lesson.
    pub part: Option<String>,
    /// The candidate's mean time over the baseline's.
    pub ratio: Figure,
    /// The same for typical batches, which leaves pauses out.
    pub typical: Figure,
    /// Which of the two the verdict rests on: `mean` or `typical`.
    pub basis: Basis,
    /// The confidence level of both intervals. The verdict was made from them.
    #[serde(default)]
    pub level: f64,
    /// The noise threshold that the verdict holds them against, as a fraction.
    #[serde(default)]
    pub threshold: f64,
    /// The baseline's time in the rounds that this ratio is from. A large group measures it more than once.
    pub baseline_ns: Option<f64>,
    /// The forks of each case that it rests on.
    pub forks: Option<usize>,
    /// `faster`, `slower`, `same` or `unsure`.
    pub verdict: Verdict,
    /// The chance of a difference this large between identical cases.
    pub p_value: Option<f64>,
    /// If unsure, about how many forks of each case would decide.
    pub forks_to_resolve: Option<usize>,
    /// In cold mode: the calls after which the one that starts later is ahead, if it surely ever is.
    #[serde(default)]
    pub pays_back_after_calls: Option<Figure>,
    /// With `--fail-if-slower`: `slower`, `not-slower` or `could-not-tell`.
    pub gate: Option<Judgement>,
    /// For the gate, which tests at another level.
    #[serde(skip)]
    pub evidence: Evidence,
}

impl ComparisonLine {
    /// Nothing, if the line has no baseline.
    pub fn of(target: &str, line: &Line) -> Option<ComparisonLine> {
        let against = line.against.as_ref()?;
        Some(ComparisonLine {
            baseline: against.baseline.clone(),
            candidate: line.name.clone(),
            params: line.params.clone(),
            target: target.into(),
            mode: line.mode,
            part: line.part.clone(),
            ratio: against.ratio.into(),
            verdict: against.verdict,
            typical: against.typical.into(),
            basis: against.basis,
            level: against.level.unwrap_or(line.level()),
            threshold: against.threshold,
            baseline_ns: line.ns.zip(against.ratio).map(|(ns, ratio)| ns.estimate / ratio.estimate),
            forks: Some(against.forks).filter(|&forks| forks > 0),
            p_value: against.p_value,
            forks_to_resolve: against.forks_to_resolve,
            pays_back_after_calls: against.payback.map(|payback| payback.calls.into()),
            gate: None,
            evidence: against.evidence,
        })
    }
}

/// One case on two targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetRatio {
    /// The name of a result.
    pub name: String,
    /// Its params.
    pub params: Params,
    /// Its mode.
    pub mode: Mode,
    /// The later target.
    pub target: String,
    /// The first target.
    pub against: String,
    /// The time on `target` over the time on `against`.
    pub ratio: Figure,
}

/// One case at several values of a param.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SweepLine {
    /// The name of a result.
    pub name: String,
    /// The param that varies.
    pub param: String,
    /// The params that do not.
    pub params: Params,
    /// Where it ran.
    pub target: String,
    /// Time is a fixed part plus one that grows as the param to this power, if the figures support one.
    pub exponent: Option<f64>,
    /// The lower end of the exponent's interval.
    pub exponent_low: Option<f64>,
    /// Its upper end.
    pub exponent_high: Option<f64>,
    /// The fixed part.
    pub fixed_ns: Option<f64>,
    /// The other part, if the exponent is about 1.
    pub ns_per_element: Option<f64>,
}

impl SweepLine {
    pub(crate) fn of_cost(growth: &Growth) -> SweepLine {
        let Figure { estimate: exponent, low: exponent_low, high: exponent_high } = growth.exponent.into();
        let (fixed_ns, ns_per_element) = (growth.fixed_ns, growth.each_ns);
        SweepLine { exponent, exponent_low, exponent_high, fixed_ns, ns_per_element, ..SweepLine::default() }
    }

    fn of(run: &Run, growth: &Growth) -> SweepLine {
        let line = &run.rows[growth.row];
        SweepLine {
            name: line.name.clone(),
            param: growth.param.clone(),
            params: line.params_without(&growth.param),
            target: run.target.clone(),
            ..SweepLine::of_cost(growth)
        }
    }
}

/// Where two rivals change places.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrossoverLine {
    /// The name of a result.
    pub baseline: String,
    /// The name of a result.
    pub candidate: String,
    pub target: String,
    pub mode: Mode,
    /// The param that varies.
    pub param: String,
    /// The params that do not.
    pub params: Params,
    /// Its ends are measured values with opposite verdicts.
    pub at: Figure,
    /// The candidate's verdict above it: `faster` or `slower`.
    pub verdict_above: Verdict,
}

impl CrossoverLine {
    pub(crate) fn all_of(run: &Run) -> Vec<CrossoverLine> {
        let mut lines = Vec::new();
        for rivalry in &run.rivalries {
            let baseline = &run.rows[rivalry.row];
            lines.extend(rivalry.crossings.iter().map(|&(Packed(at), verdict_above)| CrossoverLine {
                baseline: baseline.name.clone(),
                candidate: rivalry.candidate.clone(),
                target: run.target.clone(),
                mode: baseline.mode,
                param: rivalry.param.clone(),
                params: baseline.params_without(&rivalry.param),
                at: at.into(),
                verdict_above,
            }));
        }
        lines
    }
}

impl Summary {
    /// For a run that came without its record.
    pub fn add_run(&mut self, run: &Run) {
        let target = &run.target;
        self.environments.insert(target.clone(), run.environment.clone());
        self.tuning = self.tuning.take().or(run.tuning.as_ref().map(Into::into));
        self.findings.extend(run.finding.clone().map(|finding| (target.clone(), finding)));
        self.results.extend(run.rows.iter().map(|line| ResultLine::of(target, line)));
        self.comparisons.extend(run.rows.iter().filter_map(|line| ComparisonLine::of(target, line)));
        self.empty_loops.extend(run.empty_loops.iter().map(|line| ResultLine::of(target, line)));
        self.sweeps.extend(run.sweeps.iter().map(|growth| SweepLine::of(run, growth)));
        self.crossovers.extend(CrossoverLine::all_of(run));
        self.notes.extend(run.notes.iter().cloned());
    }
}
