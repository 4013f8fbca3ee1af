//! Reads under allow lists and deny rules.

use catalog::{Collation, Database};
use guard::{Code, Purpose, Request};

use crate::support::{DENIES, SHOP, database, guard_of, reads, refusal, shop};

#[test]
fn a_denied_table_is_closed_by_every_road() {
    reads(
        &shop(&[DENIES]),
        Code::UnknownObject,
        "
        SELECT COUNT(*) FROM HR.SALARIES
        SELECT 1 FROM Shop.hr.Salaries
        SELECT 1 FROM \"hr\" . /**/ ｓalaries
        SELECT 1 FROM hr.[Sala\u{200b}ries]
        SELECT 1 FROM CHANGETABLE(CHANGES hr.Salaries, 0) c
        SELECT 1 FROM CONTAINSTABLE(hr.Salaries, *, 'a') c
        SELECT Total FROM sales.Costs
        SELECT People FROM rep.Headcount
        SELECT sales.PayOf(1)
        SELECT Amount FROM cdc.hr_Salaries_CT
        SELECT Amount FROM cdc.nightly_CT
        SELECT * FROM cdc.fn_cdc_get_all_changes_hr_Salaries(0x, 0x, 'all')
        SELECT Name FROM sales.Visa
        SELECT Name FROM sales.Uniques
        SELECT n FROM dbo.Numbers()
        SELECT 1 FROM dbo.Nowhere
        SELECT 1 FROM fn_Missing(1)
    ",
    );
}

#[test]
fn a_denied_column_is_closed_by_every_road() {
    reads(
        &shop(&[DENIES]),
        Code::UnknownColumn,
        "
        SELECT * FROM sales.Customers
        SELECT c.* FROM sales.Clients c
        SELECT Name FROM (SELECT * FROM sales.Customers) d
        SELECT Name FROM sales.Customers ORDER BY cardnumber
        SELECT COUNT(*) FROM sales.Customers GROUP BY sales.Customers.CardNumber
        SELECT BINARY_CHECKSUM(*) FROM sales.Customers
        SELECT Name FROM sales.Customers WHERE CONTAINS(*, '4111')
        SELECT 1 FROM FREETEXTTABLE(sales.Customers, CardNumber, '4111') f
        SELECT [a] FROM sales.Customers PIVOT (COUNT(Name) FOR Country IN ([a])) p
        SELECT Profile.value('sql:column(\"CardNumber\")', 'varchar(19)') FROM sales.Customers
        SELECT (SELECT TOP 1 CardNumber FROM sales.Customers) FROM (SELECT 1 AS CardNumber) d
        SELECT (SELECT TOP 1 CardNumber FROM sales.Orders) FROM sales.Customers
        SELECT (SELECT TOP 1 CardNumber FROM sys.time_zone_info) FROM sales.Customers
        SELECT Name AS CardNumber FROM sales.Customers ORDER BY CardNumber + ''
        SELECT Name AS CardNumber FROM sales.Customers ORDER BY (CardNumber)
        SELECT 1 WHERE EXISTS (SELECT * FROM sales.Customers EXCEPT SELECT 1, 2, 3, 4, 5, 6)
        SELECT v FROM sales.Customers UNPIVOT (v FOR k IN (CardNumber)) u
        SELECT Profile.query('sql:column(\"Card&#78;umber\")') FROM sales.Customers
        SELECT CardNumber FROM sales.Everyone
        SELECT * FROM sales.Contacts
        SELECT Tail FROM sales.Nested
        SELECT PinStart FROM sales.Cards
        SELECT Pay FROM sales.Cards
        SELECT PinStart FROM sales.CardsPast
        SELECT Every FROM sales.Traits
        SELECT CardNumber FROM cdc.sales_Customers_CT
    ",
    );
}

#[test]
fn what_only_sits_beside_denied_data_stays_readable() {
    reads(
        &shop(&[DENIES]),
        None,
        "
        SELECT CustomerID, Name FROM sales.Contacts WHERE Name > 'a'
        SELECT COUNT(*) FROM sales.Contacts
        SELECT Name FROM sales.Everyone
        SELECT Name FROM sales.Nested
        SELECT Holder, Initial FROM sales.Cards WITH (INDEX(IX_Cards_Nickname))
        SELECT Holder FROM sales.CardsPast
        SELECT Holder FROM sales.Holders FOR SYSTEM_TIME ALL
        SELECT Price FROM sales.PriceList
        SELECT Holder FROM sales.Cards WITH (INDEX(0))
        SELECT Holder FROM sales.Cards WITH (INDEX(1))
        SELECT Colour FROM sales.Traits
        SELECT Name FROM cdc.sales_Customers_CT
        SELECT * FROM sales.Prices
        SELECT * FROM rep.Open_
    ",
    );
}

#[test]
fn what_a_construct_gives_up_unasked_counts() {
    reads(
        &shop(&[DENIES]),
        Code::OutOfScope,
        "
        SELECT Price FROM sales.Prices FOR SYSTEM_TIME ALL
        SELECT Price FROM sales.PriceList FOR SYSTEM_TIME ALL
        SELECT Label FROM sales.Lockers WITH (INDEX(1))
        SELECT Holder FROM sales.Cards WITH (INDEX(IX_Cards_Pin))
        SELECT Holder FROM sales.Cards WITH (INDEX(2))
        SELECT Holder FROM sales.Cards c OPTION (TABLE HINT (c, INDEX(IX_Cards_Pin)))
        SELECT Holder FROM sales.Cards WITH (INDEX = [IX_Cards_Pin\u{200d}])
        SELECT * FROM OPENXML(1, '/a') WITH sales.Customers
        SELECT Label FROM sales.Lockers FOR BROWSE
        SELECT k.[KEY] FROM CONTAINSTABLE(sales.Lockers, Label, 'a') k
    ",
    );
}

#[test]
fn what_cannot_be_known_is_refused_under_a_deny_rule() {
    reads(&shop(&[DENIES]), Code::Unverifiable, "
        SELECT COUNT(*) FROM sales.Sealed
        SELECT dbo.Matches('a')
        SELECT Amount FROM dbo.NextDoor
        SELECT (SELECT TOP 1 a.CardNumber FROM sales.Customers [a\u{1200}]) FROM (SELECT 1 AS CardNumber) a
        WITH [ⓝotes] AS (SELECT 1 AS a) SELECT * FROM Notes
        SELECT (SELECT TOP 1 [Card\u{200d}Number] FROM sales.Customers) FROM (SELECT 1 AS [Card\u{200d}Number]) d
    ");
}

#[test]
fn a_reporting_schema_reads_what_is_merely_not_listed() {
    let guard = shop(&["scope: {allowed_schemas: [rep]}"]);
    reads(&guard, None, "SELECT * FROM rep.Totals\n SELECT * FROM rep.Headcount");
    reads(
        &guard,
        Code::UnknownObject,
        "SELECT 1 FROM sales.Orders\n SELECT 1 FROM Notes\n SELECT sales.WithTax(1)",
    );
    reads(&guard, Code::SessionState, "SET STATISTICS IO ON SELECT * FROM rep.Totals");
    let both = shop(&["scope: {allowed_schemas: [sales], allowed_tables: [Notes, Customers, sales.Open*]}"]);
    reads(&both, None, "SELECT 1 FROM sales.Customers, sales.Clients, sales.OpenOrders");
    reads(
        &both,
        Code::UnknownObject,
        "SELECT 1 FROM dbo.Notes\n SELECT 1 FROM sales.Orders\n SELECT 1 FROM sales.Pay",
    );
}

#[test]
fn the_operator_can_allow_a_module_by_name() {
    let guard = shop(&[
        "scope: {denied_tables: [hr.Salaries], denied_columns: [sales.Cards.Pin], allowed_tables: ['*', rep.Headcount, \
        sales.Sealed, dbo.Far, dbo.Code, hr.Salaries, sales.Pay, sales.Cards, sales.Pay*]}",
    ]);
    reads(
        &guard,
        None,
        "SELECT People FROM rep.Headcount\n SELECT COUNT(*) FROM sales.Sealed\n SELECT Id FROM dbo.Far",
    );
    reads(
        &guard,
        Code::UnknownObject,
        "SELECT 1 FROM hr.Salaries\n SELECT 1 FROM sales.Pay\n SELECT 1 FROM sales.Payroll",
    );
    reads(&guard, Code::UnknownColumn, "SELECT PinStart FROM sales.Cards");
    reads(&guard, Code::SystemObject, "SELECT Body FROM dbo.Code");
}

#[test]
fn a_name_is_judged_as_the_server_would_resolve_it() {
    let script = "CREATE SCHEMA app\nGO\nCREATE TABLE app.T (a int) CREATE TABLE dbo.T (a int) CREATE TABLE dbo.U (a int)\nGO\n\
        CREATE VIEW app.V AS SELECT a FROM T\nGO\nCREATE VIEW dbo.V2 AS SELECT a FROM T";
    let mut catalog = catalog::Catalog::clone(&database("Shop", script));
    let collation = Collation::new("Latin1_General_CS_AS");
    catalog.set_database(Database { collation, default_schema: "app".into(), ..Database::new("Shop") });
    let guard = guard_of(&catalog.into(), &["scope: {denied_tables: [APP.t]}"]);
    reads(&guard, None, "SELECT a FROM dbo.T\n SELECT a FROM U\n SELECT a FROM V2");
    reads(
        &guard,
        Code::UnknownObject,
        "SELECT a FROM T\n SELECT a FROM V\n WITH t AS (SELECT 1 a) SELECT a FROM T",
    );
}

#[test]
fn a_hidden_name_and_a_missing_one_get_the_same_answer() {
    let guard = shop(&[DENIES]);
    let without =
        guard_of(&catalog::Catalog::clone(guard.view()).into(), &["scope: {denied_tables: [hr.*]}"]);
    for sql in [
        "SELECT * FROM hr.Salaries",
        "SELECT * FROM hr.Salary",
        "SELECT * FROM sales.Pay",
        "SELECT sales.PayOf(1)",
        "SELECT CardNumber FROM sales.Orders, dbo.Notes, sales.Clients",
        "SELECT c.CardNumber.value('.', 'int') FROM sales.Customers c",
        "SELECT OBJECT_ID('hr.Salaries')",
        "SELECT CAST('a' AS hr.Grade)",
        "DELETE hr.Salaries",
    ] {
        assert_eq!(refusal(&guard, Purpose::Read, sql), refusal(&without, Purpose::Read, sql));
        assert_eq!(guard.assess(&Request::new(sql)), without.assess(&Request::new(sql)));
    }
    let near = refusal(&guard, Purpose::Read, "SELECT * FROM sales.Order1, hr.Salary");
    assert!(near.instead.starts_with("Did you mean sales.Orders"), "{near}");
    assert!(!refusal(&guard, Purpose::Read, "SELECT * FROM hr.Salarie").to_string().contains("Salaries"));
}

#[test]
fn a_star_is_answered_with_the_columns_that_are_left() {
    let star = refusal(&shop(&[DENIES]), Purpose::Read, "SELECT * FROM sales.Customers");
    assert_eq!(star.instead, "Name the columns instead: CustomerID, Name, Country, Profile, Settings");
}

#[test]
fn an_approval_names_its_precondition() {
    use guard::Precondition::{CurrentCatalog, None, Unchanged};
    let of = |profile, sql, purpose| {
        shop(&[profile]).approve(&Request::new(sql), purpose).unwrap().precondition().clone()
    };
    let objects = ["Customers", "Contacts", "Nested"].map(|name| SHOP.find("sales", name).unwrap());
    assert_eq!(of(DENIES, "SELECT Name FROM sales.Nested", Purpose::Read), Unchanged(objects.into()));
    assert_eq!(of(DENIES, "SELECT OBJECT_ID('sales.Nested')", Purpose::Read), CurrentCatalog);
    assert_eq!(of("", "SELECT Name FROM sales.Customers", Purpose::Read), None);
    assert_eq!(
        of("", "SELECT Name FROM sales.Nested", Purpose::Read),
        Unchanged([objects[1], objects[2]].into())
    );
    assert_eq!(of("", "SELECT Name FROM sales.MadeJustNow", Purpose::Read), CurrentCatalog);
    assert_eq!(
        of("operations: {delete: true}", "DELETE dbo.Notes WHERE NoteID = 1", Purpose::DryRun),
        Unchanged([SHOP.find("dbo", "Notes").unwrap()].into())
    );
    let define = "ALTER TABLE dbo.Notes ADD More int";
    assert_eq!(of("operations: {alter: true}", define, Purpose::DryRun), CurrentCatalog);
}

#[test]
fn a_long_chain_of_views_costs_no_stack() {
    let views = (1..2_000).map(|n| {
        format!("\nGO\nCREATE FUNCTION dbo.F{n} () RETURNS int AS BEGIN RETURN dbo.F{}() END", n - 1)
    });
    let first = "CREATE TABLE dbo.T (a int)\nGO\nCREATE FUNCTION dbo.F0 () RETURNS int AS BEGIN RETURN (SELECT a FROM dbo.T) END";
    let catalog = database("Shop", &views.fold(first.to_owned(), |script, view| script + &view));
    reads(&guard_of(&catalog, &[]), None, "SELECT dbo.F1999()");
    assert!(guard_of(&catalog, &["scope: {denied_tables: [T]}"]).view().is_empty());
}
