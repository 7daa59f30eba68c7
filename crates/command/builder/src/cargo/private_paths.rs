//! Modules travel in links, so they know this machine's folders by other names. The home folder is `/~`, any other
//! folder that is named after the user is `~`, and our mirror of a workspace is the workspace itself.

use crate::home::Home;
use crate::paths::tidied;
use crate::surroundings::MirroredParents;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tickbench_installer::{cache_dir, cargo_home};

pub struct PrivatePaths {
    /// Each folder that has another name in a module, with that name. A folder comes before those above it.
    renamed: Vec<(PathBuf, String)>,
    homes: Vec<PathBuf>,
}

/// A path as it is given, and as links lead to it.
fn spellings(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    [tidied(path)].into_iter().chain(dunce::canonicalize(path).ok())
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").trim_end_matches('/').to_owned()
}

/// Whether `word` is in `name` with no letter or digit beside it.
fn has_word(name: &str, word: &str) -> bool {
    name.match_indices(word).any(|(start, _)| {
        !name[..start].ends_with(char::is_alphanumeric)
            && !name[start + word.len()..].starts_with(char::is_alphanumeric)
    })
}

impl PrivatePaths {
    /// For a build that reads these folders of the user's, and keeps its own in the cache.
    pub fn of_build(folders: &[&Path], mirror: Option<&MirroredParents>) -> PrivatePaths {
        let ours = [cache_dir(), cargo_home()];
        let folders: Vec<&Path> = folders.iter().copied().chain(ours.iter().map(PathBuf::as_path)).collect();
        PrivatePaths::new(Home::of_user(), &folders, mirror)
    }

    fn new(home: Home, folders: &[&Path], mirror: Option<&MirroredParents>) -> PrivatePaths {
        let homes: Vec<PathBuf> = home.folders.iter().map(|folder| tidied(folder)).collect();
        let mut users = home.user_names;
        users.extend(homes.iter().filter_map(|home| Some(home.file_name()?.to_str()?.to_owned())));
        let name_of = |folder: &Path| {
            let below_home =
                homes.iter().find_map(|home| Some(Path::new("/~").join(folder.strip_prefix(home).ok()?)));
            let path = with_slashes(below_home.as_deref().unwrap_or(folder));
            let hidden = |name| if users.iter().any(|user| has_word(name, user)) { "~" } else { name };
            path.split('/').map(hidden).collect::<Vec<_>>().join("/")
        };

        let in_homes =
            homes.iter().flat_map(|home| home.read_dir()).flatten().flatten().map(|entry| entry.path());
        let given: Vec<PathBuf> = folders.iter().flat_map(|folder| spellings(folder)).collect();
        let all: BTreeSet<PathBuf> = given
            .iter()
            .chain(&homes)
            .flat_map(|folder| folder.ancestors().map(Path::to_owned))
            .chain(in_homes)
            .collect();
        let mut renamed = Vec::new();
        for folder in all {
            let name = name_of(&folder);
            let copy = mirror.map(|mirror| mirror.counterpart(&folder)).filter(|copy| *copy != folder);
            if name != with_slashes(&folder) {
                renamed.push((folder, name.clone()));
            }
            renamed.extend(copy.map(|copy| (copy.components().collect(), name)));
        }
        renamed.sort_by_key(|(folder, _)| Reverse(folder.as_os_str().len()));
        PrivatePaths { renamed, homes }
    }

    pub fn as_module_sees(&self, folder: &Path) -> String {
        let folder = tidied(folder);
        let renamed = self
            .renamed
            .iter()
            .find_map(|(above, name)| Some(Path::new(name).join(folder.strip_prefix(above).ok()?)));
        with_slashes(&renamed.unwrap_or(folder))
    }

    /// Each name in a module, and a folder that it may stand for. The user's own come before our copies of them.
    pub fn real_folders(&self) -> Vec<(&str, &Path)> {
        self.renamed.iter().rev().map(|(folder, name)| (name.as_str(), folder.as_path())).collect()
    }

    /// `file!()` and panics name a source file as the compiler was told to, and not as it is on the disk.
    pub fn rustflags(&self) -> Vec<String> {
        let is_named_after_user =
            |(folder, name): &&(PathBuf, String)| name.ends_with("/~") && !self.homes.contains(folder);
        let flag =
            |(folder, name): &(PathBuf, String)| format!("--remap-path-prefix={}={name}", folder.display());
        // The last flag that fits wins.
        let own = self.renamed.iter().rev().filter(is_named_after_user).map(flag);
        tickbench_installer::flags_that_hide_paths().into_iter().chain(own).collect()
    }

    /// The compiler needs real paths in `env!`, for `include!`, so they are renamed afterwards. Code knows each text's
    /// place and length, so a new name is filled up with slashes in front, which mean nothing in a path.
    pub fn hide_in(&self, module: &mut [u8]) {
        // A home's path may be the benchmark's own data, as "/root" or "/home/user". It counts only with a real name below it.
        let folders = self.renamed.iter().filter(|(folder, _)| !self.homes.contains(folder));
        let replacements: Vec<(&[u8], &String)> =
            folders.map(|(folder, name)| (folder.as_os_str().as_encoded_bytes(), name)).collect();
        let first_bytes: BTreeSet<u8> = replacements.iter().map(|(path, _)| path[0]).collect();
        let mut starts: Vec<usize> =
            first_bytes.iter().flat_map(|&byte| memchr::memchr_iter(byte, module)).collect();
        starts.sort();
        let mut done_up_to = 0;
        for start in starts {
            let fits = |(path, name): &&(&[u8], &String)| {
                name.len() <= path.len() && module[start..].starts_with(path)
            };
            if start >= done_up_to
                && let Some((path, name)) = replacements.iter().find(fits)
            {
                done_up_to = start + path.len();
                module[start..done_up_to].fill(b'/');
                module[done_up_to - name.len()..done_up_to].copy_from_slice(name.as_bytes());
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn every_real_path_in_a_module_is_renamed_and_still_leads_to_its_folder() {
        let top = tempfile::tempdir().unwrap();
        let top = top.path().canonicalize().unwrap();
        let (home, work) = (top.join("homes/h1234"), top.join("of-alice/crate"));
        let cache = home.join(".cache");
        [&cache, &home.join("data")].into_iter().for_each(|dir| std::fs::create_dir_all(dir).unwrap());
        let mirror = MirroredParents::new(work.clone(), cache.join("mirror"));
        let of_alice = Home::new([home.clone()], ["alice".into()]);
        let paths = PrivatePaths::new(of_alice, &[&work, &cache], Some(&mirror));
        let hidden = |path: &Path| {
            let mut module = format!("<{}>", path.display()).into_bytes();
            paths.hide_in(&mut module);
            tidied(Path::new(std::str::from_utf8(&module[1..module.len() - 1]).unwrap()))
        };

        let seen = top.join("~/crate");
        assert_eq!(Path::new(&paths.as_module_sees(&work)), seen);
        assert_eq!([hidden(&work), hidden(&mirror.inner)], [seen.clone(), seen.clone()]);
        assert_eq!(hidden(&cache.join("target/out")), Path::new("/~/.cache/target/out"));
        assert_eq!(hidden(&home.join("data/words")), Path::new("/~/data/words"));
        assert_eq!(hidden(&home.join("made/up")), home.join("made/up"));
        let real = paths.real_folders().into_iter().filter(|(name, _)| Path::new(name) == seen);
        assert_eq!(real.map(|(_, folder)| folder).collect::<Vec<_>>(), [&work, &mirror.inner]);
        let remapping = format!("--remap-path-prefix={0}/of-alice={0}/~", top.display());
        assert!(paths.rustflags().contains(&remapping));
    }
}
