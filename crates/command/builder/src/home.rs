//! The user's home folder and name, which stay on this machine.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::env;
use std::path::{Path, PathBuf};

/// What readers see in place of either.
const HIDDEN: &str = "~";

pub struct Home {
    /// As the system names it, and as its real path.
    pub folders: Vec<PathBuf>,
    pub user_names: Vec<String>,
}

impl Home {
    pub fn of_user() -> Home {
        let named = env::home_dir();
        let real = named.as_ref().and_then(|folder| dunce::canonicalize(folder).ok());
        let user_names = ["USER", "LOGNAME", "USERNAME"].into_iter().filter_map(|name| env::var(name).ok());
        Home::new(named.into_iter().chain(real), user_names)
    }

    pub fn new(folders: impl IntoIterator<Item = PathBuf>, users: impl IntoIterator<Item = String>) -> Home {
        let folders: Vec<PathBuf> = folders
            .into_iter()
            .filter(|folder| folder.is_absolute() && folder.parent().is_some())
            .map(|folder| folder.components().collect())
            .collect();
        Home { folders, user_names: users.into_iter().filter(|name| !name.is_empty()).collect() }
    }

    /// The same value, with both hidden in each of its texts.
    pub fn hidden_in<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        // Most of a record is numbers, which a tree of JSON would hold in many times their size.
        let json = serde_json::to_string(&value).expect("our types are JSON");
        let names = self.folders.iter().filter_map(|folder| folder.file_name()?.to_str());
        let mut names = names.chain(self.user_names.iter().map(String::as_str));
        if !names.any(|name| json.contains(name) || json.contains(&url_encoded(name))) {
            return value;
        }
        let tree = serde_json::to_value(&value).expect("our types are JSON");
        let mut hidden = tree.clone();
        self.hide_in_tree(&mut hidden);
        if hidden == tree {
            value
        } else {
            serde_json::from_value(hidden).expect("only its texts have changed")
        }
    }

    fn hide_in_tree(&self, tree: &mut Value) {
        match tree {
            Value::String(text) => *text = self.hidden_in_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in_tree(item)),
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.hide_in_tree(&mut field);
                    fields.insert(self.hidden_in_text(&key), field);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Only paths are changed: a case may well be called `tree/root`.
    pub fn hidden_in_text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for spelling in self.folders.iter().flat_map(|folder| spellings(folder)) {
            text = hidden_where(&text, &spelling, starts_path);
        }
        // Without its root, a short one such as `/root` would be a common word.
        let below_root = self
            .folders
            .iter()
            .filter(|folder| is_deep(folder))
            .map(|folder| folder.iter().skip(1).collect::<PathBuf>());
        for spelling in below_root.flat_map(|folder| spellings(&folder)) {
            text = hidden_where(&text, &spelling, |before| !before.ends_with(is_in_name));
        }
        for spelling in self.user_names.iter().flat_map(|name| [name.clone(), url_encoded(name)]) {
            text = hidden_where(&text, &spelling, is_within_path);
        }
        text
    }

    /// Whether code holds the home folder's path. A module's strings run into each other, so a home such as `/root`
    /// could be part of other words. It counts only where the name of something in it follows.
    pub fn is_named_in(&self, code: &[u8]) -> bool {
        let sure_paths = |folder: &PathBuf| match is_deep(folder) {
            true => vec![folder.clone()],
            false => folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect(),
        };
        let mut texts = self.folders.iter().flat_map(sure_paths).flat_map(|path| spellings(&path));
        texts.any(|text| memchr::memmem::find(code, text.as_bytes()).is_some())
    }
}

fn is_deep(folder: &Path) -> bool {
    folder.components().count() > 2
}

/// As it is, inside a quoted string, with forward slashes, and in a URL.
fn spellings(folder: &Path) -> Vec<String> {
    let plain = folder.to_string_lossy().into_owned();
    let with_slashes = plain.replace('\\', "/");
    let mut all = vec![plain.replace('\\', "\\\\"), plain, with_slashes.clone(), url_encoded(&with_slashes)];
    all.dedup();
    all
}

fn url_encoded(path: &str) -> String {
    const ENCODED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'#').add(b'%');
    percent_encoding::utf8_percent_encode(path, ENCODED).to_string()
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_-.".contains(letter)
}

/// Hides each `secret` that ends a name, and that `is_wanted` accepts by the text before it.
fn hidden_where(text: &str, secret: &str, is_wanted: fn(&str) -> bool) -> String {
    let (mut hidden, mut copied_to) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        // A full stop may end the sentence.
        let ends_name = !text[end..].trim_start_matches('.').starts_with(is_in_name);
        if ends_name && is_wanted(&text[..start]) {
            hidden += &text[copied_to..start];
            hidden += HIDDEN;
            copied_to = end;
        }
    }
    hidden + &text[copied_to..]
}

/// After a space or a sign, or a compiler's flag such as `-L`.
fn starts_path(before: &str) -> bool {
    let word = &before[before.trim_end_matches(is_in_name).len()..];
    word.is_empty() || word.starts_with('-')
}

/// Whether the text ends inside a path, and one that begins in a way that no case's name does.
fn is_within_path(before: &str) -> bool {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let is_in_path = |letter: char| is_in_name(letter) || letter == '~' || SEPARATORS.contains(&letter);
    let path = &before[before.trim_end_matches(is_in_path).len()..];
    path.ends_with(SEPARATORS) && path.starts_with(['/', '\\', '~', '-', '.'])
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn home(folder: &str, user_name: &str) -> Home {
        Home::new([folder.into()], [user_name.into()])
    }

    #[test]
    fn paths_lose_the_home_folder_and_the_users_name() {
        for (text, hidden) in [
            ("open '/home/ann lee/a.txt'", "open '~/a.txt'"),
            ("at file:///home/ann%20lee/a.js:1", "at file://~/a.js:1"),
            ("RUSTFLAGS=-L/home/ann lee/lib", "RUSTFLAGS=-L~/lib"),
            ("../../ann/a, home/ann lee/b, /mnt/home/ann lee", "../../~/a, ~/b, /mnt/~"),
            ("It is in /home/ann lee.", "It is in ~."),
            ("/media/ann/disk and /home/ann lee/ann/a", "/media/~/disk and ~/~/a"),
        ] {
            assert_eq!(home("/home/ann lee/", "ann").hidden_in_text(text), hidden);
        }
    }

    #[test]
    fn other_words_stay() {
        for text in ["tree/root/left", "square root", "/roots/a", "/a/root.txt", "a/root"] {
            assert_eq!(home("/root", "root").hidden_in_text(text), text);
        }
        assert_eq!(home("/", "").hidden_in_text("/a/b"), "/a/b");
    }

    #[test]
    fn keys_and_values_are_hidden_and_numbers_stay_exact() {
        let value = std::collections::BTreeMap::from([(
            "/home/ann/k".to_owned(),
            ("/home/ann/v".to_owned(), 0.1 + 0.2),
        )]);
        let hidden = home("/home/ann", "ann").hidden_in(value);
        assert_eq!(Vec::from_iter(hidden), [("~/k".into(), ("~/v".into(), 0.1 + 0.2))]);
    }

    #[test]
    fn code_names_a_short_home_only_with_something_that_is_in_it() {
        assert!(home("/home/ann", "ann").is_named_in(b"text/home/annmore"));
        assert!(home("/usr", "usr").is_named_in(b"text/usr/bin/more"));
        assert!(!home("/usr", "usr").is_named_in(b"tree/usr/left"));
    }
}
