//! Chooses few rows that between them hold every pair of values.

use super::axes::{AskedBy, Row, TRUE_RATIOS, Target, Trait, WrittenAs};
use super::exceptions::refusal;
use std::collections::HashSet;
use strum::VariantArray;

const SEED: u64 = 1;

/// An axis, and the position of a value on it.
type Value = (u8, u8);

fn values(row: &Row) -> [Value; 5] {
    [
        (0, row.written_as as u8),
        (1, row.with as u8),
        (2, row.target as u8),
        (3, row.asked_by as u8),
        (4, row.true_ratio as u8),
    ]
}

fn pairs(row: &Row) -> Vec<[Value; 2]> {
    let values = values(row);
    let with_later = |(index, &first): (usize, &Value)| {
        values.into_iter().skip(index + 1).map(move |second| [first, second])
    };
    values.iter().enumerate().flat_map(with_later).collect()
}

/// Every row that can be written, in a seeded order.
fn candidates() -> Vec<Row> {
    let mut all = Vec::new();
    for &written_as in WrittenAs::VARIANTS {
        for &with in Trait::VARIANTS {
            for &target in Target::VARIANTS {
                for &asked_by in AskedBy::VARIANTS {
                    all.extend(TRUE_RATIOS.map(|true_ratio| Row {
                        written_as,
                        with,
                        target,
                        asked_by,
                        true_ratio,
                    }));
                }
            }
        }
    }
    all.retain(Row::can_be_written);
    fastrand::Rng::with_seed(SEED).shuffle(&mut all);
    all
}

/// Takes the row with the most that is not yet covered, until no row has any.
fn cover<T: Copy + Eq + std::hash::Hash>(
    rows: &[Row],
    parts: fn(&Row) -> Vec<T>,
    covered: &mut HashSet<T>,
) -> Vec<Row> {
    let mut left: Vec<(Row, Vec<T>)> = rows.iter().map(|row| (*row, parts(row))).collect();
    let mut chosen = Vec::new();
    loop {
        left.iter_mut().for_each(|(_, parts)| parts.retain(|part| !covered.contains(part)));
        left.retain(|(_, parts)| !parts.is_empty());
        let Some((row, parts)) = left.iter().max_by_key(|(_, parts)| parts.len()) else { return chosen };
        covered.extend(parts);
        chosen.push(*row);
    }
}

/// The whole table. A refused row shows nothing about its other values, so it covers only pairs that no other row has.
pub fn rows() -> Vec<Row> {
    let (refused, run): (Vec<Row>, Vec<Row>) =
        candidates().into_iter().partition(|row| refusal(row).is_some());
    let mut covered = HashSet::new();
    let mut rows = cover(&run, pairs, &mut covered);
    rows.extend(cover(&refused, pairs, &mut covered));
    rows.sort_by_key(values);
    rows
}

/// Those of the wanted rows that have each trait, target and way of asking at least once.
pub fn sample(is_wanted: impl Fn(&Row) -> bool) -> Vec<Row> {
    let mut rows = rows();
    rows.retain(|row| refusal(row).is_none() && is_wanted(row));
    fastrand::Rng::with_seed(SEED).shuffle(&mut rows);
    cover(&rows, |row| values(row)[1..].to_vec(), &mut HashSet::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_is_in_a_row_and_in_one_that_runs_if_any_does() {
        let of = |rows: &[Row], runs_only: bool| -> HashSet<_> {
            rows.iter().filter(|row| !runs_only || refusal(row).is_none()).flat_map(pairs).collect()
        };
        let (all, table) = (candidates(), rows());
        for runs_only in [false, true] {
            assert_eq!(of(&table, runs_only), of(&all, runs_only));
        }
        assert!(table.len() < 2 * WrittenAs::VARIANTS.len() * AskedBy::VARIANTS.len());
    }
}
