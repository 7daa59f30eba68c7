//! Several threads as one routine. A batch lasts from their common start until the last ends.

use super::platform::guarded;
use crate::counter::Counter;
use crate::error::SuiteError;
use crate::routine::Routine;
use crate::trial::Trial;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use tickbench_abi::timing::Step;

enum Instruction {
    Step(Step, u32),
    /// Spin at the gate, then run this many operations.
    Run(u32),
    Close,
}

/// Spun on, since waking a sleeping thread takes longer than many batches do.
#[derive(Default)]
struct Gate {
    is_open: AtomicBool,
    waiting: AtomicUsize,
    finished: AtomicUsize,
}

struct Team {
    own: Box<dyn Routine>,
    members: Vec<(Sender<Instruction>, Receiver<u32>)>,
    gate: Arc<Gate>,
}

type Counters = Result<Vec<(String, Counter)>, SuiteError>;

pub(crate) fn open(
    threads: usize,
    set_up: impl Fn(usize) -> Result<Trial, SuiteError> + Clone + Send + 'static,
) -> Result<Trial, SuiteError> {
    let gate = Arc::new(Gate::default());
    let (report_ready, ready) = mpsc::channel::<Counters>();
    let spawn = |thread: usize| {
        let ((instruction, instructions), (reply, replies)) = (mpsc::channel(), mpsc::channel());
        let (set_up, gate, report_ready) = (set_up.clone(), Arc::clone(&gate), report_ready.clone());
        std::thread::spawn(move || {
            guarded(|| match set_up(thread) {
                Ok(trial) => {
                    let _ = report_ready.send(Ok(trial.counters));
                    follow_instructions(trial.routine, &instructions, &reply, &gate);
                }
                Err(cause) => drop(report_ready.send(Err(cause))),
            });
        });
        (instruction, replies)
    };
    let members: Vec<_> = (1..threads).map(spawn).collect();
    let mut trial = set_up(0)?;
    for counters in ready.iter().take(members.len()) {
        trial.counters.extend(counters?);
    }
    Ok(Trial {
        routine: Box::new(Team { own: trial.routine, members, gate }),
        threads: threads as u32,
        ..trial
    })
}

fn follow_instructions(
    mut routine: Box<dyn Routine>,
    instructions: &Receiver<Instruction>,
    reply: &Sender<u32>,
    gate: &Gate,
) {
    for instruction in instructions {
        match instruction {
            Instruction::Step(step, ops) => drop(reply.send(routine.step(step, ops))),
            Instruction::Run(ops) => {
                gate.waiting.fetch_add(1, SeqCst);
                spin_until(|| gate.is_open.load(SeqCst));
                routine.run(ops);
                gate.finished.fetch_add(1, SeqCst);
            }
            Instruction::Close => return routine.close(),
        }
    }
}

/// Yields, because there may be more threads than cores.
fn spin_until(condition: impl Fn() -> bool) {
    while !condition() {
        std::thread::yield_now();
    }
}

impl Team {
    fn tell_all(&self, instruction: impl Fn() -> Instruction) {
        // A member that is gone has panicked, and is already ending the process.
        self.members.iter().for_each(|member| drop(member.0.send(instruction())));
    }
}

impl Routine for Team {
    fn step(&mut self, step: Step, ops: u32) -> u32 {
        self.tell_all(|| Instruction::Step(step, ops));
        let own = self.own.step(step, ops);
        let ops = self.members.iter().filter_map(|member| member.1.recv().ok()).fold(own, u32::min);
        if step == Step::Prepare {
            self.gate.is_open.store(false, SeqCst);
            self.gate.waiting.store(0, SeqCst);
            self.gate.finished.store(0, SeqCst);
            self.tell_all(|| Instruction::Run(ops));
            spin_until(|| self.gate.waiting.load(SeqCst) == self.members.len());
        }
        ops
    }

    fn run(&mut self, ops: u32) {
        self.gate.is_open.store(true, SeqCst);
        self.own.run(ops);
        spin_until(|| self.gate.finished.load(SeqCst) == self.members.len());
    }

    fn close(&mut self) {
        self.tell_all(|| Instruction::Close);
        self.own.close();
        // Each channel hangs up once its member's teardown is over.
        self.members.iter().for_each(|member| member.1.iter().for_each(drop));
    }

    fn loop_address(&self) -> usize {
        self.own.loop_address()
    }
}
