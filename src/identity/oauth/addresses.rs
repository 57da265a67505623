//! Where a browser may be sent with a code, and which addresses mean this server.

use url::Url;

use super::Refusal;
use crate::base::error::quoted;
use crate::base::settings::is_loopback;

/// Schemes that a browser or its system acts on itself, rather than hand to an app.
const UNSAFE_SCHEMES: &[&str] = &[
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "intent",
    "jar",
    "javascript",
    "mailto",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// On loopback, people type `localhost` and `127.0.0.1` for one another.
fn has_own_origin(base_url: &str, url: &Url) -> bool {
    Url::parse(base_url).is_ok_and(|base| {
        (base.host() == url.host() || (is_loopback(base.as_str()) && is_loopback(url.as_str())))
            && (base.scheme(), base.port()) == (url.scheme(), url.port())
    })
}

pub fn is_own_origin(base_url: &str, origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| has_own_origin(base_url, &url))
}

pub(super) fn is_own_resource(base_url: &str, resource: &str) -> bool {
    Url::parse(resource)
        .is_ok_and(|url| has_own_origin(base_url, &url) && matches!(url.path().trim_end_matches('/'), "" | "/mcp"))
}

/// An address at which an app takes its code: HTTPS, HTTP on loopback, or a scheme of the app's own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect(Url);

impl Redirect {
    pub(super) fn parse(text: &str) -> Result<Self, Refusal> {
        let fault = |problem| Refusal::new("invalid_redirect_uri", format!("redirect URI {} {problem}", quoted(text)));
        let url = Url::parse(text).map_err(|_| fault("is not an absolute URI"))?;
        match url.scheme() {
            scheme if UNSAFE_SCHEMES.contains(&scheme) => Err(fault("has a scheme that no app can own")),
            "http" if !is_loopback(url.as_str()) => Err(fault("must use https, unless it is on localhost")),
            _ if url.fragment().is_some() => Err(fault("must have no fragment")),
            _ if !url.username().is_empty() || url.password().is_some() => Err(fault("must have no user name")),
            _ => Ok(Self(url)),
        }
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// Whether it is a server on the person's own machine.
    pub fn is_local(&self) -> bool {
        self.0.scheme() == "http"
    }

    /// Whether it is a site somewhere else, rather than a program on the person's machine.
    pub fn is_remote(&self) -> bool {
        self.0.scheme() == "https" && !is_loopback(self.0.as_str())
    }

    /// Exactly, except that a program on loopback takes whichever port is free.
    pub(super) fn admits(&self, asked: &Self) -> bool {
        let mut registered = self.0.clone();
        if self.is_local() {
            registered.set_port(asked.0.port()).ok();
        }
        registered == asked.0
    }

    /// What a person should judge it by. An international name is in its ASCII form, so it cannot pass for another.
    pub fn host(&self) -> String {
        match self.0.scheme() {
            "http" | "https" => self.0.authority().into(),
            scheme => format!("{scheme}://{}", self.0.authority()),
        }
    }

    pub(super) fn with<'a>(&self, params: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
        let mut url = self.0.clone();
        url.query_pairs_mut().extend_pairs(params);
        url.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_loopback_redirect_admits_any_port_and_nothing_else(port in 1u16.., extra in "[a-z.@/\\\\?:]{1,8}") {
            let registered = Redirect::parse("http://localhost/callback").unwrap();
            let admits = |text: String| Redirect::parse(&text).is_ok_and(|asked| registered.admits(&asked));
            let (any_port, longer) = (format!("http://localhost:{port}/callback"), format!("http://localhost/callback{extra}"));
            prop_assert!(admits(any_port));
            prop_assert!(!admits(longer));
            let other_host = format!("http://localhost{extra}x:{port}/callback");
            prop_assert!(!admits(other_host));
        }
    }

    #[test]
    fn only_loopback_has_other_names() {
        assert!(is_own_resource("http://127.0.0.1:8080", "HTTP://LOCALHOST:8080/mcp/"));
        assert!(is_own_resource("https://cairn.example", "https://cairn.example:443"));
        assert!(!is_own_resource("http://127.0.0.1:8080", "http://localhost:8081/mcp"));
        assert!(!is_own_resource("https://cairn.example", "https://localhost/mcp"));
        assert!(!is_own_resource("https://cairn.example", "https://cairn.example/other"));
    }
}
