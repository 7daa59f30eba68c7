//! The sessions that `--on webdriver=URL` and `--capabilities` ask for. Both may hold credentials, so
//! no message here repeats either, and what an endpoint says goes through [`SessionSpec::without_secrets`].

use anyhow::{Context, Result, bail, ensure};
use axum::http::Uri;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use std::path::Path;
use tickbench_os::files;

const MOST_SESSIONS: usize = 50;
/// Capabilities whose values are known to be no secret.
const PUBLIC_CAPABILITIES: [&str; 3] = ["browserName", "browserVersion", "platformName"];
/// Hiding a shorter text would garble every message, and protect nothing.
const FEWEST_SECRET_BYTES: usize = 3;

/// One browser that is wanted.
#[derive(Clone)]
pub struct SessionSpec {
    /// The endpoint, without its user and password.
    pub url: String,
    /// Its host and port, which is all that is ever shown of it.
    pub host: String,
    pub authorization: Option<String>,
    /// The body of the request for a session.
    pub request: Value,
    secrets: Vec<String>,
}

/// Each set of capabilities, on each endpoint.
pub fn session_specs(urls: &[String], capabilities_path: Option<&Path>) -> Result<Vec<SessionSpec>> {
    let read = |path: &Path| requests(&files::read(path)?).with_context(|| path.display().to_string());
    let requests = capabilities_path.map_or_else(|| requests(b"{}"), read)?;
    ensure!(urls.len() * requests.len() <= MOST_SESSIONS, "a fleet has at most {MOST_SESSIONS} sessions");
    urls.iter()
        .flat_map(|url| requests.iter().map(|request| SessionSpec::new(url, request.clone())))
        .collect()
}

/// People keep capabilities bare, under `alwaysMatch`, or as a whole request; and a list is a fleet.
fn requests(file: &[u8]) -> Result<Vec<Value>> {
    let text = tickbench_exchange::text::decode(file)?;
    let entries = match serde_json::from_str(&text).context("this is not JSON")? {
        Value::Array(entries) => entries,
        one => vec![one],
    };
    if entries.is_empty() || !entries.iter().all(Value::is_object) {
        bail!("capabilities are a JSON object, or a list with an object for each session");
    }
    let request = |entry: Value| match entry.get("capabilities").unwrap_or(&entry) {
        rules if rules.get("alwaysMatch").or(rules.get("firstMatch")).is_some() => {
            json!({ "capabilities": rules })
        }
        bare => json!({ "capabilities": { "alwaysMatch": bare } }),
    };
    Ok(entries.into_iter().map(request).collect())
}

fn private_texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(private_texts).collect(),
        Value::Object(fields) => {
            let private = fields.iter().filter(|(name, _)| !PUBLIC_CAPABILITIES.contains(&name.as_str()));
            private.flat_map(|(_, value)| private_texts(value)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a word is plain prose, a status or a version. No encoded key looks like one.
fn is_plain(word: &str) -> bool {
    const MOST_LETTERS: usize = 16;
    const MOST_DIGITS: usize = 4;
    let is_prose = word.len() <= MOST_LETTERS
        && word
            .chars()
            .enumerate()
            .all(|(at, c)| c.is_ascii_lowercase() || at == 0 && c.is_ascii_uppercase());
    let is_number = word
        .split('.')
        .all(|part| part.len() <= MOST_DIGITS && part.bytes().all(|byte| byte.is_ascii_digit()));
    is_prose || is_number || PUBLIC_CAPABILITIES.contains(&word) || word == "WebDriver"
}

impl SessionSpec {
    fn new(url: &str, request: Value) -> Result<SessionSpec> {
        const FORM: &str = "an endpoint is given as webdriver=http://HOST:PORT/PATH, or with https. \
            A USER:KEY@ may come before the host, with its punctuation percent-encoded";
        let uri: Uri = url.parse().ok().context(FORM)?;
        let scheme = uri.scheme_str().filter(|scheme| ["http", "https"].contains(scheme)).context(FORM)?;
        let authority = uri.authority().context(FORM)?.as_str();
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        // A slash in a password would otherwise make its beginning the host.
        ensure!(uri.query().is_none() && !uri.path().contains('@') && !url.contains('#'), FORM);
        let credentials = percent_decode_str(user).decode_utf8_lossy();
        let encoded = STANDARD.encode(credentials.as_bytes());

        let mut secrets = private_texts(&request);
        // Some clouds take their key as a piece of the path.
        let path_pieces = uri.path().split('/').filter(|piece| !["wd", "hub"].contains(piece));
        let user_pieces = user.split(':').chain(credentials.split(':'));
        secrets.extend(user_pieces.chain(path_pieces).chain([&*encoded]).map(String::from));
        secrets.retain(|secret| secret.len() >= FEWEST_SECRET_BYTES);
        Ok(SessionSpec {
            url: format!("{scheme}://{host}{}", uri.path().trim_end_matches('/')),
            host: host.into(),
            authorization: (!user.is_empty()).then(|| format!("Basic {encoded}")),
            request,
            secrets,
        })
    }

    /// Whether its browser shares our cores. A session at any other host is assumed to have a machine of its own.
    pub fn is_on_this_machine(&self) -> bool {
        let host = self.host.to_lowercase();
        let is_named = |name: &str| host == name || host.starts_with(&format!("{name}:"));
        ["localhost", "127.0.0.1", "[::1]"].into_iter().any(is_named)
    }

    /// An endpoint may repeat a secret in any encoding. So where there is one, only plain words are let through.
    pub fn without_secrets(&self, text: &str) -> String {
        let secrets: Vec<String> = self.secrets.iter().map(|secret| secret.to_lowercase()).collect();
        let is_safe = |word: &str| {
            let core = word.trim_matches(|c: char| ".,:;()'\"".contains(c));
            let lower = core.to_lowercase();
            let is_part_of_secret = |secret: &String| {
                lower.contains(secret) || lower.len() >= FEWEST_SECRET_BYTES && secret.contains(&lower)
            };
            is_plain(core) && !secrets.iter().any(is_part_of_secret)
        };
        let words = text
            .split_whitespace()
            .map(|word| if secrets.is_empty() || is_safe(word) { word } else { "***" });
        words.collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capabilities_mean_the_same_in_each_form_that_people_keep() {
        let wanted = json!({ "capabilities": { "alwaysMatch": { "browserName": "safari" } } });
        let forms = [
            r#"{"browserName":"safari"}"#,
            "\u{FEFF}[\r\n{\"alwaysMatch\":{\"browserName\":\"safari\"}}]",
            &wanted.to_string(),
        ];
        for form in forms {
            assert_eq!(requests(form.as_bytes()).unwrap(), std::slice::from_ref(&wanted));
        }
        assert!(["[]", "[1]", "browserName: safari"].iter().all(|form| requests(form.as_bytes()).is_err()));
    }

    #[test]
    fn credentials_go_to_a_header_and_out_of_every_message() {
        let request = json!({ "browserName": "safari", "cloud:options": { "accessKey": "k3y-in-file" } });
        let spec = SessionSpec::new("https://ann:p%40ss@grid.test/t0ken/wd/hub/", request).unwrap();
        assert_eq!(
            (spec.host.as_str(), spec.authorization.as_deref()),
            ("grid.test", Some("Basic YW5uOnBAc3M="))
        );
        assert_eq!(
            spec.without_secrets(
                r"No safari 18.1 for Ann: p%40ss, p\u0040ss, p&#64;ss, cEBzcw, 70407373 at /t0ken (500)"
            ),
            "No safari 18.1 for *** *** *** *** *** *** at *** (500)"
        );
        let refusal = SessionSpec::new("https://ann:12/34@grid.test", json!({})).err().unwrap().to_string();
        assert!(refusal.contains("percent-encoded") && !refusal.contains("ann"));
    }
}
