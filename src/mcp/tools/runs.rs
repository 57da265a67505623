//! Recording a run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::create::{Sharing, next_step};
use super::result::masking;
use super::{Effect, Id, Tool, ToolCall, ToolResult};
use crate::api::wire;
use crate::base::error::{Error, Result};
use crate::runs::{self, NewRun, NewSpan, Run, Status};

/// A larger run is not repeated to the model that has just sent it.
const LARGEST_ECHO: u64 = 8 * 1024;

#[derive(Deserialize, JsonSchema)]
struct Span {
    /// Unique in the run.
    span_id: String,
    /// The span that it is part of.
    parent_span_id: Option<String>,
    /// Such as turn, reason, read, write, exec or net.
    category: String,
    /// What the step was for.
    name: Option<String>,
    /// The tool that was called.
    tool: Option<String>,
    /// The tool's arguments.
    args: Option<Map<String, Value>>,
    /// What came of it, as plain text.
    #[serde(default)]
    output: String,
    /// From the run's start.
    #[serde(default)]
    start_offset_ms: i64,
    #[serde(default)]
    duration_ms: i64,
    /// An artifact that the step shared.
    produced_artifact_id: Option<String>,
}

fn new_spans(spans: Vec<Span>) -> Vec<NewSpan> {
    let new = |span: Span| NewSpan {
        output: span.output.into_bytes(),
        args: span.args.map(|args| Value::Object(args).to_string()),
        span_id: span.span_id,
        parent_span_id: span.parent_span_id,
        category: span.category,
        name: span.name,
        tool: span.tool,
        start_offset_ms: span.start_offset_ms,
        duration_ms: span.duration_ms,
        produced_artifact_id: span.produced_artifact_id,
    };
    spans.into_iter().map(new).collect()
}

fn with_spans(call: &ToolCall<'_>, run: &Run) -> Result<ToolResult> {
    let is_open = run.status() == Status::Open;
    let note = is_open.then(|| "The run is open: add to it with run_append_spans, and end it with run_close.".into());
    let notes = masking(run.redactions()).into_iter().chain(note).chain(next_step(&run.artifact));
    if wire::rough_size(run) > LARGEST_ECHO {
        let where_to_read = "Its spans are left out here; artifact_read gives them.".into();
        return call.answer(&wire::Run::of(call.app, run), notes.chain([where_to_read]));
    }
    let mut json = Vec::new();
    wire::write_run(call.app, run, &mut json)?;
    let whole: BTreeMap<&str, &RawValue> =
        serde_json::from_slice(&json).map_err(|error| Error::internal("reading a run back", error))?;
    call.answer(&whole, notes)
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateRun {
    /// batch (default) records finished work in this one call. open starts a run that people can watch as it grows.
    #[schemars(extend("enum" = ["batch", "open"]))]
    mode: Option<String>,
    /// The task that you were given.
    prompt: Option<String>,
    token_count: Option<i64>,
    /// In RFC 3339. By default, now.
    started_at: Option<String>,
    /// The steps, as a flat list in any order.
    #[serde(default)]
    spans: Vec<Span>,
    #[serde(flatten)]
    sharing: Sharing,
}

impl Tool for CreateRun {
    const NAME: &str = "run_create";
    const TITLE: &str = "Record a run";
    const EFFECT: Effect = Effect::Adds;
    const DESCRIPTION: &str = "Record how you did a task, as a timeline of steps (spans) with their tool calls and \
        outputs, and get a url. Use it when a person wants to see or audit the work itself rather than its result.";

    fn run(self, call: &ToolCall<'_>) -> Result<ToolResult> {
        let Self { mode, prompt, token_count, started_at, spans, sharing } = self;
        let new =
            NewRun { draft: sharing.into_draft(), mode, prompt, token_count, started_at, spans: new_spans(spans) };
        with_spans(call, &runs::create(call.app, call.caller, new)?)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct AppendSpans {
    id: Id,
    /// The new steps. A parent is among them, or already in the run.
    spans: Vec<Span>,
}

impl Tool for AppendSpans {
    const NAME: &str = "run_append_spans";
    const TITLE: &str = "Add steps to a run";
    const EFFECT: Effect = Effect::Settles;
    const DESCRIPTION: &str =
        "Add steps to a run that you created with mode=open. Sending the same spans again is safe.";

    fn run(self, call: &ToolCall<'_>) -> Result<ToolResult> {
        let run = runs::append(call.app, call.caller, self.id.parse()?, new_spans(self.spans))?;
        call.answer(&wire::Run::of(call.app, &run), masking(run.redactions()))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CloseRun {
    id: Id,
    /// The total for the whole run.
    token_count: Option<i64>,
}

impl Tool for CloseRun {
    const NAME: &str = "run_close";
    const TITLE: &str = "Close a run";
    const EFFECT: Effect = Effect::Settles;
    const DESCRIPTION: &str =
        "End an open run when the task is over. It then takes no more spans, and can be reviewed.";

    fn run(self, call: &ToolCall<'_>) -> Result<ToolResult> {
        with_spans(call, &runs::close(call.app, call.caller, self.id.parse()?, self.token_count)?)
    }
}
