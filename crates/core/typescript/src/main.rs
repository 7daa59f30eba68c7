//! The module that the page loads. It is a program because cargo applies no link-time optimisation to a
//! library of two crate types, and would then build this one's dependencies a second time for the page.

use tickbench_typescript as _;

fn main() {}
