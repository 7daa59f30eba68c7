use tickbench::{Suite, black_box};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(inline_js = "
    export const next = (number) => number + 1;
    export const length = (text) => text.length;
    export const count = (order) => order.sizes.length;")]
extern "C" {
    fn next(number: u32) -> u32;
    fn length(text: &str) -> u32;
    fn count(order: &JsValue) -> u32;
}

#[derive(serde::Serialize)]
struct Order {
    id: u32,
    customer: String,
    sizes: Vec<u32>,
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("crossing");
    group.options().set("wasm-only", true).check_answers(false);
    group.case("a number", |b| {
        b.iter(|| next(black_box(7)));
    });
    group.case("a string", |b| {
        let text = "Twenty-odd letters, more or less".to_owned();
        b.iter(move || length(&text));
    });
    group.case("a struct", |b| {
        let order = Order { id: 7, customer: "A corner shop".into(), sizes: vec![38, 40, 42] };
        b.iter(move || count(&serde_wasm_bindgen::to_value(&order).unwrap()));
    });
}
