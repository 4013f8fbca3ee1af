//! Opens one connection, or finds the likely reason why it could not be opened.

use std::io::ErrorKind;

use mssql_tds::connection::client_context::{ClientContext, TdsAuthenticationMethod, VectorVersion};
use mssql_tds::connection::tds_client::TdsClient;
use mssql_tds::connection_provider::tds_connection_provider::TdsConnectionProvider;
use mssql_tds::core::{EncryptionOptions, EncryptionSetting};
use mssql_tds::error::{Error as DriverError, SqlErrorInfo};
use mssql_tds::message::login_options::ApplicationIntent;
use secrecy::ExposeSecret;

use crate::retry::{self, Backoff};
use crate::token::TokenRelay;
use crate::{Address, Certificate, Credential, Encryption, Settings};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot connect to {address}: {} ({detail})", cause.advice())]
pub struct ConnectError {
    pub address: String,
    pub cause: Cause,
    /// The error in the words of the server, the system or the driver.
    pub detail: String,
}

/// The likely reason for a failed connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    UnknownHost,
    Refused,
    NoAnswer,
    UnknownInstance,
    HungUp,
    UntrustedCertificate,
    UntrustedUnderStrict,
    PinnedCertificate,
    NoEncryption,
    Handshake,
    StrictHandshake,
    Login,
    PasswordExpired,
    Database,
    Firewall,
    NotReady,
    Credential,
    SignIn,
    Warehouse,
    Other,
}

impl Cause {
    pub fn advice(self) -> &'static str {
        match self {
            Self::UnknownHost => "the host name was not found. Check its spelling, and any VPN that it needs",
            Self::Refused => {
                "nothing listens on that port. Check that SQL Server is running, that TCP/IP is enabled in its \
                 Configuration Manager, and the port"
            }
            Self::NoAnswer => {
                "the server did not answer. Check the address, and any firewall or VPN on the way"
            }
            Self::UnknownInstance => {
                "SQL Server Browser did not find the instance. Check its name and that the Browser service \
                 answers on UDP 1434, or give the port as host,port"
            }
            Self::HungUp => {
                "the connection was closed during the login. The server may be starting, may need \
                 Encrypt=Strict, or may not be SQL Server"
            }
            Self::UntrustedCertificate => {
                "the server's certificate is self-signed, expired or for another name. If you trust the network, \
                 set TrustServerCertificate=true (or MSSQL_TRUST_SERVER_CERTIFICATE=true); otherwise install its \
                 authority's certificate, or set HostNameInCertificate or ServerCertificate"
            }
            Self::UntrustedUnderStrict => {
                "the server's certificate is not trusted, and Encrypt=Strict ignores TrustServerCertificate. \
                 Install its authority's certificate, or pin it with ServerCertificate=path"
            }
            Self::PinnedCertificate => "the certificate does not pass the check against ServerCertificate",
            Self::NoEncryption => "the server has no TLS. If you trust the network, set Encrypt=false",
            Self::Handshake if cfg!(target_os = "linux") => {
                "the TLS handshake failed, and the login uses TLS even under Encrypt=false. SQL Server 2016 and \
                 earlier sign with SHA-1 by default, which is refused: give the server a SHA-256 certificate, or \
                 allow SHA-1 by setting OPENSSL_CONF as \"Old servers\" in docs/reference/connecting.md shows. 2012 and 2014 \
                 also need their update for TLS 1.2"
            }
            Self::Handshake => {
                "the TLS handshake failed. SQL Server 2012 and 2014 need their update for TLS 1.2, which the \
                 login uses even under Encrypt=false"
            }
            Self::StrictHandshake => {
                "the TLS handshake failed. Encrypt=Strict needs SQL Server 2022 or Azure SQL: try Encrypt=true"
            }
            Self::Login => {
                "the login was refused. Check the user and password, and that the server allows this kind of \
                 authentication"
            }
            Self::PasswordExpired => "the login's password must be changed first, with another client",
            Self::Database => {
                "the database could not be opened. Check its name, that it is online, and that the login has a \
                 user in it"
            }
            Self::Firewall => "Azure's firewall refused this machine. Add a rule for its address",
            Self::NotReady => "the database is paused, starting or busy. Try again in a minute",
            Self::Credential => "no credential could be obtained",
            Self::SignIn => {
                "this process could not authenticate. Integrated sign-in needs a domain account on Windows, and \
                 elsewhere a Kerberos ticket (kinit) and the server's full domain name"
            }
            Self::Warehouse => {
                "this is Azure Synapse Analytics, or a Fabric warehouse or SQL analytics endpoint, and those are not \
                 supported. To explore its schema, pass its scripts or .dacpac with --schema"
            }
            Self::Other => "the login did not complete",
        }
    }
}

pub(crate) async fn connect(settings: &Settings, database: Option<&str>) -> Result<TdsClient, ConnectError> {
    let mut backoff = Backoff::within(settings.connect_timeout);
    let (mut encryption, mut has_hung_up) = (settings.encryption, false);
    loop {
        let error = match attempt(settings, database, encryption).await {
            Ok(client) => return Ok(client),
            Err(error) => error,
        };
        match error.cause {
            Cause::NoEncryption if encryption == Encryption::Preferred => encryption = Encryption::Optional,
            Cause::NotReady if backoff.pause().await => {}
            // A gateway drops a login now and then. What hangs up twice is something else.
            Cause::HungUp if !has_hung_up && backoff.pause().await => has_hung_up = true,
            _ => return Err(error),
        }
    }
}

async fn attempt(
    settings: &Settings,
    database: Option<&str>,
    encryption: Encryption,
) -> Result<TdsClient, ConnectError> {
    let failure = |cause, detail| ConnectError { address: settings.address.to_string(), cause, detail };
    let data_source = settings.address.data_source();
    let credential =
        settings.sign_in.credential().await.map_err(|detail| failure(Cause::Credential, detail))?;
    // A token follows the login packet, which is all that Encrypt=false protects.
    let must_hide_token = matches!(credential, Credential::Token(_)) && !settings.address.is_local();
    let encryption =
        if must_hide_token && encryption == Encryption::Optional { Encryption::Required } else { encryption };
    let mut context = context(settings, &data_source, encryption);
    context.database = database.unwrap_or_default().to_owned();
    let mut relay = None;
    match credential {
        Credential::Password { user, password } => {
            context.user_name = user;
            password.expose_secret().clone_into(&mut context.password);
        }
        Credential::Integrated => context.tds_authentication_method = TdsAuthenticationMethod::SSPI,
        Credential::Token(source) => relay = Some(TokenRelay::install(source, &mut context)),
    }
    Box::pin(TdsConnectionProvider.create_client(context, &data_source, None)).await.map_err(|error| {
        if let Some(detail) = relay.and_then(|relay| relay.failure().take()) {
            return failure(Cause::Credential, detail);
        }
        let detail = match &error {
            DriverError::SqlServerError { diagnostics } => {
                diagnostics.errors.iter().map(|error| &*error.message).collect::<Vec<_>>().join(" ")
            }
            DriverError::TlsHandshakeError { source, .. } => source.to_string(),
            DriverError::Io(source) => source.to_string(),
            _ => error.to_string(),
        };
        let mut words = detail.to_lowercase();
        // A host may be called anything, such as certificates.example.com.
        if let Address::Network { host, .. } = &settings.address {
            words = words.replace(&format!(" {}:", host.to_lowercase()), " ");
        }
        failure(cause(&error, &words, encryption), detail)
    })
}

fn context(settings: &Settings, data_source: &str, encryption: Encryption) -> ClientContext {
    let mut context = ClientContext::with_data_source(data_source);
    context.application_name = settings.application_name.chars().take(64).collect();
    if settings.read_only_intent {
        context.application_intent = ApplicationIntent::ReadOnly;
    }
    context.multi_subnet_failover = settings.multi_subnet_failover;
    context.connect_timeout = u32::try_from(settings.connect_timeout.as_secs().max(1)).unwrap_or(u32::MAX);
    // The driver would wait ten seconds to retry, and would revive a lost session behind our back.
    context.connect_retry_count = 0;
    context.language = settings.language.clone().unwrap_or_default();
    context.server_spn.clone_from(&settings.server_spn);
    // Both float32 and float16 vectors.
    context.vector_version = VectorVersion::V2;
    context.encryption_options = EncryptionOptions {
        mode: match encryption {
            Encryption::Optional => EncryptionSetting::PreferOff,
            Encryption::Preferred | Encryption::Required => EncryptionSetting::On,
            Encryption::Strict => EncryptionSetting::Strict,
        },
        trust_server_certificate: settings.certificate == Certificate::Any,
        host_name_in_cert: settings.host_name_in_certificate.clone(),
        server_certificate: match &settings.certificate {
            Certificate::Pinned(path) => Some(path.clone()),
            Certificate::Verified | Certificate::Any => None,
        },
    };
    context
}

/// Classifies a failure. The driver reports many causes only in words, so `detail` is searched too.
fn cause(error: &DriverError, detail: &str, encryption: Encryption) -> Cause {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| detail.contains(phrase));
    let is_strict = encryption == Encryption::Strict;
    // On Windows the driver gives only the name of Schannel's status, and the system's messages are translated.
    let is_untrusted = says(&["certificate", "sec_e_untrusted_root", "sec_e_wrong_principal", "sec_e_cert_"]);
    let is_handshake = matches!(error, DriverError::TlsError(_) | DriverError::TlsHandshakeError { .. })
        || says(&["schannel tls handshake failed"]);
    match error {
        DriverError::SqlServerError { diagnostics } => refusal(&diagnostics.errors),
        DriverError::Security(_) => Cause::SignIn,
        DriverError::CertificateNotFound { .. }
        | DriverError::CertificateFileIoError { .. }
        | DriverError::InvalidCertificateFormat { .. }
        | DriverError::CertificateExpired
        | DriverError::CertificateMismatch => Cause::PinnedCertificate,
        _ if says(&["lookup address", "no such host", "dns resolution", "os error 11001"]) => {
            Cause::UnknownHost
        }
        _ if says(&["sql server browser", "sql browser"]) => Cause::UnknownInstance,
        _ if is_untrusted && is_strict => Cause::UntrustedUnderStrict,
        _ if is_untrusted => Cause::UntrustedCertificate,
        _ if says(&["does not support encryption"]) => Cause::NoEncryption,
        _ if is_handshake && is_strict => Cause::StrictHandshake,
        _ if is_handshake => Cause::Handshake,
        DriverError::Io(error) if error.kind() == ErrorKind::ConnectionRefused => Cause::Refused,
        _ if says(&["refused"]) => Cause::Refused,
        DriverError::TimeoutError(_) => Cause::NoAnswer,
        DriverError::Io(error)
            if matches!(
                error.kind(),
                ErrorKind::TimedOut | ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable
            ) =>
        {
            Cause::NoAnswer
        }
        _ if says(&["timed out", "timeout", "unreachable", "no route"]) => Cause::NoAnswer,
        DriverError::Io(_) | DriverError::ConnectionClosed(_) => Cause::HungUp,
        _ => Cause::Other,
    }
}

/// Classifies a refused login by its first error, which comes before the general "Login failed".
fn refusal(errors: &[SqlErrorInfo]) -> Cause {
    let known = errors.iter().find_map(|error| match error.number {
        911 | 916 | 4060 | 4063 | 4064 => Some(Cause::Database),
        18487 | 18488 => Some(Cause::PasswordExpired),
        18452 | 18456 | 18470 | 18486 => Some(Cause::Login),
        40615 => Some(Cause::Firewall),
        number if retry::is_transient(number) => Some(Cause::NotReady),
        _ => None,
    });
    known.unwrap_or(Cause::Other)
}

#[cfg(test)]
mod tests {
    use std::io::{Error, ErrorKind};

    use super::{Cause, DriverError, Encryption, cause};

    #[test]
    fn failures_on_windows_have_their_cause() {
        let schannel =
            |why| DriverError::ImplementationError(format!("Schannel TLS handshake failed: {why}"));
        let german = |kind, text| DriverError::Io(Error::new(kind, text));
        for (error, encryption, expected) in [
            (schannel("SEC_E_UNTRUSTED_ROOT"), Encryption::Required, Cause::UntrustedCertificate),
            (schannel("SEC_E_WRONG_PRINCIPAL"), Encryption::Required, Cause::UntrustedCertificate),
            (schannel("SEC_E_CERT_EXPIRED"), Encryption::Strict, Cause::UntrustedUnderStrict),
            (schannel("SEC_E_ALGORITHM_MISMATCH"), Encryption::Optional, Cause::Handshake),
            (schannel("peer closed connection"), Encryption::Strict, Cause::StrictHandshake),
            (
                german(ErrorKind::Other, "Host unbekannt. (os error 11001)"),
                Encryption::Required,
                Cause::UnknownHost,
            ),
            (
                german(ErrorKind::TimedOut, "Keine Antwort. (os error 10060)"),
                Encryption::Required,
                Cause::NoAnswer,
            ),
        ] {
            assert_eq!(cause(&error, &error.to_string().to_lowercase(), encryption), expected, "{error}");
        }
    }
}
