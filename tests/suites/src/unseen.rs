//! Bodies that the method was not tuned on, in the form of the everyday ones.

use crate::everyday::{Work, repeated, scrambled};
use std::collections::{BinaryHeap, HashSet};
use std::hint::black_box;

pub const NAMES: [&str; 5] = ["parse-float", "replace", "top-ten", "dedupe", "edit-distance"];

pub fn work_of(name: &str) -> Option<Work> {
    let numbers: Vec<u32> = (0..500).map(scrambled).collect();
    Some(match name {
        "parse-float" => repeated(|| black_box("-1234.5678e-3").parse::<f64>()),
        "replace" => repeated(|| black_box("a <b> & \"c\" < d").replace('&', "&amp;").replace('<', "&lt;")),
        "top-ten" => repeated(move || {
            let mut heap = BinaryHeap::from(black_box(&numbers).clone());
            [0; 10].map(|_| heap.pop())
        }),
        "dedupe" => repeated(move || black_box(&numbers).iter().map(|n| n % 97).collect::<HashSet<_>>()),
        "edit-distance" => repeated(|| {
            edit_distance(black_box("microbenchmark playground"), black_box("macro benchmarks ground"))
        }),
        _ => return None,
    })
}

fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (down, a) in from.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], down + 1);
        for (across, b) in to.bytes().enumerate() {
            let cost = (diagonal + usize::from(a != b)).min(row[across].min(row[across + 1]) + 1);
            diagonal = std::mem::replace(&mut row[across + 1], cost);
        }
    }
    row[to.len()]
}
