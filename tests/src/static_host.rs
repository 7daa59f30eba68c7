//! A plain static server on loopback, which notes every request.

use axum::Router;
use axum::http::{StatusCode, Uri};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Stops, with all its connections, when it is dropped.
pub struct StaticHost {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

pub fn media_type(path: &str) -> &'static str {
    let kinds = [
        (".html", "text/html"),
        ("js", "text/javascript"),
        (".css", "text/css"),
        (".wasm", "application/wasm"),
        (".svg", "image/svg+xml"),
    ];
    kinds.into_iter().find(|kind| path.ends_with(kind.0)).map_or("application/octet-stream", |kind| kind.1)
}

impl StaticHost {
    pub fn start(root: &Path) -> StaticHost {
        StaticHost::with_headers(root, ["unsafe-none"; 2])
    }

    /// For other tools' pages, so that they get the fine clock too.
    pub fn start_isolated(root: &Path) -> StaticHost {
        StaticHost::with_headers(root, ["same-origin", "require-corp"])
    }

    fn with_headers(root: &Path, [opener, embedder]: [&'static str; 2]) -> StaticHost {
        let (root, requests) = (root.to_owned(), Arc::new(Mutex::new(Vec::new())));
        let noted = Arc::clone(&requests);
        let serve = async move |uri: Uri| {
            let path =
                format!("{}{}", &uri.path()[1..], if uri.path().ends_with('/') { "index.html" } else { "" });
            noted.lock().expect("nothing panics under it").push(path.clone());
            let headers = [
                ("content-type", media_type(&path)),
                ("access-control-allow-origin", "*"),
                ("cross-origin-opener-policy", opener),
                ("cross-origin-embedder-policy", embedder),
            ];
            std::fs::read(root.join(path)).map(|bytes| (headers, bytes)).map_err(|_| StatusCode::NOT_FOUND)
        };
        StaticHost { requests, ..StaticHost::of(Router::new().fallback(serve)) }
    }

    /// One that answers as it is told, and notes nothing.
    pub fn of(routes: Router) -> StaticHost {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("loopback is there");
        listener.set_nonblocking(true).expect("the socket is open");
        let url = format!("http://{}/", listener.local_addr().expect("it is bound"));
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts").block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).expect("it is non-blocking");
                tokio::select! { _ = axum::serve(listener, routes).into_future() => {}, _ = stopped => {} }
            })
        });
        StaticHost { url, requests: Arc::default(), _stop: stop }
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().expect("nothing panics under it").clone()
    }
}
