//! From a file's bytes to text.

use crate::read_error::ReadError;
use std::borrow::Cow;

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        _ => Err(ReadError::NotUtf8),
    }
}
