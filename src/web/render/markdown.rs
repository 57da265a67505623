//! Markdown as HTML. Every tag here is ours, and every piece of the user's text goes through `Html`.

use std::collections::HashMap;

use comrak::arena_tree::NodeEdge;
use comrak::nodes::{ListType, Node, NodeCodeBlock, NodeLink, NodeValue, Sourcepos, TableAlignment};
use comrak::{Anchorizer, Arena};
use maud::{Markup, PreEscaped, html};

use super::highlight::{self, Highlighter};
use super::source_map::SourceMap;
use super::text::{Html, marked, spelled_out};
use super::{Sheet, links, omissions, paginate, raw_html};
use crate::content::markdown;

/// One block cannot be split over pages, and a browser labours at more than this.
const LONGEST_HTML: usize = 3 << 20;

/// `None` if the text is too intricate to preview. In a bundle, `member` is its name.
pub fn sheet(text: &str, member: Option<&str>, page: usize) -> Option<Sheet> {
    let (arena, source) = (Arena::new(), SourceMap::new(text));
    let root = markdown::parse(&arena, text, &markdown::options())?;
    let places = root.children().map(|block| block.data().sourcepos);
    let starts =
        paginate(places.map(|place| (source.length(place), 1 + place.end.line.saturating_sub(place.start.line))));
    let page = page.min(starts.len() - 1);
    let mut writer = Writer { source: Some(&source), member, ..Writer::default() };
    writer.html.raw("<div class=markdown>");
    let blocks = root.children().enumerate().take(starts.get(page + 1).map_or(usize::MAX, |next| next - 1));
    for (index, block) in blocks.skip(starts[page] - 1) {
        writer.html.format(format_args!("<div data-b={}>", markdown::BlockId(index)));
        writer.block(block)?;
        writer.html.raw("</div>");
    }
    writer.html.raw("</div>");
    Some(Sheet {
        has_remote_images: writer.html.text.contains(" data-remote=\""),
        has_invisible_characters: writer.html.marks > 0,
        omissions: omissions::find(text, root, &source, member),
        html: writer.html.text,
        starts,
        page,
        ..Sheet::default()
    })
}

/// A comment has no source view, so one whose preview would leave something out is shown as it was written.
pub fn comment(text: &str) -> Markup {
    let preview = || {
        let (arena, mut writer) = (Arena::new(), Writer::default());
        let root = markdown::parse(&arena, text, &markdown::options())?;
        omissions::find(text, root, &SourceMap::new(text), None).is_empty().then_some(())?;
        root.children().try_for_each(|block| writer.block(block)).map(|()| PreEscaped(writer.html.text))
    };
    preview().unwrap_or_else(|| html! { p.verbatim { (marked(text)) } })
}

#[derive(Default)]
struct Writer<'a> {
    html: Html,
    /// `None` in a comment, which has no anchors, ids, colours, images or HTML.
    source: Option<&'a SourceMap<'a>>,
    member: Option<&'a str>,
    highlighter: Highlighter,
    anchorizer: Anchorizer,
    bullets: HashMap<*const (), Vec<usize>>,
    /// What ends each node that is open.
    endings: Vec<&'static str>,
    /// The user's own inline tags that are open, each with the depth that it was opened at.
    user_tags: Vec<(&'static str, usize)>,
    alignments: Vec<TableAlignment>,
    column: usize,
}

fn address(node: Node<'_>) -> *const () {
    std::ptr::from_ref(node).cast()
}

fn plain_text(node: Node<'_>) -> String {
    let text_of = |node: Node<'_>| match &node.data().value {
        NodeValue::Code(code) => code.literal.clone(),
        NodeValue::HtmlInline(literal) => literal.clone(),
        other => other.text().unwrap_or_default().into(),
    };
    node.descendants().map(text_of).collect()
}

impl Writer<'_> {
    /// It walks without recursion, as inline markup can nest to any depth.
    fn block(&mut self, block: Node<'_>) -> Option<()> {
        self.bullets = markdown::bullets(block).into_iter().map(|(path, item)| (address(item), path)).collect();
        let mut image = None;
        for edge in block.traverse() {
            match edge {
                NodeEdge::End(node) if image == Some(address(node)) => {
                    image = None;
                    self.stray_path(node);
                }
                _ if image.is_some() => {}
                NodeEdge::Start(node) => match &node.data().value {
                    NodeValue::Image(link) if self.source.is_some() => {
                        self.image(link, &plain_text(node));
                        image = Some(address(node));
                    }
                    value => {
                        let ending = self.open(node, value, node.data().sourcepos);
                        self.endings.push(ending);
                    }
                },
                NodeEdge::End(node) => {
                    while let Some((tag, _)) = self.user_tags.pop_if(|(_, depth)| *depth >= self.endings.len()) {
                        self.html.format(format_args!("</{tag}>"));
                    }
                    self.html.raw(self.endings.pop()?);
                    self.stray_path(node);
                }
            }
            (self.html.text.len() <= LONGEST_HTML).then_some(())?;
        }
        Some(())
    }

    /// Writes the start of a node, and gives its end.
    fn open(&mut self, node: Node<'_>, value: &NodeValue, place: Sourcepos) -> &'static str {
        let (start, end) = match value {
            NodeValue::Text(text) => return self.text(text, place, ""),
            NodeValue::ShortCode(code) => (code.emoji.as_str(), ""),
            NodeValue::Code(code) => {
                self.html.raw("<code>");
                return self.text(&code.literal, place, "</code>");
            }
            NodeValue::SoftBreak if self.source.is_some() => ("\n", ""),
            NodeValue::SoftBreak | NodeValue::LineBreak => ("<br>", ""),
            NodeValue::Emph(_) => ("<em>", "</em>"),
            NodeValue::Strong(_) => ("<strong>", "</strong>"),
            NodeValue::Strikethrough(_) => ("<del>", "</del>"),
            NodeValue::Link(link) | NodeValue::Image(link) => return self.link(link),
            NodeValue::HtmlInline(literal) => return self.inline_html(literal, place),
            NodeValue::Paragraph => ("<p>", "</p>"),
            NodeValue::Heading(heading) => return self.heading(node, heading.level),
            NodeValue::BlockQuote => ("<blockquote>", "</blockquote>"),
            NodeValue::ThematicBreak(_) => ("<hr>", ""),
            NodeValue::Alert(alert) => {
                let kind = alert.alert_type.default_title();
                self.html.format(format_args!("<blockquote class={}><p><strong>", kind.to_lowercase()));
                self.html.show(alert.title.as_deref().unwrap_or(kind));
                ("</strong></p>", "</blockquote>")
            }
            NodeValue::List(list) => {
                let (tag, end) = if list.list_type == ListType::Ordered { ("ol", "</ol>") } else { ("ul", "</ul>") };
                self.html.format(format_args!(
                    "<{tag} start={}{}",
                    list.start,
                    if list.tight { " class=tight" } else { "" }
                ));
                (">", end)
            }
            NodeValue::Item(_) => return self.item(node, None),
            NodeValue::TaskItem(task) => return self.item(node, Some(task.symbol.is_some())),
            NodeValue::CodeBlock(code) => return self.code_block(code, place),
            NodeValue::HtmlBlock(block) => return self.html_block(&block.literal),
            NodeValue::Table(table) => {
                self.alignments.clone_from(&table.alignments);
                ("<div class=scrolls tabindex=0><table>", "</table></div>")
            }
            NodeValue::TableRow(_) => {
                self.column = 0;
                ("<tr>", "</tr>")
            }
            NodeValue::TableCell => return self.cell(node),
            NodeValue::FootnoteReference(note) => {
                return self.footnote(&note.name, "<sup><a href=\"#fn-", "</a></sup>", "");
            }
            NodeValue::FootnoteDefinition(note) => {
                return self.footnote(&note.name, "<div class=footnote><sup id=\"fn-", "</sup>", "</div>");
            }
            _ => ("", ""),
        };
        self.html.raw(start);
        end
    }

    fn text(&mut self, text: &str, place: Sourcepos, end: &'static str) -> &'static str {
        match self.source {
            Some(source) => source.show(text, place, &mut self.html),
            None => self.html.show(text),
        }
        end
    }

    fn link(&mut self, link: &NodeLink) -> &'static str {
        let Some(address) = links::resolve(&link.url, self.member) else { return "" };
        self.html.raw(&html! { a href=(address) rel="nofollow noreferrer" {} }.0.replace("</a>", ""));
        "</a>"
    }

    fn stray_path(&mut self, node: Node<'_>) {
        if let NodeValue::Link(link) | NodeValue::Image(link) = &node.data().value
            && links::is_stray_path(&link.url, self.member)
        {
            self.html.raw(" <small class=muted>(");
            self.html.show(&link.url);
            self.html.raw(")</small>");
        }
    }

    fn image(&mut self, link: &NodeLink, description: &str) {
        let (address, description) = (links::resolve_image(&link.url, self.member), spelled_out(description));
        let (remote, own) =
            (address.as_ref().filter(|it| links::is_remote(it)), address.as_ref().filter(|it| !links::is_remote(it)));
        self.html.raw(&html! { img alt=(if description.is_empty() { "Image" } else { &description }) data-remote=[remote] src=[own]; }.0);
    }

    fn heading(&mut self, node: Node<'_>, level: u8) -> &'static str {
        if self.source.is_none() {
            self.html.raw("<p><strong>");
            return "</strong></p>";
        }
        let id = self.anchorizer.anchorize(&plain_text(node));
        self.html.format(format_args!("<h{level} id=\"{}", links::HEADING_PREFIX));
        self.html.escape(&id);
        self.html.raw("\">");
        ["</h1>", "</h2>", "</h3>", "</h4>", "</h5>", "</h6>"][usize::from(level.clamp(1, 6)) - 1]
    }

    fn item(&mut self, node: Node<'_>, is_done: Option<bool>) -> &'static str {
        self.html.raw("<li");
        if let Some(path) = self.bullets.get(&address(node)).filter(|_| self.source.is_some()) {
            self.html.format(format_args!(" data-p=\"{path:?}\""));
        }
        self.html.raw(match is_done {
            Some(true) => " class=task><input type=checkbox aria-label=Done disabled checked>",
            Some(false) => " class=task><input type=checkbox aria-label=Done disabled>",
            None => ">",
        });
        "</li>"
    }

    fn cell(&mut self, node: Node<'_>) -> &'static str {
        let is_header = node.parent().is_some_and(|row| row.previous_sibling().is_none());
        self.html.raw(if is_header { "<th" } else { "<td" });
        self.html.raw(match self.alignments.get(self.column) {
            Some(TableAlignment::Center) => " align=center>",
            Some(TableAlignment::Right) => " align=right>",
            _ => ">",
        });
        self.column += 1;
        if is_header { "</th>" } else { "</td>" }
    }

    fn footnote(&mut self, name: &str, before: &str, after: &str, end: &'static str) -> &'static str {
        self.html.raw(before);
        self.html.escape(&name.to_lowercase());
        self.html.raw("\">[");
        self.html.show(name);
        self.html.format(format_args!("]{after}"));
        end
    }

    fn code_block(&mut self, code: &NodeCodeBlock, place: Sourcepos) -> &'static str {
        let language = code.info.split([' ', ',']).next().filter(|word| !word.is_empty() && self.source.is_some());
        self.highlighter.start(|| highlight::syntax(language?, ""));
        self.html.raw("<pre><code>");
        for (line, number) in code.literal.split_inclusive('\n').zip(place.start.line + usize::from(code.fenced)..) {
            match self.source.and_then(|source| source.offset_of_ending(number, line)) {
                Some(offset) => self.html.format(format_args!("<span data-o={offset}>")),
                None => self.html.raw("<span>"),
            }
            self.highlighter.write(line, &mut self.html);
            self.html.raw("</span>");
        }
        "</code></pre>"
    }

    fn html_block(&mut self, literal: &str) -> &'static str {
        if let Some(cleaned) = self.source.and_then(|_| raw_html::clean(literal, self.member)) {
            // The parser ends an open element of ours at some of the user's tags, but never looks past a table's cell.
            self.html.format(format_args!("<table role=presentation class=island><tr><td>{}", cleaned.trim()));
            return "</td></tr></table>";
        }
        self.html.raw("<pre><code>");
        self.html.show(literal);
        "</code></pre>"
    }

    /// What is not a kept tag is more often meant as text, such as `Vec<String>`.
    fn inline_html(&mut self, literal: &str, place: Sourcepos) -> &'static str {
        match raw_html::inline_tag(literal).filter(|_| self.source.is_some()) {
            Some(("br", _)) => self.html.raw("<br>"),
            Some((tag, false)) if self.user_tags.len() < 4 => {
                self.html.format(format_args!("<{tag}>"));
                self.user_tags.push((tag, self.endings.len()));
            }
            Some((tag, true)) if self.user_tags.pop_if(|open| *open == (tag, self.endings.len())).is_some() => {
                self.html.format(format_args!("</{tag}>"));
            }
            _ if literal.starts_with("<!--") => {}
            _ => return self.text(literal, place, ""),
        }
        ""
    }
}
