//! Starts the page for one link, away from its site: in a file that travels, or in an embed.

use super::browser::{self, document, fragment, window};
use super::inbox::STATE;
use super::local;
use crate::message::{Action, Message};
use crate::route::Route;
use crate::state::Standing;
use std::rc::Rc;
use tickbench_exchange::link::{Link, LinkError, Subject};

pub fn standing() -> Option<Standing> {
    match local::site_attribute("data-standing")?.as_str() {
        "file" => Some(Standing::File),
        "embed" => Some(Standing::Embed),
        _ => None,
    }
}

/// Returns the first message to handle.
pub async fn load_state(standing: Standing) -> Message {
    let in_url = fragment().rsplit('~').next().unwrap_or_default().to_owned();
    let in_file = || document().get_element_by_id("tickbench-link")?.text_content();
    let mut link = match standing {
        Standing::File => Link::decode_from_file(&in_file().unwrap_or_default()),
        _ => Link::decode(&in_url),
    };
    let loaded = load_what_it_needs(&mut link).await;
    let url = window().location().href().unwrap_or_default();
    STATE.with_borrow_mut(|state| {
        state.standing = standing;
        state.base_url = url.split("embed.html").next().unwrap_or_default().to_owned();
        (state.route, state.shared) = (Route::Shared(in_url), Some(link.map(|link| state.course.tidy(link))));
    });
    loaded.map_or_else(
        |cause| Message::Notice(cause.to_string().into()),
        |()| Message::Clicked(Action::Dismiss),
    )
}

async fn load_what_it_needs(link: &mut Result<Link, LinkError>) -> Result<(), crate::error::PageError> {
    let Ok(link) = link else { return Ok(()) };
    if matches!(link.subject, Subject::Course | Subject::Lesson { .. }) {
        let course = browser::course().await?;
        STATE.with_borrow_mut(|state| state.course = Rc::new(course));
    } else if link.sites_module.is_some() {
        link.take_module_from(&super::files::suite_link("", browser::fetch("suite.wasm").await?));
    }
    Ok(())
}
