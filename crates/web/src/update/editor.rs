//! Editing drafts. Opening anything makes a new draft, so no draft is ever overwritten.

use super::screen::{go_to, leave_screen};
use crate::draft::{Draft, Removed};
use crate::effect::Effect;
use crate::message::{Action, Field};
use crate::state::State;
use crate::storage;
use tickbench_exchange::link::Subject;
use tickbench_model::snippet::{Snippet, Value, parse_language};

/// The draft last edited, or else the first example.
pub fn first_draft(state: &State) -> (u64, Draft) {
    let drafts = &state.kept.drafts;
    let last = state.kept.last_draft.and_then(|id| drafts.get_key_value(&id)).or(drafts.last_key_value());
    last.map_or_else(
        || (new_id(state), Draft::of(state.course.examples.first().cloned().unwrap_or_default(), false)),
        |(id, draft)| (*id, draft.clone()),
    )
}

fn new_id(state: &State) -> u64 {
    let used = state.kept.drafts.keys().chain(state.undo.iter().map(|(id, _)| id));
    used.map(|id| id + 1).fold(state.now_unix_ms, u64::max)
}

fn store(state: &mut State) -> Vec<Effect> {
    let (id, draft) = &state.draft;
    state.kept.drafts.insert(*id, draft.clone());
    state.kept.last_draft = Some(*id);
    (state.screen.share, state.screen.unconfirmed) = (None, None);
    vec![storage::put("draft", id, draft), storage::put("last", "draft", id)]
}

fn switch_to(state: &mut State, draft: (u64, Draft)) -> Vec<Effect> {
    state.draft = draft;
    leave_screen(state).into_iter().chain(store(state)).collect()
}

pub fn open(state: &mut State, snippet: Snippet, is_from_link: bool) -> Vec<Effect> {
    let draft = Draft::of(snippet, is_from_link);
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
            Some((snippet, !state.is_showing_served()))
        }
        Subject::Lesson { slug, knobs, .. } => {
            state.course.lesson(&slug).ok().and_then(|lesson| Some((lesson.editable(group, &knobs)?, false)))
        }
        Subject::Course | Subject::Suite(_) => None,
    };
    copy.map_or(Vec::new(), |(snippet, is_from_link)| open(state, snippet, is_from_link))
}

pub fn clicked(state: &mut State, action: Action) -> Vec<Effect> {
    let case_count = state.draft.1.snippet.cases.len();
    match action {
        Action::AddCase(copy_of) => state.draft.1.add_case(copy_of),
        Action::MoveCaseUp(index) if (1..case_count).contains(&index) => {
            state.draft.1.snippet.cases.swap(index - 1, index)
        }
        Action::RemoveCase(index) if index < case_count => {
            let case = state.draft.1.snippet.cases.remove(index);
            state.undo.push((state.draft.0, Removed::Case(index, case)));
        }
        Action::DeleteDraft => {
            let id = state.draft.0;
            state.undo.push((id, Removed::Draft(state.draft.1.clone())));
            state.kept.drafts.remove(&id);
            state.draft = first_draft(state);
            return leave_screen(state).into_iter().chain([storage::remove("draft", id)]).collect();
        }
        Action::Undo => return undo(state),
        _ => return Vec::new(),
    }
    store(state)
}

/// Puts back only what was removed, so that what has been typed since is kept.
fn undo(state: &mut State) -> Vec<Effect> {
    let Some((id, removed)) = state.undo.pop() else { return Vec::new() };
    let draft = match removed {
        Removed::Draft(draft) => draft,
        Removed::Case(index, case) => {
            let mut draft = state.kept.drafts.get(&id).cloned().unwrap_or_default();
            draft.snippet.cases.insert(index.min(draft.snippet.cases.len()), case);
            draft
        }
    };
    switch_to(state, (id, draft))
}

pub fn typed(state: &mut State, field: Field, text: String) -> Vec<Effect> {
    let draft = &mut state.draft.1;
    let snippet = &mut draft.snippet;
    match field {
        Field::Title => snippet.title = text,
        Field::Setup => snippet.setup = text,
        Field::Params => draft.params = text,
        Field::Language => {
            snippet.language = parse_language(&text).unwrap_or(snippet.language);
            snippet.cases.iter_mut().for_each(|case| case.language = None);
        }
        Field::CaseName(index) => {
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.name = text.clone())
        }
        Field::CaseCode(index) => {
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.code = text.clone())
        }
        Field::CaseLanguage(index) => {
            let language = parse_language(&text).ok().filter(|language| *language != snippet.language);
            snippet.cases.get_mut(index).into_iter().for_each(|case| case.language = language);
        }
        Field::Setting(name) if text.trim().is_empty() => drop(snippet.settings.remove(&name)),
        Field::Setting(name) => drop(snippet.settings.insert(name, Value::Text(text))),
        Field::Draft => {
            let chosen =
                text.parse().ok().and_then(|id: u64| Some((id, state.kept.drafts.get(&id)?.clone())));
            return chosen.map_or(Vec::new(), |chosen| switch_to(state, chosen));
        }
        Field::Example => {
            let example =
                text.parse().ok().and_then(|index: usize| state.course.examples.get(index).cloned());
            return example.map_or(Vec::new(), |example| open(state, example, false));
        }
        Field::Export | Field::PastedLinks => return Vec::new(),
    }
    store(state)
}
