//! Events, delegated from the document and parsed into messages.

use super::browser::{document, fragment, get, window};
use super::inbox::{STATE, dispatch};
use super::{files, history, local_storage};
use crate::message::{Action, Field, Message, parse};
use crate::route::Route;
use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, Element, Event, HtmlInputElement, HtmlSelectElement, KeyboardEvent};

/// Only a site has other screens, storage and files to open.
pub fn listen(is_site: bool) -> Vec<EventListener> {
    let on = |name: &'static str, handle: fn(&Event)| {
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&window(), name, options, handle)
    };
    let mut listeners = vec![
        on("click", |event| clicked(event).unwrap_or_default()),
        on("input", |event| changed(event, false).unwrap_or_default()),
        on("change", |event| changed(event, true).unwrap_or_default()),
        on("keydown", pressed),
    ];
    if !is_site {
        return listeners;
    }
    listeners.extend([
        on("hashchange", |_| dispatch(Message::Navigated(fragment()))),
        on("storage", |_| local_storage::catch_up()),
        on("pageshow", |_| local_storage::catch_up()),
        on("focus", |_| {
            local_storage::catch_up();
            wasm_bindgen_futures::spawn_local(async { drop(history::read().await) });
        }),
        on("beforeunload", |event| {
            if local_storage::has_unsaved_work() {
                event.prevent_default()
            }
        }),
        on("dragover", Event::prevent_default),
        on("drop", dropped),
    ]);
    listeners
}

fn dropped(event: &Event) {
    let Some(dropped) = event.unchecked_ref::<DragEvent>().data_transfer() else { return };
    if dropped.types().includes(&"Files".into(), 0) {
        event.prevent_default();
        files::open_dropped(&dropped);
    }
}

fn element_of(event: &Event) -> Option<Element> {
    event.target()?.dyn_into().ok()
}

fn clicked(event: &Event) -> Option<()> {
    let element = element_of(event)?;
    // A menu closes when one of its items, or anything else, is clicked.
    if !element.matches(".menu > summary").ok()? {
        document().query_selector(".menu[open]").ok()?.map(|menu| menu.remove_attribute("open"));
    }
    let action: Action = parse(&element.closest("[data-do]").ok()??.get_attribute("data-do")?)?;
    let is_second_click = get(event, "detail").as_f64().is_some_and(|clicks| clicks > 1.0);
    (action.can_repeat() || !is_second_click).then(|| dispatch(Message::Clicked(action)))
}

/// Text counts as it is typed; a choice or a file counts once it is committed.
fn changed(event: &Event, is_committed: bool) -> Option<()> {
    let element = element_of(event)?;
    let file_input = element.dyn_ref::<HtmlInputElement>().filter(|input| input.type_() == "file");
    if is_committed && let Some(input) = file_input {
        files::open_chosen(&input.files()?);
        // So that choosing the same file again is a change too.
        input.set_value("");
    }
    let field: Field = parse(&element.get_attribute("data-field")?)?;
    let value = get(&element, "value").as_string()?;
    let select = element.dyn_ref::<HtmlSelectElement>();
    if select.is_some() == is_committed {
        // This is a menu, which goes back to its heading.
        if let (Some(menu), Field::Example) = (select, &field) {
            menu.set_value("");
        }
        dispatch(Message::Typed(field, value));
    }
    Some(())
}

fn pressed(event: &Event) {
    let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
    let (key, element) = (event.key(), element_of(event));
    let is =
        |selector: &str| element.as_ref().is_some_and(|element| element.matches(selector).unwrap_or(false));
    if event.ctrl_key() || event.meta_key() || event.alt_key() || event.is_composing() {
        let action = match is("#merge *") {
            true => Some(Action::Merge),
            false => document().get_element_by_id("run").map(|_| Action::Run),
        };
        if let Some(action) = action.filter(|_| key == "Enter" && !event.is_composing()) {
            event.prevent_default();
            dispatch(Message::Clicked(action));
        }
    } else if is("input:not([type=range]), textarea, code-editor *") {
        // Keys pressed in a text field are typing, and not commands.
    } else if STATE.with_borrow(|state| state.is_presenting() || state.route == Route::Notes) {
        // In presenter mode the keys move the slides, whatever has the focus. A knob or a slider keeps only up and down.
        let turns_knob = is("select, input") && (key == "ArrowUp" || key == "ArrowDown");
        if key != "Tab" && key != "Enter" && !turns_knob {
            if key.chars().count() == 1 || key.starts_with("Page") || key.starts_with("Arrow") {
                event.prevent_default();
            }
            dispatch(Message::Pressed(key));
        }
    } else if key.eq_ignore_ascii_case("p") && !is("select") {
        dispatch(Message::Pressed(key));
    }
}
