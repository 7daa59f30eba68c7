//! The lessons, as data. docs/course.md describes the files that they are built from.

use crate::claim::{Claim, Support};
use serde::Deserialize;
use std::collections::BTreeMap;
use tickbench_abi::protocol::{Language, Manifest};
use tickbench_abi::settings::{PARAM_PREFIX, Settings};
use tickbench_engine::layout::Part;
use tickbench_exchange::link::{Link, Subject};
use tickbench_model::record::{Finding, Record};
use tickbench_model::side::BuildLabel;
use tickbench_model::snippet::{Snippet, Value};
use tickbench_model::source::{Source, THREADS_FILE};
use tickbench_report::results::Results;

/// A finding's `effect` when the run shows neither the effect nor its absence.
pub const NOT_SETTLED: &str = "not settled";
const UNSETTLED: &str =
    "This run does not settle it: an interval is too wide, or something that it needs was not measured.";
const DROPPED_OUT: &str = "This device dropped out before the lesson was over.";
const REVERSED: &str =
    "This run went the other way ({effect}). The effect depends on the knobs, the engine and the processor.";

/// The value of each knob that has been turned.
pub type Knobs = tickbench_abi::protocol::Params;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Course {
    pub lessons: Vec<Lesson>,
    /// What the editor offers to start from.
    pub examples: Vec<Snippet>,
}

/// What it takes to run a lesson and judge it. Its prose is a [`crate::text::LessonText`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub slug: String,
    pub number: u32,
    pub code_checksum: u32,
    pub theme: String,
    pub title: String,
    pub question: String,
    pub choices: Vec<String>,
    /// The choice that is right when the claim holds.
    pub expected: usize,
    pub claim: Claim,
    /// The conclusion when the claim holds, and when it does not. `{effect}` is the measured size, and
    /// cases stand in backticks.
    pub shown: String,
    pub absent: String,
    /// In place of the usual words for a run that does not settle it.
    pub unsettled: Option<String>,
    #[serde(default)]
    pub is_on_short_route: bool,
    /// The lesson's explanation rests on counts. So the page opens "Why?" after the run, and the command adds
    /// `--counters`.
    #[serde(default)]
    pub shows_evidence: bool,
    /// The lesson ends in the editor.
    #[serde(default)]
    pub ends_in_editor: bool,
    /// The title of an example that the lesson's last step opens there.
    #[serde(default)]
    pub ends_in_example: Option<String>,
    /// Cases to mark as the wrong way and the right way.
    #[serde(default)]
    pub wrong: Vec<String>,
    #[serde(default)]
    pub right: Vec<String>,
    /// The site's file that holds its Rust, if that is not in the course's suite. It runs only as wasm.
    pub own_module: Option<String>,
    /// Other builds of that module, to compare it with: each one's file, by its switches.
    #[serde(default)]
    pub builds: BTreeMap<String, String>,
    /// The groups whose threads share memory. In wasm they come from the course's module with threads.
    #[serde(default)]
    pub with_threads: Vec<String>,
    /// The code of each group that the parts name. For Rust it is cut from the suite's source.
    pub code: BTreeMap<String, Snippet>,
    #[serde(default, rename = "part")]
    pub parts: Vec<LessonPart>,
    #[serde(default, rename = "knob")]
    pub knobs: Vec<Knob>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LessonPart {
    pub label: String,
    pub groups: Vec<String>,
    #[serde(default)]
    pub settings: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Knob {
    /// The setting that it sets, which is also its name in the URL.
    pub setting: String,
    pub label: String,
    /// Each value with its label. The first is the default; an empty one leaves the setting alone.
    pub values: Vec<(String, String)>,
    /// The labels of the parts that it applies to; all of them if empty.
    #[serde(default)]
    pub parts: Vec<String>,
}

impl Knob {
    pub fn value<'a>(&'a self, knobs: &'a Knobs) -> &'a str {
        knobs.get(&self.setting).unwrap_or(&self.values[0].0)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CourseError {
    #[error("the course is unreadable: {0}")]
    Unreadable(serde_json::Error),
    #[error("there is no lesson \"{0}\"")]
    NoSuchLesson(String),
}

impl Course {
    pub fn from_json(json: &[u8]) -> Result<Course, CourseError> {
        serde_json::from_slice(json).map_err(CourseError::Unreadable)
    }

    pub fn lesson(&self, slug: &str) -> Result<&Lesson, CourseError> {
        let lesson = self.lessons.iter().find(|lesson| lesson.slug == slug);
        lesson.ok_or_else(|| CourseError::NoSuchLesson(slug.into()))
    }

    pub fn lesson_of(&self, link: &Link) -> Option<&Lesson> {
        if let Subject::Lesson { slug, .. } = &link.subject { self.lesson(slug).ok() } else { None }
    }

    /// Drops the knobs that a link of the first release wrote out at their default.
    pub fn tidy(&self, mut link: Link) -> Link {
        if let Subject::Lesson { slug, knobs, .. } = &mut link.subject
            && let Ok(lesson) = self.lesson(slug)
        {
            *knobs = lesson.turned(knobs);
        }
        link
    }

    /// Every benchmark of the course, each as its code declares it. `suite` describes source 0.
    pub fn everything(&self, suite: &Manifest, with_snippets: bool) -> (Vec<Source>, Vec<Part>) {
        let mut sources = vec![Source::Course];
        let mut manifest = suite.clone();
        let has_own_source =
            |name: &String| self.lessons.iter().any(|lesson| lesson.with_threads.contains(name));
        manifest.groups.retain(|group| !(with_snippets && has_own_source(&group.name)));
        let mut parts = vec![Part { manifest, ..Part::default() }];
        for lesson in self.lessons.iter().filter(|_| with_snippets) {
            for (source, manifest) in lesson.code.keys().filter_map(|group| lesson.own_source(group)) {
                parts.push(Part { source: sources.len(), manifest, ..Part::default() });
                sources.push(source);
            }
        }
        (sources, parts)
    }
}

fn not_settled(conclusion: &str) -> Finding {
    Finding { held: false, effect: NOT_SETTLED.into(), conclusion: conclusion.into(), ratio: None }
}

impl Lesson {
    /// What a run needs to show the lesson's evidence where there is no "Why?" panel.
    pub fn evidence_settings(&self) -> Settings {
        self.shows_evidence.then_some(("counters", "true")).into_iter().collect()
    }

    /// The conclusion that the measurement on one target supports.
    pub fn finding(&self, results: &Results, target: usize) -> Finding {
        let ratio = self.claim.ratio(results, target);
        let Some((support, effect)) = self.claim.measure(results, target) else {
            return Finding { ratio, ..not_settled(self.unsettled.as_deref().unwrap_or(UNSETTLED)) };
        };
        let text = match support {
            Support::Shown => &self.shown,
            Support::Absent => &self.absent,
            Support::Reversed => REVERSED,
        };
        let conclusion = text.replace("{effect}", &effect);
        Finding { held: support == Support::Shown, effect, conclusion, ratio }
    }

    /// One for each target, unless none of them finished.
    pub fn findings(&self, record: &Record, finished_targets: &[usize]) -> Vec<Finding> {
        if finished_targets.is_empty() {
            return Vec::new();
        }
        let results = Results::of(record);
        let finding = |target| match finished_targets.contains(&target) {
            true => self.finding(&results, target),
            false => not_settled(DROPPED_OUT),
        };
        (0..record.targets.len()).map(finding).collect()
    }

    pub fn subject(&self, knobs: &Knobs) -> Subject {
        Subject::Lesson { slug: self.slug.clone(), knobs: self.turned(knobs), code: self.code_checksum }
    }

    /// The knobs that differ from their defaults, so that each state of a lesson has one URL.
    pub fn turned(&self, knobs: &Knobs) -> Knobs {
        let is_default = |name: &str, value: &str| {
            self.knobs.iter().any(|knob| knob.setting == name && knob.values[0].0 == value)
        };
        knobs.clone().into_iter().filter(|(name, value)| !is_default(name, value)).collect()
    }

    /// The source of a group that is not in the course's suite, and its cases.
    fn own_source(&self, group: &str) -> Option<(Source, Manifest)> {
        let mut snippet = self.code.get(group)?.clone();
        snippet.cases.iter_mut().for_each(|case| case.name = format!("{group}/{}", case.name));
        if snippet.language == Language::Rust {
            // Its params are not cut from its source, but its parts give them all.
            snippet.params = self.editable(group, &Knobs::default())?.params;
        }
        let mut manifest = snippet.manifest();
        manifest.groups[0].name = group.to_owned();
        let source = if self.with_threads.iter().any(|name| name == group) {
            Source::OfLesson(THREADS_FILE.into())
        } else if snippet.language == Language::Rust {
            Source::OfLesson(self.own_module.clone()?)
        } else {
            Source::Snippet(snippet)
        };
        Some((source, manifest))
    }

    pub fn runs_natively(&self) -> bool {
        self.own_module.is_none() && self.code.values().any(|code| code.language == Language::Rust)
    }

    fn settings(&self, part: &LessonPart, knobs: &Knobs) -> Settings {
        let mut settings = Settings::default();
        part.settings.iter().for_each(|(name, value)| settings.set(name, value));
        let applies = |knob: &&Knob| {
            (knob.parts.is_empty() || knob.parts.contains(&part.label)) && !knob.value(knobs).is_empty()
        };
        self.knobs.iter().filter(applies).for_each(|knob| settings.set(&knob.setting, knob.value(knobs)));
        settings
    }

    /// What the lesson runs. `suite` describes source 0, the course's suite.
    pub fn plan(&self, suite: &Manifest, knobs: &Knobs) -> (Vec<Source>, Vec<Part>) {
        let (mut sources, mut parts) = (vec![Source::Course], Vec::new());
        for (part, name) in
            self.parts.iter().flat_map(|part| part.groups.iter().map(move |name| (part, name)))
        {
            let (source, manifest) = match self.own_source(name) {
                Some((source, manifest)) => {
                    sources.push(source);
                    (sources.len() - 1, manifest)
                }
                None => {
                    let groups = suite.groups.iter().filter(|group| group.name == *name).cloned().collect();
                    (0, Manifest { groups, ..Manifest::default() })
                }
            };
            let usual = Part {
                source,
                manifest,
                settings: self.settings(part, knobs),
                label: Some(part.label.clone()),
                build: (!self.builds.is_empty()).then(BuildLabel::usual),
                ..Part::default()
            };
            parts.push(usual.clone());
            for (switches, file) in &self.builds {
                let build = Some(BuildLabel::variant(switches.clone()));
                parts.push(Part { source: sources.len(), build, ..usual.clone() });
                sources.push(Source::OfLesson(file.clone()));
            }
        }
        (sources, parts)
    }

    /// The code of each group that runs with these knobs, in the order of the parts.
    pub fn shown_code(&self, knobs: &Knobs) -> Vec<(&str, &Snippet)> {
        let mut shown: Vec<(&str, &Snippet)> = Vec::new();
        for part in &self.parts {
            // A knob chooses among a part's groups with a filter of the form ^group/.
            let filter = self.settings(part, knobs).get("filter").map(str::to_owned);
            let chosen = part.groups.iter().find(|name| filter == Some(format!("^{name}/")));
            for name in part.groups.iter().filter(|name| chosen.is_none_or(|chosen| chosen == *name)) {
                let is_new = shown.iter().all(|(known, _)| known != name);
                shown.extend(self.code.get(name).filter(|_| is_new).map(|code| (name.as_str(), code)));
            }
        }
        shown
    }

    /// The cases of that code, in the order that gives each its colour and shape.
    pub fn cases(&self, knobs: &Knobs) -> Vec<String> {
        let mut names = Vec::new();
        for (group, code) in self.shown_code(knobs) {
            names.extend(code.cases.iter().map(|case| format!("{group}/{}", case.name)));
        }
        names
    }

    /// A group's code as a snippet for the editor, with the params and settings that its last part gives it.
    pub fn editable(&self, group: &str, knobs: &Knobs) -> Option<Snippet> {
        let mut snippet = Snippet { title: self.title.clone(), ..self.code.get(group)?.clone() };
        let settings = self
            .settings(self.parts.iter().rfind(|part| part.groups.iter().any(|name| name == group))?, knobs);
        for (name, values) in
            settings.iter().filter_map(|(name, values)| Some((name.strip_prefix(PARAM_PREFIX)?, values)))
        {
            let value = |text: &str| {
                serde_json::from_slice(text.as_bytes())
                    .unwrap_or_else(|_| Value::Text(text.trim().to_owned()))
            };
            snippet.params.insert(name.to_owned(), values.split(',').map(value).collect());
        }
        // Patterns choose among the lesson's groups, by names that the snippet does not have.
        let is_kept = |name: &str| !name.starts_with(PARAM_PREFIX) && !["filter", "exclude"].contains(&name);
        let kept = settings.iter().filter(|(name, _)| is_kept(name));
        snippet.settings.extend(kept.map(|(name, value)| (name.to_owned(), Value::Text(value.into()))));
        Some(snippet)
    }
}
