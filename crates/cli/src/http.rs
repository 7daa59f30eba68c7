//! The site on a socket. Everything under `/api/` answers only the page that was given the token.

use crate::embedded;
use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tickbench_exchange::relay::{AgentReport, Order, PRESENCE_ROUTE, TOKEN_HEADER};
use tokio::sync::{Mutex, mpsc as async_mpsc, oneshot};

const MAX_BODY_BYTES: usize = 64 << 20;
const LONG_POLL: Duration = Duration::from_secs(20);

pub fn new_token() -> String {
    let half = || getrandom::u64().expect("the system has a source of randomness");
    format!("{:016x}{:016x}", half(), half())
}

#[derive(Default)]
pub struct ServerConfig {
    /// Any free port on loopback, if absent.
    pub address: Option<SocketAddr>,
    pub is_isolated: bool,
    /// A file for the page to open at once.
    pub start: Option<&'static str>,
}

/// Stops when it is dropped.
pub struct Server {
    gatekeeper: Arc<Gatekeeper>,
    _stop: oneshot::Sender<()>,
}

struct Gatekeeper {
    address: SocketAddr,
    token: String,
    is_isolated: bool,
}

pub struct AgentChannel {
    pub reports: mpsc::Receiver<AgentReport>,
    pub orders: async_mpsc::UnboundedSender<Order>,
}

/// A request that a page holds open. If its connection closes, it is dropped before its time.
struct Held {
    reports: mpsc::Sender<AgentReport>,
    last_word: AgentReport,
}

impl Drop for Held {
    fn drop(&mut self) {
        let _ = self.reports.send(std::mem::replace(&mut self.last_word, AgentReport::Gone));
    }
}

impl Server {
    pub fn start(config: ServerConfig, routes: Router) -> Result<Server> {
        let address = config.address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let index = embedded::index_html(config.start, false)?;
        let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        listener.set_nonblocking(true)?;
        let gatekeeper = Arc::new(Gatekeeper {
            address: listener.local_addr()?,
            token: new_token(),
            is_isolated: config.is_isolated,
        });
        let app = routes
            .fallback(async move |uri: Uri| site_file(uri.path(), &index))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(Arc::clone(&gatekeeper), keep_gate));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel::<()>();
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)
                    .expect("the listener is open and non-blocking");
                let listener =
                    axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
                tokio::select! { _ = axum::serve(listener, app).into_future() => {}, _ = stopped => {} }
            })
        });
        Ok(Server { gatekeeper, _stop: stop })
    }

    pub fn for_agent(config: ServerConfig) -> Result<(Server, AgentChannel)> {
        let ((report, reports), (orders, pending)) = (mpsc::channel(), async_mpsc::unbounded_channel());
        let pending = Arc::new(Mutex::new(pending));
        let signs_of_life = report.clone();
        let exchange = async move |body: Bytes| {
            let _ = report.send(serde_json::from_slice(&body).map_err(bad_request)?);
            let order = tokio::time::timeout(LONG_POLL, pending.lock().await.recv()).await;
            serde_json::to_vec(&order.unwrap_or(Some(Order::Wait)).unwrap_or(Order::Quit))
                .map_err(bad_request)
        };
        let presence = async move |_: Bytes| {
            let mut held = Held { reports: signs_of_life, last_word: AgentReport::Gone };
            tokio::time::sleep(LONG_POLL).await;
            held.last_word = AgentReport::Alive;
            "null"
        };
        let routes = Router::new()
            .route("/api/agent", post(exchange))
            .route(&format!("/{PRESENCE_ROUTE}"), post(presence));
        Ok((Server::start(config, routes)?, AgentChannel { reports, orders }))
    }

    pub fn url(&self) -> String {
        format!("http://{}/?token={}", self.gatekeeper.address, self.gatekeeper.token)
    }
}

pub fn bad_request(cause: impl ToString) -> (StatusCode, String) {
    (StatusCode::BAD_REQUEST, cause.to_string())
}

fn site_file(path: &str, index: &str) -> Response {
    let name = Some(path.trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let kind = [(header::CONTENT_TYPE, mime_guess::from_path(name).first_or_octet_stream().to_string())];
    match embedded::site_file(name) {
        Ok(_) if name == "index.html" => (kind, index.to_owned()).into_response(),
        Ok(bytes) => (kind, bytes).into_response(),
        Err(_) => (StatusCode::NOT_FOUND, "there is no such file").into_response(),
    }
}

impl Gatekeeper {
    /// The Host check stops another site from reaching us by pointing its own name at loopback.
    fn refusal(&self, path: &str, headers: &HeaderMap) -> Option<&'static str> {
        let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let host = text("host").unwrap_or_default();
        let host_name = host.rsplit_once(':').map_or(host, |(name, _)| name);
        let is_ours = matches!(host_name, "localhost" | "127.0.0.1")
            || host == self.address.to_string()
            || !self.address.ip().is_loopback();
        if !is_ours {
            Some("this server answers only under its own address")
        } else if !path.starts_with("/api/") {
            None
        } else if text("origin") != Some(&format!("http://{host}")) {
            Some("this route answers only its own page")
        } else if text(TOKEN_HEADER) != Some(&self.token) {
            Some("open the URL that the command printed: this page lacks its token")
        } else {
            None
        }
    }
}

async fn keep_gate(State(gatekeeper): State<Arc<Gatekeeper>>, request: Request, next: Next) -> Response {
    let mut response = match gatekeeper.refusal(request.uri().path(), request.headers()) {
        Some(cause) => (StatusCode::FORBIDDEN, cause).into_response(),
        None => next.run(request).await,
    };
    let always =
        [("cache-control", "no-cache"), ("x-content-type-options", "nosniff"), ("x-frame-options", "DENY")];
    let isolation =
        [("cross-origin-opener-policy", "same-origin"), ("cross-origin-embedder-policy", "require-corp")];
    for (name, value) in always.into_iter().chain(isolation.into_iter().filter(|_| gatekeeper.is_isolated)) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
