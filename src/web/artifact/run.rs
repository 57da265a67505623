//! A run: its totals, its time by category, and its spans as a waterfall.

use maud::{Markup, html};
use serde_json::json;

use super::Scene;
use crate::api::Call;
use crate::base::error::Result;
use crate::http::Response;
use crate::runs::{self, Output, Run, Span, SpanTree};
use crate::web::page;
use crate::web::parts::{duration, icon, in_path, size};
use crate::web::render::marked;

const SPANS_ON_A_PAGE: usize = 1000;
const CATEGORIES_SHOWN: usize = 12;

pub(super) fn viewer(scene: &Scene<'_>) -> Result<Markup> {
    let (app, artifact) = (scene.call.app, scene.artifact);
    let run = runs::get(app, scene.viewer, &artifact.id)?;
    let (tree, pages) = (SpanTree::of(app, &run)?, (run.stats.span_count as usize).div_ceil(SPANS_ON_A_PAGE).max(1));
    let page = match scene.call.request.query("at") {
        Some(span) => tree.position(&runs::span(app, scene.viewer, &artifact.id, span)?).unwrap_or(0) / SPANS_ON_A_PAGE,
        None => scene.page_asked_for().min(pages - 1),
    };
    Ok(html! {
        section.card aria-label="Summary" {
            #totals.padded data-live { (totals(&run)) }
            @if let Some(prompt) = &run.prompt { footer { h2 { "Prompt" } p.verbatim { (marked(prompt)) } } }
        }
        section #viewer.card aria-label="Spans" {
            #pages data-live {
                (scene.pager(page, pages)) @if run.stats.span_count == 0 { p.empty { "No spans yet." } }
            }
            #spans data-total=(run.stats.wall_time_ms) data-open[artifact.is_open_run()] {
                @for span in tree.starting_at(page * SPANS_ON_A_PAGE).take(SPANS_ON_A_PAGE) { (row(&span?)) }
            }
            #pages-again data-live { (scene.pager(page, pages)) }
        }
    })
}

fn totals(run: &Run) -> Markup {
    let mut times: Vec<_> = run.stats.time_by_category_ms.iter().collect();
    times.sort_by_key(|(_, time)| std::cmp::Reverse(**time));
    let rest: u64 = times.iter().skip(CATEGORIES_SHOWN).map(|(_, time)| **time).sum();
    html! {
        dl.figures {
            div { dt { "Status" } dd { @if run.artifact.is_open_run() { "Running" } @else { "Finished" } } }
            div { dt { "Wall time" } dd { (duration(run.stats.wall_time_ms)) } }
            div { dt { "Spans" } dd { (run.stats.span_count) } }
            div { dt { "Tool calls" } dd { (run.stats.tool_call_count) } }
            div { dt { "Tokens" } dd { (run.token_count) } }
        }
        .shares aria-hidden="true" {
            @for (category, time) in times.iter().take(CATEGORIES_SHOWN) {
                i data-category=(category) data-length=(time) {}
            }
        }
        ul.legend aria-label="Time by category" {
            @for (category, time) in times.iter().take(CATEGORIES_SHOWN) {
                li data-category=(category) { (marked(category)) " " span.muted { (duration(**time)) } }
            }
            @if rest > 0 { li { "others " span.muted { (duration(rest)) } } }
        }
    }
}

/// Its script sets the bar and the indent from the numbers, as the policy allows no `style` attribute.
fn row(span: &Span) -> Markup {
    html! {
        details id={ "s" (span.seq) } data-span=(span.span_id) data-category=(span.category) data-start=(span.start_offset_ms)
            data-length=(span.duration_ms) data-depth=(span.depth) {
            summary {
                span {
                    (marked(span.name.as_ref().or(span.tool.as_ref()).unwrap_or(&span.span_id))) " " small {
                        (marked(&span.category))
                    }
                }
                i {}
                small { (duration(span.duration_ms)) }
            }
        }
    }
}

pub(super) fn span_details(call: &mut Call<'_>) -> Result<Response> {
    let (viewer, id) = (call.viewer()?, call.param("id"));
    let span = runs::span(call.app, viewer.as_ref(), id, call.request.query("id").unwrap_or_default())?;
    let anchor_type = if span.tool.is_some() { "trajectory_toolcall" } else { "trajectory_span" };
    Ok(page::fragment(html! {
        .span-details.padded {
            dl.facts {
                dt { "Span" } dd { code { (marked(&span.span_id)) } }
                @if let Some(name) = &span.name { dt { "Name" } dd { (marked(name)) } }
                @if let Some(tool) = &span.tool { dt { "Tool" } dd { code { (marked(tool)) } } }
                dt { "Time" } dd { (duration(span.duration_ms)) ", from " (duration(span.start_offset_ms)) }
                @if let Some(made) = &span.produced_artifact_id {
                    dt { "Produced" } dd { a href={ "/" (made) } { (made) } }
                }
            }
            @if let Some(args) = &span.args {
                div {
                    h3 { "Arguments" }
                    pre.block { (marked(&runs::indented(args))) }
                }
            }
            @match &span.output {
                Some(Output::Text(text)) => div { h3 { "Output" } pre.block { (marked(text)) } },
                Some(Output::Stored { extent, .. }) => p {
                    a href={ "/v1/runs/" (id) "/spans/" (in_path(&span.span_id)) "/output" } {
                        "Download the output (" (size(extent.size)) ")"
                    }
                },
                None => {}
            }
            button.button.small data-annotate=(anchor_type) data-ref=(json!({"span_id": span.span_id})) {
                (icon("comment")) "Comment on this span"
            }
        }
    }))
}
