//! From a reply to JSON.

use tickbench_abi::protocol::{Answer, CaseKey, Facts, Group, Manifest, Profile, Reply};
use tickbench_abi::protocol::{ClockProfile, Timed};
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

impl Json for Manifest {
    fn write(&self, out: &mut String) {
        object(out, &[("title", &self.title), ("groups", &self.groups)]);
    }
}

impl Json for Group {
    fn write(&self, out: &mut String) {
        let Group { name, params, settings, cases } = self;
        object(out, &[("name", name), ("params", params), ("settings", settings.as_map()), ("cases", cases)]);
    }
}

impl Json for CaseKey {
    fn write(&self, out: &mut String) {
        let CaseKey { name, params, locator, declared_name, language: _, left_out_steps: _, skips_others: _ } =
            self;
        object(
            out,
            &[
                ("name", name),
                ("language", &"rust"),
                ("params", params),
                ("locator", locator),
                ("declared_name", declared_name),
            ],
        );
    }
}

impl Json for Timed {
    fn write(&self, out: &mut String) {
        let Timed { ns, wall_ns, stretches, waited_ns, histogram, events } = self;
        object(
            out,
            &[
                ("ns", ns),
                ("wall_ns", wall_ns),
                ("stretches", stretches),
                ("waited_ns", waited_ns),
                ("histogram", histogram),
                ("events", events),
            ],
        );
    }
}

impl Json for ClockProfile {
    fn write(&self, out: &mut String) {
        let ClockProfile { step_ns, jitter_ns, read_ns, backward_steps, ticks } = self;
        object(
            out,
            &[
                ("step_ns", step_ns),
                ("jitter_ns", jitter_ns),
                ("read_ns", read_ns),
                ("backward_steps", backward_steps),
                ("ticks", ticks),
            ],
        );
    }
}

/// The other fields are only ever set for JavaScript.
impl Json for Facts {
    fn write(&self, out: &mut String) {
        object(
            out,
            &[
                ("bytes", &self.bytes),
                ("elements", &self.elements),
                ("ops_per_invocation", &self.ops_per_invocation),
                ("debug_build", &self.debug_build),
                ("reopens", &self.reopens),
                ("has_counters", &self.has_counters),
                ("loop_table_index", &self.loop_table_index),
                ("loop_offset", &self.loop_offset),
                ("uncounted", &self.uncounted),
                ("note", &self.note),
            ],
        );
    }
}

impl Json for Answer {
    fn write(&self, out: &mut String) {
        object(out, &[("preview", &self.preview), ("digest", &self.digest)]);
    }
}

impl Json for Profile {
    fn write(&self, out: &mut String) {
        let Profile { ops, allocations, allocated_bytes, peak_bytes, counters, memory_growth_bytes: _ } =
            self;
        object(
            out,
            &[
                ("ops", ops),
                ("allocations", allocations),
                ("allocated_bytes", allocated_bytes),
                ("peak_bytes", peak_bytes),
                ("counters", counters),
            ],
        );
    }
}
