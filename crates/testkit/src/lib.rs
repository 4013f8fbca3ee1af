//! What the workspace's tests share.
//!
//! A test that needs something from outside is marked `#[ignore]`, so that it shows as skipped, and
//! its path names the need: `with_helpers`, `with_corpus`, `with_server`, `with_kdc`, `with_keyring`,
//! `with_libreoffice`, `with_oidc_provider` or `with_openlineage`.
//! A live test may also need a feature of the server, such as `with_agent`; `examples/unmet_needs.rs` lists those.
//! `scripts/test` runs the tests whose needs are met. No test passes by returning early.

#[cfg(feature = "azure")]
mod azure;
mod daemons;
pub mod generated;
#[cfg(feature = "binary")]
mod http;
#[cfg(feature = "binary")]
mod mcp_client;
#[cfg(feature = "binary")]
mod scout;
pub mod scriptdom;
#[cfg(feature = "servers")]
mod servers;
pub mod showplan;
mod signals;

use std::env;
use std::path::{Path, PathBuf};

#[cfg(feature = "azure")]
pub use azure::{Azure, AzureRequest, Issuer, IssuerState, SigningKey, self_signed, tls_identity};
pub use daemons::{Keyring, Realm};
#[cfg(feature = "binary")]
pub use http::{HttpClient, HttpResponse, HttpServer, Stream};
#[cfg(feature = "binary")]
pub use mcp_client::{McpClient, ToolResult};
#[cfg(feature = "binary")]
pub use scout::{Outcome, Scout};
#[cfg(all(feature = "servers", target_os = "linux"))]
pub use servers::with_sha1_tls;
#[cfg(feature = "servers")]
pub use servers::{Bridge, LiveDatabase, LoginRecorder, Proxy, Scripted, Session, canned, closed_port};
pub use signals::{interrupt, terminate};

/// A file or folder of the public corpus, for tests under `with_corpus`.
pub fn corpus(path: &str) -> PathBuf {
    Path::new(&required("MSSQL_SCOUT_CORPUS")).join(path)
}

/// A program from `scripts/requirements.txt`, for tests under `with_helpers` or `with_corpus`.
pub fn helper(program: &str) -> PathBuf {
    Path::new(&required("MSSQL_SCOUT_TEST_HELPERS")).join(program)
}

/// The `spec` folder of OpenLineage's repository, for tests under `with_openlineage`.
pub fn openlineage_spec() -> PathBuf {
    required("MSSQL_SCOUT_TEST_OPENLINEAGE").into()
}

/// The folder in which npm has installed `oidc-provider`, for tests under `with_oidc_provider`.
pub fn oidc_provider() -> PathBuf {
    required("MSSQL_SCOUT_TEST_OIDC_PROVIDER").into()
}

/// The connection string of a disposable server's administrator, for tests under `with_server`.
pub fn live_server() -> String {
    required("MSSQL_SCOUT_TEST_SERVER")
}

/// Reads YAML or JSON that is known to be valid, such as a test's policy.
pub fn yaml<T: serde::de::DeserializeOwned>(text: &str) -> T {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}"))
}

fn required(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; see scripts/test"))
}
