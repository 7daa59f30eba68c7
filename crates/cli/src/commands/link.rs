use super::report::read_record;
use crate::args::Link as LinkArgs;
use crate::suite::Suite;
use crate::suite::cargo::Needs;
use crate::{Outcome, output};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use tickbench_report::files::{self, Kind};
use tickbench_report::link::{COMFORTABLE_CHARS, Link};
use tickbench_report::{numbers, shared};

pub fn link(args: LinkArgs) -> Result<Outcome> {
    let base = args.base.split('#').next().unwrap_or_default();
    ensure!(
        base.starts_with("http://") || base.starts_with("https://"),
        "--base takes the site's URL, beginning with http:// or https://"
    );
    let name = args.suite.suite.as_deref().unwrap_or_default();
    let is_record =
        |bytes: Vec<u8>| files::text(&bytes).and_then(|text| files::kind_of(name, &text)) == Ok(Kind::Record);
    let link = if Path::new(name).is_file() && is_record(output::read(Path::new(name))?) {
        eprintln!("{}", shared::LEFT_OUT);
        Link::of_record(&read_record(Path::new(name))?).map_err(anyhow::Error::msg)?
    } else {
        link_of(&mut Suite::open(&args.suite, None)?)?
    };
    let url = format!("{base}#{}", link.encode()?);
    if url.len() > COMFORTABLE_CHARS {
        eprintln!(
            "The link has {} characters. Some chat programs cut links past 2,000; a file is safer there.",
            numbers::count(url.len() as f64)
        );
    }
    output::print(&(url + "\n"))?;
    Ok(Outcome::Success)
}

pub const ONE_BENCH: &str = "this crate has several benchmark files: name one with --bench";

pub fn link_of(suite: &mut Suite) -> Result<Link> {
    suite.build(Needs::WASM, &[])?;
    suite.link(&suite.short_title(), suite.settings.clone()).context(ONE_BENCH)
}
