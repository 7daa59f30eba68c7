//! Work whose cost is known, for experiments with a known truth.

pub mod everyday;
pub mod unseen;

/// A dependent chain: its time is proportional to `rounds`.
#[inline(never)]
pub fn chain(mut state: u64, rounds: u32) -> u64 {
    for _ in 0..rounds {
        state = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        state = (state ^ (state >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    }
    state
}

/// Each call starts from the last one's result, so that calls cannot overlap either.
pub fn time_chain(b: &mut tickbench::Bench, rounds: u32) {
    let mut state = 1;
    b.iter(move || {
        state = chain(state, rounds);
        tickbench::Opaque(state)
    });
}
