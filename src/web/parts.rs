//! Small pieces that many pages use.

use std::collections::BTreeSet;

use indicatif::HumanBytes;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::app::App;
use crate::base::clock::{Time, roughly};
use crate::identity::workspaces::Workspace;

/// One of those in `static/css/icons.css`. It says nothing to a screen reader.
pub fn icon(name: &str) -> Markup {
    html! { i class={ "i-" (name) } {} }
}

pub fn avatar(name: &str) -> Markup {
    let hue = name.bytes().map(usize::from).sum::<usize>() % 6;
    html! { span class={ "avatar hue" (hue) } aria-hidden="true" { (name.get(..1).unwrap_or_default()) } }
}

/// Such as `5m ago` or `in 6d`. The page's script keeps it current, and adds the local time as a tip.
pub fn when(app: &App, time: Time) -> Markup {
    let now = app.clock.now();
    let text = match (now.since(time), time.since(now)) {
        (past, _) if past.as_secs() >= 60 => format!("{} ago", roughly(past)),
        (_, future) if future.as_secs() >= 1 => format!("in {}", roughly(future)),
        _ => "just now".into(),
    };
    html! { time datetime=(time) { (text) } }
}

pub fn size(bytes: u64) -> String {
    HumanBytes(bytes).to_string()
}

/// Such as `1 file` or `2 files`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An error's message, as a sentence.
pub fn sentence(message: &str) -> String {
    let mut characters = message.trim_end_matches('.').chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

pub fn in_path(name: &str) -> impl std::fmt::Display {
    utf8_percent_encode(name, NON_ALPHANUMERIC)
}

/// A path with those parameters that have a value.
pub fn link_to<'a>(path: &str, parameters: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> String {
    let given = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
    match form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

/// A command or value, with a button that copies it.
pub fn copyable(what: &str, text: &str) -> Markup {
    html! {
        .copyable {
            code { (text) }
            button.button.quiet.small type="button" data-copy=(text) aria-label={ "Copy " (what) } { (icon("copy")) }
        }
    }
}

/// Such as `850 ms`, `4.2 s` or `3m 20s`.
pub fn duration(millis: u64) -> String {
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..60_000 => format!("{:.1} s", millis as f64 / 1000.0),
        60_000..3_600_000 => format!("{}m {}s", millis / 60_000, millis / 1000 % 60),
        _ => format!("{}h {}m", millis / 3_600_000, millis / 60_000 % 60),
    }
}

/// The options of a `select` of how many seconds an artifact lives.
pub fn lifetimes(app: &App) -> Markup {
    let (usual, longest) = (app.settings.default_ttl.as_secs(), app.settings.max_ttl.as_secs());
    let lives = BTreeSet::from([3600, 86_400, 7 * 86_400, 30 * 86_400, usual, longest]);
    let name = |seconds: u64| {
        let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
        let (length, unit) =
            units.into_iter().find(|(length, _)| seconds.is_multiple_of(*length)).unwrap_or((1, "second"));
        count(seconds / length, unit)
    };
    html! {
        @for &seconds in lives.range(..=longest) {
            option value=(seconds) selected[seconds == usual] { (name(seconds)) }
        }
    }
}

/// Links to a page in each of several workspaces.
pub fn workspace_tabs(path: &str, workspaces: &[Workspace], current: &Workspace) -> Markup {
    html! {
        @if workspaces.len() > 1 {
            nav.tabs aria-label="Workspaces" {
                @for workspace in workspaces {
                    a href=(link_to(path, [("workspace", workspace.team_name())]))
                        aria-current=[(workspace.id == current.id).then_some("page")] {
                        @if workspace.is_team { (workspace.name) } @else { "Yours" }
                    }
                }
            }
        }
    }
}
