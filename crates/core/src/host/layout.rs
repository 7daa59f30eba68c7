//! From what subjects declare to the cases and sets of a record.

use super::plan::Plan;
use crate::protocol::{CaseKey, Group, Manifest, Params};
use crate::record::{Case, Environment, RECORD_FORMAT, RECORD_VERSION, Record, Role, Set};
use crate::settings::{PARAM_PREFIX, Settings};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};

/// The most cases in one run, counting each combination of params and each mode.
pub const MAX_CASES: usize = 20_000;
/// A larger group is split, with its baseline in each piece, to bound the forks alive at once.
pub const MAX_SET_CASES: usize = 24;
/// A param of this name sets the number of threads, so that it can be swept.
pub const THREADS_PARAM: &str = "threads";

/// One source's contribution to a run.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// The index of the source.
    pub source: usize,
    /// What the source holds.
    pub manifest: Manifest,
    /// Laid over what its groups declare.
    pub settings: Settings,
    /// Its heading, in a lesson.
    pub label: Option<String>,
    /// Its name, if it is one of several builds of a suite. Each case then meets its other builds,
    /// not the rest of its group.
    pub build: Option<String>,
    /// Which of the suite's benchmark files it is. Only cases of one file are builds of each other.
    pub file: String,
}

/// Cases to be compared, before modes and size limits split them.
struct Cohort {
    file: String,
    group: String,
    part: Option<String>,
    settings: Settings,
    cases: Vec<Case>,
}

/// Lays out a run. `overrides` wins over all that parts and groups declare.
pub fn lay_out(
    title: &str,
    parts: &[Part],
    overrides: &Settings,
    targets: Vec<Environment>,
) -> Result<Record, String> {
    Plan::parse(overrides)?;
    refuse_unknown_params(parts, overrides)?;
    let mut cohorts: Vec<Cohort> = Vec::new();
    for part in parts {
        cohorts.extend(cohorts_of(part, overrides)?);
    }
    if parts.iter().any(|part| part.build.is_some()) {
        cohorts = by_case_across_builds(cohorts);
    }
    if cohorts.is_empty() {
        return Err(match overrides.get("filter").or(overrides.get("exclude")) {
            Some(pattern) => format!("no case is left by the pattern \"{pattern}\""),
            None => "there is no case to run".into(),
        });
    }
    let (format, title) = (RECORD_FORMAT.to_owned(), title.to_owned());
    let mut record = Record { format, version: RECORD_VERSION, title, targets, ..Record::default() };
    let mut floors = BTreeMap::new();
    for cohort in cohorts {
        add_sets(&mut record, &mut floors, cohort)?;
    }
    Ok(record)
}

fn refuse_unknown_params(parts: &[Part], overrides: &Settings) -> Result<(), String> {
    let groups = parts.iter().flat_map(|part| &part.manifest.groups);
    let declared: BTreeSet<&str> =
        groups.flat_map(|group| &group.params).map(|param| param.0.as_str()).collect();
    let mut overridden = overrides.iter().filter_map(|(name, _)| name.strip_prefix(PARAM_PREFIX));
    match overridden.find(|name| !declared.contains(name)) {
        Some(name) => Err(format!("no case has a param \"{name}\"")),
        None => Ok(()),
    }
}

fn too_many() -> String {
    format!("a run holds at most {MAX_CASES} cases, counting each combination of params")
}

fn cohorts_of(part: &Part, overrides: &Settings) -> Result<Vec<Cohort>, String> {
    let chosen = part.settings.overridden_by(overrides);
    let plan = Plan::parse(&chosen)?;
    let (include, exclude) = (pattern(plan.include)?, pattern(plan.exclude)?);
    let (mut cohorts, mut count) = (Vec::new(), 0);
    for group in &part.manifest.groups {
        for params in combinations(group, &chosen)? {
            let wanted = |key: &&CaseKey| {
                // As criterion names its cases, so that its filters carry over.
                let path = params.values().fold(key.name.clone(), |path, value| format!("{path}/{value}"));
                let matches = |regex: &Regex| regex.is_match(&key.name) || regex.is_match(&path);
                include.as_ref().is_none_or(matches) && !exclude.as_ref().is_some_and(matches)
            };
            let case = |key: &CaseKey| Case {
                key: CaseKey { params: params.clone(), ..key.clone() },
                source: part.source,
                build: part.build.clone(),
                role: Role::Case,
            };
            let cases: Vec<Case> = group.cases.iter().filter(wanted).map(case).collect();
            count += cases.len().max(1);
            if count > MAX_CASES {
                return Err(too_many());
            }
            let mut settings = group.settings.overridden_by(&chosen);
            if let Some(threads) = params.get(THREADS_PARAM) {
                settings.set("threads", threads);
            }
            if !cases.is_empty() {
                cohorts.push(Cohort {
                    file: part.file.clone(),
                    group: group.name.clone(),
                    part: part.label.clone(),
                    settings,
                    cases,
                });
            }
        }
    }
    Ok(cohorts)
}

fn pattern(text: Option<String>) -> Result<Option<Regex>, String> {
    text.map(|text| {
        Regex::new(&text).map_err(|cause| format!("\"{text}\" is not a regular expression: {cause}"))
    })
    .transpose()
}

fn combinations(group: &Group, settings: &Settings) -> Result<Vec<Params>, String> {
    let mut all = vec![Params::new()];
    for (name, declared) in &group.params {
        let mut values: Vec<&str> = match settings.get(&format!("{PARAM_PREFIX}{name}")) {
            Some(list) => list.split(',').map(str::trim).collect(),
            None => declared.iter().map(String::as_str).collect(),
        };
        let mut seen = BTreeSet::new();
        values.retain(|value| seen.insert(*value));
        if values.is_empty() {
            return Err(format!("the param \"{name}\" has no values"));
        }
        if all.len().saturating_mul(values.len()) > MAX_CASES {
            return Err(too_many());
        }
        let with = |params: &Params, value: &str| {
            params.clone().into_iter().chain([(name.clone(), value.into())]).collect()
        };
        all = all.iter().flat_map(|params| values.iter().map(|value| with(params, value))).collect();
    }
    Ok(all)
}

fn by_case_across_builds(cohorts: Vec<Cohort>) -> Vec<Cohort> {
    let mut regrouped: Vec<Cohort> = Vec::new();
    let mut positions = BTreeMap::new();
    for cohort in cohorts {
        for case in cohort.cases {
            let identity = (cohort.file.clone(), case.key.name.clone(), case.key.params.clone());
            let position = *positions.entry(identity).or_insert(regrouped.len());
            if position == regrouped.len() {
                regrouped.push(Cohort {
                    file: cohort.file.clone(),
                    group: cohort.group.clone(),
                    part: None,
                    settings: Settings::default(),
                    cases: vec![],
                });
            }
            // The last build is the current code, whose declarations apply.
            regrouped[position].settings = cohort.settings.clone();
            regrouped[position].cases.push(case);
        }
    }
    regrouped
}

type Floors = BTreeMap<(usize, crate::protocol::Language), usize>;

fn add_sets(record: &mut Record, floors: &mut Floors, mut cohort: Cohort) -> Result<(), String> {
    let plan = Plan::parse(&cohort.settings)?;
    let baseline = cohort.cases.remove(0);
    if plan.control {
        cohort.cases.insert(0, Case { role: Role::Control, ..baseline.clone() });
    }
    for mode in &plan.modes {
        let mut settings = cohort.settings.clone();
        settings.set("mode", mode.code());
        // Analysis depends on these, so a later change of default must not reach a stored record.
        for (name, fraction) in [("level", plan.level), ("threshold", plan.threshold)] {
            if settings.get(name).is_none() {
                settings.set(name, fraction * 100.0);
            }
        }
        let has_floor = Plan::parse(&settings)?.is_steady_state() && plan.threads == 1 && plan.interleave;
        let floor = (has_floor && plan.batch_size.is_none() && plan.neighbours == 0).then(|| {
            *floors.entry((baseline.source, baseline.key.language)).or_insert_with(|| {
                let key = CaseKey { language: baseline.key.language, ..CaseKey::default() };
                push_case(record, Case { key, source: baseline.source, build: None, role: Role::Floor })
            })
        });
        let first = push_case(record, baseline.clone());
        let others: Vec<usize> = cohort.cases.iter().map(|case| push_case(record, case.clone())).collect();
        let pieces: Vec<&[usize]> =
            if others.is_empty() { vec![&[]] } else { others.chunks(MAX_SET_CASES - 1).collect() };
        record.sets.extend(pieces.into_iter().map(|piece| Set {
            group: cohort.group.clone(),
            part: cohort.part.clone(),
            cases: [&[first], piece].concat(),
            floor,
            settings: settings.clone(),
        }));
    }
    if record.cases.len() > MAX_CASES + floors.len() { Err(too_many()) } else { Ok(()) }
}

fn push_case(record: &mut Record, case: Case) -> usize {
    record.cases.push(case);
    record.cases.len() - 1
}
