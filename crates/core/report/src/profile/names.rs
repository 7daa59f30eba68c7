//! Functions' names, short enough to read.

/// Without type arguments, and with a trait's method under its type: `<a::Vec<T> as b::Drop>::drop` is `Vec::drop`.
pub fn short(name: &str) -> String {
    let name = &without_crate_hashes(name);
    let Some(qualified) = name.strip_prefix('<').filter(|rest| rest.contains(">::")) else {
        return without_arguments(name);
    };
    let plain = without_arguments(qualified);
    let Some((owner, method)) = plain.split_once(">::") else { return name.clone() };
    let owner = owner.split(" as ").next().unwrap_or(owner);
    format!(
        "{}::{method}",
        if owner.contains(['(', '[']) { owner } else { owner.rsplit("::").next().unwrap_or(owner) }
    )
}

/// wasm-bindgen writes a crate as `alloc[e24a27700634d609]`.
fn without_crate_hashes(name: &str) -> String {
    let mut pieces = name.split('[');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("]::") {
            Some((hash, rest)) if u64::from_str_radix(hash, 16).is_ok() => plain += &format!("::{rest}"),
            _ => plain += &format!("[{piece}"),
        }
    }
    plain
}

fn without_arguments(name: &str) -> String {
    let (mut plain, mut depth, mut previous) = (String::new(), 0_u32, ' ');
    for character in name.chars() {
        match character {
            '<' => depth += 1,
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth == 0 => plain.push(character),
            _ => {}
        }
        previous = character;
    }
    // C++ has operators such as `<<`.
    if depth > 0 || plain.is_empty() {
        name.into()
    } else {
        plain.replace("::::", "::").trim_end_matches("::").into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn type_arguments_and_traits_are_left_out() {
        for (long, short) in [
            ("<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop", "Vec::drop"),
            ("core::str::<impl str>::find::<fn(char) -> bool>", "core::str::find"),
            ("<alloc[e24a27700634d609]::raw::Raw<[u8]>>::grow", "Raw::grow"),
            ("dlmalloc[24a27700634d609]::free", "dlmalloc::free"),
            ("operator<<", "operator<<"),
            ("words::split", "words::split"),
        ] {
            assert_eq!(super::short(long), short);
        }
    }
}
