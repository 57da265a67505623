//! The OAuth 2.1 server: a person consents once, and an app then holds short-lived tokens that act as their agent.

mod addresses;
mod authorize;
mod clients;
mod exchange;
pub mod grants;

pub use addresses::{Redirect, is_own_origin};
pub use authorize::{Authorization, Consent, Rejected};
pub use clients::Client;
pub use exchange::{exchange, revoke};

use crate::base::error::Error;
use crate::base::words::non_blank;

/// A failure in OAuth's own terms, or one of the server.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{description}")]
    Protocol { code: &'static str, description: String },
    #[error(transparent)]
    Server(#[from] Error),
}

impl Refusal {
    fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self::Protocol { code, description: description.into() }
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::Protocol { code, .. } => code,
            Self::Server(_) => "server_error",
        }
    }
}

/// The parameters of a query or a form.
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded.trim_ascii()).into_owned().collect())
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.0.iter().filter(move |(key, value)| key == name && non_blank(Some(value)).is_some());
        named.map(|(_, value)| value.as_str())
    }

    fn optional(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(Refusal::new("invalid_request", format!("{name} is given more than once"))),
        }
    }

    fn required(&self, name: &str) -> Result<&str, Refusal> {
        self.optional(name)?.ok_or_else(|| Refusal::new("invalid_request", format!("{name} is required")))
    }

    /// Those of Cairn's scopes that `scope` names. Clients add others by habit, such as `offline_access`.
    fn scopes(&self) -> Vec<super::Scope> {
        let is_named = |name: &str| self.all("scope").flat_map(|list| list.split([' ', ','])).any(|word| word == name);
        super::Scope::ALL.iter().copied().filter(|scope| is_named(scope.as_str())).collect()
    }

    /// Tokens are good on this server only, so a client that names another resource has been misled.
    fn check_resource(&self, base_url: &str) -> Result<(), Refusal> {
        if self.all("resource").all(|resource| addresses::is_own_resource(base_url, resource)) {
            return Ok(());
        }
        Err(Refusal::new("invalid_target", format!("resource must be {base_url}/mcp (the server's CAIRN_BASE_URL)")))
    }
}
