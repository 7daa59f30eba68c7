//! Opens a suite, builds it, and lists the parts of its run.

use crate::consent::{COMPILED, IN_RUNTIME, confirm, in_frame};
use crate::origin::{
    BASELINES, Origin, SuiteRequest, file_origin, folder_origin, is_link, lesson_origin, link_origin,
};
use crate::product::{Build, Needs, Variant};
use crate::provenance::{self, Compilation};
use crate::revision::Revision;
use crate::{bundle, package, rust_snippet};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::{CaseKey, Group, Language, Manifest};
use tickbench_abi::settings::Settings;
use tickbench_course::Knobs;
use tickbench_embedded as embedded;
use tickbench_engine::layout::{Part, lay_out};
use tickbench_engine::namesakes::tell_namesakes_apart;
use tickbench_exchange::link::COURSE_TITLE;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::shared;
use tickbench_model::plan::Plan;
use tickbench_model::side::BuildLabel;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{Module, Source};
use tickbench_model::target::TargetKind;
use tickbench_model::wasi::WasmTarget;
use tickbench_report::render::printable;
use tickbench_system::files;
use tickbench_system::say;

#[derive(Clone, Copy)]
pub enum UsualTarget {
    Native,
    Browser,
    /// This runtime, if it is installed.
    Runtime(TargetKind),
}

pub struct OpenedSuite {
    pub origin: Origin,
    /// What a link declares.
    pub settings: Settings,
    pub baseline_dir: PathBuf,
    pub builds: Vec<Build>,
    pub request: SuiteRequest,
    /// For a revision that was written out: where the suite is in the working tree.
    working_path: Option<PathBuf>,
    /// The files of the revision that it is compared with, which its benchmarks may read.
    revision: Option<Revision>,
}

impl OpenedSuite {
    pub fn open(request: &SuiteRequest, lesson: Option<&str>) -> Result<OpenedSuite> {
        let (mut settings, mut baseline_dir) = (Settings::default(), PathBuf::from(BASELINES));
        let origin = match (request.name.as_deref(), lesson) {
            (None, None) => Origin::Course,
            (None, Some(slug)) => lesson_origin(slug, Knobs::default())?,
            (Some(text), _) if is_link(text) => link_origin(text, &mut settings)?,
            (Some(text), _) => {
                let path = Path::new(text);
                let path = if path.ends_with("Cargo.toml") { &path.with_file_name(".") } else { path };
                if path.is_dir() {
                    baseline_dir = path.join(BASELINES);
                    folder_origin(path)?
                } else {
                    baseline_dir = path.with_file_name(BASELINES).join(path.file_name().unwrap_or_default());
                    let bytes = files::read(path)?;
                    file_origin(path, bytes, &mut settings).with_context(|| text.to_owned())?
                }
            }
        };
        let is_crate = matches!(origin, Origin::Crate(_));
        ensure!(
            is_crate || request.bench.is_none() && request.features.arguments().is_empty(),
            "--bench and --features need a crate's folder"
        );
        Ok(OpenedSuite {
            origin,
            settings,
            baseline_dir,
            builds: Vec::new(),
            request: request.clone(),
            working_path: None,
            revision: None,
        })
    }

    /// Makes the present builds the new side of a comparison with these.
    pub fn hold_against(&mut self, name: &str, old: Vec<Build>) {
        // A baseline keeps a bench file as a bundle, and both sides must be loaded alike.
        for build in &mut self.builds {
            if old.iter().any(|old| old.name == build.name && old.script.is_none()) {
                build.script = None;
            }
        }
        let labelled = |builds: Vec<Build>, label: BuildLabel| {
            builds.into_iter().map(move |build| Build { label: Some(label.clone()), ..build })
        };
        let new = labelled(std::mem::take(&mut self.builds), BuildLabel::new_against(name));
        self.builds = labelled(old, BuildLabel::old(name)).chain(new).collect();
    }

    /// Builds the suite as it is now and as it was at a git revision.
    pub fn build_against(&mut self, name: &str, needs: Needs) -> Result<()> {
        let path = self.request.name.as_deref().and_then(|path| dunce::canonicalize(path).ok());
        let mut path = path.context("--against needs a crate or a file to look up in git")?;
        if path.ends_with("Cargo.toml") {
            path.pop();
        }
        // An earlier build of this suite holds the revision's folder until it lets go.
        self.revision = None;
        let revision = Revision::write_out(&path, name, !self.runs_natively())?;
        self.build(needs, &[])?;

        let request = SuiteRequest {
            name: Some(revision.suite.to_string_lossy().into_owned()),
            commit: Some(revision.short_hash.clone()),
            ..self.request.clone()
        };
        let mut earlier = OpenedSuite {
            working_path: Some(path),
            ..OpenedSuite::open(&request, None).with_context(|| format!("at {name}"))?
        };
        earlier.build(needs, &[]).with_context(|| revision.explain_failure(&self.builds))?;
        // Rivals must have one wasm target, so whichever side needs less is built again.
        self.raise_to_targets_of(&earlier.builds, needs)?;
        earlier.raise_to_targets_of(&self.builds, needs)?;
        let mut old = earlier.builds;
        revision.check_closed(&old, &self.builds)?;
        if old[0].compiler != self.builds[0].compiler {
            old.iter_mut()
                .chain(&mut self.builds)
                .for_each(|build| build.description += &format!(", {}", build.compiler));
        }
        let dirs = revision.dirs()?;
        old.iter_mut().for_each(|build| build.revision_dirs = Some(dirs.clone()));
        self.hold_against(name, old);
        self.revision = Some(revision);
        Ok(())
    }

    fn raise_to_targets_of(&mut self, others: &[Build], needs: Needs) -> Result<()> {
        let mut wanted = wasm_targets(&self.builds);
        for (name, theirs) in wasm_targets(others) {
            wanted.entry(name).and_modify(|own| *own = theirs.max(*own));
        }
        self.build_for_targets(wanted, needs)
    }

    /// Builds it again where builds that cannot change, such as a baseline's, have another wasm target.
    pub fn take_targets_of(&mut self, others: &[Build], needs: Needs) -> Result<()> {
        self.build_for_targets(wasm_targets(others), needs)
    }

    fn build_for_targets(&mut self, wanted: BTreeMap<String, WasmTarget>, needs: Needs) -> Result<()> {
        let differs =
            |(name, own): (&String, &WasmTarget)| wanted.get(name).is_some_and(|target| target != own);
        if self.is_compiled() && wasm_targets(&self.builds).iter().any(differs) {
            self.request.wasm_targets = wanted;
            self.build(needs, &[])?;
        }
        Ok(())
    }

    /// The settings of a run: the lesson's, then the link's, then those that the user gave.
    pub fn settings_with(&self, given: &Settings) -> Settings {
        let own = match &self.origin {
            Origin::Lesson(lesson, _) => lesson.evidence_settings(),
            _ => Settings::default(),
        };
        own.overridden_by(&self.settings).overridden_by(given)
    }

    /// Whether the command compiles it.
    pub fn is_compiled(&self) -> bool {
        self.runs_natively() && matches!(self.origin, Origin::Crate(_) | Origin::Snippet { .. })
    }

    pub fn runs_natively(&self) -> bool {
        match &self.origin {
            Origin::Course | Origin::Crate(_) => true,
            Origin::Lesson(lesson, _) => lesson.runs_natively(),
            Origin::Module { .. } | Origin::BenchFiles { .. } => false,
            Origin::Snippet { snippet, .. } => snippet.language == Language::Rust,
        }
    }

    /// Where it runs without `--on`. A build that came in a link runs in the browser's sandbox, where it can do no
    /// harm.
    pub fn usual_target(&self) -> UsualTarget {
        let is_wasm_only =
            |snippet: &Snippet| Plan::parse(&snippet.settings()).is_ok_and(|plan| plan.select.is_wasm_only);
        let is_for_deno =
            |path: &Path| std::fs::read_to_string(path).is_ok_and(|text| text.contains("Deno.bench"));
        match &self.origin {
            Origin::BenchFiles { files, .. } => {
                UsualTarget::Runtime(if files.iter().any(|file| is_for_deno(file)) {
                    TargetKind::Deno
                } else {
                    TargetKind::Node
                })
            }
            Origin::Snippet { snippet, senders_build, .. }
                if senders_build.is_some() || is_wasm_only(snippet) =>
            {
                UsualTarget::Browser
            }
            _ if self.runs_natively() => UsualTarget::Native,
            _ => UsualTarget::Browser,
        }
    }

    /// Asks before code from a link runs where no sandbox holds it.
    pub fn confirm_targets(&mut self, kinds: &[TargetKind]) -> Result<()> {
        let (code, has_dom) = match &self.origin {
            Origin::Snippet { snippet, is_from_link: true, .. } => (snippet.to_toml(), snippet.dom),
            Origin::Module { is_from_link: true, .. } => {
                ("It is a built suite, which cannot be shown.".into(), false)
            }
            _ => return Ok(()),
        };
        if kinds.iter().any(|kind| kind.is_runtime()) {
            confirm(&code, IN_RUNTIME, &mut self.request.is_trusted)?;
        } else if has_dom {
            confirm(&code, &in_frame(), &mut self.request.is_trusted)?;
        }
        Ok(())
    }

    /// The folder that its imports start from.
    pub fn dir(&self) -> PathBuf {
        let path = self.request.name.as_deref().and_then(|path| dunce::canonicalize(path).ok());
        let dir =
            path.map(|path| if path.is_dir() { path } else { path.parent().unwrap_or(&path).to_owned() });
        dir.or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    pub fn build(&mut self, needs: Needs, variants: &[Variant]) -> Result<()> {
        let is_compiled = self.is_compiled();
        ensure!(is_compiled || variants.is_empty(), "--build needs a crate or a Rust snippet to compile");
        let description = provenance::describe(&self.request, None);
        let sources = match &self.origin {
            Origin::BenchFiles { path, files } => {
                let described = |build| Build { description: description.clone(), ..build };
                self.builds = bundle::bench_files(path, files)?.into_iter().map(described).collect();
                return Ok(());
            }
            Origin::Snippet { snippet, is_from_link: false, .. } if !is_compiled => {
                self.builds = vec![Build { description, ..bundle::snippet(snippet, &self.dir())? }];
                return Ok(());
            }
            Origin::Course => embedded::course()?.everything(&Manifest::default(), needs.wasm).0,
            Origin::Lesson(lesson, knobs) => lesson.plan(&Manifest::default(), knobs).0,
            Origin::Module { bytes, .. } => vec![Source::Module(Module(bytes.clone()))],
            Origin::Snippet { senders_build: Some(bytes), .. } if !needs.native && variants.is_empty() => {
                vec![Source::Module(Module(bytes.clone()))]
            }
            Origin::Snippet { snippet, .. } if !is_compiled => vec![Source::Snippet(snippet.clone())],
            Origin::Snippet { .. } | Origin::Crate(_) => return self.compile(needs, variants),
        };
        let build = |source| Ok(Build { description: description.clone(), ..Build::of_source(source)? });
        self.builds = sources.into_iter().map(build).collect::<Result<_>>()?;
        Ok(())
    }

    fn compile(&mut self, needs: Needs, variants: &[Variant]) -> Result<()> {
        if let Origin::Snippet { snippet, is_from_link: true, .. } = &self.origin {
            confirm(&snippet.to_toml(), COMPILED, &mut self.request.is_trusted)?;
        }
        self.builds.clear();
        let mut request = self.request.clone();
        for variant in [&Variant::Usual].into_iter().chain(variants) {
            // Variants get the targets that the usual build needed.
            request.wasm_targets.extend(wasm_targets(&self.builds));
            let builds = match &self.origin {
                Origin::Snippet { snippet, .. } => {
                    let compilation = Compilation { variant, profile: Vec::new(), rustflags: Vec::new() };
                    let description = provenance::describe(&self.request, Some(compilation));
                    vec![Build { description, ..rust_snippet::build(snippet, needs, variant, &request)? }]
                }
                Origin::Crate(dir) => {
                    let working_dir = self.working_path.as_ref().unwrap_or(dir);
                    package::build(&package::Crate { dir, working_dir, request: &request, variant }, needs)?
                }
                _ => unreachable!("nothing else is compiled"),
            };
            let label = (!variants.is_empty()).then(|| variant.label());
            self.builds.extend(builds.into_iter().map(|build| Build { label: label.clone(), ..build }));
        }
        Ok(())
    }

    /// The suite's title and parts. `describe` lists the cases of one build.
    pub fn parts(&self, mut describe: impl FnMut(usize) -> Result<Manifest>) -> Result<(String, Vec<Part>)> {
        let is_compared = self.builds.iter().any(|build| build.label.is_some());
        match &self.origin {
            Origin::Course if !is_compared => {
                return Ok((
                    COURSE_TITLE.into(),
                    embedded::course()?.everything(&describe(0)?, self.builds.len() > 1).1,
                ));
            }
            Origin::Lesson(lesson, knobs) => {
                return Ok((lesson.title.clone(), lesson.plan(&describe(0)?, knobs).1));
            }
            _ => {}
        }
        let mut parts = Vec::new();
        for (source, build) in self.builds.iter().enumerate() {
            let mut manifest = match (build.shareable(), &self.origin) {
                (Some(Source::Snippet(snippet)), _) => snippet.manifest(),
                // A Rust snippet's params and settings are not compiled in.
                (_, Origin::Snippet { snippet, .. }) => {
                    let mut manifest = snippet.manifest();
                    if is_compared {
                        manifest.groups[0].cases =
                            describe(source)?.groups.into_iter().flat_map(|group| group.cases).collect();
                    }
                    manifest
                }
                _ if self.builds.len() == 1 => describe(source)?,
                _ => describe(source).or_else(|cause| {
                    tickbench_system::interrupt::check().map(|()| standing_for(build)).map_err(|_| cause)
                })?,
            };
            if manifest.title.is_empty() {
                manifest.title = build.title.clone();
            }
            parts.push(Part {
                source,
                manifest,
                build: build.label.clone(),
                file: build.name.clone(),
                ..Part::default()
            });
        }
        tell_namesakes_apart(&mut parts);
        let mut titles: Vec<&str> = Vec::new();
        for part in &parts {
            if !titles.contains(&part.manifest.title.as_str()) {
                titles.push(&part.manifest.title);
            }
        }
        Ok((titles.join(", "), parts))
    }

    /// One line for each build, however many files it has.
    pub fn descriptions(&self) -> Vec<String> {
        let known = self.builds.iter().filter(|build| !build.description.is_empty());
        let mut lines: Vec<String> = known
            .map(|build| match &build.label {
                Some(label) => format!("{}: {}", label.name, build.description),
                None => build.description.clone(),
            })
            .collect();
        lines.dedup();
        lines
    }

    /// The suite as a link would hold it, if it is one build.
    pub fn link(&self, title: &str, settings: Settings) -> Option<Link> {
        let module = || Some(self.builds.first()?.module()?.to_vec());
        let (subject, module) = match &self.origin {
            _ if self.builds.iter().any(|build| build.label.is_some()) => return None,
            Origin::Course => (Subject::Course, None),
            Origin::Lesson(lesson, knobs) => (lesson.subject(knobs), None),
            Origin::Snippet { snippet, .. } => match self.builds.first().and_then(Build::shareable) {
                Some(Source::Snippet(bundled)) => (Subject::Snippet(bundled.clone()), None),
                _ => (Subject::Snippet(snippet.clone()), module()),
            },
            _ if self.builds.len() > 1 => return None,
            Origin::Module { .. } | Origin::Crate(_) | Origin::BenchFiles { .. } => {
                (Subject::Suite(title.to_owned()), Some(self.builds.first()?.module_with_source()?))
            }
        };
        Some(Link::new(subject, module, settings))
    }

    /// The same as [`build_link`](Self::build_link), for a page whose reader may ask for allocations.
    pub fn build_for_page(&mut self, is_native_too: bool) -> Result<Link> {
        self.request.counts_allocations = matches!(self.origin, Origin::Crate(_));
        self.build_link(is_native_too)
    }

    /// Builds it for browsers, and natively too if asked, as one link.
    pub fn build_link(&mut self, is_native_too: bool) -> Result<Link> {
        if let Origin::Snippet { snippet, .. } = &self.origin {
            // Check the settings now, since whoever opens the link could not fix them.
            lay_out(
                "",
                &[Part { manifest: snippet.manifest(), ..Part::default() }],
                &self.settings,
                Vec::new(),
            )?;
            self.request.counts_allocations =
                Plan::counts_allocations(&snippet.settings().overridden_by(&self.settings));
        }
        self.build(Needs { native: is_native_too, wasm: true }, &[])?;
        if let [build @ Build { browser: Some(Source::Unbuilt(cause)), .. }] = &self.builds[..] {
            ensure!(build.shareable().is_some(), "{cause}");
            say!("It will run only in Node, Deno or Bun. For browsers: {cause}");
        }
        let link = self
            .link(&self.short_title(), self.settings.clone())
            .context("there are several benchmark files: name one, in a crate with --bench")?;
        say_what_it_carries(&link);
        Ok(link)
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

/// Lists the files and variables in a link, before it is written anywhere.
pub fn say_what_it_carries(link: &Link) {
    let lines = link.module.as_deref().map(shared::carried_lines).unwrap_or_default();
    if !lines.is_empty() {
        say!("{}", shared::CARRIES);
        lines.iter().for_each(|line| say!("  {}", printable(line)));
    }
}

/// By benchmark file.
fn wasm_targets(builds: &[Build]) -> BTreeMap<String, WasmTarget> {
    builds.iter().filter_map(|build| Some((build.name.clone(), WasmTarget::of(build.module()?)))).collect()
}

/// A placeholder case for a file whose cases cannot be listed. It then fails with the same error.
fn standing_for(build: &Build) -> Manifest {
    // A case with an empty name would be taken for the empty loop, and timed.
    let name =
        [&build.name, &build.title].into_iter().find(|name| !name.is_empty()).map_or("suite", String::as_str);
    let cases = vec![CaseKey { name: name.into(), ..CaseKey::default() }];
    Manifest { title: String::new(), groups: vec![Group { name: name.into(), cases, ..Group::default() }] }
}
