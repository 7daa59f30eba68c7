//! The site's files as responses. A roomful of devices shares one access point, so over a network they
//! are compressed, once, and a browser that has one is not sent it again.

use anyhow::Result;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::read::GzEncoder;
use std::collections::BTreeMap;
use std::io::Read;
use tickbench_assets::{self as assets, Audience, PageOptions};
use tickbench_installer::CRC_32;

pub struct SiteFiles(BTreeMap<&'static str, SiteFile>);

pub struct SiteFile {
    media_type: String,
    plain: Bytes,
    /// With its entity tag.
    gzipped: Option<(Bytes, String)>,
}

impl SiteFiles {
    pub fn new(page: PageOptions, is_for_network: bool) -> Result<SiteFiles> {
        let index = Bytes::from(assets::index_html(page)?);
        let file = |&(name, bytes): &(&'static str, &'static [u8])| {
            let bytes = if name == "index.html" { index.clone() } else { bytes.into() };
            Ok((name, SiteFile::new(name, bytes, is_for_network)?))
        };
        let audience = if is_for_network { Audience::Others } else { Audience::ThisMachine };
        assets::site(audience)?.iter().map(file).collect::<Result<_>>().map(SiteFiles)
    }

    pub fn respond(&self, path: &str, request: &HeaderMap) -> Response {
        let name = Some(path.trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
        match self.0.get(name) {
            Some(file) => file.respond(request),
            None => (StatusCode::NOT_FOUND, "there is no such file").into_response(),
        }
    }
}

impl SiteFile {
    pub fn new(name: &str, plain: Bytes, is_for_network: bool) -> Result<SiteFile> {
        let mut gzipped = None;
        if is_for_network {
            let mut bytes = Vec::new();
            GzEncoder::new(&plain[..], Compression::default()).read_to_end(&mut bytes)?;
            gzipped = Some((bytes.into(), format!("\"{:08x}\"", CRC_32.checksum(&plain))));
        }
        let media_type = mime_guess::from_path(name).first_or_octet_stream().to_string();
        Ok(SiteFile { media_type, plain, gzipped })
    }

    pub fn respond(&self, request: &HeaderMap) -> Response {
        let has = |name, word: &str| {
            request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(word))
        };
        let usual = [(header::CONTENT_TYPE, self.media_type.as_str()), (header::VARY, "accept-encoding")];
        match self.gzipped.as_ref().filter(|_| has(header::ACCEPT_ENCODING, "gzip")) {
            None => (usual, self.plain.clone()).into_response(),
            Some((_, tag)) if has(header::IF_NONE_MATCH, tag) => {
                (StatusCode::NOT_MODIFIED, usual).into_response()
            }
            Some((bytes, tag)) => {
                (usual, [(header::CONTENT_ENCODING, "gzip"), (header::ETAG, tag.as_str())], bytes.clone())
                    .into_response()
            }
        }
    }
}
