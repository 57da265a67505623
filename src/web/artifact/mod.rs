//! An artifact's page, and the parts of it that its script fetches.

mod bundle;
mod file;
mod header;
mod live;
mod notes;
mod review_bar;
mod run;
mod sharing;

use maud::{Markup, html};

pub use self::header::{maker, state_pill, title};
use super::page::{self, Page};
use super::parts::link_to;
use crate::api::{Call, Route, content};
use crate::artifacts::{self, Artifact, Described};
use crate::base::error::Result;
use crate::content::ShareType;
use crate::http::Response;
use crate::identity::workspaces::{self, Workspace};
use crate::identity::{Person, Principal};

pub const ROUTES: &[Route] = &[
    ("GET", "/{id}", open),
    ("GET", "/run/{id}", open),
    ("GET", "/{id}/live", live::changes),
    ("GET", "/{id}/notes", live::notes),
    ("GET", "/{id}/quote", live::quote),
    ("GET", "/{id}/span", run::span_details),
];

/// With more comments than this, a browser is told to lay out only those in sight.
const CROWD: u64 = 100;

/// An artifact, as one request sees it.
struct Scene<'a> {
    call: &'a Call<'a>,
    viewer: Option<&'a Principal>,
    described: &'a Described,
    artifact: &'a Artifact,
}

impl Scene<'_> {
    /// Runs `draw` for the artifact that the request names, if its caller may read it.
    fn of<T>(call: &Call<'_>, draw: impl FnOnce(&Scene<'_>) -> Result<T>) -> Result<T> {
        let viewer = call.viewer()?;
        let described = artifacts::get(call.app, viewer.as_ref(), call.param("id"))?;
        draw(&Scene { call, viewer: viewer.as_ref(), described: &described, artifact: &described.artifact })
    }

    /// The page with these parameters, and the same file of a bundle.
    fn link<'b>(&'b self, parameters: impl IntoIterator<Item = (&'b str, Option<&'b str>)>) -> String {
        link_to(&self.artifact.path(), [("file", self.member_name())].into_iter().chain(parameters))
    }

    fn person(&self) -> Option<Person<'_>> {
        self.viewer?.person().ok()
    }

    /// The artifact's team, if the viewer is a person in it.
    fn team(&self) -> Result<Option<Workspace>> {
        let Some(person) = self.person().filter(|person| person.user_id() != self.artifact.workspace) else {
            return Ok(None);
        };
        Ok(workspaces::list(self.call.app, person)?.into_iter().find(|team| team.id == self.artifact.workspace))
    }

    fn member_name(&self) -> Option<&str> {
        self.call.request.query("file")
    }

    /// From 0.
    fn page_asked_for(&self) -> usize {
        self.call.query("page").and_then(|page| page.parse::<usize>().ok()).unwrap_or(1).saturating_sub(1)
    }

    /// The way through content that takes several pages.
    fn pager(&self, page: usize, pages: usize) -> Markup {
        let link =
            |page: usize| self.link([("view", self.call.query("view")), ("page", Some(&*(page + 1).to_string()))]);
        html! {
            @if pages > 1 {
                .pager {
                    strong { "Page " (page + 1) " of " (pages) }
                    @if page > 0 { a href=(link(0)) { "First" } a href=(link(page - 1)) { "Previous" } }
                    @if page + 1 < pages { a href=(link(page + 1)) { "Next" } a href=(link(pages - 1)) { "Last" } }
                }
            }
        }
    }
}

/// A client that does not ask for HTML gets the content itself.
fn open(call: &mut Call<'_>) -> Result<Response> {
    let response = match call.request.query("file") {
        _ if call.request.accepts("text/html") => page::serve(call, |call| Scene::of(call, show))?,
        Some(name) => {
            Scene::of(call, |scene| Ok(Response::redirect(303, file::download_link(scene.artifact, Some(name)))))?
        }
        None => content::raw(call)?,
    };
    Ok(response.header("Vary", "Accept"))
}

fn show(scene: &Scene<'_>) -> Result<Response> {
    let (call, artifact) = (scene.call, scene.artifact);
    let content = match artifact.file() {
        _ if file::wants_changes(scene) => file::changes(scene)?,
        Some(file) => file::viewer(scene, &file)?,
        None if artifact.share_type == ShareType::Bundle => bundle::viewer(scene)?,
        None => run::viewer(scene)?,
    };
    let body = html! {
        #artifact.stack.crowded[artifact.comment_count > CROWD] data-id=(artifact.id) {
            (header::header(scene)?)
            (content)
            (notes::discussion(scene)?)
            (review_bar::bar(scene)?)
        }
    };
    let page = Page::new(title(artifact), scene.viewer).script("js/artifact.js");
    page.with_remote_images(file::wants_remote_images(call)).respond(call.app, body)
}
