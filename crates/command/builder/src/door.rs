//! Everything that may leave this machine passes through here, which hides the home folder. Links, sites and rooms are
//! made from a [`link`], and records, baselines, histories, reports and comments from a [`record`].

use crate::home::Home;
use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::outgoing::{CARRIES, listing};
use tickbench_model::record::Record;
use tickbench_os::say;
use tickbench_report::render::printable;

/// A record in which the home folder is hidden. No other kind can be saved.
pub struct ClearedRecord(Record);

impl std::ops::Deref for ClearedRecord {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.0
    }
}

/// Its own link must have passed [`link`].
pub fn record(mut record: Record) -> ClearedRecord {
    let link = record.link.take();
    ClearedRecord(Record { link, ..without_home(record) })
}

/// For what the command hands to its own page, which makes records and links of it.
pub fn without_home<T: Serialize + DeserializeOwned>(value: T) -> T {
    Home::of_user().hidden_in(value)
}

/// Lists what it carries. Code that names the home folder is refused, since other text would make it other code.
pub fn link(link: Link) -> Result<Link> {
    let home = Home::of_user();
    let subject = match link.subject {
        Subject::Suite(title) => Subject::Suite(home.hidden_in_text(&title)),
        subject => subject,
    };
    let code = [&serde_json::to_vec(&subject)?[..], link.module.as_deref().unwrap_or_default()];
    ensure!(
        !code.iter().any(|code| home.is_named_in(code)),
        "the code holds the path of your home folder, which would tell its readers your name. Write that path as a relative one"
    );
    let link =
        Link { subject, settings: home.hidden_in(link.settings), runs: home.hidden_in(link.runs), ..link };
    let lines = listing(&link);
    if !lines.is_empty() {
        say!("{CARRIES}");
        lines.iter().for_each(|line| say!("  {}", printable(line)));
    }
    Ok(link)
}
