//! Why a fork in a JavaScript engine cannot go on.

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// What the case threw or panicked with, in the user's terms.
    #[error("{0}")]
    Case(String),
    #[error("{0}")]
    Trapped(String),
    #[error("{cause}, after earlier code failed: {}", earlier.join("; "))]
    TrappedAfterFailures { cause: String, earlier: Vec<String> },
    #[error("this is not a wasm module that this engine can run: {0}")]
    NotLoadable(Box<WorkerError>),
    #[error("this wasm module is not a tickbench suite: it does not export tickbench_abi")]
    NotASuite,
    #[error("the suite uses ABI version {0}, from a newer tickbench than this one")]
    NewerAbi(u32),
    #[error(
        "several threads run natively or in a browser. In a runtime, only Rust that shares state between them does"
    )]
    NoThreads,
    #[error("the suite did not reply")]
    NoReply,
    #[error("there is no such slot")]
    NoSuchSlot,
    #[error("the case is not set up")]
    NotSetUp,
    #[error(transparent)]
    Unreadable(#[from] serde_wasm_bindgen::Error),
}
