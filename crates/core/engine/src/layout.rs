//! From what subjects declare to the cases and sets of a record.

use crate::cold_checks::{self, NotCold};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::{CaseKey, Group, Language, Manifest, Params};
use tickbench_abi::settings::{PARAM_PREFIX, Settings};
use tickbench_model::params::{self, ParamError};
use tickbench_model::plan::{Plan, SettingError};
use tickbench_model::range::Range;
use tickbench_model::record::{Case, Environment, RECORD_FORMAT, RECORD_VERSION, Record, Role, Set};
use tickbench_model::side::BuildLabel;
use tickbench_model::snippet::Snippet;

/// The most cases in one run, counting each combination of params and each mode.
const MAX_CASES: usize = 20_000;
/// A larger group is split, with its baseline in each piece, to bound the forks alive at once.
pub const MAX_SET_CASES: usize = 24;
/// A param of this name sets the number of threads, so that it can be swept.
pub(crate) const THREADS_PARAM: &str = "threads";

/// Why there is no run to lay out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LayoutError {
    #[error("there is no case to run")]
    NoCases,
    #[error("no case is left after excluding \"{0}\"")]
    AllExcluded(String),
    #[error("no case is left by the filter \"{0}\"")]
    NoneMatches(String),
    #[error(
        "no case has those values. Another harness's params can be chosen among, but not replaced, and so can arguments that come in pairs"
    )]
    NoSuchValues,
    #[error("a run holds at most {MAX_CASES} cases, counting each combination of params")]
    TooManyCases,
    #[error("\"{text}\" is not a regular expression: {cause}")]
    BadPattern { text: String, cause: regex_lite::Error },
    #[error("no case has a param \"{0}\"")]
    UnknownParam(String),
    #[error("the param \"{0}\" has no values")]
    EmptyParam(String),
    #[error("the param \"{name}\": {cause}")]
    BadParam { name: String, cause: ParamError },
    #[error("cases cannot share a fork unless they share a language and a setup")]
    ForkAcrossSources,
    #[error(transparent)]
    Cold(#[from] NotCold),
    #[error(transparent)]
    Setting(#[from] SettingError),
}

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
    /// If it is one of several builds of a suite. Each case then meets its other builds, not the rest of its group.
    pub build: Option<BuildLabel>,
    /// Which of the suite's benchmark files it is. Only cases of one file are builds of each other.
    pub file: String,
    /// By name: the cases that another source holds, as in a snippet of several languages.
    pub other_sources: BTreeMap<String, usize>,
    /// The sources that load no code, so that their cases can be told apart in a cold start.
    pub plain_sources: BTreeSet<usize>,
}

impl Part {
    /// A snippet whose programs are the run's sources, in order.
    pub fn of_snippet(snippet: &Snippet) -> Part {
        let mut part = Part { manifest: snippet.manifest(), ..Part::default() };
        for (source, program) in snippet.programs().into_iter().enumerate() {
            part.plain_sources.extend((!program.loads_code()).then_some(source));
            if source > 0 {
                part.other_sources.extend(program.cases.into_iter().map(|case| (case.name, source)));
            }
        }
        part
    }
}

/// Cases to be compared, before modes and size limits split them.
#[derive(Default)]
struct Rivals {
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
) -> Result<Record, LayoutError> {
    refuse_unknown_params(parts, overrides)?;
    refuse_unknown_values(parts, overrides)?;
    refuse_broken_patterns(parts, overrides)?;
    let mut all_rivals: Vec<Rivals> = Vec::new();
    for part in parts {
        all_rivals.extend(rivals_of(part, overrides)?);
    }
    if parts.iter().any(|part| part.build.is_some()) {
        all_rivals = by_case_across_builds(all_rivals);
    }
    if all_rivals.is_empty() {
        return Err(why_nothing_is_left(parts, overrides));
    }
    let (format, title) = (RECORD_FORMAT.to_owned(), title.to_owned());
    let mut record = Record { format, version: RECORD_VERSION, title, targets, ..Record::default() };
    let mut empty_loops = BTreeMap::new();
    let plain_sources = parts.iter().flat_map(|part| part.plain_sources.iter().copied()).collect();
    for rivals in all_rivals {
        cold_checks::check(&Plan::parse(&rivals.settings)?, &rivals.cases, &plain_sources, &record.targets)?;
        add_sets(&mut record, &mut empty_loops, rivals)?;
    }
    Ok(record)
}

fn why_nothing_is_left(parts: &[Part], overrides: &Settings) -> LayoutError {
    let mut unexcluded = overrides.clone();
    unexcluded.set("exclude", "");
    match (overrides.get("filter"), overrides.get("exclude")) {
        (_, Some(pattern)) if selects_any_case(parts, &unexcluded) => {
            LayoutError::AllExcluded(pattern.into())
        }
        (Some(pattern), _) => LayoutError::NoneMatches(pattern.into()),
        _ if overrides.iter().any(|(name, _)| name.starts_with(PARAM_PREFIX)) => LayoutError::NoSuchValues,
        _ => LayoutError::NoCases,
    }
}

fn selects_any_case(parts: &[Part], settings: &Settings) -> bool {
    parts.iter().any(|part| rivals_of(part, settings).is_ok_and(|rivals| !rivals.is_empty()))
}

/// Otherwise every case that has such a param would be left out without a word.
fn refuse_unknown_values(parts: &[Part], overrides: &Settings) -> Result<(), LayoutError> {
    for name in overrides.iter().filter_map(|(name, _)| name.strip_prefix(PARAM_PREFIX)) {
        let groups = parts.iter().flat_map(|part| &part.manifest.groups);
        let mut with_it = groups.filter(|group| group.params.iter().any(|param| param.0 == name));
        if with_it.all(|group| combinations(group, overrides).is_ok_and(|all| all.is_empty())) {
            return Err(LayoutError::NoSuchValues);
        }
    }
    Ok(())
}

fn refuse_unknown_params(parts: &[Part], overrides: &Settings) -> Result<(), LayoutError> {
    let groups = parts.iter().flat_map(|part| &part.manifest.groups);
    let declared: BTreeSet<&str> =
        groups.flat_map(|group| &group.params).map(|param| param.0.as_str()).collect();
    let mut overridden = overrides.iter().filter_map(|(name, _)| name.strip_prefix(PARAM_PREFIX));
    match overridden.find(|name| !declared.contains(name)) {
        Some(name) => Err(LayoutError::UnknownParam(name.into())),
        None => Ok(()),
    }
}

fn rivals_of(part: &Part, overrides: &Settings) -> Result<Vec<Rivals>, LayoutError> {
    let chosen = part.settings.overridden_by(overrides);
    let plan = Plan::parse(&chosen)?;
    let (include, exclude) = (plan.select.filter.map(Pattern::new), plan.select.exclude.map(Pattern::new));
    let (mut all_rivals, mut count) = (Vec::new(), 0);
    for group in &part.manifest.groups {
        for params in combinations(group, &chosen)? {
            let wanted = |key: &&CaseKey| {
                // As criterion names its cases, so that its filters carry over.
                let path = params.values().fold(key.name.clone(), |path, value| format!("{path}/{value}"));
                let printed = params::with_params(&key.name, &params);
                let matches = |pattern: &Pattern| pattern.matches([&key.name, &path, &printed]);
                include.as_ref().is_none_or(matches) && !exclude.as_ref().is_some_and(matches)
            };
            let case = |key: &CaseKey| Case {
                key: CaseKey { params: params.clone(), ..key.clone() },
                source: *part.other_sources.get(&key.name).unwrap_or(&part.source),
                build: part.build.as_ref().map(|build| build.name.clone()),
                side: part.build.as_ref().map(|build| build.side),
                role: Role::Case,
            };
            let cases: Vec<Case> = group.cases.iter().filter(wanted).map(case).collect();
            count += cases.len().max(1);
            if count > MAX_CASES {
                return Err(LayoutError::TooManyCases);
            }
            let mut settings = group.settings.overridden_by(&chosen);
            if let Some(threads) = params.get(THREADS_PARAM) {
                settings.set("threads", threads);
            }
            if !cases.is_empty() {
                all_rivals.push(Rivals {
                    file: part.file.clone(),
                    group: group.name.clone(),
                    part: part.label.clone(),
                    settings,
                    cases,
                });
            }
        }
    }
    Ok(all_rivals)
}

/// A regular expression, or a name exactly as it is printed, brackets and all.
struct Pattern {
    text: String,
    regex: Result<Regex, regex_lite::Error>,
}

impl Pattern {
    fn new(text: String) -> Pattern {
        Pattern { regex: Regex::new(&text), text }
    }

    fn matches(&self, [name, path, printed]: [&str; 3]) -> bool {
        [name, path, printed].contains(&self.text.as_str())
            || self.regex.as_ref().is_ok_and(|regex| regex.is_match(name) || regex.is_match(path))
    }
}

/// A pattern that is not a valid regular expression must be the exact name of a case.
fn refuse_broken_patterns(parts: &[Part], overrides: &Settings) -> Result<(), LayoutError> {
    for text in ["filter", "exclude"].into_iter().filter_map(|name| overrides.get(name)) {
        let Err(cause) = Regex::new(text) else { continue };
        if !selects_any_case(parts, &Settings::from_iter([("filter", text)])) {
            return Err(LayoutError::BadPattern { text: text.into(), cause });
        }
    }
    Ok(())
}

/// The values that replace a param's. If it is declared with numbers, `1k` is read as one too, and `1..1k` as a range.
/// Another harness's inputs are in its code, so they can be chosen among but not replaced.
fn replacing_values(declared: &[String], list: &str, can_replace: bool) -> Result<Vec<String>, ParamError> {
    let is_number = |text: &str| text.parse::<f64>().is_ok();
    let takes_numbers = declared.iter().all(|text| is_number(text));
    if let Some(range) = Range::parse(list).filter(|_| takes_numbers).transpose()? {
        let is_within =
            |text: &&String| text.parse().is_ok_and(|size| (range.first..=range.last).contains(&size));
        return Ok(match can_replace {
            true => range.sizes().iter().map(i64::to_string).collect(),
            false => declared.iter().filter(is_within).cloned().collect(),
        });
    }
    let value = |text: &str| match takes_numbers && !is_number(text) {
        true => Ok(params::number(text)?.map_or(text.to_owned(), |number| number.to_string())),
        false => Ok(text.to_owned()),
    };
    let mut values: Vec<String> =
        list.split(',').map(str::trim).map(value).collect::<Result<_, ParamError>>()?;
    values.retain(|value| can_replace || declared.contains(value));
    Ok(values)
}

fn combinations(group: &Group, settings: &Settings) -> Result<Vec<Params>, LayoutError> {
    let mut all = vec![Params::default()];
    let can_replace = group.cases.iter().all(|key| key.locator.is_none());
    for (name, declared) in &group.params {
        let mut values = match settings.get(&format!("{PARAM_PREFIX}{name}")) {
            Some(list) => replacing_values(declared, list, can_replace)
                .map_err(|cause| LayoutError::BadParam { name: name.into(), cause })?,
            None if declared.is_empty() => return Err(LayoutError::EmptyParam(name.clone())),
            None => declared.clone(),
        };
        let mut seen = BTreeSet::new();
        values.retain(|value| seen.insert(value.clone()));
        if all.len().saturating_mul(values.len()) > MAX_CASES {
            return Err(LayoutError::TooManyCases);
        }
        let with = |params: &Params, value: &str| {
            params.clone().into_iter().chain([(name.clone(), value.into())]).collect()
        };
        all = all.iter().flat_map(|params| values.iter().map(|value| with(params, value))).collect();
    }
    Ok(all)
}

fn by_case_across_builds(all_rivals: Vec<Rivals>) -> Vec<Rivals> {
    let mut regrouped: Vec<Rivals> = Vec::new();
    let mut positions = BTreeMap::new();
    for rivals in all_rivals {
        for case in rivals.cases {
            let identity = (rivals.file.clone(), case.key.name.clone(), case.key.params.clone());
            let position = *positions.entry(identity).or_insert(regrouped.len());
            if position == regrouped.len() {
                let (file, group) = (rivals.file.clone(), rivals.group.clone());
                regrouped.push(Rivals { file, group, ..Rivals::default() });
            }
            // The last build is the current code, whose declarations apply.
            regrouped[position].settings = rivals.settings.clone();
            regrouped[position].cases.push(case);
        }
    }
    regrouped
}

/// The index of each empty loop among the record's cases, by source and language.
type EmptyLoops = BTreeMap<(usize, Language), usize>;

fn add_sets(
    record: &mut Record,
    empty_loops: &mut EmptyLoops,
    mut rivals: Rivals,
) -> Result<(), LayoutError> {
    let plan = Plan::parse(&rivals.settings)?;
    // Take the empty loop from a compiled case if there is one, since that runs on every target.
    let compiled = rivals.cases.iter().find(|case| case.key.language.is_compiled());
    let loop_owner = compiled.unwrap_or(&rivals.cases[0]);
    let (loop_source, loop_language) = (loop_owner.source, loop_owner.key.language);
    let baseline = rivals.cases.remove(0);
    if plan.demo.shares_a_fork && rivals.cases.iter().any(|case| case.source != baseline.source) {
        return Err(LayoutError::ForkAcrossSources);
    }
    if plan.checks.has_control {
        rivals.cases.insert(0, Case { role: Role::Control, ..baseline.clone() });
    }
    for mode in &plan.select.modes {
        let mut settings = rivals.settings.clone();
        settings.set("mode", mode.code());
        // Analysis depends on these, so a later change of default must not reach a stored record.
        for (name, fraction) in [("level", plan.inference.level), ("threshold", plan.inference.threshold)] {
            if settings.get(name).is_none() {
                settings.set(name, fraction * 100.0);
            }
        }
        let plan = Plan::parse(&settings)?;
        let is_ordinary = plan.inference.is_steady_state()
            && plan.inference.took_turns
            && plan.forks.threads == 1
            && plan.forks.batch_calls.is_none()
            && plan.demo.neighbours == 0;
        let empty_loop = is_ordinary.then(|| {
            *empty_loops.entry((loop_source, loop_language)).or_insert_with(|| {
                let key = CaseKey { language: loop_language, ..CaseKey::default() };
                push_case(record, Case { key, source: loop_source, role: Role::EmptyLoop, ..Case::default() })
            })
        });
        let first = push_case(record, baseline.clone());
        let others: Vec<usize> = rivals.cases.iter().map(|case| push_case(record, case.clone())).collect();
        let pieces: Vec<&[usize]> =
            if others.is_empty() { vec![&[]] } else { others.chunks(MAX_SET_CASES - 1).collect() };
        record.sets.extend(pieces.into_iter().map(|piece| Set {
            group: rivals.group.clone(),
            part: rivals.part.clone(),
            cases: [&[first], piece].concat(),
            empty_loop,
            plan: plan.clone(),
            ..Set::default()
        }));
    }
    if record.cases.len() > MAX_CASES + empty_loops.len() { Err(LayoutError::TooManyCases) } else { Ok(()) }
}

fn push_case(record: &mut Record, case: Case) -> usize {
    record.cases.push(case);
    record.cases.len() - 1
}

/// Each case once for each combination of its params.
pub fn list_cases(parts: &[Part], filter: Option<&str>) -> Result<Vec<Case>, LayoutError> {
    let settings: Settings = [("mode", "avgt"), ("filter", filter.unwrap_or(""))].into_iter().collect();
    let record = lay_out("", parts, &settings, Vec::new())?;
    Ok(record.cases.into_iter().filter(|case| case.role == Role::Case).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(count: usize) -> Part {
        let cases =
            (0..count).map(|index| CaseKey { name: format!("c{index}"), ..CaseKey::default() }).collect();
        let params = ["m", "n", "o"].map(|name| (name.to_owned(), vec!["1".to_owned(), "2".into()])).into();
        let group = Group { cases, params, ..Group::default() };
        Part { manifest: Manifest { groups: vec![group], ..Manifest::default() }, ..Part::default() }
    }

    fn laid_out(parts: &[Part], settings: &[(&str, &str)]) -> Result<Record, LayoutError> {
        lay_out("", parts, &settings.iter().copied().collect(), Vec::new())
    }

    #[test]
    fn params_multiply_can_be_replaced_and_are_limited() {
        let sets = |settings: &[(&str, &str)]| laid_out(&[part(1)], settings).map(|record| record.sets.len());
        assert_eq!(
            [
                sets(&[]),
                sets(&[("param.n", "7,8,9")]),
                sets(&[("mode", "all")]),
                sets(&[("filter", "c0/2/1")])
            ],
            [Ok(8), Ok(12), Ok(32), Ok(2)]
        );
        assert_eq!(sets(&[("param.x", "1")]), Err(LayoutError::UnknownParam("x".into())));
        let many = (0..100).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
        let refusal = sets(&[("param.m", &many), ("param.n", &many), ("param.o", &many)]).unwrap_err();
        assert!(refusal.to_string().contains("at most 20000"));
    }

    #[test]
    fn a_replacement_for_numbers_is_a_number_and_an_empty_run_names_its_cause() {
        let cases = laid_out(&[part(1)], &[("param.n", "1k")]).unwrap().cases;
        assert_eq!(cases.last().unwrap().key.params["n"], "1000");
        let refusal = |settings: &[(&str, &str)]| laid_out(&[part(1)], settings).unwrap_err().to_string();
        assert!(refusal(&[("param.n", "1kb")]).contains("1kb is not a number"));
        assert!(refusal(&[("filter", "c"), ("exclude", "0")]).ends_with("excluding \"0\""));
        assert!(refusal(&[("filter", "x"), ("exclude", "0")]).ends_with("filter \"x\""));
    }

    #[test]
    fn a_large_group_is_split_with_its_baseline_in_each_piece() {
        let record = laid_out(&[part(MAX_SET_CASES + 1)], &[("filter", "/1/1/1")]).unwrap();
        let [first, second] = &record.sets[..] else { panic!("{} sets", record.sets.len()) };
        assert_eq!(
            (first.cases.len(), second.cases.len(), second.cases[0]),
            (MAX_SET_CASES, 2, first.cases[0])
        );
    }

    #[test]
    fn only_cases_of_one_file_are_builds_of_each_other() {
        let (old, new) = (BuildLabel::old("main"), BuildLabel::new_against("main"));
        let build = |source: usize, build: &BuildLabel, file: &str| Part {
            source,
            build: Some(build.clone()),
            file: file.into(),
            ..part(1)
        };
        let parts = [build(0, &old, "x"), build(1, &old, "y"), build(2, &new, "x"), build(3, &new, "y")];
        let record = laid_out(&parts, &[("filter", "/1/1/1")]).unwrap();
        let sources = |set: &Set| set.cases.iter().map(|&case| record.cases[case].source).collect::<Vec<_>>();
        assert_eq!(record.sets.iter().map(sources).collect::<Vec<_>>(), [[0, 2], [1, 3]]);
    }
}
