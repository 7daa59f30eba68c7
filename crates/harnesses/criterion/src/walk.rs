//! criterion's benchmarks are found by running the code that declares them: once to list them, and
//! once more in each fork, up to the one that is wanted.

use crate::BenchmarkId;
use std::cell::RefCell;
use std::collections::BTreeMap;
use tickbench::__private::protocol::{CaseKey, Group, Manifest};
use tickbench::__private::settings::Settings;
use tickbench::__private::{Catalogue, Trial};

const INPUT_PARAM: &str = "input";

#[derive(Default)]
struct Walk {
    wanted: Option<CaseKey>,
    functions_seen: u32,
    groups: Vec<Group>,
    group_positions: BTreeMap<(String, Option<String>), usize>,
}

thread_local!(static WALK: RefCell<Option<Walk>> = const { RefCell::new(None) });

struct BenchFile {
    title: &'static str,
    declare: fn(),
}

pub fn start(title: &'static str, declare: fn()) {
    tickbench::__private::start(|| Box::new(BenchFile { title, declare }));
}

fn with_walk<T>(visit: impl FnOnce(&mut Walk) -> T) -> T {
    WALK.with_borrow_mut(|walk| {
        visit(walk.as_mut().expect("a hand-written `main` is not supported: use `criterion_main!`"))
    })
}

/// Skips the functions that cannot hold the wanted case: their setup may be slow, or fail in wasm.
pub fn visit_function(function: impl FnOnce()) {
    let is_needed = with_walk(|walk| {
        walk.functions_seen += 1;
        walk.wanted.as_ref().and_then(|key| key.locator).is_none_or(|locator| locator == walk.functions_seen)
    });
    if is_needed {
        function();
    }
}

/// Lists a case, and says whether it is the wanted one.
pub(crate) fn visit_case(group: &str, id: BenchmarkId, settings: &Settings) -> bool {
    let name = id.function.map_or(group.to_owned(), |function| format!("{group}/{function}"));
    with_walk(|walk| {
        if let Some(wanted) = &walk.wanted {
            return wanted.name == name && wanted.params.get(INPUT_PARAM) == id.input.as_ref();
        }
        let position =
            *walk.group_positions.entry((group.to_owned(), id.input.clone())).or_insert(walk.groups.len());
        if position == walk.groups.len() {
            let params = id.input.into_iter().map(|input| (INPUT_PARAM.to_owned(), vec![input])).collect();
            walk.groups.push(Group {
                name: group.to_owned(),
                params,
                settings: settings.clone(),
                cases: Vec::new(),
            });
        }
        let cases = &mut walk.groups[position].cases;
        if cases.iter().all(|case| case.name != name) {
            cases.push(CaseKey { name, locator: Some(walk.functions_seen), ..CaseKey::default() });
        }
        false
    })
}

impl BenchFile {
    fn walk(&self, wanted: Option<CaseKey>) -> Walk {
        WALK.set(Some(Walk { wanted, ..Walk::default() }));
        (self.declare)();
        WALK.take().unwrap_or_default()
    }
}

impl Catalogue for BenchFile {
    fn describe(&self) -> Manifest {
        Manifest { title: self.title.to_owned(), groups: self.walk(None).groups }
    }

    fn open(&self, key: &CaseKey, threads: usize, _: usize) -> Result<Trial, String> {
        if threads > 1 && !cfg!(target_family = "wasm") {
            return Err("a criterion benchmark runs on one thread natively".into());
        }
        self.walk(Some(key.clone()));
        Err(format!("this build has no benchmark \"{}\" with that input", key.name))
    }
}
