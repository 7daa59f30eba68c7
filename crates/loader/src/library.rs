//! A library's cases. crates/prepare/src/c/exports.h has the other side.

use libloading::Library;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int};
use std::fmt::Write;
use tickbench::__private::protocol::{AnswerWriter, CaseKey, Facts, Manifest};
use tickbench::__private::{Catalogue, Routine, SuiteError, Trial, anchor_address, guest};

pub struct Cases;

struct Case {
    index: c_int,
    run: extern "C" fn(c_int, u32),
    answer: extern "C" fn(c_int) -> c_int,
    answer_bits: extern "C" fn() -> u64,
    /// From the library's own anchor.
    loop_offset: usize,
}

impl Catalogue for Cases {
    /// The host knows the cases from the snippet.
    fn describe(&self) -> Manifest {
        Manifest::default()
    }

    fn open(&self, key: &CaseKey, threads: usize, _: usize) -> Result<Trial, SuiteError> {
        if threads > 1 {
            guest::fail("C and C++ cases run on one thread".into());
        }
        // SAFETY: the library was built around exports.h, and this process has one thread.
        Ok(unsafe { load(key) }.unwrap_or_else(|cause| guest::fail(cause.to_string())))
    }
}

/// # Safety
///
/// The library must export the functions of exports.h, and no other thread may read the environment.
unsafe fn load(key: &CaseKey) -> Result<Trial, Box<dyn Error>> {
    // SAFETY: the caller vouches for both. The library is never unloaded, so its functions and texts last.
    unsafe {
        for (name, value) in key.params.iter() {
            std::env::set_var(format!("TICKBENCH_PARAM_{name}"), value);
        }
        let library =
            Box::leak(Box::new(Library::new(std::env::args_os().nth(1).ok_or("no library was named")?)?));
        let text = |start: *const c_char| (!start.is_null()).then(|| CStr::from_ptr(start).to_string_lossy());
        let name_of = *library.get::<extern "C" fn(c_int) -> *const c_char>(b"tickbench_name")?;
        let index = (0..).map_while(|index| text(name_of(index))).position(|name| name == key.name);
        let index = index.ok_or_else(|| SuiteError::NoSuchCase(key.name.clone()).to_string())? as c_int;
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
        let timed_loop = library.get::<extern "C" fn(c_int) -> usize>(b"tickbench_loop")?(index);
        let case = Case {
            index,
            run: *library.get(b"tickbench_run")?,
            answer: *library.get(b"tickbench_answer")?,
            answer_bits: *library.get(b"tickbench_answer_bits")?,
            loop_offset: timed_loop
                .wrapping_sub(*library.get::<extern "C" fn() -> u32>(b"tickbench_anchor")? as usize),
        };
        Ok(Trial::new(Box::new(case), facts))
    }
}

impl Routine for Case {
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

    /// The host is told the distance from this program's anchor, and looks for it from the library's.
    fn loop_address(&self) -> usize {
        anchor_address().wrapping_add(self.loop_offset)
    }
}
