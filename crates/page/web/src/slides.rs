//! What presenter mode shows of a lesson, one idea on each slide. `update` counts them and `view` draws them.

use crate::route::{LessonRoute, Route};
use crate::state::State;
use tickbench_course::{Course, Lesson};
use tickbench_model::snippet::{Snippet, SnippetCase};

/// What fits a screen.
const CODE_LINES: usize = 22;
const CODE_COLUMNS: usize = 62;
/// The lines of code that a pane's heading and border take.
const PANE_FRAME_LINES: usize = 3;

pub enum Slide<'a> {
    Intro,
    Code {
        group: &'a str,
        snippet: &'a Snippet,
        panes: Vec<Pane<'a>>,
    },
    Question,
    Run,
    /// The votes and results of a room.
    Room,
    /// Of the lesson's picture.
    Step(usize),
    BesideNative,
    Why,
    Fix,
    /// After the last lesson of a route.
    End,
}

pub enum Pane<'a> {
    Setup,
    Case(&'a SnippetCase),
}

pub const FIRST: &str = "title";
pub const RUN: &str = "run";
pub const LAST: &str = "fix";

impl Slide<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Slide::Intro => FIRST,
            Slide::Code { .. } => "code",
            Slide::Question => "question",
            Slide::Run => RUN,
            Slide::Room => "room",
            Slide::Step(_) | Slide::BesideNative => "result",
            Slide::Why => "why",
            Slide::Fix => LAST,
            Slide::End => "end",
        }
    }
}

/// The URL names a slide by its kind, as `code` or `result-2`, since knobs and runs change how many there are.
pub fn name_of(slides: &[Slide], position: usize) -> String {
    let kind = slides[position].kind();
    match slides[..position].iter().filter(|slide| slide.kind() == kind).count() {
        0 => kind.into(),
        before => format!("{kind}-{}", before + 1),
    }
}

/// The slide of that name, or the nearest of its kind. The first release's bookmarks hold a number.
pub fn position_of(slides: &[Slide], name: &str) -> usize {
    if let Ok(number) = name.parse::<usize>() {
        return number.clamp(1, slides.len()) - 1;
    }
    let kind = name.split('-').next().unwrap_or_default();
    let last_of = |kind: &str| slides.iter().rposition(|slide| slide.kind() == kind);
    let exact = (0..slides.len()).find(|&position| name_of(slides, position) == name);
    exact.or(last_of(kind)).or(last_of(&for_attendees(name))).unwrap_or(0)
}

/// While the presenter shows results, attendees stay where they can run and see their own.
pub fn for_attendees(name: &str) -> String {
    if name == "room" || name.starts_with("result") { RUN } else { name }.to_owned()
}

/// Where the audience follows along: the live room, or else this lesson and its knobs, and at the end the course.
pub fn room_url(state: &State) -> Option<String> {
    if let Some(room) = &state.room {
        return Some(room.board()?.attendees_url.clone());
    }
    let Route::Lesson(route @ LessonRoute { slide: Some(_), .. }) = &state.route else { return None };
    if matches!(current(state), Some(Slide::End)) {
        return Some(format!("{}#/course", state.base_url));
    }
    let for_reading = LessonRoute { slide: None, is_short_route: false, ..route.clone() };
    Some(state.base_url.clone() + &for_reading.fragment())
}

/// The address of the short route's first slide.
pub fn short_route(course: &Course) -> Option<String> {
    let first = course.lessons.iter().find(|lesson| lesson.is_on_short_route)?;
    Some(LessonRoute::at_slide(&first.slug, FIRST, true).fragment())
}

pub fn slides<'a>(state: &'a State, lesson: &'a Lesson) -> Vec<Slide<'a>> {
    let mut slides = vec![Slide::Intro];
    if let Some((group, snippet)) = lesson.shown_code(&state.knobs_and_settings().0).into_iter().next() {
        slides.extend(panes_by_slide(snippet).into_iter().map(|panes| Slide::Code { group, snippet, panes }));
    }
    slides.extend([Slide::Question, Slide::Run]);
    slides.extend(state.is_hosting().then_some(Slide::Room));
    slides.extend((0..state.lesson_text().map_or(0, |text| text.steps_html.len())).map(Slide::Step));
    slides.extend(state.has_native().then_some(Slide::BesideNative));
    slides.extend([Slide::Why, Slide::Fix]);
    slides.extend(other_lesson(state, 1).is_none().then_some(Slide::End));
    slides
}

/// The one on the screen, in presenter mode.
pub fn current(state: &State) -> Option<Slide<'_>> {
    let (name, mut slides) = (state.slide()?, slides(state, state.lesson()?));
    Some(slides.swap_remove(position_of(&slides, name)))
}

/// The next lesson of the route that is being presented, or the one before.
pub fn other_lesson(state: &State, by: i32) -> Option<&Lesson> {
    let (Route::Lesson(route), Some(current)) = (&state.route, state.lesson()) else { return None };
    let mut lessons =
        state.course.lessons.iter().filter(|lesson| lesson.is_on_short_route || !route.is_short_route);
    match by > 0 {
        true => lessons.find(|other| other.number > current.number),
        false => lessons.rfind(|other| other.number < current.number),
    }
}

/// Which of a lesson's three notes goes with the slide of this name.
pub fn note_of(name: &str) -> usize {
    match for_attendees(name).as_str() {
        RUN => 1,
        "why" | LAST | "end" => 2,
        _ => 0,
    }
}

impl<'a> Pane<'a> {
    fn code(&self, snippet: &'a Snippet) -> &'a str {
        match self {
            Pane::Setup => &snippet.setup,
            Pane::Case(case) => &case.code,
        }
    }

    /// In lines, with those that are broken.
    fn height(&self, snippet: &'a Snippet) -> usize {
        let lines = self.code(snippet).lines().map(|line| line.chars().count().div_ceil(CODE_COLUMNS).max(1));
        lines.sum::<usize>() + PANE_FRAME_LINES
    }
}

/// How much larger than usual a slide's code can be and still fit.
pub fn magnification(snippet: &Snippet, panes: &[Pane]) -> f64 {
    const MOST: f64 = 1.6;
    let lines: usize = panes.iter().map(|pane| pane.height(snippet)).sum();
    let columns =
        panes.iter().flat_map(|pane| pane.code(snippet).lines()).map(|line| line.chars().count()).max();
    (CODE_LINES as f64 / lines as f64).min(CODE_COLUMNS as f64 / columns.unwrap_or(1) as f64).clamp(1.0, MOST)
}

fn panes_by_slide(snippet: &Snippet) -> Vec<Vec<Pane<'_>>> {
    let is_setup_shown = !snippet.setup.is_empty() && Pane::Setup.height(snippet) <= CODE_LINES;
    let panes = is_setup_shown.then_some(Pane::Setup).into_iter().chain(snippet.cases.iter().map(Pane::Case));
    let (mut slides, mut lines_used) = (Vec::<Vec<Pane>>::new(), 0);
    for pane in panes {
        let lines = pane.height(snippet);
        lines_used += lines;
        match slides.last_mut().filter(|_| lines_used <= CODE_LINES) {
            Some(slide) => slide.push(pane),
            None => {
                slides.push(vec![pane]);
                lines_used = lines;
            }
        }
    }
    slides
}
