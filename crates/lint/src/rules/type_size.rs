//! A type cannot have that length, precision or scale.

use catalog::TypeName as T;
use tsql::ast::{DataType, Declaration, Expr, ExprKind, StatementKind, TableDefinition, TypeArgument};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "type-size", kind: Kind::Error, check };

fn check(checker: &mut Checker, node: Node) {
    let check_table = |checker: &mut Checker, table: &TableDefinition| {
        table
            .columns
            .iter()
            .filter_map(|it| it.data_type.as_ref())
            .for_each(|it| check_type(checker, it, false));
    };
    match node {
        Node::Expr(Expr { kind: ExprKind::Cast(cast), .. }) => check_type(checker, &cast.data_type, true),
        Node::Statement(statement) => match &statement.kind {
            StatementKind::Declare(declarations) => {
                for declaration in declarations {
                    match declaration {
                        Declaration::Scalar { data_type, .. } => check_type(checker, data_type, false),
                        Declaration::Table { definition, .. } => check_table(checker, definition),
                    }
                }
            }
            StatementKind::CreateTable(create) => check_table(checker, &create.definition),
            StatementKind::Module(module) => {
                module.header.parameters.iter().for_each(|it| check_type(checker, &it.data_type, false));
            }
            _ => {}
        },
        _ => {}
    }
}

fn check_type(checker: &mut Checker, written: &DataType, is_cast: bool) {
    use TypeArgument::Number;
    if written.arguments.is_empty() || !written.name.qualifier.is_empty() {
        return;
    }
    let Some(name) = T::parse(&written.name.name.value) else { return };
    let (number, limit, help) = match (name, &written.arguments[..]) {
        (T::Char | T::VarChar | T::Binary | T::VarBinary, [Number(8001..)]) => {
            (131, "a length over 8000", "use a (max) type")
        }
        (T::NChar | T::NVarChar, [Number(length @ 4001..)]) => {
            (if is_cast || *length > 8000 { 131 } else { 2717 }, "a length over 4000", "use nvarchar(max)")
        }
        (T::Decimal | T::Numeric, [Number(39..), ..]) => {
            (if is_cast { 2717 } else { 2750 }, "a precision over 38", "use at most 38")
        }
        (T::Decimal | T::Numeric, [Number(precision), Number(scale)]) if scale > precision => (
            192,
            "a scale over its precision",
            "the first number counts all digits, and the second those after the point",
        ),
        (T::Bit | T::TinyInt | T::SmallInt | T::Int | T::BigInt | T::Money | T::Date | T::DateTime, _) => {
            (if is_cast { 291 } else { 2716 }, "a size", "take the parentheses out")
        }
        _ => return,
    };
    checker.error(number, written.span, format!("{} cannot have {limit}", name.as_str()), help);
}
