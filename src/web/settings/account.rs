//! One's password, and the browsers that are signed in.

use maud::{Markup, html};

use super::Section;
use crate::api::Call;
use crate::base::error::Result;
use crate::identity::{Person, sessions, users};
use crate::web::parts::when;
use crate::web::providers;

pub const SECTION: Section = Section { slug: "account", title: "Account", for_operators: false, render };

fn render(call: &Call<'_>, person: Person<'_>) -> Result<Markup> {
    let user = users::own(call.app, person)?;
    Ok(html! {
        section.card {
            header { h2 { "Password" } p { "Changing it signs out your other browsers." } }
            form.padded method="post" data-api="POST /v1/password" data-done="Password changed" {
                input name="actor" autocomplete="username" value=(user.name) hidden;
                .fields {
                    @if user.has_password {
                        label.field {
                            "Current password"
                            input type="password" name="current_password" autocomplete="current-password" required;
                        }
                    }
                    label.field {
                        "New password"
                        input type="password" name="password" autocomplete="new-password" minlength="8" required;
                    }
                }
                button.button.primary { @if user.has_password { "Change password" } @else { "Set password" } }
            }
        }
        (providers::linked(call.app, person)?)
        section.card {
            header { h2 { "Sessions" } p { "A signed-in browser is the only thing that can approve as you." } }
            ul.rows {
                @for session in sessions::list(call.app, person)? {
                    li {
                        .grow {
                            strong title=(session.user_agent) { (browser_of(&session.user_agent)) }
                            p.muted {
                                "Signed in " (when(call.app, session.created_at)) " · last used " (when(call.app, session.last_used_at))
                            }
                        }
                        @if session.is_current {
                            span.pill.good { "This browser" }
                        } @else {
                            button.button.small.danger data-api={ "DELETE /v1/sessions/" (session.id) } data-done="Signed out there" {
                                "Sign out"
                            }
                        }
                    }
                }
            }
        }
    })
}

/// Browsers name their ancestors too, so the order of the lists matters.
fn browser_of(user_agent: &str) -> String {
    let find =
        |names: &[(&str, &'static str)]| names.iter().find(|(mark, _)| user_agent.contains(mark)).map(|found| found.1);
    let browser = find(&[("Firefox", "Firefox"), ("Edg", "Edge"), ("Chrom", "Chrome"), ("Safari", "Safari")]);
    let system = find(&[
        ("Android", "Android"),
        ("like Mac", "iOS"),
        ("Mac", "macOS"),
        ("Windows", "Windows"),
        ("Linux", "Linux"),
    ]);
    match browser.zip(system) {
        Some((browser, system)) => format!("{browser} on {system}"),
        None if user_agent.is_empty() => "Unknown browser".into(),
        None => user_agent.into(),
    }
}
