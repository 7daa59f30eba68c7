//! The cases of a Google Benchmark file. crates/core/snippets/src/c/google/runner.cpp has the other side.

use crate::exports::{Count, counted, loop_address};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;
use tickbench::__private::protocol::{CaseKey, Facts, Profile};
use tickbench::__private::timing::{Breaks, Step};
use tickbench::__private::{Routine, guest};

/// Index 0 is the empty loop.
const CASE_INDEX: c_int = 1;

/// For the functions that the library calls back.
static LIBRARY: OnceLock<&'static Library> = OnceLock::new();

type Text = extern "C" fn() -> *const c_char;

struct Held {
    most_ops: extern "C" fn(u32) -> u32,
    run: extern "C" fn(c_int, u32),
    /// Its timed part, its restart and its pauses.
    times: extern "C" fn() -> &'static [f64; 3],
    count: Count,
    loop_address: usize,
}

fn text_at(start: *const c_char) -> String {
    // SAFETY: the library hands over only whole texts, which last until it is next called.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

/// Lists the cases, or serves the wanted one, and then ends the fork. It returns only if the library is a snippet's.
///
/// # Safety
///
/// The library must be one of ours, and no other thread may be reading the environment.
pub unsafe fn serve_if_any(
    library: &'static Library,
    wanted: Option<&CaseKey>,
) -> Result<(), libloading::Error> {
    // SAFETY: the caller vouches for it.
    unsafe {
        let Ok(enter) = library.get::<Text>(b"tickbench_enter") else { return Ok(()) };
        LIBRARY.get_or_init(|| library);
        library.get::<extern "C" fn(extern "C" fn(), extern "C" fn(*const c_char))>(b"tickbench_connect")?(
            hold, fail,
        );
        if let Some(key) = wanted {
            let lines: String = key.params.iter().map(|(name, value)| format!("\n{name}={value}")).collect();
            std::env::set_var("TICKBENCH_CASE", key.name.clone() + &lines);
        }
        let manifest = text_at(enter());
        guest::send_json(match wanted {
            None => format!("{{\"Manifest\":{manifest}}}"),
            Some(_) => format!("{{\"Opened\":{}}}", text_at(library.get::<Text>(b"tickbench_facts")?())),
        });
    }
    std::process::exit(0)
}

extern "C" fn fail(cause: *const c_char) {
    guest::fail(text_at(cause))
}

/// The file's `main` has reached the case, and waits here until the host closes it.
extern "C" fn hold() {
    let library = LIBRARY.get().expect("it is set before the library can call this");
    // SAFETY: a library that calls this has the other exports of runner.cpp.
    let held = || unsafe {
        Ok::<Held, libloading::Error>(Held {
            most_ops: *library.get(b"tickbench_most_ops")?,
            run: *library.get(b"tickbench_run")?,
            times: *library.get(b"tickbench_times")?,
            count: *library.get(b"tickbench_count")?,
            loop_address: loop_address(library, CASE_INDEX)?,
        })
    };
    guest::serve(Box::new(held().unwrap_or_else(|cause| guest::fail(cause.to_string()))), Facts::default());
}

impl Routine for Held {
    fn step(&mut self, step: Step, ops: u32) -> u32 {
        if step == Step::Prepare { (self.most_ops)(ops) } else { ops }
    }

    fn run(&mut self, ops: u32) {
        (self.run)(CASE_INDEX, ops);
    }

    /// It has no answer, and a call would cost a whole setup.
    fn run_for_answer(&mut self, _: &mut tickbench::__private::protocol::AnswerWriter) {}

    fn own_time_ns(&self) -> Option<f64> {
        Some((self.times)()[0])
    }

    fn breaks(&self) -> Option<Breaks> {
        let [_, restart_ns, pauses] = *(self.times)();
        Some(Breaks { restart_ns, pauses: pauses.round() as u32 })
    }

    /// A fork that does not count says nothing, without a whole setup for each call.
    fn count_allocations(&mut self, ops: u32) -> Option<Profile> {
        Some(counted(self.count, CASE_INDEX, ops).unwrap_or(Profile { ops, ..Profile::default() }))
    }

    fn loop_address(&self) -> usize {
        self.loop_address
    }
}
