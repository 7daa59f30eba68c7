use crate::output;
use crate::status::Status;
use anyhow::{Result, ensure};
use std::path::Path;
use tickbench_builder::{COptions, OpenedSuite, SuiteRequest, Variant, door, is_link, site_url};
use tickbench_exchange::formats;
use tickbench_exchange::formats::Kind;
use tickbench_exchange::link::{COMFORTABLE_CHARS, Link, Subject, is_on_this_machine};
use tickbench_exchange::shared;
use tickbench_exchange::text;
use tickbench_os::files;
use tickbench_os::say;
use tickbench_report::numbers;

pub fn kind_of_file(name: &str) -> Option<Kind> {
    let bytes = files::read(Path::new(name)).ok()?;
    formats::kind_of(name, &text::decode(&bytes).ok()?).ok()
}

fn link_of_record(name: &str) -> Result<Link> {
    let record = output::read_record(Path::new(name))?;
    ensure!(
        record.history.is_none(),
        "a run over commits cannot be run again: write a page with `tickbench report --format html`"
    );
    Ok(Link::of_record(&record)?)
}

/// The link in a record, a file or the argument itself, with its results. Nothing, if it names code.
pub fn stored_link(name: &str, kind: Option<Kind>) -> Result<Option<Link>> {
    Ok(match kind {
        Some(Kind::Record) => Some(link_of_record(name)?),
        Some(Kind::Link) => Some(Link::decode(&text::decode(&files::read(name.as_ref())?)?)?),
        _ if is_link(name) => Some(Link::decode(name)?),
        _ => None,
    })
}

pub fn link(
    request: &SuiteRequest,
    variants: &[Variant],
    base: Option<&str>,
    is_source_only: bool,
) -> Result<Status> {
    let base = site_url::checked(
        &base.map(String::from).or_else(site_url::named).unwrap_or(site_url::ON_THIS_MACHINE.into()),
    )?;
    let Some(name) = request.name.as_deref() else {
        say!("From now on, links open on {base}. That is kept in {}.", site_url::keep(&base)?.display());
        return Ok(Status::Success);
    };
    let kind = kind_of_file(name);
    let is_record = kind == Some(Kind::Record);
    let asks_for_build = !variants.is_empty() || request.c_options != COptions::default();
    ensure!(!is_record || !asks_for_build, "--build and further sources need code, and this is a record");
    let link =
        match stored_link(name, kind)?.filter(|link| is_record || !link.runs.is_empty() && !asks_for_build) {
            Some(with_results) => with_results,
            None => OpenedSuite::open(request, None)?.build_link(false, variants)?,
        };
    if is_record {
        say!("{}", shared::LEFT_OUT);
    }
    ensure!(
        !is_source_only || matches!(link.subject, Subject::Snippet(_)),
        "--source-only is for a snippet: this has no source to carry"
    );
    let link = door::link(link.for_sharing(is_source_only))?;
    let url = format!("{base}#{}", link.encode()?);
    if link.lacks_rust_build() {
        say!("{}", shared::SOURCE_ONLY);
    }
    if is_on_this_machine(&base) {
        say!(
            "This link opens only on this machine, under `tickbench serve`. To send it, write one file with `tickbench export --out x.html`. \
             Or publish a site, and name it once with `tickbench link --base URL`."
        );
    } else if url.len() > COMFORTABLE_CHARS {
        let remedy = match link.is_compiled_snippet() && link.module.is_some() {
            true => "--source-only leaves out the build",
            false => "a file is safer there",
        };
        say!(
            "The link has {} characters. Some chat programs cut links past 2,000; {remedy}.",
            numbers::count(url.len() as f64)
        );
    }
    files::print(&(url + "\n"))?;
    Ok(Status::Success)
}
