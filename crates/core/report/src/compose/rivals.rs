//! Among rivals: which is fastest, by how much, and which are tied with it.

use super::verdict;
use crate::figures::{Against, Line, Purpose};
use crate::sentence::{Sentence, list, name, sentence};
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Diagnosis, FORKS_FOR_SAME, Verdict};

pub struct Answer<'a> {
    pub sentence: Sentence,
    /// The case that is surely faster than all others.
    pub winner: Option<&'a str>,
    /// Its time over the next one's.
    pub lead: Option<Interval>,
    /// Of three rivals, the one that the sentence leaves out.
    pub third: Option<Sentence>,
}

/// `lines` have one baseline, which a group that was split holds several times.
pub fn answer<'a>(lines: &[&'a Line]) -> Option<Answer<'a>> {
    let baseline = lines.iter().position(|line| line.against.is_none() && line.ns.is_some());
    let is_rival = |(position, line): &(usize, &&Line)| {
        line.purpose == Purpose::Rival && (line.against.is_some() || Some(*position) == baseline)
    };
    let rivals = lines.iter().enumerate().filter(is_rival).map(|(_, line)| *line);
    let is_dead = |line: &&Line| line.warnings.contains(&Diagnosis::DeadCode);
    let (dead, alive): (Vec<&Line>, Vec<&Line>) = rivals.partition(is_dead);
    if dead.is_empty() || dead.len() + alive.len() < 2 {
        return ranking(alive);
    }
    let verb = if dead.len() == 1 { "is" } else { "are" };
    let unranked = sentence![
        list(dead.iter().map(|line| name(line.short_name()))),
        format!(" {verb} no slower than the empty loop, and so {verb} not ranked.")
    ];
    Some(match ranking(alive) {
        Some(answer) => Answer { sentence: sentence![answer.sentence, " ", unranked], ..answer },
        None => Answer { sentence: unranked, winner: None, lead: None, third: None },
    })
}

fn ranking(mut rivals: Vec<&Line>) -> Option<Answer<'_>> {
    rivals.sort_by(|a, b| relative(a).total_cmp(&relative(b)));
    let (&fastest, others) = rivals.split_first().filter(|(_, others)| !others.is_empty())?;
    let (beaten, mut tied): (Vec<_>, Vec<_>) = others
        .iter()
        .map(|line| (*line, behind(line, fastest)))
        .partition(|(_, against)| against.verdict == Verdict::Slower);
    // One that the rows show to be slower than a third is no tie for first place.
    tied.retain(|(line, _)| !others.iter().any(|third| is_shown_slower(line, third)));
    let named = |line: &Line| name(line.short_name());
    let sentence = match (&tied[..], &beaten[..]) {
        ([(other, against)], []) => verdict::sentence(against, named(other), named(fastest)),
        ([], [(other, against)]) => verdict::sentence(&against.inverted(), named(fastest), named(other)),
        (_, []) => {
            let names = [fastest].into_iter().chain(tied.iter().map(|(line, _)| *line)).map(named);
            all_tied(names, tied.iter().map(|(_, against)| against))
        }
        (_, [(next, against), ..]) => {
            let ahead = against.inverted();
            let ties = list(tied.iter().map(|(line, _)| named(line)));
            let ties = match tied.iter().all(|(_, against)| against.verdict == Verdict::Same) {
                _ if tied.is_empty() => Sentence::default(),
                true => sentence![", tied with ", ties],
                false => sentence![", but can't be told from ", ties],
            };
            let next = sentence!["the next, ", named(next)];
            let lead = verdict::predicate(ahead.deciding_ratio()?, ahead.threshold, next);
            sentence![named(fastest), " is fastest", ties, ". It ", lead, ".", verdict::caveat(&ahead)]
        }
    };
    let lead = beaten
        .first()
        .filter(|_| tied.is_empty())
        .and_then(|(_, against)| against.inverted().deciding_ratio());
    let third = match (&tied[..], &beaten[..]) {
        ([], [_, (line, against)]) => Some(verdict::sentence(against, named(line), named(fastest))),
        _ => None,
    };
    Some(Answer { sentence, lead, third, winner: tied.is_empty().then(|| fastest.short_name()) })
}

/// By its ratio to the baseline, in which the machine's state cancels.
fn relative(line: &Line) -> f64 {
    line.against.as_ref().and_then(Against::deciding_ratio).map_or(1.0, |ratio| ratio.estimate)
}

/// Whether the row of either says that `line` is slower than `other`.
fn is_shown_slower(line: &Line, other: &Line) -> bool {
    let says = |own: &Line, baseline: &Line, verdict: Verdict| {
        own.against
            .as_ref()
            .is_some_and(|against| against.baseline == baseline.name && against.verdict == verdict)
    };
    says(line, other, Verdict::Slower) || says(other, line, Verdict::Faster)
}

fn behind(line: &Line, fastest: &Line) -> Against {
    match (&line.behind, &line.against, &fastest.against) {
        (Some(behind), ..) if behind.baseline == fastest.name => behind.clone(),
        (_, Some(own), Some(fastest)) => through_baseline(own, fastest),
        (_, Some(own), None) => own.clone(),
        (_, None, fastest) => fastest.as_ref().map(Against::inverted).unwrap_or_default(),
    }
}

/// For two cases that were not compared with each other, as in the pieces of a large group.
fn through_baseline(own: &Against, fastest: &Against) -> Against {
    let ratio = own.ratio.zip(fastest.ratio).and_then(|(own, fastest)| quotient(own, fastest));
    let has_overhead = own.has_overhead || fastest.has_overhead;
    let forks = own.forks.min(fastest.forks);
    // A derived ratio gets no stronger verdict than the two that it was derived from.
    let verdict = match Verdict::of(ratio, own.threshold) {
        _ if has_overhead => Verdict::Unsure,
        Verdict::Same if forks < FORKS_FOR_SAME => Verdict::Unsure,
        Verdict::Same => Verdict::Same,
        verdict if own.verdict.is_different() || fastest.verdict.is_different() => verdict,
        _ => Verdict::Unsure,
    };
    Against { ratio, verdict, has_overhead, threshold: own.threshold, forks, ..Against::default() }
}

/// One ratio over another that is independent of it.
pub fn quotient(above: Interval, below: Interval) -> Option<Interval> {
    let estimate = above.estimate / below.estimate;
    let spread = above.relative_half_width().zip(below.relative_half_width()).map(|(a, b)| a.hypot(b).exp());
    let bounds = spread.map(|spread| (estimate / spread, estimate * spread));
    (below.estimate > 0.0).then_some(Interval { estimate, bounds })
}

fn all_tied<'a>(names: impl Iterator<Item = Sentence>, ties: impl Iterator<Item = &'a Against>) -> Sentence {
    let (names, ties) = (list(names), ties.collect::<Vec<_>>());
    if let Some(first) = ties.first().filter(|_| ties.iter().all(|tie| tie.verdict == Verdict::Same)) {
        return sentence![names, " take the same time, ", verdict::sameness(first), "."];
    }
    let reaches: Option<Vec<f64>> = ties
        .iter()
        .map(|tie| verdict::reach(verdict::judged_mean(tie).filter(|_| !tie.has_overhead)?))
        .collect();
    let widest = reaches.map(|reaches| verdict::percent(reaches.into_iter().fold(0.0, f64::max)));
    let known = widest.map(|percent| format!(": the others are within {percent} of the first"));
    sentence!["Can't tell which of ", names, " is fastest", known.unwrap_or_default(), "."]
}
