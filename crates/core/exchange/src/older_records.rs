//! Turns records of earlier releases into today's, as they are read.

use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::record::{Dropped, Record, Round, Stage};
use tickbench_model::side::{NEW_NAME, OTHER_NEW_NAME, Side, USUAL_NAME};

pub fn bring_up_to_date(record: &mut Record) {
    fill_in_sides(record);
    forget_outrun_pilots(record);
}

/// A set could start over after a tier that its pilot had missed. That pilot then says nothing of the warm-up.
fn forget_outrun_pilots(record: &mut Record) {
    let has_started_over = |round: &&Round| {
        let asks_for_none =
            record.sets.get(round.set).is_some_and(|set| set.plan.stopping.warmup_rounds == 0);
        asks_for_none && round.dropped == Some(Dropped::WarmUp) && round.has_turns()
    };
    let outrun: BTreeSet<(usize, usize)> =
        record.rounds.iter().filter(has_started_over).map(|round| (round.set, round.target)).collect();
    for round in &mut record.rounds {
        if round.stage == Stage::Pilot && outrun.contains(&(round.set, round.target)) {
            round.stage = Stage::First;
        }
    }
}

/// For a record that names its builds but not their sides.
fn fill_in_sides(record: &mut Record) {
    let by_source: BTreeMap<usize, String> =
        record.cases.iter().filter_map(|case| Some((case.source, case.build.clone()?))).collect();
    let names: Vec<&str> = by_source.values().map(String::as_str).collect();
    for case in record.cases.iter_mut().filter(|case| case.side.is_none()) {
        case.side = case.build.as_deref().map(|name| side_by_name(name, &names));
    }
}

/// `names` are in the order of the record's sources, in which the reference came first and the new side last.
fn side_by_name(name: &str, names: &[&str]) -> Side {
    let new_name = names.last().copied().filter(|last| [NEW_NAME, OTHER_NEW_NAME].contains(last));
    let has_variants = new_name.is_none() && names.contains(&USUAL_NAME);
    match name {
        _ if Some(name) == new_name => Side::New,
        USUAL_NAME if has_variants => Side::Usual,
        _ if has_variants => Side::Variant,
        _ => Side::Old,
    }
}

#[cfg(test)]
mod tests {
    use super::Side::*;
    use super::*;

    fn sides<const COUNT: usize>(names: [&str; COUNT]) -> [Side; COUNT] {
        names.map(|name| side_by_name(name, &names))
    }

    #[test]
    fn a_record_without_sides_gets_them_whatever_its_baseline_was_called() {
        for names in [["main", "now"], ["now", "present"], ["present", "now"], ["default", "now"]] {
            assert_eq!(sides(names), [Old, New], "{names:?}");
        }
        assert_eq!(sides(["default", "simd128", "opt-level=s"]), [Usual, Variant, Variant]);
        assert_eq!((sides(["main"]), sides(["now"])), ([Old], [New]));
    }
}
