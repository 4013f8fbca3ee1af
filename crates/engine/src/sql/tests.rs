//! Approving SQL, on two databases that are read from files.

use guard::Code;
use serde_json::json;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::{Caller, Engine, Environment, Options};

const SHOP: &str =
    "CREATE TABLE Sale (Id int, Note varchar(9))\nGO\nCREATE PROCEDURE Report AS SELECT Id FROM Sale";

struct Fixture {
    engine: Arc<Engine>,
    folder: TempDir,
}

impl Fixture {
    fn new(profile: &serde_json::Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config = json!({
            "settings": {"audit": false, "cache_dir": "cache", "mask_key_file": "mask-key"},
            "instances": [{"label": "shop", "schema": "shop.sql"}, {"label": "pay", "schema": "pay.sql"}],
            "profiles": {"readonly": profile},
        });
        let queries = "queries: {sales: {sql: SELECT Note FROM Sale WHERE Id = @id}}";
        for (name, text) in [
            ("scout.yaml", &*config.to_string()),
            ("knowledge.yaml", queries),
            ("shop.sql", SHOP),
            ("pay.sql", "CREATE TABLE Wage (Id int)"),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let options = Options { config: Some(folder.path().join("scout.yaml")), ..Options::default() };
        Self { engine: Arc::new(Engine::new(options, &Environment::default()).unwrap()), folder }
    }

    fn call(&self, target: &str) -> Call {
        let caller = Caller::local("test", CancellationToken::new());
        Call::begin(Arc::clone(&self.engine), caller, "query", Some(target.to_owned()))
    }

    async fn refusal(&self, target: &str, sql: &str, purpose: Purpose) -> Option<Code> {
        match self.call(target).approve(sql, purpose, None).await {
            Ok(_) => None,
            Err(Error::Refused(refusal)) => Some(refusal.code),
            Err(other) => panic!("{other}"),
        }
    }

    fn rewrite_shop(&self, script: &str) {
        std::fs::write(self.folder.path().join("shop.sql"), script).unwrap();
    }
}

#[tokio::test]
async fn one_reading_gives_the_verdict_the_errors_and_the_warnings() {
    let (fixture, params) = (Fixture::new(&json!({})), json!({"id": 1}));
    let checks = Checks::new(lint::Mode::Run { is_paged: false }, params.as_object().unwrap());
    let sql = "SELECT Nite FROM Sale WHERE Id = @id AND Note = NULL";
    let approval = fixture.call("shop").approve(sql, Purpose::Read, Some(checks)).await.unwrap();
    let lint::Findings { errors, warnings } = approval.approved.findings();
    assert_eq!(errors.iter().map(|it| it.help.as_deref()).collect::<Vec<_>>(), [Some("did you mean Note?")]);
    assert_eq!(warnings.iter().map(|it| it.code).collect::<Vec<_>>(), ["equals-null"]);
}

#[tokio::test]
async fn each_target_is_judged_by_its_own_catalog() {
    let fixture = Fixture::new(&json!({"scope": {"denied_columns": ["Sale.Note"]}}));
    assert_eq!(fixture.refusal("pay", "SELECT * FROM Wage", Purpose::Read).await, None);
    assert_eq!(fixture.refusal("shop", "SELECT * FROM Wage", Purpose::Read).await, Some(Code::UnknownObject));
    assert_eq!(fixture.refusal("shop", "SELECT * FROM Sale", Purpose::Read).await, Some(Code::UnknownColumn));
}

#[tokio::test]
async fn a_procedure_is_judged_as_it_now_is_where_no_server_can_check_it() {
    let fixture = Fixture::new(&json!({}));
    assert_eq!(fixture.refusal("shop", "EXEC Report", Purpose::Read).await, None);
    fixture.rewrite_shop(&SHOP.replace("SELECT Id FROM", "DELETE"));
    assert_eq!(fixture.refusal("shop", "EXEC Report", Purpose::Read).await, Some(Code::Execution));
}

#[tokio::test]
async fn a_write_is_judged_by_a_current_catalog() {
    let (fixture, sql) =
        (Fixture::new(&json!({"operations": {"insert": true}})), "INSERT Sale (Id) VALUES (1)");
    assert_eq!(fixture.refusal("shop", sql, Purpose::DryRun).await, None);
    fixture.rewrite_shop(&format!("{SHOP}\nGO\nCREATE TRIGGER Undo ON Sale AFTER INSERT AS ROLLBACK"));
    assert_eq!(fixture.refusal("shop", sql, Purpose::DryRun).await, Some(Code::Transaction));
}

#[tokio::test]
async fn only_a_query_of_the_knowledge_file_counts_as_named() {
    let fixture = Fixture::new(&json!({"constraints": {"named_queries_only": true}}));
    let call = fixture.call("shop");
    let [query] = &call.named_queries().await.unwrap()[..] else { panic!("one query is named") };
    let approval = call.approve(Sql::named(query), Purpose::Read, None).await.unwrap();
    assert_eq!(approval.approved.parameters()[0].to_string(), "@id int");
    assert_eq!(fixture.refusal("shop", &query.sql, Purpose::Read).await, Some(Code::OperationNotAllowed));
}

#[tokio::test]
async fn a_cancelled_call_stops_long_work_on_its_text() {
    let (fixture, long) = (Fixture::new(&json!({})), " ".repeat(100_000));
    let call = fixture.call("shop");
    call.caller().cancel.cancel();
    let endless = |_: &str, budget: Arc<Budget>| while budget.spend(0) {};
    assert!(matches!(call.analyze(&long, endless).await, Err(Error::Server(sqlserver::Error::Cancelled))));
}
