//! Internal: what the page loads only on demand. It runs in a worker, so big files do not freeze the page.

mod batch;

use js_sys::Uint8Array;
use std::fmt::Write;
use tickbench_exchange::formats;
use tickbench_model::snippet::Snippet;
use tickbench_report::listing::Listing;
use tickbench_report::render::{Format, render};
use tickbench_wasmtext::timed_loop_text;
use wasm_bindgen::prelude::*;

/// JSON in and out.
#[wasm_bindgen]
pub fn assemble_wat(texts_json: &str, is_counting: bool) -> Result<String, JsError> {
    let texts: tickbench_snippets::wat::WatTexts = serde_json::from_str(texts_json)?;
    Ok(serde_json::to_string(&texts.assemble(is_counting))?)
}

#[wasm_bindgen]
pub fn counting_module(module: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(tickbench_wasmtext::counting(module)?)
}

/// JSON for a [`Listing`] of each case. Of two, each shows what the other lacks.
#[wasm_bindgen]
pub fn listings(
    labels: Vec<String>,
    modules: Vec<Uint8Array>,
    table_indices: Vec<u32>,
) -> Result<String, JsError> {
    let texts =
        modules.iter().zip(table_indices).map(|(module, index)| timed_loop_text(&module.to_vec(), index));
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let listing = |(index, label): (usize, &String)| {
        let other = if texts.len() == 2 { Some(texts[1 - index].as_str()) } else { None };
        Listing::new(label, &texts[index], other)
    };
    Ok(serde_json::to_string(&labels.iter().enumerate().map(listing).collect::<Vec<_>>())?)
}

/// JSON for the width of a QR code in modules and an SVG path of its dark ones.
#[wasm_bindgen]
pub fn qr_code(text: &str) -> Result<String, JsError> {
    let code = qrcode::QrCode::with_error_correction_level(text, qrcode::EcLevel::L)
        .map_err(|error| JsError::new(&error.to_string()))?;
    let mut path = String::new();
    for (index, _) in
        code.to_colors().iter().enumerate().filter(|(_, colour)| **colour == qrcode::Color::Dark)
    {
        let _ = write!(path, "M{} {}h1v1h-1z", index % code.width(), index / code.width());
    }
    Ok(serde_json::to_string(&(code.width(), path))?)
}

#[wasm_bindgen]
pub fn snippet_file(snippet_json: &str) -> Result<String, JsError> {
    Ok(serde_json::from_str::<Snippet>(snippet_json)?.to_toml())
}

#[wasm_bindgen]
pub fn report_file(format: &str, report_json: &str, record_json: Option<String>) -> Result<String, JsError> {
    let record: Option<tickbench_model::record::Record> =
        record_json.map(|json| formats::read_record(&json)).transpose()?;
    Ok(render(Format::parse(format)?, &serde_json::from_str(report_json)?, record.as_ref())?)
}

/// JSON for [`tickbench_exchange::inputs::OpenedFiles`].
#[wasm_bindgen]
pub fn open_files(names: Vec<String>, contents: Vec<Uint8Array>) -> Result<String, JsError> {
    let named: Vec<_> = names.into_iter().zip(contents.iter().map(Uint8Array::to_vec)).collect();
    Ok(serde_json::to_string(&batch::open(named)?)?)
}
