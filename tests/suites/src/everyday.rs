//! Code as people write it. Each function sets a body up, and returns one unit of its work.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

/// One call of a benchmark: so many units, one after the other.
pub type Work = Box<dyn FnMut(u32)>;

pub const NAMES: [&str; 8] =
    ["parse-int", "hash-get", "format", "collect", "split-csv", "word-count", "btree", "sort"];

/// What so many units are held against: 51 against 50 for 2%, and all others against 20.
pub fn baseline_units(units: u32) -> u32 {
    if units > 50 { 50 } else { 20 }
}

pub fn work_of(name: &str) -> Work {
    match name {
        "parse-int" => repeated(|| black_box("48213").parse::<u32>()),
        "hash-get" => repeated(hash_get()),
        "format" => repeated(|| format!("{} is {} years old", black_box("Ada"), black_box(36))),
        "collect" => repeated(collect()),
        "split-csv" => repeated(split_csv()),
        "word-count" => repeated(word_count()),
        "btree" => repeated(|| (0..1_000).fold(BTreeMap::new(), with_entry)),
        "sort" => repeated(sort()),
        other => panic!("there is no body \"{other}\""),
    }
}

pub(crate) fn repeated<Output>(mut unit: impl FnMut() -> Output + 'static) -> Work {
    Box::new(move |units| (0..units).for_each(|_| drop(black_box(unit()))))
}

pub(crate) fn scrambled(index: u32) -> u32 {
    index * 7_919 % 1_009
}

fn with_entry(mut map: BTreeMap<u32, u32>, index: u32) -> BTreeMap<u32, u32> {
    map.insert(scrambled(black_box(index)), index);
    map
}

fn hash_get() -> impl FnMut() -> Option<u32> {
    let ages: HashMap<String, u32> = (0..100).map(|index| (format!("person {index}"), index)).collect();
    move || ages.get(black_box("person 42")).copied()
}

fn collect() -> impl FnMut() -> Vec<u32> {
    let numbers: Vec<u32> = (0..200).map(scrambled).collect();
    move || black_box(&numbers).iter().filter(|&number| number % 3 == 0).map(|number| number * 2).collect()
}

fn split_csv() -> impl FnMut() -> Vec<Vec<String>> {
    let text: String = (0..30).map(|id| format!("{id},person {},{}\n", scrambled(id), 18 + id)).collect();
    move || black_box(&text).lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

fn word_count() -> impl FnMut() -> usize {
    let text: String = (0..500).map(|index| format!("word{} ", scrambled(index) % 120)).collect();
    move || {
        let mut counts: HashMap<&str, u32> = HashMap::new();
        black_box(&text).split_whitespace().for_each(|word| *counts.entry(word).or_default() += 1);
        counts.len()
    }
}

fn sort() -> impl FnMut() -> Vec<String> {
    let names: Vec<String> = (0..2_000).map(|index| format!("person {}", scrambled(index))).collect();
    move || {
        let mut sorted = black_box(&names).clone();
        sorted.sort();
        sorted
    }
}
