//! Standard error.

/// As `eprintln!`, which would panic on a closed or full stream and so lose the results.
#[macro_export]
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($argument)*);
    }};
}
