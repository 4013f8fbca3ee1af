//! The figures of docs/internals/accuracy.md. Run with `--nocapture` to see them.

#![expect(clippy::print_stdout, reason = "these tests print their figures")]

mod with_corpus {
    use std::collections::BTreeSet;

    use analysis::Knowledge;
    use analysis::classes::{Class, Classes};
    use analysis::joins::JoinGraph;
    use catalog::{Catalog, ObjectId, ObjectName};

    use crate::recovery::{Recovery, share, without_foreign_keys};

    fn load(path: &str) -> Catalog {
        schema_files::load(&[testkit::corpus(path)]).unwrap().catalog
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn recovers_foreign_keys() {
        for (schema, floor) in [
            ("schemas/adventureworks", 0.92),
            ("schemas/ed-fi", 0.93),
            ("schemas/wwi-ssdt", 0.93),
            ("schemas/omop-cdm", 0.95),
            ("schemas/northwind", 0.9),
            ("schemas/pubs", 0.9),
            ("schemas/chinook", 0.9),
            ("discovery/spider/schema.sql", 0.75),
        ] {
            let [by_name, with_code] = Recovery::of(&load(schema));
            println!("{schema}\n  names: {by_name}\n  names and code: {with_code}");
            assert!(by_name.f1().min(with_code.f1()) >= floor, "{schema}");
        }
    }

    /// No rule of inference was written or changed for these. Keep it so, or move a schema to the test above.
    #[test]
    #[ignore = "needs the corpus"]
    fn recovers_foreign_keys_of_schemas_that_were_not_tuned_on() {
        for (schema, floor) in [
            ("schemas/adventureworks-dw", 0.9),
            ("references/dnn.sql", 0.5),
            ("verdicts/NTSB.sql", 0.47),
            ("verdicts/ATBI.sql", 0.46),
            ("schemas/wwi-dw-ssdt", 0.38),
        ] {
            let [by_name, with_code] = Recovery::of(&load(schema));
            println!("{schema}\n  names: {by_name}\n  names and code: {with_code}");
            assert!(by_name.f1().min(with_code.f1()) >= floor, "{schema}");
        }
    }

    /// The pairs are those that people's queries used, so a join outside them is not thereby wrong.
    #[test]
    #[ignore = "needs the corpus"]
    fn finds_column_pairs_in_a_warehouse_without_keys() {
        let catalog = load("discovery/beaver-dw/schema.sql");
        let pair = |mut pair: [String; 2]| {
            pair.sort();
            pair
        };
        let lines = std::fs::read_to_string(testkit::corpus("discovery/beaver-dw/joins.jsonl")).unwrap();
        let used: BTreeSet<_> =
            lines.lines().map(|it| pair(serde_json::from_str(&it.to_uppercase()).unwrap())).collect();
        let graph = JoinGraph::new(&catalog, &Knowledge::default());
        let name = |table: ObjectId, column| format!("{}.{column}", catalog[table].name.name).to_uppercase();
        let mut inferred = BTreeSet::new();
        for join in graph.all() {
            let pairs = join.column_names(&catalog);
            inferred.extend(pairs.map(|(from, to)| pair([name(join.from, from), name(join.to, to)])));
        }
        let found = (&used & &inferred).len();
        println!("BEAVER: {found} of {} pairs, among {} inferred", used.len(), inferred.len());
        assert!(share(found, used.len()) >= 0.15);
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn classes_the_tables_of_two_warehouses() {
        let warehouses = ["schemas/adventureworks-dw", "schemas/wwi-dw-ssdt"].map(load);
        for keys in ["with", "without"] {
            let (mut right, mut all) = (0, 0);
            for catalog in &warehouses {
                let mut catalog =
                    if keys == "with" { catalog.clone() } else { without_foreign_keys(catalog) };
                let labelled = remove_labels(&mut catalog);
                let classes = Classes::new(&catalog, &JoinGraph::new(&catalog, &Knowledge::default()));
                all += labelled.len();
                right += labelled
                    .iter()
                    .filter(|&&(id, label)| classes.of(id).map(broadly) == Some(label))
                    .count();
            }
            println!("{keys} foreign keys: {right} of {all} tables get their class");
            assert!(all == 40 && right >= 36);
        }
    }

    fn broadly(class: Class) -> Class {
        match class {
            Class::Lookup => Class::Dimension,
            Class::Bridge => Class::Fact,
            other => other,
        }
    }

    /// Takes `Fact` and `Dim` out of names and schemas, and gives what they said.
    fn remove_labels(catalog: &mut Catalog) -> Vec<(ObjectId, Class)> {
        let label = |name: &ObjectName| {
            [("Fact", Class::Fact), ("Dim", Class::Dimension)].into_iter().find_map(|(mark, class)| {
                let bare =
                    name.name.strip_prefix(mark).or(name.schema.starts_with(mark).then_some(&name.name))?;
                Some((ObjectName::new("dbo", bare), class))
            })
        };
        let tables = catalog.objects().filter(|(_, object)| object.table_options().is_some());
        let mut labelled = Vec::new();
        for id in tables.map(|(id, _)| id).collect::<Vec<_>>() {
            catalog.edit(id, |table| {
                labelled.extend(label(&table.name).map(|(_, class)| (id, class)));
                for name in table.foreign_keys.iter_mut().map(|key| &mut key.target).chain([&mut table.name])
                {
                    *name = label(name).map_or_else(|| name.clone(), |(bare, _)| bare);
                }
            });
        }
        labelled
    }
}
