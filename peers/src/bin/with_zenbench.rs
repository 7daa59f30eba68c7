//! Prints by how many percent the second case is slower, or 0 if zenbench finds no difference.

fn main() {
    let result = zenbench::run(|suite| {
        suite.group("pair", |group| {
            for (name, units) in [("a", 20), ("b", peers::units())] {
                group.bench(name, move |b| {
                    let mut body = peers::body(units);
                    b.iter(&mut body)
                });
            }
        });
    });
    let (_, _, analysis) = &result.comparisons[0].analyses[0];
    println!("{}", if analysis.significant { analysis.pct_change } else { 0.0 });
}
