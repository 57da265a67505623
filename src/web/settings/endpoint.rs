//! One endpoint: its controls, its health and its log.

use maud::{Markup, html};

use super::webhooks::{fields, name, page_of, route, status_pill};
use super::{deliveries, health_chart};
use crate::api::Call;
use crate::base::error::Result;
use crate::identity::Person;
use crate::web::parts::when;
use crate::web::render::marked;
use crate::webhooks::endpoints::Endpoint;

pub(super) fn endpoint(call: &Call<'_>, person: Person<'_>, endpoint: &Endpoint) -> Result<Markup> {
    let workspace = person.workspace().handle();
    let route = |method, action| route(method, person, &format!("endpoints/{}{action}", endpoint.id));
    let list = |words: Vec<String>| {
        html! {
            @if words.is_empty() { "All" } @else { span.tags { @for word in words { span.tag { (word) } } } }
        }
    };
    Ok(html! {
        section.card {
            header {
                h2 { (name(endpoint)) " " (status_pill(endpoint)) }
                .actions {
                    button.button.small data-key="test" data-api=(route("POST", "/test")) data-then=(page_of(workspace, "{delivery_id}", [])) {
                        "Send a test"
                    }
                    @if endpoint.disabled_reason.is_some() {
                        button.button.small.primary data-key="pause" data-api=(route("PATCH", "")) data-body=r#"{"status":"enabled"}"# data-done="Endpoint enabled" {
                            "Enable"
                        }
                    } @else {
                        button.button.small data-key="pause" data-api=(route("PATCH", "")) data-body=r#"{"status":"disabled"}"# data-done="Endpoint paused" {
                            "Pause"
                        }
                    }
                    button.button.small data-key="rotate" data-api=(route("POST", "/rotate")) data-reveal="secret" data-done="The endpoint's new secret"
                        data-confirm="A new secret signs from now on. The old one signs beside it for 24 hours, except in X-Cairn-Signature." {
                            "Rotate secret"
                        }
                    button.button.small.danger data-api=(route("DELETE", "")) data-then=(page_of(workspace, "", []))
                        data-confirm="The endpoint and its log will be deleted for good." { "Delete" }
                }
            }
            .padded {
                dl.facts {
                    dt { "URL" }
                    dd {
                        code { (marked(&endpoint.url)) "/…" } " "
                        button.button.small data-key="url" data-api=(route("GET", "")) data-reveal="url" data-done="The endpoint's URL" {
                            "Show in full"
                        }
                    }
                    dt { "Format" } dd { (endpoint.format) }
                    dt { "Events" } dd { (list(endpoint.kinds.iter().map(ToString::to_string).collect())) }
                    @if !endpoint.tags.is_empty() { dt { "Tags" } dd { (list(endpoint.tags.clone())) } }
                    @if !endpoint.share_types.is_empty() {
                        dt { "Types" } dd { (list(endpoint.share_types.iter().map(ToString::to_string).collect())) }
                    }
                    dt { "Added" }
                    dd { (when(call.app, endpoint.created_at)) @if endpoint.made_by_token { ", by a token" } }
                }
            }
        }
        (health_chart::card(call, workspace, endpoint)?)
        section.card {
            (deliveries::log(call, person, endpoint)?)
            footer {
                form.inline method="post" data-api=(route("POST", "/recover")) data-done="Sending {redelivered} again; {left_out} left out" {
                    label.field {
                        "Send again what failed or was skipped in the last"
                        select name="since" data-as="ago" {
                            option value="3600" { "hour" }
                            option value="86400" selected { "day" }
                            option value="604800" { "week" }
                            option value="31536000" { "year" }
                        }
                    }
                    button.button data-key="recover" { "Recover" }
                }
            }
        }
        details.card.fold {
            summary { h2 { "Edit" } }
            form.padded method="post" data-api=(route("PATCH", "")) data-done="Endpoint saved" {
                (fields(Some(endpoint))) button.button.primary { "Save" }
            }
        }
    })
}
