//! One colour and one shape for each case, wherever it appears. www/charts.css has the colours.

use crate::document::MAX_SERIES;
use maud::{Markup, html};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Outlines around the origin. Each covers about the same area, so that no case looks heavier.
const SHAPES: [&str; MAX_SERIES] = [
    "M-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0",
    "M0-4.4l4.3 7.6h-8.6z",
    "M-3-3h6v6h-6z",
    "M0-4.4l4.4 4.4-4.4 4.4-4.4-4.4z",
    "M0 4.4l4.3-7.6h-8.6z",
    "M-1.3-4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z",
    "M-2-3.8l2 2 2-2 1.8 1.8-2 2 2 2-1.8 1.8-2-2-2 2-1.8-1.8 2-2-2-2z",
    "M4.4 0l-7.6 4.3v-8.6z",
];

/// Stands for a short name that cases of several groups have.
const AMBIGUOUS: usize = usize::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Badge(usize);

impl Badge {
    /// It sets `color`, which all that belongs to the case then takes.
    pub fn class(self) -> String {
        format!("case-{}", self.0)
    }

    /// Its shape at a place in a chart.
    pub fn dot(self, class: &str, x: &str, y: &str) -> Markup {
        html! { svg class=(class) x=(x) y=(y) overflow="visible" { path d=(SHAPES[self.0]) {} } }
    }

    /// Its shape in a line of text.
    pub fn icon(self) -> Markup {
        html! { svg class={ "badge " (self.class()) } viewBox="-5 -5 10 10" aria-hidden="true" { path d=(SHAPES[self.0]) {} } }
    }
}

/// Cases get their badges in turn, so that neighbours always differ.
#[derive(Clone, Debug, Default)]
pub struct Badges(Rc<Positions>);

#[derive(Debug, Default)]
struct Positions {
    by_case: BTreeMap<String, usize>,
    by_short_name: BTreeMap<String, usize>,
}

impl Badges {
    /// The cases are named as their author did, such as `sort/quick`. Repeats are skipped.
    pub fn new(cases: &[String]) -> Badges {
        let mut positions = Positions::default();
        for case in cases {
            if positions.by_case.contains_key(case) {
                continue;
            }
            let position = positions.by_case.len();
            positions.by_case.insert(case.clone(), position);
            if let Some((_, short_name)) = case.split_once('/') {
                let is_taken = positions.by_short_name.contains_key(short_name);
                positions
                    .by_short_name
                    .insert(short_name.into(), if is_taken { AMBIGUOUS } else { position });
            }
        }
        Badges(Rc::new(positions))
    }

    /// A case may be named without its group, if no other group has that name.
    pub fn get(&self, name: &str) -> Option<Badge> {
        let position = *self.0.by_case.get(name).or(self.0.by_short_name.get(name))?;
        (position != AMBIGUOUS).then_some(Badge(position % SHAPES.len()))
    }

    /// Nothing, if there is no such case.
    pub fn icon(&self, name: &str) -> Markup {
        self.get(name).map(Badge::icon).unwrap_or_default()
    }

    /// A name in a sentence.
    pub fn name(&self, name: &str) -> Markup {
        html! { code { (self.icon(name)) (super::printable(name)) } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_keeps_its_badge_and_a_shared_short_name_has_none() {
        let badges = Badges::new(&["a/x", "a/y", "a/x", "b/y"].map(String::from));
        let found =
            ["a/x", "x", "a/y", "b/y", "y", "native"].map(|name| badges.get(name).map(|badge| badge.0));
        assert_eq!(found, [Some(0), Some(0), Some(1), Some(2), None, None]);
    }
}
