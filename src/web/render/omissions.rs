//! What an agent would read in markdown's source, but a person would not see in its preview.

use std::collections::HashSet;

use comrak::Arena;
use comrak::nodes::{Node, NodeValue};

use super::source_map::SourceMap;
use super::{links, raw_html};
use crate::content::markdown;

/// A code fence's language is taken for no more than that, up to this length.
const LONGEST_LANGUAGE: usize = 20;

/// The lines where it is, in order.
pub fn find(text: &str, root: Node<'_>, source: &SourceMap<'_>, member: Option<&str>) -> Vec<usize> {
    let hides = |node: &Node<'_>| hides_something(node, source, member);
    let mut lines: Vec<_> = root.descendants().filter(hides).map(|node| node.data().sourcepos.start.line).collect();
    if text.contains("]:") {
        lines.extend(unused_definitions(text));
    }
    lines.sort_unstable();
    lines.dedup();
    lines
}

fn hides_something(node: Node<'_>, source: &SourceMap<'_>, member: Option<&str>) -> bool {
    let data = node.data();
    match &data.value {
        NodeValue::HtmlBlock(block) => raw_html::hides_something(&block.literal),
        NodeValue::HtmlInline(literal) => literal.starts_with("<!--"),
        NodeValue::CodeBlock(code) => code.info.len() > LONGEST_LANGUAGE || code.info.contains(' '),
        NodeValue::Link(link) => {
            let can_be_followed = node.first_child().is_some() && links::resolve(&link.url, member).is_some();
            !link.title.is_empty() || !can_be_followed && !links::is_stray_path(&link.url, member)
        }
        NodeValue::Image(image) => {
            let hides_a_part = match links::resolve_image(&image.url, member) {
                // An image that loads at once stands in place of its description.
                Some(url) => !links::is_remote(&url) && node.first_child().is_some(),
                None => !links::is_stray_path(&image.url, member),
            };
            let has_address = |inner: Node<'_>| matches!(inner.data().value, NodeValue::Link(_) | NodeValue::Image(_));
            hides_a_part || !image.title.is_empty() || node.descendants().skip(1).any(has_address)
        }
        // Cells past the header's last are dropped.
        NodeValue::TableRow(_) => {
            let (line, mut is_escaped) =
                (source.rest_of_line(data.sourcepos.start.line, data.sourcepos.start.column), false);
            let is_divider = |character| !std::mem::replace(&mut is_escaped, character == '\\') && character == '|';
            let line = line.trim_start();
            line.strip_prefix('|')
                .unwrap_or(line)
                .split(is_divider)
                .skip(node.children().count())
                .any(|cell| !cell.trim().is_empty())
        }
        _ => false,
    }
}

/// The usual tree has none of them, so this takes a parse of its own.
fn unused_definitions(text: &str) -> Vec<usize> {
    let (arena, mut options) = (Arena::new(), markdown::options());
    options.parse.leave_link_reference_definitions = true;
    options.parse.leave_footnote_definitions = true;
    let nodes = markdown::parse(&arena, text, &options).into_iter().flat_map(|root| root.descendants());
    let (mut used, mut defined) = (HashSet::new(), Vec::new());
    for node in nodes {
        let line = node.data().sourcepos.start.line;
        match &node.data().value {
            NodeValue::Link(link) | NodeValue::Image(link) if link.reference.is_some() => {
                used.extend([link.url.clone()])
            }
            NodeValue::FootnoteReference(note) => used.extend([format!("^{}", note.name.to_lowercase())]),
            NodeValue::LinkReferenceDefinition(link) => defined.push((link.url.clone(), line)),
            NodeValue::FootnoteDefinition(note) => defined.push((format!("^{}", note.name.to_lowercase()), line)),
            _ => {}
        }
    }
    defined.into_iter().filter(|(target, _)| !used.remove(target)).map(|(_, line)| line).collect()
}
