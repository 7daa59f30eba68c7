use super::native_course;
use crate::args;
use crate::status::Status;
use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::http::HeaderMap;
use axum::routing::get;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;
use tickbench_assets as assets;
use tickbench_builder::{OpenedSuite, SuiteRequest};
use tickbench_exchange::room::{ATTENDEE_PARAMETER, FILES_FOR_RUNS_LIST, PRESENTER_PARAMETER};
use tickbench_installer::CRC_32;
use tickbench_network::http::{self, Server, ServerConfig};
use tickbench_network::site_files::SiteFile;
use tickbench_network::tls;
use tickbench_os::files;
use tickbench_os::interrupt;
use tickbench_os::say;
use tickbench_report::numbers;
use tickbench_room::journal::{self, Journal, JournalHeader};
use tickbench_room::{Room, RoomConfig, RoomState, Store, routes};

const USUAL_PORT: u16 = 8738;

/// Built once, before anyone can connect.
struct RoomSuite {
    title: String,
    file_name: &'static str,
    bytes: Vec<u8>,
}

pub fn room(args: args::Room) -> Result<Status> {
    let request = SuiteRequest::from(args.suite);
    let base_url = args.base.as_deref().map(folder_url).transpose()?;
    let acceptor = |path: &PathBuf| tls::acceptor(path, args.key.as_ref().unwrap_or(path));
    let tls = args.cert.as_ref().map(acceptor).transpose()?;
    let suite = request.name.as_ref().map(|_| build(&request)).transpose()?;
    let suite_checksum = suite.as_ref().map(|suite| CRC_32.checksum(&suite.bytes));

    let mut state = RoomState::new(assets::course()?, suite.as_ref().map(|suite| suite.title.clone()));
    let journal_name = args.journal.display();
    let (mut journal, earlier) = Journal::open(&args.journal, |entry| state.apply(entry))
        .with_context(|| format!("cannot keep the room in {journal_name}"))?;
    ensure!(
        earlier.as_ref().is_none_or(|earlier| earlier.suite_checksum == suite_checksum),
        "{journal_name} holds a room for other code. For a new room, name another file with --journal"
    );
    let listener = listen(args.listen, earlier.as_ref().map(|earlier| earlier.port))?;
    let address = listener.local_addr()?;
    let recording =
        args.native.then(|| native_course::record_or_reuse(&args.journal.with_extension("native.json")));
    let recording = recording.transpose()?.unwrap_or_default();
    let resumption = earlier.as_ref().map(|earlier| {
        let (date, devices) =
            (numbers::date(earlier.opened_unix_ms), numbers::counted(state.names(false).len(), "device"));
        format!("This room goes on from {date}, with {devices}.")
    });
    if let Some(note) = &resumption {
        say!("{note} For a new audience, name another file with --journal.");
    }
    if let [first, ..] = journal.damaged_lines[..] {
        let lines = numbers::counted(journal.damaged_lines.len(), "damaged line");
        say!("{journal_name} has {lines}, from line {first} on. All else in it was read.");
    }
    let header = match earlier {
        Some(earlier) => earlier,
        None => open(&mut journal, address.port(), suite_checksum)
            .with_context(|| format!("cannot write {journal_name}"))?,
    };

    let scheme = if tls.is_some() { "https" } else { "http" };
    let is_behind_proxy = base_url.is_some();
    let is_plain = !is_behind_proxy && tls.is_none();
    let site_url = base_url.unwrap_or_else(|| format!("{scheme}://{}/", http::reachable(address)));
    // On loopback the presenter's secret crosses no network, and the browser grants its fine clock.
    let own_url = match is_plain && address.ip() == Ipv4Addr::UNSPECIFIED {
        true => format!("http://127.0.0.1:{}/", address.port()),
        false => site_url.clone(),
    };
    let presenter_url = format!("{own_url}?{PRESENTER_PARAMETER}={}#/room", header.presenter_secret);
    let attendees_url = format!("{site_url}?{ATTENDEE_PARAMETER}={}", header.attendee_secret);

    let start = suite.as_ref().map(|suite| suite.file_name);
    let mut own_files =
        suite.map(|suite| route_of(suite.file_name, suite.bytes)).transpose()?.unwrap_or_default();
    for (name, json) in recording {
        own_files = own_files.merge(route_of(&name, json.into_bytes())?);
    }
    let room_config =
        RoomConfig { header, attendees_url: attendees_url.clone(), resumption, is_behind_proxy };
    let room = Room::new(room_config, Store::new(state, journal));
    let lasting_files = serde_json::from_slice(assets::site_file(FILES_FOR_RUNS_LIST)?)?;
    let config = ServerConfig {
        is_isolated: true,
        is_public: true,
        page: tickbench_assets::PageOptions { start, has_native: args.native, ..Default::default() },
        tls,
        lasting_files,
    };
    allow_many_connections();
    let _server = Server::start(listener, config, routes(room, own_files))?;
    interrupt::catch();
    files::print(&format!("{presenter_url}\n{attendees_url}\n"))?;
    say!("Open the first URL, and keep it to yourself. It shows the second as a QR code, for the attendees.");
    say!("Ctrl-C stops. The room is kept in {journal_name}, and the same command opens it again.");
    if is_plain && !address.ip().is_loopback() {
        advise_on_network(address);
    }
    while !interrupt::happened() {
        std::thread::sleep(interrupt::POLL);
    }
    Ok(Status::Success)
}

fn route_of(file_name: &str, bytes: Vec<u8>) -> Result<Router> {
    let file = Arc::new(SiteFile::new(file_name, bytes.into(), true)?);
    let respond = async move |headers: HeaderMap| file.respond(&headers);
    Ok(Router::new().route(&format!("/{file_name}"), get(respond)))
}

fn folder_url(url: &str) -> Result<String> {
    let is_web = url.starts_with("http://") || url.starts_with("https://");
    ensure!(
        is_web && !url.contains(['?', '#']),
        "--base takes a URL that begins with https:// or http://, without ? or #"
    );
    Ok(format!("{}/", url.trim_end_matches('/')))
}

fn build(request: &SuiteRequest) -> Result<RoomSuite> {
    let link = OpenedSuite::open(request, None)?.build_for_page(false)?;
    let title = Some(link.title()).filter(|title| !title.is_empty()).unwrap_or("Untitled").to_owned();
    let (file_name, bytes) = assets::start_file(link)?;
    Ok(RoomSuite { title, file_name, bytes })
}

/// A room that is opened again takes the port that it had, unless another is named.
fn listen(asked: Option<SocketAddr>, earlier_port: Option<u16>) -> Result<TcpListener> {
    let ip = asked.map_or(Ipv4Addr::UNSPECIFIED.into(), |asked| asked.ip());
    let bind = |port: u16| http::bind((ip, port).into());
    match asked.map(|asked| asked.port()).filter(|&port| port != 0).or(earlier_port) {
        Some(port) => bind(port),
        None if asked.is_some() => bind(0),
        None => bind(USUAL_PORT).or_else(|_| bind(0)),
    }
}

fn open(journal: &mut Journal, port: u16, suite_checksum: Option<u32>) -> Result<JournalHeader> {
    let header = JournalHeader {
        format: journal::FORMAT.into(),
        version: journal::VERSION,
        opened_unix_ms: SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?.as_millis() as u64,
        attendee_secret: http::new_token(),
        presenter_secret: http::new_token(),
        port,
        suite_checksum,
    };
    journal.append(&header)?;
    journal.handle()?.sync_all()?;
    Ok(header)
}

/// Raises the limit on open files. Each device holds a few connections, and macOS allows only 256 by default.
fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        const WANTED: u64 = 10_240;
        let limit = getrlimit(Resource::Nofile);
        let current = limit.current.map(|current| current.max(WANTED).min(limit.maximum.unwrap_or(u64::MAX)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

fn advise_on_network(address: SocketAddr) {
    say!("Over plain HTTP their browsers have the coarse clock. --cert or --base gives the fine one.");
    match &http::network_addresses()[..] {
        _ if !address.ip().is_unspecified() => {}
        [] => say!("This machine is on no network, so no other device can join."),
        [_] => {}
        [_, others @ ..] => {
            let others: Vec<String> = others.iter().map(ToString::to_string).collect();
            say!(
                "If they cannot connect, give --listen another of this machine's addresses: {}.",
                others.join(", ")
            );
        }
    }
}
