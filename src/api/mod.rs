//! The REST API. Each handler parses, calls one domain function and formats; none holds a rule or a query.

mod accounts;
mod annotations;
mod artifacts;
mod call;
pub mod content;
mod create;
mod events;
pub mod oauth;
mod openapi;
mod providers;
mod reviews;
mod runs;
mod sign_in;
mod teams;
mod webhooks;
mod whole_body;
pub mod wire;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

pub use call::{Call, Handler, Route};

use crate::base::error::{Error, Result};
use crate::http::Response;
use crate::operations::{self, metrics};

pub fn routes() -> impl Iterator<Item = Route> {
    let health: &[Route] = &[("GET", "/healthz", health), ("GET", "/metrics", metrics)];
    let parts = [
        health,
        accounts::ROUTES,
        annotations::ROUTES,
        artifacts::ROUTES,
        content::ROUTES,
        events::ROUTES,
        oauth::ROUTES,
        openapi::ROUTES,
        providers::ROUTES,
        reviews::ROUTES,
        runs::ROUTES,
        sign_in::ROUTES,
        teams::ROUTES,
        webhooks::ROUTES,
    ];
    parts.concat().into_iter()
}

/// The error envelope, for a failure on the route with this pattern.
pub fn failure(pattern: &str, error: &Error, request_id: &str) -> Response {
    let response = Response::error(error, request_id);
    if matches!(error, Error::Invalid(_)) && pattern.contains("/webhook-") {
        response.with_status(422)
    } else {
        response
    }
}

/// A whole list, as an object with that one field.
fn listing<T, Wire: Serialize>(field: &str, items: Vec<T>, to_wire: impl Fn(T) -> Wire) -> Result<Response> {
    Response::json(200, &BTreeMap::from([(field, items.into_iter().map(to_wire).collect::<Vec<_>>())]))
}

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
    version: &'static str,
}

fn health(call: &mut Call<'_>) -> Result<Response> {
    operations::require_healthy(call.app)?;
    Response::json(200, &Health { status: "ok", version: env!("CARGO_PKG_VERSION") })
}

fn metrics(call: &mut Call<'_>) -> Result<Response> {
    Ok(Response::bytes(200, metrics::MEDIA_TYPE, metrics::scrape(call.app, &call.caller()?)?))
}
