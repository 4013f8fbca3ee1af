//! A label, `BREAK`, `RETURN`, `THROW` or side effect is out of place.

use catalog::LOOSE;
use foldhash::HashSet;
use tsql::Span;
use tsql::ast::{
    Expr, ExprKind, Ident, Module, ModuleBody, ModuleKind, Returns, SelectItem, Setting, Statement,
    StatementKind as K, TableSourceKind, TransactionAction,
};
use tsql::visit::{Visitor, Walk, walk_statement};

use super::{Kind, Rule};
use crate::builtins::find_expr;
use crate::checker::{Checker, Node};
use crate::queries::{each_repeat, first_select};

pub(super) const RULE: Rule = Rule { code: "control-flow", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Batch(statements) => check_labels(checker, statements),
        Node::Statement(statement) => {
            if let Some((number, span, message, help)) = problem(checker, statement) {
                checker.error(number, span, message, help);
            }
        }
        _ => {}
    }
}

fn problem<'a>(
    checker: &Checker<'a>,
    statement: &'a Statement<'a>,
) -> Option<(u32, Span, &'static str, &'static str)> {
    let span = statement.span;
    let mut outer = checker
        .ancestors
        .iter()
        .filter_map(|it| if let Node::Statement(it) = it { Some(&it.kind) } else { None });
    let module =
        outer.clone().find_map(|kind| if let K::Module(module) = kind { Some(&module.header) } else { None });
    let is_native =
        module.is_some_and(|header| Setting::find(&header.settings, "NATIVE_COMPILATION").is_some());
    let module = module.map(|header| &header.kind);
    let in_function = matches!(module, Some(ModuleKind::Function(_)));
    let is_scalar = matches!(module, Some(ModuleKind::Function(Returns::Scalar(_))));
    let is_handler = |kind: &K| matches!(kind, K::TryCatch { handler, .. } if handler.first().is_some_and(|it| it.span.start <= span.start));
    let is_subquery = |expr: &Expr| matches!(expr.kind, ExprKind::Subquery(_));
    Some(match &statement.kind {
        K::Break | K::Continue if !outer.any(|kind| matches!(kind, K::While { .. })) => {
            let number = if statement.kind == K::Break { 135 } else { 136 };
            (
                number,
                span,
                "BREAK and CONTINUE can be only inside a WHILE",
                "put the loop's body in BEGIN .. END",
            )
        }
        K::Return(Some(_)) if !is_scalar && !matches!(module, Some(ModuleKind::Procedure { .. })) => {
            (178, span, "only a procedure or a scalar function can RETURN a value", "write RETURN alone")
        }
        K::Return(None) if is_scalar => {
            (1075, span, "a scalar function must RETURN a value", "add the value")
        }
        kind if in_function && !is_native && has_side_effect(checker, kind) => (
            443,
            span,
            "a function cannot have this statement, since it has side effects",
            "use a procedure, or a table variable",
        ),
        K::Throw(arguments) if arguments.is_empty() && !outer.any(is_handler) => (
            10704,
            span,
            "THROW without arguments can be only inside CATCH",
            "give it a number, a message and a state",
        ),
        K::Print(value) => (
            1046,
            find_expr(value, false, is_subquery)?.span,
            "PRINT cannot have a subquery",
            "put its value in a variable first",
        ),
        K::Select(select)
            if in_function
                && !matches!(first_select(&select.query.body).items[..], [SelectItem::Assign { .. }, ..]) =>
        {
            (
                444,
                span,
                "a SELECT in a function cannot return rows",
                "assign to variables, or INSERT into the table that it returns",
            )
        }
        K::Module(module) => (
            455,
            missing_return(module)?,
            "a function's last statement must be RETURN",
            "add RETURN at the end, outside any IF",
        ),
        _ => return None,
    })
}

fn has_side_effect(checker: &Checker, statement: &K) -> bool {
    match statement {
        K::Print(_)
        | K::Raiserror { .. }
        | K::Throw(_)
        | K::TryCatch { .. }
        | K::Truncate { .. }
        | K::CreateTable(_) => true,
        K::Transaction { action, .. } => *action != TransactionAction::Save,
        K::Dml(dml) => {
            matches!(dml.target.kind, TableSourceKind::Table(_))
                && checker.semantics.target(dml).and_then(|it| checker.object(it)).is_some()
        }
        _ => false,
    }
}

/// The name of a function whose last statement is no `RETURN`.
fn missing_return(module: &Module) -> Option<Span> {
    let (ModuleKind::Function(_), ModuleBody::Statements(body)) = (&module.header.kind, &module.body) else {
        return None;
    };
    let mut last = body.last()?;
    while let K::Block { body, .. } = &last.kind {
        last = body.last()?;
    }
    (!matches!(last.kind, K::Return(_))).then(|| module.header.name.span())
}

fn check_labels<'a>(checker: &mut Checker<'a>, statements: &'a [Statement<'a>]) {
    let mut jumps = Jumps::default();
    statements.walk(&mut jumps);
    each_repeat(checker, jumps.labels.iter().map(|it| (&*it.value, it.span)), |checker, name, span, _| {
        checker.error(132, span, format!("label {name} is already declared"), "rename one");
    });
    let labels: HashSet<_> = jumps.labels.iter().map(|label| LOOSE.fold(&label.value)).collect();
    for goto in jumps.gotos.iter().filter(|goto| !labels.contains(&LOOSE.fold(&goto.value))) {
        let help = format!("add {}: before the statement to go to", goto.value);
        checker.error(133, goto.span, format!("this batch has no label {}", goto.value), help);
    }
}

#[derive(Default)]
struct Jumps<'a> {
    labels: Vec<&'a Ident<'a>>,
    gotos: Vec<&'a Ident<'a>>,
}

impl<'a> Visitor<'a> for Jumps<'a> {
    fn visit_statement(&mut self, statement: &'a Statement<'a>) {
        match &statement.kind {
            K::Label(label) => self.labels.push(label),
            K::Goto(label) => self.gotos.push(label),
            K::Select(_) | K::Dml(_) => {}
            _ => walk_statement(self, statement),
        }
    }
}
