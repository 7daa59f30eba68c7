//! Reads a report as its reader would, and holds its words against the figures beside them.

use regex_lite::Regex;
use serde_json::Value;
use std::sync::LazyLock;
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Interval;
use tickbench_report::render::{Format, render};
use tickbench_report::summary::Report;

fn pattern(text: &str) -> Regex {
    Regex::new(&text.replace('N', r"(\d[\d,]*(?:\.\d+)?)")).unwrap()
}

static TAGS: LazyLock<Regex> = LazyLock::new(|| pattern("<[^>]*>"));
static UNSURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:can't tell \(|it may take )N to N"));
static SURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"× as (?:long|fast)(?: as [^.:;×(]*)? \(N to N"));
static NONSENSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(0 to 0\)|\d\.\d+ calls|\binf\b"));

fn verdict_of(low: f64, high: f64, threshold: f64) -> Verdict {
    Verdict::of(Some(Interval { estimate: low, bounds: Some((low, high)) }), threshold)
}

/// For a report of one target.
pub fn assert_words_fit_figures(report: &Report, threshold: f64) {
    let json: Value = serde_json::from_str(&render(Format::Json, report, None).unwrap()).unwrap();
    let comparisons = json["comparisons"].as_array().unwrap();
    for format in [Format::Text, Format::Details, Format::Markdown, Format::Html, Format::Svg] {
        let text = render(format, report, None).unwrap();
        let text = TAGS.replace_all(text.rsplit("</style>").next().unwrap(), "");
        let number = |digits: &str| digits.replace(',', "").parse().unwrap();
        for (phrase, expected) in [(&UNSURE, Verdict::Unsure), (&SURE, Verdict::Slower)] {
            for found in phrase.captures_iter(&text) {
                let read = verdict_of(number(&found[1]), number(&found[2]), threshold);
                assert_eq!(read, expected, "{format:?} says: {}", &found[0]);
            }
        }
        assert!(!NONSENSE.is_match(&text), "{text}");
        assert!(format != Format::Svg || !text.contains('`'), "{text}");
        assert!(!text.contains("% confidence)") || text.contains("unless they name another level"), "{text}");
    }
    for comparison in comparisons {
        let ratio = &comparison[if comparison["basis"] == "mean" { "ratio" } else { "typical" }];
        let bounds = ratio["low"].as_f64().zip(ratio["high"].as_f64());
        let read = bounds.map_or(Verdict::Unsure, |(low, high)| verdict_of(low, high, threshold));
        assert_eq!(comparison["verdict"], read.code(), "{comparison}");
    }
}
