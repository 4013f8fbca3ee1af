//! The catalog of a live database.

use std::time::Duration;

use catalog::Catalog;

use crate::Client;

async fn load(connection_string: &str) -> Catalog {
    Client::new(connection_string).server.load_catalog(None, Duration::from_mins(2)).await.unwrap().1
}

fn gaps(catalog: &Catalog) -> Vec<&str> {
    catalog.gaps.iter().map(|gap| &*gap.what).collect()
}

mod with_helpers {
    use catalog::ObjectName;
    use testkit::Bridge;

    #[tokio::test]
    #[ignore = "needs pysqlbridge"]
    async fn what_a_server_lacks_is_a_gap_and_the_rest_loads() {
        let bridge = Bridge::start(&[("Items", "id,name\n1,bolt\n")]);
        let catalog = super::load(&bridge.connection_string()).await;
        let id = catalog.find("DBO", "items").unwrap();
        let columns =
            catalog[id].columns.iter().map(|it| format!("{} {}", it.name, it.data_type.as_ref().unwrap()));
        assert_eq!(columns.collect::<Vec<_>>(), ["id int", "name nvarchar(4)"]);
        assert_eq!((&catalog[id].name, catalog.rows(id)), (&ObjectName::new("dbo", "Items"), None));
        assert!(super::gaps(&catalog).contains(&"row counts"), "{:?}", catalog.gaps);
    }
}

mod with_server {
    use std::sync::Arc;

    use catalog::{Catalog, IndexKind, ObjectKind, ObjectName};
    use testkit::LiveDatabase;

    use super::{gaps, load};

    const SCRIPT: &str = "
CREATE SCHEMA Sales
GO
CREATE TYPE Sales.Code FROM varchar(12) NOT NULL
GO
CREATE TYPE Sales.Lines AS TABLE (Id int NOT NULL, Quantity decimal(9,2) NULL)
GO
CREATE TABLE Sales.Customer (
    Id int IDENTITY(100, 2) NOT NULL CONSTRAINT PK_Customer PRIMARY KEY,
    Code Sales.Code NOT NULL CONSTRAINT UQ_Code UNIQUE,
    [Full Name] nvarchar(50) NULL,
    Notes nvarchar(max) NULL,
    Balance money NOT NULL DEFAULT 0,
    Seen datetime2(3) NULL DEFAULT getdate(),
    Twice AS (Balance + 1) * (Balance + 2) PERSISTED,
    CONSTRAINT CK_Balance CHECK (Balance >= 0)
)
CREATE TABLE Sales.orders (Id int NOT NULL, Line int NOT NULL, CustomerId int NULL, PRIMARY KEY (Line, Id),
    CONSTRAINT FK_Customer FOREIGN KEY (CustomerId) REFERENCES Sales.Customer (Id) ON DELETE CASCADE)
CREATE TABLE Shipment (OrderId int NULL, OrderLine int NULL,
    FOREIGN KEY (OrderLine, OrderId) REFERENCES Sales.orders (Line, Id) ON UPDATE SET NULL)
GO
CREATE INDEX IX_Customer ON Sales.orders (CustomerId DESC, Id) INCLUDE (Line)
GO
CREATE VIEW Sales.Rich AS SELECT Id, Balance FROM Sales.Customer
GO
CREATE PROCEDURE Sales.Pay @Id int, @Amount decimal(9,2) = 1.5, @Note nvarchar(10) OUTPUT, @Lines Sales.Lines READONLY
AS SELECT 1
GO
CREATE FUNCTION Sales.Label(@Id int) RETURNS varchar(7) AS BEGIN RETURN 'x' END
GO
CREATE FUNCTION Sales.One(@Id int) RETURNS TABLE AS RETURN SELECT @Id AS Id
GO
CREATE TRIGGER Sales.watch ON Sales.orders AFTER INSERT, UPDATE AS SELECT 1
GO
EXEC sp_addextendedproperty 'MS_Description', 'Selling', 'SCHEMA', 'Sales'
EXEC sp_addextendedproperty 'MS_Description', 'Buyers', 'SCHEMA', 'Sales', 'TABLE', 'Customer'
EXEC sp_addextendedproperty 'MS_Description', 'Owed', 'SCHEMA', 'Sales', 'TABLE', 'Customer', 'COLUMN', 'Balance'";

    /// Runs the script on the server, and gives the catalog read back once it is found to be the script's.
    async fn check(script: &str) -> Catalog {
        let database = LiveDatabase::create(script);
        let mut live = load(&database.connection_string()).await;
        let mut written = schema_files::load_text("script.sql", script);
        assert_eq!(written.gaps, []);
        // Babelfish keeps no index's name or kind as written.
        if database.is_babelfish() {
            for catalog in [&mut live, &mut written] {
                for mut object in
                    catalog.objects().map(|(_, it)| Arc::unwrap_or_clone(it.clone())).collect::<Vec<_>>()
                {
                    for index in &mut object.indexes {
                        (index.name, index.kind) = (None, IndexKind::Nonclustered);
                    }
                    catalog.insert(object);
                }
            }
        }
        let changes = ddl::compare(&written, &live);
        assert!(changes.is_empty(), "{changes:#?}");
        live
    }

    #[tokio::test]
    #[ignore = "needs a live server"]
    async fn a_script_and_the_database_that_it_made_agree() {
        let catalog = check(SCRIPT).await;
        let named = |name| catalog.named(&ObjectName::new("Sales", name)).unwrap();
        assert_eq!(catalog.schema("Sales").unwrap().description.as_deref(), Some("Selling"));
        assert_eq!((named("One").kind, named("Rich").columns.len()), (ObjectKind::InlineFunction, 2));
        assert!(named("Customer").modified.is_some());
        let rows = catalog.rows(catalog.find("dbo", "Shipment").unwrap());
        assert_eq!(rows, (!catalog.database().is_babelfish).then_some(0));
        assert!(!gaps(&catalog).contains(&"definitions"));
    }

    #[tokio::test]
    #[ignore = "needs a live server"]
    async fn a_login_that_sees_only_part_is_told_so() {
        let database = LiveDatabase::create("CREATE TABLE Shown (id int) CREATE TABLE Hidden (id int)");
        let reader = database.create_login("reader");
        database.run("GRANT SELECT ON Shown TO reader");
        let catalog = load(&reader).await;
        assert!(catalog.find("dbo", "Shown").is_some() && catalog.find("dbo", "Hidden").is_none());
        assert!(gaps(&catalog).contains(&"definitions"), "{:?}", catalog.gaps);
    }

    mod with_corpus {
        #[tokio::test]
        #[ignore = "needs a live server and the corpus"]
        async fn chinook_read_live_and_from_its_script_agree() {
            let script = stdx::read_text(
                &testkit::corpus("schemas/chinook/Chinook_SqlServer.sql"),
                stdx::Encoding::default(),
            )
            .unwrap();
            let (_, in_its_database) = script.split_once("USE [Chinook];").unwrap();
            let catalog = super::check(in_its_database).await;
            let foreign_keys: usize = catalog.objects().map(|(_, table)| table.foreign_keys.len()).sum();
            assert_eq!((catalog.len(), foreign_keys), (11, 11));
            assert_eq!(catalog.gaps, []);
        }
    }
}
