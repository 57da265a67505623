//! Starting and ending a browser session.

use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use serde::Deserialize;
use serde_json::json;

use super::call::SESSION_COOKIE;
use super::{Call, Route};
use crate::app::App;
use crate::base::error::{Error, Result};
use crate::http::Response;
use crate::identity::invites;
use crate::identity::sessions::{self, Browser, SignedIn};

pub const ROUTES: &[Route] = &[
    ("POST", "/login", sign_in),
    ("POST", "/logout", sign_out),
    ("POST", "/setup", sign_up),
    ("POST", "/join", sign_up),
];

/// The longest that browsers keep one. The server ends the session itself, counting from its last use.
const COOKIE_LIFE: Duration = Duration::days(400);

#[derive(Deserialize)]
struct Credentials {
    actor: String,
    password: String,
    #[serde(default)]
    token: String,
}

/// Refuses a request from another site's page, which could otherwise sign a person in to an account of its own.
pub(super) fn browser(call: &Call<'_>) -> Result<Browser> {
    let base_url = &call.app.settings.base_url;
    if call.request.header("Origin").is_some_and(|origin| !origin.eq_ignore_ascii_case(base_url)) {
        return Err(Error::Forbidden(format!("signing in works only from {base_url} (the server's CAIRN_BASE_URL)")));
    }
    Ok(Browser { client: call.client, user_agent: call.request.header("User-Agent").unwrap_or_default().into() })
}

fn cookie(app: &App, value: &str, life: Duration) -> String {
    let cookie = Cookie::build((SESSION_COOKIE, value)).path("/").http_only(true).same_site(SameSite::Lax);
    cookie.secure(app.settings.is_https()).max_age(life).to_string()
}

/// The only response that ever holds the session's CSRF token.
pub(super) fn welcome(app: &App, session: &SignedIn) -> Result<Response> {
    let response = Response::json(200, &json!({"actor_id": session.name, "csrf_token": session.csrf_token}))?;
    Ok(response.header("Set-Cookie", cookie(app, &session.cookie, COOKIE_LIFE)))
}

fn sign_in(call: &mut Call<'_>) -> Result<Response> {
    let (browser, Credentials { actor, password, .. }) = (browser(call)?, call.json()?);
    welcome(call.app, &sessions::sign_in(call.app, browser, &actor, &password)?)
}

fn sign_up(call: &mut Call<'_>) -> Result<Response> {
    let (browser, Credentials { actor, password, token }) = (browser(call)?, call.json()?);
    welcome(call.app, &invites::sign_up(call.app, browser, &token, &actor, &password)?)
}

fn sign_out(call: &mut Call<'_>) -> Result<Response> {
    browser(call)?;
    if let Some(caller) = call.viewer()? {
        sessions::sign_out(call.app, caller.person()?)?;
    }
    Ok(Response::empty(204).header("Set-Cookie", cookie(call.app, "", Duration::ZERO)))
}
