use crate::status::Status;
use anyhow::Result;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use tickbench_assets as assets;
use tickbench_builder::{CompileErrors, OpenedSuite, Origin, SuiteRequest, clang};
use tickbench_network::http::{self, Server, ServerConfig};
use tickbench_os::files;
use tickbench_os::interrupt;
use tickbench_os::say;
use tickbench_server::watch::Watch;
use tickbench_server::{self as server, ServeState, Served};

const USUAL_PORT: u16 = 8737;

pub fn serve(request: &SuiteRequest, port: Option<u16>, is_isolated: bool) -> Result<Status> {
    let serve_state = Arc::new(ServeState::default());
    let path = request.name.as_ref().map(Path::new).filter(|path| path.exists());
    let named_crate = path.and_then(|_| OpenedSuite::open(request, None).ok()?.named_crate());
    let watched = path
        .into_iter()
        .chain(named_crate.iter().map(|named| named.dir.as_path()).filter(|dir| dir.exists()));
    let mut watches: Vec<Watch> = watched.map(Watch::start).collect::<Result<_>>()?;
    let start = request.name.as_ref().map(|_| rebuild(request, &serve_state)).transpose()?;
    let bind = |port: u16| http::bind((Ipv4Addr::LOCALHOST, port).into());
    let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind)?;
    let page = assets::PageOptions {
        start,
        is_offline: false,
        compiler: Some(clang::FILE_PREFIX),
        ..Default::default()
    };
    let config = ServerConfig { is_isolated, page, ..ServerConfig::default() };
    let server = Server::start(listener, config, server::routes(Arc::clone(&serve_state), start))?;
    interrupt::catch();
    files::print(&(server.url() + "\n"))?;
    say!(
        "Open that URL. Its token lets the page compile and run code as you, so keep it to yourself. Ctrl-C stops."
    );

    while !interrupt::was_ctrl_c() {
        std::thread::sleep(interrupt::POLL);
        let changes: Vec<bool> = watches.iter_mut().map(Watch::has_changed).collect();
        if changes.contains(&true)
            && let Err(error) = rebuild(request, &serve_state)
        {
            say!("error: {error:#}");
            serve_state.served().build_error = Some(for_the_page(&error));
        }
    }
    serve_state.close();
    Ok(Status::Success)
}

/// Builds the suite for the page, and returns the name that it is served under.
fn rebuild(request: &SuiteRequest, serve_state: &ServeState) -> Result<&'static str> {
    let mut suite = OpenedSuite::open(request, None)?;
    let is_crate = matches!(suite.origin, Origin::Crate(_));
    let (name, file) = assets::start_file(suite.build_for_page(is_crate)?)?;
    let crate_dir = match &suite.origin {
        Origin::Snippet { snippet, is_from_link: false, .. } => snippet.crate_dir.clone(),
        _ => None,
    };
    let generation = serve_state.served().generation + 1;
    let program = suite.builds[0].native.clone().ok();
    serve_state.replace_served(Served {
        file,
        request: request.clone(),
        program,
        crate_dir,
        generation,
        build_error: None,
    });
    Ok(name)
}

/// The compiler's own messages, if there are any.
fn for_the_page(error: &anyhow::Error) -> String {
    let diagnostics = error.downcast_ref::<CompileErrors>().into_iter().flat_map(|errors| &errors.0);
    let said: String = diagnostics.filter_map(|diagnostic| diagnostic.rendered.as_deref()).collect();
    if said.is_empty() { format!("{error:#}") } else { said }
}
