#[divan::bench]
fn a(bencher: divan::Bencher) {
    bencher.bench_local(peers::body(100));
}

#[divan::bench]
fn b(bencher: divan::Bencher) {
    bencher.bench_local(peers::body(peers::rounds()));
}

fn main() {
    divan::main();
}
