//! An artifact's bytes. However they are asked for, no browser will run them.

use super::{Call, Route, runs};
use crate::artifacts::blobs::Extent;
use crate::artifacts::{self, File, Opened, Selection};
use crate::base::error::Result;
use crate::content::{ShareType, charset};
use crate::http::{Response, requested_range};

pub const ROUTES: &[Route] = &[
    ("GET", "/v1/artifacts/{id}/body", download),
    ("GET", "/v1/artifacts/{id}/members/{*name}", download),
    ("GET", "/{id}/raw", raw),
    ("GET", "/{id}/raw/{*name}", raw),
    ("GET", "/{id}/download", download),
    ("GET", "/run/{id}/raw", raw),
    ("GET", "/run/{id}/download", download),
];

/// Types that no page can load as a script, a style or a plug-in's document.
const INERT_TYPES: &[&str] = &[
    "image/",
    "audio/",
    "video/",
    "text/plain",
    "text/markdown",
    "text/csv",
    "application/json",
    "application/pdf",
    "application/zip",
    "application/gzip",
];
pub const SHOWN_IMAGES: &[&str] = &["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"];

/// Text as plain text and a picture as itself; anything else as a download.
pub fn raw(call: &mut Call<'_>) -> Result<Response> {
    serve(call, |file| match file.nature.media_type.as_str() {
        text if file.nature.is_text => {
            Some(format!("text/plain; charset={}", charset(text).name().to_ascii_lowercase()))
        }
        image if file.nature.share_type == ShareType::Image && SHOWN_IMAGES.contains(&image) => Some(image.into()),
        _ => None,
    })
}

fn download(call: &mut Call<'_>) -> Result<Response> {
    serve(call, |_| None)
}

fn serve(call: &Call<'_>, shown_as: fn(&File) -> Option<String>) -> Result<Response> {
    let (viewer, member) = (call.viewer()?, Some(call.param("name")).filter(|name| !name.is_empty()));
    let Opened { artifact, selection } = artifacts::open(call.app, viewer.as_ref(), call.param("id"), member)?;
    match selection {
        Selection::File(file, bytes) => {
            let stored = &file.nature.media_type;
            let is_inert = INERT_TYPES.iter().any(|inert| stored.starts_with(inert));
            let respond = |content_type| bytes_of(call, file.extent, &file.checksum, content_type, bytes);
            Ok(match shown_as(&file) {
                Some(content_type) => respond(content_type),
                None => respond(if is_inert { stored } else { "application/octet-stream" }.into())
                    .attachment(file.name.rsplit('/').next().unwrap_or_default()),
            })
        }
        Selection::Bundle(members) => {
            let (app, checksum) = (call.app.clone(), artifact.checksum.clone().unwrap_or_default());
            let name = format!("{}.zip", artifact.title.as_ref().unwrap_or(&artifact.id));
            let zip = Response::streamed("application/zip", None, move |out| {
                artifacts::write_zip(&app, &artifact, &members, out)
            });
            Ok(zip.attachment(&name).header("X-Cairn-Bundle-Checksum", checksum))
        }
        Selection::Run => runs::with_spans(call.app, 200, crate::runs::get(call.app, viewer.as_ref(), &artifact.id)?),
    }
}

/// Answers with an extent, or the range of it that is asked for. `bytes` are all of it, if they are at hand.
pub(super) fn bytes_of(
    call: &Call<'_>,
    extent: Extent,
    checksum: &str,
    content_type: String,
    bytes: Option<Vec<u8>>,
) -> Response {
    let (request, tag, size) = (&call.request, format!("\"{checksum}\""), extent.size);
    let range = request.header("Range").filter(|_| request.header("If-Range").is_none_or(|known| known == tag));
    let range = range.and_then(|range| requested_range(&range, size));
    let stream = |content_type, part: Extent| {
        let app = call.app.clone();
        Response::streamed(content_type, Some(part.size), move |out| artifacts::write_extent(&app, part, out))
    };
    let response = match (range, bytes) {
        _ if request.header("If-None-Match").is_some_and(|known| known == "*" || known.contains(&tag)) => {
            Response::empty(304)
        }
        (Some(range), _) if range.is_empty() => {
            Response::refusal(416, "validation_failed", &format!("Range lies outside the body's {size} bytes"))
                .header("Content-Range", format!("bytes */{size}"))
        }
        (Some(range), _) => {
            let stated = format!("bytes {}-{}/{size}", range.start, range.end - 1);
            stream(content_type, extent.part(range)).with_status(206).header("Content-Range", stated)
        }
        (None, Some(bytes)) => Response::bytes(200, content_type, bytes),
        (None, None) => stream(content_type, extent),
    };
    // A cache must ask each time, as the right to read can end.
    response
        .header("Cache-Control", "private, no-cache")
        .header("Accept-Ranges", "bytes")
        .header("ETag", tag)
        .header("X-Cairn-Checksum", checksum.to_owned())
}
