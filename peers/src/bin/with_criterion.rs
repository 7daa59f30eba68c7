fn everyday(c: &mut criterion::Criterion) {
    c.bench_function("everyday", |b| b.iter(peers::body(peers::units())));
}

criterion::criterion_group!(benches, everyday);
criterion::criterion_main!(benches);
