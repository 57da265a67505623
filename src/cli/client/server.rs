//! A server's address, and one exchange with it.

use std::fmt::Display;
use std::io::{self, Read};
use std::time::Duration;

use serde::Deserialize;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;
use url::Url;

use super::call::{Answer, Response, header};
use crate::base::settings::is_loopback;
use crate::base::tls;
use crate::cli::failure::{Failure, Result};

/// Longer than the server ever keeps quiet.
const STALL: Duration = Duration::from_secs(70);
const LONGEST_ERROR: u64 = 256 * 1024;

pub struct Server {
    pub origin: String,
    pub(super) agent: Agent,
}

impl Server {
    pub fn new(address: &str) -> Result<Self> {
        let url = parse_address(address)?;
        let config = agent_for(&url)
            .user_agent(concat!("cairn/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_await_100(Some(Duration::from_secs(5)))
            .timeout_per_read(Some(STALL))
            .timeout_per_write(Some(STALL));
        Ok(Self { origin: url.origin().ascii_serialization(), agent: config.build().into() })
    }

    /// Strictly, as this decides where a saved token goes.
    pub fn is_at(&self, address: &str) -> bool {
        parse_address(address).is_ok_and(|url| url.origin().ascii_serialization() == self.origin)
    }

    /// Whether links with this origin are its own: it may be reached at one address and have another for the public.
    pub(super) fn goes_by(&self, origin: &str) -> Result<bool> {
        let loopback_port =
            |origin: &str| Url::parse(origin).ok().filter(|_| is_loopback(origin))?.port_or_known_default();
        let is_alias = loopback_port(origin).is_some_and(|port| Some(port) == loopback_port(&self.origin));
        let not_running = |failure: Failure| failure.advising(format_args!("for this link, try --url {origin}"));
        Ok(origin == self.origin || is_alias || self.public_origin().map_err(not_running)? == origin)
    }

    /// Where its links and pages are.
    pub(super) fn public_origin(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Metadata {
            issuer: String,
        }
        let sent = self.agent.get(format!("{}/.well-known/oauth-authorization-server", self.origin)).call();
        let answer: Answer<Metadata> = self.read(self.accept(sent)?)?;
        Ok(parse_address(&answer.object.issuer)?.origin().ascii_serialization())
    }

    /// Anything but a success becomes a failure.
    pub(super) fn accept(&self, sent: std::result::Result<Response, ureq::Error>) -> Result<Response> {
        match sent {
            Ok(response) if response.status().is_success() => Ok(response),
            Ok(response) => Err(self.refusal(response)),
            // What is being uploaded could not be read.
            Err(ureq::Error::Io(error)) => Err(error.downcast().unwrap_or_else(|error| self.unreachable(error))),
            Err(error) => Err(self.unreachable(error)),
        }
    }

    pub(super) fn read<T: for<'a> Deserialize<'a>>(&self, response: Response) -> Result<Answer<T>> {
        let mut bytes = Vec::new();
        response.into_body().into_reader().read_to_end(&mut bytes).map_err(|error| self.cut_off(&error))?;
        let json = if bytes.is_empty() { Ok(serde_json::Value::Null) } else { serde_json::from_slice(&bytes) };
        json.and_then(|json| Ok(Answer { object: T::deserialize(&json)?, json }))
            .map_err(|error| Failure::network(format!("{} did not answer as Cairn does: {error}", self.origin)))
    }

    pub fn cut_off(&self, cause: &io::Error) -> Failure {
        Failure::network(format!("the answer of {} was cut off: {cause}", self.origin))
    }

    fn unreachable(&self, cause: impl Display) -> Failure {
        Failure::network(format!("cannot reach {}: {cause}", self.origin))
    }

    fn refusal(&self, response: Response) -> Failure {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Envelope {
            Rest { error: Failure },
            OAuth { error: String, error_description: Option<String> },
        }
        let (status, origin) = (response.status().as_u16(), &self.origin);
        let asked_wait = header(&response, "retry-after").and_then(|seconds| seconds.parse().ok());
        let location = header(&response, "location").and_then(origin_of_link);
        let body = response.into_body().into_reader().take(LONGEST_ERROR);
        let failure = match (serde_json::from_reader(io::BufReader::new(body)), status) {
            (Ok(Envelope::Rest { error }), _) => error,
            (Ok(Envelope::OAuth { error, error_description }), 400 | 401) => {
                Failure::new("unauthorized", error_description.unwrap_or(error))
            }
            (_, 300..400) if let Some(location) = location => {
                Failure::invalid(format!("{origin} redirects to {location}; if that is your server, give it as --url"))
            }
            (_, 413) => Failure::new("payload_too_large", format!("a proxy before {origin} refused this as too large")),
            (_, 429) => Failure::new("rate_limited", format!("{origin} is getting too many requests")),
            // A proxy whose server is away says 502 or 503, and some say 404.
            _ => Failure::network(format!("{origin} answered {status}, and not as Cairn does")),
        };
        match status {
            408 | 429 | 500.. => Failure { retry_after: Some(Duration::from_secs(asked_wait.unwrap_or(0))), ..failure },
            _ => failure,
        }
    }
}

/// It follows no redirect, which could take a credential elsewhere, and uses no proxy for this machine.
pub fn agent_for(url: &Url) -> ConfigBuilder<AgentScope> {
    let config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
    let config = if is_loopback(url.as_str()) { config.proxy(None) } else { config };
    if url.scheme() == "https" { config.tls_config(tls::with_system_roots()) } else { config }
}

pub(super) fn origin_of_link(text: &str) -> Option<String> {
    let url = Url::parse(text.trim().trim_matches(['<', '>'])).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url.origin().ascii_serialization())
}

/// With no scheme, it is https unless it is this machine.
fn parse_address(address: &str) -> Result<Url> {
    let address = address.trim();
    let parsed = match address.contains("://") {
        true => Url::parse(address),
        false => Url::parse(&format!("http://{address}")).and_then(|url| {
            if is_loopback(url.as_str()) { Ok(url) } else { Url::parse(&format!("https://{address}")) }
        }),
    };
    let problem = match parsed {
        Err(error) => format!("is not valid: {error}"),
        Ok(url) if !matches!(url.scheme(), "http" | "https") => "must start with https:// or http://".into(),
        Ok(url) if url.as_str() != format!("{}/", url.origin().ascii_serialization()) => {
            format!("must be an origin alone, such as {}", url.origin().ascii_serialization())
        }
        Ok(url) => return Ok(url),
    };
    Err(Failure::invalid(format!("the server's URL {problem}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_an_address_as_people_type_it() {
        let cases = [
            (" HTTP://Cairn.Example:80/\r\n", Some("http://cairn.example/")),
            ("cairn.example", Some("https://cairn.example/")),
            ("localhost:8080", Some("http://localhost:8080/")),
            ("[::1]:8080", Some("http://[::1]:8080/")),
            ("https://cairn.example/v1", None),
            ("https://user:secret@cairn.example", None),
            ("ftp://cairn.example", None),
        ];
        for (address, expected) in cases {
            assert_eq!(parse_address(address).ok().as_ref().map(Url::as_str), expected, "{address}");
        }
    }
}
