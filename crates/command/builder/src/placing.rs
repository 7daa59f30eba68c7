//! Where a round's layout puts each function. The place follows from the function's name and the round alone,
//! so code that two builds share lies alike in both, and its luck cancels from their ratio.
//!
//! Functions are spread over groups, called lanes, and each lane starts on a new page. So a function that has grown
//! moves only those after it in its own lane.

use anyhow::Result;
use object::write::{Object, Symbol, SymbolSection};
use object::{Object as _, ObjectSymbol, SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use std::hash::{DefaultHasher, Hash, Hasher};

const LANES: u64 = 32;
const PAGE_BYTES: u64 = 4096;

/// What the linker is given besides the program.
pub struct Placing {
    /// The symbols in their order, one on each line.
    pub order: String,
    /// An object with the padding that starts each lane.
    pub padding: Vec<u8>,
}

fn draw(round: u32, of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (round, of).hash(&mut hasher);
    hasher.finish()
}

fn lane_name(lane: u64) -> String {
    format!("tickbench_lane_{lane}")
}

/// The lanes' own symbols are among those that it returns.
fn ordered<'a>(functions: impl Iterator<Item = &'a str>, round: u32) -> Vec<String> {
    let place_of = |name: &str| {
        // LLVM's suffix changes with anything else in the same unit of code.
        let drawn = draw(round, name.split(".llvm.").next());
        (drawn % LANES, Some(drawn), name.to_owned())
    };
    let starts = (0..LANES).map(|lane| (lane, None, lane_name(lane)));
    let mut places: Vec<_> = functions.map(place_of).chain(starts).collect();
    places.sort();
    places.into_iter().map(|(_, _, name)| name).collect()
}

/// For a program that is one object.
pub fn placing(object: &[u8], round: u32) -> Result<Placing> {
    let program = object::File::parse(object)?;
    let functions =
        program.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    let order = ordered(functions.filter_map(|symbol| symbol.name().ok()), round).join("\n");

    let mut padding = Object::new(program.format(), program.architecture(), program.endianness());
    padding.flags = program.flags();
    for lane in 0..LANES {
        let name = lane_name(lane);
        let section =
            padding.add_section(Vec::new(), format!(".text.{name}").into_bytes(), SectionKind::Text);
        let size = draw(round, lane) % PAGE_BYTES;
        padding.append_section_data(section, &vec![0; size as usize], PAGE_BYTES);
        padding.add_symbol(Symbol {
            name: name.into_bytes(),
            value: 0,
            size,
            kind: SymbolKind::Text,
            scope: SymbolScope::Linkage,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
    }
    Ok(Placing { order, padding: padding.write()? })
}

/// An order for GNU's linker, which takes the names of sections.
pub fn as_linker_script(order: &str) -> String {
    let sections: String = order.lines().map(|name| format!("*(\".text.{name}\")\n")).collect();
    format!("SECTIONS {{ .text.placed : {{\n{sections}}} }} INSERT BEFORE .text;\n")
}

/// Nothing refers to the padding, so the linker must be told to keep it.
pub fn keeping_padding() -> String {
    (0..LANES).fold("-Wl".into(), |flag, lane| format!("{flag},--undefined={}", lane_name(lane)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_function_leaves_the_others_in_their_order_and_another_round_does_not() {
        let names: Vec<String> = (0..200).map(|number| format!("f{number}")).collect();
        let order = |more: &[&'static str], round| {
            ordered(names.iter().map(String::as_str).chain(more.iter().copied()), round)
        };
        let mut with_new = order(&["new"], 1);
        with_new.retain(|name| name != "new");
        assert_eq!(with_new, order(&[], 1));
        assert_ne!(with_new, order(&[], 2));
    }
}
