use super::export::start_file;
use super::link::ONE_BENCH;
use crate::args::{Serve, SuiteArgs};
use crate::server::local::{self, Served, Workshop};
use crate::server::{Server, ServerConfig};
use crate::suite::cargo::{CompileErrors, Needs};
use crate::suite::{Origin, Suite};
use crate::{Outcome, interrupt, output};
use anyhow::{Context, Result};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

const USUAL_PORT: u16 = 8737;
const WATCH_EVERY: Duration = Duration::from_millis(500);

pub fn serve(args: Serve) -> Result<Outcome> {
    let workshop = Arc::new(Workshop::default());
    let watched = args.suite.suite.as_ref().map(PathBuf::from).filter(|path| path.exists());
    let mut dates = watched.as_deref().map(file_dates);
    let start = args.suite.suite.as_ref().map(|_| rebuild(&args.suite, &workshop)).transpose()?;
    let listen = |port: u16| {
        let config = ServerConfig {
            address: Some((Ipv4Addr::LOCALHOST, port).into()),
            is_isolated: !args.no_isolation,
            start,
        };
        Server::start(config, local::routes(Arc::clone(&workshop), start))
    };
    let server = args.port.map_or_else(|| listen(USUAL_PORT).or_else(|_| listen(0)), listen)?;
    interrupt::catch();
    output::print(&(server.url() + "\n"))?;
    eprintln!(
        "Open that URL. Its token lets the page compile and run code as you, so keep it to yourself. Ctrl-C stops."
    );

    let mut looked = Instant::now();
    while !interrupt::happened() {
        std::thread::sleep(interrupt::POLL);
        if looked.elapsed() < WATCH_EVERY {
            continue;
        }
        let dates_before = std::mem::replace(&mut dates, watched.as_deref().map(file_dates));
        if dates != dates_before
            && let Err(error) = rebuild(&args.suite, &workshop)
        {
            eprintln!("error: {error:#}");
            let said = error
                .downcast_ref::<CompileErrors>()
                .map(|errors| errors.0.iter().filter_map(|error| error.rendered.clone()).collect::<String>());
            workshop.served().build_error =
                Some(said.filter(|said| !said.is_empty()).unwrap_or(format!("{error:#}")));
        }
        looked = Instant::now();
    }
    workshop.close();
    Ok(Outcome::Success)
}

/// Builds the suite for the page, and returns the name that it is served under.
fn rebuild(args: &SuiteArgs, workshop: &Workshop) -> Result<&'static str> {
    let mut suite = Suite::open(args, None)?;
    suite.build(Needs { native: matches!(suite.origin, Origin::Crate(_)), wasm: true }, &[])?;
    let (name, file) = start_file(suite.link("", suite.settings.clone()).context(ONE_BENCH)?)?;
    let mut served = workshop.served();
    *served = Served {
        file,
        program: suite.builds[0].native.clone().ok(),
        generation: served.generation + 1,
        build_error: None,
    };
    Ok(name)
}

fn file_dates(path: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || ["target", "Cargo.lock", "node_modules"].contains(&&*name))
    };
    let files = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_source)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (file.path().to_owned(), file.metadata().ok().and_then(|metadata| metadata.modified().ok()))
        })
        .collect()
}
