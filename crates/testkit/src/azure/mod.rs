//! Entra ID, AD FS, a managed identity, Key Vault and the Azure CLI, all on this machine.
//!
//! The binary trusts the mock's certificate through `SSL_CERT_FILE`, which works on Linux alone.

mod issuer;
mod web;

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{SystemTime, UNIX_EPOCH};

pub use issuer::{Issuer, IssuerState, SigningKey};
use serde_json::json;
use tempfile::TempDir;
pub use web::{AzureRequest, self_signed, tls_identity};

pub struct Azure {
    folder: TempDir,
    secure_url: String,
    local_url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests: Vec<AzureRequest>,
    failures: VecDeque<u16>,
    secrets: BTreeMap<String, String>,
    /// Each token that was issued, and the audience that it was asked for.
    tokens: Vec<(String, String)>,
    token_seconds: u64,
    wants_kerberos: bool,
}

const IDENTITY_HEADER: &str = "proof-of-being-local";

impl Azure {
    /// What AD FS issues for any user at `federated.test`.
    pub const ASSERTION: &str = r#"<saml:Assertion xmlns:saml="urn:oasis:names:tc:SAML:1.0:assertion" />"#;

    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State { token_seconds: 3600, ..State::default() }));
        let serve = |tls| {
            let state = Arc::clone(&state);
            web::serve(tls, move |request| state.lock().unwrap().answer(&request))
        };
        let (certificate, tls) = web::certificate();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("certificate.pem"), certificate).unwrap();
        fs::write(folder.path().join("krb5.conf"), "[libdefaults]\ndns_canonicalize_hostname = false\n")
            .unwrap();
        Self { folder, secure_url: serve(Some(tls)), local_url: serve(None), state }
    }

    /// With these, no flow can reach a real service, the cloud's metadata address, or the user's own
    /// `az` and Kerberos tickets.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let file = |name: &str| self.folder.path().join(name).display().to_string();
        vec![
            ("AZURE_AUTHORITY_HOST", self.secure_url.clone()),
            ("IDENTITY_ENDPOINT", format!("{}/identity", self.local_url)),
            ("IDENTITY_HEADER", IDENTITY_HEADER.to_owned()),
            ("SSL_CERT_FILE", file("certificate.pem")),
            ("KRB5_CONFIG", file("krb5.conf")),
            ("KRB5CCNAME", file("no-tickets")),
            ("PATH", file("")),
        ]
    }

    pub fn vault_url(&self) -> &str {
        &self.secure_url
    }

    pub fn set_secret(&self, name: &str, value: &str) {
        self.state().secrets.insert(name.to_owned(), value.to_owned());
    }

    pub fn set_token_seconds(&self, seconds: u64) {
        self.state().token_seconds = seconds;
    }

    /// One status for each of the next requests.
    pub fn fail_with(&self, statuses: &[u16]) {
        self.state().failures.extend(statuses);
    }

    pub fn demand_kerberos(&self) {
        self.state().wants_kerberos = true;
    }

    /// Puts an `az` on the path. Its token is its arguments, followed by any line that it could read.
    pub fn install_cli(&self) {
        let script = r#"#!/bin/sh
read -r input
echo "{\"accessToken\": \"az $*$input\", \"expires_on\": 4102444800, \"tokenType\": \"Bearer\"}"
"#;
        // Written by a shell: a file that any of our threads had open when another forked cannot be run.
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"printf %s "$0" > az && chmod +x az"#, script]).current_dir(self.folder.path());
        assert!(shell.status().unwrap().success());
    }

    pub fn requests(&self) -> Vec<AzureRequest> {
        self.state().requests.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    fn answer(&mut self, request: &AzureRequest) -> (u16, String) {
        self.requests.push(request.clone());
        if let Some(status) = self.failures.pop_front() {
            return failure(status, "AADSTS00000: The mock was told to fail.");
        }
        let origin = format!("https://{}", request.field("host"));
        match request.path.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["identity"] if request.field("x-identity-header") == IDENTITY_HEADER => {
                self.issue(request.field("resource"))
            }
            [_, "oauth2", "v2.0", "token"] => {
                self.issue(request.field("scope").trim_end_matches("/.default"))
            }
            ["secrets", name, ..] => self.secret(request, name),
            ["common", "userrealm", user] if user.ends_with("@federated.test") => {
                let metadata = format!("{origin}/adfs/services/trust/mex");
                (200, json!({"account_type": "Federated", "federation_metadata_url": metadata}).to_string())
            }
            ["common", "userrealm", _] => (200, json!({"account_type": "Managed"}).to_string()),
            ["adfs", .., "mex"] => {
                let ports = ["2005/windowstransport", "13/usernamemixed", "13/windowstransport"]
                    .map(|end| format!("<port><Address>{origin}/adfs/services/trust/{end}</Address></port>"));
                (200, format!("<definitions>{}</definitions>", ports.concat()))
            }
            ["adfs", ..] if self.wants_kerberos && request.field("authorization").is_empty() => {
                (401, String::new())
            }
            ["adfs", ..] => (
                200,
                format!("<Body><RequestedSecurityToken>{}</RequestedSecurityToken></Body>", Azure::ASSERTION),
            ),
            _ => failure(400, "The mock has no such path."),
        }
    }

    fn issue(&mut self, resource: &str) -> (u16, String) {
        let token = format!("token-{}", self.tokens.len() + 1);
        self.tokens.push((format!("Bearer {token}"), resource.to_owned()));
        let expiry = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + self.token_seconds;
        let body = json!({
            "token_type": "Bearer",
            "access_token": token,
            "resource": resource,
            "expires_in": self.token_seconds,
            "expires_on": expiry.to_string(),
        });
        (200, body.to_string())
    }

    fn secret(&self, request: &AzureRequest, name: &str) -> (u16, String) {
        let presented = (request.field("authorization").to_owned(), "https://vault.azure.net".to_owned());
        match self.secrets.get(name) {
            _ if !self.tokens.contains(&presented) => failure(401, "The token is not one for Key Vault."),
            Some(value) => (200, json!({"value": value}).to_string()),
            None => failure(404, "There is no such secret."),
        }
    }
}

/// Returns an error whose body is in the forms of Entra ID and of Key Vault at once.
fn failure(status: u16, message: &str) -> (u16, String) {
    let description = format!("{message}\r\nTrace ID: 0000\r\nTimestamp: now");
    (status, json!({"error_description": description, "error": {"message": description}}).to_string())
}
