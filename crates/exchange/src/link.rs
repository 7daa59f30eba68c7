//! A benchmark, its settings and its results in a URL's fragment: `tb1.LENGTH.PAYLOAD.CHECKSUM`.
//!
//! The length comes first to tell a link that was cut from one that was damaged. The checksum comes
//! last because chat programs drop a trailing `-` or `_`, and hex has neither.

use crate::shared::SharedRun;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::settings::Settings;
use tickbench_model::snippet::Snippet;

pub const COURSE_TITLE: &str = "The tickbench course";
const VERSION: u32 = 1;
/// Longer links work in browsers, but some chat programs cut them.
pub const COMFORTABLE_CHARS: usize = 2_000;
/// Firefox refuses a URL of more than 1 MiB.
pub const MAX_LINK_CHARS: usize = 1_000_000;
pub const MAX_INFLATED_BYTES: usize = 4 << 20;
/// Without a table, which would be a noticeable part of the page's download.
const CRC: crc::Crc<u32, crc::NoTable> = crc::Crc::<u32, crc::NoTable>::new(&crc::CRC_32_ISO_HDLC);
const CHECKSUM_CHARS: usize = 8;

/// What a link runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Lesson {
        slug: String,
        knobs: BTreeMap<String, String>,
        /// A checksum of the lesson's code, which may change between releases.
        code: u32,
    },
    /// The whole course, narrowed by the link's settings.
    Course,
    /// For Rust, the link's module is the sender's build of it.
    Snippet(Snippet),
    /// The link's module, under this title.
    Suite(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub subject: Subject,
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<SharedRun>,
    /// Follows the JSON and a zero byte.
    #[serde(skip)]
    pub module: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("this is not a tickbench link")]
    NotALink,
    #[error("this link is cut short: its end is missing. Ask for it again, or as a file")]
    CutShort,
    #[error("this link is damaged: some of its characters were changed. Ask for it again, or as a file")]
    Damaged,
    #[error("this link is from a newer version of tickbench (link format {0}). Open it on a newer site")]
    Newer(u32),
    #[error(
        "this is too big for a link, which holds at most 1,000,000 characters that inflate to 4 MiB. Share it as a file"
    )]
    TooBig,
}

/// Whether text is meant as a link, sound or not.
pub fn looks_like_link(text: &str) -> bool {
    let fragment = fragment_of(text);
    let version = fragment.strip_prefix("tb").map(|rest| rest.split('.').next().unwrap_or(""));
    version.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Undoes what chat programs do: percent-encoding, line breaks, quotation marks, invisible breaks.
fn fragment_of(text: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    let fragment = decoded.rsplit_once('#').map_or(&*decoded, |(_, fragment)| fragment);
    fragment
        .chars()
        .filter(|&c| !c.is_whitespace() && !matches!(c, '>' | '\\' | '\u{AD}' | '\u{200B}' | '\u{2060}'))
        .collect()
}

impl Link {
    pub fn new(subject: Subject, module: Option<Vec<u8>>, settings: Settings) -> Link {
        Link { subject, settings, runs: Vec::new(), module }
    }

    /// The fragment, without its `#`.
    pub fn encode(&self) -> Result<String, LinkError> {
        let mut bytes = serde_json::to_vec(self).map_err(|_| LinkError::Damaged)?;
        if let Some(module) = &self.module {
            bytes.push(0);
            bytes.extend(module);
        }
        if bytes.len() > MAX_INFLATED_BYTES {
            return Err(LinkError::TooBig);
        }
        let payload = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec(&bytes, 9));
        let fragment =
            format!("tb{VERSION}.{}.{payload}.{:08x}", payload.len(), CRC.checksum(payload.as_bytes()));
        if fragment.len() > MAX_LINK_CHARS { Err(LinkError::TooBig) } else { Ok(fragment) }
    }

    /// Reads a URL or a bare fragment. What follows the checksum, such as a full stop, is ignored.
    pub fn decode(text: &str) -> Result<Link, LinkError> {
        if text.len() > 4 * MAX_LINK_CHARS {
            return Err(LinkError::TooBig);
        }
        if !looks_like_link(text) {
            return Err(LinkError::NotALink);
        }
        let fragment = fragment_of(text);
        let (version, rest) = number_and_rest(&fragment["tb".len()..])?;
        if version != VERSION {
            return Err(if version > VERSION { LinkError::Newer(version) } else { LinkError::Damaged });
        }
        let (length, rest) = number_and_rest(rest)?;
        if length as usize > MAX_LINK_CHARS {
            return Err(LinkError::TooBig);
        }
        let (payload, tail) = rest.split_once('.').unwrap_or((rest, ""));
        let checksum: String =
            tail.chars().take_while(char::is_ascii_hexdigit).take(CHECKSUM_CHARS).collect();
        if checksum.len() < CHECKSUM_CHARS
            && rest.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()).len()
                < length as usize + 1 + CHECKSUM_CHARS
        {
            return Err(LinkError::CutShort);
        }
        if payload.len() != length as usize || checksum != format!("{:08x}", CRC.checksum(payload.as_bytes()))
        {
            return Err(LinkError::Damaged);
        }
        let packed = URL_SAFE_NO_PAD.decode(payload).map_err(|_| LinkError::Damaged)?;
        let bytes = decompress_to_vec_with_limit(&packed, MAX_INFLATED_BYTES).map_err(|error| {
            if error.status == TINFLStatus::HasMoreOutput { LinkError::TooBig } else { LinkError::Damaged }
        })?;
        let mut halves = bytes.splitn(2, |&byte| byte == 0);
        let link: Link =
            serde_json::from_slice(halves.next().unwrap_or_default()).map_err(|_| LinkError::Damaged)?;
        if !link.runs.iter().all(SharedRun::is_sound) {
            return Err(LinkError::Damaged);
        }
        Ok(Link { module: halves.next().map(<[u8]>::to_vec), ..link })
    }

    /// Whether results of the two may stand in one table. Two builds of one Rust snippet may.
    pub fn has_same_code(&self, other: &Link) -> bool {
        let code = |snippet: &Snippet| Snippet {
            title: String::new(),
            settings: BTreeMap::new(),
            ..snippet.clone()
        };
        match (&self.subject, &other.subject) {
            (Subject::Snippet(a), Subject::Snippet(b)) => code(a) == code(b),
            (Subject::Suite(_), Subject::Suite(_)) => self.module == other.module,
            (a, b) => a == b,
        }
    }

    /// Adds the runs of another link that this one lacks.
    pub fn merge(&mut self, other: Link) -> Result<(), String> {
        if !self.has_same_code(&other) {
            return Err("it holds different code or knobs, so its results cannot be merged".into());
        }
        self.add_runs(other.runs);
        Ok(())
    }

    pub fn add_runs(&mut self, runs: Vec<SharedRun>) {
        for run in runs {
            if !self.runs.contains(&run) {
                self.runs.push(run);
            }
        }
    }

    pub fn title(&self) -> &str {
        match &self.subject {
            Subject::Lesson { slug: title, .. }
            | Subject::Suite(title)
            | Subject::Snippet(Snippet { title, .. }) => title,
            Subject::Course => COURSE_TITLE,
        }
    }

    /// The link that a record carries, with that record's seed and results.
    pub fn of_record(record: &tickbench_model::record::Record) -> Result<Link, String> {
        let fragment = record
            .link
            .as_ref()
            .ok_or("this record holds no code to link to: its suite was too big, or it compares builds")?;
        let mut link =
            Link::decode(fragment).map_err(|cause| format!("the record's code is unreadable: {cause}"))?;
        link.settings.set("seed", record.seed);
        link.add_runs(SharedRun::of_record(record));
        Ok(link)
    }
}

fn number_and_rest(text: &str) -> Result<(u32, &str), LinkError> {
    let (digits, rest) = text.split_once('.').ok_or(LinkError::CutShort)?;
    Ok((digits.parse().map_err(|_| LinkError::Damaged)?, rest))
}

/// Every link in pasted text. Each runs up to the next `#`, so one that was wrapped stays whole.
pub fn links_in(text: &str) -> Vec<Result<Link, LinkError>> {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    decoded.split('#').filter(|piece| looks_like_link(piece)).map(Link::decode).collect()
}
