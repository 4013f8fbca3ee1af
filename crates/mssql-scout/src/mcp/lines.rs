//! MCP's stdio framing, one message to a line. The SDK's own drops a request that it cannot read.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequest, ClientJsonRpcMessage, JsonRpcRequest, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::malformed::{self, TAIL_BYTES};

const MAX_LINE_BYTES: usize = 16 << 20;

/// How much of a longer line's start is kept, to find its id in.
const HEAD_BYTES: usize = 8 << 10;

/// The SDK drops a pending `receive` whenever it has something to send, so all progress is kept in these fields.
pub(super) struct LineTransport<R, W> {
    input: BufReader<R>,
    output: Arc<Mutex<W>>,
    line: Vec<u8>,
    /// Whether the middle of `line` has been dropped.
    is_oversized: bool,
    /// The reply to a malformed request. Nothing is read until it is written, so replies cannot pile up.
    replying: Option<JoinHandle<io::Result<()>>>,
}

impl<R: AsyncRead + Unpin, W> LineTransport<R, W> {
    pub(super) fn new(input: R, output: W) -> Self {
        let (input, output) = (BufReader::new(input), Arc::new(Mutex::new(output)));
        Self { input, output, line: Vec::new(), is_oversized: false, replying: None }
    }

    /// Returns the next line, or `None` at the end of the input.
    async fn read_line(&mut self) -> Option<Vec<u8>> {
        loop {
            let room = (MAX_LINE_BYTES - self.line.len()) as u64;
            let read = (&mut self.input).take(room).read_until(b'\n', &mut self.line).await;
            read.inspect_err(|cause| tracing::error!("standard input cannot be read: {cause}")).ok()?;
            if self.line.len() < MAX_LINE_BYTES || self.line.ends_with(b"\n") {
                return Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty());
            }
            self.line.drain(HEAD_BYTES..MAX_LINE_BYTES - TAIL_BYTES);
            self.is_oversized = true;
        }
    }
}

impl<R, W> Transport<RoleServer> for LineTransport<R, W>
where
    R: AsyncRead + Unpin + Send,
    W: AsyncWrite + Unpin + Send + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = Arc::clone(&self.output);
        async move { write_line(output, serde_json::to_vec(&message)?).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(replying) = &mut self.replying {
                let written = replying.await;
                self.replying = None;
                written.ok()?.ok()?;
            }
            let line = self.read_line().await?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            let reply = if std::mem::take(&mut self.is_oversized) {
                let (head, tail) = line.split_at(line.len() - TAIL_BYTES);
                malformed::reply_to_oversized(&head[..head.len().min(HEAD_BYTES)], tail, MAX_LINE_BYTES)
            } else {
                match parse(malformed::without_empty_maps(line).as_deref().unwrap_or(line)) {
                    Ok(message) => return Some(message),
                    Err(_) => malformed::reply_to(line),
                }
            };
            self.replying =
                reply.map(|reply| tokio::spawn(write_line(Arc::clone(&self.output), reply.into())));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}

/// Parses a message. Nearly every one calls a tool, so that is tried before the SDK tries each kind in turn.
fn parse(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    match serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(line) {
        Ok(call) => Ok(ClientJsonRpcMessage::request(call.request.into(), call.id)),
        Err(_) => serde_json::from_slice(line),
    }
}

async fn write_line(output: Arc<Mutex<impl AsyncWrite + Unpin>>, mut line: Vec<u8>) -> io::Result<()> {
    line.push(b'\n');
    let mut output = output.lock().await;
    output.write_all(&line).await?;
    output.flush().await
}
