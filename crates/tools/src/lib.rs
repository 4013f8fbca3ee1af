//! Each tool's arguments, result and text form. This crate knows neither MCP nor the command line.

mod across;
mod arguments;
mod check;
mod client_arguments;
mod concurrency;
mod connections;
#[cfg(test)]
mod consumer_tests;
mod conventions;
mod describe;
mod diagnose;

mod diff;
mod discover;
mod doctor;
mod draft_policy;
mod execute;
mod explain;
mod export;
mod failure;
mod filter;
mod foreign_tools;
mod gaps;
mod groups;
mod input_schema;
mod joins;
mod knowledge;
mod lineage;
mod list_objects;
mod login_script;
mod lookup;
mod mermaid;
mod paging;
mod profile;
mod query;
mod reply;
mod resources;
mod review;
mod rows;
mod search;
mod spread;
mod status;
#[cfg(test)]
mod testing;
mod text;
mod tool;
mod toolbox;
mod values;
mod views;

pub use check::{BaselineCounts, CheckReport, CheckRequest, STANDARD_INPUT, finding_codes};
use failure::Failure;
pub use groups::GROUPS;
pub use input_schema::{Argument, Role, Shape};
pub use lineage::{RenameForm, RenameRequest};
pub use login_script::{LoginMode, LoginRequest};
pub use reply::Reply;
pub use resources::{Completions, RESOURCES, Resource};
pub use review::RISK_CODES;
pub use tool::Definition;
pub use toolbox::{INSTRUCTIONS, LEAN_INSTRUCTIONS, LEAN_WRITES, Toolbox, definitions};
pub use tsql::Diagnostic;
