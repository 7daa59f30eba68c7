//! Runs one future at a time. Natively the thread sleeps while it waits. A browser cannot, so there
//! the host polls it again when it is woken.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs a future to its end on this thread.
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, waker) = (std::pin::pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// Runs a future. In wasm, it returns when the future first waits, and the host sees it to its end.
///
/// # Safety
///
/// What the future borrows must last until it is over.
pub unsafe fn drive(future: impl Future<Output = ()>) {
    #[cfg(not(target_os = "unknown"))]
    block_on(future);
    #[cfg(target_os = "unknown")]
    // SAFETY: the contract is the same.
    unsafe {
        hosted::start(Box::pin(future))
    }
}

#[cfg(target_os = "unknown")]
mod hosted {
    use super::{Arc, Context, Wake, Waker};
    use std::cell::Cell;
    use std::pin::Pin;

    type Task<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

    thread_local!(static WAITING: Cell<Option<(Task<'static>, Waker)>> = const { Cell::new(None) });

    // Only `start` leads here, so a suite without futures imports nothing.
    #[link(wasm_import_module = "tickbench")]
    unsafe extern "C" {
        safe fn wake();
    }

    struct TellHost;

    impl Wake for TellHost {
        fn wake(self: Arc<Self>) {
            wake();
        }
    }

    pub(super) unsafe fn start(task: Task<'_>) {
        // SAFETY: only the lifetime changes, and the caller vouches for it.
        let task = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(task) };
        WAITING.set(Some((task, Waker::from(Arc::new(TellHost)))));
        tickbench_resume();
    }

    /// Polls the future that waits, if one does, and says whether it still does.
    #[unsafe(no_mangle)]
    extern "C" fn tickbench_resume() -> bool {
        let Some((mut task, waker)) = WAITING.take() else { return false };
        let is_waiting = task.as_mut().poll(&mut Context::from_waker(&waker)).is_pending();
        if is_waiting {
            WAITING.set(Some((task, waker)));
        }
        is_waiting
    }
}
