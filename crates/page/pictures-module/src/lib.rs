//! Internal: draws pictures. It loads with the first lesson, and runs in the page itself, so that a slider is
//! answered before the next frame.

use tickbench_exchange::formats::read_record;
use tickbench_model::record::Record;
use tickbench_pictures::Pictures;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Painter {
    pictures: Pictures,
    own: LastRead,
    recorded: LastRead,
}

/// A slider asks about one record many times, so it is read once.
#[derive(Default)]
struct LastRead(Option<(String, Record)>);

impl LastRead {
    fn record(&mut self, json: Option<String>) -> Result<Option<&Record>, JsError> {
        let Some(json) = json else { return Ok(None) };
        if self.0.as_ref().is_none_or(|(known, _)| *known != json) {
            let record = read_record(&json)?;
            self.0 = Some((json, record));
        }
        Ok(self.0.as_ref().map(|(_, record)| record))
    }
}

#[wasm_bindgen]
impl Painter {
    #[wasm_bindgen(constructor)]
    pub fn new(pictures_json: &str) -> Result<Painter, JsError> {
        Ok(Painter {
            pictures: Pictures::from_json(pictures_json)?,
            own: LastRead::default(),
            recorded: LastRead::default(),
        })
    }

    /// JSON in and out: a request, the reader's record and the native one, and what was drawn.
    pub fn draw(
        &mut self,
        request: &str,
        own: Option<String>,
        recorded: Option<String>,
    ) -> Result<String, JsError> {
        let (own, recorded) = (self.own.record(own)?, self.recorded.record(recorded)?);
        Ok(serde_json::to_string(&self.pictures.draw(&serde_json::from_str(request)?, own, recorded))?)
    }
}
