//! The lesson on crossing to JavaScript is a suite of its own, so that the others need no wasm-bindgen.

#[cfg(target_os = "unknown")]
#[path = "../crossing.rs"]
mod crossing;

tickbench::main!(|| {
    #[cfg_attr(not(target_os = "unknown"), expect(unused_mut, reason = "natively it has no cases"))]
    let mut suite = tickbench::Suite::new("Crossing to JavaScript");
    #[cfg(target_os = "unknown")]
    crossing::declare(&mut suite);
    suite
});
