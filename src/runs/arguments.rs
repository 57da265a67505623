//! A span's `args`, kept as JSON text: a parsed value would round long numbers, and take twenty times the memory.

use serde_json::Number;

use crate::base::error::Violation;
use crate::base::json::after_string;

const LONGEST: usize = 1024 * 1024;
/// Many parsers give up at 128 levels, and a run's own tree comes on top.
const DEEPEST: usize = 64;

/// The strings, numbers, words and punctuation of valid JSON.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let length = match json.as_bytes().split_first()? {
            (b'"', rest) => json.len() - after_string(rest).len(),
            (b'{' | b'}' | b'[' | b']' | b',' | b':', _) => 1,
            _ => json.find([',', ']', '}', ' ', '\t', '\r', '\n']).unwrap_or(json.len()),
        };
        let token;
        (token, json) = json.split_at(length);
        Some(token)
    })
}

/// Valid JSON without white space or needless escapes, behind which a secret would pass the scan and a word the search.
pub(super) fn compact(json: &str) -> Result<String, Violation> {
    let (mut out, mut depth) = (String::with_capacity(json.len().min(LONGEST)), 0);
    let invalid = |problem| Violation::invalid("args", problem);
    for token in tokens(json) {
        match token.as_bytes()[0] {
            b'"' if token.contains('\\') => {
                let text = serde_json::from_str::<String>(token).and_then(|text| serde_json::to_string(&text));
                out += &text.map_err(|_| invalid("holds half of a surrogate pair"))?;
            }
            b'-' | b'0'..=b'9' if token.parse::<Number>().is_err() => {
                return Err(invalid("holds a number that is out of range"));
            }
            first => {
                depth = depth + usize::from(matches!(first, b'{' | b'[')) - usize::from(matches!(first, b'}' | b']'));
                out += token;
            }
        }
        if out.len() > LONGEST {
            return Err(Violation::over_limit("args", LONGEST as u64, "bytes"));
        }
        if depth > DEEPEST {
            return Err(Violation::over_limit("args", DEEPEST as u64, "levels"));
        }
    }
    Ok(out)
}

/// Stored `args`, laid out for reading.
pub fn indented(json: &str) -> String {
    let (mut out, mut depth, mut previous) = (String::new(), 0, "");
    for token in tokens(json) {
        let (has_opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
        depth = depth + usize::from(has_opened) - usize::from(closes);
        if has_opened != closes || previous == "," {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        } else if previous == ":" {
            out.push(' ');
        }
        out += token;
        previous = token;
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = r#"[a "\\/,:{}\[\]\né👍]{0,6}"#;
        let leaf = prop_oneof![
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            text.prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 24, 4, move |inner| {
            prop_oneof![
                vec(inner.clone(), 0..4).prop_map(Value::from),
                btree_map(text, inner, 0..4).prop_map(Value::from_iter)
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn both_layouts_are_those_of_a_parsed_value(value in values()) {
            let sent = format!(" {value:#}\r\n").replace('/', r"\/").replace('é', r"\u00e9");
            prop_assert_eq!(compact(&sent).unwrap(), value.to_string());
            prop_assert_eq!(indented(&value.to_string()), format!("{value:#}"));
        }
    }
}
