//! The markdown blocks of a page, which a model needs in order to anchor a comment.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::content::Document;
use crate::content::markdown::BlockId;

const MOST_BLOCKS: usize = 200;
const EXCERPT_BYTES: usize = 32;

pub struct Blocks {
    document: Arc<Document>,
    ids: Vec<BlockId>,
}

#[derive(Serialize)]
struct Block<'a> {
    block_id: BlockId,
    line: usize,
    starts: &'a str,
}

impl Blocks {
    /// Those that start on these lines, if any do.
    pub fn on(document: Arc<Document>, lines: RangeInclusive<usize>) -> Option<Self> {
        let found = document.blocks().iter().enumerate().filter(|(_, block)| lines.contains(&block.first_line));
        let ids: Vec<_> = found.take(MOST_BLOCKS).map(|(index, _)| BlockId(index)).collect();
        (!ids.is_empty()).then_some(Self { document, ids })
    }
}

impl Serialize for Blocks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.ids.iter().map(|&block_id| {
            let block = &self.document.blocks()[block_id.0];
            Block { block_id, line: block.first_line, starts: block.opening(&self.document.text, EXCERPT_BYTES) }
        }))
    }
}
