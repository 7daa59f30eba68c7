//! Where a search through `main` stands, and what it makes of each function and benchmark.

use crate::timer::Timer;
use std::collections::{BTreeMap, BTreeSet};
use tickbench::__private::protocol::{CaseKey, Facts, Group, Manifest, Params, Query, Reply};
use tickbench::__private::settings::Settings;

/// A locator is a hash of the function's name, and below it a count of equal names before this one.
/// Unlike a position, that is the same on every target, whatever `cfg` leaves out.
const COUNT_BITS: u32 = 12;

/// A benchmark, as its harness declares it.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Benchmarks of one group and the same params are compared.
    pub group: String,
    pub name: String,
    pub params: Params,
    pub settings: Settings,
}

impl Declared {
    /// A benchmark that has no rivals.
    pub fn alone(name: &str) -> Declared {
        Declared { group: name.into(), name: name.into(), ..Declared::default() }
    }
}

/// The user's code that the search is inside. A neighbour is any benchmark but the wanted one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Function { name: String, locator: u32 },
    Neighbour { name: String, params: Params, locator: u32 },
    Wanted,
}

#[derive(Default)]
pub(crate) struct Search {
    /// Nothing, if the benchmarks are to be listed.
    wanted: Option<CaseKey>,
    /// While they are listed, each also runs once.
    runs_all: bool,
    threads: usize,
    is_found: bool,
    pub later_facts: Option<Facts>,
    /// Innermost last, each with its step.
    scopes: Vec<(Scope, u32)>,
    /// Each function and neighbour that the search comes to is a step. The first is 1.
    last_step: u32,
    /// An earlier fork was ended by a thread of each.
    pub left_out_steps: Vec<u32>,
    /// What is not entered again when `main` starts over.
    passed: BTreeSet<Scope>,
    /// How many benchmarks it has met with each function, name and params.
    name_counts: BTreeMap<(u32, String, Params), u32>,
    groups: Vec<Group>,
    group_positions: BTreeMap<(String, Params), usize>,
    is_repeat: bool,
}

fn function_locator(name: &str) -> u32 {
    // FNV-1a, since std's hashers may differ between the builds of a comparison.
    name.bytes().fold(0x811C_9DC5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
        << COUNT_BITS
}

impl Search {
    pub fn new(query: Query) -> Search {
        match query {
            Query::Open { cases, slot, threads, .. } => {
                Search { wanted: cases.into_iter().nth(slot), threads: threads as usize, ..Search::default() }
            }
            query => Search { runs_all: query == Query::DescribeByRunning, ..Search::default() },
        }
    }

    /// Whether a function, or `main` itself for 0, can hold the wanted benchmark.
    fn may_hold_wanted(&self, function: u32) -> bool {
        let wanted = self.wanted.as_ref().and_then(|key| key.locator);
        wanted.is_none_or(|locator| locator >> COUNT_BITS == function >> COUNT_BITS)
    }

    pub fn enter_function(&mut self, name: &str) -> bool {
        let locator = function_locator(name);
        self.may_hold_wanted(locator) && self.enter(Scope::Function { name: name.into(), locator })
    }

    pub fn enter_function_in_sequence(&mut self, name: &str) -> bool {
        if self.wanted.as_ref().is_some_and(|key| key.skips_others) {
            return self.enter_function(name);
        }
        let locator = function_locator(name);
        !self.is_found && self.enter(Scope::Function { name: name.into(), locator })
    }

    pub fn enter_case(&mut self, declared: &Declared) -> Option<Timer> {
        let function = match self.scopes.first() {
            Some((Scope::Function { locator, .. }, _)) => *locator,
            _ => 0,
        };
        let (name, params) = (declared.name.clone(), declared.params.clone());
        let count = self.name_counts.entry((function, name.clone(), params.clone())).or_insert(0);
        let locator = function + *count % (1 << COUNT_BITS);
        *count += 1;
        let Some(wanted) = &self.wanted else {
            self.list(declared, locator);
            return (self.runs_all && self.enter(Scope::Neighbour { name, params, locator }))
                .then(Timer::once);
        };
        if wanted.name == name && wanted.params == params && wanted.locator.is_none_or(|at| at == locator) {
            self.is_found = true;
            self.scopes.push((Scope::Wanted, 0));
            return Some(Timer::timed(self.threads));
        }
        // One benchmark may fill what the next reads. Those on other inputs have other state.
        let may_share_state = wanted.params == params || wanted.params.is_empty() || params.is_empty();
        let is_run =
            may_share_state && !wanted.skips_others && (!self.is_found || self.may_hold_wanted(function));
        (is_run && self.enter(Scope::Neighbour { name, params, locator })).then(Timer::once)
    }

    fn enter(&mut self, scope: Scope) -> bool {
        self.last_step += 1;
        if self.left_out_steps.contains(&self.last_step) {
            if let Scope::Function { name, locator } = &scope
                && self.wanted.is_none()
            {
                self.list_failed_function(name, *locator);
            }
            self.passed.insert(scope);
            return false;
        }
        let is_entered = !(self.is_repeat && self.passed.contains(&scope));
        if is_entered {
            self.scopes.push((scope, self.last_step));
        }
        is_entered
    }

    /// The step that the search is in, if the wanted benchmark can be reached without it. Otherwise 0.
    #[cfg(any(tickbench_threads, test))]
    pub fn dispensable_step(&self) -> u32 {
        match self.scopes.last() {
            Some((Scope::Function { locator, .. }, _))
                if self.wanted.is_some() && self.may_hold_wanted(*locator) =>
            {
                0
            }
            Some((_, step)) => *step,
            None => 0,
        }
    }

    pub fn leave(&mut self) {
        let Some((scope, _)) = self.scopes.pop() else { return };
        if self.wanted.is_none() {
            self.passed.insert(scope);
        }
    }

    /// Leaves a scope that has panicked, and says whether the search can go on without it.
    pub fn give_up_innermost(&mut self) -> bool {
        let Some((scope, _)) = self.scopes.pop() else { return false };
        self.passed.insert(scope.clone());
        match scope {
            Scope::Neighbour { .. } => true,
            Scope::Function { name, locator } if self.wanted.is_none() => {
                self.list_failed_function(&name, locator);
                true
            }
            Scope::Function { locator, .. } => !self.may_hold_wanted(locator),
            Scope::Wanted => false,
        }
    }

    #[cfg(any(target_family = "wasm", test))]
    pub fn start_over(&mut self) {
        self.scopes.clear();
        self.name_counts.clear();
        self.is_repeat = true;
    }

    /// Lists it as a benchmark, so that it fails alone and the report says why.
    fn list_failed_function(&mut self, name: &str, locator: u32) {
        self.list(&Declared::alone(name), locator | ((1 << COUNT_BITS) - 1));
    }

    fn list(&mut self, declared: &Declared, locator: u32) {
        let identity = (declared.group.clone(), declared.params.clone());
        let position = *self.group_positions.entry(identity).or_insert(self.groups.len());
        if position == self.groups.len() {
            let Declared { group, params, settings, .. } = declared.clone();
            let params = params.into_iter().map(|(name, value)| (name, vec![value])).collect();
            self.groups.push(Group { name: group, params, settings, cases: Vec::new() });
        }
        let key = CaseKey { name: declared.name.clone(), locator: Some(locator), ..CaseKey::default() };
        let cases = &mut self.groups[position].cases;
        if !(self.is_repeat && cases.contains(&key)) {
            cases.push(key);
        }
    }

    /// The reply to the host once `main` is over.
    pub fn last_reply(&mut self) -> Reply {
        match &self.wanted {
            None => {
                Reply::Manifest(Manifest { title: String::new(), groups: std::mem::take(&mut self.groups) })
            }
            Some(_) if self.is_found => self.later_facts.take().map_or(Reply::Done, Reply::Opened),
            Some(wanted) => {
                Reply::Failed(format!("this build has no benchmark \"{}\" with that input", wanted.name))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(name: &str, input: &str) -> Declared {
        Declared { params: [("input".into(), input.into())].into(), ..Declared::alone(name) }
    }

    /// What happens to each benchmark of one function: `-` skipped, `o` run once, `T` timed.
    fn outcomes(search: &mut Search, benchmarks: &[Declared]) -> String {
        assert!(search.enter_function("f"));
        let mut outcome = |declared| {
            let Some(timer) = search.enter_case(declared) else { return '-' };
            search.leave();
            if timer.is_timed() { 'T' } else { 'o' }
        };
        let outcomes = benchmarks.iter().map(&mut outcome).collect();
        search.leave();
        outcomes
    }

    fn listed(mut search: Search) -> Vec<CaseKey> {
        let Reply::Manifest(manifest) = search.last_reply() else { panic!("no list") };
        let keys = |group: Group| {
            let params: Params =
                group.params.into_iter().map(|(name, values)| (name, values[0].clone())).collect();
            group.cases.into_iter().map(move |key| CaseKey { params: params.clone(), ..key })
        };
        manifest.groups.into_iter().flat_map(keys).collect()
    }

    #[test]
    fn a_fork_runs_its_neighbours_once_and_tells_equal_names_apart() {
        let benchmarks =
            [on("fill", "1"), on("fill", "2"), on("read", "2"), on("read", "2"), Declared::alone("all")];
        let mut listing = Search::default();
        assert_eq!(outcomes(&mut listing, &benchmarks), "-----");
        let open = |key| Search::new(Query::Open { cases: vec![key], slot: 0, threads: 1, thread: 0 });
        let all: Vec<String> =
            listed(listing).into_iter().map(|key| outcomes(&mut open(key), &benchmarks)).collect();
        assert_eq!(all, ["T---o", "-Tooo", "-oToo", "-ooTo", "ooooT"]);
    }

    #[test]
    fn a_benchmark_that_stands_alone_skips_other_functions_and_benchmarks() {
        let (benchmarks, mut listing) =
            (["before", "wanted", "after"].map(Declared::alone), Search::default());
        outcomes(&mut listing, &benchmarks);
        let wanted = CaseKey { skips_others: true, ..listed(listing).remove(1) };
        let mut search = Search::new(Query::Open { cases: vec![wanted], slot: 0, threads: 1, thread: 0 });
        assert!(!search.enter_function_in_sequence("earlier"));
        assert_eq!(outcomes(&mut search, &benchmarks), "-T-");
    }

    #[test]
    fn a_step_that_ended_one_fork_is_left_out_by_the_next() {
        let benchmarks = ["fills", "ends the fork", "wanted"].map(Declared::alone);
        let wanted = CaseKey { name: "wanted".into(), ..CaseKey::default() };
        let open =
            || Search::new(Query::Open { cases: vec![wanted.clone()], slot: 0, threads: 1, thread: 0 });
        let mut first = open();
        assert!(first.enter_function("f"));
        assert_eq!(first.dispensable_step(), 0);
        let steps = benchmarks.each_ref().map(|declared| {
            first.enter_case(declared);
            let step = first.dispensable_step();
            first.leave();
            step
        });
        assert_eq!(steps[2], 0);
        assert_eq!(outcomes(&mut Search { left_out_steps: vec![steps[1]], ..open() }, &benchmarks), "o-T");
    }

    #[test]
    fn a_listing_skips_a_function_that_trapped() {
        let mut search = Search::default();
        outcomes(&mut search, &[Declared::alone("before")]);
        assert!(search.enter_function("reads_a_file") && search.give_up_innermost());
        search.start_over();
        assert_eq!(
            ["f", "reads_a_file", "later"].map(|name| search.enter_function(name)),
            [false, false, true]
        );
        assert_eq!(
            listed(search).iter().map(|key| &key.name).collect::<Vec<_>>(),
            ["before", "reads_a_file"]
        );
    }
}
