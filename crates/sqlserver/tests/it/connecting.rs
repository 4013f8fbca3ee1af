//! Handshakes, and the cause that each failure is put down to.

use std::net::TcpListener;

use mssql_mock_tds::MockTdsServer;
use sqlserver::{Cause, Error};
use tempfile::NamedTempFile;

use crate::{Client, canned};

/// Gives the message.
pub(crate) async fn check(connection_string: &str, expected: Option<Cause>) -> String {
    let outcome = Client::new(&format!("{connection_string};UID=u;PWD=hunter2")).read("SELECT 1").await;
    let cause = match &outcome {
        Ok(_) => None,
        Err(Error::Connect(error)) => Some(error.cause),
        Err(error) => panic!("{connection_string}: {error}"),
    };
    assert_eq!(cause, expected, "{connection_string}: {outcome:?}");
    assert!(!format!("{outcome:?}").contains("hunter2"));
    outcome.err().map(|error| error.to_string()).unwrap_or_default()
}

pub(crate) struct SelfSigned {
    pub file: NamedTempFile,
    pub identity: native_tls::Identity,
}

pub(crate) fn self_signed() -> SelfSigned {
    let (pem, key) = testkit::self_signed();
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, &pem).unwrap();
    SelfSigned { file, identity: testkit::tls_identity(&pem, &key) }
}

pub(crate) fn start(mock: std::io::Result<MockTdsServer>) -> u16 {
    let mock = mock.unwrap();
    let port = mock.local_addr().port();
    tokio::spawn(mock.run());
    port
}

pub(crate) const ANY_PORT: &str = "127.0.0.1:0";

#[tokio::test]
async fn certificates_are_checked_as_the_settings_say() {
    let (own, other) = (self_signed(), self_signed());
    let server = format!(
        "Server=127.0.0.1,{}",
        start(MockTdsServer::new_with_tls(ANY_PORT, Some(own.identity)).await)
    );
    check(&server, None).await;
    let message =
        check(&format!("{server};TrustServerCertificate=false"), Some(Cause::UntrustedCertificate)).await;
    assert!(message.contains("TrustServerCertificate=true"), "{message}");
    for (file, cause) in [
        (own.file.path(), None),
        (other.file.path(), Some(Cause::PinnedCertificate)),
        (&own.file.path().with_extension("missing"), Some(Cause::PinnedCertificate)),
    ] {
        check(&format!("{server};ServerCertificate={}", file.display()), cause).await;
    }
}

#[tokio::test]
async fn strict_encryption_trusts_no_certificate_unseen() {
    let own = self_signed();
    let port = start(MockTdsServer::new_with_strict_tls(ANY_PORT, own.identity).await);
    let strict = format!("Server=127.0.0.1,{port};Encrypt=Strict");
    check(&format!("{strict};TrustServerCertificate=true"), Some(Cause::UntrustedUnderStrict)).await;
    let other = self_signed().file;
    check(&format!("{strict};ServerCertificate={}", other.path().display()), Some(Cause::PinnedCertificate))
        .await;
    check(&format!("{strict};ServerCertificate={}", own.file.path().display()), None).await;
}

#[tokio::test]
async fn only_a_local_server_may_lack_tls_unasked() {
    let server = canned::serve(canned::rows(&[0x38], &[]));
    check(&server, None).await;
    check(&format!("{server};Encrypt=false"), None).await;
    check(&format!("{server};Encrypt=true"), Some(Cause::NoEncryption)).await;
    check(&format!("{server};TrustServerCertificate=false"), Some(Cause::NoEncryption)).await;
}

#[tokio::test]
async fn a_redirect_is_followed() {
    let target = start(MockTdsServer::new(ANY_PORT).await);
    let gateway = start(MockTdsServer::new_with_redirection(ANY_PORT, "127.0.0.1", target).await);
    check(&format!("Server=127.0.0.1,{gateway};Encrypt=false"), None).await;
}

#[tokio::test]
async fn a_port_without_a_server_is_told_from_a_silent_one() {
    let silent = TcpListener::bind(ANY_PORT).unwrap();
    check(&format!("Server={};Connect Timeout=1", silent.local_addr().unwrap()), Some(Cause::NoAnswer)).await;
    // Bound, so that no other test takes the port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(ANY_PORT.parse().unwrap()).unwrap();
    check(&format!("Server={}", closed.local_addr().unwrap()), Some(Cause::Refused)).await;
}

#[tokio::test]
async fn a_refused_login_is_put_down_to_its_most_specific_error() {
    for (errors, cause) in [
        (&[18456][..], Cause::Login),
        (&[4060, 18456], Cause::Database),
        (&[18488], Cause::PasswordExpired),
        (&[40615], Cause::Firewall),
        (&[40613], Cause::NotReady),
    ] {
        let message = check(&(canned::refuse_login(errors) + ";Connect Timeout=1"), Some(cause)).await;
        assert!(message.contains(&format!("Message {}.", errors[0])), "{message}");
    }
}

mod with_helpers {
    use sqlserver::{Cause, Release};
    use testkit::Bridge;

    use crate::Client;

    #[tokio::test]
    #[ignore = "needs pysqlbridge"]
    async fn an_independent_server_admits_only_the_right_password() {
        let bridge = Bridge::start(&[("Items", "id\n1\n")]);
        let identity = Client::new(&bridge.connection_string()).server.identify(None).await.unwrap();
        assert_eq!((identity.release, &*identity.login), (Release::SqlServer(2025), Bridge::USER));
        super::check(&bridge.connection_string(), Some(Cause::Login)).await;
    }
}

mod with_server {
    use testkit::LiveDatabase;

    use crate::Client;

    #[tokio::test]
    #[ignore = "needs a live server"]
    async fn the_server_and_we_know_each_other() {
        let database = LiveDatabase::create("");
        let client = Client::new(&database.create_login("reader"));
        let identity = client.server.identify(None).await.unwrap();
        assert_eq!(identity.database, database.name());
        assert_eq!(identity.login, format!("reader_{}", database.name()));
        assert!(identity.compatibility_level >= Some(100) && !identity.edition.is_empty(), "{identity:?}");
        assert_eq!(client.shown("SELECT APP_NAME()").await, "'mssql-scout'");
        let missing = client.server.identify(Some("scout_missing")).await.unwrap_err();
        assert!(missing.to_string().contains("the database could not be opened"), "{missing}");
    }
}
