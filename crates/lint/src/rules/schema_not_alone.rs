//! The text is not T-SQL.
//!
//! The parser gives most of these errors. This rule adds that `CREATE SCHEMA` takes a whole batch: the parser reads
//! on after it, so that such a script still loads.

use tsql::ast::{Statement, StatementKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "syntax", kind: Kind::Error, check };

fn check(checker: &mut Checker, node: Node) {
    if let Node::Batch([Statement { kind: StatementKind::CreateSchema(_), .. }, next, ..]) = node {
        checker.error(
            156,
            next.span,
            "no statement can follow CREATE SCHEMA in its batch",
            "put GO before this one",
        );
    }
}
