use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::clock::Time;
use crate::content::ShareType;
use crate::events::Kind;
use crate::webhooks::endpoints::{self, EndpointStatus};
use crate::webhooks::log::{self, Status};
use crate::webhooks::{self, Attempt, Format};

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Answer<T> {
    pub data: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(remote = "webhooks::EndpointInput")]
#[schemars(inline)]
struct EndpointFields {
    url: Option<String>,
    description: Option<String>,
    #[schemars(with = "Option<Vec<Kind>>")]
    events: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    #[schemars(with = "Option<Vec<ShareType>>")]
    share_types: Option<Vec<String>>,
    #[schemars(with = "Option<Format>")]
    format: Option<String>,
    secret: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    #[schemars(with = "Option<EndpointStatus>")]
    status: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct EndpointInput(#[serde(with = "EndpointFields")] pub webhooks::EndpointInput);

#[derive(Serialize, JsonSchema)]
pub struct Endpoint {
    id: String,
    url: String,
    description: String,
    events: Vec<Kind>,
    tags: Vec<String>,
    share_types: Vec<ShareType>,
    format: Format,
    status: EndpointStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    disabled_reason: Option<String>,
    consecutive_failures: u32,
    created_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

impl Endpoint {
    pub fn of(endpoint: endpoints::Endpoint, secret: Option<String>) -> Self {
        let status = endpoint.status();
        let endpoints::Endpoint {
            id,
            url,
            description,
            kinds: events,
            tags,
            share_types,
            format,
            disabled_reason,
            consecutive_failures,
            created_at,
            ..
        } = endpoint;
        Self {
            id,
            url,
            description,
            events,
            tags,
            share_types,
            format,
            status,
            disabled_reason,
            consecutive_failures,
            created_at,
            secret,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Delivery {
    id: String,
    endpoint_id: String,
    event_id: String,
    event_type: Kind,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_attempt_at: Option<Time>,
    created_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<Vec<Attempt>>,
}

impl Delivery {
    /// With the body go the attempts.
    pub fn of(delivery: log::Delivery, body: Option<String>) -> Self {
        let id = delivery.id();
        let log::Delivery {
            endpoint_id,
            event_id,
            kind: event_type,
            status,
            next_attempt_at,
            created_at,
            attempts,
            ..
        } = delivery;
        Self {
            id,
            endpoint_id,
            event_id,
            event_type,
            status,
            next_attempt_at,
            created_at,
            attempts: body.is_some().then_some(attempts),
            body,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Recovered {
    pub redelivered: usize,
    /// Approvals since withdrawn, and events whose text was erased.
    pub left_out: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct EventType {
    r#type: Kind,
    description: &'static str,
}

impl EventType {
    pub fn of(kind: Kind) -> Self {
        Self { r#type: kind, description: kind.description() }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Tested {
    delivery_id: String,
    status: Status,
    #[serde(flatten)]
    attempt: Option<Attempt>,
}

impl Tested {
    pub fn of(mut delivery: log::Delivery) -> Self {
        Self { delivery_id: delivery.id(), status: delivery.status, attempt: delivery.attempts.pop() }
    }
}
