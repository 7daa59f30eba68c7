//! The whole table of planted truths, or the rows that have every value that is named.

use crate::{Options, header};
use std::time::Instant;
use tickbench_tests::truths::{Finding, Table, rows};

const MOST_CAUSE_CHARS: usize = 300;

pub fn truths(options: &Options) {
    let mut rows = rows();
    rows.retain(|row| options.words.iter().all(|word| row.values().contains(word)));
    let (mut table, mut right, mut refused, mut wrong) = (Table::default(), 0, 0, 0);
    header("Written as | Trait | Target | Asked by | Truth | Seconds | Finding");
    for &row in &rows {
        let started = Instant::now();
        let (count, finding) = match table.ask(row) {
            Finding::Right { ratio } => (&mut right, format!("{ratio:.2}")),
            Finding::RightlyRefused => (&mut refused, "refused".into()),
            Finding::Wrong(how) => (&mut wrong, format!("**wrong**: {how:.MOST_CAUSE_CHARS$}")),
        };
        *count += 1;
        println!("| {} | {:.0} | {finding} |", row.values().join(" | "), started.elapsed().as_secs_f64());
    }
    println!("\n{} rows: {right} right, {refused} rightly refused, {wrong} wrong.", rows.len());
}
