//! A seeded sample of the table of planted truths, on real timing. `cargo xtask bench truths` runs all of it.

use tickbench_tests::truths::{AskedBy, Finding, Table, sample};

#[test]
fn a_sample_of_the_planted_truths_is_found() {
    // Tuning takes a dozen builds, and a crate a build of its harness. The tests of those have them already.
    let rows = sample(|row| row.asked_by != AskedBy::Tune && !row.written_as.is_crate());
    assert!(rows.len() >= 9);
    let mut table = Table::default();
    let wrong = |row| match table.ask(row) {
        Finding::Wrong(how) => Some(format!("{row}: {how}")),
        Finding::Right { .. } | Finding::RightlyRefused => None,
    };
    assert_eq!(rows.into_iter().filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}
