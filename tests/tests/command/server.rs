use std::io::{Read, Write};
use std::net::TcpStream;
use tickbench_tests::command::Desk;

#[test]
fn the_server_isolates_its_page_and_its_api_answers_only_that_page() {
    let served = Desk::default().serve("");
    let (address, token) = served.url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let ask = |line: &str, host: &str, origin: &str, token: &str| {
        let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        let request = format!(
            "{line} HTTP/1.0\r\nHost: {host}\r\nOrigin: http://{origin}\r\nx-tickbench-token: {token}\r\nContent-Length: 4\r\n\r\nnull"
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    };
    let page = ask("GET /", address, address, "");
    assert!(
        page.contains("cross-origin-opener-policy: same-origin")
            && page.contains("cross-origin-embedder-policy: require-corp")
    );
    let status = |host, origin, token| ask("POST /api/local", host, origin, token)[9..12].to_owned();
    let statuses = [
        status(address, address, token),
        status(address, address, "guess"),
        status(address, "other.test", token),
        status("other.test", "other.test", token),
    ];
    assert_eq!(statuses, ["200", "403", "403", "403"]);
}

#[test]
fn the_page_is_told_the_compiler_that_builds_its_snippet_natively() {
    let served = Desk::default().serve("");
    let (origin, token) = served.url.split_once("/?token=").unwrap();
    let source = r#"{"Snippet": {"language": "c", "case": [{"name": "a", "code": ""}]}}"#;
    let request =
        ureq::post(format!("{origin}/api/environment")).config().proxy(None).build().header("origin", origin);
    let mut response = request.header("x-tickbench-token", token).send(source).unwrap();
    let answer: serde_json::Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
    let engine = answer["Ok"]["engine"].as_str().unwrap();
    assert!(engine.starts_with("gcc ") || engine.starts_with("clang "), "{engine}");
}
