/// The units of work that the experiment asks for.
pub fn units() -> u32 {
    std::env::var("UNITS").ok().and_then(|units| units.parse().ok()).unwrap_or(20)
}

/// So many units of the everyday body that the experiment names.
pub fn body(units: u32) -> impl FnMut() {
    let mut work = tickbench_suites::everyday::work_of(&std::env::var("BODY").expect("BODY names a body"));
    move || work(std::hint::black_box(units))
}
