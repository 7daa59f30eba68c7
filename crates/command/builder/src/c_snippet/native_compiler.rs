//! This machine's compiler for C or C++.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;
use tickbench_abi::protocol::Language;

pub struct NativeCompiler {
    program: PathBuf,
    /// The words before the first flag, such as the compiler that `ccache` is to run.
    words: Vec<String>,
    flags: Vec<String>,
}

/// As a shell would split the variable. With a stray quote it stays whole, and the compiler names it.
fn words_of(variable: &str) -> Vec<String> {
    let line = std::env::var(variable).unwrap_or_default();
    shlex::split(&line).unwrap_or(vec![line])
}

impl NativeCompiler {
    /// The one that `CC` or `CXX` names, or else clang if it is there, since the wasm is clang's too.
    pub fn find(language: Language) -> Result<NativeCompiler> {
        let (variable, flags_variable, usual) = if language == Language::Cpp {
            ("CXX", "CXXFLAGS", ["clang++", "c++"])
        } else {
            ("CC", "CFLAGS", ["clang", "cc"])
        };
        let mut compiler = match std::env::var(variable).ok().filter(|line| !line.trim().is_empty()) {
            Some(line) => NativeCompiler::of(&line).with_context(|| format!("{variable} is \"{line}\", and there is no such program")),
            None => usual.into_iter().find_map(NativeCompiler::of).with_context(|| {
                format!("running this natively needs clang or gcc. Install one or set {variable} to its path, or use --on chromium")
            }),
        }?;
        compiler.flags.extend(["CPPFLAGS", flags_variable].into_iter().flat_map(words_of));
        Ok(compiler)
    }

    pub fn link_flags() -> Vec<String> {
        ["LDFLAGS", "LDLIBS"].into_iter().flat_map(words_of).collect()
    }

    /// Without any flags.
    pub fn bare_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.words);
        command
    }

    /// `line` is a path, which may hold spaces, or a command as a shell would split it.
    fn of(line: &str) -> Option<NativeCompiler> {
        let mut words = if which::which(line).is_ok() { vec![line.to_owned()] } else { shlex::split(line)? };
        let flags =
            words.split_off(words.iter().position(|word| word.starts_with('-')).unwrap_or(words.len()));
        let program = std::path::absolute(which::which(words.first()?).ok()?).ok()?;
        Some(NativeCompiler { program, words: words.split_off(1), flags })
    }

    /// The user's flags come after the usual ones, and so win.
    pub fn command(&self, usual_flags: &[String]) -> Command {
        let mut command = self.bare_command();
        command.args(usual_flags).args(&self.flags);
        command
    }

    /// If the user's flags choose one.
    pub fn opt_level(&self) -> Option<&str> {
        self.flags.iter().rev().find_map(|flag| flag.strip_prefix("-O"))
    }

    /// As "gcc 12 -march=native". It goes into records, so it has only the flags that change the code, and no path or macro.
    pub fn description(&self) -> String {
        let ask = |flag: &str| {
            let printed =
                self.command(&[]).arg(flag).output().map(|output| output.stdout).unwrap_or_default();
            String::from_utf8_lossy(&printed).trim().to_owned()
        };
        let name = if ask("--version").contains("clang") { "clang" } else { "gcc" };
        let is_shown = |flag: &&String| {
            (flag.starts_with("-m") || flag.starts_with("-f")) && !flag.contains(['/', '\\'])
        };
        let mut words = vec![name.to_owned(), ask("-dumpversion")];
        words.extend(self.flags.iter().filter(is_shown).cloned());
        let has_macros = self.flags.iter().any(|flag| flag.starts_with("-D"));
        words.join(" ") + if has_macros { ", with macros that wasm does not get" } else { "" }
    }
}
