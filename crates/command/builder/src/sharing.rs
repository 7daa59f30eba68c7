//! A suite as a link holds it.

use crate::c_files::Gathered;
use crate::door;
use crate::origin::Origin;
use crate::product::{Build, Needs};
use crate::suite::OpenedSuite;
use crate::variant::Variant;
use anyhow::{Context, Result, ensure};
use tickbench_abi::settings::Settings;
use tickbench_engine::layout::{Part, lay_out};
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::sections::{joined, timed_part, without_names};
use tickbench_installer::bindgen::add_section;
use tickbench_model::plan::Plan;
use tickbench_model::side::Side;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{BUILD_SECTION, Source};
use tickbench_os::say;

impl OpenedSuite {
    /// Nothing, if it has several benchmark files or is compared with old code.
    pub fn link(&self, title: &str, settings: Settings) -> Option<Link> {
        let is_old = |build: &Build| build.label.as_ref().is_some_and(|label| label.side == Side::Old);
        let (variants, usual): (Vec<&Build>, Vec<&Build>) =
            self.builds.iter().partition(|build| build.is_variant());
        let (subject, mut module) = match (&self.origin, &usual[..]) {
            _ if self.builds.iter().any(is_old) || self.varies_glue() => return None,
            (Origin::Course, _) => (Subject::Course, None),
            (Origin::Lesson(lesson, knobs), _) => {
                return Some(Link::new(lesson.subject(knobs), None, settings));
            }
            (Origin::Snippet { snippet, .. }, _) => {
                let c_files = self.c_files_read();
                if let Err(cause) = c_files.as_ref().map_or(Ok(()), Gathered::check_folders) {
                    say!("The record goes without its code: {cause}.");
                    return None;
                }
                let whole =
                    with_bundles(&c_files.map_or(snippet.clone(), |files| files.given_to(snippet)), &usual);
                (Subject::Snippet(whole), module_of(&usual))
            }
            (_, [build]) => (Subject::Suite(title.to_owned()), Some(build.module_with_source()?)),
            _ => return None,
        };
        for programs in variants.chunk_by(|a, b| a.label == b.label) {
            let (name, code) = (
                door::without_home(programs[0].label.as_ref()?.name.clone()),
                without_names(&timed_part(&module_of(programs)?))?,
            );
            add_section(module.as_mut()?, BUILD_SECTION, &[name.as_bytes(), &[0], &code].concat());
        }
        Some(Link::new(subject, module, settings))
    }

    /// A link that has passed [`door::link`], for a page whose reader may ask for allocations.
    pub fn build_for_page(&mut self, is_native_too: bool) -> Result<Link> {
        self.request.counts_allocations = matches!(self.origin, Origin::Crate(_));
        door::link(self.build_link(is_native_too, &[])?)
    }

    /// Builds it for browsers, and natively too if asked, as one link. It has yet to pass [`door::link`].
    pub fn build_link(&mut self, is_native_too: bool, variants: &[Variant]) -> Result<Link> {
        if let Origin::Snippet { snippet, .. } = &self.origin {
            // Check the settings now, since whoever opens the link could not fix them.
            if !snippet.registers_cases() {
                lay_out("", &[Part::of_snippet(snippet)], &self.settings, Vec::new())?;
            }
            self.request.counts_allocations =
                Plan::counts_allocations(&snippet.settings().overridden_by(&self.settings));
        }
        self.build(Needs { native: is_native_too, wasm: true }, variants)?;
        let is_one_link = self.builds.len() == 1 || matches!(self.origin, Origin::Snippet { .. });
        for build in self.builds.iter().filter(|_| is_one_link) {
            let Some(Source::Unbuilt(cause)) = &build.browser else { continue };
            ensure!(build.shareable().is_some(), "{cause}");
            say!("It will run only in Node, Deno or Bun. For browsers: {cause}");
        }
        ensure!(
            !self.varies_glue(),
            "a link holds one build of a crate's glue: leave out --build, or put that build's settings into Cargo.toml"
        );
        self.c_files_read().as_ref().map_or(Ok(()), Gathered::check_folders)?;
        self.link(&self.short_title(), self.settings.clone())
            .context("there are several benchmark files: name one, in a crate with --bench")
    }

    /// By any of its builds.
    fn c_files_read(&self) -> Option<Gathered> {
        let of_builds = || self.builds.iter().filter_map(|build| build.c_files.as_ref());
        Some(of_builds().next()?.0.only(&of_builds().flat_map(|(_, read)| read.clone()).collect()))
    }

    fn varies_glue(&self) -> bool {
        self.builds.iter().any(|build| build.is_variant() && build.crate_module.is_some())
    }

    /// The name of the file or folder.
    fn short_title(&self) -> String {
        match &self.origin {
            Origin::Crate(dir) | Origin::BenchFiles { path: dir, .. } => {
                dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
            Origin::Module { title, .. } => title.clone(),
            _ => String::new(),
        }
    }
}

fn module_of(programs: &[&Build]) -> Option<Vec<u8>> {
    joined(&programs.iter().filter_map(|build| Some(build.module()?.to_vec())).collect::<Vec<_>>())
}

/// Each bundle goes where its program's setup is: to the snippet, or to the first case that has that setup.
fn with_bundles(snippet: &Snippet, programs: &[&Build]) -> Snippet {
    let mut whole = Snippet { bundle: String::new(), ..snippet.clone() };
    whole.cases.iter_mut().for_each(|case| case.bundle.clear());
    for build in programs {
        let Some(Source::Snippet(program)) = build.shareable() else { continue };
        let has_shared_setup = program.setup == snippet.setup;
        match whole.cases.iter_mut().find(|case| case.name == program.cases[0].name) {
            Some(first) if !has_shared_setup => first.bundle.clone_from(&program.bundle),
            _ => whole.bundle.clone_from(&program.bundle),
        }
    }
    whole
}
