//! A tool's subcommand, made from its definition. The toolbox checks the values, as it does for MCP.

use std::io::Read;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches};
use serde_json::{Map, Value};
use tools::{Argument, Definition, Role, Shape};

const OPERAND: &str = "operand";
pub(super) const PLAN_FILE: &str = "plan_file";

pub(super) fn subcommand(tool: &Definition) -> clap::Command {
    let mut command = clap::Command::new(tool.name).about(tool.description.trim_end_matches('.'));
    if tool.name.contains('_') {
        command = command.alias(tool.name.replace('_', "-"));
    }
    for argument in &tool.arguments {
        let is_operand = Some(argument.name.as_str()) == tool.operand;
        command = command.arg(flag(argument).hide(is_operand));
        if is_operand {
            command = command.arg(valued(Arg::new(OPERAND), argument).conflicts_with(argument.name.clone()));
        }
    }
    // `--file` is not an argument of the tool, since an agent must not have files opened.
    if tool.name == "explain" {
        let file =
            Arg::new(PLAN_FILE).long("file").value_name("PLAN").value_parser(clap::value_parser!(PathBuf));
        let help = "Or a saved plan, estimated or actual, with no database";
        let others = tool.arguments.iter().filter(|argument| argument.role != Some(Role::Target));
        let others = others.map(|argument| argument.name.clone()).chain([OPERAND.to_owned()]);
        command = command.arg(file.help(help).conflicts_with_all(others));
    }
    command
}

pub(super) fn arguments(tool: &Definition, matches: &ArgMatches) -> Result<Map<String, Value>, clap::Error> {
    let mut arguments = Map::new();
    for argument in &tool.arguments {
        let operand =
            (Some(argument.name.as_str()) == tool.operand).then(|| matches.get_many(OPERAND)).flatten();
        let Some(values) = operand.or_else(|| matches.get_many::<String>(&argument.name)) else { continue };
        let mut values: Vec<String> = values.cloned().collect();
        let value = match argument.shape {
            Shape::TextList => values.into(),
            _ if argument.role == Some(Role::Sql) && values == ["-"] => standard_input()?.into(),
            _ => values.swap_remove(0).into(),
        };
        arguments.insert(argument.name.clone(), value);
    }
    Ok(arguments)
}

fn flag(argument: &Argument) -> Arg {
    // The option `--schema` already names schema files.
    let long = if argument.role == Some(Role::Schema) {
        "in-schema".to_owned()
    } else {
        argument.name.replace('_', "-")
    };
    let mut flag = valued(Arg::new(argument.name.clone()).long(long), argument);
    if argument.name.contains('_') {
        flag = flag.alias(argument.name.clone());
    }
    match argument.shape {
        Shape::Flag => {
            flag.action(ArgAction::Set).value_parser(["true"]).num_args(0).default_missing_value("true")
        }
        Shape::Text => flag.allow_hyphen_values(true),
        _ => flag,
    }
}

fn valued(arg: Arg, argument: &Argument) -> Arg {
    let note = match &argument.shape {
        Shape::Choice(choices) => Some(choices.join(", ")),
        Shape::Values => Some(r#"such as {"id": 7}"#.to_owned()),
        _ if argument.role == Some(Role::Sql) => Some("- reads standard input".to_owned()),
        _ => None,
    };
    let help: Vec<_> =
        argument.description.clone().into_iter().chain(note.map(|note| format!("[{note}]"))).collect();
    let arg = arg.value_name(argument.name.to_uppercase()).help(help.join(" "));
    if argument.shape == Shape::TextList { arg.action(ArgAction::Append).num_args(1..) } else { arg }
}

/// Reads SQL by its byte order mark, else as UTF-8. Its line ends stay, since a literal may hold them.
fn standard_input() -> Result<String, clap::Error> {
    let failure = |cause| clap::Error::raw(ErrorKind::Io, format!("cannot read standard input: {cause}\n"));
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map_err(|error| failure(error.to_string()))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(failure(format!("it is not valid {}; save it as UTF-8", encoding.name()))),
    }
}
