use tickbench::{Suite, black_box};

static NUMBERS: [u32; 4_000] = [7; 4_000];

fn numbers() -> &'static [u32] {
    black_box(&NUMBERS)
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("copy");
    group.case("bulk", |b| {
        b.iter(|| numbers().to_vec());
    });
    group.case("by hand", |b| {
        b.iter(|| {
            let mut copy = Vec::with_capacity(numbers().len());
            for &number in numbers() {
                copy.push(number);
            }
            copy
        });
    });

    let group = suite.group("string");
    group.case("pre-sized", |b| {
        b.iter(|| {
            let mut text = String::with_capacity(4_000);
            (0..1_000).for_each(|_| text.push_str(black_box("word")));
            text
        });
    });
    group.case("growing", |b| {
        b.iter(|| {
            let mut text = String::new();
            (0..1_000).for_each(|_| text.push_str(black_box("word")));
            text
        });
    });

    let group = suite.group("sum");
    group.case("iterator", |b| {
        b.iter(|| numbers().iter().sum::<u32>());
    });
    group.case("loop", |b| {
        b.iter(|| {
            let (numbers, mut index, mut sum) = (numbers(), 0, 0);
            while index < numbers.len() {
                sum += numbers[index];
                index += 1;
            }
            sum
        });
    });
}
