//! Checks a call's arguments, and names the one that is wrong.

use serde_json::{Map, Value};

use crate::text::{self, did_you_mean};
use crate::{Argument, Failure, Role, Shape};

/// Checks a call's arguments. It accepts any spelling that can mean only one thing, such as `"10"` for a number or
/// one name for a list, since models and shells both write those. An optional argument that is blank, or a 0 that
/// means nothing, is left out: some clients make the model fill in every one.
pub(crate) fn normalized(
    known: &[&Argument],
    given: Map<String, Value>,
) -> Result<Map<String, Value>, Failure> {
    let mut arguments = Map::new();
    for (name, value) in given {
        let Some(argument) = known.iter().find(|argument| argument.name == name) else {
            return Err(unknown(known, &name));
        };
        if value.is_null() || (!argument.required && is_blank(&value)) {
            continue;
        }
        let Some(value) = coerced(&argument.shape, value) else {
            return Err(Failure::argument(format!("`{name}` must be {}.", expected(&argument.shape))));
        };
        if value != 0 || argument.role == Some(Role::Depth) {
            arguments.insert(name, value);
        }
    }
    match known.iter().find(|argument| argument.required && !arguments.contains_key(&argument.name)) {
        Some(missing) => Err(Failure::argument(format!("`{}` is required.", missing.name))),
        None => Ok(arguments),
    }
}

/// Returns whether a value is one of the ways to write nothing.
pub(crate) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => matches!(text.trim(), "" | "null"),
        Value::Array(items) => items.iter().all(|item| item == ""),
        _ => false,
    }
}

fn unknown(known: &[&Argument], name: &str) -> Failure {
    let names = || known.iter().map(|argument| argument.name.as_str());
    let hint = did_you_mean(catalog::closest(name, names().map(|name| (name, name))));
    let name = text::excerpt(name, 60);
    Failure::argument(format!("Unknown argument `{name}`.{hint} The arguments are {}.", text::list(names())))
}

fn coerced(shape: &Shape, value: Value) -> Option<Value> {
    match (shape, value) {
        (Shape::Text, value @ Value::String(_)) | (Shape::Flag, value @ Value::Bool(_)) => Some(value),
        (Shape::Text, Value::Number(number)) => Some(number.to_string().into()),
        (Shape::Choice(choices), Value::String(text)) => choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(text.trim()))
            .map(|choice| choice.as_str().into()),
        (Shape::Count, Value::Number(number)) => count(&number.to_string()),
        (Shape::Count, Value::String(text)) => count(text.trim()),
        (Shape::Flag, Value::String(text)) => stdx::parse_bool(&text).map(Value::Bool),
        (Shape::TextList, Value::Array(items)) => items
            .into_iter()
            .map(|item| coerced(&Shape::Text, item))
            .collect::<Option<Vec<_>>>()
            .map(Value::Array),
        (Shape::TextList, Value::String(text)) => {
            Some(serde_json::from_str::<Vec<String>>(&text).unwrap_or_else(|_| vec![text]).into())
        }
        (Shape::Values, Value::Object(values)) => values
            .values()
            .all(|value| !value.is_array() && !value.is_object())
            .then_some(Value::Object(values)),
        (Shape::Values, Value::String(text)) => {
            coerced(shape, Value::Object(serde_json::from_str(&text).ok()?))
        }
        _ => None,
    }
}

fn count(text: &str) -> Option<Value> {
    text.strip_suffix(".0").unwrap_or(text).parse::<u32>().ok().map(Value::from)
}

fn expected(shape: &Shape) -> String {
    match shape {
        Shape::Text => "a string".to_owned(),
        Shape::Choice(choices) => format!("one of {}", text::list(choices)),
        Shape::Count => format!("a whole number from 0 to {}", u32::MAX),
        Shape::Flag => "true or false".to_owned(),
        Shape::TextList => "a list of strings".to_owned(),
        Shape::Values => r#"an object of names and single values, such as {"id": 7}"#.to_owned(),
    }
}
