//! Builds a snippet's compiled programs: C and C++ here, through www/compiler/page.mjs, and Rust by the command.

use super::browser::{get, script, tool, tool_text};
use super::inbox::{CORES, STATE, dispatch, tell};
use super::local;
use crate::compiling::{Compiler, compiled_programs};
use crate::error::PageError;
use crate::message::{Answer, Message};
use gloo_timers::future::TimeoutFuture;
use js_sys::Uint8Array;
use std::cell::Cell;
use tickbench_exchange::relay::CompileJob;
use tickbench_exchange::sections;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Module;
use wasm_bindgen::prelude::*;

const SCRIPT: &str = "compiler.js";
const PAUSE_MS: u32 = 500;
/// Each report of progress repaints the page.
const BYTES_PER_REPORT: f64 = 250e3;

pub async fn find() -> Result<(), PageError> {
    if local::site_attribute("data-compiler").is_some() {
        dispatch(Message::CompilerChanged(Compiler::Offered));
        if script(SCRIPT, "find", &[]).await?.is_truthy() {
            dispatch(Message::CompilerChanged(Compiler::Ready));
        }
    }
    Ok(())
}

pub async fn fetch() {
    let reported = Cell::new(0.0);
    let on_progress = Closure::<dyn Fn(f64)>::new(move |bytes| {
        if bytes > reported.get() + BYTES_PER_REPORT {
            reported.set(bytes);
            dispatch(Message::CompilerChanged(Compiler::Fetching { bytes }));
        }
    });
    let fetched = script(SCRIPT, "fetchAll", &[on_progress.into_js_value()]).await;
    let is_cancelled = STATE.with_borrow(|state| state.compiler == Compiler::Offered);
    dispatch(Message::CompilerChanged(if fetched.is_ok() { Compiler::Ready } else { Compiler::Offered }));
    match fetched {
        Ok(is_kept) if is_kept.is_falsy() => {
            tell("This browser would not keep the compiler, so it is here only until the page is closed.")
        }
        Err(cause) if !is_cancelled => tell(PageError::CompilerNotFetched(cause.into())),
        _ => {}
    }
}

pub async fn cancel_fetch() -> Result<(), PageError> {
    script(SCRIPT, "cancelFetch", &[]).await.map(drop)
}

/// Ends the compile that is under way, if there is one.
pub async fn stop() -> Result<(), PageError> {
    let is_ready = STATE.with_borrow(|state| state.compiler == Compiler::Ready);
    if is_ready { script(SCRIPT, "stopCompiling", &[]).await.map(drop) } else { Ok(()) }
}

async fn compile_c(program: &Snippet, counts_allocations: bool) -> Result<Vec<u8>, PageError> {
    let json = JsValue::from(serde_json::to_string(program)?);
    let job = tool_text("c_job", &[json.clone(), counts_allocations.into()]).await?;
    let compiled = script(SCRIPT, "compile", &[job.into()]).await?;
    let said = get(&compiled, "said");
    if said.is_string() {
        return Err(PageError::DoesNotCompile(tool_text("c_errors", &[json, said]).await?));
    }
    let [module, counting, rules] = ["module", "countingModule", "rules"].map(|name| get(&compiled, name));
    let module = Uint8Array::new(&tool("c_module", &[json, module, counting, rules]).await?).to_vec();
    dispatch(Message::Built(Box::new(program.clone()), module.clone()));
    Ok(module)
}

/// Builds the compiled programs into one module, as a link carries it. The caller holds the cores.
pub async fn build(snippet: &Snippet, counts_allocations: bool) -> Result<Option<Vec<u8>>, PageError> {
    let (mut modules, mut errors) = (Vec::new(), Vec::new());
    for program in compiled_programs(snippet) {
        let kept = STATE
            .with_borrow(|state| state.builds.module_of(&program, state.shown_draft()).map(<[u8]>::to_vec));
        let must_count = counts_allocations && program.language.is_c();
        let module = match kept.filter(|module| !must_count || sections::counting_build(module).is_some()) {
            Some(module) => Ok(module),
            None if program.language.is_c() => compile_c(&program, counts_allocations).await,
            None => {
                let job = CompileJob { snippet: program.clone(), counts_allocations };
                local::call::<Module>("api/compile", &job).await.map(|module| module.0)
            }
        };
        match module {
            Ok(module) => modules.push(module),
            Err(cause) => {
                errors.push(snippet.naming_setups(&program, &cause.to_string()));
                // An error in one program must not hide another's. But a compiler that was stopped stays so.
                if !matches!(cause, PageError::DoesNotCompile(_) | PageError::Server(_)) {
                    break;
                }
            }
        }
    }
    if errors.is_empty() {
        Ok(sections::joined(&modules))
    } else {
        Err(PageError::DoesNotCompile(errors.join("\n\n")))
    }
}

/// Nothing of the draft runs, so this needs no click.
pub async fn check_draft(epoch: u64) {
    TimeoutFuture::new(PAUSE_MS).await;
    let current =
        || STATE.with_borrow(|state| state.draft.1.finished().ok().filter(|_| state.epoch == epoch));
    let Some(snippet) = current().filter(|snippet| snippet.check().is_ok()) else { return };
    let _cores = CORES.lock().await;
    let mut errors = Vec::new();
    for program in STATE.with_borrow(|state| state.builds.missing(&snippet, None)) {
        if program.language.is_c()
            && current().is_some()
            && let Err(cause) = compile_c(&program, false).await
        {
            errors.push(snippet.naming_setups(&program, &cause.to_string()));
            dispatch(Message::Answered(epoch, Answer::CompilerErrors(errors.join("\n\n"))));
        }
    }
}
