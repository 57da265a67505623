//! Reading content: an artifact's one file or a bundle's members, as bytes, as a zip or as text.

use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

use jiff::tz::Offset;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::blobs::{CHUNK_BYTES, Extent};
use super::{Artifact, Described, access};
use crate::app::App;
use crate::base::cache::Cache;
use crate::base::error::{Error, Result, quoted};
use crate::content::{self, Document, Nature, ShareType};
use crate::db::{Connection, Query};
use crate::identity::Principal;

#[derive(Debug, Clone)]
pub struct File {
    pub name: String,
    pub nature: Nature,
    pub checksum: String,
    pub extent: Extent,
}

impl File {
    pub fn is_previewable(&self, app: &App) -> bool {
        is_previewable(app, self.nature.share_type, self.nature.is_text, self.extent.size)
    }

    pub fn badge(&self) -> Cow<'static, str> {
        badge(&self.name, self.nature.share_type, &self.nature.media_type, self.nature.is_text)
    }
}

/// Whether a page shows a file, rather than offering a download.
pub(super) fn is_previewable(app: &App, share_type: ShareType, is_text: bool, size: u64) -> bool {
    (is_text || share_type == ShareType::Image) && size <= app.settings.preview_max_bytes
}

/// A short label, such as `MD` or `RS`.
pub(super) fn badge(name: &str, share_type: ShareType, media_type: &str, is_text: bool) -> Cow<'static, str> {
    let extension = if name.contains('.') { content::extension(name) } else { String::new() };
    let is_usual = extension.len() <= 5
        && extension.starts_with(char::is_alphabetic)
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match share_type {
        ShareType::Bundle => "BUNDLE".into(),
        ShareType::Trajectory => "RUN".into(),
        ShareType::Markdown => "MD".into(),
        ShareType::Image => "IMG".into(),
        ShareType::Gz => "GZ".into(),
        _ if media_type == "text/x-diff" => "DIFF".into(),
        _ if is_usual => extension.to_uppercase().into(),
        ShareType::Code => "CODE".into(),
        _ if is_text => "TXT".into(),
        _ => "FILE".into(),
    }
}

/// Empty unless it is a bundle.
pub fn members(db: &Connection, artifact: &Artifact) -> Result<Vec<File>> {
    let Some(blob) = artifact.blob.filter(|_| artifact.share_type == ShareType::Bundle) else { return Ok(Vec::new()) };
    db.all(
        "SELECT name, share_type, media_type, is_text, checksum, blob_offset, size FROM bundle_members
         WHERE artifact_id = ? ORDER BY position",
        [artifact.row],
        |row| {
            Ok(File {
                name: row.take()?,
                nature: Nature { share_type: row.take()?, media_type: row.take()?, is_text: row.take()? },
                checksum: row.take()?,
                extent: Extent { blob, offset: row.take()?, size: row.take()? },
            })
        },
    )
}

/// A bundle's member, by name.
fn file_of(db: &Connection, artifact: &Artifact, name: &str) -> Result<File> {
    let found = members(db, artifact)?.into_iter().find(|member| member.name == name);
    found.ok_or_else(|| Error::NotFound(format!("the artifact has no member {}", quoted(name))))
}

pub struct Opened {
    pub artifact: Artifact,
    pub selection: Selection,
}

pub enum Selection {
    /// A small file comes with its bytes.
    File(File, Option<Vec<u8>>),
    Bundle(Vec<File>),
    Run,
}

/// An artifact's content or, with `member`, that of one file of a bundle.
pub fn open(app: &App, viewer: Option<&Principal>, id: &str, member: Option<&str>) -> Result<Opened> {
    app.db.read(|db| {
        let artifact = access::readable(app, db, viewer, id)?;
        Ok(Opened { selection: select(db, &artifact, member)?, artifact })
    })
}

/// The same with the artifact's description. A `part` names a member only in a bundle, and is otherwise the caller's.
pub fn open_described(
    app: &App,
    viewer: Option<&Principal>,
    id: &str,
    part: Option<&str>,
) -> Result<(Described, Selection)> {
    app.db.read(|db| {
        let artifact = access::readable(app, db, viewer, id)?;
        let selection = select(db, &artifact, part.filter(|_| artifact.share_type == ShareType::Bundle))?;
        Ok((Described::new(app, db, viewer, artifact)?, selection))
    })
}

fn select(db: &Connection, artifact: &Artifact, member: Option<&str>) -> Result<Selection> {
    Ok(match member.map(|name| file_of(db, artifact, name)).transpose()?.or_else(|| artifact.file()) {
        Some(file) => {
            let bytes = (file.extent.size <= CHUNK_BYTES).then(|| file.extent.read(db)).transpose()?;
            Selection::File(file, bytes)
        }
        None if artifact.share_type == ShareType::Bundle => Selection::Bundle(members(db, artifact)?),
        None => Selection::Run,
    })
}

/// All of it in memory, for one that is known to be small.
pub fn read_extent(app: &App, extent: Extent) -> Result<Vec<u8>> {
    app.db.read(|db| extent.read(db))
}

pub fn write_extent(app: &App, extent: Extent, out: &mut dyn Write) -> Result<()> {
    extent.copy(&app.db, out)
}

pub fn write_zip(app: &App, bundle: &Artifact, members: &[File], out: &mut dyn Write) -> Result<()> {
    let fault = |error| Error::internal("writing a zip", error);
    let modified = bundle.created_at.timestamp().and_then(|moment| Offset::UTC.to_datetime(moment).try_into().ok());
    let mut zip = ZipWriter::new_stream(out);
    for member in members {
        // Always deflated: readers that stream cannot find the end of a stored entry whose size comes after it.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1))
            .last_modified_time(modified.unwrap_or_default())
            .large_file(member.extent.size >= u64::from(u32::MAX / 2));
        zip.start_file(&member.name, options).map_err(fault)?;
        member.extent.copy(&app.db, &mut zip)?;
    }
    zip.finish().map(drop).map_err(fault)
}

/// The documents that were read lately. Content never changes, so none goes stale.
pub struct Documents(Cache<(Extent, ShareType), Document>);

impl Documents {
    pub fn new() -> Result<Self> {
        let bytes_of = |&(_, share_type): &(Extent, ShareType), document: &Document| {
            // Markdown keeps its blocks too.
            let per_line = if share_type == ShareType::Markdown { 48 } else { 4 };
            256 + document.text.len() + per_line * document.line_count
        };
        Cache::new(32 << 20, bytes_of).map(Self)
    }
}

/// The file as text; `None` if it is not text, or is too large to preview.
pub fn document(app: &App, file: &File) -> Result<Option<Arc<Document>>> {
    if !file.nature.is_text || !file.is_previewable(app) {
        return Ok(None);
    }
    let decode = || Ok(Document::decode(&read_extent(app, file.extent)?, &file.nature.media_type));
    app.documents.0.get_or_make(&(file.extent, file.nature.share_type), decode).map(Some)
}
