//! What the URL's fragment says to show.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::collections::BTreeMap;
use tickbench_exchange::link::looks_like_link;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b',');

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Route {
    #[default]
    Home,
    Clock,
    Course,
    Lesson(LessonRoute),
    Editor,
    Open,
    /// The suite that was dropped on the page, or that the site was made for.
    Suite,
    /// A link, as it came.
    Shared(String),
    /// A run in the history.
    Past(u64),
    /// A room's door, with its QR code.
    Room,
    /// The presenter's notes, for the slide that another window shows.
    Notes,
    /// Measuring for the command.
    Agent,
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LessonRoute {
    pub slug: String,
    /// Knobs and settings.
    pub values: BTreeMap<String, String>,
    /// In presenter mode, the name of the slide on the screen.
    pub slide: Option<String>,
    /// Presenter mode goes on only to the lessons of the short route.
    pub is_short_route: bool,
}

impl Route {
    /// Whether the two differ in no more than the slide.
    pub fn is_same_run_as(&self, other: &Route) -> bool {
        match (self, other) {
            (Route::Lesson(own), Route::Lesson(other)) => {
                (&own.slug, &own.values) == (&other.slug, &other.values)
            }
            (own, other) => own == other,
        }
    }

    pub fn parse(fragment: &str) -> Route {
        let fragment = fragment.trim_start_matches('#');
        let (path, query) = fragment.split_once('?').unwrap_or((fragment, ""));
        // A chat program may take the punctuation after a link for part of it.
        match path.trim_end_matches(['/', '.', ')', ',']).strip_prefix('/').unwrap_or(path) {
            "" | "/" => Route::Home,
            "clock" => Route::Clock,
            "course" => Route::Course,
            "editor" => Route::Editor,
            "open" => Route::Open,
            "suite" => Route::Suite,
            "room" => Route::Room,
            "notes" => Route::Notes,
            "agent" => Route::Agent,
            path if path.starts_with("run/") => {
                path["run/".len()..].parse().map_or(Route::Unknown(fragment.to_owned()), Route::Past)
            }
            path => match path.strip_prefix("lesson/") {
                Some(slug) => Route::Lesson(LessonRoute::parse(slug, query.trim_end_matches(['.', ')']))),
                None if looks_like_link(fragment) => Route::Shared(fragment.to_owned()),
                None => Route::Unknown(fragment.to_owned()),
            },
        }
    }
}

impl LessonRoute {
    pub fn at_slide(slug: &str, slide: &str, is_short_route: bool) -> LessonRoute {
        LessonRoute { slug: slug.into(), values: BTreeMap::new(), slide: Some(slide.into()), is_short_route }
    }

    fn parse(slug: &str, query: &str) -> LessonRoute {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut values = BTreeMap::new();
        for pair in query.split(['&', '?']).filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            values.insert(decode(name), decode(value));
        }
        let slide = values.remove("present");
        let is_short_route = values.remove("route").as_deref() == Some("short");
        LessonRoute { slug: slug.to_owned(), values, slide, is_short_route }
    }

    pub fn fragment(&self) -> String {
        let encode = |text| utf8_percent_encode(text, ESCAPED);
        let mut pairs: Vec<String> =
            self.values.iter().map(|(name, value)| format!("{}={}", encode(name), encode(value))).collect();
        pairs.extend(self.is_short_route.then(|| "route=short".to_owned()));
        pairs.extend(self.slide.as_ref().map(|slide| format!("present={}", encode(slide))));
        let query = pairs.join("&");
        format!("#/lesson/{}{}{query}", self.slug, if query.is_empty() { "" } else { "?" })
    }
}
