//! Editing drafts. Opening anything makes a new draft, so no draft is ever overwritten.

use super::compiler;
use super::screen::{go_to, switch};
use crate::compiling::compiled_programs;
use crate::draft::{Draft, Removed};
use crate::effect::Effect;
use crate::message::{Action, Field};
use crate::state::State;
use crate::storage;
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::Subject;
use tickbench_exchange::sections;
use tickbench_model::snippet::{Snippet, Value, parse_language};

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
    let used = state.kept.drafts.keys().chain(state.removed.iter().map(|(draft, _)| draft));
    used.map(|id| id + 1).fold(state.now_unix_ms, u64::max)
}

fn rearranged(state: &mut State) {
    state.arrangement += 1;
    state.edited_eaches.clear();
}

fn store(state: &mut State) -> Vec<Effect> {
    // These describe the code before the edit.
    (state.screen.why, state.screen.code, state.epoch) = (None, Vec::new(), state.epoch + 1);
    state.draft.1.is_deleted = false;
    let (id, draft) = &state.draft;
    state.kept.drafts.insert(*id, draft.clone());
    state.kept.last_draft = Some(*id);
    let screen = &mut state.screen;
    (screen.share, screen.unconfirmed, screen.error, screen.compiler_said) = (None, None, None, None);
    [Effect::put("draft", id, draft), Effect::put("last", "draft", id)]
        .into_iter()
        .chain(compiler::check(state))
        .collect()
}

fn switch_to(state: &mut State, draft: (u64, Draft)) -> Vec<Effect> {
    rearranged(state);
    switch(state, |state| state.draft = draft).into_iter().chain(store(state)).collect()
}

pub fn open(state: &mut State, snippet: Snippet, is_from_link: bool) -> Vec<Effect> {
    open_draft(state, Draft::of(snippet, is_from_link))
}

pub fn open_draft(state: &mut State, draft: Draft) -> Vec<Effect> {
    let id = state.kept.drafts.iter().find(|(_, kept)| **kept == draft).map_or(new_id(state), |(id, _)| *id);
    switch_to(state, (id, draft)).into_iter().chain([go_to("#/editor")]).collect()
}

pub fn edit_copy(state: &mut State, group: &str) -> Vec<Effect> {
    let Ok(link) = state.runnable() else { return Vec::new() };
    let copy = match link.subject {
        Subject::Snippet(mut snippet) => {
            let settings = link.settings.iter().filter(|(name, _)| *name != "seed");
            snippet
                .settings
                .extend(settings.map(|(name, value)| (name.to_owned(), Value::Text(value.into()))));
            Some((snippet, state.is_foreign()))
        }
        Subject::Lesson { slug, knobs, .. } => {
            state.course.lesson(&slug).ok().and_then(|lesson| Some((lesson.editable(group, &knobs)?, false)))
        }
        Subject::Course | Subject::Suite(_) => None,
    };
    let Some((snippet, is_from_link)) = copy else { return Vec::new() };
    let programs = compiled_programs(&snippet);
    let effects = open(state, snippet, is_from_link);
    // Without the command, a case that is left as it was can still run as the sender built it.
    if let Some(module) = link.module.filter(|_| state.local.is_none()) {
        for (program, module) in programs.zip(sections::programs(&sections::builds(&module)[0].1)) {
            state.builds.add(&program, module, Some(state.draft.0));
        }
    }
    effects
}

pub fn clicked(state: &mut State, action: Action) -> Vec<Effect> {
    let case_count = state.draft.1.snippet.cases.len();
    rearranged(state);
    match action {
        Action::AddCase(copy_of) => state.draft.1.add_case(copy_of),
        Action::MoveCaseUp(index) if (1..case_count).contains(&index) => {
            state.draft.1.snippet.cases.swap(index - 1, index)
        }
        Action::RemoveCase(position) if position < case_count => {
            let case = state.draft.1.snippet.cases.remove(position);
            state.removed.push((state.draft.0, Removed::Case { position, case }));
        }
        Action::ToggleOwnSetup(index) => state.draft.1.toggle_own_setup(index),
        Action::FetchLibrary(url) => return vec![Effect::FetchLibrary(url)],
        Action::RemoveLibrary(name) => {
            let text = state.draft.1.snippet.libraries.remove(&name);
            state.removed.extend(text.map(|text| (state.draft.0, Removed::Library { name, text })));
        }
        Action::DeleteDraft => return delete(state),
        Action::RestoreDraft(id) => {
            return choose(state, id).into_iter().chain([go_to("#/editor")]).collect();
        }
        Action::Undo => return undo(state),
        _ => return Vec::new(),
    }
    store(state)
}

pub fn add_libraries(state: &mut State, libraries: Vec<(String, String)>, is_dropped: bool) -> Vec<Effect> {
    let snippet = &mut state.draft.1.snippet;
    for (name, text) in libraries {
        let without_ending = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        let is_imported =
            snippet.setup.split(['"', '\'']).any(|quoted| quoted == name || quoted == without_ending);
        if is_dropped && !is_imported {
            let stem = name.trim_start_matches("./").split('.').next().unwrap_or_default();
            let variable: String =
                stem.chars().filter(|c| c.is_alphanumeric()).skip_while(|c| c.is_numeric()).collect();
            snippet.setup.insert_str(
                0,
                &format!(
                    "import * as {} from {name:?};\n",
                    if variable.is_empty() { "library" } else { &variable }
                ),
            );
        }
        snippet.libraries.insert(name, text);
    }
    rearranged(state);
    store(state).into_iter().chain([go_to("#/editor")]).collect()
}

fn choose(state: &mut State, id: u64) -> Vec<Effect> {
    state.kept.drafts.get(&id).cloned().map_or(Vec::new(), |draft| switch_to(state, (id, draft)))
}

/// Moves the draft into the bin, which survives a reload.
fn delete(state: &mut State) -> Vec<Effect> {
    let (id, draft) = (state.draft.0, Draft { is_deleted: true, ..state.draft.1.clone() });
    let binning = Effect::put("draft", id, &draft);
    state.kept.drafts.insert(id, draft);
    let leaving = switch(state, |state| state.draft = first_draft(state));
    state.screen.deleted_draft = Some(id);
    leaving.into_iter().chain([binning]).collect()
}

/// Puts back only what was removed, so that what has been typed since is kept.
fn undo(state: &mut State) -> Vec<Effect> {
    let Some((id, removed)) = state.removed.pop() else { return Vec::new() };
    let mut draft = state.kept.drafts.get(&id).cloned().unwrap_or_default();
    match removed {
        Removed::Case { position, case } => {
            draft.snippet.cases.insert(position.min(draft.snippet.cases.len()), case)
        }
        Removed::Library { name, text } => drop(draft.snippet.libraries.entry(name).or_insert(text)),
    }
    switch_to(state, (id, draft))
}

/// Tabs that hold one draft follow each other, so none writes an old text over a newer one.
pub fn stored_elsewhere(state: &mut State, key: &str, value: Option<&str>) {
    state.kept.take_in(key, value);
    if let Some(newer) =
        state.kept.drafts.get(&state.draft.0).filter(|_| key == storage::key("draft", state.draft.0))
    {
        state.draft.1 = newer.clone();
        rearranged(state);
    }
}

/// Code that the user wrote is kept. An unedited example is replaced by the example in the new language.
fn change_language(state: &mut State, language: Language) -> Vec<Effect> {
    let (examples, own) = (&state.course.examples, &mut state.draft.1.snippet);
    // JavaScript is TypeScript too.
    let is_still_valid = (own.language, language) == (Language::Js, Language::Ts);
    if is_still_valid
        || !examples.iter().any(|example| (&example.setup, &example.cases) == (&own.setup, &own.cases))
    {
        // A case with a setup of its own stands apart, and stays as it is.
        let before = std::mem::replace(&mut own.language, language);
        own.cases
            .iter_mut()
            .for_each(|case| case.language = case.setup.as_ref().map(|_| case.language.unwrap_or(before)));
        return store(state);
    }
    let mut blank = Draft::of(Snippet { language, ..Snippet::default() }, false);
    blank.add_case(None);
    let example = examples.iter().find(|example| example.language == language).cloned();
    open(state, example.unwrap_or(blank.snippet), false)
}

pub fn typed(state: &mut State, field: Field, text: String) -> Vec<Effect> {
    let draft = &mut state.draft.1;
    let snippet = &mut draft.snippet;
    match field {
        Field::Title => snippet.title = text,
        Field::Setup => snippet.setup = text,
        Field::Each => snippet.each = text,
        Field::Html => snippet.html = text,
        Field::Frame => (snippet.dom, snippet.layout) = (text != "worker", text == "layout"),
        Field::CaseEach(index) => {
            state.edited_eaches.insert(index);
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.each = text.clone())
        }
        Field::Params => draft.params = text,
        Field::Bytes => snippet.bytes = Some(text).filter(|name| !name.is_empty()),
        Field::Elements => snippet.elements = Some(text).filter(|name| !name.is_empty()),
        Field::Language => {
            return parse_language(&text).map_or(Vec::new(), |language| change_language(state, language));
        }
        Field::CaseName(index) => {
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.name = text.clone())
        }
        Field::CaseCode(index) => {
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.code = text.clone())
        }
        Field::CaseSetup(index) => {
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.setup = Some(text.clone()))
        }
        Field::CaseLanguage(index) => {
            parse_language(&text).into_iter().for_each(|language| draft.set_language_of(index, language))
        }
        Field::Setting(name) if text.trim().is_empty() => drop(snippet.settings.remove(&name)),
        Field::Setting(name) => drop(snippet.settings.insert(name, Value::Text(text))),
        Field::Draft => return text.parse().map_or(Vec::new(), |id| choose(state, id)),
        Field::Example => {
            let example =
                text.parse().ok().and_then(|index: usize| state.course.examples.get(index).cloned());
            return example.map_or(Vec::new(), |example| open(state, example, false));
        }
        Field::PastedLinks | Field::NameInRoom => return Vec::new(),
    }
    store(state)
}
