//! Content that differs from one artifact to the next and is the same at every run.

use std::sync::LazyLock;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const VOCABULARY: usize = 50_000;

static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut random = SmallRng::seed_from_u64(0);
    (0..VOCABULARY).map(|_| (0..random.random_range(3..10)).map(|_| random.random_range('a'..='z')).collect()).collect()
});

/// A low rank is a common word, and a high one, up to 50,000, a rare word.
pub fn word(rank: usize) -> &'static str {
    &WORDS[rank]
}

/// `length` bytes of words, as common and as rare as those of a real language.
pub fn text(seed: usize, length: usize) -> String {
    let (mut random, mut text) = (SmallRng::seed_from_u64(seed as u64), String::with_capacity(length + 16));
    while text.len() < length {
        text += word((VOCABULARY as f32).powf(random.random::<f32>()) as usize - 1);
        text.push(if random.random_ratio(1, 12) { '\n' } else { ' ' });
    }
    text.truncate(length);
    text
}

/// `length` bytes of headings, paragraphs and lists.
pub fn markdown(seed: usize, length: usize) -> String {
    let section = |part: usize| {
        let seed = seed.wrapping_mul(10_000).wrapping_add(part);
        format!("## Part {part}\n\n{}\n\n- **{}**\n- `code`\n\n", text(seed, 600), text(seed, 40).trim())
    };
    let mut document: String = (0..=length / 600).map(section).collect();
    document.truncate(length);
    document
}

/// `length` bytes of Rust, whose first line keeps any cache from having seen it.
pub fn code(seed: usize, length: usize) -> String {
    const RUST: &str = include_str!("../../../src/http/gate/connection.rs");
    let mut code = format!("// {seed}\n{}", RUST.repeat(1 + length / RUST.len()));
    code.truncate(code.floor_char_boundary(length));
    code
}

/// Spans of about 500 bytes, in groups of a parent and nine children.
pub fn spans(numbers: std::ops::Range<usize>) -> Value {
    let span = |number: usize| {
        json!({
            "span_id": format!("s{number}"), "parent_span_id": (!number.is_multiple_of(10)).then(|| format!("s{}", number - number % 10)),
            "category": (["reason", "exec", "read"][number % 3]), "name": text(number, 40), "tool": "bash", "args": {"line": text(number, 80)},
            "output_text": text(number, 300), "start_offset_ms": number * 10, "duration_ms": 9,
        })
    };
    numbers.map(span).collect()
}
