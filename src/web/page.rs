//! The frame of every page, its security policy, and what happens when one fails.
//!
//! A page's route is `("GET", "/path", |call| page::serve(call, handler))`, and its handler ends with
//! `Page::new(title, viewer).respond(app, markup)`.

use maud::{DOCTYPE, Markup, html};
use url::Url;

use super::parts::{avatar, icon, link_to, sentence};
use super::{assets, render};
use crate::api::{Call, Handler};
use crate::app::App;
use crate::base::error::{Error, Result};
use crate::http::Response;
use crate::identity::Principal;

/// No inline script or style, nothing from another origin, and no framing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; \
    frame-ancestors 'none'; form-action 'self'";
const HTML: &str = "text/html; charset=utf-8";

/// Runs a page's handler under the base URL. A failure becomes a page, or the way to sign in.
pub fn serve(call: &mut Call<'_>, handler: Handler) -> Result<Response> {
    if is_under_another_host(call) {
        return Ok(Response::redirect(302, format!("{}{}", call.app.settings.base_url, call.request.target())));
    }
    handler(call).or_else(|error| match error {
        Error::Unauthorized(_) if call.request.header("Authorization").is_none() => Ok(to_sign_in(call)),
        error => failure(call, &error),
    })
}

/// Cookies and the CSRF token belong to one origin, so pages have only one.
fn is_under_another_host(call: &Call<'_>) -> bool {
    let base_url = &call.app.settings.base_url;
    let (scheme, authority) = base_url.split_once("://").unwrap_or_default();
    let is_ours = |host: &str| {
        host.eq_ignore_ascii_case(authority)
            || Url::parse(&format!("{scheme}://{host}"))
                .is_ok_and(|url| url.origin().ascii_serialization() == *base_url)
    };
    // A proxy that passes on its upstream's name as the host would otherwise loop.
    let is_proxied =
        || ["X-Forwarded-For", "X-Forwarded-Host", "Forwarded"].iter().any(|name| call.request.header(name).is_some());
    call.request.header("Host").is_some_and(|host| !is_ours(&host)) && !is_proxied()
}

/// The sign-in page, which then leads to `next`.
pub fn sign_in_link(next: &str) -> String {
    link_to("/login", [("next", Some(next).filter(|next| *next != "/"))])
}

/// Sends the browser to sign in, and then back to this request's page.
fn to_sign_in(call: &Call<'_>) -> Response {
    Response::redirect(303, sign_in_link(call.request.target()))
}

/// Outside the API, a person who followed a link is shown the error as a page.
pub fn for_browsers(call: &Call<'_>, error: Error) -> Result<Response> {
    let is_visit = call.request.is_read() && call.request.accepts("text/html") && !call.request.path().contains("/v1/");
    if is_visit { failure(call, &error) } else { Err(error) }
}

/// The page for an error, with its status.
pub fn failure(call: &Call<'_>, error: &Error) -> Result<Response> {
    let (viewer, report) = (call.viewer().ok().flatten(), error.report(call.request.id()));
    let title = match error {
        Error::NotFound(_) => "Not found",
        Error::Gone(_) => "No longer here",
        Error::Unauthorized(_) | Error::Forbidden(_) => "Not allowed",
        Error::Invalid(_) | Error::TooLarge(_) | Error::Conflict(_) => "That cannot be done",
        Error::RateLimited { .. } => "Try again shortly",
        Error::StorageFull | Error::Internal(_) => "Something went wrong",
    };
    let body = html! {
        .card.padded.centred {
            h1 { (title) }
            p.muted { (sentence(&report.message)) }
            @if viewer.is_none() && error.status() == 404 {
                a.button.primary href=(sign_in_link(call.request.target())) { "Sign in" }
            } @else {
                a.button href="/" { "Go to the Bin" }
            }
        }
    };
    Ok(Page::new(title, viewer.as_ref()).narrow().respond(call.app, body)?.with_status(error.status()))
}

/// A part of a page, for its script to put in place.
pub fn fragment(markup: Markup) -> Response {
    Response::bytes(200, HTML, markup.into_string())
}

pub struct Page<'a> {
    title: &'a str,
    viewer: Option<&'a Principal>,
    is_narrow: bool,
    script: Option<&'static str>,
    loads_remote_images: bool,
}

impl<'a> Page<'a> {
    pub fn new(title: &'a str, viewer: Option<&'a Principal>) -> Self {
        Self { title, viewer, is_narrow: false, script: None, loads_remote_images: false }
    }

    /// One small card in the middle, as for signing in.
    pub fn narrow(self) -> Self {
        Self { is_narrow: true, ..self }
    }

    /// Loads a module of `static/`, which `assets` must list.
    pub fn script(self, name: &'static str) -> Self {
        Self { script: Some(name), ..self }
    }

    /// Only once the reader has asked for them, as loading one tells its host who is reading.
    pub fn with_remote_images(self, loads_remote_images: bool) -> Self {
        Self { loads_remote_images, ..self }
    }

    fn policy(&self) -> String {
        let remote = if self.loads_remote_images { " https: http:" } else { "" };
        [POLICY, "; img-src 'self' data:", remote].concat()
    }

    pub fn respond(self, app: &App, body: Markup) -> Result<Response> {
        let notices = super::settings::notices(app, self.viewer)?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width,initial-scale=1";
                    meta name="robots" content="noindex";
                    title { (render::spelled_out(self.title)) " · Cairn" }
                    link rel="icon" href=(assets::path("logo.svg"));
                    link rel="stylesheet" href=(assets::path("app.css"));
                    @for script in ["js/app.js"].into_iter().chain(self.script) {
                        script type="module" src=(assets::path(script)) {}
                    }
                }
                body data-user=[self.viewer.map(Principal::name)] data-remote-images[self.loads_remote_images] {
                    a.skip href="#main" { "Skip to content" }
                    (self.top_bar())
                    main #main .narrow[self.is_narrow] tabindex="-1" {
                        noscript { p.notice.warning { "Cairn needs JavaScript for anything but reading." } }
                        (notices)
                        (body)
                    }
                    #toasts role="status" {}
                }
            }
        };
        Ok(fragment(page).header("Content-Security-Policy", self.policy()))
    }

    fn top_bar(&self) -> Markup {
        html! {
            header.top {
                a.brand href="/" { (icon("cairn")) "Cairn" }
                nav aria-label="Main" {
                    @if let Some(viewer) = self.viewer {
                        a.button.quiet href="/" { "Bin" }
                        a.button.quiet href="/settings" { "Settings" }
                        details.menu {
                            summary.button.quiet aria-label={ "Account of " (viewer.name()) } {
                                (avatar(viewer.name())) (icon("down"))
                            }
                            .menu-items {
                                p.muted { "Signed in as " strong { (viewer.name()) } }
                                button data-sign-out { "Sign out" }
                            }
                        }
                    } @else if !self.is_narrow {
                        a.button href="/login" data-sign-in { "Sign in" }
                    }
                }
            }
        }
    }
}
