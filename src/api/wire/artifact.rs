use std::borrow::Cow;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::redactions::Redacted;
use crate::app::App;
use crate::artifacts::{self, Described, File, ReviewState, Visibility};
use crate::base::clock::{Time, roughly};
use crate::base::paging::Paged;
use crate::content::ShareType;
use crate::events::{ActorKind, Channel};
use crate::search;

#[derive(Serialize, JsonSchema)]
pub struct Artifact<'a> {
    id: &'a str,
    url: String,
    mcp: String,
    share_type: ShareType,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    size: u64,
    media_type: &'a str,
    previewable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    checksum: Option<&'a str>,
    badge: Cow<'static, str>,
    provenance: Provenance<'a>,
    visibility: Visibility,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tags: &'a [String],
    reaction_count: u64,
    comment_count: u64,
    pin_count: u64,
    created_at: Time,
    expires_at: Option<Time>,
    expires_in: String,
    expires_in_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    members: Vec<Member<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    review_state: Option<ReviewState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revises: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revised_by: Option<&'a str>,
    #[serde(flatten)]
    redacted: Redacted<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<Snippet<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Snippet<'a> {
    field: search::Field,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    text: &'a str,
    /// Each as `start` and `end`, in code points.
    matches: Vec<Range<usize>>,
}

impl<'a> Snippet<'a> {
    fn of(snippet: &'a search::Snippet) -> Self {
        let matches = snippet.positions().collect();
        Self { field: snippet.field, member: snippet.member.as_deref(), text: &snippet.text, matches }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Provenance<'a> {
    actor: &'a str,
    actor_kind: ActorKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_behalf_of: Option<&'a str>,
    channel: Channel,
    captured_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Member<'a> {
    name: &'a str,
    size: u64,
    media_type: &'a str,
    checksum: &'a str,
}

impl<'a> Provenance<'a> {
    pub fn of(artifact: &'a artifacts::Artifact) -> Self {
        Self {
            actor: &artifact.actor_id,
            actor_kind: artifact.actor_kind,
            on_behalf_of: artifact.on_behalf_of.as_deref(),
            channel: artifact.channel,
            captured_at: artifact.created_at,
            model: artifact.model.as_deref(),
        }
    }
}

impl<'a> Member<'a> {
    fn of(file: &'a File) -> Self {
        Self { name: &file.name, size: file.extent.size, media_type: &file.nature.media_type, checksum: &file.checksum }
    }
}

impl<'a> Artifact<'a> {
    pub fn of(app: &App, described: &'a Described) -> Self {
        let artifact = &described.artifact;
        let life = artifact.expires_at.map(|expires_at| expires_at.since(app.clock.now()));
        Self {
            id: &artifact.id,
            url: artifact.url(app),
            mcp: artifact.mcp_url(),
            share_type: artifact.share_type,
            title: artifact.title.as_deref(),
            size: artifact.size,
            media_type: &artifact.media_type,
            previewable: artifact.is_previewable(app),
            checksum: artifact.checksum.as_deref(),
            badge: artifact.badge(),
            provenance: Provenance::of(artifact),
            visibility: artifact.visibility,
            tags: &artifact.tags,
            reaction_count: artifact.reaction_count,
            comment_count: artifact.comment_count,
            pin_count: artifact.pin_count,
            created_at: artifact.created_at,
            expires_at: artifact.expires_at,
            expires_in: life.map_or_else(|| "never".into(), |life| format!("in {}", roughly(life))),
            expires_in_seconds: life.map(|life| life.as_secs()),
            members: described.members.iter().map(Member::of).collect(),
            review_state: Some(artifact.review_state).filter(|&state| state != ReviewState::None),
            revises: described.revises.as_deref(),
            revised_by: described.revised_by.as_deref(),
            redacted: Redacted::of(described.redactions()),
            snippet: described.snippet.as_ref().map(Snippet::of),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Bin<'a> {
    artifacts: Vec<Artifact<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

impl<'a> Bin<'a> {
    pub fn of(app: &App, page: &'a Paged<Described>) -> Self {
        Self {
            artifacts: page.items.iter().map(|described| Artifact::of(app, described)).collect(),
            next_cursor: super::cursor(page.next_cursor),
        }
    }
}
