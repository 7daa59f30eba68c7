//! What a benchmark says that it gets through.

/// The work of one operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Throughput {
    /// Bits.
    Bits(u64),
    /// Bytes.
    Bytes(u64),
    /// Bytes. They are shown in binary multiples all the same.
    BytesDecimal(u64),
    /// Elements.
    Elements(u64),
    /// Both.
    ElementsAndBytes {
        /// Elements.
        elements: u64,
        /// Bytes.
        bytes: u64,
    },
}

impl Throughput {
    pub(crate) fn bytes_and_elements(&self) -> (Option<f64>, Option<f64>) {
        match *self {
            Throughput::Bits(bits) => (Some(bits as f64 / 8.0), None),
            Throughput::Bytes(bytes) | Throughput::BytesDecimal(bytes) => (Some(bytes as f64), None),
            Throughput::Elements(elements) => (None, Some(elements as f64)),
            Throughput::ElementsAndBytes { elements, bytes } => (Some(bytes as f64), Some(elements as f64)),
        }
    }
}
