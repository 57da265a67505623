//! The files of `static/`. Their path holds a hash of them all, so browsers keep them until one changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use crate::api::{Call, Route};
use crate::base::error::{Error, Result};
use crate::http::Response;

pub const ROUTES: &[Route] = &[("GET", "/static/{version}/{*name}", serve)];

/// A name, and the files that are served under it as one.
macro_rules! asset {
    ($name:literal) => {
        asset!($name, $name)
    };
    ($name:literal, $($file:literal),+) => {
        ($name, concat!($(include_str!(concat!("../../static/", $file))),+))
    };
}

const ASSETS: &[(&str, &str)] = &[
    asset!(
        "app.css",
        "css/base.css",
        "css/icons.css",
        "css/components.css",
        "css/layout.css",
        "css/artifact.css",
        "css/code.css",
        "css/markdown.css",
        "css/notes.css",
        "css/charts.css"
    ),
    asset!("logo.svg"),
    asset!("js/api.js"),
    asset!("js/app.js"),
    asset!("js/artifact.js"),
    asset!("js/artifact/drafts.js"),
    asset!("js/artifact/editors.js"),
    asset!("js/artifact/live.js"),
    asset!("js/artifact/picture.js"),
    asset!("js/artifact/places.js"),
    asset!("js/artifact/review.js"),
    asset!("js/artifact/run.js"),
    asset!("js/artifact/selection.js"),
    asset!("js/artifact/text.js"),
    asset!("js/attention.js"),
    asset!("js/composer.js"),
    asset!("js/consent.js"),
    asset!("js/deliveries.js"),
    asset!("js/dom.js"),
    asset!("js/forms.js"),
    asset!("js/providers.js"),
];

static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
});

/// The path of a file of `static/`.
pub fn path(name: &str) -> String {
    ["/static/", &VERSION, "/", name].concat()
}

fn serve(call: &mut Call<'_>) -> Result<Response> {
    let found = ASSETS.iter().find(|(name, _)| *name == call.param("name"));
    let (name, text) = found.ok_or_else(|| Error::NotFound("there is no such file".into()))?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "image/svg+xml",
    };
    // A page from before an upgrade still gets its files, but they must not be kept under the old hash.
    let life = if call.param("version") == *VERSION { "public, max-age=31536000, immutable" } else { "no-store" };
    Ok(Response::bytes(200, media_type, text.as_bytes()).header("Cache-Control", life))
}
