//! The Model Context Protocol at `/mcp`: an adapter over the domain functions that REST calls, giving REST's objects.
//!
//! `transport` reads HTTP, `era` tells the two generations of the protocol apart, and `methods` answers.

mod arguments;
mod era;
mod message;
mod methods;
mod prompts;
mod resources;
mod rpc;
mod tools;
mod transport;

pub use transport::ROUTES;

use crate::app::App;
use crate::identity::Principal;

/// One request to a method.
pub struct Context<'a> {
    app: &'a App,
    caller: &'a Principal,
    request_id: &'a str,
}
