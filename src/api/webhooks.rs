//! Webhook endpoints and their deliveries: under a workspace for a session, and under `/v1` for a token.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Route, wire};
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::events::Kind;
use crate::http::Response;
use crate::identity::Principal;
use crate::webhooks::{endpoints, log, replay};

macro_rules! routes {
    (both: $(($method:literal, $path:literal, $handler:ident),)+ in_person: $(($own_method:literal, $own_path:literal, $own_handler:ident),)+) => {
        &[
            $(($method, concat!("/v1/", $path), $handler), ($method, concat!("/v1/workspaces/{ws}/", $path), $handler),)+
            $(($own_method, concat!("/v1/workspaces/{ws}/", $own_path), $own_handler),)+
        ]
    };
}

pub const ROUTES: &[Route] = routes! {
    both:
    ("GET", "webhook-endpoints", list),
    ("POST", "webhook-endpoints", create),
    ("GET", "webhook-endpoints/{id}", get),
    ("DELETE", "webhook-endpoints/{id}", delete),
    ("POST", "webhook-endpoints/{id}/test", test),
    ("GET", "webhook-event-types", event_types),
    ("GET", "webhook-deliveries", deliveries),
    ("GET", "webhook-deliveries/{id}", delivery),
    ("POST", "webhook-deliveries/{id}/redeliver", redeliver),
    in_person:
    ("PATCH", "webhook-endpoints/{id}", update),
    ("POST", "webhook-endpoints/{id}/rotate", rotate),
    ("POST", "webhook-endpoints/{id}/recover", recover),
};

fn answer(status: u16, data: impl Serialize) -> Result<Response> {
    Response::json(status, &wire::Answer { data, next_cursor: None })
}

/// The caller, acting in the workspace whose endpoints these are. One who may not is refused before the body is read.
fn manager(call: &Call<'_>) -> Result<Principal> {
    let caller = match call.param("ws") {
        "" => call.caller()?,
        workspace => call.signed_in()?.acting_in(call.app, workspace)?,
    };
    endpoints::authorise(&caller).map(|()| caller)
}

fn list(call: &mut Call<'_>) -> Result<Response> {
    let endpoints = endpoints::list(call.app, &manager(call)?)?;
    answer(200, endpoints.into_iter().map(|endpoint| wire::Endpoint::of(endpoint, None)).collect::<Vec<_>>())
}

fn create(call: &mut Call<'_>) -> Result<Response> {
    let (caller, wire::EndpointInput(input)) = (manager(call)?, call.json()?);
    let (endpoint, secret) = endpoints::create(call.app, &caller, input)?;
    answer(201, wire::Endpoint::of(endpoint, Some(secret)))
}

fn get(call: &mut Call<'_>) -> Result<Response> {
    answer(200, wire::Endpoint::of(endpoints::get(call.app, &manager(call)?, call.param("id"))?, None))
}

fn update(call: &mut Call<'_>) -> Result<Response> {
    let (caller, wire::EndpointInput(input)) = (manager(call)?, call.json()?);
    answer(200, wire::Endpoint::of(endpoints::update(call.app, caller.person()?, call.param("id"), input)?, None))
}

fn delete(call: &mut Call<'_>) -> Result<Response> {
    endpoints::delete(call.app, &manager(call)?, call.param("id")).map(|()| Response::empty(204))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RotateInput {
    secret: Option<String>,
    overlap_seconds: Option<u64>,
}

fn rotate(call: &mut Call<'_>) -> Result<Response> {
    let (caller, RotateInput { secret, overlap_seconds }) = (manager(call)?, call.json()?);
    let (endpoint, secret) =
        endpoints::rotate(call.app, caller.person()?, call.param("id"), secret.as_deref(), overlap_seconds)?;
    answer(200, wire::Endpoint::of(endpoint, Some(secret)))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RecoverInput {
    #[schemars(with = "Time")]
    since: String,
}

fn recover(call: &mut Call<'_>) -> Result<Response> {
    let (caller, RecoverInput { since }) = (manager(call)?, call.json()?);
    let recovered = replay::recover(call.app, caller.person()?, call.param("id"), Time::parse("since", &since)?)?;
    answer(200, wire::Recovered { redelivered: recovered.redelivered, left_out: recovered.left_out })
}

fn test(call: &mut Call<'_>) -> Result<Response> {
    let (app, caller, id) = (call.app.clone(), manager(call)?, call.param("id").to_owned());
    Ok(Response::later(move || answer(200, wire::Tested::of(replay::test(&app, &caller, &id)?))))
}

fn event_types(call: &mut Call<'_>) -> Result<Response> {
    manager(call)?;
    answer(200, Kind::ALL.iter().copied().map(wire::EventType::of).collect::<Vec<_>>())
}

fn deliveries(call: &mut Call<'_>) -> Result<Response> {
    let page = log::list(call.app, &manager(call)?, call.query("endpoint_id"), call.query("status"), call.page()?)?;
    let data: Vec<_> = page.items.into_iter().map(|delivery| wire::Delivery::of(delivery, None)).collect();
    Response::json(200, &wire::Answer { data, next_cursor: wire::cursor(page.next_cursor) })
}

fn delivery(call: &mut Call<'_>) -> Result<Response> {
    let (delivery, body) = log::get(call.app, &manager(call)?, call.param("id"))?;
    answer(200, wire::Delivery::of(delivery, Some(body)))
}

fn redeliver(call: &mut Call<'_>) -> Result<Response> {
    answer(201, wire::Delivery::of(replay::redeliver(call.app, &manager(call)?, call.param("id"))?, None))
}
