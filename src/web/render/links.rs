//! Where a document's links and images may lead.

use percent_encoding::percent_decode_str;
use url::{ParseError, Url};

use crate::web::parts::link_to;

/// Keeps a document's own ids apart from the page's.
pub const HEADING_PREFIX: &str = "h-";
const INLINE_IMAGES: &[&str] = &["data:image/png;", "data:image/jpeg;", "data:image/gif;", "data:image/webp;"];

/// The address to put in the page, if there is a safe one. In a bundle, `member` is the file that holds the link.
pub fn resolve(given: &str, member: Option<&str>) -> Option<String> {
    if let Some(heading) = given.strip_prefix('#') {
        return Some(format!("#{HEADING_PREFIX}{heading}"));
    }
    match Url::parse(given) {
        Ok(url) => ["http", "https", "mailto"].contains(&url.scheme()).then(|| url.into()),
        Err(ParseError::RelativeUrlWithoutBase) => {
            let mut base = Url::parse("https://bundle.invalid/").ok()?;
            base.path_segments_mut().ok()?.clear().extend(member.unwrap_or_default().split('/'));
            let target = base.join(given).ok()?;
            if target.origin() != base.origin() {
                return Some(target.into());
            }
            let name = percent_decode_str(target.path().strip_prefix('/')?).decode_utf8().ok()?;
            let heading = target.fragment().map(|heading| format!("#{HEADING_PREFIX}{heading}")).unwrap_or_default();
            member.map(|_| link_to("", [("file", Some(&*name))]) + &heading)
        }
        Err(_) => None,
    }
}

pub fn resolve_image(given: &str, member: Option<&str>) -> Option<String> {
    if INLINE_IMAGES.iter().any(|prefix| given.starts_with(prefix)) {
        return Some(given.into());
    }
    resolve(given, member).filter(|address| address.starts_with(['?', 'h']))
}

/// A path with no bundle to lead into, as in a lone README. It is shown as text.
pub fn is_stray_path(given: &str, member: Option<&str>) -> bool {
    Url::parse(given) == Err(ParseError::RelativeUrlWithoutBase) && resolve(given, member).is_none()
}

pub fn is_remote(address: &str) -> bool {
    address.starts_with("http")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leads_only_to_the_web_or_within_the_bundle() {
        let member = Some("docs/a b.md");
        assert_eq!(resolve("../src/x%20y.rs#top", member).unwrap(), "?file=src%2Fx+y.rs#h-top");
        assert_eq!(resolve("//example.com/x", None).unwrap(), "https://example.com/x");
        assert_eq!(resolve("other.md", None), None);
        for unsafe_link in ["javascript:alert(1)", " JaVa\tScript:1", "data:text/html,x", "vbscript:x", "file:///x"] {
            assert_eq!(resolve(unsafe_link, member), None, "{unsafe_link}");
        }
    }
}
