//! The ways in: signing in, setting up the server, and taking up an invitation.

use maud::{Markup, html};
use url::{Position, Url};

use super::page::{self, Page, sign_in_link};
use super::providers;
use crate::api::{Call, Route};
use crate::base::error::Result;
use crate::http::Response;
use crate::identity::invites::{self, Invite};
use crate::identity::users;

pub const ROUTES: &[Route] = &[
    ("GET", "/login", |call| page::serve(call, login)),
    ("GET", "/setup", |call| page::serve(call, invitation)),
    ("GET", "/join", |call| page::serve(call, invitation)),
];

/// Where to go after signing in: the request's `next` if that is one of our own pages, or else the Bin.
pub fn next(call: &Call<'_>) -> String {
    call.query("next").and_then(|next| own_path(&call.app.settings.base_url, next)).unwrap_or_else(|| "/".into())
}

fn own_path(base_url: &str, next: &str) -> Option<String> {
    let base = Url::parse(base_url).ok()?;
    let target =
        base.join(next).ok().filter(|target| target.scheme() == base.scheme() && target.origin() == base.origin())?;
    // A path that starts with two slashes would be read as a host.
    Some(target[Position::BeforePath..].to_owned()).filter(|path| !path.starts_with("//"))
}

/// It is shown to someone with a session too, as their browser may have lost the session's CSRF token.
fn login(call: &mut Call<'_>) -> Result<Response> {
    let (viewer, next) = (call.viewer()?, next(call));
    let is_set_up = users::is_set_up(call.app)?;
    let body = html! {
        .card.padded {
            h1 { "Sign in to Cairn" }
            @if call.query("again").is_some() {
                p.notice { "Sign in again to go on. What you were writing has been kept." }
            } @else if !is_set_up {
                p.notice {
                    "This server has no operator yet. To become it, open the set-up link that " code { "cairn serve" } " printed."
                }
            }
            form method="post" data-api="POST /login" data-then=(next) {
                (name_field(viewer.as_ref().map(|viewer| viewer.name()), false))
                label.field {
                    "Password" input type="password" name="password" autocomplete="current-password" required;
                }
                button.button.primary.wide { "Sign in" }
                (providers::buttons(call.app, "Sign in", &next))
            }
        }
    };
    Page::new("Sign in", None).narrow().respond(call.app, body)
}

fn name_field(name: Option<&str>, is_fixed: bool) -> Markup {
    html! {
        label.field {
            "Name"
            input name="actor" value=[name] readonly[is_fixed] autocomplete="username" autocapitalize="none" spellcheck="false"
                required autofocus;
        }
    }
}

fn invitation(call: &mut Call<'_>) -> Result<Response> {
    let token = call.query("token").unwrap_or_default();
    let (viewer, invite) = (call.viewer()?, invites::look_up(call.app, token)?);
    let title = match (&invite.inviter, &invite.team) {
        (None, _) => "Set up Cairn".into(),
        (_, team) => format!("Join {}", team.as_deref().unwrap_or("Cairn")),
    };
    let member = viewer.as_ref().filter(|_| invite.team.is_some());
    let body = html! {
        .card.padded {
            h1 { (title) }
            p.muted { (offer(&invite)) }
            @if let Some(member) = member {
                form method="post" data-api="POST /v1/invites/accept" data-then="/?workspace={workspace}" {
                    input type="hidden" name="token" value=(token);
                    button.button.primary.wide { "Join as " (member.name()) }
                }
            } @else {
                form method="post" data-api={ "POST " (call.request.path()) } data-then="/" {
                    input type="hidden" name="token" value=(token);
                    (name_field(invite.name.as_deref(), invite.name.is_some()))
                    label.field {
                        "Password"
                        input type="password" name="password" autocomplete="new-password" minlength="8" required;
                        small { "At least 8 characters." }
                    }
                    button.button.primary.wide { "Create account" }
                    (providers::buttons(call.app, "Continue", "/"))
                }
                @if invite.team.is_some() {
                    p.muted { "Have an account? " a href=(sign_in_link(call.request.target())) { "Sign in to join" } }
                }
            }
        }
    };
    Page::new(&title, member).narrow().respond(call.app, body)
}

fn offer(invite: &Invite) -> String {
    match (&invite.inviter, invite.role) {
        (None, _) => "Make the first account. It will be this server's operator, who invites everyone else.".into(),
        (Some(inviter), Some(role)) => format!("{inviter} invited you to this team, with the role of {role}."),
        (Some(inviter), None) => format!("{inviter} invited you to make an account."),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const BASE: &str = "https://cairn.example";

    #[test]
    fn keeps_a_path_of_ours() {
        assert_eq!(own_path(BASE, "/abc?file=a%20b#L3").unwrap(), "/abc?file=a%20b#L3");
        for foreign in
            ["//other.example", "/\\other.example", "/.//other.example", "javascript:1", "blob:https://cairn.example/x"]
        {
            assert_eq!(own_path(BASE, foreign), None, "{foreign}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn never_leaves_the_origin(next in r"(https?:|/|\\|\.|\t|@|%2f|a\.example|cairn\.example){0,8}") {
            let base = Url::parse(BASE).unwrap();
            let followed = own_path(BASE, &next).map(|path| base.join(&path).unwrap());
            prop_assert!(followed.is_none_or(|url| url.origin() == base.origin()));
        }
    }
}
