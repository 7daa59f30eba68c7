//! From a reply to JSON.

use tickbench_abi::protocol::{
    Answer, CaseKey, ClockProfile, Facts, Group, Language, Manifest, Profile, Reply, Timed,
};
use tickbench_abi::settings::Settings;
use tickbench_abi::small_map::SmallMap;

trait Json {
    fn write(&self, out: &mut String);
}

pub(crate) fn reply(reply: &Reply) -> String {
    let mut out = String::new();
    let variant: (&str, &dyn Json) = match reply {
        Reply::Manifest(manifest) => ("Manifest", manifest),
        Reply::Opened(facts) => ("Opened", facts),
        Reply::Answer(answer) => ("Answer", answer),
        Reply::Profile(profile) => ("Profile", profile),
        Reply::Failed(cause) => ("Failed", cause),
        Reply::Done => return "\"Done\"".into(),
        // The conditions keep this code out of modules.
        Reply::Clock(clock) if cfg!(not(target_family = "wasm")) => ("Clock", clock),
        Reply::Timed(timed) if cfg!(not(target_family = "wasm")) => ("Timed", timed),
        Reply::Engine { .. } | Reply::Called(_) | Reply::Clock(_) | Reply::Timed(_) => {
            ("Failed", &"that reply is the worker's to give")
        }
    };
    object(&mut out, &[variant]);
    out
}

#[inline(never)]
fn object(out: &mut String, fields: &[(&str, &dyn Json)]) {
    put(out, "{");
    for (index, (name, value)) in fields.iter().enumerate() {
        put(out, if index > 0 { "," } else { "" });
        name.write(out);
        put(out, ":");
        value.write(out);
    }
    put(out, "}");
}

#[inline(never)]
fn array(out: &mut String, items: &mut dyn Iterator<Item = &dyn Json>) {
    put(out, "[");
    for (index, item) in items.enumerate() {
        put(out, if index > 0 { "," } else { "" });
        item.write(out);
    }
    put(out, "]");
}

/// One copy of the code that grows a string.
#[inline(never)]
fn put(out: &mut String, text: &str) {
    out.push_str(text);
}

impl Json for &str {
    #[inline(never)]
    fn write(&self, out: &mut String) {
        put(out, "\"");
        for character in self.chars() {
            if character < ' ' || character == '"' || character == '\\' {
                put(out, "\\u00");
                for digit in [character as u32 / 16, character as u32 % 16] {
                    put(out, char::from_digit(digit, 16).unwrap_or('0').encode_utf8(&mut [0; 4]));
                }
            } else {
                put(out, character.encode_utf8(&mut [0; 4]));
            }
        }
        put(out, "\"");
    }
}

impl Json for String {
    fn write(&self, out: &mut String) {
        self.as_str().write(out);
    }
}

impl Json for u64 {
    #[inline(never)]
    fn write(&self, out: &mut String) {
        put(out, &self.to_string());
    }
}

impl Json for u32 {
    fn write(&self, out: &mut String) {
        u64::from(*self).write(out);
    }
}

impl Json for i64 {
    fn write(&self, out: &mut String) {
        put(out, if *self < 0 { "-" } else { "" });
        self.unsigned_abs().write(out);
    }
}

/// Nanoseconds, or a mean count of bytes or elements. It is written in thousandths.
impl Json for f64 {
    fn write(&self, out: &mut String) {
        ((self * 1e3).round() as u64).write(out);
        put(out, "e-3");
    }
}

impl Json for bool {
    fn write(&self, out: &mut String) {
        put(out, if *self { "true" } else { "false" });
    }
}

impl<T: Json> Json for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => put(out, "null"),
        }
    }
}

impl<T: Json> Json for Vec<T> {
    fn write(&self, out: &mut String) {
        array(out, &mut self.iter().map(|item| item as &dyn Json));
    }
}

impl<A: Json, B: Json> Json for (A, B) {
    fn write(&self, out: &mut String) {
        array(out, &mut [&self.0 as &dyn Json, &self.1].into_iter());
    }
}

impl<T: Json> Json for SmallMap<T> {
    fn write(&self, out: &mut String) {
        let mut fields = Vec::new();
        self.iter().for_each(|(name, value)| fields.push((name.as_str(), value as &dyn Json)));
        object(out, &fields);
    }
}

impl Json for Settings {
    fn write(&self, out: &mut String) {
        self.as_map().write(out);
    }
}

/// A suite lists only cases of its own, which are Rust.
impl Json for Language {
    fn write(&self, out: &mut String) {
        "rust".write(out);
    }
}

/// Writes a struct as an object of the fields named.
macro_rules! as_object {
    ($name:ident: $($field:ident),+) => {
        impl Json for $name {
            fn write(&self, out: &mut String) {
                object(out, &[$((stringify!($field), &self.$field)),+]);
            }
        }
    };
}

as_object!(Manifest: title, groups);
as_object!(Group: name, params, settings, cases);
as_object!(Timed: ns, wall_ns, stretches, restart_ns, waited_ns, histogram, events);
as_object!(ClockProfile: step_ns, jitter_ns, read_ns, backward_steps, ticks);
as_object!(Answer: preview, digest);

// These have further fields, which only a host or JavaScript sets.
as_object!(CaseKey: name, language, params, locator, declared_name);
as_object!(Profile: ops, allocations, allocated_bytes, peak_bytes, counters);
as_object!(Facts:
    bytes, elements, ops_per_invocation, debug_build, reopens, has_counters, loop_table_index, loop_offset,
    uncounted, note
);
