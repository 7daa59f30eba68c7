//! A timed loop's machine code, by the system's own disassembler, with source lines and hot spots.

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol, SymbolKind};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const MOST_FUNCTIONS: usize = 6;
/// A smaller share of the samples gets no mark.
const HOT_SHARE: f64 = 0.01;

/// A program's functions, by their addresses.
struct Functions<'a>(BTreeMap<u64, &'a str>);

impl<'a> Functions<'a> {
    fn of(file: &object::File<'a>) -> Functions<'a> {
        let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        Functions(functions.filter_map(|symbol| Some((symbol.address(), symbol.name().ok()?))).collect())
    }

    fn end_of(&self, start: u64) -> u64 {
        self.0.range(start + 1..).next().map_or(start + 4096, |(&next, _)| next)
    }

    /// The starts of those where samples fell, the hottest first.
    fn hot(&self, samples: &BTreeMap<u64, u32>) -> Vec<u64> {
        let mut by_function = BTreeMap::new();
        for (&address, &count) in samples {
            if let Some((&start, _)) = self.0.range(..=address).next_back() {
                *by_function.entry(start).or_insert(0) += count;
            }
        }
        let least = HOT_SHARE * f64::from(samples.values().sum::<u32>());
        let mut hot: Vec<(u64, u32)> =
            by_function.into_iter().filter(|&(_, count)| f64::from(count) >= least).collect();
        hot.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        hot.into_iter().map(|(start, _)| start).collect()
    }
}

/// The loop, then the functions where the most samples fell. `samples` are counts by address.
pub fn listing(program: &Path, loop_offset: i64, samples: &BTreeMap<u64, u32>) -> Result<String> {
    let bytes = std::fs::read(program)?;
    let functions = Functions::of(&object::File::parse(&bytes[..])?);
    let anchor = functions.0.iter().find(|(_, name)| name.ends_with("tickbench_anchor"));
    let timed_loop = anchor.context("the program has no symbols")?.0.wrapping_add_signed(loop_offset);
    let others = functions.hot(samples).into_iter().filter(|&start| start != timed_loop);
    let total = f64::from(samples.values().sum::<u32>());

    let mut text = String::new();
    for start in [timed_loop].into_iter().chain(others).take(MOST_FUNCTIONS) {
        let name =
            addr2line::demangle_auto(functions.0.get(&start).copied().unwrap_or_default().into(), None);
        let share_at = |address| samples.get(&address).map_or(0.0, |&count| f64::from(count) / total);
        let code = disassembled(program, start, functions.end_of(start))?;
        text += &format!("{name}:\n{}\n", annotated(&code, share_at));
    }
    Ok(text)
}

/// By address: the instructions of the functions where the most samples fell.
pub fn hot_instructions(program: &Path, samples: &BTreeMap<u64, u32>) -> Result<BTreeMap<u64, String>> {
    let bytes = std::fs::read(program)?;
    let (functions, mut instructions) = (Functions::of(&object::File::parse(&bytes[..])?), BTreeMap::new());
    for start in functions.hot(samples).into_iter().take(MOST_FUNCTIONS) {
        instructions
            .extend(disassembled(program, start, functions.end_of(start))?.lines().filter_map(instruction));
    }
    Ok(instructions)
}

/// The address and the words of a listing's line, if that is an instruction.
fn instruction(line: &str) -> Option<(u64, String)> {
    let (address, words) = line.trim().split_once(':')?;
    Some((u64::from_str_radix(address, 16).ok()?, words.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// GNU's objdump and LLVM's both take these flags.
fn disassembled(program: &Path, start: u64, end: u64) -> Result<String> {
    let mut command = Command::new("objdump");
    command.args(["--disassemble", "--line-numbers", "--demangle", "--no-show-raw-insn"]);
    command.args(cfg!(target_arch = "x86_64").then_some("--disassembler-options=intel"));
    let output = command
        .args([format!("--start-address={start}"), format!("--stop-address={end}")])
        .arg(program)
        .output();
    let output = output.context("machine code is listed by objdump, which is in binutils or LLVM")?;
    ensure!(output.status.success(), "objdump: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Keeps the instructions, and puts each source line that can be read before its own.
fn annotated(listing: &str, share_at: impl Fn(u64) -> f64) -> String {
    let (mut text, mut last_place) = (String::new(), "");
    for line in listing.lines().map(|line| line.trim().trim_start_matches("; ")) {
        if let Some((address, instruction)) = instruction(line) {
            let share = share_at(address);
            let mark = if share >= HOT_SHARE { format!("{:.0}% ▶", 100.0 * share) } else { String::new() };
            // Padding, and the name after a jump's address, only take up room.
            let instruction = if instruction.contains("+0x") {
                instruction.split(" <").next().unwrap_or_default()
            } else {
                &instruction
            };
            if instruction != "int3" {
                text += &format!("{mark:>6} {address:x}: {instruction}\n");
            }
        } else if let Some(source) = source_line(line).filter(|_| line != last_place) {
            (text, last_place) = (text + &source, line);
        }
    }
    text
}

/// `place` is `PATH:LINE`, with perhaps a remark after it.
fn source_line(place: &str) -> Option<String> {
    let (path, number) = place.split(" (").next()?.rsplit_once(':')?;
    let (source, number) = (std::fs::read_to_string(path).ok()?, number.parse::<usize>().ok()?);
    Some(format!(
        "; {}:{number}  {}\n",
        Path::new(path).file_name()?.display(),
        source.lines().nth(number.checked_sub(1)?)?.trim()
    ))
}

#[cfg(test)]
mod tests {
    use super::annotated;

    #[test]
    fn both_architectures_listings_are_read() {
        let place = format!("{}/src/machine_code.rs:1", env!("CARGO_MANIFEST_DIR"));
        let gnu_x86 = format!(
            "0000000000001000 <f>:\nf():\n{place} (discriminator 2)\n    1000:\tjne    1000 <f+0x0>\n    1002:\tint3\n"
        );
        let llvm_arm = format!("; f():\n; {place}\n    1000:      \tsubs\tw1, w1, #0x1\n");
        let [x86, arm] = [gnu_x86, llvm_arm]
            .map(|listing| annotated(&listing, |address| if address == 0x1000 { 0.5 } else { 0.0 }));
        assert!(
            x86.starts_with("; machine_code.rs:1  //! A timed") && x86.ends_with(" 50% ▶ 1000: jne 1000\n"),
            "{x86}"
        );
        assert!(
            arm.starts_with("; machine_code.rs:1") && arm.ends_with("1000: subs w1, w1, #0x1\n"),
            "{arm}"
        );
    }
}
