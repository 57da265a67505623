//! The protocol's methods, in each era.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::era::{self, Era, REVISIONS};
use super::message::{Request, text_param};
use super::rpc::{Fault, METHOD_NOT_FOUND};
use super::{Context, prompts, resources, tools};
use crate::base::error::quoted;

/// What the stateless era adds to every result. Its clients drop one that lacks these, or its caching.
static STATELESS_FIELDS: LazyLock<String> = LazyLock::new(|| {
    format!(r#""resultType":"complete","_meta":{{"io.modelcontextprotocol/serverInfo":{}}}"#, server_info())
});

/// How long a client may keep a result, in milliseconds, and whether it may share it.
type Caching = Option<(u32, &'static str)>;
/// The same for everyone, until an upgrade.
const FIXED: Caching = Some((300_000, "public"));
/// The right to read can end at any moment.
const FLEETING: Caching = Some((0, "private"));

/// Gives the result, encoded.
pub fn answer(context: &Context<'_>, era: Era, request: Box<Request>) -> Result<Vec<u8>, Fault> {
    let mut result = if request.method == "tools/call" {
        tools::call(context, request.params)?
    } else {
        let (mut result, caching) = plain(context, era, &request)?;
        if let (Era::Stateless, Some((life, scope))) = (era, caching) {
            (result["ttlMs"], result["cacheScope"]) = (life.into(), scope.into());
        }
        result.to_string().into()
    };
    if era == Era::Stateless {
        // No result of this era is an empty object.
        result.pop();
        [",", &STATELESS_FIELDS, "}"].iter().for_each(|part| result.extend_from_slice(part.as_bytes()));
    }
    Ok(result)
}

fn plain(context: &Context<'_>, era: Era, request: &Request) -> Result<(Value, Caching), Fault> {
    let (params, fault) = (&request.params, |error| Fault::of(&error, context.request_id));
    Ok(match (request.method.as_str(), era) {
        ("initialize", Era::Handshake) => {
            let mut welcome = introduction();
            welcome["protocolVersion"] =
                era::negotiate(text_param("protocolVersion", &params.protocol_version.value())?).into();
            welcome["serverInfo"] = server_info();
            (welcome, None)
        }
        ("server/discover", Era::Stateless) => {
            let mut welcome = introduction();
            welcome["supportedVersions"] = REVISIONS.into();
            (welcome, FIXED)
        }
        // Cairn sends no log messages, so any level is met.
        ("ping" | "logging/setLevel", Era::Handshake) => (json!({}), None),
        ("tools/list", _) => (tools::list(), FIXED),
        ("prompts/list", _) => (prompts::list(), FIXED),
        ("prompts/get", _) => (prompts::get(text_param("name", &params.name)?)?, None),
        ("resources/templates/list", _) => (resources::templates(), FIXED),
        ("resources/list", _) => (resources::list(context, params.cursor.value().as_str()).map_err(fault)?, FLEETING),
        ("resources/read", _) => (resources::read(context, era, text_param("uri", &params.uri.value())?)?, FLEETING),
        ("completion/complete", _) => (resources::complete(context, params).map_err(fault)?, None),
        (method, _) => {
            // To a client with a session, a 404 would mean that the session has ended.
            let status = if era == Era::Stateless { 404 } else { 200 };
            return Err(
                Fault::new(METHOD_NOT_FOUND, format!("Method not found: {}", quoted(method))).with_status(status)
            );
        }
    })
}

fn server_info() -> Value {
    json!({"name": "cairn", "title": "Cairn", "version": env!("CARGO_PKG_VERSION")})
}

fn introduction() -> Value {
    json!({
        "capabilities": {"tools": {}, "resources": {}, "prompts": {}, "completions": {}},
        "instructions": prompts::INSTRUCTIONS,
    })
}
