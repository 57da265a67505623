//! Which generation of the protocol a request speaks, and what its client calls itself.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::message::Request;
use super::rpc::{Fault, INVALID_PARAMS, INVALID_REQUEST};
use crate::base::random;
use crate::http;

/// Newest first. All but the first begin with `initialize`.
pub const REVISIONS: &[&str] = &["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"];
const STATELESS: &str = REVISIONS[0];

const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_REVISION: i32 = -32022;
const LONGEST_CLIENT_NAME: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// The client introduces itself once, with `initialize`.
    Handshake,
    /// The client introduces itself in every request's `_meta`.
    Stateless,
}

/// The headers that MCP defines.
pub struct Headers {
    revision: Option<String>,
    session: Option<String>,
    method: Option<String>,
    name: Option<String>,
}

impl Headers {
    pub fn of(request: &http::Request) -> Self {
        let [revision, session, method, name] = ["MCP-Protocol-Version", "Mcp-Session-Id", "Mcp-Method", "Mcp-Name"]
            .map(|name| request.header(name).map(|value| value.trim().to_owned()));
        Self { revision, session, method, name }
    }

    /// Checks that they agree with the request, and gives its era.
    pub fn check(&self, request: &Request) -> Result<Era, Fault> {
        let meta = &request.params.meta;
        let revision = meta.revision.as_str();
        if revision.is_none() && self.revision.as_deref() != Some(STATELESS) {
            return self.check_session(request).map(|()| Era::Handshake);
        }
        let Some(revision) = revision.filter(|_| meta.has_capabilities()) else {
            let what = "params._meta must hold io.modelcontextprotocol/protocolVersion and …/clientCapabilities";
            return Err(Fault::new(INVALID_PARAMS, what).with_status(400));
        };
        agree("MCP-Protocol-Version", self.revision.as_deref(), Some(revision))?;
        if revision != STATELESS {
            return Err(unsupported(revision));
        }
        agree("Mcp-Method", self.method.as_deref(), Some(&request.method))?;
        let subject = match request.method.as_str() {
            "tools/call" | "prompts/get" => &request.params.name,
            "resources/read" => &request.params.uri.value(),
            _ => &Value::Null,
        };
        agree("Mcp-Name", self.decoded_name().as_deref().or(self.name.as_deref()), subject.as_str())?;
        Ok(Era::Stateless)
    }

    /// The client's `name/version`, if it has said.
    pub fn client(&self, era: Era, request: &Request) -> Option<String> {
        match era {
            Era::Handshake => tidy(&name_in_session(self.session.as_ref()?)?),
            Era::Stateless => client_name(&request.params.meta.client_info.value()),
        }
    }

    fn decoded_name(&self) -> Option<String> {
        let encoded = self.name.as_ref()?.strip_prefix("=?base64?")?.strip_suffix("?=")?;
        String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
    }

    fn check_session(&self, request: &Request) -> Result<(), Fault> {
        if request.method == "initialize" {
            return Ok(());
        }
        if let Some(revision) = self.revision.as_deref().filter(|revision| !REVISIONS.contains(revision)) {
            return Err(unsupported(revision));
        }
        if self.session.as_deref().is_some_and(|session| name_in_session(session).is_none()) {
            let problem = "Mcp-Session-Id is not one that this server gave; initialize again";
            return Err(Fault::new(INVALID_REQUEST, problem).with_status(404));
        }
        Ok(())
    }
}

/// The revision to speak with a client whose `initialize` asks for `asked`.
pub fn negotiate(asked: &str) -> &'static str {
    REVISIONS[1..].iter().find(|&&known| known == asked).unwrap_or(&REVISIONS[1])
}

/// A session is only its client's name, which the id itself holds, so it outlasts any restart. It is no credential,
/// and needs no signature: a client could as well give any name to `initialize`.
pub fn new_session(initialize: &Request) -> String {
    let name = client_name(&initialize.params.client_info.value()).unwrap_or_default();
    format!("{}.{}", random::id(22), BASE64_URL_SAFE_NO_PAD.encode(name))
}

fn name_in_session(session: &str) -> Option<String> {
    String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(session.split_once('.')?.1).ok()?).ok()
}

fn client_name(info: &Value) -> Option<String> {
    let name = tidy(info["name"].as_str()?)?;
    match info["version"].as_str().and_then(tidy) {
        Some(version) => tidy(&format!("{name}/{version}")),
        None => Some(name),
    }
}

fn tidy(text: &str) -> Option<String> {
    let is_blank = |character: char| character.is_whitespace() || character.is_control();
    let line = text[..text.floor_char_boundary(LONGEST_CLIENT_NAME)].trim_matches(is_blank);
    (!line.is_empty()).then(|| line.replace(char::is_control, " "))
}

/// A proxy may act on the header, so it must say what the body does.
fn agree(header: &str, given: Option<&str>, in_body: Option<&str>) -> Result<(), Fault> {
    if in_body.is_none() || given == in_body {
        return Ok(());
    }
    let problem = if given.is_some() { "does not match the body" } else { "is missing" };
    Err(Fault::new(HEADER_MISMATCH, format!("the header {header} {problem}")).with_status(400))
}

fn unsupported(revision: &str) -> Fault {
    let data = json!({"supported": REVISIONS, "requested": revision});
    Fault::new(UNSUPPORTED_REVISION, "Unsupported protocol version").with_data(data).with_status(400)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_session_keeps_any_name_as_one_short_line(name in "(?s).{0,150}", version in "(?s).{0,20}") {
            let info = json!({"name": name, "version": version});
            let params = serde_json::from_str(&json!({"clientInfo": info}).to_string()).unwrap();
            let mut request = Request { id: 1.into(), method: "ping".into(), params };
            let session = new_session(&request);
            prop_assert!(session.bytes().all(|byte| byte.is_ascii_graphic()));
            request.params = Default::default();
            let headers = Headers { revision: None, session: Some(session), method: None, name: None };
            let kept = headers.client(headers.check(&request).unwrap(), &request);
            prop_assert_eq!(&kept, &client_name(&info));
            prop_assert!(kept.is_none_or(|kept| kept.len() <= LONGEST_CLIENT_NAME && !kept.contains(char::is_control)));
        }
    }
}
