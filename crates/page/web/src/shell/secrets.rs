//! The secrets that come in the query of a URL that the command printed.

use super::browser::window;
use super::local_storage;
use tickbench_exchange::room::{ATTENDEE_PARAMETER, PRESENTER_PARAMETER};
use wasm_bindgen::JsValue;

const TOKEN_KEY: &str = "tickbench.token";
const PRESENTER_KEY: &str = "tickbench.presenter";

fn in_query(name: &str) -> Option<String> {
    let query = window().location().search().ok()?;
    query.split(['?', '&']).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
}

/// The token of `tickbench serve`.
pub fn token() -> Option<String> {
    in_query("token").or_else(|| local_storage::get(TOKEN_KEY))
}

/// Stores the token, so that links opened in other tabs have it too.
pub fn keep_token(token: &str) {
    local_storage::set(TOKEN_KEY, Some(token));
}

pub fn of_attendee() -> Option<String> {
    in_query(ATTENDEE_PARAMETER)
}

/// The address bar is on the projector, so the secret moves from there to this tab's storage.
pub fn of_presenter() -> Option<String> {
    let (location, storage) = (window().location(), window().session_storage().ok().flatten());
    let Some(secret) = in_query(PRESENTER_PARAMETER) else {
        let has_no_query = location.search().is_ok_and(|query| query.is_empty());
        return storage?.get_item(PRESENTER_KEY).ok()?.filter(|_| has_no_query);
    };
    if storage.is_some_and(|storage| storage.set_item(PRESENTER_KEY, &secret).is_ok()) {
        let bare = location.pathname().unwrap_or_default() + &location.hash().unwrap_or_default();
        let _ = window()
            .history()
            .and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&bare)));
    }
    Some(secret)
}

/// What goes with each request to the page's own server.
pub fn for_requests() -> String {
    of_presenter().or_else(of_attendee).or_else(token).unwrap_or_default()
}
