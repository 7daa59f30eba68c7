//! A link as a figure for somebody else's page. www/embed.js has the other side.

use crate::link::{Link, LinkError, Subject};
use crate::{one_file, shared};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use maud::{PreEscaped, html};
use miniz_oxide::deflate::compress_to_vec_zlib;

/// More rows would make it a page, and not a figure.
pub const MOST_ROWS: usize = 12;

/// Without `allow-same-origin` the frame could not fetch its own site's files. The benchmark runs in a frame inside it,
/// which has no origin. Neither may navigate the host.
const SANDBOX: &str = "allow-scripts allow-same-origin allow-popups allow-popups-to-escape-sandbox";

/// All that runs in the host's page. It takes a height from a figure's own frame, and nothing else.
const RESIZING: &str = r#"addEventListener("message", (e) => document.querySelectorAll("iframe.tickbench").forEach((f) => { if (f.contentWindow === e.source && e.data > 0) f.height = Math.min(e.data, 4000); }));"#;

/// Why a link makes no figure, if it does not.
pub fn why_not(link: &Link) -> Option<&'static str> {
    let has_dom = matches!(&link.subject, Subject::Snippet(snippet) if snippet.dom);
    let unrunnable = one_file::why_not_runnable(link).filter(|_| link.sites_module.is_none());
    has_dom
        .then_some("Code that uses the DOM must be read before it is run, so it cannot be embedded.")
        .or(unrunnable)
}

/// The address has the figure already drawn, so that showing it takes no module.
pub fn lines(link: &Link, title: &str, site_url: &str) -> Result<String, LinkError> {
    let figure = html! { h1 { (shared::shown_title(title)) } (shared::figure(link, title, MOST_ROWS)) };
    let drawn = URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(figure.0.as_bytes(), 9));
    let folder = site_url.strip_suffix("index.html").unwrap_or(site_url).trim_end_matches('/');
    let url = format!("{folder}/embed.html#{drawn}~{}", link.encode()?);
    Ok(html! {
        iframe.tickbench title=(shared::shown_title(title)) width="100%" height="420" style="border: 0" loading="lazy" sandbox=(SANDBOX) src=(url) {}
        "\n"
        script { (PreEscaped(RESIZING)) }
    }
    .into_string())
}
