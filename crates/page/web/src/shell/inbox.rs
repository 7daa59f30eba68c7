//! The page's one state, and the way to it. Anything may read the state; only messages change it.

use crate::error::PageError;
use crate::message::Message;
use crate::state::State;
use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::lock::Mutex;
use std::cell::RefCell;
use std::rc::Rc;
use tickbench_course::Course;

/// Locked by whatever uses the cores, so that nothing else on this page disturbs it.
pub static CORES: Mutex<()> = Mutex::new(());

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

/// Shows a notice until the visitor's next action.
pub fn tell(text: impl ToString) {
    dispatch(Message::Notice(text.to_string().into()));
}

/// Runs work in the background, and tells the user if it fails.
pub fn spawn(work: impl Future<Output = Result<(), PageError>> + 'static) {
    wasm_bindgen_futures::spawn_local(async { work.await.unwrap_or_else(tell) });
}

pub fn course() -> Rc<Course> {
    STATE.with_borrow(|state| Rc::clone(&state.course))
}
