//! Units of time.

/// Each by name, with its size in nanoseconds.
pub const TIME_UNITS: [(&str, f64); 6] =
    [("ns", 1.0), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("min", 60e9), ("h", 3600e9)];

/// The size in nanoseconds of a unit as people and JMH spell it.
pub fn unit_ns(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let name = match text.as_str() {
        "us" | "μs" => "µs",
        "sec" => "s",
        "m" => "min",
        "hr" => "h",
        other => other,
    };
    TIME_UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.1)
}
