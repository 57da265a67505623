//! A response as handlers make it, and how it is written.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use bytes::Bytes;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use percent_encoding::{CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::base::error::{Envelope, Error, Report, Result};
use crate::base::{random, threads};

/// Sent unless the response has its own. Under them, nothing that is served can run or be framed.
const DEFAULT_HEADERS: &[(&str, &str)] = &[
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
];

const USUAL_HEAD: usize = 1024;

type Producer = Box<dyn FnOnce(&mut dyn Write) -> Result<()> + Send>;

pub struct Response {
    status: u16,
    headers: Vec<(&'static str, Cow<'static, str>)>,
    body: Body,
}

enum Body {
    Bytes(Bytes),
    Produced { length: Option<u64>, waits: bool, producer: Producer },
    Later(Box<dyn FnOnce() -> Result<Response> + Send>),
}

/// What about a request shapes the writing of its response.
pub(super) struct Addressee<'a> {
    pub request_id: &'a str,
    pub wants_no_body: bool,
    pub understands_chunks: bool,
    pub close: bool,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Body::Bytes(Bytes::new()) }
    }

    pub fn bytes(status: u16, content_type: impl Into<Cow<'static, str>>, bytes: impl Into<Bytes>) -> Self {
        Self { body: Body::Bytes(bytes.into()), ..Self::empty(status) }.header("Content-Type", content_type)
    }

    pub fn json(status: u16, value: &impl Serialize) -> Result<Self> {
        let bytes = serde_json::to_vec(value).map_err(|error| Error::internal("encoding a response", error))?;
        Ok(Self::bytes(status, "application/json", bytes))
    }

    pub fn redirect(status: u16, location: impl Into<Cow<'static, str>>) -> Self {
        Self::empty(status).header("Location", location)
    }

    /// A body that is written as it is made. If that fails midway, the client sees it cut off.
    pub fn streamed(
        content_type: impl Into<Cow<'static, str>>,
        length: Option<u64>,
        producer: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static,
    ) -> Self {
        let body = Body::Produced { length, waits: false, producer: Box::new(producer) };
        Self { body, ..Self::empty(200) }.header("Content-Type", content_type)
    }

    /// A response that takes waiting for. `make` runs once the request's worker has been freed.
    pub fn later(make: impl FnOnce() -> Result<Self> + Send + 'static) -> Self {
        Self { body: Body::Later(Box::new(make)), ..Self::empty(200) }
    }

    pub fn error(error: &Error, request_id: &str) -> Self {
        let response = Self::report(error.status(), error.report(request_id));
        match error {
            Error::Unauthorized(_) => response.header("WWW-Authenticate", "Bearer"),
            Error::RateLimited { retry_after, .. } => {
                response.header("Retry-After", retry_after.as_millis().div_ceil(1000).max(1).to_string())
            }
            _ => response,
        }
    }

    /// An error of HTTP itself, which no handler could give.
    pub fn refusal(status: u16, code: &str, message: &str) -> Self {
        let request_id = random::id(16);
        let report = Report { code: code.into(), message: message.into(), violations: Vec::new(), request_id };
        let request_id = report.request_id.clone();
        Self::report(status, report).header("X-Request-Id", request_id)
    }

    fn report(status: u16, error: Report) -> Self {
        Self::json(status, &Envelope { error }).unwrap_or_else(|_| Self::empty(status))
    }

    pub fn status(&self) -> u16 {
        self.status
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Sets a header, replacing an earlier one of that name, except for cookies.
    pub fn header(mut self, name: &'static str, value: impl Into<Cow<'static, str>>) -> Self {
        self.headers.retain(|(earlier, _)| *earlier != name || name == "Set-Cookie");
        self.headers.push((name, value.into()));
        self
    }

    /// Has browsers save the body under `file_name` rather than show it.
    pub fn attachment(self, file_name: &str) -> Self {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || " .-_+()".contains(character);
        let plain = file_name.replace(|character| !is_plain(character), "_");
        let exact = utf8_percent_encode(file_name, NON_ALPHANUMERIC);
        let value = format!("attachment; filename=\"{plain}\"");
        self.header(
            "Content-Disposition",
            if plain == file_name { value } else { format!("{value}; filename*=UTF-8''{exact}") },
        )
    }

    pub(super) fn waiting(mut self) -> Self {
        if let Body::Produced { waits, .. } = &mut self.body {
            *waits = true;
        }
        self
    }

    /// Whether writing it may wait for something other than the client.
    pub(super) fn waits(&self) -> bool {
        matches!(self.body, Body::Later(_) | Body::Produced { waits: true, .. })
    }

    /// The bytes of a small response, after which the connection closes.
    pub(super) fn into_last_message(self) -> Vec<u8> {
        let mut message = Vec::new();
        let addressee = Addressee { request_id: "", wants_no_body: false, understands_chunks: false, close: true };
        self.write(&mut message, &addressee).ok();
        message
    }

    pub(super) fn write(self, out: &mut dyn Write, to: &Addressee<'_>) -> Result<()> {
        let Self { status, headers, body } = self;
        match body {
            Body::Later(make) => {
                let made = threads::catch_panic(make).unwrap_or_else(|error| Self::error(&error, to.request_id));
                return headers.into_iter().fold(made, |made, (name, value)| made.header(name, value)).write(out, to);
            }
            Body::Bytes(bytes) => {
                let body = if to.wants_no_body { &[][..] } else { &bytes[..] };
                // One write for a small response saves a wake-up of the gate; a large one is not worth copying.
                let (first, rest) = body.split_at(body.len().min(64 * 1024));
                let mut message = Vec::with_capacity(USUAL_HEAD + first.len());
                write_head(&mut message, status, &headers, Some(bytes.len() as u64), to)?;
                message.extend_from_slice(first);
                out.write_all(&message)?;
                out.write_all(rest)?;
            }
            Body::Produced { length, producer, .. } => {
                // Closing is the only way to tell the client that making the body failed.
                let mut head = Vec::with_capacity(USUAL_HEAD);
                write_head(&mut head, status, &headers, length, &Addressee { close: true, ..*to })?;
                out.write_all(&head)?;
                if !to.wants_no_body {
                    produce(producer, out, length.is_none() && to.understands_chunks)?;
                }
            }
        }
        Ok(out.flush()?)
    }
}

fn write_head(
    mut head: &mut Vec<u8>,
    status: u16,
    headers: &[(&str, Cow<'_, str>)],
    length: Option<u64>,
    to: &Addressee<'_>,
) -> io::Result<()> {
    write!(head, "HTTP/1.1 {status} {}\r\nDate: ", tiny_http::StatusCode(status).default_reason_phrase())?;
    DateTimePrinter::new().print_timestamp_rfc9110(&Timestamp::now(), &mut head).map_err(io::Error::other)?;
    let own = headers.iter().map(|(name, value)| (*name, value.as_ref()));
    let defaults = DEFAULT_HEADERS.iter().copied().chain([("X-Request-Id", to.request_id)]);
    for (name, value) in own.chain(defaults.filter(|(name, _)| headers.iter().all(|(own, _)| own != name))) {
        // Escaping controls keeps any value from starting a header of its own.
        let line = ["\r\n", name, ": "].into_iter().chain(utf8_percent_encode(value, CONTROLS));
        line.for_each(|text| head.extend_from_slice(text.as_bytes()));
    }
    match length {
        Some(_) if matches!(status, 204 | 304) => {}
        Some(length) => write!(head, "\r\nContent-Length: {length}")?,
        None if to.understands_chunks => write!(head, "\r\nTransfer-Encoding: chunked")?,
        None => {}
    }
    if to.close {
        write!(head, "\r\nConnection: close")?;
    }
    head.extend_from_slice(b"\r\n\r\n");
    Ok(())
}

fn produce(producer: Producer, out: &mut dyn Write, chunked: bool) -> Result<()> {
    threads::about_to_wait();
    if !chunked {
        return producer(out);
    }
    let mut chunks = BufWriter::with_capacity(16 * 1024, Chunks(out));
    producer(&mut chunks)?;
    chunks.flush()?;
    Ok(chunks.get_mut().0.write_all(b"0\r\n\r\n")?)
}

struct Chunks<'a>(&'a mut dyn Write);

impl Write for Chunks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.is_empty() {
            write!(self.0, "{:x}\r\n", bytes.len())?;
            self.0.write_all(bytes)?;
            self.0.write_all(b"\r\n")?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
