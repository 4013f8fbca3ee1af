//! A procedure executes a text parameter as SQL, with no quoting.
//!
//! It is followed through variables. `QUOTENAME`, doubled quotes, a parameter of `sp_executesql`, a number, and a
//! text that an `IF` tests against a list, a pattern or a table get no warning.

use std::collections::{BTreeMap, BTreeSet};

use bind::semantics::Definition;
use tsql::ast::{
    Comparison, Declaration, Execute, ExecuteTarget, Expr, ExprKind, Ident, ModuleBody, Predicate,
    PredicateKind, QueryBody, SelectItem, Statement, StatementKind,
};
use tsql::visit::{self, Visitor, Walk};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::syntax::{call_of, integer, is_column};

pub(super) const RULE: Rule = Rule { code: "sql-injection", kind: Kind::Unsafe, check };

/// The functions whose result holds the text of their arguments.
#[rustfmt::skip]
const KEEP_TEXT: &[&str] = &[
    "COALESCE", "CONCAT", "CONCAT_WS", "FORMATMESSAGE", "ISNULL", "LEFT", "LOWER", "LTRIM", "NULLIF", "REPLACE",
    "RIGHT", "RTRIM", "STUFF", "SUBSTRING", "TRIM", "UPPER",
];

/// The functions with which a condition tests that a text is a name or a number.
#[rustfmt::skip]
const TEST_TEXT: &[&str] =
    &["COL_LENGTH", "DB_ID", "ISDATE", "ISNUMERIC", "OBJECT_ID", "PATINDEX", "SCHEMA_ID", "SUSER_ID", "USER_ID"];

/// The system procedures that run their first argument.
const RUN_SQL: &[&str] = &["sp_executesql", "sp_sqlexec", "sp_msforeachdb", "sp_msforeachtable"];

/// The parameters whose text a value may hold.
type Origins<'a> = BTreeSet<&'a str>;

/// Follows parameters through a procedure's variables, statement by statement.
struct Taint<'c, 'a> {
    checker: &'c mut Checker<'a>,
    /// The variables that can hold text, by their names in lower case, as in the fields below.
    texts: BTreeSet<String>,
    tainted: BTreeMap<String, Origins<'a>>,
    /// The parameters that the code has tested, or has quoted in place. Either may be done under any condition.
    vetted: BTreeSet<String>,
    is_in_loop: bool,
}

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Statement(Statement { kind: StatementKind::Module(module), .. }) = node else { return };
    let ModuleBody::Statements(body) = &module.body else { return };
    if checker.semantics.executed.is_empty() && checker.bound.opaque_sql.is_empty() {
        return;
    }
    let variables = checker.semantics.variables.iter();
    let texts = variables.filter(|it| it.data_type.is_some_and(|it| it.name.is_text()));
    let texts: BTreeSet<_> = texts.map(|it| it.name.to_lowercase()).collect();
    let parameters =
        module.header.parameters.iter().map(|it| (key(&it.name), Origins::from([&*it.name.value])));
    let tainted = parameters.filter(|(name, _)| texts.contains(name)).collect();
    body.walk(&mut Taint { checker, texts, tainted, vetted: BTreeSet::new(), is_in_loop: false });
}

fn key(variable: &Ident) -> String {
    variable.value.to_lowercase()
}

impl<'a> Taint<'_, 'a> {
    fn origins(&self, value: &'a Expr<'a>) -> Origins<'a> {
        let of =
            |parts: &mut dyn Iterator<Item = &'a Expr<'a>>| parts.flat_map(|it| self.origins(it)).collect();
        if self.checker.type_name(value).is_some_and(|it| !it.is_text()) {
            return Origins::new();
        }
        match &value.kind {
            ExprKind::Variable(name) => {
                let origins = self.tainted.get(&key(name)).cloned().unwrap_or_default();
                if self.checker.take_steps(origins.len()) { origins } else { Origins::new() }
            }
            ExprKind::Parenthesized(inner) | ExprKind::Collate { value: inner, .. } => self.origins(inner),
            ExprKind::Cast(cast) => self.origins(&cast.value),
            ExprKind::Binary { first, rest } => {
                of(&mut [&**first].into_iter().chain(rest.iter().map(|(_, it)| it)))
            }
            ExprKind::SimpleCase { branches, otherwise, .. } => {
                of(&mut branches.iter().map(|(_, then)| then).chain(otherwise.as_deref()))
            }
            ExprKind::SearchedCase { branches, otherwise } => {
                let mut origins = of(&mut branches.iter().map(|(_, then)| then).chain(otherwise.as_deref()));
                for (tested, _) in branches.iter().flat_map(|(condition, _)| tested_in(condition)) {
                    origins.retain(|origin| !tested.is(origin));
                }
                origins
            }
            _ => match call_of(value, KEEP_TEXT)
                .map(|call| (call.name.name.is("REPLACE"), &call.arguments[..]))
            {
                Some((true, [_, old, new])) if self.may_be_a_delimiter(old) => self.origins(new),
                Some((true, [text, _, new])) => of(&mut [text, new].into_iter()),
                Some((_, arguments)) => of(&mut arguments.iter()),
                None => Origins::new(),
            },
        }
    }

    /// Whether what `REPLACE` looks for may be the quote or bracket that would end a string or a name.
    fn may_be_a_delimiter(&self, old: &Expr) -> bool {
        let code = call_of(old, &["CHAR", "NCHAR"]).and_then(|call| integer(call.arguments.first()?));
        let is_variable =
            matches!(self.checker.semantics.expression(old).definition, Some(Definition::Variable(_)));
        matches!(old.as_string(), Some("'" | "]" | "\"")) || code == Some(39) || is_variable
    }

    fn assign(&mut self, variable: &Ident, appends: bool, value: &'a Expr<'a>) {
        let (name, mut origins) = (key(variable), self.origins(value));
        let before = self.tainted.remove(&name).unwrap_or_default();
        if appends {
            origins.extend(before);
        } else if origins.is_empty() && self.checker.quote(value.span).to_lowercase().contains(&name) {
            self.vetted.insert(name.clone());
        }
        if !origins.is_empty() && self.texts.contains(&name) {
            self.tainted.insert(name, origins);
        }
    }

    /// Follows branches of which one runs, each from the same start. With no `ELSE`, the last has no statement.
    fn branches(
        &mut self,
        branches: impl Iterator<Item = (Option<&'a Predicate<'a>>, Option<&'a Statement<'a>>)>,
    ) {
        let (mut start, mut merged) = (self.tainted.clone(), BTreeMap::<_, Origins>::new());
        for (condition, body) in branches {
            if !self.checker.take_steps(start.values().map(Origins::len).sum()) {
                break;
            }
            self.tainted.clone_from(&start);
            for (variable, is_validation) in condition.into_iter().flat_map(tested_in) {
                // A branch for the texts that fail a test protects later code only if it stops or replaces them.
                if condition.is_some_and(is_negated) && body.is_some_and(|body| !rejects(body, variable)) {
                    start.remove(&key(variable));
                    continue;
                }
                let origins = self.tainted.remove(&key(variable)).filter(|_| is_validation);
                self.vetted.extend(origins.into_iter().flatten().map(str::to_lowercase));
            }
            if let Some(body) = body {
                body.walk(self);
            }
            for (name, origins) in std::mem::take(&mut self.tainted) {
                merged.entry(name).or_default().extend(origins);
            }
        }
        self.tainted = merged;
    }

    fn execute(&mut self, execute: &'a Execute<'a>) {
        let parts: Vec<_> = match &execute.target {
            ExecuteTarget::Text(parts) => parts.iter().collect(),
            ExecuteTarget::Procedure(name) if RUN_SQL.iter().any(|it| name.name.is(it)) => {
                execute.arguments.iter().take(1).map(|argument| &argument.value).collect()
            }
            _ => Vec::new(),
        };
        for part in parts {
            let mut origins = self.origins(part);
            origins.retain(|origin| !self.vetted.contains(&origin.to_lowercase()));
            if !origins.is_empty() {
                let names = Vec::from_iter(origins).join(", ");
                self.checker.warn(
                    part.span,
                    format!("the text of {names} is executed unquoted, so a caller can run any SQL"),
                    "pass a value as a parameter of sp_executesql, and put a name through QUOTENAME",
                );
            }
        }
        for argument in execute.arguments.iter().filter(|argument| argument.output) {
            if let ExprKind::Variable(variable) = &argument.value.kind {
                self.tainted.remove(&key(variable));
            }
        }
    }
}

impl<'a> Visitor<'a> for Taint<'_, 'a> {
    fn visit_statement(&mut self, statement: &'a Statement<'a>) {
        match &statement.kind {
            StatementKind::Declare(declarations) => {
                for declaration in declarations {
                    if let Declaration::Scalar { name, value: Some(value), .. } = declaration {
                        self.assign(name, false, value);
                    }
                }
            }
            StatementKind::SetVariable(set) if let Some(value) = &set.value => {
                self.assign(&set.variable, set.operator.is_some(), value);
            }
            StatementKind::Cursor(fetch) => {
                fetch.into.iter().for_each(|it| _ = self.tainted.remove(&key(it)));
            }
            StatementKind::If { branches, otherwise } => {
                let branches = branches.iter().map(|(condition, then)| (Some(condition), Some(then)));
                self.branches(branches.chain([(None, otherwise.as_deref())]));
            }
            StatementKind::While { body, .. } => {
                // A second round of the outermost loop sees what the first has left.
                let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
                for _ in 0..if was_in_loop { 1 } else { 2 } {
                    self.branches([(None, Some(&**body)), (None, None)].into_iter());
                }
                self.is_in_loop = was_in_loop;
            }
            StatementKind::Execute(execute) => self.execute(execute),
            StatementKind::Dml(dml)
                if let tsql::ast::DmlAction::Insert {
                    source: tsql::ast::InsertSource::Execute(execute),
                    ..
                } = &dml.action =>
            {
                self.execute(execute);
            }
            _ => visit::walk_statement(self, statement),
        }
    }

    fn visit_select_item(&mut self, item: &'a SelectItem<'a>) {
        if let SelectItem::Assign { variable, operator, value } = item {
            self.assign(variable, operator.is_some(), value);
        }
    }
}

/// Whether a condition is `NOT IN` or `NOT EXISTS`, and so holds for the texts that a list lacks.
fn is_negated(condition: &Predicate) -> bool {
    match &condition.kind {
        PredicateKind::Parenthesized(inner) => is_negated(inner),
        PredicateKind::Not(inner) => matches!(inner.kind, PredicateKind::Exists(_)),
        PredicateKind::InList { negated, .. } | PredicateKind::InQuery { negated, .. } => *negated,
        _ => false,
    }
}

/// Whether a branch may end the procedure, or gives the variable another value.
fn rejects(branch: &Statement, variable: &Ident) -> bool {
    use StatementKind as S;
    let assigns =
        |item: &SelectItem| matches!(item, SelectItem::Assign { variable: it, .. } if it.is(&variable.value));
    match &branch.kind {
        S::Block { body, .. } => body.iter().any(|statement| rejects(statement, variable)),
        S::SetVariable(set) => set.variable.is(&variable.value),
        S::Select(select) => {
            matches!(&select.query.body, QueryBody::Select(it) if it.items.iter().any(assigns))
        }
        S::Return(_) | S::Throw(_) | S::Raiserror { .. } | S::Goto(_) | S::If { .. } => true,
        _ => false,
    }
}

/// Returns the variables whose text a condition tests. Each comes with whether the test is a validation, which code
/// relies on from there on, and not a comparison with one value, which holds only within its branch.
fn tested_in<'a>(condition: &'a Predicate<'a>) -> Vec<(&'a Ident<'a>, bool)> {
    struct Tested<'a>(Vec<(&'a Ident<'a>, bool)>);

    impl<'a> Tested<'a> {
        fn add(&mut self, value: &'a Expr<'a>, is_validation: bool) {
            match &value.unparenthesized().kind {
                ExprKind::Variable(variable) => self.0.push((variable, is_validation)),
                _ => call_of(value, KEEP_TEXT)
                    .into_iter()
                    .flat_map(|it| &it.arguments)
                    .for_each(|it| self.add(it, is_validation)),
            }
        }
    }

    impl<'a> Visitor<'a> for Tested<'a> {
        fn visit_predicate(&mut self, predicate: &'a Predicate<'a>) {
            match &predicate.kind {
                PredicateKind::Compare { left, operator, right } => {
                    for (value, other) in [(left, right), (right, left)] {
                        let is_word = other.as_string().is_some_and(|it| !it.trim().is_empty());
                        if *operator == Comparison::Equal && (is_word || is_column(other)) {
                            self.add(value, !is_word);
                        }
                    }
                }
                PredicateKind::InList { value, .. } | PredicateKind::InQuery { value, .. } => {
                    self.add(value, true);
                }
                PredicateKind::Like { value, pattern, .. }
                    if pattern.as_string().is_some_and(|it| it.contains(['[', '\''])) =>
                {
                    self.add(value, true);
                }
                _ => {}
            }
            visit::walk_predicate(self, predicate);
        }

        fn visit_expr(&mut self, expr: &'a Expr<'a>) {
            call_of(expr, TEST_TEXT)
                .into_iter()
                .flat_map(|call| &call.arguments)
                .for_each(|it| self.add(it, true));
            visit::walk_expr(self, expr);
        }
    }

    let mut tested = Tested(Vec::new());
    condition.walk(&mut tested);
    tested.0
}
