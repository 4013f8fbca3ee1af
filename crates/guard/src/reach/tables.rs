//! What tables need: their computed columns, their copies of other tables' rows, and what a write sets off.

use bind::{Access, Owner};
use catalog::{Catalog, ObjectId, ObjectName, ReferentialAction};

use super::{Need, Node, Obstacle, Origin, Reach, ReferrerKind};
use crate::rules::remote::leaves_server;

/// Whether it is one of the tables in which change data capture keeps rows, column names or DDL.
pub(crate) fn is_change_capture(name: &ObjectName) -> bool {
    let table = name.name.to_ascii_lowercase();
    name.schema.eq_ignore_ascii_case("cdc")
        && (table.ends_with("_ct")
            || ["change_tables", "captured_columns", "index_columns", "ddl_history"]
                .contains(&table.as_str()))
}

/// Returns the tables whose changes a capture table may hold. It is named `schema_table_CT`, unless whoever enabled
/// it chose otherwise.
pub(crate) fn captured_tables(catalog: &Catalog, name: &str) -> Vec<ObjectId> {
    let instance = name.get(..name.len() - "_CT".len()).unwrap_or_default();
    instance
        .match_indices('_')
        .filter_map(|(at, _)| catalog.find(&instance[..at], &instance[at + 1..]))
        .collect()
}

impl Reach<'_> {
    pub(super) fn expand_table(&mut self, node: Node) {
        let database = self.databases[node.database];
        let object = &database.catalog[node.id];
        if object.table_options().is_some_and(|options| options.external) {
            let allowed_by_name = node.allowed_by_name || database.rules.allows_by_name(&object.name);
            self.unless_allowed_by_name(
                allowed_by_name,
                true,
                Obstacle::Forbidden(leaves_server("an external table")),
            );
        }
        match node.need {
            Need::Rows => self.originals(node),
            Need::Column(position) => {
                self.originals(node);
                self.derived_column(node, position);
            }
            Need::Write(access) => {
                self.unless_allowed_by_name(
                    node.allowed_by_name,
                    !database.lists(node.id),
                    Obstacle::Unlisted,
                );
                if matches!(access, Access::Delete | Access::Merge) {
                    self.cascade_delete(node);
                }
                if matches!(access, Access::Insert | Access::Update | Access::Merge) {
                    self.run_expressions(
                        node,
                        |owner| matches!(owner, Owner::Default(_) | Owner::Check(_)),
                        false,
                    );
                }
            }
            Need::Assign(position) => self.assign(node, &object.columns[position].name),
            Need::History => self.old_rows(node),
            Need::Name | Need::EveryColumn => {}
        }
    }

    pub(crate) fn fire_database_triggers(&mut self) {
        self.left_catalog.set(true);
        for &trigger in self.databases[0].links().triggers(None) {
            self.side_effects.push((0, trigger));
            self.need(Node::new(0, trigger, Need::Rows));
        }
    }

    pub(super) fn fire_triggers(&mut self, node: Node, access: Access) {
        let database = self.databases[node.database];
        let unplaced = database.links().has_unplaced_trigger;
        self.may_end_transaction |= unplaced;
        self.unless_allowed_by_name(
            node.allowed_by_name,
            unplaced && database.rules.is_scoped(),
            Obstacle::Unreadable,
        );
        for &trigger in database.links().triggers(Some(node.id)) {
            let events = database.catalog[trigger].trigger().map_or(&[][..], |trigger| &trigger.events);
            // It has none where the source could not tell them.
            if access == Access::Merge
                || events.is_empty()
                || events.iter().any(|event| event.eq_ignore_ascii_case(access.as_str()))
            {
                self.side_effects.push((node.database, trigger));
                self.need(node.of(trigger, Need::Rows));
            }
        }
    }

    /// Follows `FOR SYSTEM_TIME` into the history table, which may have rules of its own.
    fn old_rows(&mut self, current: Node) {
        let database = self.databases[current.database];
        // It filters the rows by the columns of the period.
        let columns = database.catalog[current.id].columns.iter().enumerate();
        let period =
            columns.filter(|(_, column)| column.generated.as_ref().is_some_and(|it| it.starts_with("ROW ")));
        self.next.extend(period.map(|(position, _)| current.of(current.id, Need::Column(position))));
        let Some(history) = database.catalog.history_table(current.id) else { return };
        self.need(current.of(history, Need::Rows));
        for &(_, denied) in database.denials.columns.range((history, 0)..(history, usize::MAX)) {
            let twin =
                database.catalog.column_position(current.id, &database.catalog[history].columns[denied].name);
            let only_there = twin.is_none_or(|twin| !database.denials.columns.contains(&(current.id, twin)));
            self.unless_allowed_by_name(current.allowed_by_name, only_there, Obstacle::Denied);
        }
    }

    /// Follows a history or capture table to the tables whose data it holds.
    fn originals(&mut self, node: Node) {
        let database = self.databases[node.database];
        let (catalog, object) = (&database.catalog, &database.catalog[node.id]);
        if !database.rules.denies {
            return;
        }
        let mut originals = Vec::from_iter(database.links().history_of(node.id));
        let captures = is_change_capture(&object.name);
        if (originals.is_empty() && !captures) || database.rules.allows_by_name(&object.name) {
            return;
        }
        if captures {
            originals = captured_tables(catalog, &object.name.name);
            self.unless_allowed_by_name(node.allowed_by_name, originals.is_empty(), Obstacle::Denied);
        }
        for original in originals {
            let need = match node.need {
                Need::Column(at) => {
                    catalog.column_position(original, &object.columns[at].name).map(Need::Column)
                }
                _ => Some(Need::Rows),
            };
            self.next.extend(need.map(|need| node.of(original, need)));
        }
    }

    fn derived_column(&mut self, node: Node, position: usize) {
        let columns = &self.databases[node.database].catalog[node.id].columns;
        if let Some(computed) = &columns[position].computed {
            // Without VIEW DEFINITION the server withholds the expression.
            self.unless_allowed_by_name(
                node.allowed_by_name,
                computed.expression.is_empty() && self.under_a_deny_rule(),
                Obstacle::Unreadable,
            );
            self.run_expressions(node, |owner| owner == Owner::Computed(position), true);
        }
        if columns[position].column_set {
            let sparse = columns.iter().enumerate().filter(|(_, column)| column.sparse);
            self.next.extend(sparse.map(|(position, _)| node.of(node.id, Need::Column(position))));
        }
    }

    fn run_expressions(&mut self, node: Node, wanted: impl Fn(Owner) -> bool, shows_columns: bool) {
        let origin = Origin {
            database: node.database,
            referrer: ReferrerKind::Reader,
            allowed_by_name: node.allowed_by_name,
        };
        for code in
            self.databases[node.database].code(node.id).iter().filter(|code| code.owner.is_some_and(&wanted))
        {
            self.unless_allowed_by_name(
                node.allowed_by_name,
                shows_columns && code.bound.incomplete && self.under_a_deny_rule(),
                Obstacle::Unreadable,
            );
            self.run(origin, code, |_| shows_columns);
        }
    }

    fn cascade_delete(&mut self, node: Node) {
        let database = self.databases[node.database];
        for &(child, key) in database.links().children(node.id) {
            let key = &database.catalog[child].foreign_keys[key];
            match key.on_delete {
                ReferentialAction::NoAction => {}
                ReferentialAction::Cascade => self.cascade(node.of(child, Need::Write(Access::Delete)), &[]),
                ReferentialAction::SetNull | ReferentialAction::SetDefault => {
                    self.cascade(node.of(child, Need::Write(Access::Update)), &key.columns);
                }
            }
        }
    }

    fn assign(&mut self, node: Node, column: &str) {
        let database = self.databases[node.database];
        let catalog = &database.catalog;
        let is_it = |name: &str| catalog.collation().same(name, column);
        for &(child, key) in database.links().children(node.id) {
            let key = &catalog[child].foreign_keys[key];
            if key.on_update != ReferentialAction::NoAction
                && key.target_columns.iter().any(|name| is_it(name))
            {
                self.cascade(node.of(child, Need::Write(Access::Update)), &key.columns);
            }
        }
        // The error for a duplicate key prints the whole key.
        let keys = catalog[node.id]
            .indexes
            .iter()
            .filter(|index| index.is_unique() && index.key_columns().any(is_it));
        let columns = keys
            .flat_map(catalog::Index::key_columns)
            .filter_map(|name| catalog.column_position(node.id, name));
        self.next.extend(columns.map(|position| node.of(node.id, Need::Column(position))));
    }

    fn cascade(&mut self, child: Node, assigned: &[String]) {
        let catalog = &self.databases[child.database].catalog;
        self.side_effects.push((child.database, child.id));
        self.need(child);
        let columns = assigned.iter().filter_map(|name| catalog.column_position(child.id, name));
        self.next.extend(columns.map(|position| child.of(child.id, Need::Assign(position))));
    }
}
