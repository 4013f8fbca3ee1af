//! The arguments do not fit a procedure's or function's parameters.

use bind::Target;
use catalog::{Module, Object, ObjectKind};
use tsql::Span;
use tsql::ast::{Execute, ExecuteTarget, Expr, ExprKind, ModuleHeader, Name, TableSourceKind};

use super::{Kind, Rule};
use crate::assignments::{parameter_of, routine};
use crate::certainty::may_never_run;
use crate::checker::{Checker, Node};
use crate::queries::{each_table, execute_of, from_clause};

pub(super) const RULE: Rule = Rule { code: "routine-arguments", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Expr(Expr { kind: ExprKind::Call(call), .. }) if !call.name.qualifier.is_empty() => {
            check_function(checker, &call.name, call.arguments.len());
        }
        _ => {
            if let Some(execute) = execute_of(node) {
                check_execute(checker, execute);
            }
        }
    }
    each_table(from_clause(node), &mut |table| match &table.kind {
        TableSourceKind::Function { name, arguments, .. } => check_function(checker, name, arguments.len()),
        TableSourceKind::Table(table) => {
            if let Some((_, object, module)) = routine(checker, &table.name)
                && matches!(object.kind, ObjectKind::InlineFunction | ObjectKind::TableFunction)
            {
                let message =
                    format!("{} is a function, and needs its arguments in parentheses", object.name);
                checker.error(216, table.name.span(), message, signature(module));
            }
        }
        _ => {}
    });
}

fn check_function(checker: &mut Checker, name: &Name, given: usize) {
    if let Some(Target::Rowset(function)) =
        checker.semantics.object(name).map(|used| &checker.bound[used].target)
    {
        return check_rowset(checker, name, function, given);
    }
    let Some((_, function, module)) = routine(checker, name) else { return };
    let is_function = matches!(
        function.kind,
        ObjectKind::ScalarFunction | ObjectKind::InlineFunction | ObjectKind::TableFunction
    );
    if is_function
        && given != module.parameters.len()
        && (module.text().is_none() || header(checker, module).is_some())
        && !may_never_run(checker)
    {
        let (number, amount) = if given < module.parameters.len() { (313, "few") } else { (8144, "many") };
        let advice = if number == 313 { "; write DEFAULT for one that has a default" } else { "" };
        let message = format!("too {amount} arguments for {}", function.name);
        checker.error(number, name.span(), message, signature(module) + advice);
    }
}

fn check_rowset(checker: &mut Checker, name: &Name, function: &str, given: usize) {
    let usage = match function {
        "STRING_SPLIT" => "write STRING_SPLIT(text, separator)",
        "GENERATE_SERIES" => "write GENERATE_SERIES(start, stop)",
        _ => return,
    };
    if !(2..=3).contains(&given) {
        let (number, amount) = if given < 2 { (313, "few") } else { (8144, "many") };
        checker.error(number, name.span(), format!("too {amount} arguments for {function}"), usage);
    }
}

fn check_execute(checker: &mut Checker, execute: &Execute) {
    let arguments = &execute.arguments;
    for argument in arguments.iter().filter(|it| it.output && matches!(it.value.kind, ExprKind::Literal(_))) {
        checker.error(179, argument.value.span, "a constant cannot be passed with OUTPUT", "pass a variable");
    }
    let mut from_named = arguments.iter().skip_while(|argument| argument.parameter.is_none());
    if let Some(unnamed) = from_named.find(|argument| argument.parameter.is_none()) {
        let message = "after one argument has a name, all that follow need one";
        return checker.error(119, unnamed.value.span, message, "write it as @name = value");
    }
    if let ExecuteTarget::Procedure(name) = &execute.target
        && let Some((_, procedure, module)) = routine(checker, name)
        && procedure.kind == ObjectKind::Procedure
        && checker.take_steps(arguments.len() * module.parameters.len())
        && let Some((number, span, message, help)) = mismatch(checker, execute, name, procedure, module)
        && !may_never_run(checker)
    {
        checker.error(number, span, message, help);
    }
}

fn mismatch(
    checker: &Checker,
    execute: &Execute,
    name: &Name,
    procedure: &Object,
    module: &Module,
) -> Option<(u32, Span, String, String)> {
    let (parameters, procedure) = (&module.parameters, &procedure.name);
    let mut given = vec![None; parameters.len()];
    for (position, argument) in execute.arguments.iter().enumerate() {
        let span = argument.parameter.as_ref().map_or(argument.value.span, |name| name.span);
        let Some(at) = parameter_of(module, position, argument) else {
            // The binder reports a name that is no parameter's.
            let number = if parameters.is_empty() { 8146 } else { 8144 };
            return argument
                .parameter
                .is_none()
                .then(|| (number, span, format!("too many arguments for {procedure}"), signature(module)));
        };
        let parameter = &parameters[at];
        if given[at].replace(&argument.value).is_some() {
            return Some((
                8143,
                span,
                format!("{} is given twice", parameter.name),
                "take one out".to_owned(),
            ));
        }
        if argument.output && !parameter.output {
            let message = format!("{} is not an OUTPUT parameter of {procedure}", parameter.name);
            return Some((
                8162,
                span,
                message,
                "take OUTPUT out, or declare the parameter with it".to_owned(),
            ));
        }
    }
    let is_left_out = |at: &usize| {
        given[*at].is_none_or(|value| value.kind == ExprKind::Default) && parameters[*at].default.is_none()
    };
    (0..parameters.len()).find(is_left_out)?;
    let header = header(checker, module)?;
    let is_required =
        |at: &usize| header.parameters[*at].default.is_none() && !header.parameters[*at].readonly;
    let missing: Vec<_> = (0..parameters.len())
        .filter(is_left_out)
        .filter(is_required)
        .map(|at| &*parameters[at].name)
        .collect();
    let message = format!("{procedure} needs a value for {}", missing.join(", "));
    Some((201, name.span(), message, format!("add {} = value", missing.first()?)))
}

/// The header of a module's text, if it has the parameters that the catalog lists. Only the text is sure to have
/// their defaults.
fn header<'m>(checker: &Checker, module: &'m Module) -> Option<ModuleHeader<'m>> {
    let options = tsql::Options { quoted_identifier: module.quoted_identifier };
    let header = tsql::parse_header(module.text()?.as_str(), options).ok()?;
    (checker.take_steps(header.span.range().len()) && header.parameters.len() == module.parameters.len())
        .then_some(header)
}

fn signature(module: &Module) -> String {
    let names: Vec<_> = module.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    if names.is_empty() { "it takes none".to_owned() } else { format!("it takes {}", names.join(", ")) }
}
