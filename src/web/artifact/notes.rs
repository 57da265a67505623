//! Comments and reactions, gathered by place. The page's script moves each place that is in view beside its content.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde_json::Value;

use super::{Scene, header};
use crate::annotations::comments::{self, Comment};
use crate::annotations::reactions::{self, Tally};
use crate::annotations::{Anchor, AnchorType};
use crate::base::error::Result;
use crate::base::paging::{Page, parse_cursor};
use crate::events::ActorKind;
use crate::reviews::Verdict;
use crate::web::parts::{avatar, count, icon, link_to, when};
use crate::web::render::{self, marked, spelled_out};

const MOST_COMMENTS: usize = 2500;
const MOST_COMMENT_BYTES: usize = 2 << 20;
const MOST_TALLIES: usize = 2000;
const NAMES_SHOWN: usize = 10;

#[derive(Default)]
struct Place<'a> {
    tallies: Vec<&'a Tally>,
    threads: Vec<&'a [Comment]>,
}

pub(super) fn discussion(scene: &Scene<'_>) -> Result<Markup> {
    let (app, artifact) = (scene.call.app, scene.artifact);
    let ((comments, more), mut tallies) = match artifact.comment_count + artifact.reaction_count {
        0 => Default::default(),
        _ => (some_comments(scene)?, reactions::tallies(app, scene.viewer, &artifact.id)?),
    };
    tallies.sort_by_key(|tally| !tally.anchor.is_whole_artifact());
    let mut places: BTreeMap<(AnchorType, &str), Place<'_>> = BTreeMap::new();
    for tally in tallies.iter().take(MOST_TALLIES) {
        places.entry((tally.anchor.kind, &tally.anchor.key)).or_default().tallies.push(tally);
    }
    let threads = comments.chunk_by(|_, next| next.parent_id.is_some());
    for thread in threads.filter(|thread| thread.iter().any(|comment| comment.body.is_some())) {
        let Anchor { kind, key } = &thread[0].anchor;
        places.entry((*kind, key)).or_default().threads.push(thread);
    }
    let whole = places.remove(&(AnchorType::Artifact, "{}")).unwrap_or_default();
    Ok(html! {
        section #discussion.stack aria-label="Discussion" {
            h2 #comment-count data-live { "Discussion " span.muted { (count(artifact.comment_count, "comment")) } }
            #places.stack { @for ((kind, key), found) in &places { (place(scene, *kind, key, found)) } }
            (place(scene, AnchorType::Artifact, "{}", &whole))
            #later data-live {
                @if let Some(cursor) = more {
                    p.notice {
                        "There are more comments than one page holds. " a href=(scene.link([("comments", Some(&*cursor.to_string()))])) {
                            "Show later ones"
                        }
                    }
                }
            }
        }
    })
}

/// As many as a page holds, and the cursor of the rest.
fn some_comments(scene: &Scene<'_>) -> Result<(Vec<Comment>, Option<i64>)> {
    let mut cursor = scene.call.query("comments").map(|cursor| parse_cursor("comments", cursor)).transpose()?;
    let (mut comments, mut bytes) = (Vec::new(), 0);
    loop {
        let found = comments::list(scene.call.app, scene.viewer, &scene.artifact.id, Page { limit: 100, cursor })?;
        bytes += found
            .items
            .iter()
            .map(|comment| comment.body.as_ref().map_or(0, String::len) + comment.anchor.key.len())
            .sum::<usize>();
        comments.extend(found.items);
        cursor = found.next_cursor;
        if cursor.is_none() || comments.len() >= MOST_COMMENTS || bytes >= MOST_COMMENT_BYTES {
            return Ok((comments, cursor));
        }
    }
}

fn place(scene: &Scene<'_>, kind: AnchorType, key: &str, place: &Place<'_>) -> Markup {
    html! {
        .place data-type=(kind) data-ref=(key) {
            @if kind != AnchorType::Artifact {
                (whereabouts(scene, kind, &serde_json::from_str(key).unwrap_or_default()))
            }
            .threads { @for thread in &place.threads { (self::thread(scene, thread)) } }
            .tallies aria-live="polite" { @for tally in &place.tallies { (self::tally(scene, tally)) } }
        }
    }
}

/// Names the place, with a link to the page that shows it.
fn whereabouts(scene: &Scene<'_>, kind: AnchorType, reference: &Value) -> Markup {
    let text = |name: &str| reference[name].as_str();
    let (block, line) = (text("block_id"), reference["line"].as_u64());
    let (name, at, fragment) = match (kind, block, line) {
        (AnchorType::CodeRange, ..) => {
            let (start, end) = (&reference["start"], &reference["end"]);
            (format!("Lines {start} to {end}"), Some(format!("L{end}")), format!("#L{start}-L{end}"))
        }
        (_, _, Some(line)) => (format!("Line {line}"), Some(format!("L{line}")), format!("#L{line}")),
        (_, Some(block), _) => {
            (format!("Block {}", block.trim_start_matches('b')), Some(block.into()), format!("#{block}"))
        }
        (AnchorType::TextSelection, ..) => {
            ("Selection".into(), Some(format!("o{}", reference["start"])), String::new())
        }
        (AnchorType::ImageRegion, ..) => ("Pin".into(), None, String::new()),
        (AnchorType::BundleFile, ..) => ("Whole file".into(), None, String::new()),
        _ => (format!("Span {}", text("span_id").unwrap_or_default()), text("span_id").map(Into::into), String::new()),
    };
    let view = (fragment.starts_with("#L") || kind == AnchorType::TextSelection).then_some("source");
    let link = link_to(&scene.artifact.path(), [("file", text("name")), ("view", view), ("at", at.as_deref())]);
    html! {
        .where {
            a href={ (link) (fragment) } { @if let Some(file) = text("name") { (marked(file)) " · " } (marked(&name)) }
            @if let Some(quote) = text("quote") {
                q { (marked(&quote[..quote.floor_char_boundary(300)])) @if quote.len() > 300 { "…" } }
            }
        }
    }
}

fn thread(scene: &Scene<'_>, thread: &[Comment]) -> Markup {
    let root = thread[0].parent_id.unwrap_or(thread[0].id);
    let shown = thread.iter().filter(|comment| comment.body.is_some() || comment.parent_id.is_none());
    html! {
        .thread id={ "t" (root) } {
            @for comment in shown { (self::comment(scene, comment)) }
            button.reply id={ "r" (root) } data-reply=(root) { "Reply" }
        }
    }
}

fn comment(scene: &Scene<'_>, comment: &Comment) -> Markup {
    let (author, id) = (&comment.author, comment.id);
    let own_text = comment.body.as_ref().filter(|_| scene.viewer.is_some_and(|viewer| author.is(viewer.actor())));
    html! {
        article.comment id={ "c" (id) } {
            header {
                (avatar(&author.actor_id)) (header::maker(&author.actor_id, author.actor_kind))
                @if let Some(client) = &author.on_behalf_of { small { (marked(client)) } }
                a.muted href={ "#c" (id) } { (when(scene.call.app, comment.created_at)) }
                @if comment.edited_at.is_some() && comment.body.is_some() { small { "edited" } }
                @if let Some(text) = own_text {
                    span.own {
                        button id={ "e" (id) } data-edit=(id) data-text=(text) { "Edit" }
                        button data-delete=(id) { "Delete" }
                    }
                }
            }
            @if let Some(body) = &comment.body {
                .markdown { (render::comment(body)) }
            } @else {
                p.muted { em { "This comment was deleted." } }
            }
        }
    }
}

/// People and agents are counted apart, so that an agent's 👍 never passes for a person's.
fn tally(scene: &Scene<'_>, tally: &Tally) -> Markup {
    let people = tally.count_of(ActorKind::Human);
    let (agents, is_own) = (tally.reactions.len() - people, tally.includes(scene.viewer));
    let names = tally.reactions.iter().take(NAMES_SHOWN).map(|reaction| match reaction.author.actor_kind {
        ActorKind::Human => reaction.author.actor_id.clone(),
        _ => format!("{} (agent)", reaction.author.actor_id),
    });
    let verdict = Verdict::of(scene.call.app, &tally.emoji).filter(|_| tally.anchor.is_whole_artifact() && !is_own);
    html! {
        button.tally data-react=(tally.emoji) aria-pressed=(is_own) title=(names.collect::<Vec<_>>().join(", ")) data-verdict=[verdict] {
            span { (spelled_out(&tally.emoji)) }
            @if people > 0 { b { (people) span.unseen { @if people == 1 { " person" } @else { " people" } } } }
            @if agents > 0 {
                span.by-agents role="img" aria-label=(if agents == 1 { "reacted by an agent".into() } else { format!("reacted by {agents} agents") }) {
                    (icon("agent")) (agents)
                }
            }
        }
    }
}
