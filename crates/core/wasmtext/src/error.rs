//! Why WAT or a module cannot be used.

#[derive(Debug, thiserror::Error)]
pub enum WasmError {
    #[error("line {line}, column {column}: {message}")]
    Syntax { line: String, column: String, message: String },
    #[error(transparent)]
    Text(wat::Error),
    #[error(transparent)]
    Malformed(#[from] wasmparser::BinaryReaderError),
    #[error("{0}")]
    Unprintable(String),
    #[error("the module must export a function \"bench\" that takes no parameters")]
    NoBenchExport,
    #[error("the timed loop is not in the module's function table")]
    NoTimedLoop,
    #[error("its instructions cannot be counted: {0}")]
    Uncountable(wasmparser::BinaryReaderError),
}
