//! The objects of the API as JSON has them. MCP and the pages give the same ones.

mod accounts;
mod annotations;
mod artifact;
mod redactions;
mod run;
mod span_input;
mod teams;
mod webhooks;

pub use accounts::{Caller, ConnectedApp, Identity, Session, Token, User};
pub use annotations::{Comment, Comments, Reaction, Review, Tallies};
pub use artifact::{Artifact, Bin, Provenance};
pub use run::{Run, Span, rough_size, write_run};
pub use span_input::{SpanInput, from_base64};
pub use teams::{Invite, Membership, Workspace};
pub use webhooks::{Answer, Delivery, Endpoint, EndpointInput, EventType, Recovered, Tested};

/// A cursor is opaque to callers.
pub fn cursor(row: Option<i64>) -> Option<String> {
    row.map(|row| row.to_string())
}
