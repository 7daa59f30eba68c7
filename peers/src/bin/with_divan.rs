#[divan::bench]
fn a_first(bencher: divan::Bencher) {
    bencher.bench_local(peers::body(20));
}

#[divan::bench]
fn b_second(bencher: divan::Bencher) {
    bencher.bench_local(peers::body(peers::units()));
}

fn main() {
    divan::main();
}
