//! Other layouts of the same machine code. Where a loop falls in memory can change its speed by more
//! than a real edit does, so each round of a comparison gets its own, and luck widens the interval.
//!
//! Cargo calls this program as the linker. It links as usual, and also joins the same inputs into one
//! object, as the build of C does too. From that, a round's program is linked when it is needed, with the functions placed anew.

use crate::cache::fingerprint;
use crate::placing::{Placing, as_linker_script, keeping_padding, placing};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};
use tickbench_os::files;

const LINKER_VARIABLE: &str = "TICKBENCH_LINKER";
/// Sets take turns, so a layout is not needed again once they are this many rounds further.
const KEPT_LAYOUTS: u32 = 2;

/// What the stand-in linker is told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Linker {
    /// The one that cargo would have called.
    pub program: PathBuf,
    /// Where the compiler keeps its own lld, under the name that a C compiler looks for. Without it, the program's own
    /// linker is used.
    pub lld_dir: Option<PathBuf>,
    /// Where it leaves each program's object and recipe.
    pub recipes_dir: PathBuf,
}

/// How to link one program again from its object file.
#[derive(Clone, Serialize, Deserialize)]
struct Recipe {
    linked: PathBuf,
    before_object: Vec<String>,
    after_object: Vec<String>,
}

/// All that it takes to link a program in any number of layouts.
#[derive(Clone)]
pub struct Layouts {
    linker: Linker,
    recipe: Recipe,
    /// The program's object file is this path with the extension `o`. Its layouts are written beside it.
    stem: PathBuf,
    /// The number of the first round's layout. Rivals must have the same.
    first: u32,
}

/// Does the linker's job, if that is what this process was started for.
pub fn act_as_linker() -> Option<Result<ExitCode>> {
    let linker = env::var(LINKER_VARIABLE).ok()?;
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let link = || serde_json::from_str::<Linker>(&linker)?.link(&arguments);
    Some(link())
}

impl Linker {
    pub fn stand_in_for(&self, cargo: &mut Command, host: &str) -> Result<()> {
        // Only lld for ELF can shuffle.
        if cfg!(target_os = "linux") {
            let variable = format!("CARGO_TARGET_{}_LINKER", host.to_uppercase().replace(['-', '.'], "_"));
            cargo.env(variable, env::current_exe()?).env(LINKER_VARIABLE, serde_json::to_string(self)?);
        }
        Ok(())
    }

    fn link(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let status = Command::new(&self.program).args(arguments).status();
        if !status.with_context(|| format!("cannot run {}", self.program.display()))?.success() {
            return Ok(ExitCode::FAILURE);
        }
        let is_build_script =
            env::var("CARGO_CRATE_NAME").is_ok_and(|name| name.starts_with("build_script_"));
        if !is_build_script && !arguments.contains(&"-shared".into()) {
            self.keep_recipe(
                arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect(),
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Saves how to link the program again. If lld cannot join the inputs into one object, nothing is saved.
    fn keep_recipe(&self, mut arguments: Vec<String>) -> Result<()> {
        let Some(output_at) = arguments.iter().position(|argument| argument == "-o") else { return Ok(()) };
        let linked = PathBuf::from(arguments.drain(output_at..output_at + 2).next_back().unwrap_or_default());
        let stem = self.recipes_dir.join(fingerprint(&linked));
        fs::create_dir_all(&self.recipes_dir)?;
        let _ = fs::remove_file(stem.with_extension("json"));

        let is_input = |argument: &String| [".o", ".rlib"].iter().any(|ending| argument.ends_with(ending));
        let rest = arguments.split_off(arguments.iter().position(is_input).unwrap_or(0));
        let (inputs, after_object): (Vec<String>, Vec<String>) = rest.into_iter().partition(is_input);
        let joined =
            self.run_linker(inputs, &["-r", "-nostdlib", "-Wl,--strip-debug"], &stem.with_extension("o"));
        if joined.is_ok() {
            let recipe = Recipe { linked, before_object: arguments, after_object };
            fs::write(stem.with_extension("json"), serde_json::to_vec(&recipe)?)?;
        }
        Ok(())
    }

    /// For objects that have each function in a section of its own.
    pub fn layouts_of_objects(
        self,
        before_object: Vec<String>,
        objects: Vec<String>,
        after_object: Vec<String>,
    ) -> Result<Layouts> {
        let stem = self.recipes_dir.join("layout");
        // Before the first flag stands the compiler that a program such as ccache is to run.
        let words = before_object.iter().take_while(|word| !word.starts_with('-')).cloned();
        self.run_linker(words.chain(objects).collect(), &["-r", "-nostdlib"], &stem.with_extension("o"))?;
        let recipe = Recipe { linked: PathBuf::new(), before_object, after_object };
        Ok(Layouts { linker: self, recipe, stem, first: 0 })
    }

    fn run_linker(&self, theirs: Vec<String>, ours: &[&str], output: &Path) -> Result<()> {
        let mut command = Command::new(&self.program);
        match &self.lld_dir {
            Some(dir) => command.arg("-B").arg(dir).args(theirs).arg("-fuse-ld=lld"),
            None => command.args(theirs),
        };
        command.args(ours).arg("-o").arg(output);
        let ran = command.output().with_context(|| format!("cannot run {}", self.program.display()))?;
        ensure!(
            ran.status.success(),
            "cannot link a code layout: {}",
            String::from_utf8_lossy(&ran.stderr).trim()
        );
        Ok(())
    }

    /// Cargo may report a program under a second name, so files are compared by identity and not by path.
    pub fn layouts_of(&self, built: &Path) -> Option<Layouts> {
        let paths = self.recipes_dir.read_dir().ok()?.flatten().map(|entry| entry.path());
        let recipes = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        let mut all = recipes.filter_map(|path| self.layouts_at(&path));
        all.find(|layouts| same_file::is_same_file(&layouts.recipe.linked, built).unwrap_or(false))
    }

    fn layouts_at(&self, stem: &Path) -> Option<Layouts> {
        let recipe = serde_json::from_slice(&fs::read(stem.with_extension("json")).ok()?).ok()?;
        Some(Layouts { linker: self.clone(), recipe, stem: stem.to_owned(), first: 0 })
    }
}

impl Layouts {
    /// Writes its two files, at `stem` with the endings `o` and `json`.
    pub fn copied_to(&self, stem: &Path) -> Result<Layouts> {
        files::copy(&self.stem.with_extension("o"), &stem.with_extension("o"))?;
        files::write_if_changed(&stem.with_extension("json"), &serde_json::to_vec(&self.recipe)?)?;
        Ok(Layouts { stem: stem.to_owned(), ..self.clone() })
    }

    /// The layouts that were earlier copied to `stem`, to be linked with the present linker.
    pub fn kept_at(&self, stem: &Path) -> Option<Layouts> {
        self.linker.layouts_at(stem)
    }

    /// For one more run of the same program. In the last run's layouts, it would have the same luck.
    pub fn start_again_at(&mut self, first: u32) -> Result<()> {
        self.first = first;
        for entry in self.stem.with_file_name("").read_dir()? {
            let path = entry?.path();
            let is_of_round =
                path.extension().is_some_and(|ending| ending.to_string_lossy().parse::<u32>().is_ok());
            if is_of_round && path.with_extension("") == self.stem {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// The program for a round. It is linked now, unless another set has already needed it.
    pub fn program_for(&self, round: u32) -> Result<PathBuf> {
        let path_for = |round: u32| self.stem.with_extension(round.to_string());
        if !path_for(round).exists() {
            if let Some(past) = round.checked_sub(KEPT_LAYOUTS) {
                let _ = fs::remove_file(path_for(past));
            }
            let [object, order_path, padding_path] = ["o", "order", "padding.o"]
                .map(|ending| self.stem.with_extension(ending).to_string_lossy().into_owned());
            let Placing { order, padding } = placing(&fs::read(&object)?, self.first.wrapping_add(round))?;
            let has_lld = self.linker.lld_dir.is_some();
            fs::write(&order_path, if has_lld { order } else { as_linker_script(&order) })?;
            fs::write(&padding_path, padding)?;
            let theirs =
                [&self.recipe.before_object[..], &[object, padding_path], &self.recipe.after_object].concat();
            let (flags, ordering) = match has_lld {
                true => (
                    "-Wl,--strip-all,--no-warn-symbol-ordering",
                    format!("--symbol-ordering-file={order_path}"),
                ),
                false => ("-Wl,--strip-all", format!("--script={order_path}")),
            };
            let ours = [flags, &keeping_padding(), "-Xlinker", &ordering];
            self.linker.run_linker(theirs, &ours, &path_for(round))?;
        }
        Ok(path_for(round))
    }
}
