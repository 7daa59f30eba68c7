//! JavaScript cases: compiled afresh in each fork, each with a loop of its own.

use crate::js::{self, Code, Loop, eval};
use crate::source_text::{Program, alone, loop_source};
use js_sys::{Array, Function, Promise};
use tickbench_abi::protocol::{CaseKey, Language};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// The snippet as compiled in this fork.
#[derive(Default)]
pub struct Script {
    program: Program,
    /// Takes the params and runs the setup. Kept, so that fresh state meets warm code.
    set_up: Option<Function>,
    /// By slot: a body that the last setup made and that no case has taken yet.
    bodies: Vec<Option<Function>>,
}

impl Script {
    pub async fn open(&mut self, code: &Code, cases: &[CaseKey], slot: usize) -> Result<Loop, String> {
        // Cases that share a fork share one run of the setup, and so the profiles of its functions.
        if self.bodies.get(slot).is_none_or(Option::is_none) {
            self.run_setup(code, cases).await?;
        }
        let body = self.bodies.get_mut(slot).and_then(Option::take).ok_or("the setup must not `return`")?;
        let repeat = eval(&loop_source(code.salt(), slot))
            .and_then(|make| make.unchecked_into::<Function>().call1(&JsValue::UNDEFINED, &body))
            .map_err(|error| js::text_of(&error))?;
        let own = Loop { body, repeat: repeat.unchecked_into() };
        // Engines compile a function at its first call, and that is no cost of the case's.
        own.run(0).await.map_err(|error| js::text_of(&error))?;
        Ok(own)
    }

    async fn run_setup(&mut self, code: &Code, cases: &[CaseKey]) -> Result<(), String> {
        let set_up = match self.set_up.clone() {
            Some(set_up) => set_up,
            None => self.compile(code, cases)?,
        };
        let values: Array =
            cases[0].params.iter().map(|(name, text)| js::param_value(code, name, text)).collect();
        let pending = set_up.apply(&JsValue::UNDEFINED, &values).map_err(|error| self.explain(&error))?;
        let bodies = JsFuture::from(pending.unchecked_into::<Promise>())
            .await
            .map_err(|error| self.explain(&error))?;
        let bodies = bodies.dyn_into::<Array>().unwrap_or_default();
        self.bodies = bodies.iter().map(|body| body.dyn_into().ok()).collect();
        self.set_up = Some(set_up);
        Ok(())
    }

    fn compile(&mut self, code: &Code, cases: &[CaseKey]) -> Result<Function, String> {
        let is_empty_loop = cases.iter().all(|key| key.name.is_empty());
        let setup = if is_empty_loop { String::new() } else { code.setup() };
        check_syntax(&setup, true, "setup ")?;
        let mut bodies = Vec::new();
        for key in cases {
            let text = code.cases().get(&key.name.as_str().into()).as_string();
            let body = text.filter(|_| key.language == Language::Js).unwrap_or_else(|| "return 0;".into());
            let awaits = code.awaits().get(&key.name.as_str().into()).as_bool();
            // The engine may know syntax that the parser does not.
            let is_async = awaits.unwrap_or_else(|| eval(&alone(&body, false)).is_err());
            check_syntax(&body, is_async, "")?;
            bodies.push((body, is_async));
        }
        let params: Vec<&str> = cases[0].params.keys().map(String::as_str).collect();
        self.program = Program::new(code.salt(), &params, &setup, &bodies);

        let module_of = "const bytes = literals.get(text.raw[0]);
            if (bytes instanceof Uint8Array) return bytes;
            throw new Error(bytes ? 'in the wat literal, ' + bytes.error : 'a wat literal must be plain text in the setup');";
        let wat =
            Function::new_with_args("literals, text", module_of).bind1(&JsValue::UNDEFINED, &code.literals());
        let buffer_of =
            format!("if (memory) return memory.buffer; throw new Error('{}');", js::NO_SHARED_MEMORY);
        let shared =
            Function::new_with_args("memory", &buffer_of).bind1(&JsValue::UNDEFINED, &code.memory().into());
        eval(self.program.text())
            .and_then(|outer| {
                outer.unchecked_into::<Function>().call3(
                    &JsValue::UNDEFINED,
                    &code.thread().into(),
                    &shared,
                    &wat,
                )
            })
            .map(JsCast::unchecked_into)
            .map_err(|error| js::text_of(&error))
    }

    /// A thrown value as a message that begins with the user's line, where the engine tells it.
    pub fn explain(&self, error: &JsValue) -> String {
        let stack = js::get(error, "stack").as_string().unwrap_or_default();
        // JavaScriptCore leaves evaluated code out of the stack, but gives the line itself.
        let place = self
            .program
            .place_in(&stack)
            .or_else(|| self.program.place_of(js::get(error, "line").as_f64()? as usize));
        place.map_or(js::text_of(error), |place| format!("{place}: {}", js::text_of(error)))
    }
}

fn check_syntax(code: &str, is_async: bool, piece: &str) -> Result<(), String> {
    let Err(error) = eval(&alone(code, is_async)) else { return Ok(()) };
    // V8 tells the line of a syntax error only to an error handler.
    let line_of = "let line; const note = (event) => { line = event.lineno; event.preventDefault(); };
        addEventListener('error', note); reportError(error); removeEventListener('error', note);
        return error.lineNumber ?? error.line ?? line;";
    let line = Function::new_with_args("error", line_of)
        .call1(&JsValue::UNDEFINED, &error)
        .ok()
        .and_then(|line| line.as_f64());
    let (line, last_line) = ((line.unwrap_or(2.0) as usize).saturating_sub(1), code.lines().count().max(1));
    if line > last_line {
        // The engine stumbled over the function that we put around the code.
        return Err(format!(
            "{piece}line {last_line}: SyntaxError: the code ends unfinished, or its brackets do not match"
        ));
    }
    Err(format!("{piece}line {}: {}", line.max(1), js::text_of(&error)))
}
