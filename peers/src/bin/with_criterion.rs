fn chain(c: &mut criterion::Criterion) {
    c.bench_function("chain", |b| b.iter(peers::body(peers::rounds())));
}

criterion::criterion_group!(benches, chain);
criterion::criterion_main!(benches);
