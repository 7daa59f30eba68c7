//! A seeded sample of the table of planted truths, on real timing. `cargo xtask bench truths` runs all of it.

use tickbench_tests::truths::{AskedBy, Finding, Row, Table, Target, Trait, WrittenAs, sample};

#[test]
fn a_sample_of_the_planted_truths_is_found() {
    // Tuning takes a dozen builds, and a crate a build of its harness. The tests of those have them already.
    let is_quick = |row: &Row| {
        row.asked_by != AskedBy::Tune && !row.written_as.is_crate() && row.written_as != WrittenAs::Glue
    };
    // Under a JIT, expensive inputs leave time for only three forks, which a busy machine can spoil.
    let is_steady = |row: &Row| row.with != Trait::InputForEachCall || row.target == Target::Native;
    let rows = sample(|row| is_quick(row) && is_steady(row));
    assert!(rows.len() >= 8);
    let mut table = Table::default();
    let wrong = |row| match table.ask(row) {
        Finding::Wrong(how) => Some(format!("{row}: {how}")),
        Finding::Right { .. } | Finding::RightlyRefused => None,
    };
    assert_eq!(rows.into_iter().filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}
