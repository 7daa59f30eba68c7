//! Files in and out.

use super::browser::{document, fetch, get, tool, tool_text};
use super::inbox::{dispatch, spawn};
use crate::error::PageError;
use crate::message::Message;
use js_sys::{Array, Promise, Uint8Array};
use tickbench_exchange::formats::is_wasm;
use tickbench_exchange::import::criterion;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::one_file;
use tickbench_exchange::read_error::{MAX_FILE_BYTES, ReadError};
use tickbench_model::c_files::{MAX_FILES, is_header, language_of_source, text_of};
use tickbench_model::snippet::MAX_SNIPPET_BYTES;
use wasm_bindgen::JsCast;
use web_sys::{
    Blob, DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlAnchorElement, Url,
};

const SCRIPT_ENDINGS: [&str; 5] = [".js", ".mjs", ".cjs", ".ts", ".mts"];

pub fn open_chosen(files: &FileList) {
    let path = |file: &File| {
        get(file, "webkitRelativePath").as_string().filter(|path| !path.is_empty()).unwrap_or(file.name())
    };
    if files.length() > 0 {
        let files = (0..files.length()).filter_map(|index| files.get(index));
        spawn(open(files.map(|file| (path(&file), file)).collect()));
    }
}

pub fn open_dropped(dropped: &DataTransfer) {
    // Entries must be taken before the event is over.
    let items = dropped.items();
    let entries: Vec<FileSystemEntry> =
        (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
    match dropped.files() {
        Some(files) if !entries.iter().any(FileSystemEntry::is_directory) => open_chosen(&files),
        _ => spawn(async { open(files_below(entries).await?).await }),
    }
}

async fn files_below(mut entries: Vec<FileSystemEntry>) -> Result<Vec<(String, File)>, PageError> {
    let mut files = Vec::new();
    while let Some(entry) = entries.pop() {
        if entry.is_file() {
            let entry: FileSystemFileEntry = entry.unchecked_into();
            let file =
                Promise::new(&mut |resolve, reject| entry.file_with_callback_and_callback(&resolve, &reject));
            files.push((entry.full_path().trim_start_matches('/').to_owned(), file.await?.unchecked_into()));
            continue;
        }
        let reader = entry.unchecked_into::<FileSystemDirectoryEntry>().create_reader();
        loop {
            let some = Promise::new(&mut |resolve, reject| {
                drop(reader.read_entries_with_callback_and_callback(&resolve, &reject))
            });
            let some: Array = some.await?.unchecked_into();
            if some.length() == 0 {
                break;
            }
            entries.extend(some.iter().map(JsCast::unchecked_into));
        }
    }
    Ok(files)
}

async fn open(mut files: Vec<(String, File)>) -> Result<(), PageError> {
    let is_c = |(path, _): &(String, File)| is_header(path) || language_of_source(path).is_some();
    if files.iter().any(is_c) && files.iter().all(|file| is_c(file) || file.0.contains('/')) {
        return add_c_files(files.into_iter().filter(is_c).collect()).await;
    }
    // Any other folder is criterion's, which also holds plots and pages.
    files.retain(|(path, _)| !path.contains('/') || criterion::is_result_file(path));
    if files.is_empty() {
        return Err(PageError::NoResultsInFolder);
    }
    if files.iter().all(|(name, _)| SCRIPT_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending)))
    {
        return add_libraries(files).await;
    }
    let (names, contents) = (Array::new(), Array::new());
    for (name, file) in &files {
        if file.size() > MAX_FILE_BYTES as f64 {
            return Err(ReadError::TooBig.in_file(name).into());
        }
        let bytes = Uint8Array::new(&file.array_buffer().await?);
        if files.len() == 1 && is_wasm(&bytes.slice(0, 4).to_vec()) {
            let link = Box::new(suite_link(name.trim_end_matches(".wasm"), bytes.to_vec()));
            dispatch(Message::SuiteOpened { link, is_served: false });
            return Ok(());
        }
        names.push(&name.into());
        contents.push(&bytes);
    }
    let opened = tool_text("open_files", &[names.into(), contents.into()]).await?;
    dispatch(Message::FilesOpened(serde_json::from_slice(opened.as_bytes())?));
    Ok(())
}

async fn add_c_files(files: Vec<(String, File)>) -> Result<(), PageError> {
    if files.len() > MAX_FILES
        || files.iter().map(|(_, file)| file.size()).sum::<f64>() > MAX_SNIPPET_BYTES as f64
    {
        return Err(PageError::CFilesTooBig);
    }
    let mut texts = Vec::new();
    for (path, file) in files {
        texts.push((path, text_of(&Uint8Array::new(&file.array_buffer().await?).to_vec())));
    }
    dispatch(Message::CFilesCame(texts));
    Ok(())
}

async fn add_libraries(files: Vec<(String, File)>) -> Result<(), PageError> {
    if files.iter().map(|(_, file)| file.size()).sum::<f64>() > MAX_SNIPPET_BYTES as f64 {
        return Err(PageError::LibrariesTooBig);
    }
    let mut libraries = Vec::new();
    for (name, file) in files {
        let mut text = file.text().await?;
        if name.to_lowercase().ends_with("ts") {
            text = Array::from(&tool("strip_types", &[Array::of1(&text).into()]).await?).get(0);
        }
        libraries.push((format!("./{name}"), text.as_string().unwrap_or_default()));
    }
    dispatch(Message::LibrariesCame { libraries, is_dropped: true });
    Ok(())
}

pub fn suite_link(title: &str, module: Vec<u8>) -> Link {
    Link::new(Subject::Suite(title.to_owned()), Some(module), Default::default())
}

pub async fn save_as_one(name: String, title: String, link: Link) -> Result<(), PageError> {
    let mut parts = std::collections::BTreeMap::new();
    for part in one_file::parts_for(&link) {
        parts.insert(part, fetch(part).await?);
    }
    download(&name, one_file::write(&link, &title, &parts)?.as_bytes())
}

pub fn download(name: &str, bytes: &[u8]) -> Result<(), PageError> {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    gloo_timers::callback::Timeout::new(60_000, move || drop(Url::revoke_object_url(&url))).forget();
    Ok(())
}
