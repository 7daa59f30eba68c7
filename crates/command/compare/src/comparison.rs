//! The one comparison. Rivals, the gate, a range, a history and `tune` all ask their questions here.

use crate::data_files::ChangedFiles;
use crate::machines;
use crate::outcome::cases_of;
use crate::sides::{Sides, warn_of_one_layout};
use anyhow::Result;
use std::collections::BTreeSet;
use std::time::Instant;
use tickbench_abi::settings::Settings;
use tickbench_builder::{OpenedSuite, UsualTarget};
use tickbench_engine::drive::Ended;
use tickbench_engine::layout::lay_out;
use tickbench_model::history::CaseId;
use tickbench_model::plan::Plan;
use tickbench_model::record::{Record, Set};
use tickbench_model::target::TargetKind;
use tickbench_targets::{Started, TargetOptions};

/// Where and how the sides run.
#[derive(Clone)]
pub struct Conditions {
    pub kinds: Vec<TargetKind>,
    pub options: TargetOptions,
    pub settings: Settings,
}

/// What to find out. The default asks about every case, as the settings say: whether the sides differ, or for a
/// gate whether they are within its limit.
#[derive(Clone, Debug, Default)]
pub struct Question {
    pub aim: Aim,
    pub cases: Option<BTreeSet<CaseId>>,
    /// No round begins after it.
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Aim {
    #[default]
    AsSettingsSay,
    /// Whether they differ, with as many forks as that takes at this confidence level.
    Verdict { level: f64 },
    /// Their ratio, as well as so many forks can tell it.
    Ratio { forks: u32 },
}

/// Builds the sides, and lets them take turns until the question is answered.
pub fn compare(sides: Sides, conditions: &Conditions, question: &Question) -> Result<Ended> {
    Comparison::start(sides, conditions)?.ask(question)
}

/// Sides that are built, listed and ready to take turns.
pub struct Comparison {
    pub targets: Started,
    /// It has no rounds yet.
    pub record: Record,
    changed_files: ChangedFiles,
}

impl Conditions {
    /// Browsers start now, so that they are ready once the suite is built.
    pub fn new(suite: &OpenedSuite, options: &TargetOptions, settings: Settings) -> Result<Conditions> {
        let is_wasm_only = Plan::parse(&settings).is_ok_and(|plan| plan.select.is_wasm_only);
        let kinds = options.choose(match suite.usual_target() {
            UsualTarget::Native | UsualTarget::NativeAndBrowser if is_wasm_only => UsualTarget::Browser,
            usual => usual,
        })?;
        options.start_browsers(&kinds);
        Ok(Conditions { kinds, options: options.clone(), settings })
    }

    pub fn start_targets(&self, suite: &OpenedSuite) -> Result<Started> {
        Started::start(&self.kinds, &self.options, &suite.builds, &suite.dir())
    }
}

impl Comparison {
    pub fn start(sides: Sides, conditions: &Conditions) -> Result<Comparison> {
        let of_built = |suite| Comparison::on(conditions.start_targets(suite)?, suite, &conditions.settings);
        match sides {
            Sides::Built(suite) => of_built(suite),
            Sides::Commits { pairs, old, new } => of_built(pairs.paired(old, new)?),
            Sides::WorkingTree(suite, compared_with) => loop {
                let changed_files = compared_with.build(suite, &conditions.kinds)?;
                let comparison = Comparison::start(Sides::Built(suite), conditions)?;
                changed_files.refuse_if_read()?;
                // A suite may ask for allocations in its own code, which is known only once it has been built.
                let asks = comparison.record.sets.iter().any(|set| set.plan.checks.counts_allocations);
                if !asks
                    || suite.request.counts_allocations
                    || suite.request.is_for_profile
                    || !suite.is_compiled()
                {
                    return Ok(Comparison { changed_files, ..comparison });
                }
                suite.request.counts_allocations = true;
            },
        }
    }

    /// Has the targets list the suite's cases.
    pub(crate) fn on(mut targets: Started, suite: &OpenedSuite, settings: &Settings) -> Result<Comparison> {
        warn_of_one_layout(suite);
        let (title, parts) = suite.parts(|source| targets.describe(source))?;
        let environments = targets.0.iter().map(|target| target.environment.clone()).collect();
        let record = Record {
            builds: suite.descriptions(),
            notes: suite.notes(),
            wasm_only_builds: suite.wasm_only_builds.clone(),
            ..lay_out(&title, &parts, settings, environments)?
        };
        Ok(Comparison { targets, record, changed_files: ChangedFiles::default() })
    }

    /// Each case on each target that it is meant for.
    pub(crate) fn cases(&self) -> BTreeSet<CaseId> {
        self.record.sets.iter().flat_map(|set| self.cases_in(set)).collect()
    }

    fn cases_in(&self, set: &Set) -> Vec<CaseId> {
        (0..self.record.targets.len()).flat_map(|target| cases_of(&self.record, set, target)).collect()
    }

    pub fn ask(mut self, question: &Question) -> Result<Ended> {
        if let Some(asked) = &question.cases {
            let is_asked = |set: &&Set| self.cases_in(set).iter().any(|case| asked.contains(case));
            self.record.sets = self.record.sets.iter().filter(is_asked).cloned().collect();
        }
        for set in &mut self.record.sets {
            set.plan = match question.aim {
                Aim::AsSettingsSay => continue,
                Aim::Verdict { level } => {
                    let highest_percent = 99.99;
                    set.plan
                        .with(&[("level", &format!("{:.2}", f64::min(100.0 * level, highest_percent)))])?
                }
                Aim::Ratio { forks } => set.plan.with(&[("forks", &forks.to_string())])?,
            };
        }
        let ended = machines::run(self.record, &mut self.targets.0, question.deadline);
        self.changed_files.refuse_if_read()?;
        Ok(ended)
    }
}
