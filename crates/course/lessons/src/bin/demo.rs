//! The first screen's lesson alone, so that a first result need not wait for the whole course.

#[path = "../dead_code.rs"]
mod dead_code;

tickbench::main!(|| {
    let mut suite = tickbench::Suite::new("Dead code");
    dead_code::declare(&mut suite);
    suite
});
