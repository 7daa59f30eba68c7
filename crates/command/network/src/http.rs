//! The site on a socket. Everything under `/api/` answers only the page that was given the token.

use crate::site_files::SiteFiles;
use crate::tls::TlsListener;
use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::ListenerExt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use tickbench_exchange::relay::{AgentReport, LONG_POLL, Order, PRESENCE_ROUTE, TOKEN_HEADER};
use tokio::sync::{Mutex, mpsc as async_mpsc, oneshot};

const MAX_BODY_BYTES: usize = 64 << 20;

pub fn new_token() -> String {
    let half = || getrandom::u64().expect("the system has a source of randomness");
    format!("{:016x}{:016x}", half(), half())
}

#[derive(Default)]
pub struct ServerConfig {
    pub is_isolated: bool,
    pub page: tickbench_assets::PageOptions<'static>,
    /// It answers under any name, as it must behind a proxy or with a certificate.
    pub is_public: bool,
    pub tls: Option<tokio_rustls::TlsAcceptor>,
    /// Files that a browser may use for a day without asking again.
    pub lasting_files: Vec<&'static str>,
}

/// Stops when it is dropped.
pub struct Server {
    rules: Arc<AccessRules>,
    _stop: oneshot::Sender<()>,
}

struct AccessRules {
    address: SocketAddr,
    token: String,
    config: ServerConfig,
}

pub struct AgentChannel {
    pub reports: mpsc::Receiver<AgentReport>,
    pub orders: async_mpsc::UnboundedSender<Order>,
}

/// A request that a page holds open. It is dropped early if the connection closes, which reports the page as gone.
struct HeldRequest {
    reports: mpsc::Sender<AgentReport>,
    on_drop: AgentReport,
}

impl Drop for HeldRequest {
    fn drop(&mut self) {
        let _ = self.reports.send(std::mem::replace(&mut self.on_drop, AgentReport::Gone));
    }
}

impl Server {
    pub fn start(listener: TcpListener, mut config: ServerConfig, routes: Router) -> Result<Server> {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        config.is_public |= !address.ip().is_loopback();
        let files = Arc::new(SiteFiles::new(config.page, config.is_public)?);
        let tls = config.tls.clone();
        let rules = Arc::new(AccessRules { address, token: new_token(), config });
        let app = routes
            .fallback(async move |uri: Uri, headers: HeaderMap| files.respond(uri.path(), &headers))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(Arc::clone(&rules), check_access))
            .into_make_service_with_connect_info::<SocketAddr>();
        let serving = async move {
            let listener =
                tokio::net::TcpListener::from_std(listener).expect("the listener is open and non-blocking");
            match tls {
                Some(acceptor) => axum::serve(TlsListener::new(listener, acceptor).tap_io(|_| {}), app).await,
                None => axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), app).await,
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel::<()>();
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! { _ = serving => {}, _ = stopped => {} }
            })
        });
        Ok(Server { rules, _stop: stop })
    }

    pub fn for_agent(listener: TcpListener, config: ServerConfig) -> Result<(Server, AgentChannel)> {
        let ((report, reports), (orders, pending)) = (mpsc::channel(), async_mpsc::unbounded_channel());
        let pending = Arc::new(Mutex::new(pending));
        let presence_report = report.clone();
        let exchange = async move |body: Bytes| {
            let _ = report.send(serde_json::from_slice(&body).map_err(bad_request)?);
            let order = tokio::time::timeout(LONG_POLL, pending.lock().await.recv()).await;
            serde_json::to_vec(&order.unwrap_or(Some(Order::Wait)).unwrap_or(Order::Quit))
                .map_err(bad_request)
        };
        let presence = async move |_: Bytes| {
            let mut held = HeldRequest { reports: presence_report, on_drop: AgentReport::Gone };
            tokio::time::sleep(LONG_POLL).await;
            held.on_drop = AgentReport::Alive;
            "null"
        };
        let routes = Router::new()
            .route("/api/agent", post(exchange))
            .route(&format!("/{PRESENCE_ROUTE}"), post(presence));
        Ok((Server::start(listener, config, routes)?, AgentChannel { reports, orders }))
    }

    pub fn url(&self) -> String {
        format!("http://{}/?token={}", reachable(self.rules.address), self.rules.token)
    }
}

pub fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
}

/// This machine's IPv4 addresses on the networks that it is connected to.
pub fn network_addresses() -> Vec<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let connected =
        interfaces.filter(|found| found.is_oper_up() && !found.is_loopback() && !found.is_link_local());
    connected.map(|found| found.ip()).filter(IpAddr::is_ipv4).collect()
}

/// The address that another device opens, since none can open `0.0.0.0`.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(network_addresses().first().copied().unwrap_or(Ipv4Addr::LOCALHOST.into()));
    }
    address
}

pub fn bad_request(cause: impl ToString) -> (StatusCode, String) {
    (StatusCode::BAD_REQUEST, cause.to_string())
}

impl AccessRules {
    /// The Host check stops another site from reaching us by pointing its own name at loopback.
    fn refusal(&self, path: &str, headers: &HeaderMap) -> Option<&'static str> {
        let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let host = text("host").unwrap_or_default();
        let host_name = host.rsplit_once(':').map_or(host, |(name, _)| name);
        let is_ours = matches!(host_name, "localhost" | "127.0.0.1")
            || host == self.address.to_string()
            || self.config.is_public;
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

async fn check_access(State(rules): State<Arc<AccessRules>>, request: Request, next: Next) -> Response {
    let is_lasting = rules.config.lasting_files.contains(&request.uri().path().trim_start_matches('/'));
    let caching = if is_lasting { "max-age=86400" } else { "no-cache" };
    // It knows no token and no storage.
    let may_be_framed = request.uri().path() == "/embed.html";
    let mut response = match rules.refusal(request.uri().path(), request.headers()) {
        Some(cause) => (StatusCode::FORBIDDEN, cause).into_response(),
        None => next.run(request).await,
    };
    let always = [("cache-control", caching), ("x-content-type-options", "nosniff")];
    let always = always.into_iter().chain((!may_be_framed).then_some(("x-frame-options", "DENY")));
    let isolation =
        [("cross-origin-opener-policy", "same-origin"), ("cross-origin-embedder-policy", "require-corp")];
    for (name, value) in always.chain(isolation.into_iter().filter(|_| rules.config.is_isolated)) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
