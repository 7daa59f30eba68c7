//! HTTPS, for a room's listener and for WebDriver endpoints.

use anyhow::{Context, Result, anyhow};
use axum::serve::Listener;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tickbench_os::files;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::server::TlsStream;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub fn cryptography() -> Result<Arc<CryptoProvider>> {
    // The TLS library panics on a processor without these features.
    #[cfg(target_arch = "x86_64")]
    let has_features = {
        use std::arch::is_x86_feature_detected as has;
        has!("aes") && has!("pclmulqdq") && has!("avx2") && has!("adx") && has!("bmi1") && has!("bmi2")
    };
    #[cfg(target_arch = "aarch64")]
    let has_features = {
        use std::arch::is_aarch64_feature_detected as has;
        has!("aes") && has!("pmull") && has!("sha2")
    };
    anyhow::ensure!(
        has_features,
        "this processor lacks the instructions that HTTPS needs here: put a proxy in between"
    );
    Ok(Arc::new(rustls_graviola::default_provider()))
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn cryptography() -> Result<Arc<CryptoProvider>> {
    Err(anyhow!("HTTPS needs an x86-64 or AArch64 processor"))
}

/// Both files are PEM, and may be one.
pub fn acceptor(certificate_path: &Path, key_path: &Path) -> Result<TlsAcceptor> {
    let read = |path: &Path| -> Result<String> {
        Ok(tickbench_exchange::text::decode(&files::read(path)?)?.into_owned())
    };
    let chain: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(read(certificate_path)?.as_bytes()).collect();
    let chain = chain.ok().filter(|chain| !chain.is_empty());
    let chain =
        chain.with_context(|| format!("{} holds no certificate in PEM form", certificate_path.display()))?;
    let key = PrivateKeyDer::from_pem_slice(read(key_path)?.as_bytes()).map_err(|_| {
        anyhow!("{} holds no unencrypted private key in PEM form: name one with --key", key_path.display())
    })?;
    let config = ServerConfig::builder_with_provider(cryptography()?)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key);
    Ok(Arc::new(config.context("the certificate and the key cannot be used together")?).into())
}

/// Shakes hands with many at once, so that one slow client holds up nobody.
pub struct TlsListener {
    plain: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(plain: TcpListener, acceptor: TlsAcceptor) -> TlsListener {
        TlsListener { plain, acceptor, handshakes: JoinSet::new() }
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, address) = Listener::accept(&mut self.plain) => {
                    let handshake = tokio::time::timeout(HANDSHAKE_LIMIT, self.acceptor.accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, address)) });
                }
                Some(ended) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = ended {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.plain.local_addr()
    }
}

/// An HTTP client for one address. It follows no redirect, which could take its credentials elsewhere.
pub fn client(url: &str, is_on_this_machine: bool, limit: std::time::Duration) -> Result<ureq::Agent> {
    let mut config = ureq::Agent::config_builder()
        .timeout_global(Some(limit))
        .http_status_as_error(false)
        .max_redirects(0);
    if is_on_this_machine {
        config = config.proxy(None);
    }
    if url.starts_with("https") {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = roots.iter().map(|root| ureq::tls::Certificate::from_der(root).to_owned());
        let trusting = ureq::tls::TlsConfig::builder().root_certs(roots.into());
        config = config.tls_config(trusting.unversioned_rustls_crypto_provider(cryptography()?).build());
    }
    Ok(config.build().new_agent())
}
