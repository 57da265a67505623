//! HTTP, knowing nothing of artifacts: the gate owns the public socket, and workers answer through tiny_http.

mod framing;
mod gate;
mod multipart;
mod range;
mod rate_limit;
mod request;
mod response;
mod router;
mod server;
mod service;
mod sse;
mod workers;

pub use gate::Limits;
pub use multipart::Multipart;
pub use range::requested_range;
pub use rate_limit::{RateLimit, client_key};
pub use request::{BodyLimit, Request, parse_json};
pub use response::Response;
pub use router::{Lookup, Router};
pub use server::Server;
pub use sse::EventStream;
