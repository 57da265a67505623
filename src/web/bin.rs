//! The Bin: what waits for the viewer's review, and then a workspace's artifacts.

use maud::{Markup, html};

use super::artifact::{maker, state_pill, title};
use super::composer::composer;
use super::page::{self, Page};
use super::parts::{copyable, icon, link_to, when, workspace_tabs};
use super::render::marked;
use crate::api::{Call, Route};
use crate::app::App;
use crate::artifacts::{self, BinFilter, Described};
use crate::base::error::{Error, Result};
use crate::http::Response;
use crate::identity::workspaces;

pub const ROUTES: &[Route] = &[("GET", "/", |call| page::serve(call, show))];

const WAITING_SHOWN: usize = 20;
const FILTERS: [&str; 4] = ["q", "tag", "share_type", "review_state"];
const TYPES: &[(&str, &str)] = &[
    ("", "Any type"),
    ("markdown", "Markdown"),
    ("code", "Code"),
    ("image", "Images"),
    ("bundle", "Bundles"),
    ("trajectory", "Runs"),
    ("file", "Files"),
    ("gz", "Archives"),
];
const STATES: &[(&str, &str)] = &[
    ("", "Any state"),
    ("pending", "Awaiting review"),
    ("approved", "Approved"),
    ("rejected", "Changes requested"),
    ("superseded", "Superseded"),
    ("none", "No review"),
];

fn show(call: &mut Call<'_>) -> Result<Response> {
    let (app, caller) = (call.app, call.signed_in()?);
    let (person, workspace) = (caller.person()?, caller.workspace().team_name());
    let given = |name| call.query(name).map(String::from);
    let filter = BinFilter {
        tags: call.queries("tag"),
        share_type: given("share_type"),
        review_state: given("review_state"),
        query: given("q"),
    };
    // A mistyped filter is said beside the filters, where it can be mended.
    let found = match artifacts::bin(app, &caller, &filter, call.page()?) {
        Err(error) if !matches!(error, Error::Invalid(_)) => return Err(error),
        found => found,
    };
    let is_narrowed = FILTERS.iter().chain(&["cursor"]).any(|name| call.query(name).is_some());
    let waiting = if is_narrowed { Vec::new() } else { artifacts::waiting_for(app, person, WAITING_SHOWN + 1)? };
    let body = html! {
        .heading { h1 { "Bin" } (workspace_tabs("/", &workspaces::list(app, person)?, caller.workspace())) }
        @if !waiting.is_empty() {
            section.card.waiting {
                header { h2 { (icon("clock")) " Waiting for you" } }
                (rows(app, &waiting[..waiting.len().min(WAITING_SHOWN)], workspace))
                @if waiting.len() > WAITING_SHOWN {
                    footer {
                        a href=(link_to("/", [("workspace", workspace), ("review_state", Some("pending"))])) {
                            "More await review"
                        }
                    }
                }
            }
        }
        (composer(app, caller.workspace()))
        @if !is_narrowed && found.as_ref().is_ok_and(|found| found.items.is_empty()) { (first_steps(app)) } @else {
            section.card aria-label="Artifacts" {
                (filters(call, workspace))
                @match &found {
                    Err(error) => p.empty role="alert" { (super::parts::sentence(&error.to_string())) },
                    Ok(found) => {
                        @if found.items.is_empty() {
                            p.empty { "Nothing matches." }
                        } @else {
                            (rows(app, &found.items, workspace))
                        }
                        @if let Some(cursor) = found.next_cursor.map(|cursor| cursor.to_string()) {
                            @let kept = FILTERS.map(|name| (name, call.query(name)));
                            footer {
                                a.button href=(link_to("/", kept.into_iter().chain([("workspace", workspace), ("cursor", Some(&*cursor))]))) {
                                    "Older"
                                }
                            }
                        }
                    }
                }
            }
        }
    };
    Page::new("Bin", Some(&caller)).script("js/composer.js").respond(app, body)
}

fn filters(call: &Call<'_>, workspace: Option<&str>) -> Markup {
    let choice = |name: &str, label: &str, options: &[(&str, &str)]| {
        html! {
            select name=(name) aria-label=(label) {
                @for (value, text) in options {
                    option value=(value) selected[call.query(name) == Some(value)] { (text) }
                }
            }
        }
    };
    html! {
        form.actions.filters role="search" action="/" {
            @if let Some(workspace) = workspace { input type="hidden" name="workspace" value=(workspace); }
            input type="search" name="q" value=[call.query("q")] placeholder="Search" aria-label="Search";
            input name="tag" value=(call.queries("tag").join(",")) placeholder="Tag" aria-label="Tag" autocapitalize="none";
            (choice("share_type", "Type", TYPES))
            (choice("review_state", "Review state", STATES))
            button.button { "Filter" }
        }
    }
}

fn rows(app: &App, artifacts: &[Described], workspace: Option<&str>) -> Markup {
    html! {
        ul.rows.artifacts {
            @for Described { artifact, snippet, .. } in artifacts {
                li {
                    span.badge { (artifact.badge()) }
                    .grow {
                        a.row-link href=(artifact.path()) { (marked(title(artifact))) }
                        @if let Some(snippet) = snippet {
                            p.snippet {
                                @if let Some(member) = &snippet.member { code { (marked(member)) } " " }
                                @for (text, is_match) in snippet.pieces() {
                                    @if is_match { mark { (marked(text)) } } @else { (marked(text)) }
                                }
                            }
                        }
                        p.byline {
                            (state_pill(artifact.review_state))
                            span { (maker(&artifact.actor_id, artifact.actor_kind)) }
                            (when(app, artifact.created_at))
                            @if let Some(time) = artifact.expires_at { span.roomy { "expires " (when(app, time)) } }
                            @for tag in &artifact.tags {
                                a.tag href=(link_to("/", [("workspace", workspace), ("tag", Some(&**tag))])) { (tag) }
                            }
                        }
                    }
                    @if artifact.comment_count > 0 {
                        span.muted.fixed { (icon("comment")) " " (artifact.comment_count) span.unseen { " comments" } }
                    }
                }
            }
        }
    }
}

fn first_steps(app: &App) -> Markup {
    let base_url = &app.settings.base_url;
    html! {
        section.card {
            header { h2 { "Nothing here yet" } p { "Share something above, or connect the tools that will." } }
            .padded.columns {
                .stack {
                    h3 { "From a terminal" }
                    (copyable("the command to sign in", &format!("cairn login --url {base_url}")))
                    (copyable("the command to ask for a review", "cairn ask plan.md"))
                    p.muted { "The second prints a link, and waits until you approve or ask for changes." }
                }
                .stack {
                    h3 { "From an agent" }
                    (copyable("the MCP address", &format!("{base_url}/mcp")))
                    (copyable("the command for Claude Code", &format!("claude mcp add --transport http cairn {base_url}/mcp")))
                    p.muted {
                        "Any MCP client can use this address. A script can use a " a href="/settings/tokens" { "token" } "."
                    }
                }
            }
        }
    }
}
