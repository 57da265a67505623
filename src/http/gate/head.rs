//! Reads the heads that pass the gate, and rewrites a request's into one that tiny_http handles safely.

use std::borrow::Cow;
use std::ops::Range;
use std::string::FromUtf8Error;

use httparse::{EMPTY_HEADER, Status};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::http::framing::Framing;

/// The client's own headers, escaped, with a tab after each. So tiny_http acts on none of them, none can pass for the
/// gate's, and it has only one line to read, which is its slowest work.
pub const PACKED_HEADER: &str = "Gate-Packed";
/// The client's address.
pub const PEER_HEADER: &str = "Gate-Peer";
/// `chunked` or the length, for a body that is relayed as it arrives.
pub const STREAMED_HEADER: &str = "Gate-Streamed";

pub const LARGEST_HEAD: usize = 32 * 1024;
const MOST_HEADERS: usize = 128;
/// A body up to this size is gathered before a worker hears of it, so a slow client holds none.
const LARGEST_GATHERED: u64 = 32 * 1024;

const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// The value of `PACKED_HEADER`.
pub struct Packed {
    text: String,
    /// Where each header's name and value lie.
    headers: Vec<[Range<usize>; 2]>,
}

impl Packed {
    pub fn new(text: &str) -> Self {
        let (mut headers, mut start) = (Vec::with_capacity(16), 0);
        for end in memchr::memchr_iter(b'\t', text.as_bytes()).chain([text.len()]) {
            let colon = text.as_bytes()[start..end].iter().position(|&byte| byte == b':').map(|colon| start + colon);
            headers.extend(colon.map(|colon| [start..colon, colon + 1..end]));
            start = end + 1;
        }
        Self { text: text.into(), headers }
    }

    /// The values of the headers with this name, as the client sent them. One that is not UTF-8 is an error.
    pub fn get(&self, wanted: &str) -> impl Iterator<Item = Result<Cow<'_, str>, FromUtf8Error>> {
        let is_wanted = move |name: &Range<usize>| {
            name.len() == wanted.len() && self.text[name.clone()].eq_ignore_ascii_case(wanted)
        };
        self.headers.iter().filter(move |[name, _]| is_wanted(name)).map(|[_, value]| match &self.text[value.clone()] {
            escaped if escaped.contains('%') => {
                String::from_utf8(percent_decode_str(escaped).collect()).map(Cow::Owned)
            }
            plain => Ok(plain.into()),
        })
    }
}

#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: &'static str,
    pub message: &'static str,
}

impl Refusal {
    pub const fn malformed(message: &'static str) -> Self {
        Self { status: 400, code: "validation_failed", message }
    }

    const HEAD_TOO_LARGE: Self = Self {
        status: 431,
        code: "payload_too_large",
        message: "the request's head is over the limit of 32768 bytes or 128 headers",
    };
}

#[derive(Debug)]
pub struct RequestHead {
    /// How many of the client's bytes it took up.
    pub length: usize,
    pub rewritten: Vec<u8>,
    pub body: Framing,
    /// How many bytes of body to wait for; `None` if it is streamed.
    pub gathered: Option<usize>,
    pub wants_no_body: bool,
}

/// `None` until the whole head is there.
pub fn read_request(bytes: &[u8], peer: &str) -> Result<Option<RequestHead>, Refusal> {
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let length = match request.parse(&bytes[..bytes.len().min(LARGEST_HEAD)]) {
        Ok(Status::Complete(length)) => length,
        Ok(Status::Partial) if bytes.len() < LARGEST_HEAD => return Ok(None),
        Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => return Err(Refusal::HEAD_TOO_LARGE),
        Err(_) => {
            return Err(Refusal::malformed("the request's head is not valid HTTP/1.1; this port does not speak TLS"));
        }
    };
    let (method, old_version) = (request.method.unwrap_or_default(), request.version == Some(0));

    let mut rewritten = Vec::with_capacity(bytes.len().min(LARGEST_HEAD) + 128);
    let mut add = |text: &str| rewritten.extend_from_slice(text.as_bytes());
    [method, " "].into_iter().for_each(&mut add);
    percent_encode(request.path.unwrap_or_default().as_bytes(), CONTROLS).for_each(&mut add);
    [if old_version { " HTTP/1.0\r\n" } else { " HTTP/1.1\r\n" }, PEER_HEADER, ":", peer, "\r\n", PACKED_HEADER, ":"]
        .into_iter()
        .for_each(&mut add);

    let mut hop = HopByHop { close: old_version, ..HopByHop::default() };
    for header in request.headers.iter() {
        hop.note(header.name, header.value)?;
        // The length is stated below.
        if header.name.eq_ignore_ascii_case("content-length") {
            continue;
        }
        [header.name, ":"].into_iter().chain(percent_encode(header.value, ESCAPED)).chain(["\t"]).for_each(&mut add);
    }
    add("\r\n");
    if hop.chunked && (hop.length.is_some() || old_version) {
        return Err(Refusal::malformed("Transfer-Encoding cannot go with Content-Length or with HTTP/1.0"));
    }

    let body_length = hop.length.unwrap_or(0);
    let streamed = hop.chunked || body_length > LARGEST_GATHERED || (hop.expects_continue && body_length > 0);
    if streamed {
        // For an `upgrade` tiny_http hands over the bare socket. So it neither drains a refused body nor takes a
        // cut-off one for whole: the worker follows the framing itself, and the inner socket is not used again.
        let framing = if hop.chunked { "chunked".into() } else { body_length.to_string() };
        ["Connection:upgrade", if hop.close { ",close\r\n" } else { "\r\n" }].into_iter().for_each(&mut add);
        [STREAMED_HEADER, ":", &framing, "\r\n"].into_iter().for_each(&mut add);
        add(if hop.expects_continue && !old_version { "Expect:100-continue\r\n" } else { "" });
    } else {
        add(if hop.close { "Connection:close\r\n" } else { "" });
        if body_length > 0 {
            ["Content-Length:", &body_length.to_string(), "\r\n"].into_iter().for_each(&mut add);
        }
    }
    add("\r\n");

    Ok(Some(RequestHead {
        length,
        rewritten,
        body: if hop.chunked { Framing::chunked() } else { Framing::of_length(body_length) },
        gathered: (!streamed).then_some(body_length as usize),
        wants_no_body: method == "HEAD",
    }))
}

/// The headers about this one connection, which the gate acts on.
#[derive(Default)]
struct HopByHop {
    length: Option<u64>,
    chunked: bool,
    close: bool,
    expects_continue: bool,
}

impl HopByHop {
    fn note(&mut self, name: &str, value: &[u8]) -> Result<(), Refusal> {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let says = |word: &str| value.trim_ascii().eq_ignore_ascii_case(word.as_bytes());
        if is("content-length") {
            let digits = str::from_utf8(value.trim_ascii()).ok().filter(|text| !text.starts_with('+'));
            let length = digits.and_then(|digits| digits.parse().ok());
            if length.is_none() || self.length.is_some_and(|earlier| Some(earlier) != length) {
                return Err(Refusal::malformed("Content-Length must be one whole number"));
            }
            self.length = length;
        } else if is("transfer-encoding") {
            if self.chunked || !says("chunked") {
                return Err(Refusal::malformed("Transfer-Encoding can only be chunked"));
            }
            self.chunked = true;
        } else if is("connection") {
            self.close |=
                value.split(|&byte| byte == b',').any(|word| word.trim_ascii().eq_ignore_ascii_case(b"close"));
        } else if is("expect") {
            self.expects_continue |= says("100-continue");
        }
        Ok(())
    }
}

#[derive(Debug)]
pub struct ResponseHead {
    pub length: usize,
    pub is_interim: bool,
    /// `None` if the body ends when the socket does.
    pub body_length: Option<u64>,
    pub close: bool,
}

/// Reads the head of one of our own responses; `None` until it is whole.
pub fn read_response(bytes: &[u8]) -> Result<Option<ResponseHead>, httparse::Error> {
    let mut headers = [EMPTY_HEADER; 40];
    let mut response = httparse::Response::new(&mut headers);
    let Status::Complete(length) = response.parse(bytes)? else { return Ok(None) };
    let header = |name| response.headers.iter().find(|header| header.name == name);
    let stated_length = header("Content-Length").and_then(|header| str::from_utf8(header.value).ok()?.parse().ok());
    Ok(Some(ResponseHead {
        length,
        is_interim: response.code == Some(100),
        body_length: if matches!(response.code, Some(204 | 304)) { Some(0) } else { stated_length },
        close: header("Connection").is_some(),
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_header_value_passes_as_ascii_and_comes_back_whole(value in proptest::string::bytes_regex("(?-u)[!-~\\x80-\\xff]([ \t]?[!-~\\x80-\\xff]){0,30}").unwrap()) {
            let wire = [b"GET / HTTP/1.1\r\nXy: 1\r\nX:", &value[..], b"\r\nx:\r\n\r\n"].concat();
            let rewritten = String::from_utf8(read_request(&wire, "::1").unwrap().unwrap().rewritten).unwrap();
            prop_assert!(rewritten.is_ascii());
            let packed = Packed::new(rewritten.lines().find_map(|line| line.strip_prefix("Gate-Packed:")).unwrap());
            let bytes = packed.get("X").map(|text| text.map_or_else(FromUtf8Error::into_bytes, |text| text.as_bytes().into()));
            prop_assert_eq!(bytes.collect::<Vec<_>>(), [&value[..], b""]);
        }

        #[test]
        fn a_rewritten_head_is_framed_in_one_way_only(
            headers in "((Content-Length|Transfer-Encoding|Connection|Expect|Gate-Streamed): ?(0|7|99999|chunked|close|upgrade|100-continue)\r\n){0,4}"
        ) {
            if let Ok(Some(head)) = read_request(format!("POST / HTTP/1.1\r\n{headers}\r\n").as_bytes(), "::1") {
                let text = String::from_utf8(head.rewritten).unwrap();
                let text: String = text.lines().filter(|line| !line.starts_with(PACKED_HEADER)).collect();
                let framings = text.matches("Content-Length").count() + text.matches(STREAMED_HEADER).count();
                prop_assert_eq!(framings, usize::from(!head.body.is_done()));
                prop_assert_eq!(text.contains("upgrade"), head.gathered.is_none());
                prop_assert!(!text.contains("Transfer-Encoding"));
            }
        }
    }
}
