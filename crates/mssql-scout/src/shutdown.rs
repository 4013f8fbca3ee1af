//! The signals that ask us to stop.

use std::io;

use tokio_util::sync::CancellationToken;

/// Returns a token that is cancelled at Ctrl+C or SIGTERM, and on Windows at Ctrl+Break, the closing of the console
/// or a shutdown, so that running calls can stop their queries and close their audit entries before we exit. The
/// handlers are in place when this returns.
pub(crate) fn on_signal() -> CancellationToken {
    let stop = CancellationToken::new();
    if let Ok(signal) = signal() {
        let stop = stop.clone();
        tokio::spawn(async move {
            signal.await;
            stop.cancel();
        });
    }
    stop
}

#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    // Not `ctrl_logoff`: a service hears that whenever any user signs out.
    let (mut interrupt, mut break_key) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = break_key.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}
