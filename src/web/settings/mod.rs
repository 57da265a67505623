//! Settings. Each section is a file with a `SECTION`, listed below.

mod account;
mod apps;
mod deliveries;
mod endpoint;
mod health_chart;
mod server;
mod teams;
mod tokens;
mod webhooks;

use maud::{Markup, html};

pub use self::webhooks::notices;
use super::page::{self, Page};
use crate::api::{Call, Route};
use crate::base::error::{Error, Result};
use crate::http::Response;
use crate::identity::{Person, users};

pub const ROUTES: &[Route] = &[
    ("GET", "/settings", |call| page::serve(call, show)),
    ("GET", "/settings/{section}", |call| page::serve(call, show)),
    ("GET", "/settings/{section}/{item}", |call| page::serve(call, show)),
];

/// In the order of the menu.
const SECTIONS: &[Section] = &[
    // The first is what `/settings` shows.
    account::SECTION,
    tokens::SECTION,
    apps::SECTION,
    teams::SECTION,
    webhooks::SECTION,
    server::SECTION,
];

struct Section {
    /// It is at `/settings/SLUG`.
    slug: &'static str,
    title: &'static str,
    for_operators: bool,
    /// Its cards, whose headings are `h2`.
    render: fn(&Call<'_>, Person<'_>) -> Result<Markup>,
}

fn show(call: &mut Call<'_>) -> Result<Response> {
    let caller = call.signed_in()?;
    let person = caller.person()?;
    let is_operator = users::own(call.app, person)?.is_operator;
    let current = SECTIONS.iter().find(|section| [section.slug, ""].contains(&call.param("section")));
    let current = current.ok_or_else(|| Error::NotFound("Settings has no such page".into()))?;
    let body = html! {
        h1 { "Settings" }
        @if !call.app.settings.outbound_urls.is_empty() {
            p.notice {
                "This server's operator has set instance targets. They are sent the link, title, tags and maker of every "
                "new artifact, private ones included."
            }
        }
        .split {
            nav.side aria-label="Settings" {
                @for section in SECTIONS.iter().filter(|section| is_operator || !section.for_operators) {
                    a href={ "/settings/" (section.slug) } aria-current=[(section.slug == current.slug).then_some("page")] {
                        (section.title)
                    }
                }
            }
            .stack { ((current.render)(call, person)?) }
        }
    };
    Page::new(current.title, Some(&caller)).script("js/deliveries.js").respond(call.app, body)
}
