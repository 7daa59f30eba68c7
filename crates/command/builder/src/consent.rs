//! Code from a link leaves the sandbox only when the user agrees.

use anyhow::{Result, ensure};
use std::io::IsTerminal;
use tickbench_os::say;
use tickbench_report::render::printable_lines;
use tickbench_report::wording::FRAME_RISK;

pub const COMPILED: &str = "This code came from a link. Compiled or run natively, it runs with your rights: it can read and change your files.";
pub const IN_RUNTIME: &str = "This code came from a link. In Node, Deno or Bun it runs with your rights: it can read and change your files.";

pub fn in_frame() -> String {
    format!("This code came from a link, and uses the DOM. {FRAME_RISK}")
}

/// Shows the code and asks, unless the user has agreed already.
pub fn confirm(code: &str, warning: &str, has_agreed: &mut bool) -> Result<()> {
    if *has_agreed {
        return Ok(());
    }
    ensure!(
        std::io::stdin().is_terminal(),
        "{warning} Pass --trust to go on, or run it at a terminal to read it first"
    );
    say!("{}\n\n{warning}\nGo on? [y/N]", printable_lines(code));
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply)?;
    *has_agreed = matches!(reply.trim().to_lowercase().as_str(), "y" | "yes");
    ensure!(*has_agreed, "nothing was compiled or run");
    Ok(())
}
