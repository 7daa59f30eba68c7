//! A bundle carries only what its code reads, and says what that is. Each secret here has the word "canary" in it.

#![cfg(unix)]

use super::snippet;
use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::process::Command;
use tickbench_exchange::link::{Link, Subject};
use tickbench_installer::{cache_dir, npm_install};
use tickbench_model::module_sections::sections;
use tickbench_model::source::{BENCH_FILE, SCRIPTS_SECTION};
use tickbench_model::wasi::Carried;
use tickbench_tests::command::{Desk, error, finish};

fn at_home(desk: &Desk, line: &str) -> Command {
    let mut command = desk.command(line);
    let home = desk.path().canonicalize().unwrap().join("canary-é");
    command.env("HOME", home).env("TICKBENCH_CACHE", cache_dir()).env("SHELL_TOKEN", "canary-of-shell");
    command
}

/// The file's link, and what the bundle in it says that it carries.
#[track_caller]
fn link_without_secrets(desk: &Desk, file: &str) -> (String, Carried) {
    let url = finish(&mut at_home(desk, &format!("link {file}"))).exits(0).stdout.trim().to_owned();
    let link = Link::decode(&url).unwrap();
    let bundle = match link.subject {
        Subject::Snippet(snippet) => snippet.bundle,
        _ => {
            let module = link.module.unwrap();
            let json = sections(&module).unwrap().iter().find_map(|part| part.data_if_named(SCRIPTS_SECTION));
            serde_json::from_slice::<BTreeMap<String, String>>(json.unwrap()).unwrap()[BENCH_FILE].clone()
        }
    };
    let desk_name = desk.path().file_name().unwrap().to_str().unwrap();
    let leaks: Vec<&str> =
        bundle.lines().filter(|line| line.contains("canary") || line.contains(desk_name)).collect();
    assert_eq!(leaks, [""; 0]);
    let list = bundle.lines().last().unwrap().strip_prefix("//# tickbench-carries=").unwrap();
    (url, serde_json::from_str(list).unwrap())
}

fn paths(carried: &Carried) -> Vec<&str> {
    carried.files.iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn json_files_are_cut_down_to_what_is_read_and_no_path_names_the_home_folder() {
    let desk = Desk::default();
    let json =
        r#"{ "size": 3, "db": { "port": 1, "password": "canary" }, "list": [2, "canary"], "canary": 0 }"#;
    for name in ["default", "star", "named", "required", "late", "passed", "asserted"] {
        desk.write(&format!("project/{name}.json"), json);
    }
    desk.write("project/whole.json", r#"{ "a": 1, "next": { "b": 2, "next": { "b": 3 } } }"#);
    desk.write("project/linked.json", r#"{ "next": { "next": { "next": { "end": 4 } } } }"#);
    desk.write(
        "project/lib.js",
        "import { db } from './named.json'; import passed from './passed.json' with { type: 'json' };
         import asserted from './asserted.json' assert { type: 'json' }; import linked from './linked.json';
         const portOf = ({ db }) => db?.port; let node = linked; while (node.next) node = node.next;
         const { default: late } = await import('./late.json');
         export const sum = db.port + portOf(passed) + asserted.size + require('./required.json').size + late.size + node.end;",
    );
    desk.write(
        "canary-é/node_modules/@a/b/index.js",
        "exports.one = require('./one.js'); exports.dir = __dirname;",
    );
    desk.write("canary-é/node_modules/@a/b/one.js", "module.exports = 1;");
    desk.write("canary-é/lib/own.cjs", "exports.url = __filename;");
    let home = desk.path().canonicalize().unwrap().join("canary-é");
    let module =
        format!(r#"(module (memory (export "m") 1) (data (i32.const 0) "{}/src/lib.rs"))"#, home.display());
    desk.write("project/built.wasm", tickbench_wasmtext::assemble(&module).unwrap());
    for name in ["node_modules", "lib"] {
        symlink(home.join(name), desk.path().join("project").join(name)).unwrap();
    }
    let setup = "setup = '''import config from './default.json'; import * as star from './star.json';
        import whole from './whole.json'; import { sum } from './lib.js'; import { one } from '@a/b';
        import { url } from './lib/own.cjs'; import { m } from './built.wasm'; const { db } = config;'''";
    let check = "const read = [config.size, db.port, config.list[0], config.list.length, star.default.size, star.db.port,
        JSON.stringify(whole).length, sum, one, url.endsWith('/lib/own.cjs'), new Uint8Array(m.buffer)[0]].join();
        if (read !== '3,1,2,2,3,1,37,15,1,true,126') throw read;";
    desk.write("project/s.toml", snippet(setup, &[("reads", check)]));

    let (link, carried) = link_without_secrets(&desk, "project/s.toml");
    assert_eq!(
        paths(&carried).join(" "),
        "asserted.json built.wasm default.json late.json lib.js linked.json named.json node_modules/@a/b \
         passed.json required.json star.json whole.json ~/lib/own.cjs"
    );
    assert_eq!(carried.files[0].bytes, r#"{"size":3}"#.len() as u64);
    Desk::default().run(&format!("run {link} --on node --trust --test")).exits(0);
}

#[test]
fn only_the_variables_and_defines_that_the_code_names_are_carried() {
    let desk = Desk::default();
    symlink(npm_install(&["vitest@4.1.12"]).unwrap().join("node_modules"), desk.path().join("node_modules"))
        .unwrap();
    desk.write(".env", "PASSWORD=canary\nVITE_KEY=canary\nSIZE=3\nBY_NAME=4\nOF_PROCESS=5");
    desk.write(
        "vitest.config.mjs",
        "import { loadEnv } from 'vite';
         const define = { __UNUSED__: '\"canary\"', __ALL__: { canary: 1 }, __APP__: { port: 1, key: 'canary' },
           __VERSION__: '\"1.2\"', __DATA__: JSON.stringify(process.cwd() + '/data') };
         export default { define, test: { env: loadEnv('test', process.cwd(), '') } };",
    );
    desk.write(
        "named.bench.mjs",
        "import { bench } from 'vitest'; const { env } = import.meta, { SIZE } = env; // Not PASSWORD or __UNUSED__.
         const read = [SIZE, env.VITEST, env.HOME.length > 0, env.UNSET, __APP__.port, __VERSION__, __DATA__.slice(-5)].join();
         bench('reads', () => { if (read !== '3,true,true,,1,1.2,/data') throw read + import.meta.url; });",
    );
    let (link, carried) = link_without_secrets(&desk, "named.bench.mjs");
    let variables: Vec<String> =
        carried.variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(
        variables.join(" "),
        r#"HOME=~ SIZE=3 VITEST=true __APP__={"port":1} __DATA__=./data __VERSION__=1.2"#
    );
    assert_eq!(paths(&carried), ["named.bench.mjs", "node_modules/tinybench"]);
    Desk::default().run(&format!("run {link} --on node --trust --test")).exits(0);

    desk.write(
        "whole.bench.mjs",
        "import { bench } from 'vitest'; import 'node:fs'; const get = (name) => import.meta.env[name];
         bench('named', () => { if (get('BY_NAME') + process.env.OF_PROCESS !== '45' || get('UNSET')) throw 'wrong'; });
         bench('computed', () => get('password'.toUpperCase())); bench('listed', () => Object.keys(import.meta.env));",
    );
    let (link, _) = link_without_secrets(&desk, "whole.bench.mjs");
    let summary =
        Desk::default().run(&format!("run {link} --on node --trust --test --format json")).exits(1).json();
    assert_eq!(error(&summary, "named", "node"), "");
    assert!(error(&summary, "computed", "node").contains("import.meta.env.PASSWORD is not in this bundle"));
    assert!(error(&summary, "listed", "node").contains("the whole of import.meta.env is not in this bundle"));
}

#[test]
fn a_file_for_vitest_gets_its_variables_without_vitest_or_is_refused() {
    let desk = Desk::default();
    let file = |check: &str| {
        format!("import {{ bench }} from 'vitest'; bench('a', () => {{ if (!({check})) throw 'unset'; }});")
    };
    desk.write(".env", "VITE_SIZE=3");
    desk.write("a.bench.mjs", file("import.meta.env.VITEST && import.meta.env.TEST && process.env.VITEST"));
    desk.run("run a.bench.mjs --on node --test").exits(0);
    desk.write("a.bench.mjs", file("import.meta.env.VITE_SIZE"));
    desk.run("run a.bench.mjs --on node --test").refuses("can read VITE_SIZE from .env");
}
