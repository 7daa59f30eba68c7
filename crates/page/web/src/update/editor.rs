//! Editing drafts. Opening anything makes a new draft, so no draft is ever overwritten.

use super::compiler;
use super::screen::{go_to, switch};
use crate::compiling::compiled_programs;
use crate::draft::Draft;
use crate::effect::Effect;
use crate::message::{Action, Field};
use crate::route::Route;
use crate::state::State;
use crate::storage;
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::{Link, Subject};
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

fn store(state: &mut State) -> Vec<Effect> {
    edited(state);
    state.draft.1.is_deleted = false;
    let (id, draft) = &state.draft;
    state.kept.drafts.insert(*id, draft.clone());
    state.kept.last_draft = Some(*id);
    [Effect::put("draft", id, draft), Effect::put("last", "draft", id)]
        .into_iter()
        .chain(compiler::check(state))
        .collect()
}

fn switch_to(state: &mut State, draft: (u64, Draft)) -> Vec<Effect> {
    rearranged(state);
    let leaving = switch(state, |state| state.draft = draft);
    leaving.into_iter().chain(store(state)).chain(wanted_senders_build(state)).collect()
}

pub fn open(state: &mut State, snippet: Snippet, is_from_link: bool) -> Vec<Effect> {
    open_draft(state, Draft::of(snippet, is_from_link))
}

pub fn open_draft(state: &mut State, draft: Draft) -> Vec<Effect> {
    let same = state.kept.live_drafts().find(|(_, kept)| kept.is_same_as(&draft));
    let draft = same.map_or((new_id(state), draft), |(id, kept)| (*id, kept.clone()));
    switch_to(state, draft).into_iter().chain([go_to("#/editor")]).collect()
}

pub fn edit_copy(state: &mut State, group: &str) -> Vec<Effect> {
    let Ok(link) = state.runnable() else { return Vec::new() };
    let copy = match link.subject.clone() {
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
    let mut effects = open(state, snippet, is_from_link);
    if link.module.is_some() && state.local.is_none() {
        take_senders_build(state, state.draft.0, &link);
        state.draft.1.has_senders_build = true;
        effects.push(Effect::KeepSendersBuild { draft: state.draft.0, link: Some(Box::new(link)) });
        effects.extend(store(state));
    }
    effects
}

/// Without the command, a case that is left as it was can still run as the sender built it.
pub fn take_senders_build(state: &mut State, draft: u64, link: &Link) {
    let (Subject::Snippet(snippet), Some(module), None) = (&link.subject, &link.module, &state.local) else {
        return;
    };
    for (program, module) in
        compiled_programs(snippet).zip(sections::programs(&sections::builds(module)[0].1))
    {
        state.builds.add(&program, module, Some(draft));
    }
}

pub fn wanted_senders_build(state: &State) -> Option<Effect> {
    state.draft.1.has_senders_build.then_some(Effect::LoadSendersBuild { draft: state.draft.0 })
}

pub fn clicked(state: &mut State, action: Action) -> Vec<Effect> {
    rearranged(state);
    let draft = &mut state.draft.1;
    match action {
        Action::AddCase(copy_of) => draft.add_case(copy_of),
        Action::MoveCaseUp(position) => draft.move_case_up(position),
        Action::RemoveCase(position) => draft.remove_case(position),
        Action::ToggleOwnSetup(index) => draft.toggle_own_setup(index),
        Action::ToggleCallsIter(index) => {
            if let Some(case) = draft.snippet.cases.get_mut(index) {
                case.calls_iter = !case.calls_iter;
            }
        }
        Action::FetchLibrary(url) => return vec![Effect::FetchLibrary(url)],
        Action::RemoveLibrary(name) => draft.remove_library(name),
        Action::DeleteDraft => return delete(state),
        Action::RestoreDraft(id) => {
            return choose(state, id).into_iter().chain([go_to("#/editor")]).collect();
        }
        Action::Undo => draft.put_back(draft.removed.len().saturating_sub(1)),
        Action::PutBack(index) => draft.put_back(index),
        _ => return Vec::new(),
    }
    store(state)
}

/// Only the editor shows a draft's own bin.
pub fn empty_bin(state: &mut State) -> Vec<Effect> {
    if state.route != Route::Editor || state.draft.1.removed.is_empty() {
        return Vec::new();
    }
    state.draft.1.removed.clear();
    store(state)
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

pub fn add_libraries(state: &mut State, libraries: Vec<(String, String)>, is_dropped: bool) -> Vec<Effect> {
    let draft = &mut state.draft.1;
    if is_dropped {
        let Some(setup) = draft.setup_for_imports() else {
            state.notice = Some("A library is for JavaScript or TypeScript, and this draft has no such case. Nothing was changed.".into());
            return Vec::new();
        };
        libraries.iter().for_each(|(name, _)| import(setup, name));
    } else if !libraries.iter().any(|(url, _)| draft.snippet.unfetched_urls().contains(&url.as_str())) {
        // They were fetched for another draft, or for an import that is gone.
        return Vec::new();
    }
    libraries.into_iter().for_each(|(name, text)| draft.add_library(name, text));
    rearranged(state);
    let showing = (is_dropped && state.route != Route::Editor).then(|| go_to("#/editor"));
    store(state).into_iter().chain(showing).collect()
}

fn choose(state: &mut State, id: u64) -> Vec<Effect> {
    state.kept.drafts.get(&id).cloned().map_or(Vec::new(), |draft| switch_to(state, (id, draft)))
}

/// Moves the draft into the bin, which survives a reload.
fn delete(state: &mut State) -> Vec<Effect> {
    let (id, mut draft) = state.draft.clone();
    draft.is_deleted = true;
    let binning = Effect::put("draft", id, &draft);
    state.kept.drafts.insert(id, draft);
    let leaving = switch(state, |state| state.draft = first_draft(state));
    state.screen.deleted_draft = Some(id);
    leaving.into_iter().chain([binning]).chain(wanted_senders_build(state)).collect()
}

/// Tabs that hold one draft follow each other, so none writes an old text over a newer one.
pub fn stored_elsewhere(state: &mut State, key: &str, value: Option<&str>) {
    state.kept.take_in(key, value);
    if let Some(newer) =
        state.kept.drafts.get(&state.draft.0).filter(|_| key == storage::key("draft", state.draft.0))
    {
        state.draft.1 = newer.clone();
        rearranged(state);
        if state.route == Route::Editor {
            edited(state);
        }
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
        state.draft.1.set_language(language);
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
