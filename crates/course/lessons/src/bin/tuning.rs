//! The lesson on tuning is a suite of its own, since it is built twice.

#[path = "../tuning.rs"]
mod tuning;

tickbench::main!(|| {
    let mut suite = tickbench::Suite::new("Tuning a build");
    tuning::declare(&mut suite);
    suite
});
