use serde_json::{Value, json};

use crate::testing::{Fixture, assert_has, assert_lacks, demo, field_of_each, schema};

const SHOP: &str = "
CREATE TABLE Company (Id int PRIMARY KEY)
CREATE TABLE Address (CompanyId int NOT NULL, Id int, PRIMARY KEY (CompanyId, Id))
CREATE TABLE Product (CompanyId int NOT NULL, Id int, PRIMARY KEY (CompanyId, Id))
CREATE TABLE Sale (CompanyId int NOT NULL, Id int, BillToAddressId int NULL, ShipToAddressId int NULL,
    PRIMARY KEY (CompanyId, Id))
CREATE TABLE SaleLine (CompanyId int NOT NULL, SaleId int NOT NULL, ProductId int NOT NULL)
CREATE TABLE Payment (CompanyId int NOT NULL, SaleId int NOT NULL, Note text)
CREATE TABLE Island (Note text)";

#[track_caller]
fn check(fixture: &Fixture, tables: &[&str], expected: &[&str]) -> Value {
    let arguments = json!({"tables": tables});
    let text = fixture.text("joins", arguments.clone());
    for part in expected {
        assert_has(&text, part);
    }
    let result = fixture.json("joins", arguments);
    if let Some(clause) = result["from_clause"].as_str() {
        fixture.text("query", json!({"sql": format!("SELECT 1 AS one {clause}"), "mode": "validate"}));
    }
    result
}

#[test]
fn lists_a_table_in_both_directions_and_a_schema() {
    let order = check(
        &demo(),
        &["Sales.Order"],
        &["Sales.OrderLine(OrderId) many-to-one Sales.[Order](OrderId), declared"],
    );
    let first = &order["joins"][0];
    assert_eq!(
        [&first["from"], &first["to"], &first["evidence"]],
        ["Sales.[Order]", "Sales.Customer", "declared"]
    );
    assert_eq!([&first["from_columns"], &first["to_columns"]], [&json!(["CustomerId"]); 2]);
    let rental =
        "Legacy.RNTHDR(CO_CD, CUST_NO) many-to-one Legacy.CUSTMAST(CO_CD, CUST_NO), seen in 2 modules";
    let legacy = check(&demo(), &["Legacy"], &["of schema Legacy", rental]).to_string();
    assert_lacks(&legacy, "declared");
    assert_lacks(&legacy, "Sales.");
    check(&demo(), &["dbo.Customers"], &["joins of Sales.Customer"]);
}

#[test]
fn connects_several_tables() {
    insta::assert_snapshot!(demo().text(
        "joins",
        json!({"tables": ["Sales.Customer", "Stock.Category", "Staff.Employee"], "diagram": true})
    ));
}

#[test]
fn goes_through_the_lines_and_not_through_the_company() {
    let shop = schema(SHOP);
    let expected = [
        "JOIN dbo.SaleLine sl ON sl.CompanyId = s.CompanyId AND sl.SaleId = s.Id /* one-to-many, guessed from names */",
        "Warning: dbo.SaleLine multiplies the rows of dbo.Sale.",
    ];
    assert_lacks(&check(&shop, &["Sale", "Product"], &expected).to_string(), "dbo.Company");
    check(&shop, &["Company", "Sale", "Product"], &["dbo.SaleLine"]);
    assert_eq!(check(&shop, &["SaleLine", "Product"], &[])["warnings"], json!([]));
}

#[test]
fn warns_of_branches_that_multiply_each_other() {
    let expected = "dbo.Payment and dbo.SaleLine multiply each other within each dbo.Sale";
    check(&schema(SHOP), &["Payment", "SaleLine"], &[expected]);
}

#[test]
fn offers_the_other_role_and_the_other_route() {
    let roles = [
        "LEFT JOIN dbo.Address a ON",
        "s.BillToAddressId",
        "Alternative for dbo.Address: dbo.Sale(CompanyId, ShipToAddressId)",
    ];
    check(&schema(SHOP), &["Sale", "Address"], &roles);
    let diamond = schema(
        "CREATE TABLE City (Id int PRIMARY KEY) CREATE TABLE Shop (Id int PRIMARY KEY, CityId int NOT NULL)
         CREATE TABLE Buyer (Id int PRIMARY KEY, CityId int) CREATE TABLE Sale (ShopId int, BuyerId int)",
    );
    check(
        &diamond,
        &["Sale", "City"],
        &["JOIN dbo.Shop", "Alternative for dbo.City: dbo.Sale(BuyerId) many-to-one dbo.Buyer(Id)"],
    );
}

#[test]
fn says_what_does_not_connect() {
    let shop = schema(SHOP);
    let some = check(
        &shop,
        &["Island", "Sale", "Payment"],
        &["FROM dbo.Sale", "No known join leads from these to dbo.Island."],
    );
    assert_eq!([&some["unconnected"], &some["shared_columns"]], [&json!(["dbo.Island"]), &json!(["Note"])]);
    assert_eq!(check(&shop, &["Island", "Sale"], &["No known join connects"])["joins"], json!([]));
    let strangers = schema("CREATE TABLE Car (Id int, Mpg int) CREATE TABLE Maker (Id int, Name text)");
    check(&strangers, &["Car", "Maker"], &["Compare their columns"]);
    check(&shop, &["Island"], &["0 joins of dbo.Island"]);
    shop.check_error("joins", json!({"tables": ["Sale", "Paymnt"]}), "Did you mean dbo.Payment?");
    demo().check_error("joins", json!({"tables": ["Sales.PlaceOrder"]}), "is a procedure");
}

#[test]
fn the_team_outranks_a_guess() {
    let shop = schema(SHOP).file("team.yaml", "joins:\n  - dbo.Sale.CompanyId = dbo.Company.Id\n");
    let expected = "dbo.Sale(CompanyId) many-to-one dbo.Company(Id), from the team's notes";
    let result = check(&shop.set("knowledge", "team.yaml"), &["Sale"], &[expected]);
    assert_eq!(result.to_string().matches("dbo.Company").count(), 1);
}

#[test]
fn the_clause_is_valid_whatever_the_names_and_collations() {
    let odd = schema(
        "CREATE TABLE [Order Note]]s] ([Note Code] char(3) COLLATE Latin1_General_BIN PRIMARY KEY)
         CREATE TABLE [注文] ([Note Code] char(3))",
    );
    check(
        &odd,
        &["注文", "[Order Note]]s]"],
        &["ON ons.[Note Code] = t.[Note Code] COLLATE DATABASE_DEFAULT"],
    );
    let keyword = schema("CREATE TABLE OrderNote (Id int PRIMARY KEY) CREATE TABLE x (OrderNoteId int)");
    check(&keyword, &["OrderNote", "x"], &["FROM dbo.OrderNote on2"]);
}

#[test]
fn a_hidden_table_is_no_way_through() {
    let policy =
        "profiles:\n  default:\n    scope:\n      denied_tables: [dbo.SaleLine]\nactive_profile: default\n";
    let result = check(&schema(SHOP).policy(policy), &["Sale", "Product"], &["multiply each other"]);
    assert_lacks(&result.to_string(), "SaleLine");
}

#[test]
fn a_long_list_pages_within_the_cap() {
    let children = (0..150).map(|number| format!("CREATE TABLE t{number} (HubId int)\n"));
    let script: String = children.chain(["CREATE TABLE Hub (Id int PRIMARY KEY)".to_owned()]).collect();
    let fixture = schema(&script).set("max_bytes", 9000);
    let pages = fixture.pages("joins", json!({"tables": ["Hub"], "diagram": true}), "/joins");
    assert_eq!(
        field_of_each(&pages, "from"),
        (0..150).map(|number| format!("dbo.t{number}")).collect::<Vec<_>>()
    );
}

#[test]
fn with_no_table_lists_the_whole_database() {
    let shop = schema(SHOP);
    shop.check(
        "joins",
        json!({}),
        "joins of the database\ndbo.Address(CompanyId) many-to-one dbo.Company(Id)",
    );
    assert_eq!(
        shop.json("joins", json!({}))["joins"],
        shop.json("joins", json!({"tables": ["dbo.*"]}))["joins"]
    );
    shop.check_error("joins", json!({"verify": true}), "has no rows");
}

#[test]
fn a_chain_of_references_beats_a_detour_through_a_child() {
    let bakery = schema(
        "CREATE TABLE Farm (FarmId int PRIMARY KEY)
         CREATE TABLE Grain (GrainId int PRIMARY KEY, FarmId int NOT NULL REFERENCES Farm)
         CREATE TABLE Dough (DoughId int PRIMARY KEY, GrainId int NOT NULL REFERENCES Grain)
         CREATE TABLE Loaf (LoafId int PRIMARY KEY, DoughId int NOT NULL REFERENCES Dough)
         CREATE TABLE Appraisal (LoafId int NOT NULL REFERENCES Loaf, GrainId int NOT NULL REFERENCES Grain, FarmId int NOT NULL REFERENCES Farm)
         GO
         CREATE VIEW v AS SELECT 1 x FROM Appraisal a JOIN Loaf l ON l.LoafId = a.LoafId JOIN Grain g ON g.GrainId = a.GrainId",
    );
    for tables in [["Loaf", "Grain"], ["Grain", "Loaf"], ["Loaf", "Farm"]] {
        assert_lacks(check(&bakery, &tables, &[])["from_clause"].as_str().unwrap(), "Appraisal");
    }
}

#[test]
fn a_view_has_the_joins_of_the_columns_that_it_passes_through() {
    let shop = schema(
        "CREATE TABLE Buyer (Id int PRIMARY KEY) CREATE TABLE Sale (Id int PRIMARY KEY, BuyerId int NOT NULL REFERENCES Buyer)
         CREATE TABLE Line (SaleId int NOT NULL REFERENCES Sale)
         GO
         CREATE VIEW Renamed AS WITH s AS (SELECT Id, BuyerId AS Who FROM Sale) SELECT * FROM s
         GO
         CREATE VIEW Totals AS SELECT Who, COUNT(*) AS n FROM Renamed GROUP BY Who
         GO
         CREATE VIEW Repeated AS SELECT s.Id FROM Sale s JOIN Line l ON l.SaleId = s.Id
         GO
         CREATE VIEW Computed AS SELECT BuyerId FROM (SELECT BuyerId + 1 AS BuyerId FROM Sale) s",
    );
    let renamed = [
        "dbo.Renamed(Who) many-to-one dbo.Buyer(Id), declared, through dbo.Sale",
        "dbo.Renamed(Id) one-to-one dbo.Sale(Id)",
        "dbo.Line(SaleId) many-to-one dbo.Renamed(Id)",
    ];
    check(&shop, &["Renamed"], &renamed);
    check(&shop, &["Totals", "Buyer"], &["JOIN dbo.Buyer b ON b.Id = t.Who /* many-to-one"]);
    check(&shop, &["Repeated"], &["dbo.Line(SaleId) many-to-many dbo.Repeated(Id)"]);
    check(&shop, &["Computed"], &["0 joins"]);
}
