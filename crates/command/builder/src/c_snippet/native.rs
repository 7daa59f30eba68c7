//! Makes a library of a program with this machine's compilers.

use super::native_compiler::NativeCompiler;
use super::running::run_compiler;
use crate::layouts::{Layouts, Linker};
use crate::origin::SuiteRequest;
use crate::product::{CountingProgram, Program};
use anyhow::{Result, anyhow};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, thread};
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::Snippet;
use tickbench_os::scratch::Scratch;
use tickbench_snippets::c::{COUNTER, Job, LINUX_FLAGS, Unit, explain, files_read, prerequisites};

pub struct Library {
    pub program: Program,
    /// Those of the snippet's files that the compiler read.
    pub files_read: BTreeSet<String>,
    /// What else it read, through the user's own flags.
    pub other_inputs: Vec<PathBuf>,
    /// If the user's flags choose one.
    pub opt_level: Option<String>,
}

/// `flags` are for the user's code, and come last. The compilers run in the current folder, as the user's flags expect.
pub fn library(program: &Snippet, flags: &[String], request: &SuiteRequest) -> Result<Library> {
    let folder = Scratch::new_in(&env::temp_dir())?;
    let root = format!("{}/", folder.path().display());
    let job = Job::of(program, &root);
    for (path, text) in &job.files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(path, text)?;
    }
    // A system follows `..` only through folders that are there.
    for name in &program.include {
        fs::create_dir_all(folder.path().join("files").join(program.file_at(name)))?;
    }
    let run = |mut command: Command| {
        command.env("LC_ALL", "C").env("TMPDIR", folder.path());
        run_compiler(command, request.deadline)?
            .map_err(|said| anyhow!(explain(program, &said.replace(&root, ""))))
    };
    let object = |number: usize| format!("{root}{number}.o");
    let compile = |number: usize, unit: &Unit| {
        let mut command = NativeCompiler::find(unit.language)?.command(&unit.flags);
        if unit.is_ours {
            command.args(["-O1", "-w"]);
        } else {
            command.args(flags);
        }
        // A layout places each function by its section, and a profile finds callers by the frame pointer.
        command
            .args(cfg!(unix).then_some("-fPIC"))
            .args(request.varies_layouts.then_some("-ffunction-sections"));
        command.args(request.is_for_profile.then_some("-fno-omit-frame-pointer"));
        command.args(["-MMD", "-c", &unit.path, "-o", &object(number)]);
        run(command)
    };
    on_all_cores(&job.units, compile)?;

    let compiler = NativeCompiler::find(job.language())?;
    let path = folder.path().join(format!("snippet{}", env::consts::DLL_SUFFIX));
    let objects: Vec<String> = (0..job.units.len()).map(object).collect();
    let mut after_objects = NativeCompiler::link_flags();
    after_objects.extend(["-lm", "-pthread"].map(String::from).into_iter().filter(|_| cfg!(unix)));
    after_objects.extend(LINUX_FLAGS.map(String::from).into_iter().filter(|_| cfg!(target_os = "linux")));
    let mut linking = compiler.command(&["-O3".into(), "-shared".into()]);
    linking.args(flags);
    let layouts = (request.varies_layouts && cfg!(target_os = "linux"))
        .then(|| layouts(&linking, &objects, &after_objects, folder.path()))
        .flatten();
    linking.args(&objects).args(&after_objects).arg("-o").arg(&path);
    run(linking)?;

    let rules =
        objects.iter().filter_map(|object| fs::read_to_string(Path::new(object).with_extension("d")).ok());
    let read: Vec<String> = rules.flat_map(|rule| prerequisites(&rule)).collect();
    let timed = Program {
        path,
        loader: Some(Program::loader()?),
        compiler: compiler.description(),
        ..Program::default()
    };
    let mut counting = None;
    if request.counts_allocations && cfg!(all(target_os = "linux", target_env = "gnu")) {
        let counter = folder.path().join("counter.so");
        let mut command = NativeCompiler::find(Language::C)?.bare_command();
        command.args(["-O2", "-shared", "-fPIC", &format!("{root}{COUNTER}"), "-o"]).arg(&counter);
        run(command)?;
        let variables = vec![("LD_PRELOAD".to_owned(), OsString::from(counter))];
        counting = Some(CountingProgram::Built(Box::new(Program { variables, ..timed.clone() })));
    }
    Ok(Library {
        files_read: files_read(program, read.iter().filter_map(|path| path.strip_prefix(&root))),
        other_inputs: read
            .iter()
            .filter(|path| !path.starts_with(&root))
            .filter_map(|path| dunce::canonicalize(path).ok())
            .collect(),
        opt_level: compiler.opt_level().map(String::from),
        program: Program { layouts, counting, _copy: Some(Arc::new(folder)), ..timed },
    })
}

/// Nothing, if the linker cannot place functions.
fn layouts(linking: &Command, objects: &[String], after_objects: &[String], dir: &Path) -> Option<Layouts> {
    let linker = Linker { program: linking.get_program().into(), lld_dir: None, recipes_dir: dir.to_owned() };
    let before_objects = linking.get_args().map(|word| word.to_string_lossy().into_owned()).collect();
    let layouts = linker.layouts_of_objects(before_objects, objects.to_vec(), after_objects.to_vec()).ok()?;
    layouts.program_for(0).is_ok().then_some(layouts)
}

/// Returns the error of the first unit that has one.
fn on_all_cores(units: &[Unit], compile: impl Fn(usize, &Unit) -> Result<()> + Sync) -> Result<()> {
    let (next, cores) = (AtomicUsize::new(0), thread::available_parallelism().map_or(1, usize::from));
    let work = || loop {
        let number = next.fetch_add(1, Relaxed);
        if let Err(cause) = compile(number, units.get(number)?) {
            next.store(units.len(), Relaxed);
            return Some((number, cause));
        }
    };
    let failures = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores.min(units.len())).map(|_| scope.spawn(work)).collect();
        Vec::from_iter(
            workers.into_iter().filter_map(|worker| worker.join().expect("compiling does not panic")),
        )
    });
    failures.into_iter().min_by_key(|(number, _)| *number).map_or(Ok(()), |(_, cause)| Err(cause))
}
