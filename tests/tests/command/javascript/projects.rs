//! A file runs with its project's own modules, lock file and configuration.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use tickbench_tests::command::{Desk, finish};

/// Serves modules that export their own path.
fn serve_modules() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let module = format!("export default {:?};", head[0].split(' ').nth(1).unwrap());
            let fields = format!("content-type: text/javascript\r\ncontent-length: {}", module.len());
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n{fields}\r\n\r\n{module}").unwrap();
        }
    });
    origin
}

#[test]
fn deno_follows_a_workspaces_imports_and_lock_file_and_leaves_that_as_it_is() {
    let (desk, origin) = (Desk::default(), serve_modules());
    let lock = format!(r#"{{ "version": "5", "redirects": {{ "{origin}/newest": "{origin}/pinned" }} }}"#);
    desk.write("pins.lock", &lock);
    desk.write(
        "deno.jsonc",
        format!(
            r#"{{ "workspace": ["packages/*"], "lock": "pins.lock", // A comment.
                  "imports": {{ "version": "{origin}/newest" }} }}"#
        ),
    );
    desk.write(
        "packages/b/deno.json",
        r#"{ "name": "@w/b", "exports": "./b.js", "imports": { "own": "./own.js" } }"#,
    );
    desk.write("packages/b/b.js", "export { default } from 'own';");
    desk.write("packages/b/own.js", "export default 'of b';");
    desk.write("packages/a/deno.json", r#"{ "imports": { "own": "./own.js" } }"#);
    desk.write("packages/a/own.js", "export default 'of a';");
    let setup = "import version from 'version'; import a from 'own'; import b from '@w/b';
        const check = () => { if ([version, a, b].join() !== '/pinned,of a,of b') throw [version, a, b].join(); };";
    desk.write("packages/a/deno.bench.js", format!("{setup} Deno.bench('deno', check);"));
    desk.write(
        "packages/a/mitata.bench.js",
        format!("import {{ bench, run }} from 'mitata'; {setup} bench('mitata', check); await run();"),
    );
    desk.write(
        "packages/a/s.toml",
        super::snippet(&format!("setup = '''{setup}'''"), &[("snippet", "check()")]),
    );
    for suite in ["packages/a", "packages/a/s.toml"] {
        let mut command = desk.command(&format!("run {suite} --on deno --test"));
        finish(command.env("DENO_DIR", desk.path().join("cache")).env("NO_PROXY", "127.0.0.1")).exits(0);
    }
    assert_eq!(desk.read("pins.lock"), lock);
}

#[test]
fn deno_finds_the_packages_of_a_project_that_has_only_a_package_json() {
    let desk = Desk::default();
    desk.write("package.json", r#"{ "dependencies": { "one": "1.0.0" } }"#);
    desk.write("deno.lock", r#"{ "version": "5" }"#);
    desk.write("node_modules/one/package.json", r#"{ "name": "one", "version": "1.0.0" }"#);
    desk.write("node_modules/one/index.js", "module.exports = 1;");
    desk.write("a.bench.js", "import one from 'one'; Deno.bench('a', () => one);");
    desk.run("run a.bench.js --on deno --test").exits(0);
}

#[test]
fn typescript_that_runs_as_commonjs_has_its_harness_timed_and_its_imports_quick() {
    let desk = Desk::default();
    let installed = tickbench_installer::npm_install(&["tinybench@2.9.0"]).unwrap();
    for (name, content) in tickbench_tests::command::files_below(&installed.join("node_modules")) {
        desk.write(&format!("node_modules/{name}"), content);
    }
    desk.write("package.json", "{}");
    desk.write("lib.ts", "export let count: number = 0; export const add = () => ++count;");
    desk.write(
        "a.bench.ts",
        "import { Bench } from 'tinybench'; import * as lib from './lib';
         const isFast = new Function('object', 'return %HasFastProperties(object)');
         new Bench().add('a', () => { if (lib.add() !== lib.count || !isFast(lib) || !isFast(require('./lib'))) throw 'slow'; }).run();",
    );
    finish(
        desk.command("run a.bench.ts --on node --test").env("TICKBENCH_NODE_FLAGS", "--allow-natives-syntax"),
    )
    .exits(0);
}
