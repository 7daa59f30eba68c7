use crate::output;
use crate::status::Status;
use anyhow::{Result, ensure};
use std::path::Path;
use tickbench_builder::{OpenedSuite, SuiteRequest, Variant, door};
use tickbench_exchange::formats;
use tickbench_exchange::formats::Kind;
use tickbench_exchange::link::{COMFORTABLE_CHARS, Link, Subject};
use tickbench_exchange::shared;
use tickbench_exchange::text;
use tickbench_os::files;
use tickbench_os::say;
use tickbench_report::numbers;

pub fn link(
    request: &SuiteRequest,
    variants: &[Variant],
    base: &str,
    is_source_only: bool,
) -> Result<Status> {
    let base = base.split('#').next().unwrap_or_default();
    ensure!(
        base.starts_with("http://") || base.starts_with("https://"),
        "--base takes the site's URL, beginning with http:// or https://"
    );
    let name = request.name.as_deref().unwrap_or_default();
    let is_record = |bytes: Vec<u8>| {
        text::decode(&bytes).and_then(|text| formats::kind_of(name, &text)).ok() == Some(Kind::Record)
    };
    let link = if Path::new(name).is_file() && is_record(files::read(Path::new(name))?) {
        ensure!(variants.is_empty(), "--build needs code, and this is a record");
        let record = output::read_record(Path::new(name))?;
        ensure!(
            record.history.is_none(),
            "a link cannot hold a run over commits: write a page with `tickbench report --format html`"
        );
        say!("{}", shared::LEFT_OUT);
        Link::of_record(&record)?
    } else {
        OpenedSuite::open(request, None)?.build_link(false, variants)?
    };
    ensure!(
        !is_source_only || matches!(link.subject, Subject::Snippet(_)),
        "--source-only is for a snippet: this has no source to carry"
    );
    let link = door::link(link.for_sharing(is_source_only))?;
    let url = format!("{base}#{}", link.encode()?);
    if link.lacks_rust_build() {
        say!("{}", shared::SOURCE_ONLY);
    }
    if url.len() > COMFORTABLE_CHARS {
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
