//! The text of an artifact that is searched, within a fixed limit.

use crate::artifacts::blobs::Extent;
use crate::artifacts::{self, Artifact, File};
use crate::base::error::{Error, Result};
use crate::base::words::word_enum;
use crate::content::{Clues, ShareType, charset, classify};
use crate::db::{Connection, Query};

/// Of an artifact's content, and as much again of its comments.
const MOST_BYTES: usize = 256 * 1024;
/// Of a span's arguments and of its output, so that one long log does not crowd out the rest of the run.
const MOST_SPAN_BYTES: usize = 8 * 1024;
const MOST_PROMPT_BYTES: usize = 64 * 1024;
/// What a span or comment counts for at least, which bounds how many are read.
const LEAST_ROW_BYTES: usize = 64;

word_enum! {
    /// The part of an artifact that a passage is from.
    pub enum Field {
        Title = "title",
        Tags = "tags",
        /// The name of its file, or of a member.
        Name = "name",
        Text = "text",
        Comment = "comment",
    }
}

#[derive(Debug)]
pub struct Passage {
    pub field: Field,
    /// The bundle's member that it is from.
    pub member: Option<String>,
    pub text: String,
}

impl Passage {
    fn new(field: Field, text: String) -> Self {
        Self { field, member: None, text: without_colours(text) }
    }
}

type Source = fn(&Connection, &Artifact) -> Result<Vec<Passage>>;

/// The cheapest first, as a search stops reading once it has found everything.
pub const SOURCES: [Source; 3] = [labels, content, comments];

fn labels(_: &Connection, artifact: &Artifact) -> Result<Vec<Passage>> {
    let labels = [
        (Field::Title, artifact.title.clone()),
        (Field::Tags, Some(artifact.tags.join(", "))),
        (Field::Name, artifact.file_name.clone()),
    ];
    Ok(labels.into_iter().filter_map(|(field, text)| Some(Passage::new(field, text?))).collect())
}

fn content(db: &Connection, artifact: &Artifact) -> Result<Vec<Passage>> {
    match artifact.file() {
        Some(file) if file.nature.is_text => {
            Ok(vec![text_of(&file, &read(db, file.extent.part(0..MOST_BYTES as u64))?)])
        }
        Some(_) => Ok(Vec::new()),
        None if artifact.share_type == ShareType::Bundle => bundle(db, artifact),
        None => run(db, artifact),
    }
}

/// Content that a damaged database has lost must not stop the indexer, or every search.
fn read(db: &Connection, extent: Extent) -> Result<Vec<u8>> {
    match extent.read(db) {
        Err(Error::Gone(_)) => Ok(Vec::new()),
        other => other,
    }
}

fn text_of(file: &File, bytes: &[u8]) -> Passage {
    Passage::new(Field::Text, charset(&file.nature.media_type).decode(bytes).0.into())
}

fn bundle(db: &Connection, artifact: &Artifact) -> Result<Vec<Passage>> {
    let members = artifacts::members(db, artifact)?;
    let texts = || members.iter().filter(|member| member.nature.is_text);
    let share = fair_share(texts().map(|member| member.extent.size).collect());
    let mut passages: Vec<_> = members.iter().map(|member| Passage::new(Field::Name, member.name.clone())).collect();
    for member in texts() {
        let text = text_of(member, &read(db, member.extent.part(0..share))?);
        passages.push(Passage { member: Some(member.name.clone()), ..text });
    }
    Ok(passages)
}

/// The most that each may have, where what the small ones do not need goes to the large ones.
fn fair_share(mut sizes: Vec<u64>) -> u64 {
    sizes.sort_unstable();
    let mut room = MOST_BYTES as u64;
    for (index, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index) as u64;
        if size > share {
            return share;
        }
        room -= size;
    }
    MOST_BYTES as u64
}

fn run(db: &Connection, artifact: &Artifact) -> Result<Vec<Passage>> {
    let prompt = db.find("SELECT coalesce(prompt, '') FROM runs WHERE artifact_id = ?", [artifact.row()])?;
    let prompt = Passage::new(Field::Text, cut(prompt.unwrap_or_default(), MOST_PROMPT_BYTES));
    let sql =
        "SELECT concat_ws(' ', name, tool), coalesce(args, ''), coalesce(output, ''), blob_id, blob_offset, output_size
               FROM spans WHERE artifact_id = ? ORDER BY seq";
    let mut passages = rows_within(db, sql, artifact, Field::Text, MOST_BYTES - prompt.text.len(), |row| {
        // In JSON a line end is a backslash and a letter, which would join the next word.
        let args = cut(row.get(1)?, MOST_SPAN_BYTES);
        let args: Vec<_> = args.split(r"\\").map(|part| part.replace(r"\n", " ").replace(r"\t", " ")).collect();
        let output = match row.get(3)? {
            Some(blob) => {
                let stored = Extent { blob, offset: row.get(4)?, size: row.get(5)? };
                let sample = read(db, stored.part(0..MOST_SPAN_BYTES as u64))?;
                let is_text = classify(&Clues { sample: &sample, ..Clues::default() }).is_text;
                // One that is not text still counts against the limit, as it had to be read.
                if is_text { encoding_rs::UTF_8.decode(&sample).0.into() } else { " ".repeat(sample.len()) }
            }
            None => cut(row.get(2)?, MOST_SPAN_BYTES),
        };
        Ok([row.get(0)?, args.join(r"\"), output].join("\n"))
    })?;
    passages.insert(0, prompt);
    Ok(passages)
}

/// The newest first, so that those are the ones within the limit.
fn comments(db: &Connection, artifact: &Artifact) -> Result<Vec<Passage>> {
    if artifact.comment_count == 0 {
        return Ok(Vec::new());
    }
    let sql =
        "SELECT body FROM comments WHERE artifact_id = ? AND body IS NOT NULL ORDER BY coalesce(parent_id, id) DESC";
    rows_within(db, sql, artifact, Field::Comment, MOST_BYTES, |row| Ok(row.get(0)?))
}

/// A passage for each row, until they have used up `room`.
fn rows_within(
    db: &Connection,
    sql: &str,
    artifact: &Artifact,
    field: Field,
    mut room: usize,
    text_of: impl Fn(&rusqlite::Row<'_>) -> Result<String>,
) -> Result<Vec<Passage>> {
    let mut statement = db.prepare_cached(sql)?;
    let (mut rows, mut passages) = (statement.query([artifact.row()])?, Vec::new());
    while room > 0
        && let Some(row) = rows.next()?
    {
        let text = cut(text_of(row)?, room);
        room = room.saturating_sub(text.len().max(LEAST_ROW_BYTES));
        passages.push(Passage::new(field, text));
    }
    Ok(passages)
}

fn cut(mut text: String, most: usize) -> String {
    text.truncate(text.floor_char_boundary(most));
    text
}

/// A terminal's colour code ends in a letter, which would join the word that it colours.
fn without_colours(text: String) -> String {
    if !text.contains('\x1b') {
        return text;
    }
    let mut parts = text.split("\x1b[");
    let first = parts.next();
    let rest = parts.map(|part| {
        let after_numbers = part.trim_start_matches(|character: char| character.is_ascii_digit() || character == ';');
        after_numbers.strip_prefix(|character: char| character.is_ascii_alphabetic()).unwrap_or(part)
    });
    first.into_iter().chain(rest).collect()
}
