//! Accepts connections, with TLS or without, until it is told to stop.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use engine::{ConfigError, Settings};
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_native_tls::{TlsAcceptor, native_tls};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::connections::{Connection, Connections};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a new connection may take to send the head of its first request.
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a connection is kept between requests. Load balancers give up sooner, so none reuses one as we close it.
const IDLE_TIMEOUT: Duration = Duration::from_mins(11);
/// How long cancelled calls get to send their answers at shutdown.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);
/// The longest request head, which bounds the memory that a client with no token can hold.
const MAX_HEAD_BYTES: usize = 64 << 10;

pub(super) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    /// Listens on `HOST:PORT`, or on loopback if only a port is given.
    pub(super) async fn bind(address: &str, settings: &Settings) -> Result<Self, ConfigError> {
        let tls = match (&settings.tls_certificate, &settings.tls_key) {
            (Some(certificate), Some(key)) => Some(acceptor(certificate, key)?),
            (None, None) => None,
            _ => return Err(ConfigError::new("set both tls_certificate and tls_key, or neither")),
        };
        let socket = match address.trim().trim_start_matches(':').parse::<u16>() {
            Ok(port) => TcpListener::bind(("127.0.0.1", port)).await,
            Err(_) => TcpListener::bind(address.trim()).await,
        };
        let problem = |cause| {
            ConfigError::new(format!("cannot listen on {address}: {cause}. Give a free PORT or HOST:PORT"))
        };
        Ok(Self { socket: socket.map_err(problem)?, tls })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.socket.local_addr().expect("a bound socket has an address")
    }

    pub(super) fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address())
    }

    /// Whether no other machine can read the traffic.
    pub(super) fn is_private(&self) -> bool {
        self.tls.is_some() || self.address().ip().is_loopback()
    }

    /// Serves until `stop` is cancelled. `axum::serve` is not used, since it has no timeouts and no bound.
    pub(super) async fn serve(self, router: Router, stop: CancellationToken) {
        let (connections, mut tasks) = (Connections::within_file_limit(), JoinSet::new());
        for id in 0.. {
            let next = async { (self.accept().await, connections.admit(id).await) };
            let Some((stream, connection)) = stop.run_until_cancelled(next).await else { break };
            let (tls, router, stop) = (self.tls.clone(), router.clone(), stop.clone());
            tasks.spawn(connection.evicted.clone().run_until_cancelled_owned(async move {
                let Some(tls) = tls else { return serve_connection(stream, connection, router, stop).await };
                if let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
                    serve_connection(stream, connection, router, stop).await;
                }
            }));
            while tasks.try_join_next().is_some() {}
        }
        drop(self);
        _ = timeout(SHUTDOWN_TIMEOUT, async { while tasks.join_next().await.is_some() {} }).await;
    }

    async fn accept(&self) -> TcpStream {
        loop {
            match self.socket.accept().await {
                Ok((stream, _)) => {
                    _ = stream.set_nodelay(true);
                    return stream;
                }
                Err(error) => {
                    // Most likely the system is out of file handles, and retrying at once would only spin.
                    tracing::warn!("a connection could not be accepted: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

/// Answers one connection's requests. Its errors are the client's, such as hanging up, so they are not logged.
async fn serve_connection(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    connection: Arc<Connection>,
    router: Router,
    stop: CancellationToken,
) {
    let has_request = AtomicBool::new(false);
    let service = service_fn(|mut request: Request<Incoming>| {
        has_request.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(Arc::clone(&connection));
        router.clone().oneshot(request)
    });
    let serving = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut serving = std::pin::pin!(serving);
    let stays_silent = async {
        sleep(FIRST_REQUEST_TIMEOUT).await;
        !has_request.load(Ordering::Relaxed)
    };
    tokio::select! {
        _ = &mut serving => {}
        true = stays_silent => {}
        () = stop.cancelled() => {
            serving.as_mut().graceful_shutdown();
            _ = serving.await;
        }
    }
}

fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, ConfigError> {
    let read = |path: &Path| {
        std::fs::read(path)
            .map_err(|cause| ConfigError::new(format!("cannot read {}: {cause}", path.display())))
    };
    let identity = native_tls::Identity::from_pkcs8(&read(certificate)?, &read(key)?);
    identity.and_then(native_tls::TlsAcceptor::new).map(TlsAcceptor::from).map_err(|cause| {
        let kind = if cfg!(windows) { "RSA key" } else { "key" };
        ConfigError::new(format!(
            "{} and {} must be a PEM certificate and its unencrypted PKCS #8 {kind}, which `openssl pkey -in OLD -out NEW` writes: {cause}",
            certificate.display(),
            key.display()
        ))
    })
}
