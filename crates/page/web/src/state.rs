//! All that the page knows.

mod lesson;

use crate::compiling::{Builds, Compiler};
use crate::draft::Draft;
use crate::effect::{Effect, Task};
use crate::error::PageError;
use crate::notice::{Notice, Until};
use crate::outcome::{Outcome, Why};
use crate::pictures::Pictures;
use crate::room::Room;
use crate::route::Route;
use crate::storage::{Kept, PastRun};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use tickbench_abi::protocol::Language;
use tickbench_abi::settings::Settings;
use tickbench_course::text::CourseText;
use tickbench_course::{Course, Lesson, NOT_SETTLED};
use tickbench_exchange::link::{Link, LinkError, Subject};
use tickbench_exchange::relay::Local;
use tickbench_exchange::shared;
use tickbench_report::clock::Clocks;
use tickbench_report::listing::Listing;
use tickbench_report::summary::Report;

/// The lesson that the first screen runs.
pub const DEMO_LESSON: &str = "dead-code";

/// What the page's module was started by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Standing {
    #[default]
    Site,
    /// A file that travels. It has one link, no other screen and no storage.
    File,
    /// The same as a figure in somebody else's page.
    Embed,
}

#[derive(Default)]
pub struct State {
    pub standing: Standing,
    /// That of the suite that the site was exported for.
    pub site_title: Option<String>,
    /// What the message being handled has asked of the shell so far.
    pub effects: Vec<Effect>,
    pub course: Rc<Course>,
    /// Once it has come. It is empty if it could not be loaded.
    pub course_text: Option<CourseText>,
    /// The site or the room came with the course's native figures.
    pub has_native_recording: bool,
    pub live_clock: LiveClock,
    pub shows_notes: bool,
    /// The page's URL without its query and fragment.
    pub base_url: String,
    /// The time of the message being handled.
    pub now_unix_ms: u64,
    /// How far the visitor's time is ahead of UTC.
    pub zone_offset_ms: i64,
    pub route: Route,
    pub notice: Option<Notice>,
    /// The notice belongs to the next screen, so navigating must not clear it.
    pub keeps_notice: bool,
    /// Counts changes of screen and of code, so that an answer which comes after one is dropped.
    pub epoch: u64,
    /// Present under `tickbench serve`.
    pub local: Option<Local>,
    pub compiler: Compiler,
    pub builds: Builds,
    /// Present under `tickbench room`.
    pub room: Option<Room>,
    pub clocks: BTreeMap<String, Clocks>,
    pub kept: Kept,
    /// By the time that each run began.
    pub history: BTreeMap<u64, PastRun>,
    /// The editor's draft and its key. It is stored once it is edited.
    pub draft: (u64, Draft),
    /// Counts how often the draft's texts were moved or replaced. Each time, they get new text fields. The browser's
    /// undo history belongs to a field, and would otherwise put one case's code into another.
    pub arrangement: u64,
    /// By position: the cases whose `each` box stays in this arrangement, even when it is emptied.
    pub edited_eaches: BTreeSet<usize>,
    /// By [`State::screen_hash`]: the run that each screen of this tab last showed, which outlasts a reload.
    pub shown_runs: BTreeMap<u64, u64>,
    /// The link in the URL, or that of the earlier run that it names.
    pub shared: Option<Result<Link, LinkError>>,
    pub suite: Option<OpenedSuite>,
    /// The site was made for a suite, which has not arrived yet.
    pub is_suite_loading: bool,
    pub files: Option<Outcome>,
    /// The results of the screens that were left last, by [`State::screen_key`], so that Back finds them.
    pub left_behind: Vec<(String, Outcome)>,
    pub predictions: BTreeMap<String, usize>,
    pub pasted_links: String,
    /// Set while a run goes on, even one that has been told to stop.
    pub running: Option<Running>,
    pub screen: Screen,
    /// A URL, and the width and path of its QR code.
    pub qr: Option<(String, usize, String)>,
}

/// What is forgotten when the visitor goes somewhere else.
#[derive(Default)]
pub struct Screen {
    pub outcome: Option<Outcome>,
    /// That outcome is from an earlier visit to this screen, or from before a presenter began the lesson.
    pub is_outcome_earlier: bool,
    /// The last run was stopped, and none of it is shown.
    pub was_stopped: bool,
    /// Waiting for the presenter to agree that the room's votes and results go too.
    pub is_restart_unconfirmed: bool,
    pub error: Option<String>,
    /// Waiting for the user to agree that it may run with their rights.
    pub unconfirmed: Option<Task>,
    /// Waiting for the compiler to be fetched.
    pub waiting_run: Option<RunRequest>,
    /// The errors in the draft, from compiling it while it is typed.
    pub compiler_said: Option<String>,
    /// The URL to share, or why there is none.
    pub share: Option<Result<String, LinkError>>,
    /// The HTML that embeds that link, or why there is none.
    pub embed: Option<Result<String, &'static str>>,
    pub is_shared_with_results: bool,
    /// The files and variables in that link.
    pub shared_listing: Vec<String>,
    /// The link has compiled cases, and no build of them.
    pub is_shared_unbuilt: bool,
    /// Whether the build is left out of the link. `None` if there is no build.
    pub is_shared_without_build: Option<bool>,
    /// The results before the present run, which come back if it yields none.
    pub replaced: Option<Outcome>,
    /// The draft that was just deleted.
    pub deleted_draft: Option<u64>,
    pub code: Vec<Listing>,
    pub pictures: Pictures,
    pub why: Option<Why>,
    pub extra_rows: usize,
    /// Where presenting was left.
    pub last_slide: Option<String>,
}

/// The page's own clock, as the first screen last read it.
#[derive(Default)]
pub struct LiveClock {
    pub ticks: Vec<(u32, u64)>,
    pub is_asked: bool,
    pub is_paused: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RunRequest {
    Plain,
    Natively,
    WithControl,
}

pub struct Running {
    pub status: String,
    pub progress: f64,
    /// The visitor has left the screen that started it, so what it still reports is not shown.
    pub is_abandoned: bool,
    pub is_own: bool,
    pub input_hash: Option<u64>,
}

pub struct OpenedSuite {
    pub link: Link,
    pub is_served: bool,
    pub cases: Vec<String>,
}

/// A link's settings, without those that Run may add.
fn settings_to_compare(link: &Link) -> Settings {
    link.chosen_settings().iter().filter(|(name, _)| !["seed", "control"].contains(name)).collect()
}

impl State {
    pub fn ask(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Shows a notice until the visitor's next action.
    pub fn tell(&mut self, text: impl ToString) {
        self.notice = Some(text.to_string().into());
    }

    pub fn end_notice(&mut self, event: Until) {
        self.notice.take_if(|notice| notice.until == event);
    }

    pub fn has_course(&self) -> bool {
        self.standing == Standing::Site && !self.course.lessons.is_empty()
    }

    /// The site that links are to open.
    pub fn site_url(&self) -> &str {
        self.local.as_ref().and_then(|local| local.site_url.as_deref()).unwrap_or(&self.base_url)
    }

    /// In a room nothing runs without a click.
    pub fn is_clock_live(&self) -> bool {
        let is_idle = self.running.is_none() && self.screen.outcome.is_none();
        self.route == Route::Home
            && self.standing == Standing::Site
            && self.room.is_none()
            && is_idle
            && !self.live_clock.is_paused
    }

    /// The cases on the screen, in the order that gives each its colour and shape: as its code has them, and then
    /// any others in its results.
    pub fn cases(&self) -> Vec<String> {
        let mut cases = match (self.lesson(), self.shown_link()) {
            (Some(lesson), _) => lesson.cases(&self.knobs_and_settings().0),
            (_, Some(link)) => match (&link.subject, self.course.lesson_of(link)) {
                (Subject::Lesson { knobs, .. }, Some(lesson)) => lesson.cases(knobs),
                _ => shared::cases_in_code(link),
            },
            _ if self.route == Route::Editor => {
                self.draft.1.snippet.cases.iter().map(|case| case.name.clone()).collect()
            }
            _ => Vec::new(),
        };
        let senders = self.shown_link().into_iter().flat_map(|link| &link.runs).flat_map(|run| &run.rows);
        cases.extend(senders.map(|line| line.case.clone()));
        cases.extend(self.outcome().into_iter().flat_map(|outcome| outcome.report.document.cases.clone()));
        cases
    }

    /// Of the run on the screen, once that is over.
    pub fn record_json(&self) -> Option<&str> {
        self.outcome().filter(|_| self.running.is_none())?.record_json.as_deref()
    }

    /// What tells this screen's results from another's.
    pub fn screen_key(&self) -> String {
        match &self.route {
            Route::Lesson(route) => format!("lesson {} {:?}", route.slug, route.values),
            Route::Editor => format!("draft {}", self.draft.0),
            Route::Shared(fragment) => fragment.clone(),
            other => format!("{other:?}"),
        }
    }

    /// A hash of the screen's key, since a link's key may be a megabyte.
    pub fn screen_hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.screen_key().hash(&mut hasher);
        hasher.finish()
    }

    /// Whether the code on the screen is, or may be, somebody else's.
    pub fn is_foreign(&self) -> bool {
        match self.route {
            Route::Shared(_) => true,
            Route::Past(id) => !self.history.get(&id).is_some_and(|run| run.is_own),
            Route::Editor => self.draft.1.is_from_link,
            _ => false,
        }
    }

    pub fn shown_draft(&self) -> Option<u64> {
        (self.route == Route::Editor).then_some(self.draft.0)
    }

    /// Whether the screen has code beside its results, under one toolbar.
    pub fn is_workbench(&self) -> bool {
        self.route == Route::Editor || self.shown_link().is_some()
    }

    /// Gives a link the module that it left to this site.
    pub fn complete_shared_link(&mut self) {
        if let (Some(Ok(link)), Some(suite)) = (&mut self.shared, &self.suite) {
            link.take_module_from(&suite.link);
        }
    }

    /// Whether the code or its settings were edited after the results were measured.
    pub fn is_stale(&self) -> bool {
        match self.screen.outcome.as_ref().filter(|_| self.lesson().is_none()) {
            Some(Outcome { link: Some(ran), .. }) => !self.runnable().is_ok_and(|now| {
                now.has_same_code(ran) && settings_to_compare(&now) == settings_to_compare(ran)
            }),
            Some(Outcome { input_hash: Some(ran), .. }) if self.is_workbench() => {
                self.input_hash() != Some(*ran)
            }
            _ => false,
        }
    }

    /// A hash of the code and the settings that Run would run.
    pub fn input_hash(&self) -> Option<u64> {
        let (link, mut hasher) = (self.runnable().ok()?, DefaultHasher::new());
        match &link.subject {
            Subject::Snippet(snippet) => serde_json::to_string(&snippet.code_only()).ok().hash(&mut hasher),
            _ => link.module.hash(&mut hasher),
        }
        for setting in settings_to_compare(&link).iter() {
            setting.hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    /// Whether more rounds can be added to the results on the screen. Results from another day cannot be extended.
    pub fn can_keep_measuring(&self) -> bool {
        let is_open = |outcome: &Outcome| {
            let is_unsettled = outcome.finding.as_ref().is_some_and(|finding| finding.effect == NOT_SETTLED);
            outcome.link.is_some()
                && (outcome.is_partial || is_unsettled || outcome.report.document.more_forks.is_some())
        };
        let is_current = self.running.is_none() && !self.is_stale() && !matches!(self.route, Route::Past(_));
        is_current && self.screen.outcome.as_ref().is_some_and(is_open)
    }

    /// The runs that came in the link on the screen, with the visitor's own beside them.
    pub fn senders_report(&self) -> Option<Report> {
        let link = self.shown_link().filter(|link| !link.runs.is_empty())?;
        let own =
            self.outcome().and_then(|outcome| outcome.link.as_ref()).filter(|own| own.has_same_code(link));
        let mut report = shared::report(self.title_of(link), &link.runs, own.map_or(&[], |own| &own.runs));
        crate::wording::reword(&mut report.document);
        Some(report)
    }

    pub fn title_of<'a>(&'a self, link: &'a Link) -> &'a str {
        self.course.lesson_of(link).map_or(link.title(), |lesson| &lesson.title)
    }

    /// The history, with any runs that the first release stored and that have not yet been moved.
    pub fn past_runs(&self) -> BTreeMap<u64, &PastRun> {
        self.kept.old_runs.iter().chain(&self.history).map(|(id, run)| (*id, run)).collect()
    }

    /// The link in the URL, or the suite, whichever is on the screen.
    pub fn shown_link(&self) -> Option<&Link> {
        match self.route {
            Route::Shared(_) | Route::Past(_) => self.shared.as_ref()?.as_ref().ok(),
            Route::Suite => Some(&self.suite.as_ref()?.link),
            _ => None,
        }
    }

    pub fn settings(&self) -> Settings {
        match (&self.route, self.shown_link()) {
            (Route::Editor, _) => self.draft.1.snippet.settings(),
            (_, Some(link)) => link.settings.clone(),
            _ => self.knobs_and_settings().1,
        }
    }

    /// What Run would run, with no results in it.
    pub fn runnable(&self) -> Result<Link, PageError> {
        if let Some(lesson) = self.lesson() {
            let (knobs, settings) = self.knobs_and_settings();
            return Ok(Link::new(lesson.subject(&knobs), None, settings));
        }
        let mut link = match self.route {
            Route::Editor => Link::new(Subject::Snippet(self.draft.1.finished()?), None, Settings::default()),
            _ => Link { runs: Vec::new(), ..self.shown_link().ok_or(PageError::NothingToRun)?.clone() },
        };
        match &mut link.subject {
            Subject::Snippet(snippet) => {
                snippet.check()?;
                link.module = link.module.or_else(|| self.builds.joined(snippet, self.shown_draft()));
            }
            Subject::Lesson { slug, code, .. } => *code = self.course.lesson(slug)?.code_checksum,
            Subject::Course | Subject::Suite(_) => {}
        }
        Ok(link)
    }

    pub fn can_run_natively(&self) -> bool {
        let Some(local) = &self.local else { return false };
        match (&self.route, self.shown_link().map(|link| &link.subject)) {
            (Route::Editor, _) => self.draft.1.snippet.has_language(Language::is_compiled),
            (_, Some(Subject::Snippet(snippet))) => snippet.has_language(Language::is_compiled),
            (_, Some(Subject::Suite(_))) => self.is_showing_served() && local.served_runs_natively,
            (_, Some(Subject::Lesson { slug, .. })) => {
                self.course.lesson(slug).is_ok_and(Lesson::runs_natively)
            }
            (_, Some(Subject::Course)) => true,
            (_, None) => self.lesson().is_some_and(Lesson::runs_natively),
        }
    }

    /// Whether the command may sample the code on the screen. That happens outside the sandbox, so only code
    /// of the user's own or of the course is offered.
    pub fn may_profile(&self) -> bool {
        self.can_run_natively() && !self.is_foreign()
    }

    /// Tuning also happens outside the sandbox, and needs Rust source.
    pub fn may_tune(&self) -> bool {
        let has_source = |link: Link| {
            matches!(link.subject, Subject::Snippet(_) | Subject::Suite(_))
                && !link.has_language(|language| !language.is_compiled())
        };
        self.may_profile() && self.runnable().is_ok_and(has_source)
    }

    pub fn is_attending(&self) -> bool {
        self.room.as_ref().is_some_and(|room| !room.is_presenter)
    }

    pub fn is_hosting(&self) -> bool {
        self.room.as_ref().is_some_and(|room| room.is_presenter)
    }

    pub fn is_showing_served(&self) -> bool {
        self.route == Route::Suite && self.suite.as_ref().is_some_and(|suite| suite.is_served)
    }

    /// The results on the screen.
    pub fn outcome(&self) -> Option<&Outcome> {
        if self.route == Route::Open { self.files.as_ref() } else { self.screen.outcome.as_ref() }
    }
}
