//! One file: as a preview, as numbered lines, as a picture or as a download. Also what changed between versions.

use maud::{Markup, PreEscaped, html};

use super::Scene;
use crate::api::Call;
use crate::artifacts::{self, Artifact, File};
use crate::base::error::Result;
use crate::content::ShareType;
use crate::web::parts::{icon, in_path, link_to, size};
use crate::web::render::{self, Sheet, View, marked, spelled_out};

const PICTURES: &[&str] =
    &["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/bmp", "image/svg+xml"];
const OMISSIONS_LISTED: usize = 8;

/// An `img` may load it too: no script runs in a picture, and opened by itself it is a download.
pub(super) fn download_link(artifact: &Artifact, member: Option<&str>) -> String {
    match member {
        Some(name) => format!("/v1/artifacts/{}/members/{}", artifact.id, in_path(name)),
        None => format!("/v1/artifacts/{}/body", artifact.id),
    }
}

/// Only through our own link, or whoever sends an address could ask on the reader's behalf.
pub(super) fn wants_remote_images(call: &Call<'_>) -> bool {
    let here = || format!("{}{}", call.app.settings.base_url, call.request.path());
    call.query("images").is_some() && call.request.header("Referer").is_some_and(|from| from.starts_with(&here()))
}

pub(super) fn wants_changes(scene: &Scene<'_>) -> bool {
    scene.call.query("view") == Some("changes") && scene.described.revises.is_some()
}

pub(super) fn viewer(scene: &Scene<'_>, file: &File) -> Result<Markup> {
    let (app, nature) = (scene.call.app, &file.nature);
    let member = (scene.artifact.share_type == ShareType::Bundle).then_some(file.name.as_str());
    let is_picture =
        nature.share_type == ShareType::Image && PICTURES.iter().any(|known| nature.media_type.starts_with(known));
    let has_two_views =
        nature.is_text && (is_picture || nature.share_type == ShareType::Markdown) && file.is_previewable(app);
    let view = if has_two_views && scene.call.query("view") != Some("source") { View::Preview } else { View::Source };
    let download = download_link(scene.artifact, member);
    let body = if !file.is_previewable(app) || !(nature.is_text || is_picture) {
        html! {
            .empty.padded {
                p {
                    @if file.extent.size > app.settings.preview_max_bytes {
                        "This file is too large to show."
                    } @else {
                        "This kind of file cannot be shown."
                    }
                }
                a.button.primary href=(download) { (icon("download")) "Download " (size(file.extent.size)) }
            }
        }
    } else if is_picture && (!nature.is_text || view == View::Preview) {
        picture(file, &download, member.is_none())
    } else {
        let sheet = |page| render::file(app, file, member.is_some(), view, page);
        let sheet = match number_sought(scene, file)? {
            Some(number) => sheet(sheet(0)?.page_of(number))?,
            None => sheet(scene.page_asked_for())?,
        };
        text(scene, &sheet, true)
    };
    let tab = |name: &str, shown: View, parameter| {
        html! { a href=(scene.link([("view", parameter)])) aria-current=[(view == shown).then_some("page")] { (name) } }
    };
    Ok(html! {
        section #viewer.card aria-label="Content" data-member=[member] {
            header {
                span.badge { (file.badge()) }
                span.grow {
                    @if let Some(name) = member { strong { (marked(name)) } " " }
                    span.muted { (size(file.extent.size)) }
                }
                @if has_two_views {
                    .tabs { (tab("Preview", View::Preview, None)) (tab("Source", View::Source, Some("source"))) }
                }
                @if let Some(name) = member {
                    a.button.small href={ "/" (scene.artifact.id) "/raw/" (in_path(name)) } { "Raw" }
                    button.button.small data-annotate="bundle_file" data-ref=(serde_json::json!({"name": name})) aria-label="Comment on this file" {
                        (icon("comment")) span.roomy { "Comment" }
                    }
                }
            }
            (body)
        }
    })
}

/// The line or block that `at` asks to be shown: `L7`, `b7`, or `o7` for the line that holds an offset.
fn number_sought(scene: &Scene<'_>, file: &File) -> Result<Option<usize>> {
    let place = scene.call.query("at").and_then(|place| place.split_at_checked(1));
    Ok(match place.and_then(|(kind, number)| Some((kind, number.parse().ok()?))) {
        Some(("o", offset)) => artifacts::document(scene.call.app, file)?
            .map(|document| 1 + document.text.chars().take(offset).filter(|&character| character == '\n').count()),
        other => other.map(|(_, number)| number),
    })
}

fn picture(file: &File, address: &str, takes_pins: bool) -> Markup {
    html! {
        @if file.nature.is_text {
            p.notice.warning { "This picture is made of text, which can hold more than is drawn. See its source." }
        }
        .picture {
            #canvas tabindex=[takes_pins.then_some(0)] role=[takes_pins.then_some("application")]
                aria-label=[takes_pins.then_some("Picture. The arrow keys move a pin, Shift makes it a region, and Enter comments.")] {
                img src=(address) alt=(spelled_out(&file.name)) draggable="false";
            }
        }
        @if takes_pins { p.hint { "Tap to pin a comment, or drag over a region." } }
    }
}

fn text(scene: &Scene<'_>, sheet: &Sheet, takes_notes: bool) -> Markup {
    let pager = scene.pager(sheet.page, sheet.starts.len());
    let label = "Text. The arrow keys move through it, Shift selects several lines, and Enter comments.";
    html! {
        (warnings(scene, sheet))
        (pager)
        @if takes_notes {
            #text tabindex="0" role="group" aria-label=(label) { (PreEscaped(&sheet.html)) }
        } @else { (PreEscaped(&sheet.html)) }
        (pager)
    }
}

fn warnings(scene: &Scene<'_>, sheet: &Sheet) -> Markup {
    let line_link = |line: &usize| {
        let place = format!("L{line}");
        format!("{}#{place}", scene.link([("view", Some("source")), ("at", Some(&*place))]))
    };
    html! {
        @if sheet.has_undecodable_bytes {
            p.notice.warning {
                (icon("alert")) " Some bytes are not valid in the file's encoding, and are shown as \u{fffd}. If it is not UTF-8, "
                "share it with its charset, such as " code { "text/plain; charset=windows-1252" } ". The download is exact."
            }
        }
        @if sheet.has_invisible_characters {
            p.notice.warning {
                (icon("alert")) " This text has invisible or direction-changing characters. Each is marked where it stands."
            }
        }
        @if !sheet.omissions.is_empty() {
            p.notice.warning {
                (icon("alert")) " The source holds content that this preview leaves out, at "
                @for (index, line) in sheet.omissions.iter().take(OMISSIONS_LISTED).enumerate() {
                    @if index > 0 { ", " } a href=(line_link(line)) { "line " (line) }
                }
                @if sheet.omissions.len() > OMISSIONS_LISTED { " and " (sheet.omissions.len() - OMISSIONS_LISTED) " more" } "."
            }
        }
        @if sheet.fell_back { p.notice { "This markdown is too intricate to preview, so here is its source." } }
        @if sheet.has_remote_images && !wants_remote_images(scene.call) {
            p.notice {
                "Images from other sites are not loaded, as that would tell them who is reading. "
                a href=(scene.link([("page", Some(&*(sheet.page + 1).to_string())), ("images", Some("1"))])) {
                    "Load images"
                }
            }
        }
    }
}

pub(super) fn changes(scene: &Scene<'_>) -> Result<Markup> {
    let app = scene.call.app;
    let older = artifacts::get(app, scene.viewer, scene.described.revises.as_deref().unwrap_or_default())?;
    let is_run = [&older.artifact, scene.artifact].iter().any(|version| version.share_type == ShareType::Trajectory);
    let sheet = (!is_run).then(|| render::changes(app, &older, scene.described, scene.page_asked_for())).transpose()?;
    Ok(html! {
        section #viewer.card aria-label="Changes" {
            header {
                h2 { "Changes since the version before" }
                a.button.small href=(link_to(&scene.artifact.path(), [])) { "Show this version" }
            }
            @if let Some(sheet) = sheet {
                (text(scene, &sheet, false))
            } @else {
                p.empty { "Runs cannot be compared." }
            }
        }
    })
}
