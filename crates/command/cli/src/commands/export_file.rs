//! `export --out x.html`: one file that shows a result, and runs it again.

use super::link::{kind_of_file, stored_link};
use super::run;
use crate::replacing::has_content;
use crate::status::Status;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::Path;
use tickbench_assets as assets;
use tickbench_builder::{OpenedSuite, SuiteRequest, door};
use tickbench_exchange::link::Link;
use tickbench_exchange::one_file;
use tickbench_os::{files, say};
use tickbench_report::numbers;
use tickbench_report::results::Results;

pub fn is_wanted(out: &Path) -> bool {
    !out.is_dir()
        && out
            .extension()
            .is_some_and(|ending| ["html", "htm"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn export(request: &SuiteRequest, out: &Path) -> Result<Status> {
    let name = request.name.as_deref().context("name the suite or the record that the file is to hold")?;
    let earlier = files::read(out).ok().filter(|bytes| bytes.starts_with(b"<"));
    let earlier = earlier.and_then(|bytes| Link::decode(&String::from_utf8_lossy(&bytes)).ok());
    ensure!(
        !has_content(out) || earlier.is_some(),
        "{} is not from an earlier export: choose another name",
        out.display()
    );
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    assets::site(assets::Audience::Others)?;

    let (link, status) = match stored_link(name, kind_of_file(name))? {
        Some(link) => (link, Status::Success),
        None => measured(request)?,
    };
    ensure!(
        earlier.is_none_or(|earlier| earlier.runs.len() <= link.runs.len().max(1)),
        "{} holds the results of more devices than this does: choose another name",
        out.display()
    );
    let link = door::link(link.for_sharing(false))?;
    let parts =
        one_file::parts_for(&link).into_iter().map(|part| Ok((part, assets::site_file(part)?.to_vec())));
    let course = assets::course()?;
    let title = course.lesson_of(&link).map_or(link.title(), |lesson| &lesson.title);
    let page = one_file::write(&link, title, &parts.collect::<Result<BTreeMap<_, _>>>()?)?;
    files::write_atomically(out, page.as_bytes())?;
    say!(
        "Wrote {} ({}), which needs no other file and no network.",
        out.display(),
        numbers::bytes(page.len() as f64)
    );
    if let Some(cause) = one_file::why_not_runnable(&link) {
        say!(
            "{cause} For one that can, export the suite, or a record of one build that ran in a browser or a runtime."
        );
    }
    Ok(status)
}

/// Runs it as `run` would. It is built for browsers first, since that may be refused.
fn measured(request: &SuiteRequest) -> Result<(Link, Status)> {
    let mut link = OpenedSuite::open(request, None)?.build_link(false, &[])?;
    let record = run::measure_as_declared(&mut OpenedSuite::open(request, None)?)?;
    link.set_results(&record);
    let report = Results::of(&record).report();
    report
        .document
        .headline
        .iter()
        .for_each(|headline| say!("{}", tickbench_report::render::printable(&headline.to_string())));
    Ok((link, Status::of_run(&record, &report.summary)))
}
