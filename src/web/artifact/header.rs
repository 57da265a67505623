//! What every artifact's page opens with: what it is, who made it, and what can be done with it.

use maud::{Markup, html};

use super::{Scene, sharing};
use crate::artifacts::{Artifact, ReviewState, Visibility};
use crate::base::error::Result;
use crate::content::ShareType;
use crate::events::ActorKind;
use crate::web::parts::{avatar, icon, link_to, when};
use crate::web::render::marked;

pub fn title(artifact: &Artifact) -> &str {
    artifact.title.as_deref().or(artifact.file_name.as_deref()).unwrap_or("Untitled")
}

/// A name, and whether an agent acted under it. Only what is known to be a person goes without the mark.
pub fn maker(name: &str, kind: ActorKind) -> Markup {
    html! {
        strong { (name) }
        @match kind {
            ActorKind::Human => {}
            ActorKind::Agent => { " " span.pill.agent { (icon("agent")) "agent" } }
            ActorKind::Unknown => { " " span.pill { "unverified" } }
        }
    }
}

pub fn state_pill(state: ReviewState) -> Markup {
    html! {
        @match state {
            ReviewState::None => {}
            ReviewState::Pending => span.pill.warning { (icon("clock")) "Awaiting review" },
            ReviewState::Approved => span.pill.good { (icon("check")) "Approved" },
            ReviewState::Rejected => span.pill.bad { (icon("cross")) "Changes requested" },
            ReviewState::Superseded => span.pill { "Superseded" },
        }
    }
}

pub(super) fn header(scene: &Scene<'_>) -> Result<Markup> {
    let (app, artifact, path) = (scene.call.app, scene.artifact, scene.artifact.path());
    let has_raw = artifact.is_text || matches!(artifact.share_type, ShareType::Image | ShareType::Trajectory);
    let team = scene.team()?;
    let team_name = team.as_ref().map(|team| team.name.as_str());
    Ok(html! {
        .heading {
            h1 { (marked(title(artifact))) }
            .actions {
                button.button data-copy=(artifact.url(app)) { (icon("link")) "Copy link" }
                @if has_raw { a.button href={ (path) "/raw" } { "Raw" } }
                a.button href={ (path) "/download" } download aria-label="Download" {
                    (icon("download")) span.roomy { "Download" }
                }
                (sharing::menu(scene, team.as_ref()))
            }
        }
        .byline {
            (state(scene))
            span { (avatar(&artifact.actor_id)) " " (maker(&artifact.actor_id, artifact.actor_kind)) }
            span {
                (when(app, artifact.created_at)) " " (artifact.channel)
                @if let Some(client) = &artifact.on_behalf_of { " from " (marked(client)) }
            }
            @if let Some(model) = &artifact.model { span { "Model " (marked(model)) } }
            span {
                (icon("clock")) @if let Some(time) = artifact.expires_at {
                    " Expires " (when(app, time))
                } @else {
                    " Kept for good"
                }
            }
            span {
                @match artifact.visibility {
                    Visibility::Link => { (icon("link")) " Anyone with the link" }
                    Visibility::Private => { (icon("lock")) " Private" }
                    Visibility::Team => { (icon("lock")) " Team only" }
                }
            }
            @if !artifact.tags.is_empty() {
                span.tags {
                    @for tag in &artifact.tags {
                        a.tag href=(link_to("/", [("workspace", team_name), ("tag", Some(&**tag))])) { (tag) }
                    }
                }
            }
        }
        @if let Some(masked) = scene.described.redactions().and_then(|found| found.notice()) {
            p.notice.warning { (icon("lock")) " " (masked) }
        }
        (versions(scene))
    })
}

pub(super) fn state(scene: &Scene<'_>) -> Markup {
    html! { span #state data-live { (state_pill(scene.artifact.review_state)) } }
}

pub(super) fn versions(scene: &Scene<'_>) -> Markup {
    let (described, is_run) = (scene.described, scene.artifact.share_type == ShareType::Trajectory);
    html! {
        #versions.stack data-live {
            @if scene.artifact.was_revised() {
                p.notice.warning {
                    "There is a newer version. "
                    @if let Some(newer) = &described.revised_by {
                        a href={ "/" (newer) } { "Open it" }
                    } @else {
                        "It is not shared with you, or is gone."
                    }
                }
            }
            @if let Some(older) = &described.revises {
                p.notice {
                    "This revises " a href={ "/" (older) } { "an earlier version" } ". "
                    @if !is_run { a href={ (scene.artifact.path()) "?view=changes" } { "See what changed" } }
                }
            }
        }
    }
}
