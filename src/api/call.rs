//! One request on its way through a handler, on any surface.

use std::net::IpAddr;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::app::App;
use crate::base::error::{Error, Location, Result, Violation, quoted};
use crate::base::paging::Page;
use crate::base::words::non_blank;
use crate::http::{BodyLimit, Request, Response};
use crate::identity::{self, Presented, Principal};
use crate::reviews::LONGEST_WAIT;

pub const SESSION_COOKIE: &str = "cairn_session";

pub type Handler = fn(&mut Call<'_>) -> Result<Response>;
/// A method, a path's pattern, and what answers it.
pub type Route = (&'static str, &'static str, Handler);

pub struct Call<'a> {
    pub app: &'a App,
    pub request: &'a mut Request,
    pub params: Vec<(String, String)>,
    /// Whom limits count the request against.
    pub client: IpAddr,
}

impl Call<'_> {
    /// A part of the path, decoded. Empty if the route's pattern has no such part.
    pub fn param(&self, name: &str) -> &str {
        self.params.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn number_param(&self, name: &str) -> Result<i64> {
        self.param(name).parse().map_err(|_| Error::NotFound(format!("{} is not an id", quoted(self.param(name)))))
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        non_blank(self.request.query(name))
    }

    pub fn queries(&self, name: &str) -> Vec<String> {
        self.request.queries(name).map(str::to_owned).collect()
    }

    pub fn page(&self) -> Result<Page> {
        Page::parse(self.query("limit"), self.query("cursor"))
    }

    /// The `wait` of a long poll.
    pub fn patience(&self) -> Result<Duration> {
        let Some(text) = self.query("wait") else { return Ok(Duration::ZERO) };
        let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0);
        let fault = || {
            Violation::invalid("wait", format_args!("{} is not a number of seconds", quoted(text))).at(Location::Query)
        };
        Ok(Duration::from_secs_f64(seconds.ok_or_else(fault)?.min(LONGEST_WAIT.as_secs_f64())))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.request.json(BodyLimit::SMALL)
    }

    /// For a request that carries content.
    pub fn upload_limit(&self) -> BodyLimit {
        BodyLimit { bytes: self.app.settings.max_upload_bytes, overhead: 0, setting: Some("CAIRN_MAX_UPLOAD_BYTES") }
    }

    /// The holder of the request's bearer credential, if it has one.
    pub fn bearer(&self) -> Result<Option<Principal>> {
        for value in self.request.headers("Authorization") {
            let (scheme, secret) = value.split_once([' ', '\t']).unwrap_or((&value, ""));
            if scheme.eq_ignore_ascii_case("bearer") {
                return identity::authenticate(self.app, &Presented::Bearer(secret.trim()));
            }
        }
        Ok(None)
    }

    fn session(&self) -> Result<Option<Principal>> {
        let csrf_token = self.request.header("X-CSRF-Token");
        let mut sessions = self.request.cookies(SESSION_COOKIE).into_iter().take(4).map(|cookie| {
            let presented = match self.request.is_read() && csrf_token.is_none() {
                true => Presented::CookieAlone(&cookie),
                false => Presented::CookieWithToken { cookie: &cookie, csrf_token: csrf_token.as_deref() },
            };
            identity::authenticate(self.app, &presented)
        });
        sessions.find_map(Result::transpose).transpose()
    }

    /// Whoever is calling, if anyone is known to be, in the workspace that they name. With a bearer, cookies do not count.
    pub fn viewer(&self) -> Result<Option<Principal>> {
        let principal = self.bearer()?.map_or_else(|| self.session(), |principal| Ok(Some(principal)))?;
        match (principal, self.query("workspace")) {
            (Some(principal), Some(workspace)) => principal.acting_in(self.app, workspace).map(Some),
            (principal, _) => Ok(principal),
        }
    }

    pub fn caller(&self) -> Result<Principal> {
        let how = "this needs a credential: send `Authorization: Bearer TOKEN`, or sign in; `cairn login` gets a token";
        self.viewer()?.ok_or_else(|| Error::Unauthorized(how.into()))
    }

    /// The caller, who must be a person at a browser. It is checked before the body is, so `person()` cannot fail after it.
    pub fn signed_in(&self) -> Result<Principal> {
        let caller = self.caller()?;
        caller.person()?;
        Ok(caller)
    }
}
