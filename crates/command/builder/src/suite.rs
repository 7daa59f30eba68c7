//! Opens a suite and builds it.

use crate::c_options::COptions;
use crate::consent::{COMPILED, IN_RUNTIME, confirm, in_frame};
use crate::named_crate::CrateDirs;
use crate::origin::{
    BASELINES, Origin, SuiteRequest, file_origin, folder_origin, is_link, lesson_origin, link_origin,
    snippet_on_standard_input,
};
use crate::product::{Build, Needs};
use crate::revision::Revision;
use crate::snippet::Folders;
use crate::switches::{Compilers, Switches};
use crate::users_crate::Crate;
use crate::variant::{self, Variant};
use crate::{bench_files, bundle, package, plain_module, provenance, snippet};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::{Language, Manifest};
use tickbench_abi::settings::Settings;
use tickbench_assets as assets;
use tickbench_course::Knobs;
use tickbench_exchange::sections::MOST_OTHER_BUILDS;
use tickbench_model::plan::Plan;
use tickbench_model::side::{BuildLabel, Side};
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Source;
use tickbench_model::target::TargetKind;
use tickbench_model::wasi::WasmTarget;
use tickbench_os::files;

#[derive(Clone, Copy)]
pub enum UsualTarget {
    Native,
    Browser,
    NativeAndBrowser,
    /// Node, if no browser is installed.
    BrowserOrNode,
    /// A browser, if Node is not installed.
    NodeOrBrowser,
    /// This runtime, if it is installed.
    Runtime(TargetKind),
}

pub struct OpenedSuite {
    pub origin: Origin,
    /// What a link declares.
    pub settings: Settings,
    pub baseline_dir: PathBuf,
    pub builds: Vec<Build>,
    /// The names of the variants that differ from the usual build only in wasm.
    pub wasm_only_builds: Vec<String>,
    pub request: SuiteRequest,
    /// Set if this is the suite as a revision has it.
    pub(crate) revision: Option<Revision>,
    /// The files of the revision that it is compared with, which its benchmarks may read.
    pub(crate) old_side: Option<Revision>,
}

impl OpenedSuite {
    pub fn open(request: &SuiteRequest, lesson: Option<&str>) -> Result<OpenedSuite> {
        if request.name.as_deref() == Some("-") {
            return OpenedSuite::open(&request.clone().for_snippet(snippet_on_standard_input()?), None);
        }
        let (mut settings, mut baseline_dir) = (Settings::default(), PathBuf::from(BASELINES));
        let origin = match (&request.snippet, request.name.as_deref(), lesson) {
            (Some(snippet), ..) => {
                baseline_dir.push("-");
                Origin::own_snippet(snippet.clone())
            }
            (_, None, None) => Origin::Course,
            (_, None, Some(slug)) => lesson_origin(slug, Knobs::default())?,
            (_, Some(text), _) if is_link(text) => link_origin(text, &mut settings)?,
            (_, Some(text), _) => {
                let path = Path::new(text);
                let path = if path.ends_with("Cargo.toml") { &path.with_file_name(".") } else { path };
                if path.is_dir() {
                    baseline_dir = path.join(BASELINES);
                    folder_origin(path)?
                } else {
                    baseline_dir = path.with_file_name(BASELINES).join(path.file_name().unwrap_or_default());
                    let bytes = files::read(path)?;
                    match plain_module::as_snippet(path, &bytes).with_context(|| text.to_owned())? {
                        Some(snippet) => Origin::own_snippet(snippet),
                        None => file_origin(path, bytes, &mut settings).with_context(|| text.to_owned())?,
                    }
                }
            }
        };
        let mut suite =
            OpenedSuite { settings, baseline_dir, request: request.clone(), ..OpenedSuite::of(origin) };
        match &mut suite.origin {
            _ if request.c_options == COptions::default() => {}
            Origin::Snippet { snippet, senders_build, .. } => {
                request.c_options.add_to(snippet);
                snippet.check()?;
                *senders_build = None;
            }
            _ => anyhow::bail!("further sources, -I, -D and --std are for C and C++"),
        }
        let is_crate = matches!(suite.origin, Origin::Crate(_));
        let takes_features = is_crate || suite.named_crate().is_some();
        ensure!(
            (is_crate || request.bench.is_none())
                && (takes_features || request.features.arguments().is_empty()),
            "--bench and --features need a crate's folder"
        );
        Ok(suite)
    }

    /// A suite that is not named by a path.
    pub fn of(origin: Origin) -> OpenedSuite {
        let (settings, baseline_dir, builds, wasm_only_builds, request) = Default::default();
        OpenedSuite {
            origin,
            settings,
            baseline_dir,
            builds,
            wasm_only_builds,
            request,
            revision: None,
            old_side: None,
        }
    }

    /// Its file or folder, by its full path.
    pub fn path(&self) -> Result<PathBuf> {
        let path = self.request.name.as_deref().and_then(|path| dunce::canonicalize(path).ok());
        let mut path = path.context("--against needs a crate or a file to look up in git")?;
        if path.ends_with("Cargo.toml") {
            path.pop();
        }
        Ok(path)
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
            || self.named_crate().is_some()
    }

    pub fn compilers(&self) -> Compilers {
        let is_rust = |language| language == Language::Rust;
        let has_rust = matches!(self.origin, Origin::Crate(_))
            || self.named_crate().is_some()
            || self.has_language(is_rust);
        Compilers { has_rust, has_c: self.has_language(Language::is_c) }
    }

    /// The crate that its snippet names. A link must not reach this machine's files.
    pub fn named_crate(&self) -> Option<CrateDirs> {
        let Origin::Snippet { snippet, is_from_link: false, .. } = &self.origin else { return None };
        let (way, dir) = (snippet.crate_dir.as_ref()?.trim_end_matches("Cargo.toml"), self.dir());
        let working_dir = self.revision.as_ref().map_or(&dir, |revision| &revision.working_dir).join(way);
        Some(CrateDirs { dir: dir.join(way), working_dir })
    }

    pub fn runs_natively(&self) -> bool {
        match &self.origin {
            Origin::Course | Origin::Crate(_) => true,
            Origin::Lesson(lesson, _) => lesson.runs_natively(),
            Origin::Module { .. } | Origin::BenchFiles { .. } => false,
            Origin::Snippet { snippet, .. } => snippet.has_language(Language::is_compiled),
        }
    }

    /// Whether it is a snippet with a case in such a language.
    pub fn has_language(&self, is_wanted: impl Fn(Language) -> bool) -> bool {
        matches!(&self.origin, Origin::Snippet { snippet, .. } if snippet.has_language(is_wanted))
    }

    pub(crate) fn has_scripts(&self) -> bool {
        !self.runs_natively() || self.has_language(|language| !language.is_compiled())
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
            _ if self.named_crate().is_some() && self.runs_natively() => UsualTarget::NativeAndBrowser,
            Origin::Snippet { snippet, is_from_link: false, .. } if self.has_scripts() && !snippet.dom => {
                let is_module =
                    self.request.name.as_ref().is_some_and(|name| bench_files::is_script(name.as_ref()));
                if is_module || self.request.prefers_node {
                    UsualTarget::NodeOrBrowser
                } else {
                    UsualTarget::BrowserOrNode
                }
            }
            _ if self.has_scripts() => UsualTarget::Browser,
            _ => UsualTarget::Native,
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
        ensure!(
            variants.len() <= MOST_OTHER_BUILDS,
            "at most {MOST_OTHER_BUILDS} builds are compared at once"
        );
        let needs_compiler =
            |variant: &Variant| matches!(variant, Variant::Switched(it) if it.needs_compiler());
        self.builds = self.usual_builds(needs, variants.iter().any(needs_compiler))?;
        if let Some(revision) = &self.revision {
            revision.adopt(&mut self.builds)?;
        }
        let wasm_only = variants.iter().filter(|variant| variant.is_wasm_only());
        self.wasm_only_builds = wasm_only.map(|variant| variant.label().name).collect();
        for variant in variants {
            let (label, is_module) = (variant.label(), matches!(self.origin, Origin::Module { .. }));
            ensure!(
                self.builds
                    .iter()
                    .all(|build| build.label.as_ref().is_none_or(|known| known.name != label.name)),
                "the build {} is named twice",
                label.name
            );
            let builds =
                self.builds_of(variant, needs).with_context(|| format!("the build {}", label.name))?;
            let usual = match (&self.request.name, variant) {
                (Some(path), Variant::ReadyMade(_)) if is_module && !is_link(path) && *path != label.name => {
                    BuildLabel { side: Side::Usual, name: path.clone() }
                }
                _ => BuildLabel::usual(),
            };
            for build in self.builds.iter_mut().filter(|build| build.label.is_none()) {
                build.label = Some(usual.clone());
            }
            self.builds.extend(builds);
        }
        Ok(())
    }

    /// With `must_compile`, the build that came in a link will not do.
    fn usual_builds(&mut self, needs: Needs, must_compile: bool) -> Result<Vec<Build>> {
        let of_sources = |sources: Vec<Source>| sources.into_iter().map(Build::of_source).collect();
        let builds: Result<Vec<Build>> = match &self.origin {
            Origin::BenchFiles { path, files } => bundle::bench_files(path, files),
            Origin::Course => of_sources(assets::course()?.everything(&Manifest::default(), needs.wasm).0),
            Origin::Lesson(lesson, knobs) => of_sources(lesson.plan(&Manifest::default(), knobs).0),
            Origin::Module { bytes, .. } => Build::all_in(bytes),
            Origin::Snippet { snippet, senders_build: Some(bytes), .. } if !needs.native && !must_compile => {
                snippet::senders_builds(snippet, bytes)
            }
            Origin::Snippet { .. } | Origin::Crate(_) if self.is_compiled() => {
                return self.compile(needs, &Switches::default(), self.request.wasm_targets.clone());
            }
            Origin::Snippet { .. } | Origin::Crate(_) => {
                self.compile(needs, &Switches::default(), BTreeMap::new())
            }
        };
        let description = provenance::describe(&self.request, None);
        Ok(builds?.into_iter().map(|build| Build { description: description.clone(), ..build }).collect())
    }

    /// One for each benchmark file. The usual builds must have been made.
    pub fn builds_of(&mut self, variant: &Variant, needs: Needs) -> Result<Vec<Build>> {
        let usual: Vec<&Build> = self.builds.iter().filter(|build| !build.is_variant()).collect();
        let has_module = self.is_compiled() || matches!(self.origin, Origin::Module { .. });
        ensure!(has_module, "--build needs a crate, a .wasm suite, or a snippet in Rust, C or C++");
        let mut builds = match variant {
            Variant::ReadyMade(path) => vec![variant::ready_made(path, &usual)?],
            // It gets the wasm targets that the usual build needed.
            Variant::Switched(switches) if switches.needs_compiler() || self.named_crate().is_some() => {
                let targets = wasm_targets(usual);
                let (everywhere, _) = switches.parted_by_reach();
                self.compile(needs, if needs.wasm { switches } else { &everywhere }, targets)?
            }
            Variant::Switched(_) => {
                let is_script = |build: &&Build| matches!(build.shareable(), Some(Source::Snippet(_)));
                usual.into_iter().filter(|build| !is_script(build)).cloned().collect()
            }
        };
        if let Variant::Switched(switches) = variant
            && let Some(level) = switches.wasm_opt_level()
        {
            let optimised = |build| variant::with_wasm_opt(build, level, self.request.deadline);
            builds = builds.into_iter().map(optimised).collect::<Result<_>>()?;
        }
        Ok(builds.into_iter().map(|build| Build { label: Some(variant.label()), ..build }).collect())
    }

    /// One for each benchmark file, which gets the wasm target that is given for it.
    pub fn compile(
        &mut self,
        needs: Needs,
        switches: &Switches,
        wasm_targets: BTreeMap<String, WasmTarget>,
    ) -> Result<Vec<Build>> {
        if let Origin::Snippet { snippet, is_from_link: true, .. } = &self.origin
            && self.is_compiled()
        {
            confirm(&snippet.to_toml(), COMPILED, &mut self.request.is_trusted)?;
        }
        let mut request = SuiteRequest { wasm_targets, ..self.request.clone() };
        match &self.origin {
            Origin::Crate(dir) => {
                request.features.named.extend(switches.cargo_features());
                let working_dir = self.revision.as_ref().map_or(dir, |revision| &revision.working_dir);
                package::build(&Crate { dir, working_dir, request: &request, switches }, needs)
            }
            Origin::Snippet { snippet, is_from_link, .. } => {
                // A link's imports must not reach this machine's files.
                let folders =
                    Folders { imports: (!is_from_link).then(|| self.dir()), named_crate: self.named_crate() };
                snippet::builds(snippet, &folders, needs, switches, &request)
            }
            _ => anyhow::bail!("it needs a crate or a snippet to compile"),
        }
    }
}

/// By benchmark file.
pub(crate) fn wasm_targets<'a>(builds: impl IntoIterator<Item = &'a Build>) -> BTreeMap<String, WasmTarget> {
    builds
        .into_iter()
        .filter_map(|build| Some((build.name.clone(), WasmTarget::of(build.module()?))))
        .collect()
}
