//! Markdown's blocks and bullets, numbered in the one way that anchors and pages share.

use std::fmt;

use comrak::nodes::{Node, NodeValue};
use comrak::{Arena, Options};
use serde::{Serialize, Serializer};

/// Bullets nested deeper than this have no anchor of their own.
pub const DEEPEST_BULLET: usize = 16;
const MOST_NODES: usize = 800_000;

/// One of the document's top-level blocks.
#[derive(Debug)]
pub struct Block {
    pub first_line: usize,
    /// Where that line starts in the text.
    first_byte: usize,
    /// The path of each list item in it, in order.
    pub bullets: Vec<Vec<usize>>,
}

impl Block {
    /// At most `bytes` of its first line, in the text that it is from.
    pub fn opening<'a>(&self, text: &'a str, bytes: usize) -> &'a str {
        let rest = &text[self.first_byte..];
        rest[..rest.floor_char_boundary(bytes)].lines().next().unwrap_or_default()
    }
}

/// GitHub's dialect.
pub fn options() -> Options<'static> {
    let mut options = Options::default();
    options.extension.alerts = true;
    options.extension.autolink = true;
    options.extension.footnotes = true;
    options.extension.shortcodes = true;
    options.extension.strikethrough = true;
    options.extension.table = true;
    options.extension.tasklist = true;
    options
}

/// `None` for a text whose tree would take too much memory. Such a text has no blocks, and is shown as its source.
pub fn parse<'a>(arena: &'a Arena<'a>, text: &str, options: &Options<'_>) -> Option<Node<'a>> {
    (estimated_nodes(text) <= MOST_NODES.min(1000 + 4 * text.len()))
        .then(|| comrak::parse_document(arena, text, options))
}

/// A table's short rows are filled out to its width, so a small text can make a great many cells.
fn estimated_nodes(text: &str) -> usize {
    let (mut nodes, mut columns) = (0, 0);
    for line in text.lines() {
        if line.trim_matches([' ', '\t']).is_empty() {
            columns = 0;
        } else if line.contains('-') && line.bytes().all(|byte| b"|-:> \t\x0b\x0c".contains(&byte)) {
            columns = line.matches('|').count().max(columns);
        }
        nodes += 1 + columns + line.bytes().filter(|byte| b"*_[<>`~|:+-@.)".contains(byte)).count();
    }
    nodes
}

/// The id of the top-level block at an index, from 0. Content never changes, so a position is a lasting name.
#[derive(Clone, Copy)]
pub struct BlockId(pub usize);

impl fmt::Display for BlockId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "b{}", self.0 + 1)
    }
}

impl Serialize for BlockId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn block_index(id: &str) -> Option<usize> {
    let index = id.strip_prefix('b')?.parse::<usize>().ok()?.checked_sub(1)?;
    (BlockId(index).to_string() == id).then_some(index)
}

/// Each list item of a block, with its path: its position, from 0, among the items at each level.
pub fn bullets(block: Node<'_>) -> Vec<(Vec<usize>, Node<'_>)> {
    use comrak::arena_tree::NodeEdge::{End, Start};
    let is_item = |node: Node<'_>| matches!(node.data().value, NodeValue::Item(_) | NodeValue::TaskItem(_));
    let (mut found, mut path, mut next) = (Vec::new(), Vec::new(), 0);
    for edge in block.traverse() {
        match edge {
            Start(node) if is_item(node) => {
                path.push(std::mem::take(&mut next));
                if path.len() <= DEEPEST_BULLET {
                    found.push((path.clone(), node));
                }
            }
            End(node) if is_item(node) => next = path.pop().map_or(0, |position| position + 1),
            _ => {}
        }
    }
    found
}

/// The offset in bytes of each line, for placing what the parser gives by line.
pub fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1)).collect()
}

pub(super) fn outline(text: &str) -> Vec<Block> {
    let arena = Arena::new();
    let Some(root) = parse(&arena, text, &options()) else { return Vec::new() };
    let line_starts = line_starts(text);
    let blocks = root.children().map(|block| {
        let first_line = block.data().sourcepos.start.line;
        let first_byte = line_starts.get(first_line.saturating_sub(1)).copied().unwrap_or(0);
        Block { first_line, first_byte, bullets: bullets(block).into_iter().map(|(path, _)| path).collect() }
    });
    blocks.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_would_make_a_huge_tree_has_no_blocks() {
        let table = |columns: usize, rows: usize| {
            ["|a".repeat(columns), "\n".into(), "|-".repeat(columns), "\nx".repeat(rows)].concat()
        };
        assert_eq!(outline(&table(10, 20)).len(), 1);
        assert!(outline(&table(700, 700)).is_empty());
        assert!(outline(&"*a* ".repeat(500_000)).is_empty());
    }

    #[test]
    fn a_block_opens_with_its_first_line() {
        let text = "é[^1]\nmore\n\n[^1]: note\n\n  # Last";
        let openings: Vec<_> = outline(text).iter().map(|block| block.opening(text, 9)).collect();
        assert_eq!(openings, ["é[^1]", "  # Last", "[^1]: not"]);
    }

    #[test]
    fn numbers_blocks_and_nested_bullets() {
        let blocks = outline("# Plan\n\n- one\n  - [ ] inner\n  - inner too\n- two\n\nEnd.\n");
        assert_eq!(blocks.iter().map(|block| block.first_line).collect::<Vec<_>>(), [1, 3, 8]);
        assert_eq!(blocks[1].bullets, [vec![0], vec![0, 0], vec![0, 1], vec![1]]);
        assert_eq!(["b2", "b0", "b02", "b+2", "2"].map(block_index), [Some(1), None, None, None, None]);
    }
}
