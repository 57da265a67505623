use schemars::JsonSchema;
use serde::Serialize;

use super::{Access, Document};
use crate::api::webhooks::{RecoverInput, RotateInput};
use crate::api::wire::{Answer, Delivery, Endpoint, EndpointInput, EventType, Recovered, Tested};
use crate::events::{Kind, payload};
use crate::identity::Scope;
use crate::webhooks::log::Status;

// The feed joins the stored bodies into this shape without parsing them.
#[derive(Serialize, JsonSchema)]
struct Events {
    events: Vec<payload::Envelope>,
    next_cursor: String,
}

pub fn feed(api: &mut Document) {
    api.add(
        "GET /v1/events",
        "listEvents",
        Access::Scoped(Scope::ArtifactsRead),
        "Read or follow the workspace's events",
    )
    .note("Oldest first. `Accept: text/event-stream` streams them. A cursor older than the log gives 410.")
    .in_workspace()
    .query::<String>("after", "The `next_cursor` of the answer before.")
    .query::<Vec<Kind>>("kind", "Only these kinds.")
    .query::<Vec<String>>("tag", "Only about artifacts with one of these tags.")
    .limited()
    .waits()
    .gives::<Events>(200)
    .streams();
}

pub fn webhooks(api: &mut Document) {
    let own = Place { prefix: "/v1", suffix: "", access: Access::Scoped(Scope::WebhooksManage) };
    let named = Place { prefix: "/v1/workspaces/{ws}", suffix: "InWorkspace", access: Access::Person };
    for place in [&own, &named] {
        place
            .add(api, "GET /webhook-endpoints", "listEndpoints", "List the endpoints")
            .gives::<Answer<Vec<Endpoint>>>(200);
        place
            .add(api, "POST /webhook-endpoints", "createEndpoint", "Add an endpoint")
            .note("It needs a `url`. The answer holds the `secret`, this once.")
            .takes::<EndpointInput>()
            .gives::<Answer<Endpoint>>(201);
        place.add(api, "GET /webhook-endpoints/{id}", "getEndpoint", "Read an endpoint").gives::<Answer<Endpoint>>(200);
        place.add(api, "DELETE /webhook-endpoints/{id}", "deleteEndpoint", "Delete an endpoint").gives_nothing(204);
        place
            .add(api, "POST /webhook-endpoints/{id}/test", "testEndpoint", "Send `endpoint.tested` once")
            .gives::<Answer<Tested>>(200);
        place
            .add(api, "GET /webhook-event-types", "listEventTypes", "List the kinds of event")
            .gives::<Answer<Vec<EventType>>>(200);
        place
            .add(api, "GET /webhook-deliveries", "listDeliveries", "List the deliveries, newest first")
            .paged()
            .query::<String>("endpoint_id", "Only this endpoint's.")
            .query::<Status>("status", "Only those with this status.")
            .gives::<Answer<Vec<Delivery>>>(200);
        place
            .add(api, "GET /webhook-deliveries/{id}", "getDelivery", "Read a delivery, with its body and attempts")
            .gives::<Answer<Delivery>>(200);
        place
            .add(api, "POST /webhook-deliveries/{id}/redeliver", "redeliver", "Send a delivery's event again")
            .gives::<Answer<Delivery>>(201);
    }
    named
        .add(api, "PATCH /webhook-endpoints/{id}", "updateEndpoint", "Change anything of an endpoint but its secret")
        .takes::<EndpointInput>()
        .gives::<Answer<Endpoint>>(200);
    named
        .add(api, "POST /webhook-endpoints/{id}/rotate", "rotateSecret", "Give an endpoint a new secret")
        .takes::<RotateInput>()
        .gives::<Answer<Endpoint>>(200);
    named
        .add(api, "POST /webhook-endpoints/{id}/recover", "recover", "Redeliver what failed or was skipped, in order")
        .takes::<RecoverInput>()
        .gives::<Answer<Recovered>>(200);
}

/// The same routes are under `/v1` for the caller's own workspace, and under a workspace for a person.
struct Place {
    prefix: &'static str,
    suffix: &'static str,
    access: Access,
}

impl Place {
    fn add<'a>(&self, api: &'a mut Document, route: &str, id: &str, summary: &str) -> super::operation::Operation<'a> {
        let route = route.replacen(' ', &format!(" {}", self.prefix), 1);
        api.add(&route, &format!("{id}{}", self.suffix), self.access, summary)
    }
}
