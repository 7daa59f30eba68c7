use crate::build::{CompileErrors, OpenedSuite, Origin, SuiteRequest};
use crate::http::{Server, ServerConfig};
use crate::outcome::Outcome;
use crate::server::{self, Served, Workshop};
use crate::watch::Watch;
use crate::{embedded, interrupt, output};
use anyhow::Result;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

const USUAL_PORT: u16 = 8737;

pub fn serve(request: &SuiteRequest, port: Option<u16>, is_isolated: bool) -> Result<Outcome> {
    let workshop = Arc::new(Workshop::default());
    let path = request.name.as_ref().map(Path::new).filter(|path| path.exists());
    let mut watch = path.map(Watch::start).transpose()?;
    let start = request.name.as_ref().map(|_| rebuild(request, &workshop)).transpose()?;
    let listen = |port: u16| {
        let config = ServerConfig {
            address: Some((Ipv4Addr::LOCALHOST, port).into()),
            is_isolated,
            start,
            ..ServerConfig::default()
        };
        Server::start(config, server::routes(Arc::clone(&workshop), start))
    };
    let server = port.map_or_else(|| listen(USUAL_PORT).or_else(|_| listen(0)), listen)?;
    interrupt::catch();
    output::print(&(server.url() + "\n"))?;
    say!(
        "Open that URL. Its token lets the page compile and run code as you, so keep it to yourself. Ctrl-C stops."
    );

    while !interrupt::happened() {
        std::thread::sleep(interrupt::POLL);
        if watch.as_mut().is_some_and(Watch::has_changed)
            && let Err(error) = rebuild(request, &workshop)
        {
            say!("error: {error:#}");
            workshop.served().build_error = Some(for_the_page(&error));
        }
    }
    workshop.close();
    Ok(Outcome::Success)
}

/// Builds the suite for the page, and returns the name that it is served under.
fn rebuild(request: &SuiteRequest, workshop: &Workshop) -> Result<&'static str> {
    let mut suite = OpenedSuite::open(request, None)?;
    let is_crate = matches!(suite.origin, Origin::Crate(_));
    let (name, file) = embedded::start_file(suite.build_for_page(is_crate)?)?;
    let mut served = workshop.served();
    *served = Served {
        file,
        program: suite.builds[0].native.clone().ok(),
        generation: served.generation + 1,
        build_error: None,
    };
    Ok(name)
}

/// The compiler's own words, where there are some.
fn for_the_page(error: &anyhow::Error) -> String {
    let diagnostics = error.downcast_ref::<CompileErrors>().into_iter().flat_map(|errors| &errors.0);
    let said: String = diagnostics.filter_map(|diagnostic| diagnostic.rendered.as_deref()).collect();
    if said.is_empty() { format!("{error:#}") } else { said }
}
