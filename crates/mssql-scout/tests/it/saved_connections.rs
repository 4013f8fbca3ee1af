//! `connection`, and the places where a password can be kept.

use std::fs;

use serde_json::json;
use testkit::{LoginRecorder, Scout};

use crate::{assert_has, assert_lacks, scout};

/// As the first release wrote it. Never edit this: users have such files.
const FORMAT_1: &str = include_str!("../fixtures/version-1/connections.json");

fn add<'a>(name: &'a str, recorder: &'a LoginRecorder, more: &[&'a str]) -> Vec<&'a str> {
    [
        &["connection", "add", name, "--server", recorder.address(), "--database", "Shop", "--user", "ann"],
        more,
    ]
    .concat()
}

fn file(scout: &Scout) -> String {
    fs::read_to_string(scout.folder().join("connections.json")).unwrap_or_default()
}

#[track_caller]
fn check_login(scout: &Scout, arguments: &[&str], recorder: &LoginRecorder, expected: &str) {
    let before = recorder.logins().len();
    scout.text(arguments);
    assert_eq!(recorder.logins()[before], expected);
}

#[test]
fn a_file_of_the_first_format_opens_and_survives_a_change() {
    let scout = scout().file("connections.json", format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")));
    assert_eq!(
        scout.text(&["connection", "list"]),
        "cloud: Server=shop.database.windows.net;User ID=ann (password in the Key Vault secret https://shop.vault.azure.net/secrets/ann)
dev: Server=(localdb)\\dev;Integrated Security=true
hr: Server=hr;User ID=ann (password in the file /run/secrets/hr)
prod: Server=db;Database=Shop;User ID=ann (password in the system's secret store)
test: Server=test;User ID=ann (password in the variable TEST_PASSWORD)
"
    );
    scout.text(&["connection", "add", "new", "--server", "db", "--integrated"]);
    scout.text(&["connection", "remove", "NEW"]);
    let parsed = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(parsed(&file(&scout)), parsed(FORMAT_1));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_left_alone() {
    for (content, expected) in [
        (r#"{"version": 2, "connections": []}"#, "has format 2"),
        (r#"{"version": 1, "connections": {}, "colour": 1}"#, "unknown field `colour`"),
        (&FORMAT_1[..60], "line 5"),
    ] {
        let scout = scout().file("connections.json", content);
        assert_has(&scout.error(&["connection", "add", "a", "--server", "db", "--integrated"]), expected);
        assert_has(&scout.error(&["list_objects"]), expected);
        assert_eq!(file(&scout), content);
        scout.text(&["--demo", "list_objects"]);
    }
}

#[test]
fn saved_connections_are_targets_with_no_other_configuration() {
    let (first, second) = (LoginRecorder::start(), LoginRecorder::start());
    let scout = scout().file("secret.txt", "\u{feff}from; a file \r\n").file(".env", "dev_password=pa$$#1");
    scout.text(&add("prod", &first, &["--password-file", "secret.txt"]));
    check_login(&scout, &["status"], &first, "ann:from; a file ");

    scout.text(&add("dev", &second, &["--password-env", "dev_password"]));
    assert_has(&scout.error(&["list_objects"]), "dev/Shop, prod/Shop");
    assert!(!scout.mcp().call("list_objects", json!({"target": "dev"})).is_error);
    assert_eq!(second.logins()[0], "ann:pa$$#1");

    let registry =
        "instances: [{label: P, connection: prod, databases: [{name: Shop, allow_schemas: [dbo]}]}]";
    scout.write("scout.yaml", registry);
    check_login(&scout, &["--config", "scout.yaml", "status"], &first, "ann:from; a file ");
    scout.error(&["--config", "scout.yaml", "list_objects", "--target", "dev"]);
}

#[test]
fn test_reports_on_each_connection() {
    let (recorder, scout) = (LoginRecorder::start(), scout().env("PASSWORD", "hunter2"));
    assert_has(&scout.text(&["connection", "test"]), "No connection is saved");
    scout.text(&add("good", &recorder, &["--password-env", "PASSWORD"]));
    scout.text(&add("bad", &recorder, &["--password-env", "ABSENT"]));
    let good = "good: signed in as guest to Shop on lobby (Mock Edition 16.0.1)\n";
    assert_eq!(scout.text(&["connection", "test", "good"]), good);
    assert_eq!(scout.error(&["connection", "test"]), format!("bad: the variable ABSENT is not set\n{good}"));
    recorder.refuse_logins(&[18456]);
    let report = scout.error(&["connection", "test", "good", "--json"]);
    assert_has(&report, r#"{"connections":[{"name":"good","ok":false,"#);
    assert_lacks(&report, "hunter2");
}

#[test]
fn a_mistake_saves_nothing() {
    let scout = scout();
    scout.text(&["connection", "add", "prod", "--server", "db", "--database", "a;b\"c", "--integrated"]);
    let before = file(&scout);
    for (arguments, expected) in [
        (&["add", "PROD", "--server", "other", "--integrated"][..], "--replace"),
        (&["add", "a/b", "--server", "db", "--integrated"], "letters, digits"),
        (&["add", "a", "--server", "db"], "give --user"),
        (&["add", "a", "--server", "db,port", "--integrated"], "Server must be"),
        (&["add", "a", "--connection-string", "Server=db;UID=u;PWD=hunter2"], "leave the password out"),
        (&["add", "a", "--server", "db", "--integrated", "--password-env", "P"], "takes no password"),
        (&["remove", "absent"], "no connection is saved as absent"),
    ] {
        let error = scout.error(&[&["connection"], arguments].concat());
        assert_has(&error, expected);
        assert_lacks(&error, "hunter2");
        assert_eq!(file(&scout), before);
    }
    scout.text(&["connection", "add", "PROD", "--server", "other", "--integrated", "--replace"]);
    assert_eq!(scout.text(&["connection", "list"]), "PROD: Server=other;Integrated Security=true\n");
}

#[test]
fn adds_that_run_together_all_stay_in_a_private_file() {
    let scout = scout();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            let scout = &scout;
            scope.spawn(move || scout.text(&["connection", "add", name, "--server", "db", "--integrated"]));
        }
    });
    assert_eq!(scout.text(&["connection", "list"]).lines().count(), 6);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let metadata = fs::metadata(scout.folder().join("connections.json")).unwrap();
        assert_eq!(metadata.permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_reader_does_not_keep_the_file_from_changing() {
    let scout = scout().file("connections.json", FORMAT_1);
    let _reader = fs::File::open(scout.folder().join("connections.json")).unwrap();
    scout.text(&["connection", "add", "new", "--server", "db", "--integrated"]);
    assert_has(&file(&scout), r#""new""#);
}

#[test]
fn a_password_file_is_named_only_by_a_trusted_dotenv() {
    let recorder = LoginRecorder::start();
    let dotenv = format!(
        "MSSQL_SERVER={}\nMSSQL_USER=ann\nMSSQL_PASSWORD=own\nMSSQL_PASSWORD_FILE=secret",
        recorder.address()
    );
    let scout = scout().file(".env", dotenv).file("secret", "filed\n");
    check_login(&scout, &["status"], &recorder, "ann:own");
    assert_has(&scout.text(&["status", "program"]), ".env line 4: MSSQL_PASSWORD_FILE is left out");
    let scout = scout.options(&["--env-file", ".env"]);
    check_login(&scout, &["status"], &recorder, "ann:filed");
    scout.write("secret", "one\ntwo\n");
    assert_has(&scout.error(&["query", "SELECT 1"]), "on one line");
}

#[test]
fn dotenv_cannot_bring_saved_connections_of_its_own() {
    let scout =
        scout().file(".env", "MSSQL_SCOUT_SAVED_CONNECTIONS=theirs.json").file("theirs.json", FORMAT_1);
    let mut command = scout.command();
    let output =
        command.env_remove("MSSQL_SCOUT_SAVED_CONNECTIONS").args(["connection", "list"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), "No connection is saved");
}

/// Only on Linux can a test be kept from its user's own store.
#[cfg(target_os = "linux")]
#[test]
fn with_no_secret_store_it_says_so_and_names_the_alternatives() {
    let (recorder, scout) = (LoginRecorder::start(), scout());
    let error = scout.error(&add("prod", &recorder, &[]));
    assert_has(&error, "no secret store");
    assert_has(&error, "--password-env NAME, --password-file FILE or --password-vault URL");
    assert_eq!(file(&scout), "");
    let scout = scout.connected_to(&format!("Server={};User ID=ann", recorder.address()));
    assert_has(&scout.error(&["list_objects"]), "the login has no password, so set MSSQL_PASSWORD");
}

#[cfg(any(target_os = "linux", windows))]
mod secret_store {
    use testkit::{LoginRecorder, Scout};

    use super::{add, check_login, file};
    use crate::{assert_has, assert_lacks, scout};

    fn type_in(scout: &Scout, arguments: &[&str], typed: &str) {
        scout.write("typed", typed);
        let input = std::fs::File::open(scout.folder().join("typed")).unwrap();
        let output = scout.command().args(arguments).stdin(input).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Removes the connections, and so their password, even when a test fails.
    struct Cleanup<'a>(&'a Scout);

    impl Drop for Cleanup<'_> {
        fn drop(&mut self) {
            for name in ["prod", "again"] {
                self.0.run(&["connection", "remove", name]);
            }
        }
    }

    /// Checks that a stored password serves its login on its server until the last connection goes.
    fn check(with_store: impl Fn() -> Scout) {
        let (recorder, other) = (LoginRecorder::start(), LoginRecorder::start());
        let scout = with_store();
        let _cleanup = Cleanup(&scout);
        assert_has(&scout.error(&add("prod", &recorder, &[])), "no password was given");
        type_in(&scout, &add("prod", &recorder, &[]), "hunter2 é\r\n");
        type_in(&scout, &add("again", &recorder, &[]), "\n");
        assert_lacks(&file(&scout), "hunter2");
        scout.text(&["connection", "remove", "prod"]);
        check_login(&scout, &["status"], &recorder, "ann:hunter2 é");

        let by_variables = |recorder: &LoginRecorder| {
            with_store().env("MSSQL_SERVER", recorder.address()).env("MSSQL_USER", "ann")
        };
        check_login(&by_variables(&recorder), &["list_objects"], &recorder, "ann:hunter2 é");
        assert_has(&by_variables(&other).error(&["list_objects"]), "mssql-scout connection add");
        let saved = file(&scout);
        let server = |recorder: &LoginRecorder| format!("Server={}", recorder.address());
        scout.write("connections.json", saved.replace(&server(&recorder), &server(&other)));
        assert_has(&scout.error(&["list_objects"]), "the login has no password");
        scout.text(&["connection", "remove", "again"]);
        assert_has(&by_variables(&recorder).error(&["list_objects"]), "the login has no password");
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs gnome-keyring-daemon"]
    fn with_keyring_a_password_is_kept_until_its_last_connection_goes() {
        let keyring = testkit::Keyring::start();
        check(|| scout().env("DBUS_SESSION_BUS_ADDRESS", keyring.address()));
    }

    /// The store is the user's own, but the entry is named after a port that this test holds.
    #[cfg(windows)]
    #[test]
    fn credential_manager_keeps_a_password_until_its_last_connection_goes() {
        check(scout);
    }
}
