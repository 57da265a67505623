//! Artifacts as resources, which a person attaches to a conversation.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::Context;
use super::era::Era;
use super::message::Params;
use super::rpc::Fault;
use crate::api::wire;
use crate::artifacts::{self, Artifact, BinFilter, Described, File, Opened, Selection, access};
use crate::base::error::{Error, Result, Violation};
use crate::base::paging::{Page, Paged};
use crate::content::ShareType;
use crate::identity::Scope;
use crate::runs;

const PREFIX: &str = "mcp://cairn/";
const RUN_TEMPLATE: &str = "mcp://cairn/run/{id}";
/// A resource cannot be paged.
const LARGEST: u64 = 4 << 20;
/// Before the stateless era.
const RESOURCE_NOT_FOUND: i32 = -32002;
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn templates() -> Value {
    json!({"resourceTemplates": [
        {"uriTemplate": "mcp://cairn/{id}", "name": "artifact", "description": "An artifact's content, or each file of a bundle"},
        {"uriTemplate": RUN_TEMPLATE, "name": "run", "description": "A run with its spans", "mimeType": "application/json"},
    ]})
}

/// Clients list resources unasked, so a token that cannot read gets none rather than an error.
fn newest(context: &Context<'_>, cursor: Option<&str>) -> Result<Paged<Described>> {
    if !context.caller.has(Scope::ArtifactsRead) {
        return Ok(Paged { items: Vec::new(), next_cursor: None });
    }
    artifacts::bin(context.app, context.caller, &BinFilter::default(), Page::parse(None, cursor)?)
}

/// Only the newest are offered: clients fetch every page, each time that they connect.
pub fn list(context: &Context<'_>, cursor: Option<&str>) -> Result<Value> {
    let resources = newest(context, cursor)?.items.into_iter().map(|Described { artifact, .. }| {
        json!({
            "uri": artifact.mcp_url(), "name": artifact.title.as_ref().unwrap_or(&artifact.id), "size": artifact.size,
            "description": format!("{} by {} ({})", artifact.share_type, artifact.actor_id, artifact.actor_kind),
        })
    });
    Ok(json!({"resources": resources.collect::<Value>()}))
}

/// Suggests ids for the templates. The prompt has no arguments.
pub fn complete(context: &Context<'_>, params: &Params) -> Result<Value> {
    let (reference, argument) = (params.r#ref.value(), params.argument.value());
    let (template, typed) = (reference["uri"].as_str(), argument["value"].as_str().unwrap_or_default());
    let suits = |artifact: &Artifact| {
        let is_run = artifact.share_type == ShareType::Trajectory;
        template.is_some_and(|template| is_run == (template == RUN_TEMPLATE)) && artifact.id.starts_with(typed)
    };
    let found = newest(context, None)?.items.into_iter().map(|described| described.artifact).filter(suits);
    Ok(json!({"completion": {"values": found.map(|artifact| artifact.id).collect::<Value>()}}))
}

pub fn read(context: &Context<'_>, era: Era, uri: &str) -> Result<Value, Fault> {
    contents(context, uri).map(|contents| json!({"contents": contents})).map_err(|error| {
        let fault = match error {
            Error::NotFound(message) | Error::Gone(message) if era == Era::Handshake => {
                Fault::new(RESOURCE_NOT_FOUND, message)
            }
            error => Fault::of(&error, context.request_id),
        };
        fault.with_data(json!({"uri": uri}))
    })
}

fn contents(context: &Context<'_>, uri: &str) -> Result<Vec<Value>> {
    let (app, viewer) = (context.app, Some(context.caller));
    let path = uri.strip_prefix(PREFIX).ok_or_else(access::not_found)?;
    let (id, member) = match path.split_once('/') {
        Some(("run", id)) => (id, None),
        Some((id, member)) => (id, Some(percent_decode_str(member).decode_utf8_lossy())),
        None => (path, None),
    };
    let Opened { artifact, selection } = artifacts::open(app, viewer, id, member.as_deref())?;
    let of_file = |uri: String, file: &File| {
        let bytes = artifacts::read_extent(app, file.extent)?;
        Ok(content(&artifact, uri, &file.nature.media_type, file.nature.is_text, bytes))
    };
    match selection {
        Selection::File(file, _) => check_size(file.extent.size).and_then(|()| Ok(vec![of_file(uri.into(), &file)?])),
        Selection::Bundle(members) => {
            check_size(artifact.size)?;
            let uri_of = |file: &File| format!("{PREFIX}{id}/{}", utf8_percent_encode(&file.name, ESCAPED_IN_PATHS));
            members.iter().map(|file| of_file(uri_of(file), file)).collect()
        }
        Selection::Run => {
            let (run, mut json) = (runs::get(app, viewer, id)?, Vec::new());
            check_size(wire::rough_size(&run))?;
            wire::write_run(app, &run, &mut json)?;
            Ok(vec![content(&artifact, uri.into(), "application/json", true, json)])
        }
    }
}

fn check_size(size: u64) -> Result<()> {
    if size <= LARGEST {
        return Ok(());
    }
    let problem = format_args!("is over {LARGEST} bytes; read it a page at a time with the tool artifact_read");
    Err(Violation::new("the resource", "too_long", problem).too_large())
}

fn content(artifact: &Artifact, uri: String, media_type: &str, is_text: bool, bytes: Vec<u8>) -> Value {
    let provenance = wire::Provenance::of(artifact);
    let mut content = json!({"uri": uri, "mimeType": media_type, "_meta": {"cairn/provenance": provenance}});
    match str::from_utf8(&bytes) {
        Ok(text) if is_text => content["text"] = text.into(),
        _ => content["blob"] = BASE64_STANDARD.encode(bytes).into(),
    }
    content
}
