//! The page's one state, and the way to it. Anything may read the state; only messages change it.

use crate::error::PageError;
use crate::message::Message;
use crate::state::State;
use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use std::cell::RefCell;
use std::rc::Rc;
use tickbench_course::Course;

thread_local! {
    pub static STATE: RefCell<State> = RefCell::default();
    static SENDER: RefCell<Option<UnboundedSender<Message>>> = const { RefCell::new(None) };
}

/// The messages that are dispatched from now on.
pub fn open() -> UnboundedReceiver<Message> {
    let (sender, messages) = mpsc::unbounded();
    SENDER.set(Some(sender));
    messages
}

pub fn dispatch(message: Message) {
    if let Some(sender) = SENDER.with_borrow(Clone::clone) {
        // The page listens for as long as it lives.
        let _ = sender.unbounded_send(message);
    }
}

pub fn notice_failure(result: Result<(), PageError>) {
    if let Err(cause) = result {
        dispatch(Message::Notice(cause.to_string().into()));
    }
}

/// Runs work in the background, and tells the user if it fails.
pub fn spawn(work: impl Future<Output = Result<(), PageError>> + 'static) {
    wasm_bindgen_futures::spawn_local(async { notice_failure(work.await) });
}

pub fn course() -> Rc<Course> {
    STATE.with_borrow(|state| Rc::clone(&state.course))
}
