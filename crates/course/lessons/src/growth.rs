use std::collections::VecDeque;
use tickbench::{Bench, Suite};

fn bytes(b: &mut Bench) -> Vec<u8> {
    let len = b.param("len");
    b.bytes(len);
    (0..len).map(|index| index as u8).collect()
}

fn drain(mut take_first: impl FnMut() -> Option<u8>) -> u32 {
    std::iter::from_fn(&mut take_first).fold(0, |hash, byte| hash.rotate_left(5) ^ byte as u32)
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("queue");
    group.param("len", [1_000, 8_000, 64_000]);
    group.case("pop_front", |b| {
        let queue = VecDeque::from(bytes(b));
        b.iter_batched(move || queue.clone(), |mut queue| drain(|| queue.pop_front()));
    });
    group.case("remove(0)", |b| {
        let list = bytes(b);
        let empty_out = |mut list: Vec<u8>| drain(|| (!list.is_empty()).then(|| list.remove(0)));
        b.iter_batched(move || list.clone(), empty_out);
    });
}
