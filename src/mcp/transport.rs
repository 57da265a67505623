//! Streamable HTTP. The server never speaks first, so every answer is plain JSON and there is no stream.

use std::fmt::Display;

use serde_json::Value;
use serde_json::value::RawValue;

use super::era::{self, Era, Headers};
use super::message::{Message, Request};
use super::rpc::{Fault, INVALID_REQUEST, PARSE_ERROR, Reply};
use super::{Context, methods, tools};
use crate::api::{Call, Route, oauth};
use crate::app::App;
use crate::base::error::{Error, Result};
use crate::base::json::check_weight;
use crate::http::{BodyLimit, Response};
use crate::identity::oauth::is_own_origin;
use crate::identity::{Principal, Scope};

pub const ROUTES: &[Route] = &[
    ("POST", "/mcp", |call| guarded(call, post)),
    ("POST", "/mcp/", |call| guarded(call, post)),
    // Some clients look for the way to sign in with a GET.
    ("GET", "/mcp", |call| guarded(call, no_stream)),
];

/// Only 2025-03-26 has batches.
const LARGEST_BATCH: usize = 16;

fn guarded(call: &mut Call<'_>, answer: fn(&mut Call<'_>, Principal) -> Result<Response>) -> Result<Response> {
    if call.request.header("Origin").is_some_and(|origin| !is_own_origin(&call.app.settings.base_url, &origin)) {
        return Err(Error::Forbidden("another site's page may not call /mcp".into()));
    }
    let how = "this is Cairn's address for MCP clients, which sign in with OAuth or send `Authorization: Bearer TOKEN`";
    match call.bearer().and_then(|caller| caller.ok_or_else(|| Error::Unauthorized(how.into()))) {
        Err(error @ Error::Unauthorized(_)) => {
            Ok(Response::error(&error, call.request.id()).header("WWW-Authenticate", oauth::challenge(call)))
        }
        caller => answer(call, caller?),
    }
}

fn no_stream(_: &mut Call<'_>, _: Principal) -> Result<Response> {
    Ok(Response::refusal(405, "method_not_allowed", "/mcp has no stream; POST each message").header("Allow", "POST"))
}

fn post(call: &mut Call<'_>, caller: Principal) -> Result<Response> {
    let upload = call.upload_limit();
    let limit = match caller.has(Scope::ArtifactsWrite) {
        // Base64 adds a third, and its line ends a little more.
        true => BodyLimit { overhead: upload.bytes * 3 / 8 + BodyLimit::SMALL.bytes, ..upload },
        false => BodyLimit::SMALL,
    };
    call.with_whole_body(limit, |call, bytes| receive(call, caller, bytes))
}

fn receive(call: &Call<'_>, caller: Principal, bytes: Vec<u8>) -> Result<Response> {
    check_weight("body", &bytes)?;
    let (body, length) = (Body::read(&bytes), bytes.len() as u64);
    drop(bytes);
    let body = match body {
        Ok(body) => body,
        Err(fault) => return refuse(fault),
    };
    let messages = match &body {
        Body::One(message) => std::slice::from_ref(message),
        Body::Batch(messages) => messages,
    };
    // An answer repeats parts of its message, and stays in memory until the client has read it.
    let most = BodyLimit::SMALL.bytes;
    if length > most && messages.iter().any(|message| message.weight() > most) {
        let problem = format!("a message is over the limit of {most} bytes beside a tool's arguments");
        return refuse(Fault::new(INVALID_REQUEST, problem));
    }
    let waits = messages.iter().any(|message| {
        matches!(message, Message::Request(request) if request.params.name.as_str().is_some_and(tools::waits))
    });
    let mut exchange = Exchange {
        app: call.app.clone(),
        caller,
        headers: Headers::of(call.request),
        request_id: call.request.id().into(),
        new_session: None,
    };
    match waits {
        false => Ok(exchange.respond(body)),
        // Content would stay in memory for the whole wait, and several waits would outlast the connection.
        true if length > most || messages.len() > 1 => {
            refuse(Fault::new(INVALID_REQUEST, "a call that waits must come alone, and without content"))
        }
        true => {
            let challenge = oauth::challenge(call);
            Ok(Response::later(move || {
                let response = exchange.respond(body);
                Ok(if response.status() == 401 { response.header("WWW-Authenticate", challenge) } else { response })
            }))
        }
    }
}

enum Body {
    One(Message),
    Batch(Vec<Message>),
}

impl Body {
    fn read(bytes: &[u8]) -> Result<Self, Fault> {
        let text = str::from_utf8(bytes).map_err(not_json)?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if !text.trim_ascii_start().starts_with('[') {
            return Message::read(text).map(Self::One).map_err(not_json);
        }
        let batch: Vec<&RawValue> = serde_json::from_str(text).map_err(not_json)?;
        if !(1..=LARGEST_BATCH).contains(&batch.len()) {
            return Err(Fault::new(INVALID_REQUEST, format!("a batch holds 1 to {LARGEST_BATCH} messages")));
        }
        batch.iter().map(|json| Message::read(json.get()).map_err(not_json)).collect::<Result<_, _>>().map(Self::Batch)
    }
}

fn not_json(error: impl Display) -> Fault {
    Fault::new(PARSE_ERROR, format!("the body is not JSON: {error}"))
}

fn json(status: u16, encoded: Vec<u8>) -> Response {
    Response::bytes(status, "application/json", encoded)
}

fn refuse(fault: Fault) -> Result<Response> {
    Ok(json(400, Reply { id: Value::Null, outcome: Err(fault) }.encode()))
}

struct Exchange {
    app: App,
    caller: Principal,
    headers: Headers,
    request_id: String,
    new_session: Option<String>,
}

impl Exchange {
    fn respond(&mut self, body: Body) -> Response {
        let response = match body {
            Body::Batch(batch) => {
                let replies: Vec<_> =
                    batch.into_iter().filter_map(|message| Some(self.reply(message)?.encode())).collect();
                (!replies.is_empty()).then(|| json(200, [b"[", &replies.join(&b',')[..], b"]"].concat()))
            }
            Body::One(message) => self.reply(message).map(|reply| json(reply.status(), reply.encode())),
        };
        let response = response.unwrap_or_else(|| Response::empty(202));
        self.new_session.take().into_iter().fold(response, |response, id| response.header("Mcp-Session-Id", id))
    }

    fn reply(&mut self, message: Message) -> Option<Reply> {
        match message {
            Message::Request(mut request) => Some(Reply { id: request.id.take(), outcome: self.answer(request) }),
            Message::Malformed(id) => Some(Message::refusal(id)),
            Message::Unanswered => None,
        }
    }

    fn answer(&mut self, request: Box<Request>) -> Result<Vec<u8>, Fault> {
        let era = self.headers.check(&request)?;
        // Only what is written is put down to a client.
        let writes = request.params.name.as_str().is_some_and(tools::may_write);
        let mut client = writes.then(|| self.headers.client(era, &request)).flatten();
        client.iter_mut().for_each(|name| self.app.redactor().mask(name));
        let session = (era == Era::Handshake && request.method == "initialize").then(|| era::new_session(&request));
        self.caller.act_via_mcp(client);
        let context = Context { app: &self.app, caller: &self.caller, request_id: &self.request_id };
        methods::answer(&context, era, request).inspect(|_| self.new_session = session)
    }
}
