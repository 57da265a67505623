//! Spans as they are given and as they are stored, and the checks that need no database.

use std::collections::HashMap;
use std::io::Write;

use sha2::{Digest, Sha256};

use super::arguments;
use crate::artifacts::blobs::{BlobWriter, Extent};
use crate::artifacts::parse_id;
use crate::base::error::{Result, Violation, Violations, quoted};
use crate::base::words::{non_blank, single_line};
use crate::content::redaction::{Redactions, Redactor};

pub(super) const MOST_SPANS: u64 = 100_000;
const LONGEST_INLINE_OUTPUT: usize = 16 * 1024;
const LONGEST_NAME: usize = 4096;
/// A year, which also keeps every sum of times in range.
const LONGEST_TIME_MS: u64 = 365 * 24 * 3_600_000;

#[derive(Debug, Default)]
pub struct NewSpan {
    pub span_id: String,
    pub parent_span_id: Option<String>,
    pub category: String,
    pub name: Option<String>,
    pub tool: Option<String>,
    /// Valid JSON.
    pub args: Option<String>,
    pub output: Vec<u8>,
    pub start_offset_ms: i64,
    pub duration_ms: i64,
    pub produced_artifact_id: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Span {
    /// From 1, in the order stored.
    pub seq: u64,
    /// 0 for a root.
    pub depth: u64,
    pub span_id: String,
    pub parent_span_id: Option<String>,
    pub category: String,
    pub name: Option<String>,
    pub tool: Option<String>,
    pub start_offset_ms: u64,
    pub duration_ms: u64,
    pub produced_artifact_id: Option<String>,
    /// Compact JSON.
    pub args: Option<String>,
    pub output: Option<Output>,
}

impl Span {
    /// A hash of all that its writer gave.
    pub fn digest(&self, output_sha256: &str) -> [u8; 32] {
        let Self { span_id, parent_span_id, category, name, tool, args, produced_artifact_id: produced, .. } = self;
        let (start, duration) = (self.start_offset_ms, self.duration_ms);
        let content = (span_id, parent_span_id, category, name, tool, args, start, duration, produced, output_sha256);
        Sha256::digest(serde_json::json!(content).to_string()).into()
    }
}

#[derive(Debug, Clone)]
pub enum Output {
    Text(String),
    /// One that is large, or is not text.
    Stored {
        sha256: String,
        extent: Extent,
    },
}

/// A span that passed its own checks, with its place in the request.
pub(super) struct Checked {
    pub index: usize,
    pub span: Span,
    /// Of the span as masked, so that it tells nothing of a secret.
    pub digest: [u8; 32],
    pub redactions: Redactions,
    /// Its output, until `stow_output`.
    output: Vec<u8>,
    output_sha256: String,
}

impl Checked {
    pub fn size(&self) -> u64 {
        let output = match &self.span.output {
            Some(Output::Text(text)) => text.len() as u64,
            Some(Output::Stored { extent, .. }) => extent.size,
            None => 0,
        };
        output + [&self.span.name, &self.span.args].into_iter().flatten().map(|text| text.len() as u64).sum::<u64>()
    }

    pub fn stow_output(&mut self, blob: &mut BlobWriter) -> Result<()> {
        let bytes = std::mem::take(&mut self.output);
        self.span.output = match str::from_utf8(&bytes) {
            Ok("") => None,
            Ok(text) if text.len() <= LONGEST_INLINE_OUTPUT => Some(Output::Text(text.into())),
            _ => {
                let offset = blob.size();
                blob.write_all(&bytes)?;
                Some(Output::Stored { sha256: self.output_sha256.clone(), extent: blob.extent_from(offset) })
            }
        };
        Ok(())
    }
}

/// Checks a request's spans, and orders them so that each comes after its parent.
pub(super) fn check_all(
    spans: Vec<NewSpan>,
    redactor: impl Fn() -> Redactor,
    violations: &mut Violations,
) -> Vec<Checked> {
    if spans.len() as u64 > MOST_SPANS {
        violations.add(Violation::over_limit("spans", MOST_SPANS, "spans"));
        return Vec::new();
    }
    let checked =
        spans.into_iter().enumerate().map(|(index, span)| check(index, span, redactor(), violations)).collect();
    parents_first(checked, violations)
}

fn check(index: usize, mut new: NewSpan, mut redactor: Redactor, violations: &mut Violations) -> Checked {
    let mut faults = Violations::default();
    let mut text = |field, text: Option<&str>, limit, required: bool| match single_line(field, text, limit) {
        Ok(None) if required => faults.check(Err(Violation::required(field))),
        checked => faults.check(checked).flatten(),
    };
    let span_id = text("span_id", Some(&new.span_id), 256, true).unwrap_or_default();
    let parent_span_id = text("parent_span_id", new.parent_span_id.as_deref(), 256, false);
    let mut category = text("category", Some(&new.category), 64, true).unwrap_or_default();
    let mut tool = text("tool", new.tool.as_deref(), 256, false);
    let mut name = non_blank(new.name.as_deref()).and_then(|name| {
        let too_long = || Violation::over_limit("name", LONGEST_NAME as u64, "bytes");
        faults.check((name.len() <= LONGEST_NAME).then(|| name.to_owned()).ok_or_else(too_long))
    });
    let mut args = new.args.and_then(|json| faults.check(arguments::compact(&json)));
    let mut time = |field, ms: i64| {
        let checked = match u64::try_from(ms) {
            Ok(ms) if ms > LONGEST_TIME_MS => Err(Violation::over_limit(field, LONGEST_TIME_MS, "ms")),
            other => other.map_err(|_| Violation::invalid(field, "must not be negative")),
        };
        faults.check(checked).unwrap_or(0)
    };
    let (start_offset_ms, duration_ms) =
        (time("start_offset_ms", new.start_offset_ms), time("duration_ms", new.duration_ms));
    let produced_artifact_id = non_blank(new.produced_artifact_id.as_deref()).and_then(|text| {
        faults.check(
            parse_id(text)
                .map(str::to_owned)
                .ok_or_else(|| Violation::invalid("produced_artifact_id", "is not an artifact's id or link")),
        )
    });
    faults.check(redactor.forbid("span_id", &span_id));
    faults.check(redactor.forbid("parent_span_id", parent_span_id.as_deref().unwrap_or_default()));
    violations.add_within(format_args!("spans[{index}]"), faults);

    name.iter_mut().chain(&mut tool).chain([&mut category]).for_each(|text| redactor.mask(text));
    args.iter_mut().for_each(|json| redactor.mask_json(json));
    redactor.mask_bytes(&mut new.output);
    let category = category.to_lowercase();

    let output_sha256 = hex::encode(Sha256::digest(&new.output));
    let span = Span {
        seq: 0,
        depth: 0,
        span_id,
        parent_span_id,
        category,
        name,
        tool,
        start_offset_ms,
        duration_ms,
        produced_artifact_id,
        args,
        output: None,
    };
    let digest = span.digest(&output_sha256);
    Checked { index, span, digest, redactions: redactor.found, output: new.output, output_sha256 }
}

/// Keeps the given order where it can. A parent that is not among them is left for the database to find.
fn parents_first(mut spans: Vec<Checked>, violations: &mut Violations) -> Vec<Checked> {
    let mut by_id = HashMap::with_capacity(spans.len());
    for Checked { index, span, .. } in &spans {
        if by_id.insert(span.span_id.as_str(), *index).is_some() {
            violations.add(Violation::new(
                format!("spans[{index}].span_id"),
                "duplicate",
                format_args!("{} is repeated", quoted(&span.span_id)),
            ));
        }
    }
    let parents: Vec<Option<usize>> =
        spans.iter().map(|checked| by_id.get(checked.span.parent_span_id.as_deref()?).copied()).collect();

    let mut reached_from = vec![None; spans.len()];
    let mut order = Vec::with_capacity(spans.len());
    for start in 0..spans.len() {
        let (chain_start, mut next) = (order.len(), Some(start));
        while let Some(index) = next.filter(|&index| reached_from[index].is_none()) {
            reached_from[index] = Some(start);
            order.push(index);
            next = parents[index];
        }
        if let Some(index) = next.filter(|&index| reached_from[index] == Some(start)) {
            let problem = format!("makes a cycle: {} is its own ancestor", quoted(&spans[index].span.span_id));
            violations.add(Violation::new(format!("spans[{index}].parent_span_id"), "cycle", problem));
        }
        order[chain_start..].reverse();
    }
    let mut positions = vec![0; spans.len()];
    order.into_iter().enumerate().for_each(|(position, index)| positions[index] = position);
    spans.sort_unstable_by_key(|checked| positions[checked.index]);
    spans
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_forest_is_ordered_and_a_cycle_is_refused(parents in vec(proptest::option::weighted(0.7, 0..12usize), 12)) {
            let spans = parents.iter().enumerate().map(|(index, parent)| NewSpan {
                span_id: index.to_string(),
                parent_span_id: parent.map(|parent| parent.to_string()),
                category: "exec".into(),
                ..NewSpan::default()
            });
            let mut violations = Violations::default();
            let order: Vec<_> = check_all(spans.collect(), || Redactor::new(false), &mut violations).iter().map(|checked| checked.index).collect();

            let has_cycle = (0..12).any(|start| std::iter::successors(Some(start), |&index| parents[index]).nth(12).is_some());
            prop_assert_eq!(violations.finish().is_err(), has_cycle);
            prop_assert_eq!(order.len(), 12);
            for (position, &index) in order.iter().enumerate().filter(|_| !has_cycle) {
                prop_assert!(parents[index].is_none_or(|parent| order[..position].contains(&parent)));
            }
        }
    }
}
