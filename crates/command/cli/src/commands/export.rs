use super::{export_file, native_course};
use crate::args::{self, SiteExtras};
use crate::history_folder::Folder;
use crate::replacing::{Content, may_replace, signed};
use crate::status::Status;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use tickbench_assets::{self as assets, PageOptions};
use tickbench_builder::{OpenedSuite, SuiteRequest, clang};
use tickbench_exchange::link::Subject;
use tickbench_exchange::{one_file, shared};
use tickbench_os::files;
use tickbench_os::say;
use tickbench_report::render::{Format, render};
use tickbench_site::offline;

pub fn export(args::Export { suite, out, extras }: args::Export) -> Result<Status> {
    let (request, folder) = (&SuiteRequest::from(suite), out.as_path());
    if export_file::is_wanted(folder) {
        ensure!(
            extras == SiteExtras::default(),
            "--compiler, --course and --native are for a site, and --out names a file"
        );
        return export_file::export(request, folder);
    }
    let dir = request.name.as_ref().map(Path::new).filter(|path| !path.join("Cargo.toml").exists());
    match dir.filter(|path| path.is_dir()).map(Folder::read).filter(|history| !history.records.is_empty()) {
        Some(_) if extras.compiler || extras.native => {
            anyhow::bail!("--compiler and --native are for the playground, and this is a history")
        }
        Some(history) => export_history(&history, folder),
        None => export_playground(request, folder, extras),
    }
}

fn export_history(history: &Folder, folder: &Path) -> Result<Status> {
    let path = folder.join("index.html");
    ensure!(
        may_replace(&path, Content::Results),
        "{} is not an earlier page of results: choose another folder",
        path.display()
    );
    let mut report = tickbench_report::history::report(&history.records);
    history.note_losses(&mut report);
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    files::write_atomically(&path, signed(Format::Html, render(Format::Html, &report, None)?).as_bytes())?;
    say!("Wrote {}, which needs no other file.", path.display());
    Ok(Status::Success)
}

fn export_playground(request: &SuiteRequest, folder: &Path, extras: SiteExtras) -> Result<Status> {
    let link =
        request.name.as_ref().map(|_| OpenedSuite::open(request, None)?.build_for_page(false)).transpose()?;
    let own = link.as_ref().filter(|link| matches!(link.subject, Subject::Snippet(_) | Subject::Suite(_)));
    let (title, lacks_course) =
        (own.map(|link| shared::shown_title(link.title())), own.is_some() && !extras.course);
    ensure!(
        !extras.native || !lacks_course,
        "--native records the course, which a suite's site has only with --course"
    );
    let start = link.map(assets::start_file).transpose()?;
    let mut compiler = Vec::new();
    if extras.compiler {
        for (name, path) in clang::Packed::get()?.files() {
            compiler.push((name, files::read(&path)?));
        }
    }
    let index = assets::index_html(PageOptions {
        start: start.as_ref().map(|start| start.0),
        is_offline: true,
        compiler: extras.compiler.then_some(clang::FILE_PREFIX),
        title: title.as_deref(),
        lacks_course,
        has_native: extras.native,
    })?;
    let site = assets::site(assets::Audience::Others)?
        .iter()
        .filter(|(name, _)| {
            !lacks_course || !(one_file::COURSE.contains(name) || name.starts_with("course-"))
        })
        .map(|&(name, bytes)| (name, if name == "index.html" { index.as_bytes() } else { bytes }));
    let mut files: Vec<(&str, &[u8])> = site
        .chain(start.iter().map(|(name, bytes)| (*name, &bytes[..])))
        .chain(compiler.iter().map(|(name, bytes)| (&name[..], &bytes[..])))
        .collect();

    let earlier = offline::files_of_site(folder);
    // Before the recording, so that a wrong folder is refused at once.
    refuse_to_replace_others(folder, &earlier, &files)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let recording = if extras.native { native_course::record()? } else { Default::default() };
    let recorded: Vec<(&str, &[u8])> =
        recording.iter().map(|(name, json)| (&name[..], json.as_bytes())).collect();
    refuse_to_replace_others(folder, &earlier, &recorded)?;
    files.extend(recorded);
    let is_in_site = |name: &str| files.iter().any(|(own, _)| *own == name);

    // The suite itself may lie in the folder.
    let input = request.name.as_ref().and_then(|name| fs::canonicalize(name).ok());
    for path in earlier.iter().filter(|name| !is_in_site(name)).map(|name| folder.join(name)) {
        if path.is_file() && path.canonicalize().ok() != input {
            fs::remove_file(path)?;
        }
    }
    let worker = offline::stamped_worker(&files)?;
    // The service worker lists the site's files. It is written first, so that an interrupted export can be repeated.
    files::write_atomically(&folder.join(offline::WORKER), worker.as_bytes())?;
    for (name, bytes) in files.iter().filter(|(name, _)| *name != offline::WORKER) {
        files::write_atomically(&folder.join(name), bytes)?;
    }
    say!("Wrote the site to {}. Any static host can serve it, from any path.", folder.display());
    if !lacks_course && !extras.compiler {
        say!("With --compiler, its readers could also try the fixes of lessons 4 to 6.");
    }
    Ok(Status::Success)
}

/// `earlier` are the files of an earlier export to this folder.
fn refuse_to_replace_others(folder: &Path, earlier: &[String], files: &[(&str, &[u8])]) -> Result<()> {
    for (name, bytes) in files {
        let is_foreign = !earlier.iter().any(|ours| ours == name)
            && fs::read(folder.join(name)).is_ok_and(|there| there != *bytes);
        ensure!(
            !is_foreign,
            "{} holds a {name} that is not from an earlier export: choose another folder",
            folder.display()
        );
    }
    Ok(())
}
