//! Which benchmarks the code itself leaves out.

/// A test of a benchmark's full name.
#[derive(Clone, Debug)]
pub enum BenchmarkFilter {
    /// Every one.
    AcceptAll,
    /// Those that match. [`BenchmarkFilter::Regex`] makes it.
    Matching(regex_lite::Regex),
    /// The one of this name.
    Exact(String),
    /// None.
    RejectAll,
}

impl BenchmarkFilter {
    /// Those that match a regular expression of any crate's.
    #[allow(non_snake_case, reason = "in criterion it is a variant, which would tie us to one crate's type")]
    pub fn Regex(pattern: impl ToString) -> BenchmarkFilter {
        BenchmarkFilter::Matching(
            regex_lite::Regex::new(&pattern.to_string()).expect("the filter is a regular expression"),
        )
    }

    pub(crate) fn accepts(&self, name: &str) -> bool {
        match self {
            BenchmarkFilter::AcceptAll => true,
            BenchmarkFilter::Matching(pattern) => pattern.is_match(name),
            BenchmarkFilter::Exact(wanted) => wanted == name,
            BenchmarkFilter::RejectAll => false,
        }
    }
}
