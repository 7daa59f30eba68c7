use tickbench::Suite;

fn text(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(13);
    (0..len).map(|_| random.u8(b'a'..=b'z')).collect()
}

fn hash_from(start: u32, text: &[u8]) -> u32 {
    text.iter().fold(start, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte as u32))
}

// Eight characters wait for one multiplication of the hash so far, not for eight.
fn hash_unrolled(text: &[u8]) -> u32 {
    let (eights, rest) = text.as_chunks::<8>();
    let step = |hash: u32, eight: &[u8; 8]| {
        let term = |index: usize| (eight[index] as u32).wrapping_mul(31_u32.wrapping_pow(7 - index as u32));
        (0..8).map(term).fold(hash.wrapping_mul(31_u32.wrapping_pow(8)), u32::wrapping_add)
    };
    hash_from(eights.iter().fold(0, step), rest)
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("hash");
    group.param("len", [10, 100, 2_000]);
    group.case("plain", |b| {
        let text = text(b.param("len"));
        b.iter(move || hash_from(0, &text));
    });
    group.case("unrolled", |b| {
        let text = text(b.param("len"));
        b.iter(move || hash_unrolled(&text));
    });
    group.case("by shift", |b| {
        let text = text(b.param("len"));
        let step = |hash: u32, &byte: &u8| (hash << 5).wrapping_sub(hash).wrapping_add(byte as u32);
        b.iter(move || text.iter().fold(0, step));
    });

    let group = suite.group("variety");
    group.options().check_answers(false);
    group.case("one length", |b| {
        let (text, mut random) = (text(32), fastrand::Rng::with_seed(13));
        b.iter_batched(
            move || random.usize(16..=16),
            move |len| hash_from(0, &text[..len]), // always 16
        );
    });
    group.case("many lengths", |b| {
        let (text, mut random) = (text(32), fastrand::Rng::with_seed(13));
        b.iter_batched(
            move || random.usize(8..=24),
            move |len| hash_from(0, &text[..len]), // 16 on average
        );
    });
}
