//! Runs the built command.

use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;

pub fn program() -> PathBuf {
    std::env::var_os("TICKBENCH_COMMAND")
        .expect("run this through `cargo xtask`, which builds the command")
        .into()
}

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Asserts exit status 2 and a message that holds `cause`.
    #[track_caller]
    pub fn refuses(self, cause: &str) {
        let ran = self.exits(2);
        assert!(ran.stderr.contains(cause) && ran.stdout.is_empty(), "{}", ran.stderr);
    }
}

/// A scratch folder to run the command in.
#[derive(Clone)]
pub struct Desk(Rc<tempfile::TempDir>);

impl Default for Desk {
    fn default() -> Desk {
        Desk(Rc::new(tempfile::tempdir().expect("there is a temporary folder")))
    }
}

impl Desk {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().expect("it is in the desk"))
            .and_then(|()| std::fs::write(&path, content))
            .expect("the desk is writable");
        path
    }

    /// A manifest in a fixture ends in `.in`, which keeps cargo from taking it for one of ours.
    pub fn copy_fixture(&self, fixture: &str, folder: &str) {
        for (name, content) in files_below(&crate::in_workspace("tests/fixtures").join(fixture)) {
            self.write(&format!("{folder}/{}", name.trim_end_matches(".in")), content);
        }
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// Words are split at spaces. One that begins with `@` is a path in the workspace.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(program());
        let word = |word: &str| word.strip_prefix('@').map_or(word.into(), crate::in_workspace);
        command.current_dir(self.path()).args(line.split(' ').map(word)).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    /// Runs git here, and returns what it prints.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"];
        finish(Command::new("git").current_dir(self.path()).args(identity).args(line.split(' ')))
            .exits(0)
            .stdout
    }

    /// Commits all that is in a folder here, which is made a repository if it is none.
    pub fn commit_all(&self, dir: &str) {
        for line in ["init -q", "add -A", "commit -qm old"] {
            self.git(&format!("-C {dir} {line}"));
        }
    }

    /// Starts `tickbench serve` on a free port.
    pub fn serve(&self, arguments: &str) -> Served {
        let mut child = self
            .command(format!("serve --port 0 {arguments}").trim())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("the command starts");
        let mut url = String::new();
        BufReader::new(child.stdout.take().expect("it was piped"))
            .read_line(&mut url)
            .expect("it prints its URL");
        Served { url: url.trim().to_owned(), _process: Running(child), _desk: self.clone() }
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().expect("the command starts");
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("output is UTF-8");
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Served {
    pub url: String,
    _process: Running,
    _desk: Desk,
}

/// The result of this name on this target.
#[track_caller]
pub fn result<'a>(summary: &'a Value, name: &str, target: &str) -> &'a Value {
    let mut results = summary["results"].as_array().into_iter().flatten();
    results
        .find(|result| result["name"] == name && result["target"] == target)
        .unwrap_or_else(|| panic!("no {name} on {target} in {summary:#}"))
}

/// Why that result failed, or nothing.
#[track_caller]
pub fn error<'a>(summary: &'a Value, name: &str, target: &str) -> &'a str {
    result(summary, name, target)["error"].as_str().unwrap_or_default()
}

/// Each file's path from the folder, and its content.
pub fn files_below(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let with_content = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(folder).expect("it is below").display().to_string();
        (name, std::fs::read(file.path()).expect("it is readable"))
    };
    entries.filter(|entry| entry.file_type().is_file()).map(with_content).collect()
}
