mod builtins;
mod canary;
mod catalog;
mod catalog_parts;
mod connecting;
mod migrations;
mod pool;
mod reads;
mod settings;
mod signing_in;
mod values;
mod workload;
mod writes;

use guard::{Approved, Purpose};
use sqlserver::{Cell, Error, Limits, Params, Response, ResultSet, Server, SessionOptions, Settings};
use testkit::canned;
use tokio_util::sync::CancellationToken;

/// A server, used with the guard off.
#[derive(Clone)]
struct Client {
    server: Server,
}

impl Client {
    fn new(connection_string: &str) -> Self {
        Self::with(connection_string, SessionOptions::default())
    }

    fn with(connection_string: &str, options: SessionOptions) -> Self {
        Self { server: Server::new(Settings::parse(connection_string).unwrap(), options) }
    }

    fn database(&self) -> &str {
        self.server.settings().database.as_deref().unwrap_or("master")
    }

    fn approve(&self, sql: &str, purpose: Purpose) -> Approved {
        Approved::unchecked(sql, self.database(), purpose)
    }

    async fn read(&self, sql: &str) -> Result<Response, Error> {
        self.read_within(sql, Limits::default()).await
    }

    async fn read_within(&self, sql: &str, limits: Limits) -> Result<Response, Error> {
        self.server
            .read(
                &self.approve(sql, Purpose::Read),
                &sqlserver::PreconditionCheck::default(),
                &Params::new(),
                limits,
                &CancellationToken::new(),
            )
            .await
    }

    async fn read_with(&self, sql: &str, params: serde_json::Value) -> Result<Response, Error> {
        let (approved, params) = (self.approve(sql, Purpose::Read), params.as_object().unwrap());
        self.server
            .read(
                &approved,
                &sqlserver::PreconditionCheck::default(),
                params,
                Limits::default(),
                &CancellationToken::new(),
            )
            .await
    }

    async fn shown(&self, sql: &str) -> String {
        shown(&self.read(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}")))
    }
}

/// Runs a read with no parameters, within the default limits.
async fn read(server: &Server, approved: &Approved) -> Result<Response, Error> {
    let (check, cancel) = (sqlserver::PreconditionCheck::default(), CancellationToken::new());
    server.read(approved, &check, &Params::new(), Limits::default(), &cancel).await
}

/// Cells are joined by `,`, rows by `;` and result sets by ` / `. Text is in quotes.
fn shown(response: &Response) -> String {
    let cell = |cell: Cell| match cell {
        Cell::Null => "NULL".to_owned(),
        Cell::Bool(bit) => bit.to_string(),
        Cell::Number(text) | Cell::Omitted(text) => text.to_owned(),
        Cell::Text(text) => format!("'{text}'"),
        Cell::Cut(text) => format!("'{text}…"),
    };
    let set = |set: &ResultSet| {
        let rows: Vec<_> =
            set.rows().map(|row| row.cells().map(cell).collect::<Vec<_>>().join(",")).collect();
        rows.join(";") + &set.truncated.map(|cap| format!(" +{cap:?}")).unwrap_or_default()
    };
    response.results.iter().map(set).collect::<Vec<_>>().join(" / ")
}
