//! What the index holds for an artifact, and the FTS5 expression that asks for it.
//!
//! A term is a workspace's number, a letter for its kind, and a value. So no search walks another workspace's entries.
//!
//! FTS5 answers `word*` by gathering every entry of every word that starts so, which is slow for a common one. So a
//! plain word is stored as each of its prefixes, and those are read newest first, only as far as the page needs. Ids,
//! hashes, numbers and the later words of a long text would swell the index that way. They are stored whole.
//!
//! The index has no positions. For phrases it has neighbours instead: each word with the start of the next.

use std::collections::HashSet;

use super::passages::Passage;
use super::query::Search;
use super::words::{Word, words};
use crate::artifacts::{Artifact, Listing};
use crate::content::ShareType;

const PREFIX: char = 'p';
const WHOLE: char = 'w';
/// A character of a script without spaces, or two that stand together.
const CHARACTERS: char = 'c';
const NEIGHBOURS: char = 'n';
/// Stands for all the neighbours of a text that has too many to store.
const ANY_NEIGHBOURS: char = 'a';
const TAG: char = 't';
const SHARE_TYPE: char = 's';

const LONGEST_PLAIN_WORD: usize = 16;
const MOST_PREFIXES: usize = 4000;
const MOST_NEIGHBOURS: usize = 4000;
/// In bytes. The rest of a word is compared when its artifact is read.
const LONGEST_WHOLE_WORD: usize = 40;

fn cut(word: &str) -> &str {
    &word[..word.floor_char_boundary(LONGEST_WHOLE_WORD)]
}

/// A query's last word may be only the start of one, which has at least two characters.
fn neighbours(word: &str, next: &str) -> String {
    cut(word).chars().chain(next.chars().take(2)).collect()
}

fn filters(tags: &[String], share_type: Option<ShareType>) -> impl Iterator<Item = (char, String)> {
    let tags = tags.iter().map(|tag| (TAG, hex::encode(tag)));
    tags.chain(share_type.map(|share_type| (SHARE_TYPE, share_type.to_string())))
}

/// Each term once, with spaces between them.
pub fn of(artifact: &Artifact, passages: &[Passage]) -> String {
    let (mut terms, workspace) = (String::new(), artifact.workspace.to_string());
    let mut add = |kind: char, value: &str| {
        terms.push_str(&workspace);
        terms.push(kind);
        terms.extend([value, " "]);
    };
    filters(&artifact.tags, Some(artifact.share_type)).for_each(|(kind, value)| add(kind, &value));
    let (mut distinct, mut seen, mut characters) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut pairs = HashSet::new();
    for passage in passages {
        let mut previous: Option<Word<'_>> = None;
        for word in words(&passage.text) {
            let before = previous.replace(word.clone()).filter(|before| before.is_character == word.is_character);
            if word.is_character {
                characters.extend(before.map(|before| format!("{}{}", cut(&before.folded), cut(&word.folded)).into()));
                characters.insert(word.folded);
            } else {
                let before = before.filter(|_| pairs.len() <= MOST_NEIGHBOURS);
                pairs.extend(before.map(|before| neighbours(&before.folded, &word.folded)));
                distinct.extend(seen.insert(word.folded.clone()).then_some(word.folded));
            }
        }
    }
    characters.iter().for_each(|value| add(CHARACTERS, cut(value)));
    match pairs.len() {
        ..=MOST_NEIGHBOURS => pairs.iter().for_each(|pair| add(NEIGHBOURS, pair)),
        _ => add(ANY_NEIGHBOURS, ""),
    }
    let mut prefixes = HashSet::new();
    for word in &distinct {
        let is_plain = (2..=LONGEST_PLAIN_WORD).contains(&word.chars().count()) && !word.contains(char::is_numeric);
        if is_plain && prefixes.len() < MOST_PREFIXES {
            let ends = word.char_indices().skip(1).map(|(at, last)| at + last.len_utf8());
            ends.map(|end| &word[..end]).filter(|prefix| prefixes.insert(*prefix)).for_each(|new| add(PREFIX, new));
        } else {
            add(WHOLE, cut(word));
        }
    }
    terms
}

/// It matches every artifact that the search could. Folded words hold no quote, so they cannot be taken for syntax.
pub fn expression(listing: &Listing, search: &Search) -> String {
    let term = |kind: char, value: &str| format!("\"{}{kind}{value}\"", listing.workspace);
    let mut required: Vec<_> =
        filters(&listing.tags, listing.share_type).map(|(kind, value)| term(kind, &value)).collect();
    for phrase in &search.phrases {
        for (index, word) in phrase.iter().enumerate() {
            let mut value = cut(&word.folded).to_owned();
            required.push(if word.is_character {
                value.extend(phrase.get(index + 1).filter(|next| next.is_character).map(|next| cut(&next.folded)));
                term(CHARACTERS, cut(&value))
            } else {
                let star = if word.is_prefix { "*" } else { "" };
                format!("({} OR {}{star})", term(PREFIX, &word.folded), term(WHOLE, &value))
            });
        }
        for [word, next] in phrase.array_windows().filter(|[word, next]| !word.is_character && !next.is_character) {
            let pair = neighbours(&word.folded, &next.folded);
            required.push(format!("({} OR {})", term(NEIGHBOURS, &pair), term(ANY_NEIGHBOURS, "")));
        }
    }
    required.sort_unstable();
    required.dedup();
    required.join(" AND ")
}
