//! A library's cases. crates/core/snippets/src/c/exports.h has the other side.

use crate::exports::{Count, counted, loop_address};
use crate::memory::Mapped;
use crate::registered;
use libloading::Library;
use std::cell::RefCell;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int};
use std::fmt::Write;
use std::path::Path;
use tickbench::__private::protocol::{AnswerWriter, CaseKey, Facts, Manifest, Profile};
use tickbench::__private::timing::Step;
use tickbench::__private::{Catalogue, Routine, SuiteError, Trial, guest};

/// C has no teardown, so every setup keeps its memory. One that takes more is not run again.
const MOST_REPEATED_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Cases {
    /// By name, for each time that one was set up.
    opened: RefCell<Vec<(String, Case)>>,
}

#[derive(Clone, Copy)]
struct Case {
    index: c_int,
    each: Option<extern "C" fn(c_int)>,
    run: extern "C" fn(c_int, u32),
    answer: extern "C" fn(c_int) -> c_int,
    answer_bits: extern "C" fn() -> u64,
    count: Option<Count>,
    loop_address: usize,
}

fn library_path() -> std::ffi::OsString {
    std::env::args_os().nth(1).unwrap_or_else(|| guest::fail("no library was named".into()))
}

impl Catalogue for Cases {
    /// The host knows a snippet's cases from its text.
    fn describe(&self) -> Manifest {
        // SAFETY: the command built the library around our exports.
        let listed = unsafe {
            Library::new(library_path())
                .and_then(|library| registered::serve_if_any(Box::leak(Box::new(library)), None))
        };
        listed.unwrap_or_else(|cause| guest::fail(cause.to_string()));
        Manifest::default()
    }

    fn open(&self, key: &CaseKey, threads: usize, _: usize) -> Result<Trial, SuiteError> {
        if threads > 1 {
            guest::fail("C and C++ cases run on one thread".into());
        }
        Ok(self.set_up(key).unwrap_or_else(|cause| guest::fail(cause.to_string())))
    }
}

impl Cases {
    fn set_up(&self, key: &CaseKey) -> Result<Trial, Box<dyn Error>> {
        let path = library_path();
        let mut opened = self.opened.borrow_mut();
        let earlier = opened.iter().find(|(name, _)| *name == key.name).map(|&(_, case)| case);
        let before = Mapped::now();
        // SAFETY: the library was built around exports.h. Only a case could have started another thread, and the
        // params are set before the first one runs.
        let (case, facts) = unsafe {
            // Google Benchmark's names can be any text, and it is told of them in another way.
            for (name, value) in
                key.params.iter().filter(|(name, _)| opened.is_empty() && !name.contains('='))
            {
                std::env::set_var(format!("TICKBENCH_PARAM_{name}"), value);
            }
            let library = if earlier.is_some() {
                load_afresh(path.as_ref(), opened.len())?
            } else {
                Library::new(path)?
            };
            let library = Box::leak(Box::new(library));
            registered::serve_if_any(library, Some(key))?;
            set_up_case(library, &key.name)?
        };
        opened.push((key.name.clone(), case));
        let reopens = Mapped::now().bytes() < before.bytes() + MOST_REPEATED_BYTES;
        if let Some(mut earlier) = earlier {
            before.bring_in_the_rest();
            // The setup has left the libraries' code cold. Warm it with a call on the old state, so the new stays fresh.
            earlier.step(Step::Prepare, 1);
            earlier.run(1);
        }
        Ok(Trial::new(Box::new(case), Facts { reopens, ..facts }))
    }
}

/// A library's variables start anew only in a copy of its file.
///
/// # Safety
///
/// As [`Library::new`].
unsafe fn load_afresh(path: &Path, number: usize) -> Result<Library, Box<dyn Error>> {
    let copy = path.with_extension(format!("{}-{number}", std::process::id()));
    std::fs::copy(path, &copy).map_err(|cause| format!("cannot write {}: {cause}", copy.display()))?;
    // SAFETY: the caller vouches for it.
    let library = unsafe { Library::new(&copy) };
    // Windows refuses. There it goes with the library's temporary folder.
    let _ = std::fs::remove_file(copy);
    Ok(library?)
}

/// # Safety
///
/// The library must export the functions of exports.h.
unsafe fn set_up_case(library: &'static Library, name: &str) -> Result<(Case, Facts), Box<dyn Error>> {
    // SAFETY: the caller vouches for it. The library is never unloaded, so its functions and texts last.
    unsafe {
        let text = |start: *const c_char| (!start.is_null()).then(|| CStr::from_ptr(start).to_string_lossy());
        let name_of = *library.get::<extern "C" fn(c_int) -> *const c_char>(b"tickbench_name")?;
        let index = (0..).map_while(|index| text(name_of(index))).position(|known| known == name);
        let index = index.ok_or_else(|| SuiteError::NoSuchCase(name.into()).to_string())? as c_int;
        if let Some(fault) = text(library.get::<extern "C" fn() -> *const c_char>(b"tickbench_set_up")?()) {
            return Err(fault.into());
        }
        let count = |name: &[u8]| {
            Some(library.get::<extern "C" fn() -> f64>(name).ok()?()).filter(|count| *count >= 0.0)
        };
        let facts = Facts {
            bytes: count(b"tickbench_bytes"),
            elements: count(b"tickbench_elements"),
            ..Facts::default()
        };
        let has_each = library
            .get::<extern "C" fn(c_int) -> c_int>(b"tickbench_has_each")
            .is_ok_and(|has| has(index) != 0);
        let case = Case {
            index,
            each: if has_each { Some(*library.get(b"tickbench_each")?) } else { None },
            run: *library.get(b"tickbench_run")?,
            answer: *library.get(b"tickbench_answer")?,
            answer_bits: *library.get(b"tickbench_answer_bits")?,
            count: library.get(b"tickbench_count").ok().map(|count| *count),
            loop_address: loop_address(library, index)?,
        };
        Ok((case, facts))
    }
}

impl Routine for Case {
    /// There is one input, so `each` runs before every call.
    fn step(&mut self, step: Step, ops: u32) -> u32 {
        match self.each {
            Some(each) if step == Step::Prepare => {
                each(self.index);
                1
            }
            _ => ops,
        }
    }

    fn run(&mut self, ops: u32) {
        (self.run)(self.index, ops);
    }

    /// By the kinds in prelude.h.
    fn run_for_answer(&mut self, answer: &mut AnswerWriter) {
        let (kind, bits) = ((self.answer)(self.index), (self.answer_bits)());
        let _ = match kind {
            1 => write!(answer, "{}", bits as i64),
            2 => write!(answer, "{bits}"),
            3 => write!(answer, "{:?}", f64::from_bits(bits)),
            4 => write!(answer, "{}", bits != 0),
            _ => Ok(()),
        };
    }

    fn count_allocations(&mut self, ops: u32) -> Option<Profile> {
        counted(self.count?, self.index, ops)
    }

    fn loop_address(&self) -> usize {
        self.loop_address
    }
}
