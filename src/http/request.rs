//! A request as handlers see it, with a body that knows its limit and notices being cut off.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::string::FromUtf8Error;

use cookie::Cookie;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use super::framing::Framing;
use super::gate::{PACKED_HEADER, PEER_HEADER, Packed, STREAMED_HEADER};
use crate::base::error::{Error, Location, Result, Violation};
use crate::base::{json, random};

pub struct Request {
    inner: tiny_http::Request,
    id: String,
    headers: Packed,
    query: Vec<(String, String)>,
    /// `None` for a chunked body.
    stated_length: Option<u64>,
    body: Framing,
}

/// The most that a body may hold.
#[derive(Debug, Clone, Copy)]
pub struct BodyLimit {
    pub bytes: u64,
    /// How much more is allowed for the wrapping around the content.
    pub overhead: u64,
    /// The server setting that holds the limit, if one does.
    pub setting: Option<&'static str>,
}

impl BodyLimit {
    /// Ample for a request that carries no content.
    pub const SMALL: Self = Self { bytes: 256 * 1024, overhead: 0, setting: None };

    fn exceeded(self) -> Error {
        let violation = Violation::over_limit("body", self.bytes, "bytes");
        self.setting.into_iter().fold(violation, Violation::set_by).too_large()
    }
}

impl Request {
    pub(super) fn new(inner: tiny_http::Request) -> Self {
        let headers = Packed::new(gate_header(&inner, PACKED_HEADER).unwrap_or_default());
        let gathered = inner.body_length().unwrap_or(0) as u64;
        let stated_length = gate_header(&inner, STREAMED_HEADER).map_or(Some(gathered), |length| length.parse().ok());
        let body = stated_length.map_or_else(Framing::chunked, Framing::of_length);
        let mut request = Self { inner, id: random::id(16), headers, query: Vec::new(), stated_length, body };
        request.query = form_urlencoded::parse(request.raw_query().as_bytes()).into_owned().collect();
        request
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn method(&self) -> &str {
        self.inner.method().as_str()
    }

    /// Whether the method promises to change nothing.
    pub fn is_read(&self) -> bool {
        matches!(self.method(), "GET" | "HEAD")
    }

    /// The path and query, still percent-encoded.
    pub fn target(&self) -> &str {
        self.inner.url()
    }

    /// Still percent-encoded.
    pub fn path(&self) -> &str {
        self.target().split_once('?').map_or(self.target(), |(path, _)| path)
    }

    fn raw_query(&self) -> &str {
        self.target().split_once('?').map_or("", |(_, query)| query)
    }

    /// Refuses a URL whose text would otherwise be stored with replacement characters.
    pub(super) fn check_encoding(&self) -> Result<()> {
        percent_decode_str(self.target()).decode_utf8().map(drop).map_err(|_| not_utf8("url", Location::Query))
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.queries(name).next()
    }

    pub fn queries(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        self.headers(name).next()
    }

    pub fn headers(&self, name: &str) -> impl Iterator<Item = Cow<'_, str>> {
        let lossy = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned().into();
        self.headers.get(name).map(move |text| text.unwrap_or_else(lossy))
    }

    /// For headers that carry a user's text, which must be kept exactly or refused.
    pub fn text_headers(&self, name: &str) -> Result<Vec<String>> {
        let texts = self.headers.get(name).map(|text| text.map(Cow::into_owned));
        texts.collect::<Result<_, _>>().map_err(|_| not_utf8(name, Location::Header))
    }

    /// Every cookie of this name: another app on the host can set one beside ours.
    pub fn cookies(&self, name: &str) -> Vec<String> {
        let cookies = self.headers("Cookie").flat_map(Cookie::split_parse).flatten();
        cookies.filter(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned()).collect()
    }

    /// Whether `Accept` names this media type itself, not just through a wildcard.
    pub fn accepts(&self, media_type: &str) -> bool {
        self.headers("Accept").any(|accept| accept.to_ascii_lowercase().contains(media_type))
    }

    /// The other end of the connection, which may be a proxy.
    pub fn peer(&self) -> IpAddr {
        gate_header(&self.inner, PEER_HEADER).and_then(|peer| peer.parse().ok()).unwrap_or(Ipv4Addr::UNSPECIFIED.into())
    }

    /// The body as a stream. Its errors turn back into `Error` with `?`.
    pub fn body(&mut self, limit: BodyLimit) -> Result<impl Read + Send + '_> {
        if self.stated_length.is_some_and(|length| length > limit.bytes + limit.overhead) {
            return Err(limit.exceeded());
        }
        if self.header("Content-Encoding").is_some_and(|coding| !coding.eq_ignore_ascii_case("identity")) {
            let problem = "is not supported; send the bytes as they should be stored";
            return Err(Violation::invalid("Content-Encoding", problem).at(Location::Header).into());
        }
        Ok(Body { request: self, limit, read: 0 })
    }

    pub fn bytes(&mut self, limit: BodyLimit) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.body(limit)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn json<T: DeserializeOwned>(&mut self, limit: BodyLimit) -> Result<T> {
        parse_json(&self.bytes(limit)?)
    }

    pub(super) fn must_close(&self) -> bool {
        let abandoned = !self.body.is_done() && gate_header(&self.inner, STREAMED_HEADER).is_some();
        abandoned || gate_header(&self.inner, "Connection").is_some_and(|connection| connection.ends_with("close"))
    }

    pub(super) fn understands_chunks(&self) -> bool {
        *self.inner.http_version() >= (1, 1)
    }

    pub(super) fn into_writer(self) -> Box<dyn Write + Send> {
        self.inner.into_writer()
    }
}

/// One that the gate wrote, not the client.
fn gate_header<'a>(inner: &'a tiny_http::Request, name: &str) -> Option<&'a str> {
    inner.headers().iter().find(|header| header.field.as_str() == name).map(|header| header.value.as_str())
}

fn not_utf8(field: &str, location: Location) -> Error {
    Violation::new(field, "encoding", "is not UTF-8").at(location).into()
}

/// Reads a JSON object, naming the field at fault. No bytes at all read as `{}`.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii() {
        [] => b"{}",
        object @ [b'{', ..] => object,
        _ => return Err(Violation::new("body", "malformed", "must be a JSON object").into()),
    };
    json::check_weight("body", bytes)?;
    // Tracking the path is slow, so only a failure is read again for it.
    serde_json::from_slice(bytes).map_err(|error| {
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes));
        let path = tracked.err().filter(|_| error.is_data()).map(|error| error.path().to_string());
        let cause: String = error.to_string().chars().take(200).collect();
        match (
            path.filter(|path| path != "."),
            cause.strip_prefix("missing field `").and_then(|rest| rest.split_once('`')),
        ) {
            (path, Some((missing, _))) => Violation::new(
                path.map_or(missing.into(), |path| format!("{path}.{missing}")),
                "required",
                "is required",
            ),
            (Some(path), None) => Violation::invalid(path, format_args!("is not valid: {cause}")),
            (None, None) => Violation::new("body", "malformed", format_args!("is not valid JSON: {cause}")),
        }
        .into()
    })
}

struct Body<'a> {
    request: &'a mut Request,
    limit: BodyLimit,
    read: u64,
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let fault = |reason, problem| io::Error::from(Error::from(Violation::new("body", reason, problem)));
        let framing = &mut self.request.body;
        while !framing.is_done() && !buffer.is_empty() {
            let content = framing.content_in(buffer.len());
            let Ok(length @ 1..) = self.request.inner.as_reader().read(&mut buffer[..content.max(1)]) else {
                return Err(fault("cut_off", "was cut off before its end"));
            };
            framing.follow(&buffer[..length]).map_err(|_| fault("malformed", "is not valid chunked encoding"))?;
            if content > 0 {
                self.read += length as u64;
                return if self.read > self.limit.bytes + self.limit.overhead {
                    Err(self.limit.exceeded().into())
                } else {
                    Ok(length)
                };
            }
        }
        Ok(0)
    }
}
