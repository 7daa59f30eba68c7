//! Two rivals along a param, in words: which is faster, and from what size on.

use super::verdict;
use crate::figures::{AtSize, Line, Packed, Rivalry, Run};
use crate::numbers;
use crate::sentence::{Sentence, list, name, sentence};
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Interval;
use tickbench_model::grouping::grouped;

/// The same two rivals along the same param, on each target that ran both.
pub struct Pair<'a>(pub Vec<(&'a Run, &'a Rivalry)>);

/// Those whose baseline is a wanted line.
pub fn pairs<'a>(
    runs: impl IntoIterator<Item = &'a Run>,
    is_wanted: impl Fn(&Line) -> bool,
) -> Vec<Pair<'a>> {
    let all = runs.into_iter().flat_map(|run| run.rivalries.iter().map(move |rivalry| (run, rivalry)));
    let identity = |(run, rivalry): &(&Run, &Rivalry)| {
        let line = &run.rows[rivalry.row];
        (
            line.name.clone(),
            rivalry.candidate.clone(),
            rivalry.param.clone(),
            line.params_without(&rivalry.param),
        )
    };
    grouped(all.filter(|(run, rivalry)| is_wanted(&run.rows[rivalry.row])), identity)
        .into_iter()
        .map(Pair)
        .collect()
}

/// The candidate's verdict at the largest sizes that have one. Without a crossing, verdicts that disagree give none.
fn final_verdict(rivalry: &Rivalry) -> Verdict {
    let mut verdicts = rivalry.points.iter().map(|point| point.2).filter(|verdict| verdict.is_different());
    match (rivalry.crossings.last(), verdicts.next()) {
        (Some((_, verdict)), _) => *verdict,
        (None, Some(first)) if verdicts.all(|verdict| verdict == first) => first,
        _ => Verdict::Unsure,
    }
}

/// As "20 bytes", "4 KiB" or "len=20".
pub fn size_in_words(rivalry: &Rivalry, size: f64) -> String {
    match rivalry.counts_bytes {
        true if size >= 1024.0 && size % 1024.0 == 0.0 => numbers::bytes(size),
        true => numbers::counted(size as usize, "byte"),
        false => format!("{}={}", rivalry.param, size_as_number(size)),
    }
}

pub fn size_as_number(size: f64) -> String {
    if size.fract() == 0.0 { numbers::count(size) } else { numbers::brief(size) }
}

/// To two digits, within its interval, and whole if its ends are.
fn crossing_in_words(rivalry: &Rivalry, at: Interval) -> (String, String) {
    let (low, high) = at.bounds.unwrap_or((at.estimate, at.estimate));
    let rough = format!("{:.1e}", at.estimate).parse().unwrap_or(at.estimate).max(low).min(high);
    let size = if low.fract() == 0.0 && high.fract() == 0.0 { rough.ceil() } else { rough };
    (
        format!("about {}", size_in_words(rivalry, size)),
        format!(" ({} to {})", size_as_number(low), size_as_number(high)),
    )
}

impl Pair<'_> {
    pub fn first(&self) -> (&Line, &Rivalry) {
        let (run, rivalry) = self.0[0];
        (&run.rows[rivalry.row], rivalry)
    }

    /// The baseline's and the candidate's.
    pub fn names(&self) -> [&str; 2] {
        let (line, rivalry) = self.first();
        [line.short_name(), line.in_group(&rivalry.candidate)]
    }

    pub fn do_cross(&self) -> bool {
        self.0.iter().any(|(_, rivalry)| !rivalry.crossings.is_empty())
    }

    pub fn sentence(&self, names_targets: bool) -> Sentence {
        let (line, rivalry) = self.first();
        let fixed = numbers::params(&line.params_without(&rivalry.param));
        let mut text = Sentence::from(if fixed.is_empty() { fixed } else { format!("At {fixed}: ") });
        for (index, alike) in
            grouped(self.0.iter().copied(), |(_, rivalry)| final_verdict(rivalry) as u8).iter().enumerate()
        {
            text = sentence![text, if index > 0 { " " } else { "" }, self.of_alike(alike, names_targets)];
        }
        for (run, rivalry) in &self.0 {
            let earlier = rivalry.crossings.iter().rev().skip(1).rev().filter_map(|(Packed(at), _)| *at);
            let sizes: Vec<Sentence> = earlier
                .map(|at| crossing_in_words(rivalry, at))
                .map(|(size, bounds)| (size + &bounds).into())
                .collect();
            if !sizes.is_empty() {
                text = sentence![text, " They also cross at ", list(sizes), on(run, names_targets), "."];
            }
        }
        if self.do_cross() {
            return text;
        }
        let has_verdicts =
            self.0.iter().flat_map(|(_, rivalry)| &rivalry.points).all(|point| point.2 != Verdict::Unsure);
        let is_plain =
            has_verdicts && self.0.iter().all(|(_, rivalry)| final_verdict(rivalry).is_different());
        let (first, last) = (rivalry.points[0].0, rivalry.points[rivalry.points.len() - 1].0);
        let span = format!("from {} to {}.", size_in_words(rivalry, first), size_in_words(rivalry, last));
        sentence![text, if is_plain { " They do not cross " } else { " They were not seen to cross " }, span]
    }

    /// For targets on which the same rival ends up ahead.
    fn of_alike(&self, alike: &[(&Run, &Rivalry)], names_targets: bool) -> Sentence {
        let (verdict, [baseline, candidate]) = (final_verdict(alike[0].1), self.names().map(name));
        let (winner, loser) = match verdict {
            Verdict::Faster => (candidate, baseline),
            Verdict::Slower => (baseline, candidate),
            _ => {
                let places = list(alike.iter().map(|(run, _)| run.target.as_str().into()));
                let places = if names_targets { sentence![" on ", places] } else { Sentence::default() };
                return sentence!["Can't tell ", candidate, " from ", baseline, places, "."];
            }
        };
        let place = |(run, rivalry): &(&Run, &Rivalry)| {
            let (wins, target) =
                (rivalry.points.iter().filter(|point| point.2 == verdict).count(), on(run, names_targets));
            Sentence::from(
                match rivalry
                    .crossings
                    .last()
                    .and_then(|(Packed(at), _)| Some(crossing_in_words(rivalry, (*at)?)))
                {
                    Some((size, bounds)) => format!("from {size}{target}{bounds}"),
                    None if wins == rivalry.points.len() && has_failure(run, rivalry) => {
                        format!("wherever both ran{target}")
                    }
                    None if wins == rivalry.points.len() => format!("at every size{target}"),
                    None => format!("at {wins} of {} sizes{target}", rivalry.points.len()),
                },
            )
        };
        sentence![
            winner,
            " is faster than ",
            loser,
            " ",
            list(alike.iter().map(place)),
            at_largest(alike, verdict).unwrap_or_default(),
            "."
        ]
    }
}

fn has_failure(run: &Run, rivalry: &Rivalry) -> bool {
    let names = [&run.rows[rivalry.row].name, &rivalry.candidate];
    run.rows.iter().any(|line| line.error.is_some() && names.contains(&&line.name))
}

fn on(run: &Run, names_targets: bool) -> String {
    if names_targets { format!(" on {}", run.target) } else { String::new() }
}

/// The winner's time over the other's, if either is surely faster.
pub fn winning_ratio(&AtSize(_, Packed(ratio), verdict): &AtSize) -> Option<Interval> {
    match verdict {
        Verdict::Faster => ratio,
        Verdict::Slower => ratio?.dividing(1.0),
        _ => None,
    }
}

/// As ", and 6.1× as fast at 4 KiB (5.9 to 6.3)". Nothing, unless that size has this verdict on every target.
fn at_largest(alike: &[(&Run, &Rivalry)], verdict: Verdict) -> Option<String> {
    let size = alike[0].1.points.last()?.0;
    let ratio = |(_, rivalry): &(&Run, &Rivalry)| {
        winning_ratio(rivalry.points.last().filter(|last| (last.0, last.2) == (size, verdict))?)
    };
    let (factor, bounds) = verdict::factors(&alike.iter().map(ratio).collect::<Option<Vec<_>>>()?)?;
    Some(format!(", and {factor} at {}{bounds}", size_in_words(alike[0].1, size)))
}
