//! The owner's controls.

use maud::{Markup, html};

use super::Scene;
use crate::artifacts::{ReviewState, Visibility};
use crate::identity::workspaces::Workspace;
use crate::web::parts::{icon, lifetimes};

pub(super) fn menu(scene: &Scene<'_>, team: Option<&Workspace>) -> Markup {
    let (app, artifact) = (scene.call.app, scene.artifact);
    if !scene.described.viewer_owns || scene.person().is_none() {
        return html! {};
    }
    let (narrow, narrow_name) =
        team.map_or((Visibility::Private, "Only you".into()), |team| (Visibility::Team, format!("Only {}", team.name)));
    let route = |method: &str, action: &str| format!("{method} /v1/artifacts/{}{action}", artifact.id);
    let (here, is_retained) = (scene.link([]), artifact.expires_at.is_none());
    html! {
        details.menu {
            summary.button { "Manage" (icon("down")) }
            .menu-items.sharing {
                form.inline method="post" data-api=(route("PATCH", "/policy")) data-then=(here) {
                    label.field {
                        "Who can open it"
                        select name="visibility" {
                            option value=(Visibility::Link) { "Anyone with the link" }
                            option value=(narrow) selected[artifact.visibility == narrow] { (narrow_name) }
                        }
                    }
                    button.button { "Save" }
                }
                form.inline method="post" data-api=(if is_retained { route("POST", "/release") } else { route("PATCH", "/ttl") }) data-then=(here) {
                    label.field { "Expires in" select name="ttl_seconds" data-as="number" { (lifetimes(app)) } }
                    button.button { "Set" }
                }
                @if !is_retained { button data-api=(route("POST", "/retain")) data-then=(here) { "Keep for good" } }
                @if artifact.review_state == ReviewState::None && !artifact.is_open_run() && !artifact.was_revised() {
                    button data-api=(route("POST", "/review")) data-then=(here) { "Ask for a review" }
                }
                button data-api=(route("POST", "/rotate")) data-then=(artifact.path().replace(&artifact.id, "{id}"))
                    data-confirm="The present link will stop working, and any approval will be withdrawn." {
                        "Replace the link"
                    }
                button.danger data-api=(route("DELETE", "")) data-then="/"
                    data-confirm="The artifact and its comments will be deleted for good." { "Delete" }
            }
        }
    }
}
