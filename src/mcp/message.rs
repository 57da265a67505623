//! What a client sends. Only the parts that some method uses are kept, each as any JSON, for that method to check.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::rpc::{Fault, INVALID_PARAMS, INVALID_REQUEST, Reply};

pub enum Message {
    Request(Box<Request>),
    /// A notification or a response: neither concerns this server.
    Unanswered,
    /// With its id, if it has one.
    Malformed(Value),
}

#[derive(Serialize)]
pub struct Request {
    pub id: Value,
    pub method: String,
    pub params: Params,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    #[serde(default)]
    pub name: Value,
    /// Left out of `Message::weight`.
    #[serde(default, skip_serializing)]
    pub arguments: Value,
    pub uri: Seldom,
    pub cursor: Seldom,
    pub r#ref: Seldom,
    pub argument: Seldom,
    pub protocol_version: Seldom,
    pub client_info: Seldom,
    #[serde(default, rename = "_meta", deserialize_with = "object")]
    pub meta: Meta,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Meta {
    #[serde(default, rename = "io.modelcontextprotocol/protocolVersion")]
    pub revision: Value,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Seldom,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    pub client_info: Seldom,
}

impl Meta {
    pub fn has_capabilities(&self) -> bool {
        self.capabilities.0.as_ref().is_some_and(|json| json.get().starts_with('{'))
    }
}

/// A part that few calls need, so it is parsed only on demand.
#[derive(Default, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Seldom(Option<Box<RawValue>>);

impl Seldom {
    /// Null if it is missing, or nested too deeply.
    pub fn value(&self) -> Value {
        self.0.as_ref().and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
struct Envelope {
    jsonrpc: Option<Version>,
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: Option<String>,
    #[serde(default, deserialize_with = "object")]
    params: Params,
    #[serde(default, alias = "error", deserialize_with = "present")]
    result: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(field_identifier)]
enum Version {
    #[serde(rename = "2.0")]
    Two,
}

impl Message {
    /// Fails only if it is not JSON.
    pub fn read(json: &str) -> serde_json::Result<Self> {
        let mut reader = serde_json::Deserializer::from_str(json);
        let envelope = object::<Envelope, _>(&mut reader).and_then(|envelope| reader.end().map(|()| envelope));
        let is_id = |id: &Value| id.is_string() || id.is_number();
        Ok(match envelope.ok().filter(|envelope| envelope.jsonrpc.is_some()) {
            Some(Envelope { id: Some(id), method: Some(method), params, .. }) if is_id(&id) => {
                Self::Request(Box::new(Request { id, method, params }))
            }
            Some(Envelope { id: None, method: Some(_), .. } | Envelope { method: None, result: Some(_), .. }) => {
                Self::Unanswered
            }
            unfit => {
                drop(unfit);
                let id = serde_json::from_str::<Value>(json)?.get_mut("id").map(Value::take);
                Self::Malformed(id.filter(is_id).unwrap_or_default())
            }
        })
    }

    pub fn refusal(id: Value) -> Reply {
        let form = r#"a request is {"jsonrpc": "2.0", "id": string or number, "method": string, "params": object}, in which `_meta` is an object and no key repeats"#;
        Reply { id, outcome: Err(Fault::new(INVALID_REQUEST, form).with_status(400)) }
    }

    /// About how many of its bytes are kept, beside a tool's arguments.
    pub fn weight(&self) -> u64 {
        let kept = match self {
            Self::Request(request) => serde_json::to_vec(request),
            Self::Malformed(id) => serde_json::to_vec(id),
            Self::Unanswered => return 0,
        };
        kept.map_or(u64::MAX, |kept| kept.len() as u64)
    }
}

pub fn text_param<'a>(name: &str, value: &'a Value) -> Result<&'a str, Fault> {
    value.as_str().ok_or_else(|| Fault::new(INVALID_PARAMS, format!("params.{name} must be a string")))
}

/// Tells a null from a field that is missing.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(json: D) -> Result<Option<T>, D::Error> {
    T::deserialize(json).map(Some)
}

/// An object or null. By itself serde would also take an array for a struct.
fn object<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(json: D) -> Result<T, D::Error> {
    struct Fields<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for Fields<T> {
        type Value = T;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_unit<E>(self) -> Result<T, E> {
            Ok(T::default())
        }

        fn visit_map<M: MapAccess<'de>>(self, fields: M) -> Result<T, M::Error> {
            T::deserialize(MapAccessDeserializer::new(fields))
        }
    }

    json.deserialize_any(Fields(PhantomData))
}
