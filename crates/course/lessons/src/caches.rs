use tickbench::Suite;

const WANTED: &str = "no such id";

// 10,000 ids of equal length: either the first of `among`, or drawn from all of them.
fn ids(among: usize) -> Vec<&'static str> {
    let mut random = fastrand::Rng::with_seed(10);
    let heap: &'static str = "id-0123456                      ".repeat(among).leak();
    let id = |index: usize| &heap[32 * index..][..WANTED.len()];
    let scattered = among > 10_000;
    (0..10_000).map(|index| id(if scattered { random.u32(..among as u32) as usize } else { index })).collect()
}

// One cycle through all the cache lines, in an order that no prefetcher can guess.
fn maze(kib: usize) -> Vec<[u32; 16]> {
    let mut random = fastrand::Rng::with_seed(10);
    let mut next: Vec<u32> = (0..kib as u32 * 16).collect();
    (1..next.len()).rev().for_each(|last| next.swap(last, random.u32(..last as u32) as usize));
    next.into_iter().map(|next| [next; 16]).collect()
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("search");
    group.param("among", [1_000_000]);
    group.case("together", |b| {
        let ids = ids(10_000);
        b.iter(move || ids.contains(&WANTED));
    });
    group.case("scattered", |b| {
        let ids = ids(b.param("among"));
        b.iter(move || ids.contains(&WANTED));
    });
    group.case("scattered, by hand", |b| {
        let ids = ids(b.param("among"));
        b.iter(move || {
            let mut index = 0;
            while index < ids.len() && ids[index] != WANTED {
                index += 1;
            }
            index < ids.len()
        });
    });

    let group = suite.group("working-set");
    group.param("KiB", [16, 128, 1_024, 8_192, 65_536]);
    group.case("next line", |b| {
        let (lines, mut at) = (maze(b.param("KiB")), 0);
        b.iter(move || {
            at = lines[at as usize][0];
            at
        });
    });
}
