//! What a tool answers.
//!
//! Clients show a model either the text or the structured content, seldom both. So the two hold the same object, and
//! advice on what to do next goes inside it, as `note`.

use std::fmt::Display;
use std::ops::Deref;

use json_escape_simd::{escape, escape_into};
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::{Envelope, Error, Result};
use crate::content::redaction::Redactions;
use crate::mcp::Context;

pub struct ToolResult {
    /// Encoded.
    object: String,
    /// Its text, in place of the object.
    failure: Option<String>,
    image: Option<Value>,
}

impl ToolResult {
    fn of(object: &impl Serialize) -> Result<Self> {
        let mut json = Vec::with_capacity(4096);
        serde_json::to_writer(&mut json, object).map_err(not_encoded)?;
        Ok(Self { object: String::from_utf8(json).map_err(not_encoded)?, failure: None, image: None })
    }

    pub(super) fn failure(error: &Error, request_id: &str) -> Result<Self> {
        let report = error.report(request_id);
        let failure = Some(format!("{}: {}", report.code, report.message));
        Ok(Self { failure, ..Self::of(&Envelope { error: report })? })
    }

    pub(super) fn add_image(&mut self, base64: String, media_type: &str) {
        self.image = Some(json!({"type": "image", "data": base64, "mimeType": media_type}));
    }

    /// Adds a `body` after the other fields. `escape` takes many bytes at a step, where serde takes one.
    pub(super) fn add_body(&mut self, body: &str) {
        self.object.pop();
        self.object.extend([r#","body":"#, &escape(body), "}"]);
    }

    /// By hand, as serde would go over the object twice more.
    pub fn encode(&self) -> Vec<u8> {
        let object = self.object.as_str();
        // `escape_into` wants room for the worst case, and touches only what it fills.
        let mut out = Vec::with_capacity(object.len() * 6 + 512);
        out.extend_from_slice(br#"{"content":[{"type":"text","text":"#);
        escape_into(self.failure.as_deref().unwrap_or(object), &mut out);
        out.push(b'}');
        if let Some(image) = &self.image {
            out.extend_from_slice(format!(",{image}").as_bytes());
        }
        let is_error = if self.failure.is_some() { "true" } else { "false" };
        for part in [r#"],"structuredContent":"#, object, r#","isError":"#, is_error, "}"] {
            out.extend_from_slice(part.as_bytes());
        }
        out
    }
}

fn not_encoded(error: impl Display) -> Error {
    Error::internal("encoding a tool's result", error)
}

/// The note for a writer whose text was changed.
pub fn masking(redactions: Option<&Redactions>) -> Option<String> {
    redactions.filter(|found| !found.is_empty()).map(|_| {
        "What looked like secrets was stored as [REDACTED]; see redactions. Tell the user, who should revoke real ones."
            .into()
    })
}

/// A call to a tool, on its way to an answer.
pub struct ToolCall<'a> {
    context: &'a Context<'a>,
    unknown_arguments: Vec<String>,
}

impl<'a> ToolCall<'a> {
    pub fn new(context: &'a Context<'a>, unknown_arguments: Vec<String>) -> Self {
        Self { context, unknown_arguments }
    }

    /// Each of `notes` is a sentence or more. None may hold what a user wrote, as it would pass for the server's word.
    pub fn answer(&self, object: &impl Serialize, notes: impl IntoIterator<Item = String>) -> Result<ToolResult> {
        #[derive(Serialize)]
        struct Noted<T> {
            #[serde(skip_serializing_if = "String::is_empty")]
            note: String,
            #[serde(flatten)]
            object: T,
        }
        let ignored = (!self.unknown_arguments.is_empty())
            .then(|| format!("These arguments do not exist and had no effect: {}.", self.unknown_arguments.join(", ")));
        let note = ignored.into_iter().chain(notes).reduce(|all, next| all + " " + &next).unwrap_or_default();
        ToolResult::of(&Noted { note, object })
    }
}

impl<'a> Deref for ToolCall<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        self.context
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_text_is_the_object_whatever_it_holds(body in r#"(?s)(.|["\\\x00-\x1f]){0,200}"#) {
            let mut result = ToolResult::of(&json!({"a": body})).unwrap();
            result.add_body(&body);
            let result: Value = serde_json::from_slice(&result.encode()).unwrap();
            let object = json!({"a": body, "body": body});
            let content = json!([{"type": "text", "text": object.to_string()}]);
            prop_assert_eq!(result, json!({"content": content, "structuredContent": object, "isError": false}));
        }
    }
}
