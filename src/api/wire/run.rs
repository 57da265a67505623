use std::collections::BTreeMap;
use std::io::Write;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::annotations::as_json;
use super::artifact::Provenance;
use super::redactions::Redacted;
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::runs::{self, Output, SpanTree, Status};

/// A run without its spans.
#[derive(Serialize, JsonSchema)]
pub struct Run<'a> {
    id: &'a str,
    url: String,
    mcp: String,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    token_count: u64,
    provenance: Provenance<'a>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tags: &'a [String],
    started_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended_at: Option<Time>,
    expires_at: Option<Time>,
    #[serde(flatten)]
    redacted: Redacted<'a>,
    stats: Stats<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Stats<'a> {
    wall_time_ms: u64,
    span_count: u64,
    tool_call_count: u64,
    token_count: u64,
    time_by_category_ms: &'a BTreeMap<String, u64>,
}

impl<'a> Run<'a> {
    pub fn of(app: &App, run: &'a runs::Run) -> Self {
        let (artifact, stats) = (&run.artifact, &run.stats);
        Self {
            id: &artifact.id,
            url: artifact.url(app),
            mcp: artifact.mcp_url(),
            status: run.status(),
            title: artifact.title.as_deref(),
            prompt: run.prompt.as_deref(),
            model: artifact.model.as_deref(),
            token_count: run.token_count,
            provenance: Provenance::of(artifact),
            tags: &artifact.tags,
            started_at: run.started_at,
            ended_at: run.ended_at(),
            expires_at: artifact.expires_at,
            redacted: Redacted::of(run.redactions()),
            stats: Stats {
                wall_time_ms: stats.wall_time_ms,
                span_count: stats.span_count,
                tool_call_count: stats.tool_call_count,
                token_count: run.token_count,
                time_by_category_ms: &stats.time_by_category_ms,
            },
        }
    }
}

/// A span without its children.
#[derive(Serialize, JsonSchema)]
pub struct Span<'a> {
    span_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_span_id: Option<&'a str>,
    depth: u64,
    seq: u64,
    category: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty", serialize_with = "as_json")]
    #[schemars(with = "Value")]
    args: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_ref: Option<OutputRef<'a>>,
    start_offset_ms: u64,
    duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    produced_artifact_id: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct OutputRef<'a> {
    sha256: &'a str,
    size: u64,
}

impl<'a> Span<'a> {
    pub fn of(span: &'a runs::Span) -> Self {
        let (output, output_ref) = match &span.output {
            Some(Output::Text(text)) => (Some(text.as_str()), None),
            Some(Output::Stored { sha256, extent }) => (None, Some(OutputRef { sha256, size: extent.size })),
            None => (None, None),
        };
        Self {
            span_id: &span.span_id,
            parent_span_id: span.parent_span_id.as_deref(),
            depth: span.depth,
            seq: span.seq,
            category: &span.category,
            name: span.name.as_deref(),
            tool: span.tool.as_deref(),
            args: span.args.as_deref().unwrap_or_default(),
            output,
            output_ref,
            start_offset_ms: span.start_offset_ms,
            duration_ms: span.duration_ms,
            produced_artifact_id: span.produced_artifact_id.as_deref(),
        }
    }
}

/// About how many bytes `write_run` writes.
pub fn rough_size(run: &runs::Run) -> u64 {
    run.artifact.size + 512 * run.stats.span_count
}

/// Writes a run with its tree of spans, holding only a few of them at a time.
pub fn write_run(app: &App, run: &runs::Run, out: &mut dyn Write) -> Result<()> {
    fn open_object(out: &mut dyn Write, object: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(object).map_err(|error| Error::internal("encoding a run", error))?;
        Ok(out.write_all(json.strip_suffix(b"}").unwrap_or(&json))?)
    }
    let close = |levels: u64| format!("}}{}", "]}".repeat(levels as usize));
    open_object(out, &Run::of(app, run))?;
    out.write_all(br#","spans":["#)?;
    let mut open_depth = None;
    for span in SpanTree::of(app, run)? {
        let span = span?;
        match open_depth.replace(span.depth) {
            Some(depth) if span.depth > depth => out.write_all(br#","children":["#)?,
            Some(depth) => write!(out, "{},", close(depth - span.depth))?,
            None => {}
        }
        open_object(out, &Span::of(&span))?;
    }
    Ok(write!(out, "{}]}}", open_depth.map(close).unwrap_or_default())?)
}
