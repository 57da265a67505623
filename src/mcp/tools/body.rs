//! One page of some content. The pages, decoded and joined, are always the exact bytes.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::blocks::Blocks;
use super::create::Encoding;
use crate::app::App;
use crate::artifacts::blobs::Extent;
use crate::artifacts::{self, File};
use crate::base::error::{Result, Violation};
use crate::content::{Clues, ShareType, charset, classify};

// Claude Code takes 25,000 tokens from a tool, and base64 costs nearly one for each byte.
const TEXT_PAGE: u64 = 32 * 1024;
const BINARY_PAGE: u64 = 12 * 1024;
const LARGEST_PAGE: u64 = 1024 * 1024;

#[derive(Clone, Copy)]
pub struct Window {
    pub offset: u64,
    limit: Option<u64>,
}

impl Window {
    pub fn new(offset: Option<u64>, limit: Option<u64>) -> Self {
        // Any character fits in four bytes, so every page makes progress.
        let limit = limit.filter(|&limit| limit > 0).map(|limit| limit.clamp(4, LARGEST_PAGE) / 4 * 4);
        Self { offset: offset.unwrap_or(0), limit }
    }

    pub fn length(self, is_text: bool) -> u64 {
        self.limit.unwrap_or(if is_text { TEXT_PAGE } else { BINARY_PAGE })
    }

    fn within(self, size: u64) -> Result<Range<u64>> {
        if self.offset > size {
            return Err(Violation::invalid("offset", format_args!("is past the end, which is at {size}")).into());
        }
        Ok(self.offset..size.min(self.offset + self.length(true)))
    }
}

#[derive(Serialize)]
pub struct Body {
    /// Added to a result with `add_body`.
    #[serde(skip)]
    pub body: String,
    body_encoding: Encoding,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    body_truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<u64>,
    /// For text that is not UTF-8, whose `body` a model cannot read.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// The line on which a later page starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    first_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Blocks>,
}

impl Body {
    /// `bytes` start at the window's offset, in content of this `size`. `text_in` is its encoding, if it is text.
    fn new(bytes: &[u8], window: Window, size: u64, text_in: Option<&'static encoding_rs::Encoding>) -> Self {
        let is_last = window.offset + bytes.len() as u64 == size;
        let readable =
            text_in.filter(|&encoding| encoding == encoding_rs::UTF_8).and_then(|_| match str::from_utf8(bytes) {
                // A character that the page's end cuts goes to the next page.
                Err(cut) if cut.error_len().is_none() && !is_last => str::from_utf8(&bytes[..cut.valid_up_to()]).ok(),
                whole => whole.ok(),
            });
        let bytes = &bytes[..readable.map_or(bytes.len().min(window.length(false) as usize), str::len)];
        let end = window.offset + bytes.len() as u64;
        Self {
            body: readable.map_or_else(|| BASE64_STANDARD.encode(bytes), str::to_owned),
            body_encoding: if readable.is_some() { Encoding::Utf8 } else { Encoding::Base64 },
            body_truncated: end < size,
            next_offset: (end < size).then_some(end),
            text: text_in
                .filter(|_| readable.is_none())
                .map(|encoding| encoding.decode_with_bom_removal(bytes).0.into()),
            first_line: None,
            blocks: None,
        }
    }
}

pub fn of_text(text: &str, window: Window) -> Result<Body> {
    let size = text.len() as u64;
    let range = window.within(size)?;
    Ok(Body::new(&text.as_bytes()[range.start as usize..range.end as usize], window, size, Some(encoding_rs::UTF_8)))
}

/// Nothing records whether a span's output is text, so each page speaks for itself.
pub fn of_output(app: &App, extent: Extent, window: Window) -> Result<Body> {
    let range = window.within(extent.size)?;
    let bytes = artifacts::read_extent(app, extent.part(range))?;
    let is_text = classify(&Clues { sample: &bytes, ..Clues::default() }).is_text;
    Ok(Body::new(&bytes, window, extent.size, is_text.then_some(encoding_rs::UTF_8)))
}

/// `whole` is all of the file, if that is at hand.
pub fn of_file(app: &App, file: &File, whole: Option<Vec<u8>>, window: Window) -> Result<Body> {
    let (size, media_type) = (file.extent.size, &file.nature.media_type);
    let read = |range: Range<u64>| match &whole {
        Some(whole) => Ok(Cow::from(&whole[range.start as usize..range.end as usize])),
        None => artifacts::read_extent(app, file.extent.part(range)).map(Cow::from),
    };
    let marked = encoding_rs::Encoding::for_bom(&read(0..size.min(3))?).map(|(encoding, _)| encoding);
    let text_in = file.nature.is_text.then(|| marked.unwrap_or_else(|| charset(media_type)));
    let range = window.within(size)?;
    let mut body = Body::new(&read(range)?, window, size, text_in);
    let is_markdown = file.nature.share_type == ShareType::Markdown;
    if (is_markdown || window.offset > 0)
        && let Some(document) = artifacts::document(app, file)?
    {
        let lines = document.line_at(window.offset)..=body.next_offset.map_or(usize::MAX, |end| document.line_at(end));
        body.first_line = (window.offset > 0).then_some(*lines.start());
        if is_markdown {
            let find = || Blocks::on(document, lines);
            body.blocks = if size > TEXT_PAGE { app.heavy_work.run(find)? } else { find() };
        }
    }
    Ok(body)
}
