//! What a snippet's library and a Google Benchmark file's both export.

use libloading::Library;
use std::ffi::c_int;
use tickbench::__private::anchor_address;
use tickbench::__private::protocol::Profile;

/// `tickbench_count`, and the first fields of what it points to.
pub type Count = extern "C" fn(c_int, u32) -> Option<&'static [f64; 3]>;

pub fn counted(count: Count, index: c_int, ops: u32) -> Option<Profile> {
    let [allocations, allocated_bytes, peak_bytes] =
        count(index, ops)?.map(|total| Some(total.round() as u64));
    Some(Profile { ops, allocations, allocated_bytes, peak_bytes, ..Profile::default() })
}

/// The host is told the distance from this program's anchor, and looks for it from the library's.
///
/// # Safety
///
/// The library must be one of ours.
pub unsafe fn loop_address(library: &Library, index: c_int) -> Result<usize, libloading::Error> {
    // SAFETY: the caller vouches for it.
    unsafe {
        let timed_loop = library.get::<extern "C" fn(c_int) -> usize>(b"tickbench_loop")?(index);
        let anchor = *library.get::<extern "C" fn() -> u32>(b"tickbench_anchor")? as usize;
        Ok(anchor_address().wrapping_add(timed_loop.wrapping_sub(anchor)))
    }
}
