//! From the parser's lines and columns to offsets in code points, which is how a selection's anchor counts.

use comrak::nodes::Sourcepos;

use super::text::Html;
use crate::content::markdown;

const STRIDE: usize = 256;
/// The most markup, such as an entity, that can lie between two characters of one piece of text.
const LONGEST_GAP: usize = 32;

pub struct SourceMap<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// How many code points come before each stride of bytes.
    checkpoints: Vec<usize>,
}

fn code_points(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

impl<'a> SourceMap<'a> {
    pub fn new(text: &'a str) -> Self {
        let line_starts = markdown::line_starts(text);
        let totals = text.as_bytes().chunks(STRIDE).scan(0, |total, bytes| {
            *total += code_points(bytes);
            Some(*total)
        });
        Self { text, line_starts, checkpoints: [0].into_iter().chain(totals).collect() }
    }

    /// The offset in bytes of a line and column, both from 1.
    fn byte(&self, line: usize, column: usize) -> usize {
        let start = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        self.text.floor_char_boundary(start + column.saturating_sub(1))
    }

    fn offset(&self, byte: usize) -> usize {
        self.checkpoints[byte / STRIDE] + code_points(&self.text.as_bytes()[byte / STRIDE * STRIDE..byte])
    }

    /// A line from this column on, with its line end.
    pub fn rest_of_line(&self, line: usize, column: usize) -> &'a str {
        self.text.get(self.byte(line, column)..self.byte(line + 1, 1)).unwrap_or_default()
    }

    pub fn length(&self, place: Sourcepos) -> usize {
        self.byte(place.end.line + 1, 1).saturating_sub(self.byte(place.start.line, 1))
    }

    /// Where a code block's line stands, which is at the end of its line in the source.
    pub fn offset_of_ending(&self, line: usize, ending: &str) -> Option<usize> {
        let before = self.rest_of_line(line, 1).strip_suffix(ending)?;
        Some(self.offset(self.byte(line, 1) + before.len()))
    }

    /// Shows a node's text in runs that each say where they stand. Escapes and entities part the runs.
    pub fn show(&self, mut literal: &str, place: Sourcepos, html: &mut Html) {
        let end = self.byte(place.end.line, place.end.column + 1);
        let mut byte = self.byte(place.start.line, place.start.column).min(end);
        while let Some(next) = literal.chars().next() {
            let Some((gap, _)) =
                self.text[byte..end].char_indices().take(LONGEST_GAP).find(|(_, found)| *found == next)
            else {
                html.show(&literal[..next.len_utf8()]);
                literal = &literal[next.len_utf8()..];
                continue;
            };
            byte += gap;
            let same = self.text[byte..end].chars().zip(literal.chars()).take_while(|(source, shown)| source == shown);
            let (run, rest) = literal.split_at(same.map(|(character, _)| character.len_utf8()).sum());
            html.format(format_args!("<span data-o={}>", self.offset(byte)));
            html.show(run);
            html.raw("</span>");
            (byte, literal) = (byte + run.len(), rest);
        }
    }
}
