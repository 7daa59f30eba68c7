//! The one place that writes to the document. It takes only escaped `Markup`, and changes only what
//! differs, so that focus, typing and scrolling survive.

use super::browser::{document, get};
use maud::Markup;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement, HtmlTemplateElement, Node};

pub fn show(markup: &Markup) {
    let Some(app) = document().get_element_by_id("app") else { return };
    let Ok(template) = document().create_element("template") else { return };
    template.set_inner_html(&markup.0);
    let typed_in =
        document().active_element().and_then(|focused| focused.dyn_into::<HtmlInputElement>().ok());
    patch_children(&app, &template.unchecked_into::<HtmlTemplateElement>().content());
    if let Some(replaced) = typed_in.filter(|field| !field.is_connected()) {
        move_focus(&replaced);
    }
}

/// A field that two screens share is drawn anew on the second, so the focus moves to the new one.
fn move_focus(replaced: &HtmlInputElement) -> Option<()> {
    let field: HtmlInputElement = document().get_element_by_id(&replaced.id())?.dyn_into().ok()?;
    field.focus().ok()?;
    field.set_selection_range(replaced.selection_start().ok()??, replaced.selection_end().ok()??).ok()
}

fn patch_children(shown: &Node, wanted: &Node) {
    let (mut next_shown, mut next_wanted) = (shown.first_child(), wanted.first_child());
    while next_shown.is_some() || next_wanted.is_some() {
        let pair = (next_shown, next_wanted);
        (next_shown, next_wanted) =
            (pair.0.as_ref().and_then(Node::next_sibling), pair.1.as_ref().and_then(Node::next_sibling));
        let _ = match pair {
            (Some(old), Some(new)) if old.is_equal_node(Some(&new)) => continue,
            (Some(old), Some(new)) => match (old.dyn_ref::<Element>(), new.dyn_ref::<Element>()) {
                (Some(old), Some(new)) if old.tag_name() == new.tag_name() && old.id() == new.id() => {
                    patch_element(old, new);
                    continue;
                }
                _ => shown.replace_child(&new, &old),
            },
            (Some(old), None) => shown.remove_child(&old),
            (None, Some(new)) => shown.append_child(&new),
            (None, None) => continue,
        };
    }
}

fn patch_element(shown: &Element, wanted: &Element) {
    let names = |element: &Element| {
        element.get_attribute_names().iter().filter_map(|name| name.as_string()).collect::<Vec<_>>()
    };
    // Only the user opens and closes a `details` element, so its `open` attribute is left alone.
    for name in names(shown).iter().filter(|name| *name != "open" && !wanted.has_attribute(name)) {
        let _ = shown.remove_attribute(name);
    }
    for name in names(wanted) {
        let value = wanted.get_attribute(&name);
        if shown.get_attribute(&name) != value {
            let _ = shown.set_attribute(&name, &value.unwrap_or_default());
        }
    }
    // It follows its attributes, and its children are CodeMirror's.
    if shown.tag_name() == "CODE-EDITOR" {
        return;
    }
    let value = get(wanted, "value");
    patch_children(shown, wanted);
    // A field that was typed in ignores its `value` attribute, so the property is set. If it differs only in spaces,
    // the user is still typing.
    let text = |value: &wasm_bindgen::JsValue| value.as_string().unwrap_or_default();
    let is_typed_in = document().active_element().as_ref() == Some(shown)
        && text(&get(shown, "value")).trim() == text(&value).trim();
    let is_field = matches!(shown.tag_name().as_str(), "INPUT" | "TEXTAREA" | "SELECT");
    if is_field && !is_typed_in && get(shown, "value") != value {
        let _ = js_sys::Reflect::set(shown, &"value".into(), &value);
    }
}
