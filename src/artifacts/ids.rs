//! An artifact's id, and the two addresses that hold it.

use crate::base::random;
use crate::content::ShareType;

const LENGTH: usize = 12;

pub fn new_id() -> String {
    random::id(LENGTH)
}

/// Under an origin or `mcp://cairn`; with an empty `base`, only the path.
pub fn address(base: &str, id: &str, share_type: ShareType) -> String {
    [base, if share_type == ShareType::Trajectory { "/run/" } else { "/" }, id].concat()
}

/// The id in any form that a person or agent may paste: bare, as a link, or as an `mcp://` address.
pub fn parse_id(text: &str) -> Option<&str> {
    let is_id = |id: &&str| id.len() == LENGTH && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    Some(text).filter(is_id).or_else(|| id_in_address(text).filter(is_id))
}

fn id_in_address(text: &str) -> Option<&str> {
    let text = text.trim().trim_matches(['<', '>']).split(['?', '#']).next()?;
    let path = text.split_once("://").map_or(Some(text), |(_, rest)| Some(rest.split_once('/')?.1))?;
    path.split('/').find(|part| !matches!(*part, "" | "run" | "api" | "v1" | "artifacts" | "runs"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form() {
        let forms = [
            " aB3dE6gH9jK2\n",
            "https://cairn.example/aB3dE6gH9jK2",
            "<http://twelveletter:8080/run/aB3dE6gH9jK2/raw?x=1#L3>",
            "mcp://cairn/run/aB3dE6gH9jK2",
            "http://localhost/v1/artifacts/aB3dE6gH9jK2/body",
        ];
        for form in forms {
            assert_eq!(parse_id(form), Some("aB3dE6gH9jK2"), "{form}");
        }
        for form in ["", "short", "http://twelveletter", "aB3dE6gH9jK!", "../../aB3dE6gH9jK2"] {
            assert_eq!(parse_id(form), None, "{form}");
        }
    }
}
