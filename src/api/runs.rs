//! Runs, and their live stream.

use schemars::JsonSchema;
use serde::Deserialize;

use super::wire::{self, SpanInput};
use super::{Call, Route, content};
use crate::app::App;
use crate::artifacts::{Draft, Follower, Visibility};
use crate::base::clock::Time;
use crate::base::error::{Error, Location, Result, Violation};
use crate::base::words::parse_number;
use crate::events::Wake;
use crate::http::{EventStream, Response, parse_json};
use crate::identity::{Principal, Scope};
use crate::runs::{self, NewRun, Output, Run, Status};

pub const ROUTES: &[Route] = &[
    ("POST", "/v1/runs", |call| write(call, create)),
    ("GET", "/v1/runs/{id}", get),
    ("POST", "/v1/runs/{id}/spans", |call| write(call, append)),
    ("POST", "/v1/runs/{id}/close", close),
    ("GET", "/v1/runs/{id}/spans/{span_id}/output", output),
    ("GET", "/v1/runs/{id}/stream", stream),
];

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunInput {
    #[schemars(with = "Option<runs::Mode>")]
    mode: Option<String>,
    title: Option<String>,
    prompt: Option<String>,
    model: Option<String>,
    #[schemars(with = "Option<u64>")]
    token_count: Option<i64>,
    #[schemars(with = "Option<Time>")]
    started_at: Option<String>,
    tags: Option<Vec<String>>,
    #[schemars(range(min = 1))]
    ttl_seconds: Option<i64>,
    #[schemars(with = "Option<Visibility>")]
    visibility: Option<String>,
    review: Option<bool>,
    reviewers: Option<Vec<String>>,
    revises: Option<String>,
    spans: Option<Vec<SpanInput>>,
}

/// A large run is streamed.
pub(super) fn with_spans(app: &App, status: u16, run: Run) -> Result<Response> {
    if wire::rough_size(&run) < 512 * 1024 {
        let mut json = Vec::new();
        return wire::write_run(app, &run, &mut json).map(|()| Response::bytes(status, "application/json", json));
    }
    let app = app.clone();
    Ok(Response::streamed("application/json", None, move |out| wire::write_run(&app, &run, out)).with_status(status))
}

/// The scope is checked first, so that no large body is read for a caller who may not write.
fn write<T: serde::de::DeserializeOwned>(
    call: &mut Call<'_>,
    answer: fn(&Call<'_>, &Principal, T) -> Result<Response>,
) -> Result<Response> {
    let (caller, limit) = (call.caller()?, call.upload_limit());
    caller.require(Scope::ArtifactsWrite)?;
    call.with_whole_body(limit, |call, bytes| {
        // What a failed export leaves must not pass for a run with nothing in it.
        if bytes.is_empty() {
            return Err(Violation::required("body").into());
        }
        let input = parse_json(&bytes)?;
        drop(bytes);
        answer(call, &caller, input)
    })
}

fn create(call: &Call<'_>, caller: &Principal, input: RunInput) -> Result<Response> {
    let draft = Draft {
        title: input.title,
        model: input.model,
        tags: input.tags.unwrap_or_default(),
        ttl_seconds: input.ttl_seconds.map(|seconds| seconds.to_string()),
        visibility: input.visibility,
        review: input.review.map(|review| review.to_string()),
        reviewers: input.reviewers.unwrap_or_default(),
        revises: input.revises,
        ..Draft::default()
    };
    let spans = SpanInput::decode_all(input.spans.unwrap_or_default())?;
    let new = NewRun {
        draft,
        mode: input.mode,
        prompt: input.prompt,
        token_count: input.token_count,
        started_at: input.started_at,
        spans,
    };
    with_spans(call.app, 201, runs::create(call.app, caller, new)?)
}

fn get(call: &mut Call<'_>) -> Result<Response> {
    with_spans(call.app, 200, runs::get(call.app, call.viewer()?.as_ref(), call.param("id"))?)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SpansInput {
    spans: Vec<SpanInput>,
}

fn append(call: &Call<'_>, caller: &Principal, SpansInput { spans }: SpansInput) -> Result<Response> {
    let run = runs::append(call.app, caller, call.param("id"), SpanInput::decode_all(spans)?)?;
    Response::json(200, &wire::Run::of(call.app, &run))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CloseInput {
    #[schemars(with = "Option<u64>")]
    token_count: Option<i64>,
}

fn close(call: &mut Call<'_>) -> Result<Response> {
    let (caller, CloseInput { token_count }) = (call.caller()?, call.json()?);
    with_spans(call.app, 200, runs::close(call.app, &caller, call.param("id"), token_count)?)
}

fn output(call: &mut Call<'_>) -> Result<Response> {
    const BYTES: &str = "application/octet-stream";
    let response = match runs::output(call.app, call.viewer()?.as_ref(), call.param("id"), call.param("span_id"))? {
        Some(Output::Stored { sha256, extent }) => content::bytes_of(call, extent, &sha256, BYTES.into(), None),
        Some(Output::Text(text)) => Response::bytes(200, BYTES, text),
        None => Response::bytes(200, BYTES, ""),
    };
    Ok(response.attachment(&format!("{}.out", call.param("span_id"))))
}

fn stream(call: &mut Call<'_>) -> Result<Response> {
    let (app, viewer, id) = (call.app.clone(), call.viewer()?, call.param("id").to_owned());
    runs::get(&app, viewer.as_ref(), &id)?;
    let last = call.request.header("Last-Event-ID").or(call.query("after").map(Into::into));
    let sent =
        last.map_or(Ok(0), |last| parse_number::<u32>("Last-Event-ID", &last).map_err(|bad| bad.at(Location::Header)))?;
    Ok(EventStream::respond(move |stream| follow(&app, viewer.as_ref(), &id, sent.into(), stream)))
}

/// Sends the spans so far, the `status`, and then each new span. It ends with the run, and its last `status`.
fn follow(app: &App, viewer: Option<&Principal>, id: &str, mut sent: u64, stream: &mut EventStream<'_>) -> Result<()> {
    let mut follower = Follower::start(app, viewer, id)?;
    let mut reported = None;
    loop {
        let (spans, run) = runs::news(&mut follower, sent)?;
        for span in &spans {
            stream.send("span", Some(span.seq as i64), &json(&wire::Span::of(span))?)?;
            sent = span.seq;
        }
        if sent < run.stats.span_count {
            continue;
        }
        if reported.replace(run.status()) != Some(run.status()) {
            stream.send("status", None, &json(&wire::Run::of(app, &run))?)?;
        }
        stream.flush()?;
        if run.status() == Status::Closed {
            return Ok(());
        }
        match follower.wait(stream.heartbeat_at()) {
            Wake::Changed => {}
            Wake::TimedOut => stream.keep_alive()?,
            Wake::Stopping => return Ok(()),
        }
    }
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::internal("encoding an event", error))
}
