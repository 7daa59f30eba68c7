//! `--native`: records the course on this machine, for a site or a room to show beside each visitor's own run.

use super::{clock, run};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use tickbench_assets as assets;
use tickbench_builder::{OpenedSuite, SuiteRequest, door};
use tickbench_course::drawing::{NATIVE_CLOCK_FILE, native_file};
use tickbench_exchange::formats::write_record;
use tickbench_installer::CRC_32;
use tickbench_os::{files, say};
use tickbench_report::clock::Clocks;
use tickbench_targets::TargetOptions;

/// The site's files, by name.
pub type Recording = BTreeMap<String, String>;

pub fn record() -> Result<Recording> {
    let course = assets::course()?;
    let lessons: Vec<_> = course.lessons.iter().filter(|lesson| lesson.runs_natively()).collect();
    say!(
        "Recording {} lessons natively. That takes about half a minute, so leave the machine alone.",
        lessons.len()
    );
    let (mut recording, mut recorded_unix_ms) = (Recording::new(), None);
    for lesson in lessons {
        let mut suite = OpenedSuite::open(&SuiteRequest::default(), Some(&lesson.slug))?;
        let record =
            run::measure_as_declared(&mut suite).with_context(|| format!("lesson {}", lesson.slug))?;
        say!(
            "{:>2}. {}: {}",
            lesson.number,
            lesson.title,
            record.findings.first().map_or("", |finding| &finding.effect)
        );
        recorded_unix_ms = Some(record.started_unix_ms);
        recording.insert(native_file(&lesson.slug), write_record(&record));
    }
    let clocks = clock::measure(&TargetOptions::default())?.pop().context("the clock was not measured")?;
    let clocks = door::without_home(Clocks { recorded_unix_ms, ..clocks });
    recording.insert(NATIVE_CLOCK_FILE.into(), serde_json::to_string(&clocks)?);
    Ok(recording)
}

#[derive(Serialize, Deserialize)]
struct Kept {
    course_checksum: u32,
    recording: Recording,
}

/// A room that is opened again, perhaps in the middle of a workshop, must not make everyone wait.
pub fn record_or_reuse(path: &Path) -> Result<Recording> {
    let course_checksum = CRC_32.checksum(assets::site_file("course.json")?);
    let kept = files::read(path).ok().and_then(|json| serde_json::from_slice::<Kept>(&json).ok());
    ensure!(
        kept.is_some() || !path.exists(),
        "{} is not an earlier recording: name another file with --journal",
        path.display()
    );
    if let Some(kept) = kept.filter(|kept| kept.course_checksum == course_checksum) {
        say!("The native figures are those in {}. Delete it to record them again.", path.display());
        return Ok(kept.recording);
    }
    let kept = Kept { course_checksum, recording: record()? };
    files::write_atomically(path, &serde_json::to_vec(&kept)?)?;
    Ok(kept.recording)
}
