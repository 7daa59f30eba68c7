//! Gives the setups of rivals in one round the same random bytes, by standing in for the C library's
//! `getrandom`, which `HashMap` and `rand` seed themselves from. Timed code gets the system's own.

use std::ffi::{c_uint, c_void};
use std::hash::{DefaultHasher, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use tickbench_abi::protocol::SEED_VARIABLE;

static IS_SEEDED: AtomicBool = AtomicBool::new(false);
/// The seed, and below it a count of the words that have been given out.
static POSITION: AtomicU64 = AtomicU64::new(0);

pub(super) fn begin_setup() {
    if let Some(seed) = std::env::var(SEED_VARIABLE).ok().and_then(|text| text.parse::<u32>().ok()) {
        POSITION.store(u64::from(seed) << 32, Relaxed);
        IS_SEEDED.store(true, Relaxed);
    }
}

pub(super) fn end_setup() {
    IS_SEEDED.store(false, Relaxed);
}

type GetRandom = unsafe extern "C" fn(*mut c_void, usize, c_uint) -> isize;

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(destination: *mut c_void, len: usize, flags: c_uint) -> isize {
    if !IS_SEEDED.load(Relaxed) {
        // SAFETY: the caller's arguments are passed on as they are.
        return unsafe { of_system(destination, len, flags) };
    }
    for start in (0..len).step_by(size_of::<u64>()) {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(POSITION.fetch_add(1, Relaxed));
        let word = hasher.finish().to_le_bytes();
        // SAFETY: the caller gives `len` writable bytes.
        unsafe { destination.cast::<u8>().add(start).copy_from(word.as_ptr(), word.len().min(len - start)) };
    }
    len as isize
}

unsafe fn of_system(destination: *mut c_void, len: usize, flags: c_uint) -> isize {
    static IN_LIBRARY: OnceLock<Option<GetRandom>> = OnceLock::new();
    // SAFETY: the symbol has this type wherever it exists, and is null in a static program.
    let find = || unsafe {
        std::mem::transmute::<*mut c_void, Option<GetRandom>>(libc::dlsym(
            libc::RTLD_NEXT,
            c"getrandom".as_ptr(),
        ))
    };
    // SAFETY: both have the contract of the function that calls this.
    match IN_LIBRARY.get_or_init(find) {
        Some(getrandom) => unsafe { getrandom(destination, len, flags) },
        None => unsafe { libc::syscall(libc::SYS_getrandom, destination, len, flags) as isize },
    }
}
