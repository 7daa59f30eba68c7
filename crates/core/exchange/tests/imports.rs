use std::path::{Path, PathBuf};
use tickbench_exchange::formats;
use tickbench_exchange::inputs::Inputs;
use tickbench_model::plan::Mode;
use tickbench_report::summary::ResultLine;

const CSV: &str = r#""Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: n"
"a.B.c","avgt",1,5,1234.567000,1.500000,"us/op",10
"a.B.c:·gc.alloc.rate.norm","avgt",1,5,24.000000,NaN,"B/op",10
"a.B.c","thrpt",2,5,0.500000,NaN,"ops/ms",10
"#;

fn results(named: &[(String, Vec<u8>)]) -> Result<Vec<ResultLine>, String> {
    let mut inputs = Inputs::default();
    named
        .iter()
        .try_for_each(|(name, bytes)| inputs.add_file(name, bytes))
        .map_err(|error| error.to_string())?;
    Ok(inputs.into_report().map_err(|error| error.to_string())?.0.summary.results)
}

fn of_text(text: &str) -> Result<Vec<ResultLine>, String> {
    results(&[("in".into(), text.into())])
}

#[test]
fn jmh_csv_reads_alike_however_it_was_saved() {
    let clean = of_text(CSV).unwrap();
    let figures: Vec<_> = clean
        .iter()
        .map(|line| (line.mode, line.ns_per_op.estimate.unwrap().round(), line.params["n"].as_str()))
        .collect();
    assert_eq!(figures, [(Mode::AverageTime, 1_234_567.0, "10"), (Mode::Throughput, 4e6, "10")]);
    let semicolons = CSV.replace(',', ";");
    let decimal_commas =
        ["1234.567000", "1.500000", "24.000000", "0.500000"].iter().fold(CSV.to_owned(), |text, number| {
            text.replace(number, &format!("\"{}\"", number.replace('.', ",")))
        });
    let variants = [
        format!("\u{FEFF}{}", CSV.replace('\n', "\r\n")),
        format!("Results, March\n\n{}", CSV.replace("\n\"a", "\n,,,\n\"a")),
        CSV.replace(',', "\t").replace("Benchmark", "BENCHMARK"),
        semicolons
            .replace("1234.567000", "1.234,567")
            .replace("1.500000", "1,5")
            .replace("24.000000", "24")
            .replace("0.500000", "0,5"),
        CSV.replace("(99.9%)", "（99.9%）"),
        semicolons,
        decimal_commas,
    ];
    for variant in variants {
        assert_eq!(of_text(&variant).as_ref(), Ok(&clean), "{variant}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let refusals = [
        ("Benchmark;Mode;Score;Unit\na;avgt;1,234;ns/op", "may be a fraction or thousands"),
        ("Benchmark,Mode,Score,Unit\na,avgt,1,5,ns/op", "line 2: 5 cells under a header of 4"),
        ("Benchmark,Mode,Score,Unit\na,avgt,1,furlongs", "neither a time nor a rate"),
        (&CSV[..CSV.len() - 8], "cut short"),
        (r#"[{"benchmark": "a", "mode": "avgt", "primaryMetric": {"sco"#, "cut short"),
        (r#"[{"name": "a"}]"#, "not JMH's JSON: missing field `benchmark`"),
        ("hello", "not a tickbench record"),
    ];
    for (text, cause) in refusals {
        assert!(of_text(text).unwrap_err().contains(cause), "{text}: {:?}", of_text(text));
    }
}

#[test]
fn a_snippet_file_reads_alike_however_it_was_saved() {
    let text = "language = \"js\"\n[params]\nlen = [1]\n[[case]]\nname = \"a\"\ncode = '''\nx;\ny;'''\n";
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let typed = text.replace("\"js\"", "\"JavaScript\"").replace("[1]", "1");
    for variant in [format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into_bytes(), utf16, typed.into_bytes()]
    {
        assert_eq!(formats::read_snippet(&variant).unwrap(), formats::read_snippet(text.as_bytes()).unwrap());
    }
    assert_eq!(formats::read_snippet(text.as_bytes()).unwrap().cases[0].code, "x;\ny;");
    assert!(
        formats::read_snippet(text.replace("[[case]]", "[[cases]]").as_bytes())
            .unwrap_err()
            .to_string()
            .contains("unknown field `cases`")
    );
}

fn outside_files(folder: &str) -> Vec<(String, Vec<u8>)> {
    fn below(path: &Path) -> Vec<PathBuf> {
        path.read_dir().map_or(vec![path.to_owned()], |entries| {
            entries.flat_map(|entry| below(&entry.unwrap().path())).collect()
        })
    }
    let paths = below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/data").join(folder));
    paths.iter().map(|path| (path.to_string_lossy().into_owned(), std::fs::read(path).unwrap())).collect()
}

#[track_caller]
fn assert_reproduced(ours: Option<f64>, theirs: Option<f64>) {
    assert_eq!(ours.is_some(), theirs.is_some());
    assert!(
        ours.zip(theirs).is_none_or(|(ours, theirs)| (ours / theirs - 1.0).abs() < 1e-6),
        "{ours:?} is not {theirs:?}"
    );
}

#[test]
#[ignore = "reads ../shared/data"]
fn every_real_jmh_score_and_error_is_reproduced() {
    let lines = results(&outside_files("jmh")).unwrap();
    assert_eq!(lines.len(), 22);
    for line in lines {
        let jmh = line.imported.unwrap();
        assert_reproduced(jmh.recomputed_score, jmh.score.estimate);
        assert_reproduced(jmh.recomputed_error, jmh.score_error);
        assert_eq!(jmh.over_forks.low.is_some(), line.forks == Some(5));
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn criterions_slope_is_reproduced_in_both_layouts() {
    let mut found = outside_files("criterion");
    found.retain(|(path, _)| tickbench_exchange::import::criterion::is_result_file(path));
    let lines = results(&found).unwrap();
    assert_eq!(lines.iter().map(|line| &line.name).collect::<Vec<_>>(), ["Fibonacci/Iterative", "fib 20"]);
    lines
        .into_iter()
        .for_each(|line| assert_reproduced(line.imported.unwrap().recomputed_score, line.ns_per_op.estimate));
}
