//! A workspace's endpoints, and the form that adds or changes one.

use maud::{Markup, html};

use super::{Section, deliveries, endpoint};
use crate::api::Call;
use crate::app::App;
use crate::base::error::Result;
use crate::content::ShareType;
use crate::events::Kind;
use crate::identity::workspaces::{self, Role};
use crate::identity::{Person, Principal};
use crate::web::parts::{count, icon, link_to, workspace_tabs};
use crate::web::render::marked;
use crate::webhooks::Format;
use crate::webhooks::endpoints::{self, Endpoint};
use crate::webhooks::health::{self, Attempts};

pub const SECTION: Section = Section { slug: "webhooks", title: "Webhooks", for_operators: false, render };

const PATH: &str = "/settings/webhooks";
const NOTICES_SHOWN: usize = 3;

/// The page of an endpoint or a delivery, or with an empty `item` the list.
pub(super) fn page_of<'a>(
    workspace: &'a str,
    item: &str,
    more: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
) -> String {
    let path = if item.is_empty() { PATH.into() } else { format!("{PATH}/{item}") };
    link_to(&path, [("workspace", Some(workspace).filter(|handle| *handle != "me"))].into_iter().chain(more))
}

pub(super) fn route(method: &str, person: Person<'_>, rest: &str) -> String {
    format!("{method} /v1/workspaces/{}/webhook-{rest}", person.workspace().handle())
}

/// Its description, or else its host.
pub(super) fn name(endpoint: &Endpoint) -> Markup {
    let host =
        || url::Url::parse(&endpoint.url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
    marked(&if endpoint.description.is_empty() { host() } else { endpoint.description.clone() })
}

pub(super) fn status_pill(endpoint: &Endpoint) -> Markup {
    html! {
        @if endpoint.disabled_reason.is_some() { span.pill.bad { "Disabled" } }
        @else if endpoint.consecutive_failures > 0 { span.pill.warning { "Failing" } }
        @else { span.pill.good { "Enabled" } }
    }
}

/// What the viewer is told on every page.
pub fn notices(app: &App, viewer: Option<&Principal>) -> Result<Markup> {
    let person = viewer.and_then(|viewer| viewer.person().ok());
    let disabled = person.map_or(Ok(Vec::new()), |person| health::disabled(app, person))?;
    Ok(html! {
        @for endpoint in disabled.iter().take(NOTICES_SHOWN) {
            p.notice.bad {
                (icon("alert")) " The endpoint "
                a href=(page_of(&endpoint.workspace, &endpoint.id, [])) {
                    (marked(if endpoint.description.is_empty() { &endpoint.id } else { &endpoint.description }))
                }
                " is disabled, and is sent nothing: " (marked(&endpoint.reason)) "."
            }
        }
        @if disabled.len() > NOTICES_SHOWN {
            p.notice.bad { "So are " a href=(PATH) { (disabled.len() - NOTICES_SHOWN) " more" } "." }
        }
    })
}

fn render(call: &Call<'_>, person: Person<'_>) -> Result<Markup> {
    let (app, workspace) = (call.app, person.workspace().handle());
    match call.param("item") {
        "" => {}
        delivery if delivery.starts_with("dl_") => return deliveries::delivery(call, person, delivery),
        id => return endpoint::endpoint(call, person, &endpoints::get(app, &person, id)?),
    }
    let (endpoints, mut managed) = (endpoints::list(app, &person)?, workspaces::list(app, person)?);
    managed.retain(|workspace| workspace.role >= Role::Admin);
    Ok(html! {
        (workspace_tabs(PATH, &managed, person.workspace()))
        section.card {
            header {
                h2 { "Endpoints" }
                p { "Each is sent signed events about this workspace's artifacts, and what fails is tried again." }
            }
            @if endpoints.is_empty() { p.empty { "This workspace has no endpoints." } } @else {
                ul.rows {
                    @for endpoint in &endpoints {
                        @let week = Attempts::sum(&health::by_hour(app, endpoint)?);
                        li {
                            .grow {
                                a.row-link href=(page_of(workspace, &endpoint.id, [])) { (name(endpoint)) }
                                p.muted {
                                    (endpoint.format) " · " (count(week.total(), "attempt")) " in 7 days, " (week.failed) " failed"
                                }
                            }
                            (status_pill(endpoint))
                        }
                    }
                }
            }
        }
        details.card.fold open[endpoints.is_empty()] {
            summary { h2 { "Add an endpoint" } }
            form.padded method="post" data-api=(route("POST", person, "endpoints")) data-reveal="secret" data-done="The endpoint's signing secret"
                data-then=(page_of(workspace, "{id}", [])) {
                (fields(None))
                button.button.primary { "Add endpoint" }
            }
        }
    })
}

pub(super) fn fields(endpoint: Option<&Endpoint>) -> Markup {
    html! {
        label.field {
            "URL"
            input type="url" name="url" placeholder="https://ci.example.com/hooks/cairn" required[endpoint.is_none()] data-optional;
            @if endpoint.is_some() { small { "Leave this empty to keep it." } }
        }
        .fields {
            label.field { "Description" input name="description" value=[endpoint.map(|it| &it.description)]; }
            label.field {
                "Format"
                select name="format" {
                    @for format in Format::ALL {
                        option value=(format) selected[endpoint.is_some_and(|it| it.format == *format)] { (format) }
                    }
                }
            }
            label.field {
                "Only with one of these tags" input name="tags" data-as="list" value=[endpoint.map(|it| it.tags.join(", "))] autocapitalize="none";
            }
        }
        fieldset {
            legend { "Events " small { "With none ticked it gets all; a chat format gets only review.requested." } }
            .columns.checks {
                @for kind in Kind::ALL.iter().filter(|&&kind| kind != Kind::EndpointTested) {
                    label.check {
                        input type="checkbox" name="events[]" value=(kind) checked[endpoint.is_some_and(|it| it.kinds.contains(kind))];
                        span { code { (kind) } small { (kind.description()) } }
                    }
                }
            }
        }
        fieldset {
            legend { "Only these types " small { "With none ticked, all." } }
            .actions {
                @for share_type in ShareType::ALL {
                    label.check {
                        input type="checkbox" name="share_types[]" value=(share_type) checked[endpoint.is_some_and(|it| it.share_types.contains(share_type))];
                        (share_type)
                    }
                }
            }
        }
        .fields {
            label.field {
                "Extra headers"
                textarea name="headers" rows="1" data-as="headers" data-optional placeholder="Authorization: Bearer …" {}
                small {
                    "One on each line. They are never shown again" @if endpoint.is_some() { "; leave this empty to keep them" } "."
                }
            }
            @if endpoint.is_none() {
                label.field {
                    "Secret" input name="secret" autocomplete="off" data-optional; small {
                        "Leave it empty to have one made."
                    }
                }
            }
        }
    }
}
