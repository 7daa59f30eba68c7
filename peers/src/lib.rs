/// The candidate's length, from the experiment.
pub fn rounds() -> u32 {
    std::env::var("ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(100)
}

/// The body that tickbench times in `tickbench_suites::time_chain`.
pub fn body(rounds: u32) -> impl FnMut() -> u64 {
    let mut state = 1;
    move || {
        state = tickbench_suites::chain(state, std::hint::black_box(rounds));
        state
    }
}
