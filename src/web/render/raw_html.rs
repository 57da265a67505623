//! HTML inside markdown. A block is sanitised; an inline tag is kept only if it is one of a few with no attributes.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::{links, text};

const LONGEST: usize = 64 * 1024;
/// The sanitiser's time grows with the square of the depth.
const MOST_TAGS: usize = 1000;
const INLINE_TAGS: &[&str] =
    &["b", "br", "code", "del", "em", "i", "ins", "kbd", "mark", "s", "strong", "sub", "sup", "u"];
/// `details` is not among them, so what it would fold away is always shown.
const BLOCK_TAGS: &str =
    "a blockquote dd div dl dt h1 h2 h3 h4 h5 h6 hr img li ol p pre span summary table tbody td th thead tr ul";

static REMOTE_IMAGE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"<img((?: [a-z]+="[^"]*")*) src="http"#).ok());

/// A kept tag's name, and whether this closes it.
pub fn inline_tag(literal: &str) -> Option<(&'static str, bool)> {
    let name = literal.trim_matches(['<', '>', '/', ' ']);
    Some((INLINE_TAGS.iter().find(|known| known.eq_ignore_ascii_case(name))?, literal.starts_with("</")))
}

/// `None` if it is better shown as its source.
pub fn clean(literal: &str, member: Option<&str>) -> Option<String> {
    if literal.len() > LONGEST || literal.matches('<').count() > MOST_TAGS {
        return None;
    }
    let member = member.map(str::to_owned);
    let attributes = [
        ("a", &["href"][..]),
        ("img", &["src", "alt"]),
        ("td", &["colspan", "rowspan"]),
        ("th", &["colspan", "rowspan"]),
    ];
    let cleaned = ammonia::Builder::empty()
        .tags(BLOCK_TAGS.split(' ').chain(INLINE_TAGS.iter().copied()).collect())
        .clean_content_tags(["script", "style"].into())
        .tag_attributes(attributes.map(|(tag, names)| (tag, names.iter().copied().collect())).into())
        .generic_attributes(["align"].into())
        .attribute_filter(move |_, attribute, value| match attribute {
            "href" => links::resolve(value, member.as_deref()).map(Cow::Owned),
            "src" => links::resolve_image(value, member.as_deref()).map(Cow::Owned),
            "align" => ["left", "center", "right"].contains(&value).then_some(value.into()),
            _ => Some(value.into()),
        })
        .clean(literal)
        .to_string();
    let cleaned = REMOTE_IMAGE.as_ref()?.replace_all(&cleaned, "<img$1 data-remote=\"http");
    (!text::has_invisible(&cleaned)).then(|| cleaned.into())
}

/// Whether a block may hold more than it shows: anything in its markup but tags, layout and addresses.
pub fn hides_something(literal: &str) -> bool {
    static PLAIN_TAG: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let attribute = r#"(align|width|height|colspan|rowspan)="?[a-z0-9%]{1,6}"?|href="http[!#-~]*"|open"#;
        Regex::new(&format!(r"(?i-u)^/?([a-z0-9]+)(\s+({attribute}))*\s*/?>")).ok()
    });
    let is_shown = |name: &str| {
        BLOCK_TAGS
            .split(' ')
            .chain(INLINE_TAGS.iter().copied())
            .chain(["details"])
            .any(|known| known.eq_ignore_ascii_case(name))
    };
    let is_plain =
        |tag: &str| PLAIN_TAG.as_ref().and_then(|plain| plain.captures(tag)).is_some_and(|found| is_shown(&found[1]));
    !literal.split('<').skip(1).all(is_plain)
}
