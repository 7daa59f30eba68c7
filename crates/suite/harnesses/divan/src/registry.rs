//! The functions and modules that the attributes have marked.

use crate::bencher::Bencher;
use crate::options::Options;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_harness_common::{Declared, inventory, without_crate};

pub struct Entry {
    pub module: &'static str,
    pub item: &'static str,
    /// What it is shown as.
    pub name: &'static str,
    pub line: u32,
    pub options: fn(Options) -> Options,
    /// Nothing for a module.
    pub declare: Option<fn(&Site)>,
}

inventory::collect!(Entry);

#[derive(Default)]
pub(crate) struct Selection {
    pub takes_ignored: bool,
    pub skips_usual: bool,
    pub skipped: Vec<regex_lite::Regex>,
}

pub(crate) fn declare_all(for_all: &Options, selection: &Selection) {
    tickbench_harness_common::begin();
    let mut entries: Vec<&Entry> = inventory::iter::<Entry>.into_iter().collect();
    entries.sort_by_key(|entry| (entry.module, entry.line, entry.item));
    let modules = entries.iter().filter(|entry| entry.declare.is_none());
    let modules: BTreeMap<String, &Entry> =
        modules.map(|&entry| (format!("{}::{}", entry.module, entry.item), entry)).collect();
    for entry in entries {
        let Some(declare) = entry.declare else { continue };
        let (mut options, mut names) = (for_all.clone(), Vec::new());
        let segments: Vec<&str> = entry.module.split("::").collect();
        for (depth, segment) in segments.iter().enumerate() {
            let group = modules.get(&segments[..=depth].join("::"));
            if let Some(group) = group {
                options = (group.options)(options);
            }
            names.push(group.map_or(segment.trim_start_matches("r#"), |group| group.name));
        }
        let (options, path) = ((entry.options)(options), format!("{}::{}", names.join("::"), entry.name));
        let is_taken = if options.is_ignored { selection.takes_ignored } else { !selection.skips_usual };
        if is_taken && !selection.skipped.iter().any(|pattern| pattern.is_match(&path)) {
            let site = Site { declared: Declared::alone(without_crate(&path)), options };
            tickbench_harness_common::function(&site.declared.name, || declare(&site));
        }
    }
}

/// A benchmark on its way to being declared.
#[derive(Clone)]
pub struct Site {
    declared: Declared,
    options: Options,
}

impl Site {
    pub fn of_type<T: ?Sized>(mut self) -> Site {
        let full_name = std::any::type_name::<T>();
        let pieces = full_name.split_inclusive(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let name: String = pieces.filter_map(|piece| piece.rsplit("::").next()).collect();
        self.declared.name += &format!("/{name}");
        self
    }

    pub fn with_param(mut self, name: &str, value: &impl ToString) -> Site {
        self.declared.params.insert(name.into(), value.to_string());
        self
    }

    pub fn declare(self, benchmark: &dyn Fn(Bencher)) {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let counts: BTreeSet<usize> =
            self.options.threads.iter().map(|&count| if count == 0 { cores() } else { count }).collect();
        let sites = match counts.last() {
            Some(2..) => counts.iter().map(|count| self.clone().with_param("threads", count)).collect(),
            _ => vec![self],
        };
        for Site { declared, options } in sites {
            tickbench_harness_common::case(&declared, |timer| {
                benchmark(Bencher::new(timer, options.facts.clone()))
            });
        }
    }
}
