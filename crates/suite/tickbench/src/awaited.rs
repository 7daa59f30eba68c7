//! The timed loop for a body that returns a future.

use crate::black_box;
use crate::executor::{block_on, drive};
use crate::routine::Routine;
use std::cell::Cell;
use std::rc::Rc;
use tickbench_abi::protocol::AnswerWriter;

/// Calls a body over and over, and awaits each call before the next.
pub struct Awaited<F, O> {
    /// A batch holds the body until it is over, which in a browser may be after `run` has returned.
    body: Rc<Cell<Option<F>>>,
    describe: fn(&O, &mut AnswerWriter),
}

impl<F: AsyncFnMut() -> O, O> Awaited<F, O> {
    /// A routine that writes its answer with `describe`.
    pub fn new(body: F, describe: fn(&O, &mut AnswerWriter)) -> Self {
        Awaited { body: Rc::new(Cell::new(Some(body))), describe }
    }

    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        let home = Rc::clone(&self.body);
        let batch = async move {
            let mut body = home.take().expect("one batch runs at a time");
            for _ in 0..ops {
                black_box(black_box(&mut body)().await);
            }
            home.set(Some(body));
        };
        // SAFETY: the host waits for the batch before it asks for anything else, so the routine outlives it.
        unsafe { drive(batch) };
    }
}

impl<F: AsyncFnMut() -> O, O> Routine for Awaited<F, O> {
    fn run(&mut self, ops: u32) {
        self.timed_loop(ops);
    }

    fn run_for_answer(&mut self, answer: &mut AnswerWriter) {
        let mut body = self.body.take().expect("no batch is running");
        (self.describe)(&block_on(body()), answer);
        self.body.set(Some(body));
    }

    fn may_leave_work(&self) -> bool {
        cfg!(target_os = "unknown")
    }

    fn loop_address(&self) -> usize {
        Self::timed_loop as fn(&mut Self, u32) as usize
    }
}
