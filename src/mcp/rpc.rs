//! JSON-RPC's replies.

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::Error;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;

#[derive(Debug, Serialize)]
pub struct Fault {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    data: Value,
    /// Of the HTTP response that carries it.
    #[serde(skip)]
    pub status: u16,
}

impl Fault {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null, status: 200 }
    }

    pub fn of(error: &Error, request_id: &str) -> Self {
        let code = if error.status() < 429 { INVALID_PARAMS } else { INTERNAL_ERROR };
        let fault = Self::new(code, error.report(request_id).message);
        // A 401 makes the client renew its token and ask again.
        if matches!(error, Error::Unauthorized(_)) { fault.with_status(401) } else { fault }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { data, ..self }
    }
}

pub struct Reply {
    pub id: Value,
    /// A result is a JSON object, already encoded.
    pub outcome: Result<Vec<u8>, Fault>,
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.outcome.as_ref().err().map_or(200, |fault| fault.status)
    }

    pub fn encode(self) -> Vec<u8> {
        match self.outcome {
            Ok(mut result) => {
                let id = serde_json::to_vec(&self.id).unwrap_or_default();
                // In place, as a result can be large and has room to spare.
                result.splice(..0, [br#"{"jsonrpc":"2.0","id":"#, &id[..], br#","result":"#].concat());
                result.push(b'}');
                result
            }
            Err(fault) if self.id.is_null() => json!({"jsonrpc": "2.0", "error": fault}).to_string().into(),
            Err(fault) => json!({"jsonrpc": "2.0", "id": self.id, "error": fault}).to_string().into(),
        }
    }
}
