use catalog::{
    Catalog, Collation, DataType, Database, Details, ExternalName, Object, ObjectKind, ObjectName, Trigger,
    closest,
};

#[test]
fn names_compare_as_the_collation_says() {
    for (collation, left, right, same) in [
        ("SQL_Latin1_General_CP1_CI_AS", "Orders", "ORDERS  ", true),
        ("SQL_Latin1_General_CP1_CI_AS", "Café", "CAFÉ", true),
        ("SQL_Latin1_General_CP1_CI_AS", "Café", "Cafe", false),
        ("SQL_Latin1_General_CP1_CI_AS", "Café", "Cafe\u{301}", true),
        ("SQL_Latin1_General_CP1_CI_AS", " a", "a", false),
        ("Latin1_General_CI_AI", "Café", "CAFE", true),
        ("Latin1_General_CS_AI", "Café", "cafe", false),
        ("Latin1_General_100_BIN2", "a", "A", false),
        ("Japanese_CI_AS", "Ａ", "a", true),
        ("Japanese_CI_AS_WS", "Ａ", "a", false),
    ] {
        let mut catalog =
            Catalog::new(Database { collation: Collation::new(collation), ..Database::default() });
        catalog.insert(Object::new(ObjectName::new("dbo", left), ObjectKind::Table));
        let found = catalog.find("dbo", right).is_some();
        assert_eq!(
            (catalog.collation().same(left, right), found),
            (same, same),
            "{collation} {left} {right}"
        );
    }
}

#[test]
fn an_id_outlives_a_rename_and_is_not_used_again() {
    let mut catalog = Catalog::default();
    let id = catalog.insert(Object::new(ObjectName::new("dbo", "a"), ObjectKind::Table));
    let original = catalog.clone();
    catalog.edit(id, |object| object.name.name = "b".to_owned());
    assert_eq!(
        (catalog.find("dbo", "a"), catalog.find("DBO", "B"), original.find("dbo", "a")),
        (None, Some(id), Some(id))
    );
    assert_ne!(catalog.insert(Object::new(ObjectName::new("dbo", "b"), ObjectKind::AliasType)), id);
    catalog.remove(id);
    assert_ne!(catalog.insert(Object::new(ObjectName::new("dbo", "b"), ObjectKind::Table)), id);
}

#[test]
fn the_triggers_of_a_table_follow_each_change() {
    let table = |name| ObjectName::new("dbo", name);
    let on = |name| {
        let (table, events) = (Some(table(name)), Vec::new());
        Details::Trigger(Trigger { table, events, instead_of: false, disabled: false })
    };
    let trigger = |name, of| Object { details: on(of), ..Object::new(table(name), ObjectKind::Trigger) };
    let found = |catalog: &Catalog, name| catalog.triggers_on(&table(name)).collect::<Vec<_>>();
    let mut catalog = Catalog::default();
    let first = catalog.insert(trigger("first", "a"));
    assert_eq!(found(&catalog, "A"), [first]);
    let (mut follower, second) = (catalog.clone(), catalog.insert(trigger("second", "a")));
    assert_eq!(found(&catalog, "a"), [first, second]);
    follower.follow(&catalog, &[second]);
    assert_eq!(found(&follower, "a"), [first, second]);
    catalog.edit(first, |object| object.details = on("b"));
    assert_eq!([found(&catalog, "a"), found(&catalog, "b")], [[second], [first]]);
    catalog.insert(trigger("second", "b"));
    assert_eq!(found(&catalog, "b"), [first, second]);
    catalog.remove(first);
    assert_eq!(found(&catalog, "B"), [second]);
    catalog
        .set_database(Database { collation: Collation::new("Latin1_General_BIN2"), ..Database::default() });
    assert_eq!([found(&catalog, "b"), found(&catalog, "B")], [vec![second], vec![]]);
}

#[test]
fn names_have_brackets_only_where_they_are_needed() {
    for (name, shown) in [
        ("Orders", "Orders"),
        ("Order", "[Order]"),
        ("a b", "[a b]"),
        ("a]b", "[a]]b]"),
        ("1st", "[1st]"),
        ("@a", "[@a]"),
    ] {
        assert_eq!(ObjectName::new("dbo", name).to_string(), format!("dbo.{shown}"));
    }
    assert_eq!(ExternalName::from(&tsql::parse_name("[a b].db..t").unwrap()).to_string(), "[a b].db..t");
}

#[test]
fn a_type_has_one_spelling() {
    for (written, shown) in [
        ("INTEGER", "int"),
        ("dec(5)", "decimal(5,0)"),
        ("national character varying(MAX)", "nvarchar(max)"),
        ("double precision", "float"),
        ("float(24)", "real"),
        ("[sys].[datetime2]", "datetime2(7)"),
        ("timestamp", "rowversion"),
        ("Sales.int", "Sales.int"),
        ("Phone", "dbo.Phone"),
    ] {
        assert_eq!(DataType::written(&tsql::parse_data_type(written).unwrap(), "dbo").to_string(), shown);
    }
}

#[test]
fn the_nearest_names_are_suggested() {
    let names = ["Customer", "CustomerAddress", "Orders", "order_lines", "Id"];
    for (wanted, expected) in [
        ("Custmoer", &["Customer"][..]),
        ("Order", &["Orders"]),
        ("OrderLines", &["order_lines"]),
        ("Address", &["CustomerAddress"]),
        ("Invoice", &[]),
    ] {
        assert_eq!(closest(wanted, names.map(|name| (name, name))), expected, "{wanted}");
    }
}

#[test]
fn a_synonym_stands_for_what_the_server_would_find() {
    use catalog::{Details, ExternalName, Typed};
    let mut catalog = Catalog::new(Database::new("Shop"));
    let mut table = Object::new(ObjectName::new("Sales", "2024 Orders"), ObjectKind::Table);
    table.columns.push(catalog::Column { name: "Total".into(), ..Default::default() });
    let table = catalog.insert(table);
    let mut synonym = |name, database: Option<&str>, schema: Option<&str>, base: &str| {
        let target = ExternalName {
            server: None,
            database: database.map(Into::into),
            schema: schema.map(Into::into),
            name: base.into(),
        };
        catalog.insert(Object {
            details: Details::Synonym(target),
            ..Object::new(ObjectName::new("dbo", name), ObjectKind::Synonym)
        })
    };
    let ids = [
        synonym("Near", Some("shop"), Some("Sales"), "2024 Orders"),
        synonym("Bare", None, None, "2024 Orders"),
        synonym("Far", Some("Other"), Some("Sales"), "2024 Orders"),
        synonym("Chain", None, None, "Near"),
    ];
    assert_eq!(ids.map(|id| catalog.behind_synonym(id)), [Some(table), None, None, None]);
    for typed in
        ["Sales.2024 Orders.Total", "[Sales].2024 Orders.[total]", "Near.Total", "[2024 Orders].Total"]
    {
        assert_eq!(catalog.find_typed(typed), Typed::Column(table, 0), "{typed}");
    }
    assert_eq!(catalog.find_typed("Bare.Total"), Typed::NoColumn(ids[1], "Total".into()));
}
