//! The lesson on threads alone. Its shared state needs a module with threads, which not every browser can load.

#[path = "../threads.rs"]
mod threads;

tickbench::main!(|| {
    let mut suite = tickbench::Suite::new("Threads");
    threads::declare(&mut suite);
    suite
});
