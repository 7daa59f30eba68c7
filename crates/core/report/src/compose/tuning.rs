//! What `tickbench tune` found: the winner, what each switch gave, how to have it, and what is left of the gap.

use super::{builds, standings, verdict};
use crate::document::{Axis, Mark, Plot, Quantity, Section, Series};
use crate::figures::{Line, Run, USUAL_LEVEL};
use crate::numbers::{self, signed_time};
use crate::sentence::{Sentence, list, name, sentence};
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_model::side::{Side, USUAL_NAME};
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::{GapPart, Speedup, TriedBuild, Tuning, UNEXPLAINED};

/// `wasm` is the run that was tuned, among `runs`.
pub fn sections(tuning: &Tuning, wasm: &Run, runs: &[Run]) -> Vec<Section> {
    let native = runs.iter().find(|run| TargetKind::of_name(&run.target).is_native());
    let gap = native.and_then(|native| gap(tuning, wasm, native));
    let leads = [Some(headline(tuning)), gap, slower_cases(tuning, wasm), engines(tuning)];
    let failures =
        tuning.failures.iter().map(|(case, cause)| format!("Left out, since it fails: {case}: {cause}"));
    let notes = tuning.cut_short.iter().chain(&tuning.notes).cloned().chain(failures).collect();
    let mut sections =
        vec![Section { leads: leads.into_iter().flatten().collect(), notes, ..Section::default() }];
    sections.push(switches(tuning));
    sections.extend(tuning.has_won.then(|| Section {
        heading: "Lines to paste".into(),
        listings: tuning.paste.clone(),
        ..Section::default()
    }));
    sections.extend((!tuning.gap_parts.is_empty()).then(|| what_is_left(tuning)));
    if wasm.rows.iter().any(|line| line.side == Some(Side::Variant)) {
        sections.push(Section {
            heading: "Each case".into(),
            leads: Vec::new(),
            is_summed_up: true,
            ..builds::section(&[wasm], false)
        });
    }
    sections
}

fn headline(tuning: &Tuning) -> Sentence {
    let time_ratio = tuning.speedup.and_then(|speedup| Interval::from(speedup).dividing(1.0));
    let gives_other_answers = tuning
        .tried
        .iter()
        .any(|tried| Some(&tried.build) == tuning.finalist.as_ref() && tried.answers_match == Some(false));
    match (tuning.finalist.as_deref().map(name), time_ratio) {
        (Some(winner), Some(ratio)) if tuning.has_won => {
            sentence![winner, " ", verdict::predicate(ratio, 0.0, name(USUAL_NAME)), "."]
        }
        (Some(finalist), Some(_)) if gives_other_answers => sentence![
            "No build can be recommended. The best of the search, ",
            finalist,
            ", gives other answers than the default."
        ],
        (Some(finalist), Some(_)) => sentence![
            "No build surely helps. The best of the search, ",
            finalist,
            ", did not hold up on fresh forks: its speed-up was ",
            times(tuning.speedup),
            "."
        ],
        (Some(finalist), None) => {
            sentence![finalist, " led the search, but was not measured again, so no gain is claimed."]
        }
        (None, _) if tuning.has_measured_nothing() => "No other build was measured in the time given.".into(),
        (None, _) if tuning.cut_short.is_some() => "No build has helped so far.".into(),
        (None, _) => "No build helps: keep the default.".into(),
    }
}

fn times(speedup: Option<Speedup>) -> String {
    speedup.map(|speedup| numbers::with_bounds(speedup.into(), "×")).unwrap_or_default()
}

/// As the geometric mean over the cases that ran on both.
fn gap(tuning: &Tuning, wasm: &Run, native: &Run) -> Option<Sentence> {
    let over_native = |side: Side| {
        let ratio = |line: &Line| {
            let is_same =
                |other: &&Line| (other.case_name(), &other.params) == (line.case_name(), &line.params);
            standings::ratio(native.rows.iter().find(is_same)?, line)
        };
        let ratios: Vec<Estimate> =
            wasm.rows.iter().filter(|line| line.side == Some(side)).filter_map(ratio).collect();
        Some(numbers::with_bounds(Estimate::geometric_mean(&ratios)?.interval(USUAL_LEVEL), "×"))
    };
    let after =
        over_native(Side::Variant).filter(|_| tuning.has_won).map(|after| format!(", and {after} after"));
    let before = if after.is_some() { " before" } else { "" };
    Some(
        format!(
            "Time in wasm over native time: {}{before}{}.",
            over_native(Side::Usual)?,
            after.unwrap_or_default()
        )
        .into(),
    )
}

fn slower_cases(tuning: &Tuning, wasm: &Run) -> Option<Sentence> {
    tuning.winner()?;
    let slower = |line: &Line| {
        let against = line.against.as_ref().filter(|against| against.verdict == Verdict::Slower)?;
        let (factor, bounds) = verdict::factor(against.deciding_ratio()?, against.threshold);
        Some(sentence![
            name(&numbers::with_params(&line.case_name(), &line.params)),
            " takes ",
            factor,
            bounds
        ])
    };
    let all: Vec<Sentence> = wasm.rows.iter().filter_map(slower).collect();
    Some(if all.is_empty() {
        "No case has surely lost by it.".into()
    } else {
        sentence!["With it, ", list(all), "."]
    })
}

fn engines(tuning: &Tuning) -> Option<Sentence> {
    tuning.winner()?;
    if tuning.engines.is_empty() {
        return Some("It asks nothing more of an engine than the default does.".into());
    }
    let (able, unable): (Vec<_>, Vec<_>) = tuning.engines.iter().partition(|trial| trial.failure.is_none());
    let failures =
        unable.iter().filter_map(|trial| Some(format!(" In {}: {}", trial.engine, trial.failure.as_ref()?)));
    Some(sentence![
        "An engine needs its target features. Of those tried here, it loads in ",
        list(able.iter().map(|trial| trial.engine.as_str().into())),
        ".",
        failures.collect::<String>()
    ])
}

fn switches(tuning: &Tuning) -> Section {
    let mut section = Section { heading: "What each switch gave".into(), ..Section::default() };
    let kept: Vec<&str> = tuning.finalist.iter().flat_map(|finalist| finalist.split('+')).collect();
    for tried in &tuning.tried {
        if let Some(cause) = &tried.skipped {
            section.notes.push(format!("Skipped {}: {cause}", tried.added));
            continue;
        }
        let size = |bytes: Option<u64>| bytes.map(|bytes| numbers::bytes(bytes as f64)).unwrap_or_default();
        let is_kept = tuning.has_won && tried.added.split('+').all(|switch| kept.contains(&switch));
        let fate = if tried.answers_match == Some(false) {
            "answers differ"
        } else if is_kept {
            "kept"
        } else {
            ""
        };
        section.table.push([
            ("switch", tried.added.clone()),
            ("size", size(tried.bytes)),
            ("gzipped", size(tried.gzipped_bytes)),
            ("speed-up over the best before it", times(tried.gain)),
            ("in the winner", fate.into()),
        ]);
    }
    section.notes.push("Sizes include the timing harness, so compare them only with each other.".into());
    section.plots.extend((section.table.rows.len() > 1).then(|| speed_against_size(tuning)));
    section
}

fn speed_against_size(tuning: &Tuning) -> Plot {
    let series = |label: &str, is_in: &dyn Fn(&str) -> bool| {
        let point = |tried: &TriedBuild| Some((tried.gzipped_bytes? as f64 / 1024.0, tried.speedup?[0]));
        let points = tuning.tried.iter().filter(|tried| is_in(&tried.build)).filter_map(point).collect();
        Series::new(label, Mark::LargeDots, points)
    };
    let is_winner = |build: &str| Some(build) == tuning.winner();
    let mut all = vec![
        series("other builds", &|build| build != USUAL_NAME && !is_winner(build)),
        series(USUAL_NAME, &|build| build == USUAL_NAME),
    ];
    all.extend(tuning.has_won.then(|| series("winner", &is_winner)));
    Plot {
        title: "Speed against size".into(),
        caption: "Each build's speed-up in the search, against its size. Up and to the left is better."
            .into(),
        x: Axis::linear("KiB gzipped", Quantity::Number),
        y: Axis::linear("speed-up", Quantity::Ratio),
        series: all,
    }
}

fn what_is_left(tuning: &Tuning) -> Section {
    let parts = &tuning.gap_parts;
    let extra_ns = |part: &GapPart| part.wasm_ns - part.native_ns;
    let total = |time: fn(&GapPart) -> f64| numbers::time(parts.iter().map(time).sum());
    let explained_ns: f64 = parts.iter().filter(|part| part.cause.is_some()).map(extra_ns).sum();
    let rest_ns = parts.iter().map(extra_ns).sum::<f64>() - explained_ns;
    let lead = sentence![
        "The widest gap is in ",
        name(&tuning.explained_case),
        format!(": {} natively and {} in wasm. ", total(|part| part.native_ns), total(|part| part.wasm_ns)),
        match explained_ns > 0.0 {
            true => format!(
                "The code shows a cause for {}, and none for {}.",
                signed_time(explained_ns),
                signed_time(rest_ns)
            ),
            false => "Its code shows none of the causes that tickbench knows.".into(),
        }
    ];
    let mut section = Section { heading: "What is left".into(), leads: vec![lead], ..Section::default() };
    for part in parts {
        let unexplained = if extra_ns(part) > 0.0 { UNEXPLAINED } else { "" };
        section.table.push([
            ("function", part.function.clone()),
            ("native", numbers::time(part.native_ns)),
            ("wasm", numbers::time(part.wasm_ns)),
            ("change", signed_time(extra_ns(part))),
            ("cause", part.cause.clone().unwrap_or(unexplained.into())),
        ]);
    }
    section
}
