//! A bound on JSON from callers: parsed, each small object in it takes a hundred times its size.

use super::error::Violation;

/// Room for a run of the most spans, each with arguments.
const MOST_CONTAINERS: usize = 400_000;
const MOST_VALUES: usize = 4_000_000;

/// Counts without parsing, so it also passes text that is no JSON.
pub fn check_weight(field: &str, json: &[u8]) -> Result<(), Violation> {
    let (mut containers, mut values, mut rest) = (0, 0, json);
    while let Some((byte, after)) = rest.split_first().filter(|_| json.len() > MOST_CONTAINERS) {
        rest = after;
        match byte {
            b'{' | b'[' => containers += 1,
            b',' => values += 1,
            b'"' => rest = after_string(rest),
            _ => {}
        }
        if containers > MOST_CONTAINERS {
            return Err(Violation::over_limit(field, MOST_CONTAINERS as u64, "JSON objects and arrays"));
        }
        if values >= MOST_VALUES {
            return Err(Violation::over_limit(field, MOST_VALUES as u64, "JSON values"));
        }
    }
    Ok(())
}

/// What follows the quote that ends a string, given what follows the one that began it.
pub fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(index) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[index] == b'"' {
            return &rest[index + 1..];
        }
        rest = rest.get(index + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_structure_and_not_text() {
        let objects = |count| format!("[{}]", vec!["{}"; count].join(","));
        assert!(check_weight("body", objects(MOST_CONTAINERS - 1).as_bytes()).is_ok());
        assert!(check_weight("body", objects(MOST_CONTAINERS).as_bytes()).is_err());
        assert!(check_weight("body", format!(r#"["\"{}"]"#, objects(MOST_CONTAINERS)).as_bytes()).is_ok());
        assert!(check_weight("body", format!(r#"["\\",{}]"#, objects(MOST_CONTAINERS)).as_bytes()).is_err());
        assert!(check_weight("body", format!("[{}0]", "0,".repeat(MOST_VALUES)).as_bytes()).is_err());
    }
}
