//! Everything that `update` can ask the shell to do.

use tickbench_exchange::link::Link;
use tickbench_model::snippet::Snippet;
use tickbench_report::summary::Report;

/// Something to run. A Rust snippet whose link has no module is compiled first.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub link: Link,
    pub natively: bool,
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Run(Box<Task>),
    Stop,
    ListCases(Box<Link>),
    FindCode(Box<Link>, String),
    MeasureClocks {
        natively: bool,
    },
    /// `replace` changes the URL without an entry in the browser's history.
    Navigate {
        fragment: String,
        replace: bool,
    },
    /// Scrolls to the element with this id.
    Reveal(&'static str),
    Store {
        key: String,
        value: Option<String>,
    },
    Download {
        name: String,
        bytes: Vec<u8>,
    },
    Export {
        format: String,
        name: String,
        report: Box<Report>,
        record_json: Option<String>,
    },
    SaveSnippet {
        name: String,
        snippet: Box<Snippet>,
    },
    Copy(String),
    DrawQr(String),
}
