//! A benchmark, its settings and its results in a URL's fragment: `tb1.LENGTH.PAYLOAD.CHECKSUM`.
//!
//! The length comes first to tell a link that was cut from one that was damaged. The checksum comes
//! last because chat programs drop a trailing `-` or `_`, and hex has neither.

use crate::file_marks::{FileFault, fragment_in};
use crate::later;
use crate::sections::{timed_part, without_counting_build, without_names};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::DataFormat;
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::{Language, Params};
use tickbench_abi::settings::Settings;
use tickbench_model::plan::{Plan, bearing_on_times};
use tickbench_model::record::Record;
use tickbench_model::snippet::Snippet;
use tickbench_report::figures::Run;
use tickbench_report::results::Results;

pub const COURSE_TITLE: &str = "The tickbench course";
const VERSION: u32 = 1;
/// Longer links work in browsers, but some chat programs cut them.
pub const COMFORTABLE_CHARS: usize = 2_000;
/// Firefox refuses a URL of more than 1 MiB.
pub const MAX_LINK_CHARS: usize = 1_000_000;
pub const MAX_INFLATED_BYTES: usize = 4 << 20;
/// The most characters, and the most bytes that they inflate to.
type Limits = (usize, usize);
const IN_URL: Limits = (MAX_LINK_CHARS, MAX_INFLATED_BYTES);
const IN_FILE: Limits = (96 << 20, 64 << 20);
/// Without a table, which would be a noticeable part of the page's download.
const CRC: crc::Crc<u32, crc::NoTable> = crc::Crc::<u32, crc::NoTable>::new(&crc::CRC_32_ISO_HDLC);
const CHECKSUM_CHARS: usize = 8;

/// What a link runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::large_enum_variant, reason = "a run has only a few")]
pub enum Subject {
    Lesson {
        slug: String,
        knobs: Params,
        /// A checksum of the lesson's code, which may change between releases.
        code: u32,
    },
    /// The whole course, narrowed by the link's settings.
    Course,
    /// The link's module is the sender's build of its compiled cases.
    Snippet(Snippet),
    /// The link's module, under this title. Without one, the link holds only results.
    Suite(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub subject: Subject,
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    /// In place of a module that the site holds: its checksum.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sites_module: Option<u32>,
    /// Follows the JSON and a zero byte.
    #[serde(skip)]
    pub module: Option<Vec<u8>>,
    /// The settings and keys of a later release that were left out in reading it.
    #[serde(skip)]
    pub not_understood: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("the record's code is unreadable: {0}")]
    InRecord(Box<LinkError>),
    #[error("it holds other code for {0}")]
    OtherCode(String),
    #[error("it holds {other}, not {own}")]
    OtherSubject { own: String, other: String },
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
    #[error(
        "this link is whole, but probably from a later release of tickbench: {0}. Open it on a newer site"
    )]
    NotUnderstood(String),
    #[error(transparent)]
    InFile(#[from] FileFault),
}

/// Whether text is meant as a link, sound or not.
pub fn looks_like_link(text: &str) -> bool {
    let fragment = fragment_of(text);
    let version = fragment.strip_prefix("tb").map(|rest| rest.split('.').next().unwrap_or(""));
    version.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether a site's address leads only to the machine that it is opened on.
pub fn is_on_this_machine(url: &str) -> bool {
    let authority =
        url.split_once("://").map_or("", |(_, rest)| rest.split(['/', '?', '#']).next().unwrap_or_default());
    let host = authority
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .map_or(authority, |(host, _)| host);
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    let is_named_so = host.to_ascii_lowercase().rsplit('.').next() == Some("localhost");
    is_named_so || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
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
        Link { subject, settings, runs: Vec::new(), sites_module: None, module, not_understood: Vec::new() }
    }

    /// The fragment, without its `#`.
    pub fn encode(&self) -> Result<String, LinkError> {
        self.encode_within(IN_URL)
    }

    /// The same for a file that travels, where it may be longer.
    pub(crate) fn encode_for_file(&self) -> Result<String, LinkError> {
        self.encode_within(IN_FILE).map_err(|_| FileFault::TooBig.into())
    }

    fn encode_within(&self, (most_chars, most_bytes): Limits) -> Result<String, LinkError> {
        let mut json = serde_json::to_vec(self).map_err(|_| LinkError::Damaged)?;
        json.extend(self.module.is_some().then_some(0));
        let module = self.module.as_deref().unwrap_or_default();
        if json.len() + module.len() > most_bytes {
            return Err(LinkError::TooBig);
        }
        let payload = URL_SAFE_NO_PAD.encode(deflate(&json, module));
        let fragment =
            format!("tb{VERSION}.{}.{payload}.{:08x}", payload.len(), CRC.checksum(payload.as_bytes()));
        if fragment.len() > most_chars { Err(LinkError::TooBig) } else { Ok(fragment) }
    }

    /// Reads a URL, a bare fragment or a file that travels. What follows the checksum, such as a full stop, is ignored.
    pub fn decode(text: &str) -> Result<Link, LinkError> {
        match fragment_in(text) {
            Some(fragment) => Link::decode_from_file(fragment?),
            None => Link::decode_within(text, IN_URL),
        }
    }

    pub fn decode_from_file(fragment: &str) -> Result<Link, LinkError> {
        Link::decode_within(fragment, IN_FILE).map_err(|cause| match cause {
            LinkError::CutShort | LinkError::Damaged | LinkError::NotALink => FileFault::Damaged.into(),
            LinkError::TooBig => FileFault::TooBig.into(),
            other => other,
        })
    }

    fn decode_within(text: &str, (most_chars, most_bytes): Limits) -> Result<Link, LinkError> {
        if text.len() > 4 * most_chars {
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
        if length as usize > most_chars {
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
        let bytes = decompress_to_vec_with_limit(&packed, most_bytes).map_err(|error| {
            if error.status == TINFLStatus::HasMoreOutput { LinkError::TooBig } else { LinkError::Damaged }
        })?;
        let mut halves = bytes.splitn(2, |&byte| byte == 0);
        let mut json =
            serde_json::from_slice(halves.next().unwrap_or_default()).map_err(|_| LinkError::Damaged)?;
        let not_understood = later::take_unknown(&mut json);
        // Going through text again lets the page reuse the deserialisers that it already has.
        let mut link: Link = serde_json::from_slice(json.to_string().as_bytes())
            .map_err(|cause| LinkError::NotUnderstood(cause.to_string()))?;
        link.note_settings_in_runs();
        if !link.runs.iter().all(Run::is_sound) {
            return Err(LinkError::Damaged);
        }
        Ok(Link { module: halves.next().map(<[u8]>::to_vec), not_understood, ..link })
    }

    /// Whether it is a snippet with a case in such a language.
    pub fn has_language(&self, is_wanted: impl Fn(Language) -> bool) -> bool {
        matches!(&self.subject, Subject::Snippet(snippet) if snippet.has_language(is_wanted))
    }

    pub fn is_compiled_snippet(&self) -> bool {
        self.has_language(Language::is_compiled)
    }

    /// Whether only the command can run it: it holds Rust, and no build.
    pub fn lacks_rust_build(&self) -> bool {
        self.module.is_none() && self.has_language(|language| language == Language::Rust)
    }

    /// A draft may hold a whole folder. Once it is built, its link leaves out the files that the compiler did not read.
    pub fn without_unread_files(mut self) -> Link {
        if let (Subject::Snippet(snippet), Some(module)) = (&mut self.subject, &self.module) {
            let files = crate::carried::in_module(module).into_iter().flat_map(|part| part.files);
            let read: std::collections::BTreeSet<String> = files.map(|file| file.path).collect();
            snippet.files.retain(|path, _| read.contains(path));
        }
        self
    }

    /// As it is sent to others. A snippet's build loses the names of its functions, or is left out.
    pub fn for_sharing(mut self, is_source_only: bool) -> Link {
        self = self.without_unread_files();
        if self.is_compiled_snippet() {
            let module = self.module.take().filter(|_| !is_source_only);
            self.module = module.map(|module| without_names(&module).unwrap_or(module));
        } else if !self.counts_allocations() {
            self.module = self.module.map(|module| without_counting_build(&module).unwrap_or(module));
        }
        self
    }

    /// The same for a site that holds its module.
    pub fn leaving_module_to_site(self) -> Link {
        Link { sites_module: self.module_checksum(), module: None, ..self }
    }

    /// Takes the module that it left to the site, if the site's suite is still that one.
    pub fn take_module_from(&mut self, of_site: &Link) {
        if self.sites_module.is_some() && self.sites_module == of_site.module_checksum() {
            (self.module, self.sites_module) = (of_site.module.clone(), None);
        }
    }

    fn module_checksum(&self) -> Option<u32> {
        self.module.as_ref().map(|module| CRC.checksum(&timed_part(module))).or(self.sites_module)
    }

    /// Why a suite's link cannot be run, if it cannot.
    pub fn lack_of_module(&self) -> Option<&'static str> {
        match (&self.subject, &self.module, self.sites_module) {
            (Subject::Suite(_), None, Some(_)) => Some(
                "this link leaves its suite to the site that it was made on, so it runs only there, until that suite changes",
            ),
            (Subject::Suite(_), None, None) => Some(
                "this link holds results and no code, since its run had several builds or a very large one",
            ),
            _ => None,
        }
    }

    /// Whether its settings ask for allocations to be counted, or its results show that its code does.
    pub fn counts_allocations(&self) -> bool {
        let mut lines = self.runs.iter().flat_map(|run| &run.rows);
        Plan::counts_allocations(&self.chosen_settings())
            || lines.any(|line| line.extras.allocations_per_op.is_some())
    }

    /// Whether results of the two may stand in one table. Two builds of one snippet may.
    pub fn has_same_code(&self, other: &Link) -> bool {
        match (&self.subject, &other.subject) {
            (Subject::Snippet(a), Subject::Snippet(b)) => a.code_only() == b.code_only(),
            (Subject::Suite(_), Subject::Suite(_)) if self.module.is_some() && other.module.is_some() => {
                self.module.as_deref().map(timed_part) == other.module.as_deref().map(timed_part)
            }
            (Subject::Suite(a), Subject::Suite(b)) => match (self.module_checksum(), other.module_checksum())
            {
                // Two links without code cannot be shown to have run the same code.
                (None, None) => {
                    a == b && self.runs.iter().any(|run| other.runs.iter().any(|its| run.is_same_as(its)))
                }
                (own, other) => own == other,
            },
            (a, b) => a == b,
        }
    }

    /// Adds the runs of another link that this one lacks.
    pub fn merge(&mut self, other: Link) -> Result<(), LinkError> {
        if !self.has_same_code(&other) {
            let (own, other) = (self.description(), other.description());
            return Err(if own == other {
                LinkError::OtherCode(own)
            } else {
                LinkError::OtherSubject { own, other }
            });
        }
        if self.module.is_none() && other.module.is_some() {
            (self.module, self.sites_module) = (other.module, None);
        }
        self.add_runs(other.runs);
        Ok(())
    }

    pub fn add_runs(&mut self, runs: Vec<Run>) {
        for run in runs {
            match self.runs.iter_mut().find(|known| known.is_same_as(&run)) {
                Some(known) if known.forks() < run.forks() => *known = run,
                Some(_) => {}
                None => self.runs.push(run),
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

    /// The link that a record carries, with that record's seed and results. If it carries none, only those.
    pub fn of_record(record: &Record) -> Result<Link, LinkError> {
        let without_code = Link::new(Subject::Suite(record.title.clone()), None, Settings::default());
        let link = record.link.as_deref().map_or(Ok(without_code), Link::decode);
        let mut link = link.map_err(|cause| LinkError::InRecord(cause.into()))?;
        link.set_results(record);
        Ok(link)
    }

    /// Takes the seed and the results of a run of this link.
    pub fn set_results(&mut self, record: &Record) {
        self.settings.set("seed", record.seed);
        self.runs = Results::of(record).runs();
        self.note_settings_in_runs();
    }

    /// Copies the link's settings into its runs, which may later be merged into a link with other settings.
    fn note_settings_in_runs(&mut self) {
        let settings = bearing_on_times(&self.chosen_settings());
        for run in &mut self.runs {
            run.settings.get_or_insert_with(|| settings.clone());
        }
    }

    /// Its own settings, over those of its snippet.
    pub fn chosen_settings(&self) -> Settings {
        match &self.subject {
            Subject::Snippet(snippet) => snippet.settings().overridden_by(&self.settings),
            _ => self.settings.clone(),
        }
    }

    /// What it runs, in a few words.
    pub fn description(&self) -> String {
        match &self.subject {
            Subject::Lesson { slug, knobs, .. } => {
                format!("the lesson {}", tickbench_report::numbers::with_params(slug, knobs))
            }
            _ if self.title().is_empty() => "an untitled snippet".into(),
            _ => format!("\"{}\"", self.title()),
        }
    }
}

/// One stream, in which the text and each piece of the module get codes that suit their own bytes.
fn deflate(json: &[u8], module: &[u8]) -> Vec<u8> {
    const PIECE_BYTES: usize = 16 << 10;
    let (mut compressor, mut packed) = (CompressorOxide::default(), Vec::new());
    compressor.set_format_and_level(DataFormat::Raw, 9);
    let mut pieces = [json].into_iter().chain(module.chunks(PIECE_BYTES)).peekable();
    while let Some(piece) = pieces.next() {
        let flush = if pieces.peek().is_some() { TDEFLFlush::Sync } else { TDEFLFlush::Finish };
        compress_to_output(&mut compressor, piece, flush, |bytes| {
            packed.extend(bytes);
            true
        });
    }
    packed
}

fn number_and_rest(text: &str) -> Result<(u32, &str), LinkError> {
    let (digits, rest) = text.split_once('.').ok_or(LinkError::CutShort)?;
    Ok((digits.parse().map_err(|_| LinkError::Damaged)?, rest))
}

/// Every link in pasted text, with or without its URL. Each runs up to the next, so one that was wrapped stays whole.
pub fn links_in(text: &str) -> Vec<Result<Link, LinkError>> {
    if fragment_in(text).is_some() {
        return vec![Link::decode(text)];
    }
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    let begins_link = |&start: &usize| {
        let (before, rest) = (&decoded[..start], &decoded[start + "tb".len()..]);
        let after_version = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        // A payload may end in `tb1` before its checksum, but not after a space.
        let is_apart = !before.ends_with(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c));
        is_apart && after_version.len() < rest.len() && after_version.starts_with('.')
    };
    let starts: Vec<usize> =
        decoded.match_indices("tb").map(|(start, _)| start).filter(begins_link).collect();
    let ends = starts.iter().skip(1).copied().chain([decoded.len()]);
    let link = |(&start, end): (&usize, usize)| {
        Link::decode(decoded[start..end].split('#').next().unwrap_or_default())
    };
    starts.iter().zip(ends).map(link).collect()
}

/// Merges links into `into`, or else into the code that most of them share. The others are named by their position.
pub fn merge_all(into: Option<Link>, links: Vec<Result<Link, LinkError>>) -> (Option<Link>, Vec<String>) {
    let sound = || links.iter().flatten();
    let commonest =
        sound().rev().max_by_key(|link| sound().filter(|other| other.has_same_code(link)).count());
    let mut merged = into.or(commonest.cloned());
    let mut refusals = Vec::new();
    for (index, link) in links.into_iter().enumerate() {
        let added = link.and_then(|link| merged.as_mut().map_or(Ok(()), |merged| merged.merge(link)));
        refusals.extend(added.err().map(|cause| format!("Link {} was left out: {cause}.", index + 1)));
    }
    (merged, refusals)
}
