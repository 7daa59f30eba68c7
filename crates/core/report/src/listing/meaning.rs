//! What a wasm instruction does, in common words.

/// Instructions that are not an operation on one type of number.
const WHOLE_NAMES: [(&str, &str); 32] = [
    ("block", "Starts a block. A branch to it jumps to its end."),
    ("loop", "Starts a loop. A branch to it jumps back here."),
    ("if", "Runs what follows only if the last value is not 0."),
    ("else", "Starts what runs if the test before it gave 0."),
    ("end", "Ends a block or a loop."),
    ("br", "Jumps to the start of a loop, or to the end of a block."),
    ("br_if", "Jumps if the last value is not 0. At the bottom of a loop, that means “go round again”."),
    ("br_table", "Jumps to one of several places, chosen by a number."),
    ("return", "Leaves the function."),
    ("call", "Calls a function."),
    ("call_indirect", "Calls a function that is chosen while the program runs."),
    ("return_call", "Leaves the function by calling another."),
    ("return_call_indirect", "Leaves the function by calling one that is chosen while the program runs."),
    ("select", "Picks one of two values without jumping, so the processor has nothing to guess."),
    ("drop", "Throws the last value away."),
    ("nop", "Does nothing."),
    ("unreachable", "Stops the program with an error."),
    ("local.get", "Takes the value of one of the function's variables. It usually costs nothing."),
    ("local.set", "Puts the last value into one of the function's variables. It usually costs nothing."),
    ("local.tee", "Puts the last value into a variable, and keeps it at hand. It usually costs nothing."),
    ("global.get", "Reads a variable of the whole module."),
    ("global.set", "Writes a variable of the whole module."),
    ("memory.copy", "Copies a stretch of memory."),
    ("memory.fill", "Sets every byte in a stretch of memory."),
    ("memory.init", "Copies the module's own data into memory."),
    ("memory.grow", "Asks for more memory."),
    ("memory.size", "Tells how much memory there is."),
    ("memory.atomic.wait32", "Sleeps until another thread wakes this one."),
    ("memory.atomic.wait64", "Sleeps until another thread wakes this one."),
    ("memory.atomic.notify", "Wakes threads that are waiting."),
    ("atomic.fence", "Makes earlier writes visible to other threads."),
    ("data.drop", "Lets go of data that has been copied into memory."),
];

/// By how an operation's name begins. The first that fits counts.
const OPERATIONS: [(&str, &str); 60] = [
    ("atomic", "Reads or changes memory in one step that no other thread can split"),
    ("const", "Gives a value that is written in the code"),
    ("load", "Reads from memory"),
    ("store", "Writes to memory"),
    ("add", "Adds"),
    ("sub", "Subtracts"),
    ("mul", "Multiplies"),
    ("div", "Divides"),
    ("rem", "Gives the remainder of a division"),
    ("sqrt", "Takes the square root"),
    ("abs", "Drops the sign"),
    ("neg", "Flips the sign"),
    ("copysign", "Gives one number the sign of another"),
    ("min", "Picks the smaller"),
    ("max", "Picks the larger"),
    ("pmin", "Picks the smaller"),
    ("pmax", "Picks the larger"),
    ("avgr", "Takes the average"),
    ("ceil", "Rounds up"),
    ("floor", "Rounds down"),
    ("nearest", "Rounds to the nearest whole number"),
    ("trunc", "Cuts off the fraction"),
    ("eqz", "Tests for 0"),
    ("eq", "Tests for “equal”"),
    ("ne", "Tests for “not equal”"),
    ("lt", "Tests for “less than”"),
    ("le", "Tests for “at most”"),
    ("gt", "Tests for “greater than”"),
    ("ge", "Tests for “at least”"),
    ("andnot", "Keeps the bits that only the first value has"),
    ("and", "Keeps the bits that both values have"),
    ("or", "Keeps the bits that either value has"),
    ("xor", "Keeps the bits in which two values differ"),
    ("not", "Flips every bit"),
    ("shl", "Shifts the bits to the left, which doubles for each place"),
    ("shr", "Shifts the bits to the right, which halves for each place"),
    ("rot", "Rotates the bits"),
    ("clz", "Counts the zero bits at the top"),
    ("ctz", "Counts the zero bits at the bottom"),
    ("popcnt", "Counts the bits that are 1"),
    ("wrap", "Keeps the lower half of a wider number"),
    ("extend", "Widens a narrower number"),
    ("extmul", "Multiplies narrower numbers into wider ones"),
    ("extadd", "Adds neighbouring narrower numbers into wider ones"),
    ("narrow", "Squeezes wider numbers into narrower ones"),
    ("convert", "Turns a whole number into a float"),
    ("promote", "Widens a float"),
    ("demote", "Narrows a float"),
    ("reinterpret", "Reads the same bits as another type"),
    ("splat", "Copies one number into every lane"),
    ("extract_lane", "Takes the number out of one lane"),
    ("replace_lane", "Puts a number into one lane"),
    ("shuffle", "Moves bytes between lanes"),
    ("swizzle", "Moves bytes between lanes"),
    ("bitselect", "Picks each bit from one of two values"),
    ("bitmask", "Gathers the top bit of each lane"),
    ("any_true", "Tests whether any bit is 1"),
    ("all_true", "Tests whether no lane is 0"),
    ("dot", "Multiplies pairs and adds them"),
    ("relaxed", "Does arithmetic whose last digit may depend on the processor"),
];

const TYPES: [(&str, &str); 11] = [
    ("i32", "a whole number of 32 bits"),
    ("i64", "a whole number of 64 bits"),
    ("f32", "a float of 32 bits"),
    ("f64", "a float of 64 bits"),
    ("v128", "16 bytes at once"),
    ("i8x16", "16 whole numbers at once"),
    ("i16x8", "8 whole numbers at once"),
    ("i32x4", "4 whole numbers at once"),
    ("i64x2", "2 whole numbers at once"),
    ("f32x4", "4 floats at once"),
    ("f64x2", "2 floats at once"),
];

const UNKNOWN: &str = "A rare instruction. The WebAssembly specification describes it.";

fn of_operation(name: &str) -> Option<String> {
    let (type_name, operation) = name.split_once('.')?;
    let (_, operand) = TYPES.iter().find(|(known, _)| *known == type_name)?;
    let (_, action) = OPERATIONS.iter().find(|(start, _)| operation.starts_with(start))?;
    Some(format!("{action}. {type_name} is {operand}."))
}

pub fn meaning(name: &str) -> String {
    let whole =
        WHOLE_NAMES.iter().find(|(known, _)| *known == name).map(|(_, meaning)| (*meaning).to_owned());
    whole.or_else(|| of_operation(name)).unwrap_or(UNKNOWN.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_operation_is_hidden_by_a_shorter_name_before_it() {
        for (name, action) in OPERATIONS {
            assert!(meaning(&format!("i32.{name}_u")).starts_with(action), "{name}");
        }
        assert_eq!(meaning("i32x4.mul"), "Multiplies. i32x4 is 4 whole numbers at once.");
    }
}
