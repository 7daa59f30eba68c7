//! The JavaScript that is compiled around a snippet, and the way back from its lines to the user's.

use tickbench_model::line_map::LineMap;

/// Names the snippet's frames in a stack trace.
const SOURCE_URL: &str = "tickbench-snippet.js";

/// Returns the loop for one body. A number goes to a typed array, so that consuming it allocates
/// nothing. The first promise hands the rest of the batch to a loop that awaits.
pub fn loop_source(salt: u32, slot: usize) -> String {
    format!(
        "(function (body) {{ // {salt} {slot}
  const number = new Float64Array(1), kept = {{ value: null }};
  async function awaitEach(pending, left) {{
    kept.value = await pending;
    for (; left > 0; left--) kept.value = await body();
  }}
  return function (ops) {{
    for (let done = 0; done < ops; done++) {{
      const result = body();
      if (typeof result === 'number') number[0] = result;
      else if (typeof result === 'object' && result !== null && typeof result.then === 'function')
        return awaitEach(result, ops - done - 1);
      else kept.value = result;
    }}
  }};
}})"
    )
}

/// One piece of the user's code alone in a function, on its own lines from line 2.
pub fn alone(code: &str, is_async: bool) -> String {
    format!("({}function () {{\n{code}\n}})", if is_async { "async " } else { "" })
}

/// A snippet as one piece of source text.
#[derive(Default)]
pub struct Program(LineMap);

impl Program {
    /// A function of the params that runs the setup and resolves to the bodies.
    pub fn new(salt: u32, params: &[&str], setup: &str, bodies: &[(String, bool)]) -> Program {
        let (mut lines, params) = (LineMap::default(), params.join(", "));
        lines.add(&format!(
            "(function (thread, shared, wat) {{ return ({params}) => (async function () {{ // {salt}"
        ));
        lines.add_piece("setup ", setup);
        lines.add(";return [");
        for (code, is_async) in bodies {
            lines.add(if *is_async { "async function () {" } else { "function () {" });
            lines.add_piece("", code);
            lines.add("},");
        }
        lines.add(&format!("]; }})(); }})\n//# sourceURL={SOURCE_URL}"));
        Program(lines)
    }

    pub fn text(&self) -> &str {
        self.0.text()
    }

    /// The innermost frame of the user's code in a stack trace, as `setup line 3` or `line 1`.
    pub fn place_in(&self, stack: &str) -> Option<String> {
        let lines = stack.split(SOURCE_URL).skip(1).filter_map(|rest| rest.split(':').nth(1)?.parse().ok());
        lines.into_iter().find_map(|line| self.place_of(line))
    }

    pub fn place_of(&self, line: usize) -> Option<String> {
        self.0.place_of(line).map(|place| format!("{}line {}", place.piece, place.line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_frame_leads_to_the_users_own_line() {
        let program =
            Program::new(1, &["len"], "let a;\nlet b;", &[("one();\ntwo();\nthree();".into(), false)]);
        let line_of = |code: &str| program.text().lines().position(|line| line == code).unwrap() + 1;
        let place =
            |code| program.place_in(&format!("Error\n at sort\n at f ({SOURCE_URL}:{}:3)", line_of(code)));
        assert_eq!(place("let b;").unwrap(), "setup line 2");
        assert_eq!(place("one();").unwrap(), "line 1");
        assert_eq!(place("three();").unwrap(), "line 3");
        assert_eq!(program.place_in("Error\n at elsewhere.js:2:1"), None);
    }
}
