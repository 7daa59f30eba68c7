//! Editing drafts. Opening anything makes a new draft, so no draft is ever overwritten.

use super::compiler;
use super::screen::{go_to, switch};
use crate::compiling::compiled_programs;
use crate::draft::Draft;
use crate::effect::Effect;
use crate::message::Field;
use crate::route::Route;
use crate::state::State;
use crate::storage;
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::sections;
use tickbench_model::c_files::registers_benchmarks;
use tickbench_model::snippet::{Snippet, Value, parse_language};

const NO_SCRIPT: &str =
    "A library is for JavaScript or TypeScript, and this draft has no such case. Nothing was changed.";

/// The draft last edited, or else the first example.
pub fn first_draft(state: &State) -> (u64, Draft) {
    let live = || state.kept.live_drafts();
    let last = live().find(|(id, _)| Some(**id) == state.kept.last_draft).or(live().next_back());
    last.map_or_else(
        || (new_id(state), Draft::of(state.course.examples.first().cloned().unwrap_or_default(), false)),
        |(id, draft)| (*id, draft.clone()),
    )
}

fn new_id(state: &State) -> u64 {
    state.kept.drafts.keys().map(|id| id + 1).fold(state.now_unix_ms, u64::max)
}

fn rearranged(state: &mut State) {
    state.arrangement += 1;
    state.edited_eaches.clear();
}

/// Drops all that describes the code as it was.
fn edited(state: &mut State) {
    state.epoch += 1;
    let screen = &mut state.screen;
    (screen.why, screen.code) = (None, Vec::new());
    (screen.share, screen.unconfirmed, screen.error, screen.compiler_said) = (None, None, None, None);
}

fn store(state: &mut State) {
    edited(state);
    state.draft.1.is_deleted = false;
    let (id, draft) = &state.draft;
    state.kept.drafts.insert(*id, draft.clone());
    state.kept.last_draft = Some(*id);
    state.effects.extend([Effect::put("draft", id, draft), Effect::put("last", "draft", id)]);
    compiler::check(state);
}

/// Makes an edit that moves or replaces the draft's texts.
pub fn rearrange(state: &mut State, edit: impl FnOnce(&mut Draft)) {
    rearranged(state);
    edit(&mut state.draft.1);
    store(state);
}

fn switch_to(state: &mut State, draft: (u64, Draft)) {
    rearranged(state);
    switch(state, |state| state.draft = draft);
    store(state);
    load_senders_build(state);
}

pub fn open(state: &mut State, draft: Draft) {
    let same = state.kept.live_drafts().find(|(_, kept)| kept.is_same_as(&draft));
    let draft = same.map_or((new_id(state), draft), |(id, kept)| (*id, kept.clone()));
    switch_to(state, draft);
    go_to(state, "#/editor");
}

pub fn edit_copy(state: &mut State, group: &str) {
    let Ok(link) = state.runnable() else { return };
    let Some(copy) = copy_of(state, &link, group) else { return };
    open(state, copy);
    if link.module.is_some() && state.local.is_none() {
        take_senders_build(state, state.draft.0, &link);
        state.draft.1.has_senders_build = true;
        state.ask(Effect::KeepSendersBuild { draft: state.draft.0, link: Some(Box::new(link)) });
        store(state);
    }
}

pub fn open_example(state: &mut State, title: &str) {
    if let Some(example) = state.course.examples.iter().find(|example| example.title == title) {
        open(state, Draft::of(example.clone(), false));
    }
}

pub fn open_exercise(state: &mut State) {
    let exercise = state.lesson_text().and_then(|text| text.exercise.as_ref());
    if let (Some(exercise), Some(lesson)) = (exercise, state.lesson()) {
        open(state, Draft::of(exercise.snippet(&lesson.title, state.language_of_exercises()), false));
    }
}

fn copy_of(state: &State, link: &Link, group: &str) -> Option<Draft> {
    match link.subject.clone() {
        Subject::Snippet(mut snippet) => {
            for (name, value) in link.settings.iter().filter(|(name, _)| *name != "seed") {
                snippet.settings.insert(name.to_owned(), Value::Text(value.into()));
            }
            Some(Draft::of(snippet, state.is_foreign()))
        }
        Subject::Lesson { slug, knobs, .. } => {
            Some(Draft::of(state.course.lesson(&slug).ok()?.editable(group, &knobs)?, false))
        }
        Subject::Course | Subject::Suite(_) => None,
    }
}

/// Without the command, a case that is left as it was can still run as the sender built it.
pub fn take_senders_build(state: &mut State, draft: u64, link: &Link) {
    let (Subject::Snippet(snippet), Some(module), None) = (&link.subject, &link.module, &state.local) else {
        return;
    };
    let modules = sections::programs(&sections::builds(module)[0].1);
    for (program, module) in compiled_programs(snippet).zip(modules) {
        state.builds.add(&program, module, Some(draft));
    }
}

pub fn load_senders_build(state: &mut State) {
    if state.draft.1.has_senders_build {
        state.ask(Effect::LoadSendersBuild { draft: state.draft.0 });
    }
}

/// Writes an import of a file at the top of a setup, unless it has one.
fn import(setup: &mut String, name: &str) {
    let without_ending = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    if setup.split(['"', '\'']).any(|quoted| quoted == name || quoted == without_ending) {
        return;
    }
    let stem = name.trim_start_matches("./").split('.').next().unwrap_or_default();
    let variable: String =
        stem.chars().filter(|c| c.is_alphanumeric()).skip_while(|c| c.is_numeric()).collect();
    let variable = if variable.is_empty() { "library" } else { &variable };
    setup.insert_str(0, &format!("import * as {variable} from {name:?};\n"));
}

pub fn add_libraries(state: &mut State, libraries: Vec<(String, String)>, is_dropped: bool) {
    let draft = &mut state.draft.1;
    if is_dropped {
        let Some(setup) = draft.setup_for_imports() else { return state.tell(NO_SCRIPT) };
        libraries.iter().for_each(|(name, _)| import(setup, name));
    } else if !libraries.iter().any(|(url, _)| draft.snippet.unfetched_urls().contains(&url.as_str())) {
        // They were fetched for another draft, or for an import that is gone.
        return;
    }
    rearrange(state, |draft| libraries.into_iter().for_each(|(name, text)| draft.add_library(name, text)));
    if is_dropped && state.route != Route::Editor {
        go_to(state, "#/editor");
    }
}

pub fn choose(state: &mut State, id: u64) {
    if let Some(draft) = state.kept.drafts.get(&id) {
        switch_to(state, (id, draft.clone()));
    }
}

/// Moves the draft into the bin, which survives a reload.
pub fn delete(state: &mut State) {
    let (id, mut draft) = state.draft.clone();
    draft.is_deleted = true;
    state.ask(Effect::put("draft", id, &draft));
    state.kept.drafts.insert(id, draft);
    rearranged(state);
    switch(state, |state| state.draft = first_draft(state));
    state.screen.deleted_draft = Some(id);
    load_senders_build(state);
}

/// Empties the bin of drafts, and in the editor also the draft's own bin.
pub fn empty_bin(state: &mut State) {
    if state.route == Route::Editor && !state.draft.1.removed.is_empty() {
        state.draft.1.removed.clear();
        store(state);
    }
    for (&id, draft) in state.kept.drafts.iter().filter(|(_, draft)| draft.is_deleted) {
        state.effects.push(Effect::remove("draft", id));
        if draft.has_senders_build {
            state.effects.push(Effect::KeepSendersBuild { draft: id, link: None });
        }
    }
    state.kept.drafts.retain(|_, draft| !draft.is_deleted);
    state.screen.deleted_draft = None;
}

/// Tabs that hold one draft follow each other, so none writes an old text over a newer one.
pub fn stored_elsewhere(state: &mut State, key: &str, value: Option<&str>) {
    state.kept.set(key, value);
    let is_shown = key == storage::key("draft", state.draft.0);
    if is_shown && let Some(newer) = state.kept.drafts.get(&state.draft.0) {
        state.draft.1 = newer.clone();
        rearranged(state);
        if state.route == Route::Editor {
            edited(state);
        }
    }
}

/// Code that the user wrote is kept. An unedited example is replaced by the example in the new language.
fn change_language(state: &mut State, language: Language) {
    let (examples, own) = (&state.course.examples, &state.draft.1.snippet);
    // JavaScript is TypeScript too.
    let is_still_valid = (own.language, language) == (Language::Js, Language::Ts);
    let is_example = examples.iter().any(|example| example.setup == own.setup && example.cases == own.cases);
    if is_still_valid || !is_example {
        state.draft.1.set_language(language);
        return store(state);
    }
    let mut blank = Draft::of(Snippet { language, ..Snippet::default() }, false);
    blank.add_case(None);
    let example = examples.iter().find(|example| example.language == language).cloned();
    open(state, Draft::of(example.unwrap_or(blank.snippet), false))
}

/// `None` if the field or its text names something that is not there.
pub fn typed(state: &mut State, field: Field, text: String) -> Option<()> {
    match field {
        Field::Language => change_language(state, parse_language(&text).ok()?),
        Field::Draft => choose(state, text.parse().ok()?),
        Field::Example => {
            let example = state.course.examples.get(text.parse::<usize>().ok()?)?;
            open(state, Draft::of(example.clone(), false));
        }
        Field::Setup | Field::CaseSetup(_) | Field::CaseCode(_) if open_if_benchmarks(state, &text) => {}
        field => {
            set_field(state, field, text)?;
            store(state);
        }
    }
    Some(())
}

/// An empty line is kept until the snippet is finished, so that typing goes on where it was.
fn as_list(text: &str) -> Vec<String> {
    text.split('\n').map(String::from).collect()
}

fn set_field(state: &mut State, field: Field, text: String) -> Option<()> {
    let draft = &mut state.draft.1;
    let snippet = &mut draft.snippet;
    match field {
        Field::Title => snippet.title = text,
        Field::Setup => snippet.setup = text,
        Field::Each => snippet.each = text,
        Field::Html => snippet.html = text,
        Field::File(path) => *snippet.files.get_mut(&path)? = text,
        Field::Include => snippet.include = as_list(&text),
        Field::Define => snippet.define = as_list(&text),
        Field::Standard => snippet.standard = text.trim().into(),
        Field::Frame => (snippet.dom, snippet.layout) = (text != "worker", text == "layout"),
        Field::Params => draft.params = text,
        Field::Bytes => snippet.bytes = Some(text).filter(|name| !name.is_empty()),
        Field::Elements => snippet.elements = Some(text).filter(|name| !name.is_empty()),
        Field::CaseName(index) => snippet.cases.get_mut(index)?.name = text,
        Field::CaseCode(index) => snippet.cases.get_mut(index)?.code = text,
        Field::CaseSetup(index) => snippet.cases.get_mut(index)?.setup = Some(text),
        Field::CaseEach(index) => {
            state.edited_eaches.insert(index);
            snippet.cases.get_mut(index)?.each = text;
        }
        Field::CaseLanguage(index) => draft.set_language_of(index, parse_language(&text).ok()?),
        Field::Setting(name) if text.trim().is_empty() => drop(snippet.settings.remove(&name)),
        Field::Setting(name) => drop(snippet.settings.insert(name, Value::Text(text))),
        _ => return None,
    }
    Some(())
}

/// Such a file takes the place of all cases, so it opens as a new draft, and the one that it was pasted into stays as it
/// was. Returns whether the text is one.
fn open_if_benchmarks(state: &mut State, text: &str) -> bool {
    let own = &state.draft.1.snippet;
    let is_pasted = !own.registers_cases() && text.contains("benchmark") && registers_benchmarks(text);
    if is_pasted {
        let Snippet { sources, include, define, standard, folder, files, .. } = own.clone();
        let pasted = Snippet::of_benchmark_file("Google Benchmark", text.into());
        open(
            state,
            Draft::of(
                Snippet { sources, include, define, standard, folder, files, ..pasted },
                state.draft.1.is_from_link,
            ),
        );
        state.tell("That is a file for Google Benchmark, so it has opened as a draft of its own.");
    }
    is_pasted
}
