use tickbench::{Bench, Suite, black_box};

// Too many for a predictor to learn by heart.
const LEN: usize = 100_000;

fn random_bytes() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(11);
    (0..LEN).map(|_| random.u8(..)).collect()
}

fn sum_large(b: &mut Bench, bytes: Vec<u8>) {
    let large = |byte: &&u8| **byte >= 128;
    if b.param::<String>("code") == "branch" {
        // black_box cannot be run "just in case", so the branch has to stay.
        b.iter(move || bytes.iter().filter(large).map(|&byte| black_box(byte) as u32).sum::<u32>());
    } else {
        b.iter(move || bytes.iter().filter(large).map(|&byte| byte as u32).sum::<u32>());
    }
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("branch");
    group.param("code", ["branch", "select"]);
    group.case("sorted", |b| {
        let mut bytes = random_bytes();
        bytes.sort_unstable();
        sum_large(b, bytes);
    });
    group.case("unsorted", |b| {
        sum_large(b, random_bytes());
    });

    let group = suite.group("branch-pattern");
    group.param("code", ["branch"]).options().check_answers(false);
    group.case("every 2nd", |b| {
        sum_large(b, [200, 0].repeat(LEN / 2));
    });
    group.case("every 5th", |b| {
        sum_large(b, [200, 0, 0, 0, 0].repeat(LEN / 5));
    });
    group.case("shuffled, repeating", |b| {
        sum_large(b, random_bytes()[..100].repeat(LEN / 100));
    });
}
