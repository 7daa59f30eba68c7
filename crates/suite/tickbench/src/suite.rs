//! Suites and groups: plain values that name the cases.

use crate::bench::{Bench, SharedByThreads};
use crate::error::SuiteError;
use crate::fork::Catalogue;
use crate::options::Options;
use crate::trial::Trial;
use std::fmt::Display;
use std::sync::Arc;
use tickbench_abi::protocol::{self, CaseKey, Manifest};

type Setup = Arc<dyn Fn(&mut Bench) + Send + Sync>;

/// All the benchmarks of one crate.
pub struct Suite {
    title: String,
    options: Options,
    groups: Vec<Group>,
}

/// Cases that are compared with each other. The first is the baseline.
pub struct Group {
    name: String,
    options: Options,
    params: Vec<(String, Vec<String>)>,
    roles: Vec<String>,
    cases: Vec<(String, Setup)>,
}

impl Suite {
    /// An empty suite.
    pub fn new(title: impl Into<String>) -> Suite {
        Suite { title: title.into(), options: Options::default(), groups: Vec::new() }
    }

    /// The options of every group.
    pub fn options(&mut self) -> &mut Options {
        &mut self.options
    }

    /// The group of this name, made if it is new.
    pub fn group(&mut self, name: impl Into<String>) -> &mut Group {
        let name = name.into();
        let index = self.groups.iter().position(|group| group.name == name).unwrap_or(self.groups.len());
        if index == self.groups.len() {
            self.groups.push(Group {
                name,
                options: Options::default(),
                params: vec![],
                roles: vec![],
                cases: vec![],
            });
        }
        &mut self.groups[index]
    }
}

impl Group {
    /// The options of this group.
    pub fn options(&mut self) -> &mut Options {
        &mut self.options
    }

    /// Declares a param, which cases read with [`Bench::param`]. The group runs once for each
    /// combination of its params' values. One named `threads` also sets the number of threads.
    pub fn param(
        &mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Display>,
    ) -> &mut Self {
        let name = name.into();
        self.params.retain(|param| param.0 != name);
        self.params.push((name, values.into_iter().map(|value| value.to_string()).collect()));
        self
    }

    /// Runs each case on a team of threads, so many for each role. See [`Bench::role`].
    ///
    /// Asking for a multiple of the team's size in threads runs several teams.
    pub fn roles<'a>(&mut self, roles: impl IntoIterator<Item = (&'a str, usize)>) -> &mut Self {
        self.roles = roles.into_iter().flat_map(|(role, threads)| vec![role.to_owned(); threads]).collect();
        self.options.set("threads", self.roles.len());
        self
    }

    /// Adds a case, named `group/name`. `setup` runs untimed in each fork, makes the case's state,
    /// and ends by giving the [`Bench`] a body to time.
    ///
    /// # Panics
    ///
    /// If the group already has a case of this name.
    pub fn case(
        &mut self,
        name: impl Display,
        setup: impl Fn(&mut Bench) + Send + Sync + 'static,
    ) -> &mut Self {
        let name = if self.name.is_empty() { name.to_string() } else { format!("{}/{name}", self.name) };
        assert!(!name.is_empty(), "a case needs a name");
        assert!(self.cases.iter().all(|case| case.0 != name), "there are two cases named \"{name}\"");
        self.cases.push((name, Arc::new(setup)));
        self
    }
}

impl Catalogue for Suite {
    fn describe(&self) -> Manifest {
        let key = |(name, _): &(String, Setup)| CaseKey { name: name.clone(), ..CaseKey::default() };
        let describe = |group: &Group| protocol::Group {
            name: group.name.clone(),
            params: group.params.clone(),
            settings: self.options.settings.overridden_by(&group.options.settings),
            cases: group.cases.iter().map(key).collect(),
        };
        Manifest { title: self.title.clone(), groups: self.groups.iter().map(describe).collect() }
    }

    fn open(&self, key: &CaseKey, threads: usize, thread: usize) -> Result<Trial, SuiteError> {
        let mut cases =
            self.groups.iter().flat_map(|group| group.cases.iter().map(move |case| (group, case)));
        let (group, (_, setup)) = cases
            .find(|(_, case)| case.0 == key.name)
            .ok_or_else(|| SuiteError::NoSuchCase(key.name.clone()))?;
        if !threads.is_multiple_of(group.roles.len().max(1)) {
            return Err(SuiteError::ThreadsDoNotFitRoles { roles: group.roles.len(), threads });
        }
        let setup = Arc::clone(setup);
        SharedByThreads::new(key.params.clone(), group.roles.clone(), threads)
            .open(thread, move |bench| setup(bench))
    }
}
