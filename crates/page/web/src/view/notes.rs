//! The presenter's notes: over a slide, or in a window of their own that follows the slides.

use crate::route::Route;
use crate::slides::note_of;
use crate::state::State;
use maud::{Markup, html};
use tickbench_course::Lesson;

const MOMENTS: [&str; 3] = ["Before the run", "After the run", "To close"];
const KEYS: &str = "← → slides · 1 to 3 vote · R run · N next lesson · L lesson before · S short route · F full screen · T notes · Esc leave";

fn notes(state: &State, lesson: &Lesson, slide: &str) -> Markup {
    let text = state.text_of(lesson);
    html! {
        @for (index, (moment, note)) in MOMENTS.iter().zip(text.map_or(&[][..], |text| &text.notes)).enumerate() {
            p.presenters-note aria-current=(index == note_of(slide)) { b { (moment) ". " } (note) }
        }
        p.note { "The usual answer is “" (lesson.choices.get(lesson.expected).map_or("", String::as_str)) "”." }
        p.note { (KEYS) }
    }
}

pub fn over_slide(state: &State, lesson: &Lesson, slide: &str) -> Markup {
    html! { div { @if state.shows_notes {
        aside #notes .panel aria-label="Notes" {
            (notes(state, lesson, slide))
            a href="#/notes" target="_blank" data-do="toggle-notes" { "Open them in a window of their own, which follows the slides" }
        }
    } } }
}

pub fn window(state: &State) -> Markup {
    let route = state.kept.last_slide.as_deref().map(Route::parse);
    let presented = if let Some(Route::Lesson(route)) = &route {
        state.course.lesson(&route.slug).ok().zip(route.slide.as_deref())
    } else {
        None
    };
    html! { @match presented {
        Some((lesson, slide)) => { p.eyebrow { "Notes" } h1 { (lesson.number) ". " (lesson.title) } (notes(state, lesson, slide)) }
        None => { h1 { "Notes" } p { "Present a lesson in another window of this browser, and its notes appear here." } }
    } }
}
