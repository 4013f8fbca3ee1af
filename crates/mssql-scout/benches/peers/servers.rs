//! How each contestant is started. None encrypts, which is the peers' default.

use std::path::PathBuf;
use std::process::Command;

use secrecy::ExposeSecret;
use serde_json::Value;
use sqlserver::{Credential, Settings};
use testkit::Scout;

use crate::link::{Link, TOKEN};

pub(crate) struct Peers {
    modules: PathBuf,
    variables: [(&'static str, String); 5],
}

impl Peers {
    pub(crate) async fn new(settings: &Settings) -> Self {
        let modules = PathBuf::from(std::env::var("MSSQL_SCOUT_TEST_PEERS").expect("run scripts/bench"))
            .join("node_modules");
        let Ok(Credential::Password { user, password }) = settings.sign_in.credential().await else {
            panic!("the peers need a SQL login")
        };
        let address = settings.address.to_string();
        let (host, port) = address.split_once(',').unwrap_or((&address, "1433"));
        let variables = [
            ("MSSQL_HOST", host.to_owned()),
            ("MSSQL_PORT", port.to_owned()),
            ("MSSQL_DATABASE", settings.database.clone().unwrap()),
            ("MSSQL_USER", user),
            ("MSSQL_PASSWORD", password.expose_secret().to_owned()),
        ];
        Self { modules, variables }
    }

    /// The native binary, without the time that its npm launcher would add.
    pub(crate) fn toolbox(&self, arguments: &[&str]) -> Command {
        let packages = std::fs::read_dir(self.modules.join("@toolbox-sdk")).unwrap().flatten();
        let binary =
            packages.map(|package| package.path().join("bin/toolbox")).find(|path| path.exists()).unwrap();
        let mut command = Command::new(binary);
        command
            .args(arguments)
            .args(["--prebuilt", "mssql", "--disable-version-check"])
            .envs(self.variables.clone());
        command
    }

    /// Has go-sqlcmd, from the peers' folder or else the path, write a query's rows to a file.
    pub(crate) fn sqlcmd(&self, sql: &str, file: &str) -> Command {
        let [host, port, database, user, password] = self.variables.each_ref().map(|(_, value)| value);
        let installed = self.modules.with_file_name("sqlcmd/bin/sqlcmd");
        let mut command = Command::new(if installed.exists() { installed } else { "sqlcmd".into() });
        command.args(["-S", &format!("{host},{port}"), "-d", database, "-U", user, "-P", password]);
        command.args(["-N", "disable", "-b", "-W", "-s", ",", "-Q", sql, "-o", file]);
        command
    }

    pub(crate) fn freebcp(&self, sql: &str, file: &str) -> Command {
        self.freetds("freebcp", &[sql, "queryout", file, "-c", "-t", ","])
    }

    pub(crate) fn bsqldb(&self, script: &str, file: &str) -> Command {
        self.freetds("bsqldb", &["-q", "-t", ",", "-i", script, "-o", file])
    }

    fn freetds(&self, program: &str, arguments: &[&str]) -> Command {
        let [host, port, database, user, password] = self.variables.each_ref().map(|(_, value)| value);
        let mut command = Command::new(program);
        command.args(arguments).envs([("TDSVER", "7.4"), ("LC_ALL", "C.UTF-8")]);
        command.args(["-S", &format!("{host}:{port}"), "-D", database, "-U", user, "-P", password]);
        command
    }

    /// Only on stdio: over HTTP it listens on every interface.
    pub(crate) fn dbhub(&self) -> Command {
        let [host, port, database, user, password] = self.variables.each_ref().map(|(_, value)| value);
        let mut command = Command::new("node");
        command.arg(self.modules.join("@bytebase/dbhub/dist/index.js")).args(["--transport", "stdio"]);
        command.env("DSN", format!("sqlserver://{user}:{password}@{host}:{port}/{database}?sslmode=disable"));
        command
    }
}

pub(crate) fn scout() -> Scout {
    Scout::new(env!("CARGO_BIN_EXE_mssql-scout")).env("MSSQL_SCOUT_HTTP_TOKEN", TOKEN)
}

pub(crate) fn over_http(scout: &Scout) -> Link<'static> {
    Link::http(|port| {
        let mut command = scout.command();
        command.args(["serve", "--http", &format!("127.0.0.1:{port}")]);
        command
    })
}

pub(crate) fn on_command_line(scout: &Scout) -> Link<'_> {
    Link::Cli(Box::new(|tool, arguments| {
        let mut command = scout.command();
        command.arg(tool);
        for (name, value) in arguments.as_object().unwrap() {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            command
                .arg(format!("--{name}"))
                .args(values.iter().filter(|value| !value.is_boolean()).map(text));
        }
        command
    }))
}
