//! For the code that the command generates around a Rust snippet; it may change in any release.
//!
//! A snippet's result is consumed inside its body, so it may borrow from the setup and need not be
//! `Debug`, as the result of [`Bench::iter`] must be.

use crate::bench::SharedByThreads;
use crate::error::SuiteError;
use crate::fork::Catalogue;
pub use crate::panics::set_pieces;
use crate::routine::{Routine, debug_text};
use crate::trial::Trial;
use crate::{Bench, black_box};
use std::fmt::Debug;
pub use tickbench_abi::protocol::AnswerWriter;
use tickbench_abi::protocol::{CaseKey, Group, Manifest};

/// A snippet's cases. The host knows its params and settings, so a link need not carry the code of a whole
/// [`Suite`](crate::Suite).
pub struct Cases {
    pub names: &'static [&'static str],
    /// Takes a position among the names.
    pub set_up: fn(&mut Bench, usize),
}

impl Catalogue for Cases {
    fn describe(&self) -> Manifest {
        let cases =
            self.names.iter().map(|&name| CaseKey { name: name.into(), ..CaseKey::default() }).collect();
        Manifest { title: String::new(), groups: vec![Group { cases, ..Group::default() }] }
    }

    fn open(&self, key: &CaseKey, threads: usize, thread: usize) -> Result<Trial, SuiteError> {
        let (set_up, found) = (self.set_up, self.names.iter().position(|name| *name == key.name));
        let position = found.ok_or_else(|| SuiteError::NoSuchCase(key.name.clone()))?;
        let common = SharedByThreads::new(key.params.clone(), Vec::new(), threads);
        common.open(thread, move |bench| set_up(bench, position))
    }
}

struct Consuming<F>(F);

pub fn iter(bench: &mut Bench, body: impl FnMut(Option<&mut AnswerWriter>) + 'static) {
    bench.routine = Some(Box::new(Consuming(body)));
}

/// Gives `return` a function to leave, and lets the result borrow from what is captured.
#[inline(always)]
pub fn call<O>(body: impl FnOnce() -> O) -> O {
    body()
}

/// `(&Output(&x)).describe(..)` resolves to [`Described`] if it can, and else to [`Undescribed`].
pub struct Output<'a, O>(pub &'a O);

pub trait Described {
    fn describe(&self, answer: &mut AnswerWriter);
}

impl<O: Debug> Described for Output<'_, O> {
    fn describe(&self, answer: &mut AnswerWriter) {
        debug_text(self.0, answer);
    }
}

pub trait Undescribed {
    fn describe(&self, _: &mut AnswerWriter) {}
}

impl<O> Undescribed for &Output<'_, O> {}

impl<F: FnMut(Option<&mut AnswerWriter>)> Consuming<F> {
    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        let this = black_box(self);
        for _ in 0..ops {
            (this.0)(None);
            // Inside the body, the compiler knows that no `black_box` changes what is captured. So without this one,
            // work on the setup's variables would be done once, before the loop.
            black_box(());
        }
    }
}

impl<F: FnMut(Option<&mut AnswerWriter>)> Routine for Consuming<F> {
    fn run(&mut self, ops: u32) {
        self.timed_loop(ops);
    }

    fn run_for_answer(&mut self, answer: &mut AnswerWriter) {
        (self.0)(Some(answer));
    }

    fn loop_address(&self) -> usize {
        Self::timed_loop as fn(&mut Self, u32) as usize
    }
}
