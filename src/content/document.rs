//! A text file as people see it and as anchors count it: decoded, with no byte order mark, and with LF line ends.

use std::sync::OnceLock;

use encoding_rs::Encoding;

use super::markdown::{self, Block};

#[derive(Debug)]
pub struct Document {
    pub text: String,
    /// Some bytes were not valid in the encoding, and stand as U+FFFD.
    pub has_undecodable_bytes: bool,
    pub line_count: usize,
    /// Where each line but the first begins in the stored bytes. The LF of a CR LF counts with the next line.
    stored_line_starts: Box<[u32]>,
    blocks: OnceLock<Vec<Block>>,
}

/// The encoding that a stored media type names, or UTF-8.
pub fn charset(media_type: &str) -> &'static Encoding {
    let label =
        media_type.split_once(';').and_then(|(_, rest)| rest.split_once("charset=")).map(|(_, label)| label.as_bytes());
    label.and_then(Encoding::for_label).unwrap_or(encoding_rs::UTF_8)
}

impl Document {
    pub fn decode(bytes: &[u8], media_type: &str) -> Self {
        let (text, encoding, has_undecodable_bytes) = charset(media_type).decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let stored_line_starts = line_starts(bytes, encoding);
        Self {
            line_count: text.lines().count(),
            text,
            has_undecodable_bytes,
            stored_line_starts,
            blocks: OnceLock::new(),
        }
    }

    /// The line, from 1, at an offset in the stored bytes.
    pub fn line_at(&self, offset: u64) -> usize {
        1 + self.stored_line_starts.partition_point(|&start| u64::from(start) <= offset)
    }

    /// Its blocks when read as markdown. The first call parses it, which is heavy work for a large text.
    pub fn blocks(&self) -> &[Block] {
        self.blocks.get_or_init(|| markdown::outline(&self.text))
    }
}

fn line_starts(bytes: &[u8], encoding: &'static Encoding) -> Box<[u32]> {
    let [cr, lf]: [&[u8]; 2] = match encoding.name() {
        "UTF-16LE" => [b"\r\0", b"\n\0"],
        "UTF-16BE" => [b"\0\r", b"\0\n"],
        _ => [b"\r", b"\n"],
    };
    let characters = memchr::memchr2_iter(b'\r', b'\n', bytes).map(|at| bytes.split_at(at - at % lf.len()));
    let breaks =
        characters.filter(|(before, rest)| rest.starts_with(cr) || (rest.starts_with(lf) && !before.ends_with(cr)));
    // The limit on previews is at most 1 GiB.
    breaks.map(|(before, _)| (before.len() + lf.len()) as u32).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_line_at_an_offset_is_that_of_the_text_before_it(text in "\u{feff}?[aé東\u{a0d}\u{d00}\u{a00}\r\n]{0,24}") {
            let wide = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
            for (bytes, label) in [
                (text.as_bytes().to_vec(), "utf-8"),
                (encoding_rs::SHIFT_JIS.encode(&text).0.into(), "shift_jis"),
                (wide(u16::to_le_bytes), "utf-16le"),
                (wide(u16::to_be_bytes), "utf-16be"),
            ] {
                let decode = |bytes| Document::decode(bytes, &format!("text/plain; charset={label}"));
                let whole = decode(&bytes);
                for offset in 0..=bytes.len() {
                    prop_assert_eq!(whole.line_at(offset as u64), 1 + decode(&bytes[..offset]).text.matches('\n').count());
                }
            }
        }
    }
}
