//! Turns text into HTML, a page at a time, so that neither the server nor the browser holds more than a page of it.
//!
//! An element with `data-o` holds text that stands at that offset, in code points, of the source.

mod changes;
mod highlight;
mod lines;
mod links;
mod markdown;
mod omissions;
mod raw_html;
mod source_map;
mod text;

use std::sync::{Arc, LazyLock};

pub use self::markdown::comment;
pub use self::text::{marked, spelled_out};
use crate::app::App;
use crate::artifacts::{self, Described, File};
use crate::base::cache::Cache;
use crate::base::error::{Error, Result};

const PAGE_BYTES: usize = 256 * 1024;
const PAGE_LINES: usize = 4000;
const CACHE_BYTES: u64 = 24 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// Markdown, rendered.
    Preview,
    Source,
    /// What differs from the version before.
    Changes,
}

/// One page of a text.
#[derive(Debug, Default)]
pub struct Sheet {
    pub html: String,
    /// The number, from 1, of the line or block that each page starts with.
    pub starts: Vec<usize>,
    /// Which of them this is, from 0.
    pub page: usize,
    /// It was asked for as a preview, but is too intricate for one.
    pub fell_back: bool,
    pub has_undecodable_bytes: bool,
    pub has_remote_images: bool,
    pub has_invisible_characters: bool,
    /// Lines of the source that hold something which a preview leaves out.
    pub omissions: Vec<usize>,
}

impl Sheet {
    /// The page that holds a line or block.
    pub fn page_of(&self, number: usize) -> usize {
        self.starts.partition_point(|&start| start <= number).saturating_sub(1)
    }
}

/// The number of each page's first piece, from each piece's size in bytes and in lines.
fn paginate(pieces: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let (mut starts, mut bytes, mut lines) = (vec![1], 0, 0);
    for ((more_bytes, more_lines), number) in pieces.zip(1..) {
        if bytes >= PAGE_BYTES || lines >= PAGE_LINES {
            starts.push(number);
            (bytes, lines) = (0, 0);
        }
        (bytes, lines) = (bytes + more_bytes, lines + more_lines);
    }
    starts
}

/// Everything that a sheet depends on. Content never changes, so none goes stale.
type Key = (String, View, usize);

static SHEETS: LazyLock<Result<Cache<Key, Sheet>>> = LazyLock::new(|| {
    Cache::new(CACHE_BYTES, |key: &Key, sheet: &Sheet| 512 + key.0.len() + sheet.html.len() + 8 * sheet.starts.len())
});

fn cached(app: &App, key: &Key, render: impl FnOnce() -> Result<Sheet>) -> Result<Arc<Sheet>> {
    SHEETS.as_ref().map_err(|error| Error::internal("the cache of pages", error))?.get_or_make(key, || {
        let mut sheet = app.heavy_work.run(render)??;
        sheet.html.shrink_to_fit();
        Ok(sheet)
    })
}

/// A page of a text file that can be previewed.
pub fn file(app: &App, file: &File, is_member: bool, view: View, page: usize) -> Result<Arc<Sheet>> {
    let parts = [file.checksum.as_str(), &file.nature.media_type, if is_member { "member" } else { "" }, &file.name];
    cached(app, &(parts.join("\n"), view, page), || {
        let document = artifacts::document(app, file)?.ok_or_else(|| Error::Internal("the file is not text".into()))?;
        let preview = || markdown::sheet(&document.text, is_member.then_some(&file.name), page);
        let sheet = match (view == View::Preview).then(preview) {
            Some(Some(sheet)) => sheet,
            tried => Sheet { fell_back: tried.is_some(), ..lines::sheet(&document.text, file, page) },
        };
        Ok(Sheet {
            has_undecodable_bytes: document.has_undecodable_bytes,
            has_invisible_characters: sheet.has_invisible_characters || text::has_invisible(&document.text),
            ..sheet
        })
    })
}

/// A page of what changed from one version to the next.
pub fn changes(app: &App, old: &Described, new: &Described, page: usize) -> Result<Arc<Sheet>> {
    let (old, new) = (changes::files_of(old), changes::files_of(new));
    let key = [&old, &new]
        .map(|files| files.iter().map(|file| (&file.name, &file.checksum, &file.nature)).collect::<Vec<_>>());
    cached(app, &(format!("{key:?}"), View::Changes, page), || {
        Ok(lines::diff_sheet(&changes::unified(app, &old, &new)?, page))
    })
}
