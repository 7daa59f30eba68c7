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
    pub fn new(slug: &str, slide: Option<&str>) -> LessonRoute {
        LessonRoute { slug: slug.to_owned(), slide: slide.map(str::to_owned), ..LessonRoute::default() }
    }

    fn parse(slug: &str, query: &str) -> LessonRoute {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs = query
            .split(['&', '?'])
            .filter(|pair| !pair.is_empty())
            .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let mut values: BTreeMap<String, String> =
            pairs.map(|(name, value)| (decode(name), decode(value))).collect();
        let (slide, is_short_route) =
            (values.remove("present"), values.remove("route").as_deref() == Some("short"));
        LessonRoute { slug: slug.to_owned(), values, slide, is_short_route }
    }

    pub fn fragment(&self) -> String {
        let values = self.values.iter().map(|(name, value)| {
            format!("{}={}", utf8_percent_encode(name, ESCAPED), utf8_percent_encode(value, ESCAPED))
        });
        let query = values
            .chain(self.is_short_route.then(|| "route=short".to_owned()))
            .chain(
                self.slide.as_ref().map(|slide| format!("present={}", utf8_percent_encode(slide, ESCAPED))),
            )
            .collect::<Vec<_>>()
            .join("&");
        format!("#/lesson/{}{}{query}", self.slug, if query.is_empty() { "" } else { "?" })
    }
}
