//! The tools. Each is a type whose fields are its arguments, and whose fields' comments are written for a model.

mod annotate;
mod blocks;
mod body;
mod create;
mod list;
mod read;
mod result;
mod review;
mod runs;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::result::{ToolCall, ToolResult};
use super::message::{Params, text_param};
use super::rpc::{Fault, INVALID_PARAMS};
use super::{Context, arguments};
use crate::artifacts::parse_id;
use crate::base::error::{Error, Result, Violation, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    /// A repeat changes nothing more.
    Settles,
    /// The same, and it may then wait for a person.
    Waits,
}

trait Tool: JsonSchema + for<'a> Deserialize<'a> {
    const NAME: &str;
    const TITLE: &str;
    const EFFECT: Effect;
    const DESCRIPTION: &str;

    fn run(self, call: &ToolCall<'_>) -> Result<ToolResult>;
}

struct Entry {
    name: &'static str,
    effect: Effect,
    listing: Value,
    run: fn(Value, &ToolCall<'_>) -> Result<ToolResult>,
}

fn entry<T: Tool>() -> Entry {
    let hints = json!({
        "readOnlyHint": T::EFFECT == Effect::Reads, "idempotentHint": T::EFFECT != Effect::Adds,
        "destructiveHint": false, "openWorldHint": false,
    });
    let listing = json!({
        "name": T::NAME, "title": T::TITLE, "description": T::DESCRIPTION, "inputSchema": arguments::schema::<T>(),
        "annotations": hints,
    });
    let run = |arguments, call: &ToolCall<'_>| {
        let invalid = |error| Violation::invalid("arguments", format_args!("are not valid: {error}"));
        T::deserialize(arguments).map_err(invalid)?.run(call)
    };
    Entry { name: T::NAME, effect: T::EFFECT, listing, run }
}

static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        entry::<create::CreateArtifact>(),
        entry::<create::CreateBundle>(),
        entry::<read::Read>(),
        entry::<list::List>(),
        entry::<annotate::Comment>(),
        entry::<annotate::Comments>(),
        entry::<annotate::React>(),
        entry::<annotate::Unreact>(),
        entry::<review::AwaitReview>(),
        entry::<runs::CreateRun>(),
        entry::<runs::AppendSpans>(),
        entry::<runs::CloseRun>(),
    ]
});

fn find(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn list() -> Value {
    json!({"tools": TOOLS.iter().map(|tool| &tool.listing).collect::<Vec<_>>()})
}

pub fn may_write(name: &str) -> bool {
    find(name).is_some_and(|tool| tool.effect != Effect::Reads)
}

pub fn waits(name: &str) -> bool {
    find(name).is_some_and(|tool| tool.effect == Effect::Waits)
}

/// Whatever a model could put right comes back as the tool's own error, which clients show to it.
pub fn call(context: &Context<'_>, params: Params) -> Result<Vec<u8>, Fault> {
    let name = text_param("name", &params.name)?;
    let tool = find(name).ok_or_else(|| Fault::new(INVALID_PARAMS, format!("Unknown tool: {}", quoted(name))))?;
    let mut given = params.arguments;
    arguments::conform(&mut given, &tool.listing["inputSchema"])
        .and_then(|unknown| (tool.run)(given, &ToolCall::new(context, unknown)))
        .or_else(|error| match error {
            Error::Unauthorized(_) => Err(error),
            error => ToolResult::failure(&error, context.request_id),
        })
        .map(|result| result.encode())
        .map_err(|error| Fault::of(&error, context.request_id))
}

/// The artifact's id, url or mcp:// address.
#[derive(Deserialize, JsonSchema)]
struct Id(String);

impl Id {
    fn parse(&self) -> Result<&str> {
        let problem = || Violation::invalid("id", format_args!("{} is not an artifact's id or link", quoted(&self.0)));
        Ok(parse_id(&self.0).ok_or_else(problem)?)
    }
}
