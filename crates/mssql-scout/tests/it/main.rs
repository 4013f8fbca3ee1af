//! The product as its users meet it: the binary, over MCP and on the command line.

mod across;
mod audit;
mod awkward;
mod busy_server;
mod cache;
mod check;
mod clients;
mod command_line;
mod configuration;
mod consumers;
mod dba;
mod doctor;
mod dotenv;
mod drift;
mod encoding;
#[cfg(target_os = "linux")]
mod entra;
mod execute;
mod export;
mod http;
mod http_admin;
mod http_headers;
#[cfg(unix)]
mod http_sockets;
mod instances;
mod keyless;
mod limits;
mod manual;
mod masking;
mod migration;
mod moving;
mod named_queries;
mod notices;
mod oauth;
mod official_client;
mod policy;
mod precondition;
mod procedures;
mod protocol;
mod query;
mod real_servers;
mod rename;
mod resources;
mod rights;
mod row_cap;
mod saved_connections;
mod setup;
mod stored_formats;
mod structure;
mod surfaces;
mod value_flow;
mod values;
mod walls;

use testkit::Scout;

fn scout() -> Scout {
    Scout::new(env!("CARGO_BIN_EXE_mssql-scout"))
}

fn demo() -> Scout {
    scout().options(&["--demo"])
}

/// Names a live server, which is down.
fn unreachable() -> Scout {
    scout().connected_to(&format!("Server={};UID=a;PWD=b", testkit::closed_port()))
}

/// Waits until the last probe is too old to stand in for that of the next command.
fn after_the_interval(scout: Scout) -> Scout {
    std::thread::sleep(std::time::Duration::from_secs(1));
    scout.env("MSSQL_SCOUT_PROBE_INTERVAL", "1")
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
