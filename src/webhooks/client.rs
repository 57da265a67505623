//! One blocking attempt to deliver. Whatever goes wrong comes back as a fixed reason, never as a library's text.

use std::io::{ErrorKind, Read};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use jiff::fmt::rfc2822::DateTimeParser;
use rusqlite::types::{Assign, ToSql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Body};
use url::Url;

use super::guard::{Guard, Refusal};
use super::signing::{Headers, USER_AGENT};
use super::whole_requests::WholeRequests;
use crate::base::clock::Time;
use crate::base::settings::Settings;
use crate::base::tls;

pub const INSTANCE_TIMEOUT: Duration = Duration::from_secs(5);
pub const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(10);
/// The status has decided the attempt by then, so a reply's body is not worth more.
const REPLY_TIMEOUT: Duration = Duration::from_millis(250);
const LONGEST_REPLY: u64 = 1024;

/// How an attempt went, as the delivery log keeps it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub started_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_code: Option<u16>,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The start of the receiver's reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<String>,
    #[serde(skip)]
    pub(super) duration: Duration,
    #[serde(skip)]
    pub(super) retry_after: Option<Duration>,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.error.is_none()
    }

    pub(super) fn not_made(started_at: Time, reason: &str) -> Self {
        let error = Some(reason.into());
        Self {
            started_at,
            status_code: None,
            duration_ms: 0,
            error,
            response: None,
            duration: Duration::ZERO,
            retry_after: None,
        }
    }
}

impl ToSql for Attempt {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(self).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(slot)
    }
}

pub struct Message<'a> {
    pub url: &'a Url,
    pub custom_headers: &'a [(String, String)],
    pub headers: Headers,
    pub content_type: &'static str,
    pub body: &'a str,
}

pub struct Client {
    pub guard: Guard,
    timeout: Duration,
    connections: usize,
    /// Each is made when first needed, so a server with no targets reads no certificates.
    plain: OnceLock<Agent>,
    secure: OnceLock<Agent>,
}

impl Client {
    pub fn new(guard: Guard, timeout: Duration, settings: &Settings) -> Self {
        Self {
            guard,
            timeout,
            connections: settings.delivery_helpers + 16,
            plain: OnceLock::new(),
            secure: OnceLock::new(),
        }
    }

    fn agent(&self, url: &Url) -> &Agent {
        let is_secure = url.scheme() == "https";
        (if is_secure { &self.secure } else { &self.plain }).get_or_init(|| {
            // A redirect or a proxy would each get around the guard.
            let config = Agent::config_builder()
                .max_redirects(0)
                .proxy(None)
                .http_status_as_error(false)
                .user_agent(USER_AGENT)
                .timeout_global(Some(self.timeout))
                .timeout_recv_body(Some(REPLY_TIMEOUT))
                .max_idle_connections(self.connections)
                .max_idle_connections_per_host(self.connections)
                // Under the 5 s after which Node.js, Apache and uvicorn close theirs.
                .max_idle_age(Duration::from_secs(4))
                .max_response_header_size(16 * 1024)
                .input_buffer_size(16 * 1024)
                .output_buffer_size(12 * 1024);
            let config = if is_secure { config.tls_config(tls::with_system_roots()) } else { config };
            Agent::with_parts(config.build(), DefaultConnector::new().chain(WholeRequests), self.guard.clone())
        })
    }

    pub fn post(&self, message: Message<'_>, started_at: Time) -> Attempt {
        let mut request = self.agent(message.url).post(message.url.as_str()).content_type(message.content_type);
        let began = Instant::now();
        let custom =
            message.custom_headers.iter().filter(|(name, _)| message.headers.iter().all(|(ours, _)| ours != name));
        for (name, value) in custom {
            request = request.header(name, value);
        }
        let request = message.headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let attempt = match request.send(message.body) {
            Ok(response) => answered(response, started_at),
            Err(error) => Attempt::not_made(started_at, &reason(&error)),
        };
        let duration = began.elapsed();
        Attempt { duration, duration_ms: duration.as_millis() as u64, ..attempt }
    }
}

fn answered(mut response: ureq::http::Response<Body>, started_at: Time) -> Attempt {
    let status = response.status().as_u16();
    let retry_after =
        response.headers().get("retry-after").and_then(|value| parse_retry_after(value.to_str().ok()?, started_at));
    let mut reply = Vec::new();
    // What did arrive is kept, even if the rest is slow or broken.
    response.body_mut().as_reader().take(LONGEST_REPLY).read_to_end(&mut reply).ok();
    let error = match status {
        200..300 => None,
        300..400 => Some(format!("the receiver answered {status}, and redirects are not followed")),
        _ => Some(format!("the receiver answered {status}")),
    };
    let response = (!reply.is_empty()).then(|| String::from_utf8_lossy(&reply).into_owned());
    Attempt { status_code: Some(status), error, response, retry_after, ..Attempt::not_made(started_at, "") }
}

fn parse_retry_after(value: &str, now: Time) -> Option<Duration> {
    let date = || {
        DateTimeParser::new()
            .parse_timestamp(value)
            .ok()
            .map(|date| Time::from_millis(date.as_millisecond()).since(now))
    };
    value.trim().parse().ok().map(Duration::from_secs).or_else(date)
}

fn reason(error: &ureq::Error) -> String {
    let tls_error = match error {
        ureq::Error::Other(other) if let Some(refusal) = other.downcast_ref::<Refusal>() => return refusal.to_string(),
        ureq::Error::Rustls(error) => Some(error),
        ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()),
        _ => None,
    };
    let reason = match (tls_error, error) {
        (Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)), _) => {
            "the certificate is untrusted; add its CA to the system's store or to SSL_CERT_FILE"
        }
        (Some(rustls::Error::InvalidCertificate(_)), _) => {
            "the certificate is untrusted: it has expired, or is for another name or use"
        }
        (Some(_), _) | (_, ureq::Error::Tls(_)) => "the TLS handshake failed",
        (_, ureq::Error::Timeout(_)) => "timed out",
        (_, ureq::Error::Io(error)) => match error.kind() {
            ErrorKind::ConnectionRefused => "the connection was refused",
            ErrorKind::TimedOut => "timed out",
            ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "the host is unreachable",
            _ => "the connection was lost before an answer",
        },
        (_, ureq::Error::Protocol(_) | ureq::Error::LargeResponseHeader(..)) => "the answer is not valid HTTP",
        _ => "the request could not be made",
    };
    reason.into()
}
