use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::error::{Result, Violation, Violations};
use crate::runs::NewSpan;

#[derive(Deserialize, JsonSchema)]
pub struct SpanInput {
    span_id: String,
    parent_span_id: Option<String>,
    category: String,
    name: Option<String>,
    tool: Option<String>,
    #[schemars(with = "Option<Value>")]
    args: Option<Box<RawValue>>,
    /// In base64.
    output: Option<String>,
    output_text: Option<String>,
    #[serde(default)]
    #[schemars(range(min = 0))]
    start_offset_ms: i64,
    #[serde(default)]
    #[schemars(range(min = 0))]
    duration_ms: i64,
    produced_artifact_id: Option<String>,
}

impl SpanInput {
    pub fn decode_all(inputs: Vec<Self>) -> Result<Vec<NewSpan>> {
        let mut violations = Violations::default();
        let spans =
            inputs.into_iter().enumerate().filter_map(|(index, input)| violations.check(input.decode(index))).collect();
        violations.finish().map(|()| spans)
    }

    fn decode(self, index: usize) -> Result<NewSpan, Violation> {
        let fault = |problem| Violation::invalid(format!("spans[{index}].output"), problem);
        let output = match (self.output.filter(|encoded| !encoded.is_empty()), self.output_text) {
            (Some(_), Some(_)) => return Err(fault("cannot go with output_text")),
            (Some(encoded), None) => {
                from_base64(encoded).ok_or_else(|| fault("is not base64; give plain text as output_text"))?
            }
            (None, text) => text.unwrap_or_default().into_bytes(),
        };
        Ok(NewSpan {
            span_id: self.span_id,
            parent_span_id: self.parent_span_id,
            category: self.category,
            name: self.name,
            tool: self.tool,
            args: self.args.map(|json| Box::<str>::from(json).into()),
            output,
            start_offset_ms: self.start_offset_ms,
            duration_ms: self.duration_ms,
            produced_artifact_id: self.produced_artifact_id,
        })
    }
}

pub fn from_base64(mut encoded: String) -> Option<Vec<u8>> {
    // The `base64` command wraps its lines.
    if memchr::memchr(b'\n', encoded.as_bytes()).is_some() {
        encoded.retain(|character| !matches!(character, '\r' | '\n'));
    }
    STANDARD_PAD_INDIFFERENT.decode(encoded).ok()
}
