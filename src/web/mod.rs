//! What a browser opens. Pages only read: their scripts write through the REST API.

mod artifact;
mod assets;
mod bin;
mod composer;
mod consent;
pub mod page;
mod parts;
mod providers;
mod render;
mod settings;
mod sign_in;

use crate::api::Route;

pub fn routes() -> impl Iterator<Item = Route> {
    [
        artifact::ROUTES,
        assets::ROUTES,
        bin::ROUTES,
        consent::ROUTES,
        providers::ROUTES,
        settings::ROUTES,
        sign_in::ROUTES,
    ]
    .concat()
    .into_iter()
}
