//! A number as people type it: `10_000`, `1e6`, `0x10`, `100k` or `4KiB`.

const SUFFIXES: [(&str, f64); 8] = [
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("KiB", 1024.0),
    ("MiB", 1_048_576.0),
    ("GiB", 1_073_741_824.0),
    ("", 1.0),
];
/// Beyond this, a float no longer holds every whole number.
const EXACT_LIMIT: f64 = 9e15;

#[derive(Clone, Copy)]
pub(crate) enum Quantity {
    Whole(i64),
    Fraction(f64),
}

impl Quantity {
    pub fn whole(self) -> Option<i64> {
        if let Quantity::Whole(whole) = self { Some(whole) } else { None }
    }
}

pub(crate) fn begins_as_number(text: &str) -> bool {
    text.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

pub(crate) fn parse(text: &str) -> Option<Quantity> {
    let plain = Some(text.replace('_', "")).filter(|_| begins_as_number(text))?;
    let in_radix = |(prefix, radix): (&str, u32)| {
        i64::from_str_radix(plain.to_lowercase().strip_prefix(prefix)?, radix).ok()
    };
    if let Some(whole) = [("", 10), ("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(in_radix) {
        return Some(Quantity::Whole(whole));
    }
    let scaled = |(suffix, factor): (&'static str, f64)| {
        Some((suffix, plain.strip_suffix(suffix)?.trim_end().parse::<f64>().ok()? * factor))
    };
    Some(match SUFFIXES.into_iter().find_map(scaled)? {
        // `2.0` is a float in Rust, but `1e6` and `1.5k` are counts.
        ("", value) if plain.contains('.') => Quantity::Fraction(value),
        (_, value) if (1.0..EXACT_LIMIT).contains(&value.abs()) && (value - value.round()).abs() < 1e-6 => {
            Quantity::Whole(value.round() as i64)
        }
        (_, value) => Quantity::Fraction(value),
    })
}
